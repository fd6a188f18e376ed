"""A harness's function, with its buffers placed in an emulated chip."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product
from pathlib import Path
from typing import Self

from hopelab.chips import CHIPS, bare_board
from hopelab.chips.stm32 import RAM_START
from hopelab.emulator import TIMING_MODEL, CallResult, Machine, Program, Symbol
from hopelab.emulator.program import read_limited
from hopelab.emulator.secrets import CCM_START, Origin, SecretTracker
from hopelab.errors import FirmwareError, InputError
from hopelab.hil.lab import in_case
from hopelab.hil.secrets.arguments import ArgumentClasses
from hopelab.hil.secrets.harness import Harness, buffer_name, mistakes_in, read_harness
from hopelab.hil.secrets.marks import Marks
from hopelab.hil.secrets.regions import Region, Secrets
from hopelab.hil.subjects.subject import Buffer, DirectCall
from hopelab.results.records import Conditions, Subject

CYCLE_LIMIT = 50_000_000
SCRATCH_BYTES = 32  # at the very top of the stack, for the code of controls

_GUARD = b"\xa5" * 32  # after each buffer that the lab places
_LEAST_STACK_BYTES = 64
_JOINING_CALLS = 32


@dataclass(frozen=True, kw_only=True)
class HarnessCall(DirectCall):
    guards: Mapping[int, str]  # by address, with what to say if a call has changed it

    @property
    def guarded_words(self) -> list[int]:
        """A word that a guard shares with its buffer is left out."""
        return [at for start in self.guards for at in range(start + 3 & ~3, start + len(_GUARD), 4)]

    def call(self) -> CallResult:
        result = super().call()
        for address, complaint in self.guards.items():
            if self.machine.read(address, len(_GUARD)) != _GUARD:
                raise FirmwareError(complaint)
        return result

    def tracker(self, only: Secrets | None = None) -> SecretTracker:
        """Only the secret arguments are followed: the chip's generator gives masks."""
        return super().tracker(only or self.secrets)


