"""Brings a board up step by step, and stops at the first step that fails."""

from collections.abc import Iterator
from contextlib import ExitStack, closing

from hopelab.errors import BenchError, FirmwareError, LabError
from hopelab.hardware import synthesis
from hopelab.hil.bench import Bench
from hopelab.hil.boards.wired import FlashFailed
from hopelab.hil.checks.benchmark import exchanges
from hopelab.hil.device import Device, Outcome
from hopelab.hil.doctor.diagnosis import Diagnosis, Health, problem
from hopelab.hil.doctor.scope import (
    examine_connection,
    examine_lag,
    examine_signal,
    examine_trigger,
)
from hopelab.hil.judge import mismatches, open_judge
from hopelab.hil.placement import require_impls
from hopelab.hil.secrets.marks import written_marks
from hopelab.hil.target import Target
from hopelab.schemes.kinds import Operation, Values
from hopelab.schemes.scheme import Scheme

Step = tuple[Operation, Values, Outcome]

LARGE_DIFFERENCE = 0.05  # between a board's cycles and the emulator's


def examine_board(bench: Bench, name: str, scheme: Scheme, impl: str | None) -> Iterator[Diagnosis]:
    visit = _Visit(bench, name, scheme)
    try:
        with ExitStack() as held:
            yield from visit.steps(impl, held)
    except LabError as error:
        yield problem(name, "flash" if isinstance(error, FlashFailed) else visit.step, error)


