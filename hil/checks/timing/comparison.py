"""Times a fixed class of inputs against a random one, and decides whether they differ."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from hopelab.analysis.durations import Difference, compare_durations
from hopelab.analysis.groups import labels_of, schedule
from hopelab.hil.secrets.classes import Classes, Inputs

Draw = Callable[[Sequence[int], Sequence[int]], list[Inputs]]  # from numbers and labels
Measure = Callable[[Inputs], int]

FEWEST_NOISY_SAMPLES = 200

_BATCH = 256
_PAIRS_AT_ONCE = 32
_REPEATS = 3
_SUSPICIOUS_T = 4.5
_CONFIRMING_FACTOR = 4  # a real difference doubles its t on this many more runs


@dataclass(frozen=True)
class TimedRun:
    number: int
    is_random: bool
    time: int


@dataclass(frozen=True)
class ComparedTimes:
    fixed: list[int]
    random: list[int]
    difference: Difference
    is_leak: bool
    # Two inputs whose times differ on every repeat, if the board is that exact.
    witnesses: tuple[Inputs, Inputs] | None = field(default=None, repr=False)
    masks_held: bool = False  # both classes had the same masks

    @property
    def samples(self) -> int:
        return len(self.fixed) + len(self.random)

    @property
    def is_constant(self) -> bool:
        """But for the time that masks decide."""
        return len({*self.fixed, *self.random}) == 1 or (
            self.masks_held and self.fixed == self.random
        )

    def describe(self, unit: str) -> str:
        if self.witnesses:
            least, most = min(self.random), max(self.random)
            other = f"{least:,}" if least == most else f"from {least:,} to {most:,}"
            masks = ", under one set of masks" if self.masks_held else ""
            fixed = f"{self.fixed[0]:,} {unit}"
            return f"the fixed class always takes {fixed}, and the other {other}{masks}"
        return (
            f"the fixed class takes {fmean(self.fixed):,.0f} {unit} on average and the other "
            f"{fmean(self.random):,.0f}: |t| is {self.difference.max_t:,.1f}"
        )


class Comparer:
    """The classes are shuffled by `seed`, so that a drift falls on both alike."""

    def __init__(self, draw: Draw, measure: Measure, seed: int) -> None:
        self._draw, self._measure, self._seed = draw, measure, seed
        self._next = 0

    def compare(
        self, samples: int, *, counts_cycles: bool, also: Sequence[TimedRun] = ()
    ) -> ComparedTimes:
        runs = [*self._sample(samples), *also]
        if counts_cycles:
            if len({run.time for run in runs}) == 1:
                return _compared(runs)
            if witnesses := self._witnesses(runs):
                return _compared(runs, witnesses)
        if len(runs) < FEWEST_NOISY_SAMPLES:
            runs += self._sample(FEWEST_NOISY_SAMPLES - len(runs))
        first = _compared(runs)
        if first.difference.max_t <= _SUSPICIOUS_T:
            return first
        # Fresh runs decide: a busy machine can fake a difference once, or blur a real one.
        return _compared(self._sample(_CONFIRMING_FACTOR * len(runs)))

    def _sample(self, count: int) -> list[TimedRun]:
        runs = []
        numbers = range(self._next, self._next + count)
        self._next = numbers.stop
        for start in range(0, count, _BATCH):
            batch = numbers[start : start + _BATCH]
            labels = labels_of(schedule(self._seed, batch.start, batch.stop)).tolist()
            # All inputs are made first, so that the work before a run does not tell its class.
            for number, label, inputs in zip(batch, labels, self._draw(batch, labels), strict=True):
                runs.append(TimedRun(number, bool(label), self._measure(inputs)))
        return runs

    def _witnesses(self, runs: list[TimedRun]) -> tuple[Inputs, Inputs] | None:
        """If the fixed class is constant, one secret that always differs is proof enough."""
        fixed = [run for run in runs if not run.is_random]
        if len({run.time for run in fixed}) > 1:
            return None
        usual = fixed[0]
        unusual = max(runs, key=lambda run: abs(run.time - usual.time))
        first, second = self._draw([usual.number, unusual.number], [0, 1])
        repeats = ((self._measure(first), self._measure(second)) for _ in range(_REPEATS))
        return (first, second) if all(r == (usual.time, unusual.time) for r in repeats) else None


def compare_masked(classes: Classes, measure: Measure, samples: int) -> ComparedTimes:
    """On a cycle counter. Each pair of runs has masks of its own, the same in both classes, so one
    cycle shows even if only some masks let a secret decide it."""
    runs: list[TimedRun] = []
    for number, pair in enumerate(_pairs_of_inputs(classes, max(2, samples // 2))):
        fixed, random = map(measure, pair)
        runs += TimedRun(number, False, fixed), TimedRun(number, True, random)
        if fixed != random:  # by the secret, or by public data, or by masks that cannot be held
            held = Comparer(replace(classes, held_masks=number).inputs, measure, classes.seed)
            found = held.compare(samples, counts_cycles=True, also=runs[-2:])
            return replace(found, masks_held=True)
    return replace(_compared(runs), masks_held=True)


def _pairs_of_inputs(classes: Classes, count: int) -> Iterator[list[Inputs]]:
    for start in range(0, count, _PAIRS_AT_ONCE):
        numbers = range(start, min(start + _PAIRS_AT_ONCE, count))
        inputs = classes.inputs([n for n in numbers for _ in (0, 1)], [0, 1] * len(numbers))
        yield from (inputs[at : at + 2] for at in range(0, len(inputs), 2))


def _compared(
    runs: list[TimedRun], witnesses: tuple[Inputs, Inputs] | None = None
) -> ComparedTimes:
    fixed = [run.time for run in runs if not run.is_random]
    random = [run.time for run in runs if run.is_random]
    difference = compare_durations(fixed, random)
    is_leak = witnesses is not None or difference.is_leak
    return ComparedTimes(fixed, random, difference, is_leak, witnesses)
