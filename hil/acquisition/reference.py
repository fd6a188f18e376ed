"""Keeps traces in step when an operation's length varies, with no padding and no cutting."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hopelab.analysis.ranking import SourceMap
from hopelab.emulator import Program
from hopelab.emulator.program import NO_FUNCTION
from hopelab.hil.subjects.places import place_of
from hopelab.results.records import Place

Pcs = NDArray[np.uint32]
WHOLE_OPERATION = "the operation"  # what varies in length, where functions cannot be told apart

_HALFWORDS = 2**20  # of code in one memory; the top digit of an address says which memory


class _Runs(NamedTuple):
    """The parts of a trace that lie in one function each, by function and then by time."""

    functions: NDArray[np.int16]
    starts: NDArray[np.intp]
    stops: NDArray[np.intp]

    def cycles(self, functions: int) -> NDArray[np.float64]:
        return np.bincount(self.functions, self.stops - self.starts, functions).astype(np.float64)

    def within(self, chosen: NDArray[np.bool_]) -> Iterator[slice]:
        inside = chosen[self.functions]
        return map(slice, self.starts[inside].tolist(), self.stops[inside].tolist())


class Reference(ABC):
    """What is behind each sample of a campaign's first trace."""

    pcs: Pcs

    def __len__(self) -> int:
        return len(self.pcs)

    @abstractmethod
    def place_at(self, pc: int) -> Place: ...

    def source_map(self, samples: range, *, approximate: bool) -> SourceMap:
        pcs = self.pcs[samples.start : samples.stop]
        places = {pc: self.place_at(pc) for pc in np.unique(pcs).tolist()}
        return SourceMap(pcs, places, approximate)

    def function_of(self, part: str) -> str:
        """`part` is one that a recorder has named, since its length varied."""
        return part

    def samples_in(self, part: str) -> NDArray[np.bool_]:
        return np.full(len(self), part == WHOLE_OPERATION)


class ReferenceTrace(Reference):
    """Puts the n-th cycle spent in a function where the first trace of the fixed class has it.

    A function that takes another number of cycles cannot be placed so. It is named instead, and
    the campaign sets its samples aside.
    """

    def __init__(self, program: Program, reference: Pcs) -> None:
        self.program = program
        self.pcs = reference
        self._numbers: dict[str, int] = {}
        self._number_at = np.full(4 * _HALFWORDS, -1, np.int16)  # by slot; -1 until looked up
        self._runs = self._runs_of(reference)

    def place_at(self, pc: int) -> Place:
        return place_of(self.program, pc)

    def samples_in(self, part: str) -> NDArray[np.bool_]:
        inside = super().samples_in(part)
        names = list(self._numbers)  # at once, since another thread's `place` may add to them
        for run in self._runs.within(np.array([name == part for name in names])):
            inside[run] = True
        return inside

    def place(self, codes: NDArray[np.int16], pcs: Pcs, out: NDArray[np.int16]) -> list[str]:
        """Fills `out`, and returns the functions whose length differed; their samples are 0."""
        runs = self._runs_of(pcs)
        same = runs.cycles(len(self._numbers)) == self._runs.cycles(len(self._numbers))
        joined = np.concatenate([codes[:0], *(codes[run] for run in runs.within(same))])
        out[:] = at = 0
        for run in self._runs.within(same):
            out[run] = joined[at : at + run.stop - run.start]
            at += run.stop - run.start
        return [name for name, number in self._numbers.items() if not same[number]]

    def _runs_of(self, pcs: Pcs) -> _Runs:
        functions = self._functions_of(pcs)
        edges = np.flatnonzero(np.diff(functions, prepend=np.int16(-1), append=np.int16(-1)))
        order = np.argsort(functions[edges[:-1]], kind="stable")
        return _Runs(functions[edges[order]], edges[order], edges[order + 1])

    def _functions_of(self, pcs: Pcs) -> NDArray[np.int16]:
        functions: NDArray[np.int16] = self._number_at.take(_slots(pcs))
        if not len(unknown := np.unique(pcs[functions < 0])):
            return functions
        for pc, slot in zip(unknown.tolist(), _slots(unknown), strict=True):
            function = self.program.function_at(pc)
            name = function.name if function else NO_FUNCTION
            self._number_at[slot] = self._numbers.setdefault(name, len(self._numbers))
        return self._functions_of(pcs)


def _slots(pcs: Pcs) -> Pcs:
    slots: Pcs = (pcs >> 28 & 3) * np.uint32(_HALFWORDS) + (pcs >> 1 & np.uint32(_HALFWORDS - 1))
    return slots
