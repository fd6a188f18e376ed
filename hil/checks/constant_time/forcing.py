"""Takes a branch the way that no case took, so that tracking sees the code behind it.

No list of edge values holds a magic word, and one key does not take both ways of a secret branch.
A real input is worked out where that can be done. Elsewhere the condition is forced.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hopelab.emulator import Program
from hopelab.emulator.secrets import BranchOutcome, Steering
from hopelab.hil.checks.constant_time.cases import Spot, Stimulus
from hopelab.hil.checks.constant_time.solving import Place, Solver, chosen_bytes, named
from hopelab.hil.secrets.regions import Region
from hopelab.results.records import Declassification, Finding

# For one operation. Code that these do not stretch to is listed as not reached.
MOST_RUNS, MOST_CYCLES = 64, 200_000_000
# Past twice the longest case and this much more, a forced run is taken to have lost its way.
_SPARE_CYCLES = 500_000
_BOTH_WAYS = BranchOutcome.FAILED | BranchOutcome.HELD


@dataclass(frozen=True)
class Pass:
    """What one run under the tracker showed."""

    case: Stimulus
    cycles: int
    crashed: bool  # or ran out of cycles; only a forced run may
    findings: list[Finding]
    declassified: list[Declassification]
    reached: NDArray[np.bool_] = field(repr=False)
    outcomes: dict[int, BranchOutcome] = field(repr=False)
    jumps: set[int]
    secret_branches: set[int]
    lost_the_secret: bool  # none reached the output


class Steered(NamedTuple):
    """The instructions of one run that the public input, or its length, decides."""

    conditions: set[int]
    jumps: set[int]  # through a table or a pointer
    lookups: set[int]  # whose address a few bytes decide
    places: Mapping[Place, Steering]


@dataclass
class Forcer:
    program: Program
    track: Callable[[Stimulus, int | None], Pass]  # within so many cycles
    steered: Callable[[Stimulus, Sequence[Region], int], Steered]  # with these marks, likewise
    may_force: Callable[[int], bool]
    free: Sequence[str]  # the public buffers that may hold anything
    sweep: Iterable[Stimulus]  # tracked only if the input may steer a jump or a lookup

    def __post_init__(self) -> None:
        self._ways: dict[int, BranchOutcome] = defaultdict(lambda: BranchOutcome(0))
        self._queue: deque[Pass] = deque()  # each reached new code
        self._fruitful: list[Stimulus] = []  # those of them whose bytes were worked out
        self._looked_at: set[int | Place] = set()
        self._runs, self._forcing, self._solving = 0, Budget(MOST_CYCLES), Budget(MOST_CYCLES)
        self._sweep_around: list[Mapping[Spot, int]] = []  # the chosen bytes that lead there
        self._solver = Solver(
            self.program, self.free, lambda *run: self.steered(*run).places, self._solving.spend
        )

    def explore(self, passes: Sequence[Pass]) -> Iterator[Pass]:
        """Breadth first, since a forced run may meet the next comparison of a chain."""
        self._longest = max(each.cycles for each in passes)
        self._limit = 2 * self._longest + _SPARE_CYCLES
        self._reached = np.zeros_like(passes[0].reached)
        for each in passes:
            self._note(each)
        for stage in (iter(()), self._paired(), self._swept()):
            yield from map(self._note, stage)
            while self._queue:
                yield from map(self._note, self._beyond(self._queue.popleft()))

    def _beyond(self, parent: Pass) -> Iterator[Pass]:
        if not self._forcing.spend(parent.cycles):
            return
        steered = self.steered(parent.case, self._solver.labelled(parent.case), self._limit)
        new = (parent.outcomes.keys() | steered.jumps | steered.lookups) - self._looked_at
        self._looked_at |= new
        new = set(filter(self.may_force, new)) | new & steered.jumps
        if new & (steered.jumps | steered.lookups):
            self._will_sweep(parent)
        for place, met in sorted(steered.places.items()):
            if place not in self._looked_at and (met.is_jump or self.may_force(place[0])):
                self._looked_at.add(place)
                yield from self._solved(self._solver.inputs(parent.case, place, met, self._limit))
        for pc in sorted(new & (steered.conditions | parent.secret_branches) - parent.jumps):
            if _BOTH_WAYS in self._ways[pc] or self._runs == MOST_RUNS:
                continue
            if self._forcing.spend(self._longest):
                self._runs += 1
                yield from self._forced(parent, pc)

    def _solved(self, cases: Iterator[Stimulus]) -> Iterator[Pass]:
        for case in cases:
            if not self._solving.spend(self._longest):
                return
            if not (found := self.track(case, self._limit if case.forced else None)).crashed:
                yield found

    def _paired(self) -> Iterator[Pass]:
        """One magic word may point at the secret, and another one use the pointer."""
        yield from self._solved(
            named(first.changed(second.chosen), "two conditions together")
            for first, second in combinations(self._fruitful, 2)
            if first.has_room_for(second.chosen)
        )

    def _forced(self, parent: Pass, pc: int) -> Iterator[Pass]:
        name = f"the condition in {self.program.locate(pc)} forced the other way"
        case = replace(parent.case, name=name, forced=(*parent.case.forced, pc))
        found = self.track(case, self._limit)
        new = found.jumps - parent.jumps
        # Perhaps no input goes this way. Or the condition is a table's bound, with garbage past it.
        if found.crashed or (new and new & self.steered(case, (), self._limit).jumps):
            self._will_sweep(parent)
        else:
            yield found

    def _will_sweep(self, parent: Pass) -> None:
        if parent.case.chosen not in self._sweep_around:
            self._sweep_around.append(parent.case.chosen)

    def _swept(self) -> Iterator[Pass]:
        cases = list(self.sweep) if self._sweep_around else []
        for chosen, case in product(self._sweep_around, cases):
            if case.has_room_for(chosen) and self._forcing.spend(0):
                name = f"{case.name}, but for {chosen_bytes(chosen)}" if chosen else case.name
                found = self.track(replace(case.changed(chosen), name=name), None)
                self._forcing.spend(found.cycles)
                yield found

    def _note(self, tracked: Pass) -> Pass:
        for pc, outcome in tracked.outcomes.items():
            self._ways[pc] |= outcome
        if (tracked.reached & ~self._reached).any():
            self._reached |= tracked.reached
            self._queue.append(tracked)
            self._fruitful += [tracked.case] * bool(tracked.case.chosen)
        return tracked


@dataclass
class Budget:
    cycles: int

    def spend(self, cycles: int) -> bool:
        """Whether any were left."""
        had_some, self.cycles = self.cycles > 0, self.cycles - cycles
        return had_some
