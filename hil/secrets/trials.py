"""What trial runs tell of a folder: which randomness only masks, and if its marks are right."""

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from hopelab.analysis.groups import seeded_bytes
from hopelab.emulator import Machine
from hopelab.errors import FirmwareError, InputError
from hopelab.hil.bench import open_virtual
from hopelab.hil.device import Device, Outcome
from hopelab.hil.secrets.classes import RNG_SEED, Inputs
from hopelab.hil.secrets.marks import MarkedShares, Marks
from hopelab.hil.secrets.masks import GeneratorUse, decisive_draws, generator_use
from hopelab.hil.secrets.regions import SEED_BYTES
from hopelab.hil.target import Target
from hopelab.schemes.scheme import Parts


class Randomness(NamedTuple):
    secret: Parts  # of the coins
    masks_from: int  # the coins from here on decide no output
    draws_masks: bool
    generator: GeneratorUse


def machine_of(target: Device) -> Machine | None:
    return target.machine if isinstance(target, Target) else None


def run_seeded(target: Device, operation: str, **inputs: bytes) -> Outcome:
    """A virtual chip's generator follows from RNG_SEED, or else the coins, as in any worker."""
    seed = inputs.pop(RNG_SEED, None) or seeded_bytes(8, inputs.get("coins"))
    if (machine := machine_of(target)) is None:
        return target.run(operation, **inputs)
    machine.seed_rng(int.from_bytes(seed))
    try:
        return target.run(operation, **inputs)
    finally:
        machine.seed_rng(None)


@dataclass(frozen=True)
class Trials:
    target: Device  # of a folder, and so a Target
    operation: str
    fixed: Inputs
    marks: Marks

    def randomness(self, pk: bytes) -> Randomness:
        coins = self.fixed["coins"]
        most = max(self._outcomes({}), key=lambda run: run.draw_count)
        decisive, draws_masks = decisive_draws(
            lambda other: self._result({"coins": other}), coins, most.draws, most.draw_count
        )
        draws = (range(*ends) for ends in itertools.pairwise(decisive))
        # A draw that the public key shows as it is, is its seed.
        secret = tuple(d for d in draws if not _shows(pk, coins[d.start : d.stop]))
        use = GeneratorUse.NONE
        if self._reads_generator():
            use = generator_use(lambda seed: self._result({RNG_SEED: seed}))
        return Randomness(secret, decisive[-1], draws_masks, use)

    def check_shares(self) -> None:
        """Wrong marks would make the fixed key a random one, and then no class would differ."""
        usual = self._result({})

        def other(size: int) -> bytes:
            return seeded_bytes(size, "other shares")

        for part in self.marks.shared_in_key:
            sk = MarkedShares((part,)).split(self.fixed["sk"], other)
            try:
                is_same = self._result({"sk": sk}) == usual
            except FirmwareError:
                is_same = False
            if not is_same:
                raise InputError(
                    f"the marks say that bytes {part.bytes.start}:{part.bytes.stop} of the secret "
                    f"key are {part.shares} shares, but {self.operation} of "
                    f"{self.target.scheme.name} gives another result once they are shared afresh\n"
                    "  check bytes, shares, modulus, width and signed"
                )

    @cached_property
    def _runner(self) -> Target:
        """A real chip's generator cannot be seeded, so its twin is tried."""
        assert isinstance(self.target, Target)
        target, facts = self.target, self.target.image.facts
        if target.machine is None and facts and facts.chip.has_rng:
            return open_virtual(target.name, target.image, target.cycle_limit)
        return target

    @property
    def _cases(self) -> list[Inputs]:
        """Some secrets decide only the answer to an invalid ciphertext."""
        ct = self.fixed.get("ct")
        rejected = [self.fixed | {"ct": bytes([ct[0] ^ 1]) + ct[1:]}] if ct else []
        return [self.fixed, *rejected]

    def _reads_generator(self) -> bool:
        if (machine := self._runner.machine) is None:
            return False
        machine.seed_rng(0)
        for case in self._cases:
            self._runner.run(self.operation, **case)
        has_drawn = bool(machine.rng_state)
        machine.seed_rng(None)
        return has_drawn

    def _outcomes(self, changes: Inputs) -> list[Outcome]:
        cases = ({RNG_SEED: bytes(8)} | case | changes for case in self._cases)
        return [run_seeded(self._runner, self.operation, **case) for case in cases]

    def _result(self, changes: Inputs) -> object:
        return [(self.marks.joined(run.outputs), run.returned) for run in self._outcomes(changes)]


def _shows(pk: bytes, drawn: bytes) -> bool:
    return len(drawn) >= SEED_BYTES // 2 and drawn in pk
