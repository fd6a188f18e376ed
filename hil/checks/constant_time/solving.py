"""Works out real inputs for a comparison or a jump that a few bytes of the public input decide.

Forcing a table's bound leaves garbage for an index, and two forced conditions may contradict each
other. An input that really meets the comparison has neither fault.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, product

from hopelab.emulator import Program
from hopelab.emulator.secrets import Origin, Steering
from hopelab.hil.checks.constant_time.cases import Spot, Stimulus
from hopelab.hil.secrets.regions import Region
from hopelab.schemes.kinds import NOUNS

Place = tuple[int, int]  # as `SecretTracker.steering` has it
Observe = Callable[[Stimulus, Sequence[Region], int], Mapping[Place, Steering]]

_LABELS = 8
_MOST_BYTES, _MOST_CANDIDATES = 4, 16
_SMALL_BOUND = 32  # every value below one is tried
_FEWEST_CYCLES = 100_000  # a shorter run costs as much to set up


@dataclass
class Solver:
    program: Program
    free: Sequence[str]  # the buffers that may hold anything
    observe: Observe  # with these regions marked, for at most so many cycles
    spend: Callable[[int], bool]  # cycles; False once they are used up

    def labelled(self, case: Stimulus, digit: int = 0) -> list[Region]:
        """Each free byte by one octal digit of its place. A hash of them gets every label."""
        regions = []
        spots = enumerate(self._spots(case))
        for (name, label), run in groupby(spots, lambda at: (at[1][0], _digit(at[0], digit))):
            offsets = [offset for _, (_, offset) in run]
            regions.append(Region(name, Origin(1 << label), range(offsets[0], offsets[-1] + 1)))
        return regions

    def inputs(self, case: Stimulus, place: Place, met: Steering, limit: int) -> Iterator[Stimulus]:
        """`met` was seen under `labelled(case)`, within `limit` cycles."""
        if not is_few_bytes(met.label):
            return
        cycles = _FEWEST_CYCLES  # grows until it gets there, since no probe needs to go further
        while cycles < limit and not self._probe(case, place, cycles):
            cycles *= 2

        def value_with(changes: Mapping[Spot, int]) -> int | None:
            seen = self._probe(case.changed(changes), place, cycles)
            return seen.value if seen else None

        spots = self._deciding(case, place, met.label, cycles)
        now = {(name, offset): case.values[name][offset] for name, offset in spots}
        for changes in (_other_targets if met.is_jump else _meeting)(met, now, value_with):
            yield named(case.changed(changes), self.program.locate(place[0]))

    def _spots(self, case: Stimulus) -> list[Spot]:
        return [(name, at) for name in self.free for at in range(len(case.values[name]))]

    def _probe(
        self, case: Stimulus, place: Place, cycles: int, digit: int | None = None
    ) -> Steering | None:
        regions = () if digit is None else self.labelled(case, digit)
        return self.observe(case, regions, cycles).get(place) if self.spend(cycles) else None

    def _deciding(self, case: Stimulus, place: Place, label: int, cycles: int) -> list[Spot]:
        """Perhaps with a few that decide nothing. None if there are too many."""
        spots, labels = self._spots(case), [label]
        while _LABELS ** len(labels) < len(spots):
            seen = self._probe(case, place, cycles, len(labels))
            labels.append(seen.label if seen else 0)
        parts = (
            [bit * _LABELS**digit for bit in range(_LABELS) if each >> bit & 1]
            for digit, each in enumerate(labels)
        )
        found = [spots[at] for at in sorted(map(sum, product(*parts))) if at < len(spots)]
        return found if len(found) <= _MOST_CANDIDATES else []


def named(case: Stimulus, steered: object) -> Stimulus:
    forced = ", after a condition was forced the other way" if case.forced else ""
    return replace(case, name=f"{chosen_bytes(case.chosen)} chosen to steer {steered}{forced}")


def chosen_bytes(chosen: Iterable[Spot]) -> str:
    """It gives no values, which may have been matched to a secret's."""
    parts = []
    for name, spots in groupby(sorted(chosen), lambda spot: spot[0]):
        first, *later = (offset for _, offset in spots)
        which = f"bytes between {first} and {later[-1]}" if later else f"byte {first}"
        parts.append(f"{which} of the {NOUNS.get(name, name)}")
    return " and ".join(parts)


def is_few_bytes(label: int) -> bool:
    """As far as one run under `Solver.labelled` can tell."""
    return label.bit_count() <= _MOST_BYTES


ValueWith = Callable[[Mapping[Spot, int]], int | None]  # None if the place is not reached then


def _digit(number: int, digit: int) -> int:
    return number >> 3 * digit & 7


def _other_targets(
    met: Steering, now: Mapping[Spot, int], value_with: ValueWith
) -> Iterator[dict[Spot, int]]:
    seen = {None, met.value}
    for spot, byte in product(now, range(256)):
        if (target := value_with({spot: byte})) not in seen:
            seen.add(target)
            yield {spot: byte}


def _meeting(
    met: Steering, now: Mapping[Spot, int], value_with: ValueWith
) -> Iterator[dict[Spot, int]]:
    """Takes each bit to add a fixed amount to the value, and checks that by a run."""
    steps = {
        (spot, bit): step
        for spot, byte in now.items()
        for bit, step in _steps(met, spot, byte, value_with).items()
    }
    below = met.against if met.against is not None and met.against <= _SMALL_BOUND else 1
    for difference in range(1, -below - 1, -1) if met.is_ordered else (0,):
        for width in (32, 16, 8):  # at which the value may wrap
            changes = {spot: now[spot] for spot, _ in steps}
            for spot, bit in _summing_to(difference - met.value, steps, 1 << width):
                changes[spot] ^= bit
            if changes and value_with(changes) == difference % 2**32:
                yield changes
                break


def _steps(met: Steering, spot: Spot, byte: int, value_with: ValueWith) -> dict[int, int]:
    """What flipping each bit adds. If an earlier check stops a flip, the other bits tell."""
    values = {1 << at: value_with({spot: byte ^ 1 << at}) for at in range(8)}
    steps = {
        bit: (value - met.value + 2**31) % 2**32 - 2**31
        for bit, value in values.items()
        if value not in (None, met.value)
    }
    if steps:
        known, step = next(iter(steps.items()))
        for bit in (bit for bit, value in values.items() if value is None):
            steps[bit] = step * ((byte ^ bit) - byte) // ((byte ^ known) - byte)
    return steps


def _summing_to(
    total: int, steps: Mapping[tuple[Spot, int], int], modulus: int
) -> set[tuple[Spot, int]]:
    """From the least sum upwards, largest step first. Bits that do the same count once."""
    signed = {bit: (step + modulus // 2) % modulus - modulus // 2 for bit, step in steps.items()}
    by_size = {abs(step): bit for bit, step in signed.items() if step}
    taken = {bit for bit in by_size.values() if signed[bit] < 0}
    left = (total - sum(signed[bit] for bit in taken)) % modulus
    for size in sorted(by_size, reverse=True):
        if size <= left:
            left -= size
            taken ^= {by_size[size]}
    return taken
