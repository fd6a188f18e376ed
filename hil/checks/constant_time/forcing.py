"""Sends a branch the way that no case took, so that tracking sees the code behind it.

No list of edge values holds a magic word, and one key does not take both ways of a secret branch.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hopelab.emulator import Program
from hopelab.emulator.secrets import BranchOutcome
from hopelab.hil.checks.constant_time.cases import Stimulus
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


@dataclass
class Forcer:
    program: Program
    track: Callable[[Stimulus, int], Pass]  # within so many cycles
    steered: Callable[[Stimulus, int], Steered]  # likewise
    may_force: Callable[[int], bool]
    sweep: Iterator[Pass]  # real inputs, which are tracked only if the input may steer a jump

    def __post_init__(self) -> None:
        self._ways: dict[int, BranchOutcome] = defaultdict(lambda: BranchOutcome(0))
        self._queue: deque[Pass] = deque()  # each reached new code
        self._looked_at: set[int] = set()
        self._runs = self._cycles = 0
        self._crashed = False

    def explore(self, passes: Sequence[Pass]) -> Iterator[Pass]:
        """Breadth first, since a forced run may meet the next comparison of a chain."""
        self._longest = max(each.cycles for each in passes)
        self._limit = 2 * self._longest + _SPARE_CYCLES
        self._reached = np.zeros_like(passes[0].reached)
        for each in passes:
            self._note(each)
        yield from self._drained()
        if self._crashed:  # perhaps in reading past the end of a table, before its jump was seen
            yield from map(self._note, self._swept())
            yield from self._drained()

    def _drained(self) -> Iterator[Pass]:
        while self._queue:
            yield from map(self._note, self._beyond(self._queue.popleft()))

    def _beyond(self, parent: Pass) -> Iterator[Pass]:
        new = (parent.outcomes.keys() | parent.jumps) - self._looked_at
        self._looked_at |= new
        new = {pc for pc in new if self._is_one_way(pc) and self.may_force(pc)} | new & parent.jumps
        if not new or not self._spend(parent.cycles):
            return
        steered = self.steered(parent.case, self._limit)
        if steered.jumps:
            yield from self._swept()
        for pc in sorted(new & (steered.conditions | parent.secret_branches) - parent.jumps):
            if self._is_one_way(pc) and self._spend(self._longest):
                yield from self._forced(parent, pc)

    def _forced(self, parent: Pass, pc: int) -> Iterator[Pass]:
        name = f"the condition in {self.program.locate(pc)} forced the other way"
        case = Stimulus(name, parent.case.values, (*parent.case.forced, pc))
        found = self.track(case, self._limit)
        if (new := found.jumps - parent.jumps) and new & self.steered(case, self._limit).jumps:
            yield from self._swept()  # the condition may be a table's bound, with garbage past it
        elif found.crashed:  # perhaps no input goes this way, so a crash proves nothing
            self._crashed = True
        else:
            yield found

    def _is_one_way(self, pc: int) -> bool:
        return _BOTH_WAYS not in self._ways[pc]

    def _swept(self) -> Iterator[Pass]:
        while self._cycles + self._longest <= MOST_CYCLES and (found := next(self.sweep, None)):
            self._cycles += found.cycles
            yield found

    def _note(self, tracked: Pass) -> Pass:
        for pc, outcome in tracked.outcomes.items():
            self._ways[pc] |= outcome
        if (tracked.reached & ~self._reached).any():
            self._reached |= tracked.reached
            self._queue.append(tracked)
        return tracked

    def _spend(self, cycles: int) -> bool:
        if self._runs == MOST_RUNS or self._cycles + cycles > MOST_CYCLES:
            return False
        self._runs, self._cycles = self._runs + 1, self._cycles + cycles
        return True
