"""Calls an image's operations directly in the emulator, with no wire in between."""

from typing import Literal

from hopelab.emulator import Machine, Program
from hopelab.errors import FirmwareError
from hopelab.firmware.image import Image
from hopelab.hil.device import Outcome
from hopelab.hil.secrets.regions import CONTROL_SECRETS
from hopelab.hil.subjects.subject import Buffer, DirectCall
from hopelab.schemes.kinds import PROTOTYPES, Operation, Slot
from hopelab.schemes.scheme import CONTROL_BYTES


def lab_buffers(program: Program, image: Image, operation: str) -> dict[str, Buffer]:
    """Where the lab's firmware holds what an operation, or else a control, takes and gives."""
    if operation not in PROTOTYPES:
        return {"data": Buffer(program.symbol(Slot.SMALL.symbol), CONTROL_BYTES, "output")}
    prototype, lengths = PROTOTYPES[operation], program.symbol("lab_filled")

    def role(name: str) -> Literal["input", "refreshed", "output"]:
        if (operation, name) in image.implementation.refreshes:
            return "refreshed"
        return "input" if name in prototype.inputs else "output"

    buffers = {
        name: Buffer(
            program.symbol(slot.symbol),
            image.stored_sizes(operation)[name],
            role(name),
            lengths.address + 4 * slot if name in image.scheme.kind.any_length else None,
            image.implementation.shares.get((operation, name)),
        )
        for name, slot in (prototype.inputs | prototype.outputs).items()
    }
    own = {"coins": program.symbol(Slot.COINS.symbol), "lengths": lengths}
    return buffers | {name: Buffer(room, room.size, "lab") for name, room in own.items()}


class EmulatedImage:
    """A real board's ELF runs here too. Every operation starts from the same fresh machine."""

    def __init__(self, image: Image, seed: int, cycle_limit: int) -> None:
        assert image.facts is not None
        self.image, self.scheme, self.cycle_limit = image, image.scheme, cycle_limit
        self.spent = 0  # cycles of `continue_to` and `finish`
        self.program = Program.load(image.elf)
        self.machine = Machine(image.facts, self.program, rng_seed=seed)
        if image.facts.chip.has_rng:
            self.machine.start_rng()
        self.calls: dict[Operation, DirectCall] = {}
        for operation, function in self.scheme.kind.entry_points.items():
            self.machine.seed_rng(seed + PROTOTYPES[operation].code)
            self.calls[operation] = DirectCall(
                machine=self.machine,
                start=self.machine.snapshot(),
                function=function,
                through=f"lab_{operation}",
                buffers=lab_buffers(self.program, image, operation),
                cycle_limit=cycle_limit,
            )

    def control(self, name: str) -> DirectCall:
        buffers = lab_buffers(self.program, self.image, name)
        return DirectCall(
            machine=self.machine,
            start=self.calls["keypair"].start,
            function=f"control_{name}",
            arguments=[buffers["data"].room.address],
            buffers=buffers,
            secrets=CONTROL_SECRETS,
            cycle_limit=self.cycle_limit,
        )

    def address(self, operation: Operation, buffer: str) -> int:
        return self.calls[operation].buffers[buffer].room.address

    def addresses(self, operation: Operation, buffer: str, part: range) -> range:
        """Of a part of the plain value, or of its first share."""
        shares = self.calls[operation].buffers[buffer].shares
        start = self.address(operation, buffer)
        start += shares.in_first_share(part.start) if shares else part.start
        return range(start, start + len(part))

    def run(self, operation: Operation, coins: bytes | None = None, **inputs: bytes) -> Outcome:
        self.begin(operation, coins, **inputs)
        return self.finish(operation)

    def begin(self, operation: Operation, coins: bytes | None = None, **inputs: bytes) -> None:
        """Stands the machine at the operation's first instruction. Zeros complete the coins."""
        self.calls[operation].load(inputs | {"coins": coins or b""})
        self.machine.begin_call(f"lab_{operation}")

    def continue_to(self, address: int, visits: int = 1) -> bool:
        """Stops before that instruction's `visits`-th run. False if the operation ends first."""
        start = self.machine.cycles
        arrived = self.machine.continue_to(address, visits, self.cycle_limit)
        self.spent += self.machine.cycles - start
        return arrived

    def finish(self, operation: Operation) -> Outcome:
        """Runs from wherever the machine stands. A refusal leaves no output of unknown length."""
        start = self.machine.cycles
        try:
            r0 = self.machine.finish_call(self.cycle_limit)
        finally:
            self.spent += self.machine.cycles - start
        returned = int.from_bytes(r0.to_bytes(4), signed=True)
        if returned and not PROTOTYPES[operation].may_reject:
            raise FirmwareError(f"it returned {returned}, not 0")
        has_none = returned and PROTOTYPES[operation].outputs.keys() & self.scheme.kind.any_length
        outputs = {} if has_none else self.calls[operation].outputs()
        return Outcome(outputs, self.machine.cycles - start, None, returned)
