"""The result of the check of memory accesses and the calling convention."""

from typing import Literal, Self

from pydantic import model_validator

from hopelab.results.records.base import Check, Count, Operation, Place, Text

MemoryFindingKind = Literal[
    "read",  # outside what the scheme was given, or owns
    "write",
    "input-write",
    "register",
    "alignment",
    "uninitialised",
    "unwritten",
    "state",  # kept between calls
    "in-place",
    "crash",
    "key",  # it shows on a coprocessor's bus; the place is a register or a pin
]


class MemoryFinding(Place):
    """The place is the scheme's own line, even if a function that it called did the deed."""

    kind: MemoryFindingKind
    operation: Operation
    case: Text  # the first that showed it
    buffer: Text = ""  # or variable, or register
    detail: Text  # reads on from the operation's name
    through: Text = ""  # the library function that the line called
    call_chain: tuple[Place, ...] = ()  # the callers, innermost first
    advice: Text = ""


class Memory(Check):
    kind: Literal["memory"] = "memory"
    method: Literal["sanitiser", "guard-bytes", "bus"]  # "bus" is for a coprocessor's lock
    operations: tuple[Operation, ...]
    calls: Count  # or transfers on the bus
    alignment: Count | None = None  # from a folder's marks; 1 means that it got odd addresses
    findings: tuple[MemoryFinding, ...] = ()
    notes: tuple[MemoryFinding, ...] = ()  # stray reads whose value went nowhere

    @model_validator(mode="after")
    def _pass_is_earned(self) -> Self:
        self._passes_only_if(self.calls and not self.findings, "calls, and no finding")
        return self
