"""Follows secrets through registers, flags and memory, a byte at a time.

The rule is that whatever can change with a secret is marked. Hazards are the places where a marked
value can change the timing. Past a hazard the rule no longer holds in full: what a secret branch
skips is not marked, except for the result of the function that took it. `force` runs that way too.
"""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hopelab.chips.stm32 import FLASH_START
from hopelab.emulator import _native
from hopelab.emulator._native import CCM_START as CCM_START
from hopelab.emulator._native import Hazard as Hazard
from hopelab.emulator._native import ReleaseKind
from hopelab.emulator.machine import Machine

DECLASSIFY = "declassify"  # the firmware's own mark: declassify(address, size, reason)
REGISTERS = (*(f"r{i}" for i in range(13)), "sp", "lr", "pc", *(f"s{i}" for i in range(32)))
FLAGS = ("N", "Z", "C", "V", "Q", "GE", "FPSCR flags", "FPSCR")

_LONGEST_REASON = 200


class Origin(enum.IntFlag):
    """Where a secret came from."""

    PUBLIC = 0
    COINS = 1
    SECRET_KEY = 2
    RNG = 4  # each word read from the chip's generator
    INPUT = 8
    MASK = 16  # randomness that only hides a secret
    ARGUMENT = 128  # that a harness calls secret


class BranchOutcome(enum.IntFlag):
    """How the condition of a branch, or of an instruction in an IT block, has come out."""

    FAILED = 1
    HELD = 2
    MARKED = 4  # it depended on something marked


class Site(NamedTuple):
    pc: int
    callers: tuple[int, ...]  # the address of each call, innermost first


class Steering(NamedTuple):
    """The first time that a marked value met a comparison, or chose where to jump."""

    value: int  # the marked operand less the other one, modulo 2^32; or the jump's target
    against: int | None  # the other operand, unless it is marked too
    label: int
    is_jump: bool
    is_ordered: bool  # a condition asked for more than equality


class Sighting(NamedTuple):
    hazard: Hazard
    site: Site
    origin: Origin
    times: int


class Released(NamedTuple):
    pc: int  # of the call
    reason: str
    secret_bytes: int  # that became public there, over all its calls
    rule: "Release | None"  # None for the firmware's own marks


@dataclass(frozen=True)
class PublicArgument:
    """The bytes that an argument points to are public, from the function's entry or return."""

    reason: str
    function: int
    argument: int
    part: range
    when: Literal["entry", "return"]


@dataclass(frozen=True)
class PublicResult:
    reason: str
    function: int


@dataclass(frozen=True)
class PublicValue:
    """These bytes are public wherever a function is passed a pointer to them."""

    reason: str
    value: bytes


Release = PublicArgument | PublicResult | PublicValue


