"""The coprocessor's `memory` check: nothing that the bus sees may depend on the secret key.

Two chips that differ only in that key get the same traffic. Each decryption in it either gives the
same message under both keys or is rejected under both, so every answer must be the same.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from random import Random

import numpy as np

from hopelab.errors import FirmwareError
from hopelab.hardware import traffic
from hopelab.hardware.coprocessor import Coprocessor, Simulation
from hopelab.hardware.design import Design
from hopelab.hardware.traffic import RESET, REWIND, WAIT, Command, Register, Script
from hopelab.hil.coprocessor_target import CoprocessorTarget
from hopelab.hil.lab import Endpoint, Lab
from hopelab.hil.plan import Plan
from hopelab.results.records import Memory, MemoryFinding, Result
from hopelab.results.requests import RunRequest
from hopelab.schemes.ring_lwe.twin_keys import TwinKeys

_Scenes = Iterator[tuple[str, Script]]  # each goes on from where the one before it ended

_MOMENTS = 16  # at which an operation is disturbed, besides its start and its end
_LAST_TRANSFERS = 3  # of an operation; what follows a write there runs into its output
_VALUES = (*Command, 0x100, 0xFFFF)
_LOOK = traffic.reads([Register.DATA, *Register, Register.DATA])
_POKES = [_LOOK[:0], *(traffic.writes(*write) for write in product(Register, _VALUES))]
# Each write to each address, with and without a reset before it, and then a read of each address.
_DISTURB = np.hstack(
    [np.hstack([*first, poke, _LOOK, REWIND]) for first in ([], [RESET]) for poke in _POKES]
)


@dataclass(frozen=True)
class Examined:
    transfers: int  # on each chip
    findings: list[MemoryFinding]  # the first difference of each scene that has one


def check_lock(lab: Lab, endpoint: Endpoint, plan: Plan) -> Iterator[Result]:
    if "decrypt" in plan.operations_of(endpoint.scheme, endpoint.impl):
        repeat = lab.request(RunRequest, [endpoint], checks="memory")
        yield from lab.attempt("memory", [endpoint], repeat, _check(lab, endpoint))


def _check(lab: Lab, endpoint: Endpoint) -> Iterator[Result]:
    lab.progress(f"{endpoint}: the lock on its secret key")
    target = lab.device(endpoint)
    assert isinstance(target, CoprocessorTarget)
    examined = examine(target.design, target.simulation, lab.random("lock", endpoint))
    first_of_each = {finding.function: finding for finding in reversed(examined.findings)}
    yield Memory(
        subject=target.subject,
        status="failed" if examined.findings else "passed",
        method="bus",
        operations=tuple(endpoint.scheme.operations_in(endpoint.impl)),
        calls=examined.transfers,
        findings=tuple(first_of_each.values()),
        seed=lab.seed,
    )


def examine(design: Design, simulation: Simulation, random: Random) -> Examined:
    keys = TwinKeys.draw(design.parameters, random, cca=design.cca)
    power_up = random.randrange(1, 2**31)
    plays = _Plays(design, keys, _cycles(simulation, keys), random)
    transfers, findings = 0, []
    for other_key, scenes in (
        (keys.opposite, plays.with_a_rejection),
        (keys.opposite, plays.with_another_public_key),
        (keys.opposite, plays.with_another_secret_key),
        (keys.alike, plays.with_an_acceptance),
    ):
        with Coprocessor(simulation, power_up) as one, Coprocessor(simulation, power_up) as other:
            for chip, key in ((one, keys.sk), (other, other_key)):
                chip.load_public_key(keys.pk)
                chip.load_secret_key(key)
            for case, script in scenes():
                differences = one.play(script) ^ other.play(script)
                transfers += traffic.count_transfers(script)
                for at in np.flatnonzero(differences)[:1]:
                    findings.append(_finding(case, int(script[at]), int(differences[at])))
    return Examined(transfers, findings)


def _cycles(simulation: Simulation, keys: TwinKeys) -> dict[Command, int]:
    """A design that did nothing would show nothing, so it must first work."""
    with Coprocessor(simulation) as chip:
        chip.load_public_key(keys.pk)
        chip.load_secret_key(keys.sk)
        sent, received = chip.encrypt(keys.message, keys.coins), chip.decrypt(keys.ct)
    if (sent.output, received.output) != (keys.ct, keys.message):
        raise FirmwareError("it gives a wrong result, so its lock cannot be judged")
    return {Command.ENCRYPT: sent.cycles, Command.DECRYPT: received.cycles}


def _finding(case: str, step: int, difference: int) -> MemoryFinding:
    """It names no value, since that may be a word of the key."""
    if difference & traffic.SAW_BUSY:
        where = "the pin busy"
    elif difference & traffic.SAW_ERROR:
        where = "the pin pslverr"
    else:
        register = traffic.register_of(step)
        where = f"what the bus reads from {register.name} ({register:#x})"
    detail = "depends on the secret key"
    return MemoryFinding(function=where, kind="key", operation="decrypt", case=case, detail=detail)


@dataclass(frozen=True)
class _Plays:
    """The traffic. Each play starts with both keys loaded."""

    design: Design
    keys: TwinKeys
    cycles: dict[Command, int]
    random: Random

    def with_a_rejection(self) -> _Scenes:
        yield from self._at_rest("after loading the key")
        yield from self._operate(Command.DECRYPT, self.keys.rejected, "a rejected decryption")
        given = self.keys.coins + self.keys.message
        yield from self._operate(Command.ENCRYPT, given, "an encryption", also_writes=True)

    def with_an_acceptance(self) -> _Scenes:
        yield from self._operate(Command.DECRYPT, self.keys.ct, "an accepted decryption")

    def with_another_public_key(self) -> _Scenes:
        yield from self._receive(Command.LOAD_PUBLIC_KEY, self.keys.pk, "a public key")
        yield from self._at_rest("after loading a public key")
        if self.design.cca:  # a chosen public key would let chosen ciphertexts through
            yield "in a decryption after loading a public key", self._try_to_decrypt()

    def with_another_secret_key(self) -> _Scenes:
        """If the rest of the old key still served, its words could be guessed one at a time."""
        case = "in a decryption with a partly replaced key"
        yield case, np.hstack([self._begin_a_key(), self._try_to_decrypt()])
        yield from self._receive(Command.LOAD_SECRET_KEY, self.keys.sk, "a secret key")

    def _begin_a_key(self) -> Script:
        return traffic.command(Command.LOAD_SECRET_KEY, self.keys.sk[:2])

    def _try_to_decrypt(self) -> Script:
        return np.hstack([traffic.command(Command.DECRYPT, self.keys.ct), WAIT, _LOOK, REWIND])

    def _at_rest(self, case: str) -> _Scenes:
        """Enough reads of DATA, too, for a pointer to go once round the RAM's addresses."""
        all_round = traffic.reads([Register.DATA] * 8 * self.design.parameters.n)
        yield case, np.hstack([_DISTURB, all_round, REWIND])

    def _receive(self, command: Command, data: bytes, what: str) -> _Scenes:
        script = traffic.command(command, data)
        first, middle, last = np.split(script, [1, self.random.randrange(2, len(script) - 1)])
        case = f"as it waits for {what}"
        yield case, first
        yield from self._at_rest(case)
        for case, part in (("within", middle), ("before the last word of", last[:-1])):
            yield f"{case} {what}", part
            yield f"{case} {what}", _DISTURB
        yield f"at the last word of {what}", last[-1:]

    def _operate(
        self, command: Command, data: bytes, what: str, *, also_writes: bool = False
    ) -> _Scenes:
        yield from self._receive(command, data, f"the input of {what}")
        room = max(self.cycles[command] // traffic.CYCLES_PER_TRANSFER - _LAST_TRANSFERS, 1)
        noise = np.random.default_rng(self.random.getrandbits(64))
        offsets = noise.choice(list(Register), room)
        script = traffic.reads(offsets)
        if also_writes:
            written = traffic.writes(offsets, noise.choice(_VALUES, room))
            script = np.where(noise.random(room) < 1 / 4, written, script)
        moments = (np.arange(_MOMENTS) + noise.random(_MOMENTS)) * room // _MOMENTS
        cycle = 0
        for part in np.split(script, [0, *moments.astype(int)]):
            yield f"while busy with {what}", part
            cycle += traffic.CYCLES_PER_TRANSFER * len(part)
            yield f"disturbed {cycle:,} cycles into {what}", _DISTURB
        yield f"at the end of {what}", np.hstack([traffic.reads([Register.STATUS] * 8), WAIT])
        yield from self._at_rest(f"after {what}")
        yield f"within the output of {what}", _LOOK
        yield f"within the output of {what}", _DISTURB
        yield f"in the output of {what}", traffic.reads([Register.DATA] * (len(self.keys.ct) // 2))
        yield f"after the output of {what}", _DISTURB