class _Visit:
    def __init__(self, bench: Bench, name: str, scheme: Scheme) -> None:
        self._bench, self._name, self._scheme = bench, name, scheme
        self._settings = bench.board(name)
        self.step = "build"

    def steps(self, impl: str | None, held: ExitStack) -> Iterator[Diagnosis]:
        bench, name, settings = self._bench, self._name, self._settings
        if settings.is_coprocessor:
            require_impls(bench, [self._scheme], [name], ())
            yield from self._coprocessor(held.enter_context(bench.open(name, self._scheme, impl)))
            return
        image = bench.build(name, self._scheme, impl)
        layer = f", on {image.hal}" if image.hal else ""
        yield self._found(f"{self._scheme.name} {image.impl}{layer}")

        if settings.is_wired:
            self.step = "scope" if settings.scope else "port"
            held.enter_context(bench.reserve(name))
            with closing(bench.connect(name)) as board:
                if board.scope:
                    yield examine_connection(name, board.scope)
                self.step = "port"
                board.port.open()
            yield self._found(settings.port or f"USB serial number {settings.usb_serial}")

        flashed = Diagnosis(name, "flash", "ok", f"{settings.flasher} wrote and verified the image")
        flashes = settings.flasher not in (None, "none")
        self.step = "UART" if image.facts else "start"
        try:
            target = held.enter_context(bench.flash(name, self._scheme, impl))
        except LabError as error:
            if flashes and not isinstance(error, FlashFailed):
                yield flashed
            raise
        if flashes:
            yield flashed
        yield self._found(f"it runs build {image.build_id}; origin: {target.origin}")

        self.step = "known answer"
        steps = _one_exchange(target)
        yield self._known_answer(target, steps)
        self.step = "randomness"
        yield self._randomness(target)
        if settings.is_wired:
            self.step = "wire"
            yield self._wire(target)
        if image.facts:
            self.step = "trigger"
            yield self._trigger(target)
            if scope := target.scope:
                self.step = "signal"
                yield examine_signal(target, scope)
                self.step = "lag"
                with bench.twin(target) as twin:
                    yield examine_lag(target, twin, scope)
            self.step = "cycles"
            yield from self._cycles(target, steps)

    def _coprocessor(self, device: Device) -> Iterator[Diagnosis]:
        yield self._found(
            f"{self._scheme.name} {device.impl}, by {device.subject.conditions.compiler}"
        )
        self.step = "known answer"
        yield self._known_answer(device, _one_exchange(device))
        self.step = "area"
        why_not = synthesis.why_not()
        yield self._found(why_not, "warning") if why_not else self._found(synthesis.flow())

    def _found(self, detail: str, status: Health = "ok", **figures: int) -> Diagnosis:
        return Diagnosis(self._name, self.step, status, detail, figures)

    def _known_answer(self, target: Device, steps: list[Step]) -> Diagnosis:
        stated = written_marks(self._scheme, self._bench).standard
        with closing(open_judge(self._scheme, None, self._bench.sources, stated)) as judge:
            kind = judge.kind_for(self._settings.platform)
            if kind == "agreement" or target.implementation.chip_noise:
                return self._found("it agrees with itself, but has no known answer", "not-checked")
            for operation, inputs, outcome in steps:
                expected = judge.expected(operation, inputs)
                if wrong := mismatches(operation, self._name, expected, outcome.outputs):
                    raise FirmwareError(
                        f"{wrong[0].label}\n  if a virtual board passes hopelab kat, "
                        "check this one's supply voltage and wait_states"
                        if self._settings.facts
                        else wrong[0].label
                    )
        return self._found(f"{', '.join(step[0] for step in steps)} match the {kind}")

    def _randomness(self, target: Target) -> Diagnosis:
        first = target.run("keypair").outputs["pk"]
        target.reset()
        if target.run("keypair").outputs["pk"] == first:
            raise FirmwareError("it made the same key again after a reset\n  do not use its keys")
        return self._found("a new key after a reset")

    def _wire(self, target: Target) -> Diagnosis:
        if retries := target.session.link.retries:
            return self._found(
                f"{retries} requests had to be sent again\n"
                "  check the ground wire, shorten the wires, or lower baud",
                "warning",
            )
        return self._found("no request had to be sent again")

    def _trigger(self, target: Target) -> Diagnosis:
        facts = target.image.facts
        assert facts is not None
        with self._bench.twin(target) as twin:
            cycles = twin.run("keypair").cycles
            machine = twin.machine
        assert machine is not None
        if machine.trigger_pulses != 1 or machine.trigger_cycles < cycles:
            raise FirmwareError(
                f"the image does not hold {facts.trigger_pin} high for one whole operation\n"
                "  check hal_trigger_high and hal_trigger_low"
            )
        high_ms = 1e3 * machine.trigger_cycles / facts.clock_hz
        pulse = f"{facts.trigger_pin} is high for {high_ms:.1f} ms in keypair"
        if not self._settings.is_wired:
            return self._found(f"{pulse}, simulated")
        if scope := target.scope:
            return examine_trigger(target, scope)
        return self._found(f"no scope watches it; in the emulator {pulse}", "not-checked")

    def _cycles(self, target: Target, steps: list[Step]) -> Iterator[Diagnosis]:
        with self._bench.twin(target) as twin:
            for operation, inputs, outcome in steps:
                if outcome.cycles == 0:
                    raise BenchError("its cycle counter does not run\n  switch it off and on")
                line = f"{operation}: {outcome.cycles:,} {target.origin}"
                if not self._settings.is_wired:
                    yield self._found(line, cycles=outcome.cycles)
                    continue
                emulated = twin.run(operation, **inputs).cycles
                excess = outcome.cycles / emulated - 1
                line += f", {emulated:,} in the emulator ({excess:+.2%})"
                far = abs(excess) > LARGE_DIFFERENCE
                if far:
                    line += "\n  check chip and wait_states; if right, the model is off"
                yield self._found(
                    line, "warning" if far else "ok", cycles=outcome.cycles, emulated=emulated
                )


def _one_exchange(target: Device) -> list[Step]:
    steps = []

    def run(operation: Operation, inputs: Values) -> Values:
        if operation not in target.scheme.operations_in(target.impl):
            assert target.scheme.model
            return target.scheme.model.outputs(operation, inputs)
        steps.append((operation, inputs, outcome := target.run(operation, **inputs)))
        return outcome.outputs

    exchanges(target.scheme, run, seeds=1)
    return steps
