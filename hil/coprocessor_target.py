"""The coprocessor's RTL as a board. The lab stands in for its SoC, and so draws its coins."""

import secrets
from functools import cached_property
from pathlib import Path

from hopelab.errors import BenchError, FirmwareError
from hopelab.hardware.coprocessor import Coprocessor, Finished, Simulation
from hopelab.hardware.design import DRIVER, NOMINAL_HZ, Design
from hopelab.hardware.verilate import version
from hopelab.hil.boards.wired import PermanentFailure
from hopelab.hil.device import Device, Outcome
from hopelab.results.provenance import source_of
from hopelab.results.records import Conditions, Origin, Subject
from hopelab.schemes.kinds import Values
from hopelab.schemes.ring_lwe import COPROCESSOR
from hopelab.schemes.scheme import Scheme


class CoprocessorTarget(Device):
    """Its cycles run from start to done, without the transfers."""

    def __init__(self, name: str, scheme: Scheme, impl: str | None, rtl: Path | None) -> None:
        super().__init__(name, scheme, scheme.choose_impl(COPROCESSOR, impl))
        self.design, self._rtl = Design.of(scheme, rtl), rtl
        try:
            self.simulation = Simulation(self.design)
        except BenchError as error:  # a missing tool stays missing
            raise PermanentFailure(f'board "{name}" cannot be built: {error}') from error
        self.chip = Coprocessor(self.simulation)
        self._loaded: Values = {}

    def power_up(self, seed: int) -> None:
        """A new chip, with other random values in its registers and RAM."""
        self.chip.close()
        self.chip, self._loaded = Coprocessor(self.simulation, seed), {}

    @property
    def origin(self) -> Origin:
        return "simulated"

    @cached_property
    def subject(self) -> Subject:
        folder = f"{self._rtl.resolve().name}/" if self._rtl else ""
        conditions = Conditions(
            origin=self.origin,
            board=self.name,
            core=COPROCESSOR,
            clock_hz=NOMINAL_HZ,
            compiler=version(),
            flags=" ".join(map("=".join, self.design.settings.items())),
            timing_model="rtl",
        )
        return Subject(
            scheme=self.scheme.name,
            impl=self.impl,
            conditions=conditions,
            image_sha256=self.design.sha256,
            linked=(*(folder + path.name for path in self.design.sources), DRIVER.name),
            source=source_of(self._rtl) if self._rtl else None,
        )

    def run(self, operation: str, coins: bytes | None = None, **inputs: bytes | None) -> Outcome:
        (output,) = self.prototype(operation).outputs
        given = {name: bytes(value) for name, value in inputs.items() if value is not None}
        self._check_inputs(operation, given)
        size = self.scheme.coin_bytes.get(operation, 0)
        given["coins"] = self._checked_coins(operation, coins) or secrets.token_bytes(size)
        try:
            self._hold_key(operation, given)
            done = operate(self.chip, operation, given)
            if done.rejected and any(done.output):
                raise FirmwareError(f"it rejects its input, but does not zero {output}")
        except FirmwareError as error:
            self.chip.reset()
            self._loaded = {}
            what = f'{self.scheme.name} ({self.impl}) on board "{self.name}", in {operation}'
            raise FirmwareError(f"{what}: {error}") from error
        return Outcome({output: done.output}, done.cycles, None, returned=int(done.rejected))

    def close(self) -> None:
        self.chip.close()

    def _hold_key(self, operation: str, inputs: Values) -> None:
        """A key stays loaded, as in a SoC, so an operation that damages it shows in the next."""
        name = "pk" if operation == "encrypt" else "sk"
        if self._loaded.get(name) == (key := inputs[name]):
            return
        load_key(self.chip, operation, inputs)
        if self.scheme.cca:  # a secret key ends in its public key, and any other drops it
            self._loaded = {"pk": key[-self.scheme.sizes["pk"] :]}
        self._loaded[name] = key


def load_key(chip: Coprocessor, operation: str, inputs: Values) -> None:
    if operation == "encrypt":
        chip.load_public_key(inputs["pk"])
    else:
        chip.load_secret_key(inputs["sk"])


def operate(chip: Coprocessor, operation: str, inputs: Values) -> Finished:
    if operation == "encrypt":
        return chip.encrypt(inputs["message"], inputs["coins"])
    return chip.decrypt(inputs["ct"])
