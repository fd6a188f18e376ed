"""One operation or control on a board that has booted, and so at the board's own clock."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from hopelab.emulator import Machine, Program
from hopelab.emulator.machine import Instrument
from hopelab.errors import BenchError, FirmwareError
from hopelab.hil.device import Outcome
from hopelab.hil.secrets.classes import CONTROLS, RNG_SEED, Classes, Inputs
from hopelab.hil.subjects.emulated import lab_buffers
from hopelab.hil.subjects.subject import SubjectUnderTest
from hopelab.hil.target import Target


@dataclass(frozen=True)
class BoardOperation:
    """Over the wire. Only `load`, `run` and `time` work on a board that is not virtual."""

    target: Target
    name: str

    @property
    def machine(self) -> Machine:
        assert self.target.machine is not None
        return self.target.machine

    @property
    def program(self) -> Program:
        assert self.machine.program is not None
        return self.machine.program

    def load(self, inputs: Inputs) -> None:
        if self.target.machine is None:
            self.target.forget_inputs()  # or only the random class is uploaded, and that can show
        if self.name in self.target.scheme.operations:
            self.target.load(self.name, **{k: v for k, v in inputs.items() if k != RNG_SEED})
        else:
            self.target.load_control(CONTROLS.get(self.name, self.name), inputs["data"])

    def run(self, inputs: Inputs) -> Outcome:
        with self._started(inputs):
            return self.target.finish()

    def time(self, inputs: Inputs) -> int:
        """In cycles, or nanoseconds on the host."""
        with self._started(inputs):
            return self.target.finish_unread()

    def watch(self, instrument: Instrument, inputs: Inputs, function: str | None = None) -> int:
        """Returns the cycles."""
        with self.machine.observe(instrument, function=function, triggered=True):
            return self.time(inputs)

    @contextmanager
    def _started(self, inputs: Inputs) -> Iterator[None]:
        seeded = self.target.machine if RNG_SEED in inputs else None
        if seeded:
            seeded.seed_rng(int.from_bytes(inputs[RNG_SEED]))
        try:
            self.load(inputs)
            self.target.start()
            yield
        finally:
            if seeded:
                seeded.seed_rng(None)

    def triggered(self, classes: Classes) -> "TriggeredOperation":
        target, machine = self.target, self.machine
        self.run(classes.usual)  # a crash is best explained by the target
        self.load(classes.usual)
        target.start()
        if not machine.run_to_trigger(True, target.cycle_limit):
            raise BenchError(f'board "{target.name}" did not raise its trigger')
        at_rise = machine.snapshot()
        target.finish()
        return TriggeredOperation(
            machine=Machine(machine.facts),
            start=at_rise,
            function=f"lab_{self.name}",
            buffers=lab_buffers(self.program, target.image, self.name),
            secrets=classes.secrets,
            cycle_limit=target.cycle_limit,
        )


class TriggeredOperation(SubjectUnderTest):
    """From the trigger's rise to its fall, on a copy of the board: far faster than the wire."""

    def run(self, instrument: Instrument, function: str | None = None) -> None:
        with self.machine.observe(instrument, function=function, triggered=True):
            if not self.machine.run_to_trigger(False, self.cycle_limit):
                raise FirmwareError("the firmware stopped before its trigger fell")