class SecretTracker:
    """Starts with nothing marked; see `Machine.observe`. It is not part of a snapshot.

    With `only_given`, it follows what `mark` is given to the end: the firmware's `declassify`
    releases nothing, and the chip's generator marks nothing unless `generator` gives an Origin.
    """

    def __init__(
        self, machine: Machine, *, only_given: bool = False, generator: Origin | None = None
    ) -> None:
        program = machine.program
        functions = [(f.address, f.size) for f in program.functions] if program else []
        if generator is None:
            generator = Origin.PUBLIC if only_given else Origin.RNG
        self.native = _native.SecretTracker(machine.native, functions, generator)
        self._machine = machine
        self._rules: list[Release | None] = []
        if program and program.has_symbol(DECLASSIFY) and not only_given:
            self._add(None, ReleaseKind.DECLASSIFY, program.entry(DECLASSIFY))

    def mark(self, address: int, size: int, origin: Origin) -> None:
        self.native.mark(address, size, origin)

    def release(self, rule: Release) -> None:
        if isinstance(rule, PublicValue):
            self._add(rule, ReleaseKind.VALUE, value=rule.value)
        elif isinstance(rule, PublicResult):
            self._add(rule, ReleaseKind.RESULT, rule.function)
        else:
            kind = ReleaseKind.ON_ENTRY if rule.when == "entry" else ReleaseKind.ON_RETURN
            self._add(rule, kind, rule.function, rule.argument, rule.part)

    def _add(
        self,
        rule: Release | None,
        kind: ReleaseKind,
        function: int = 0,
        argument: int = 0,
        part: range = range(0),
        value: bytes = b"",
    ) -> None:
        self.native.add_release(kind, function, argument, part.start, len(part), value)
        self._rules.append(rule)

    def origins(self, address: int, size: int) -> NDArray[np.uint8]:
        """The Origin of each byte of RAM."""
        return np.frombuffer(self.native.labels(address, size), np.uint8)

    def writers(self, address: int, size: int) -> NDArray[np.uint64]:
        """For each secret byte, the store that put it there; 0 if it lies where it was marked."""
        return np.frombuffer(self.native.writers(address, size), np.uint64)

    def site_of(self, writer: int) -> Site:
        context, pc = divmod(writer, 2**32)
        return self._site(pc, context)

    def force(self, pcs: Sequence[int]) -> None:
        """Invert the condition of each of these instructions once, in this order."""
        self.native.force(list(pcs))

    def outcomes(self) -> dict[int, BranchOutcome]:
        """By the address of each conditional instruction in flash that was met."""
        return {pc: BranchOutcome(bits) for pc, bits in self.native.outcomes().items()}

    def jumps(self) -> set[int]:
        """Where it jumped through a table or a pointer. The outermost return counts too."""
        return self.native.jumps

    def note_steering(self) -> None:
        self.native.notes_steering = True

    def steering(self) -> dict[tuple[int, int], Steering]:
        """By the instruction's address, and the one that its function returns to."""
        return {place: Steering(*row) for place, row in self.native.steering().items()}

    def secret_registers(self) -> dict[str, Origin]:
        """The registers and flags that hold a secret now."""
        registers = [np.bitwise_or.reduce(list(m.to_bytes(4))) for m in self.native.registers]
        labels = [
            *zip(REGISTERS, registers, strict=False),
            *zip(FLAGS, self.native.flags, strict=True),
        ]
        return {name: Origin(int(label)) for name, label in labels if label}

    @property
    def sightings(self) -> list[Sighting]:
        return [
            Sighting(hazard, self._site(pc, context), Origin(label), times)
            for hazard, pc, context, label, times in self.native.hazards()
        ]

    @property
    def released(self) -> list[Released]:
        found = []
        for (index, pc, reason_at), secret_bytes in self.native.released.items():
            rule = self._rules[index]
            reason = rule.reason if rule else self._text_at(reason_at)
            found.append(Released(pc, reason, secret_bytes, rule))
        return found

    def reached(self) -> NDArray[np.bool_]:
        """For each halfword of flash, whether it was executed or read."""
        return np.frombuffer(self.native.reached(), np.bool_)

    def record_cycles(
        self,
        function: int | None = None,
        *,
        transitions: bool = False,
        latches: _native.Latches = _native.Latches.NONE,
    ) -> None:
        """Start `secret_cycles`, perhaps only inside the function at an address.

        With `transitions` a secret also shows where it is overwritten, in a register or on the bus.
        With `latches` it shows wherever the pipeline model would show it.
        """
        self.native.record_cycles(function, transitions, latches, Origin.MASK)

    def secret_cycles(self) -> NDArray[np.bool_]:
        """For each cycle, whether its instruction handled a secret. It lines up with PowerProbe."""
        return np.frombuffer(self.native.secret_cycles(), np.bool_)

    def exposed(self) -> dict[int, int]:
        """The recorded instructions that handled a secret with no MASK in it. Each has the number
        of bytes that it loaded from where the secrets were marked."""
        return self.native.exposed

    def masked(self) -> set[int]:
        """The recorded instructions that handled something with a MASK in it."""
        return self.native.masked

    def inherited(self) -> set[int]:
        """Those that handled neither, but met a secret that was left in a register or a latch."""
        return self.native.inherited

    def _site(self, pc: int, context: int) -> Site:
        return Site(pc, tuple(self.native.chain(context)))

    def _text_at(self, address: int) -> str:
        """Only from flash: text in RAM might be a secret."""
        room = FLASH_START + self._machine.facts.chip.flash_bytes - address
        if address < FLASH_START or room <= 0:
            return "(the reason is not a constant string)"
        text = self._machine.read(address, min(room, _LONGEST_REASON))
        return text.partition(b"\0")[0].decode(errors="replace")