@dataclass(frozen=True)
class Harnessed:
    """It holds the ELF's bytes, so that a worker needs no file."""

    path: Path
    harness: Harness
    elf: bytes
    marks: Marks

    @classmethod
    def open(cls, path: Path, marks: Marks) -> Self:
        harness = read_harness(path)
        try:
            return cls(path, harness, read_limited(path.parent / harness.elf), marks)
        except InputError as error:
            raise mistakes_in(path, f"elf: {error}") from None

    @property
    def subject(self) -> Subject:
        """Results are compared only if the harness is the same. No digest of a secret is stored."""
        chip, harness = CHIPS[self.harness.chip], self.harness
        shape = [each.model_dump(exclude={"hex"}) for each in harness.arguments]
        public = [each.hex for each in harness.buffers("public", "output").values()]
        digest = hashlib.sha256(repr((harness.setup, shape, public)).encode()).hexdigest()
        return Subject(
            scheme=self.path.stem[:200],
            impl=harness.function,
            conditions=Conditions(
                origin="simulated",
                board=chip.name,
                chip=chip.name,
                core=chip.core.name,
                wait_states=0,
                flags=f"harness {digest[:12]}: {'; '.join(map(str, harness.arguments))}",
                timing_model=TIMING_MODEL,
            ),
            image_sha256=hashlib.sha256(self.elf).hexdigest(),
        )

    @cached_property
    def call(self) -> HarnessCall:
        """Raises InputError if the harness does not suit the ELF, or FirmwareError from `setup`."""
        harness, key = self.harness, "elf"
        try:
            program = Program(self.elf, harness.elf)
            key = "chip"
            machine = Machine(bare_board(CHIPS[harness.chip]), program, rng_seed=0)
            for key in ("function", "setup"):
                if name := getattr(harness, key):
                    program.entry(name)
        except InputError as error:
            raise mistakes_in(self.path, f"{key}: {error}") from None
        rooms, caller_bytes = self._place(machine, program)
        if machine.facts.chip.has_rng:
            machine.start_rng()
        if harness.setup:
            with in_case(f"setup, {harness.setup}"):
                machine.call(harness.setup, budget=CYCLE_LIMIT, caller_bytes=caller_bytes)
        guards = {
            sum(rooms[name]): f"{harness.function} writes past the {argument.size:,} bytes of "
            f"{_key(name)}; if it needs more, raise bytes in {self.path}"
            for name, argument in harness.buffers().items()
            if not argument.symbol
        }
        for address in guards:
            machine.write(address, _GUARD)
        secrets = [
            Region(name, Origin.ARGUMENT | (Origin.MASK if each.shares > 1 else Origin.PUBLIC))
            for name, each in harness.buffers("secret").items()
        ]
        return HarnessCall(
            machine=machine,
            start=machine.snapshot(),
            function=harness.function,
            arguments=[
                rooms[buffer_name(number)].address if each.value is None else each.value
                for number, each in enumerate(harness.arguments, start=1)
            ],
            buffers={name: Buffer(room, room.size) for name, room in rooms.items()},
            secrets=Secrets(
                secrets,
                becomes_public=self.marks.becomes_public,
                chosen=list(harness.buffers("public", "random")),
            ),
            cycle_limit=CYCLE_LIMIT,
            caller_bytes=caller_bytes,
            guards=guards,
        )

    @property
    def hint(self) -> str:
        """On a crash: a linker that is told only where code goes puts the variables after it."""
        segments = Program(self.elf, self.harness.elf).segments
        if not any(s.name in (".data", ".bss") and s.address < CCM_START for s in segments):
            return ""
        return f"\n  elf: its variables lie in flash; link it with -Tdata={RAM_START:#x}"

    def classes(self, seed: int, function: str | None = None) -> ArgumentClasses:
        """After trial runs, which tell what a test of `function`, or of it all, would miss."""
        classes = ArgumentClasses(seed=seed, secrets=self.call.secrets, harness=self.harness)
        for inputs in classes.inputs([0, 1], [0, 1]):
            self.call.load(inputs)
            self.call.call()
        handled = dict(self._shares_handled(classes, function))
        tested = function or self.harness.function
        if not any(handled.values()):
            return replace(classes, gap=f"{tested} never handles a secret argument")
        unread = ", ".join(share for share, is_handled in handled.items() if not is_handled)
        if not unread:
            return classes
        if function:  # a part may well work on one share
            return replace(classes, notes=(f"{function} never handles {unread}",))
        # Unmasked code sees only a random word, if the harness shares its argument.
        advice = f"check shares and bytes, or give tvla --function {tested} if that is meant"
        return replace(classes, gap=f"{tested} never handles {unread}; {advice}")

    def why_outputs_are_wrong(self, classes: ArgumentClasses) -> str:
        """Whatever a gadget computes, it must write its result, in shares that join to one value.

        The secrets are zeros, or their `hex`: a drawn one may lie where a gadget rounds either way.
        """
        shared = {name: a for name, a in self.harness.buffers("output").items() if a.shares > 1}
        if not shared:
            return ""
        joined: dict[tuple[str, bool], set[bytes]] = defaultdict(set)
        written: set[str] = set()
        numbers = range(_JOINING_CALLS)
        for inputs in classes.inputs(numbers, [0] * len(numbers)):
            self.call.load(inputs)
            self.call.call()
            for (name, argument), signed in product(shared.items(), (False, True)):
                shares = self.call.machine.read(*self.call.buffers[name].room)
                joined[name, signed].add(argument.join(shares, signed=signed))
                if shares != inputs[name]:
                    written.add(name)
        for name in shared:
            if name not in written:
                return (
                    f"{self.harness.function} never changes {name}, which is an output; "
                    "check the order of the arguments, or give it one share if it may go unused"
                )
            if min(len(joined[name, False]), len(joined[name, True])) > 1:
                return (
                    f"the shares of {name} join to a value that changes with the masks, so "
                    f"{self.harness.function} is wrong, or its shares, modulus or width is; "
                    "if that output is meant to be random, give it one share of its whole size"
                )
        return ""

    def _place(self, machine: Machine, program: Program) -> tuple[dict[str, Symbol], int]:
        """Each buffer lies in its global, or above the function's stack like a caller's array."""
        top = machine.stack_top
        rooms, lowest = {}, top - SCRATCH_BYTES
        for name, argument in self.harness.buffers().items():
            if argument.symbol:
                rooms[name] = self._global(machine, name, argument.symbol, argument.size)
            else:
                lowest = (lowest - len(_GUARD) - argument.size) & ~7
                rooms[name] = Symbol(lowest, argument.size)
        used = [*((s.address, s.size) for s in program.segments), *program.variables.values()]
        ends = (address + size for address, size in used)
        floor = max([RAM_START, *(end for end in ends if end < top)])  # else it is the stack
        if lowest - _LEAST_STACK_BYTES < floor:
            raise mistakes_in(
                self.path,
                f"arguments, bytes: the buffers take {top - lowest:,} bytes of RAM, and the ELF "
                f"leaves {top - floor:,} of an {self.harness.chip} for them and the stack",
            )
        for (one, first), (other, second) in combinations(rooms.items(), 2):
            if first.address < sum(second) and second.address < sum(first):
                raise mistakes_in(self.path, f"{_key(other)}, symbol: it overlaps {_key(one)}")
        return rooms, top - lowest

    def _global(self, machine: Machine, name: str, symbol: str, size: int) -> Symbol:
        assert machine.program is not None
        try:
            address, room = machine.program.symbol(symbol)
            if 0 < room < size:  # assembly need not give a size
                raise InputError(f'"{symbol}" has {room:,} bytes, and this needs {size:,}')
            machine.write(address, machine.read(address, size))
        except InputError as error:
            raise mistakes_in(self.path, f"{_key(name)}, symbol: {error}") from None
        return Symbol(address, size)

    def _shares_handled(
        self, classes: ArgumentClasses, function: str | None
    ) -> Iterator[tuple[str, bool]]:
        call = self.call
        for name, argument in self.harness.buffers("secret").items():
            for share in range(argument.shares):
                part = range(share * argument.bytes, (share + 1) * argument.bytes)
                call.load(classes.usual)
                tracker = call.tracker(Secrets([Region(name, Origin.ARGUMENT, part)]))
                tracker.record_cycles(call.program.entry(function) if function else None)
                call.run(tracker)
                which = f"share {share + 1} of " if argument.shares > 1 else ""
                yield which + name, bool(tracker.secret_cycles().any())


def _key(buffer: str) -> str:
    return buffer.replace("argument", "arguments, number ")
