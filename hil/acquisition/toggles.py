"""Takes simulated traces of the coprocessor: each sample is the bits that change in one cycle."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from hopelab.analysis.groups import seeded_bytes
from hopelab.capture.scope import Codes
from hopelab.capture.virtual import ADC_BITS, fitted_adc
from hopelab.errors import InputError
from hopelab.hardware.coprocessor import Activity, Coprocessor, Simulation
from hopelab.hil.acquisition.recorder import Batch, Recorder
from hopelab.hil.acquisition.reference import WHOLE_OPERATION, Pcs, Reference
from hopelab.hil.acquisition.settings import Campaign
from hopelab.hil.acquisition.waves import BATCH_CODES, Waves
from hopelab.hil.coprocessor_target import load_key, operate
from hopelab.hil.secrets.classes import Classes, Inputs
from hopelab.hil.spelling import suggest
from hopelab.processor import usable_cores
from hopelab.results.records import Place

TRANSFER = "transfer"  # in place of an operation: the bus writes a public key
_VERSION = 1  # of the model; any change to what is counted needs a new one
_MOST_BATCH_TRACES = 64


@dataclass(frozen=True, kw_only=True)
class PublicKeys(Classes):
    """Zeros against random bytes."""

    size: int

    def _one(self, number: int, label: int) -> Inputs:
        return {"pk": self._draw(self.size, "pk", number) if label else bytes(self.size)}


class StepReference(Reference):
    """The step of the coprocessor's program takes the place of an instruction."""

    def __init__(self, simulation: Simulation, steps: Pcs) -> None:
        self._simulation, self.pcs = simulation, steps

    def place_at(self, pc: int) -> Place:
        return Place(function=self._simulation.name_of_step(pc))


class ToggleRecorder(Recorder):
    """Each trace has a coprocessor of its own, fresh from power-up, so it depends on no other."""

    is_exact = True
    code_bits = ADC_BITS

    def __init__(self, simulation: Simulation, classes: Classes, campaign: Campaign) -> None:
        self._simulation, self.classes, self.campaign = simulation, classes, campaign
        modules = simulation.signals.modules
        if campaign.function and campaign.function not in modules:
            hint = suggest(campaign.function, modules)
            raise InputError(f'the coprocessor has no module "{campaign.function}"; {hint}')
        self.modules = [campaign.function] if campaign.function else modules
        self._rows = [modules.index(name) for name in self.modules]
        # Gets a trace's number, and a trace of each module alone, in any thread.
        self.on_modules: Callable[[int, Codes], None] | None = None
        self._adc = fitted_adc(campaign.noise, simulation.signals.bits)
        self.description = f"toggles, noise {campaign.noise:g}, {ADC_BITS} bits, toggles-{_VERSION}"
        steps = self._run(0, classes.usual).steps
        self.reference = StepReference(simulation, steps.astype(np.uint32))
        self.samples, self.threads = range(len(steps)), usable_cores()
        self.batch_traces = max(1, min(_MOST_BATCH_TRACES, BATCH_CODES // len(steps)))

    def batches(self, *spans: range, in_strips: bool = False) -> Iterator[Batch]:
        return Waves(self, None, self.threads, in_strips).batches(spans)

    def record(self, number: int, inputs: Inputs, out: Codes) -> list[str]:
        seen = self._run(number, inputs)
        if not np.array_equal(seen.steps, self.reference.pcs):
            out[:] = 0
            return [WHOLE_OPERATION]
        toggles = seen.toggles[self._rows]
        self._adc.digitise(toggles.sum(axis=0, out=out), self._seed("noise", number))
        if self.on_modules:
            self._adc.digitise(toggles.reshape(-1), self._seed("noise of modules", number))
            self.on_modules(number, toggles[:, self.samples.start : self.samples.stop])
        return []

    def _run(self, number: int, inputs: Inputs) -> Activity:
        is_transfer = self.campaign.operation == TRANSFER
        power_up = 1 + self._seed("power-up", number) % (2**31 - 1)
        with (
            Coprocessor(self._simulation, power_up) as chip,
            chip.probed(transfers=is_transfer) as seen,
        ):
            if is_transfer:
                chip.load_public_key(inputs["pk"])
            else:
                load_key(chip, self.campaign.operation, inputs)
                operate(chip, self.campaign.operation, inputs)
        if is_transfer:  # the program does not run, and its state is still that of power-up
            seen.steps[:] = 0
        return seen

    def _seed(self, purpose: str, number: int) -> int:
        campaign = self.campaign
        return int.from_bytes(seeded_bytes(8, campaign.seed, purpose, campaign.operation, number))
