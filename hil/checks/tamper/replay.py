"""Changes a ciphertext after decryption has read it, so that only the comparison can notice.

A change that breaks decryption is rejected by any part of a comparison, and so shows nothing. In
the NTT domain every change does. So decapsulation is paused in the emulator just after decryption,
and goes on with the right message but the changed ciphertext. It goes on a second time with a
wrong message. A rejection is a result that does not depend on the message, so the two must agree.

Decryption has ended when decapsulation starts to store the same values as encapsulation did: only
with the message can it know them.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hopelab.chips.stm32 import RAM_START
from hopelab.emulator import Snapshot
from hopelab.emulator.access_log import AccessLog
from hopelab.emulator.secrets import Origin, SecretTracker
from hopelab.hil.device import Outcome
from hopelab.hil.subjects.checkpoints import Checkpoints
from hopelab.hil.subjects.emulated import EmulatedImage
from hopelab.hil.subjects.specimen import Specimen
from hopelab.schemes.kinds import PROTOTYPES, Operation

# Of the logged stores that depend on the message. This far in, its first hash is under way.
_WITNESS = 16
_FEWEST_SHARED = 4


@dataclass(frozen=True)
class Decrypted:
    """The moment in decapsulation at which decryption has ended."""

    pc: int
    visits: int
    witness: int  # the fingerprint of a store just before, which only the right message gives
    repeated_share: float  # of encapsulation's work on the message, that decapsulation repeats

    @classmethod
    def find(cls, specimen: Specimen, image: EmulatedImage, other_key: bytes) -> Self | None:
        """`other_key` has the same public parts. None if nothing is repeated, as under masks."""
        sk, ct = specimen.honest["sk"], specimen.honest["ct"]
        sender, receiver = image.scheme.kind.sender, image.scheme.kind.receiver
        sent = PROTOTYPES[sender].inputs_from(specimen.honest)

        def stores(operation: Operation, name: str = "", **inputs: bytes) -> NDArray[np.void]:
            with image.machine.observe(AccessLog()) as log:
                image.run(operation, specimen.coins(operation, name), **inputs)
            return log.stores()

        unrelated = [stores(sender, "other", **sent), stores(receiver, sk=other_key, ct=ct)]
        of_message = np.setdiff1d(
            stores(sender, "", **sent)["fingerprint"], np.concatenate(unrelated)["fingerprint"]
        )
        stored = stores(receiver, sk=sk, ct=ct)
        _, _, firsts = np.intersect1d(of_message, stored["fingerprint"], return_indices=True)
        if len(firsts) < _FEWEST_SHARED:
            return None
        shared = stored[np.sort(firsts)]
        witness = shared[min(_WITNESS, len(firsts) // 4)]
        moment = shared[(shared["cycle"] > witness["cycle"]).argmax()]  # one `stm` stores several

        image.begin(receiver, specimen.coins(receiver), sk=sk, ct=ct)
        pc, visits = int(moment["pc"]), 0
        while image.machine.cycles < moment["cycle"] and image.continue_to(pc):
            visits += 1
        return cls(pc, visits, int(witness["fingerprint"]), len(firsts) / len(of_message))


@dataclass(frozen=True)
class _Paused:
    snapshot: Snapshot
    ram: NDArray[np.uint8]
    has_the_message: bool


class Replay:
    """Use it only if `is_sound`."""

    def __init__(self, specimen: Specimen, image: EmulatedImage, decrypted: Decrypted) -> None:
        self._image, self._decrypted = image, decrypted
        self._receiver = receiver = image.scheme.kind.receiver
        self._sk, ct, coins = specimen.honest["sk"], specimen.honest["ct"], specimen.coins(receiver)
        self._coins = coins
        self._ram_bytes = image.machine.facts.chip.linked_ram_bytes

        tracker = SecretTracker(image.machine)
        tracker.mark(image.address(receiver, "sk"), len(self._sk), Origin.SECRET_KEY)
        tracker.mark(image.address(receiver, "coins"), len(coins), Origin.COINS)
        with image.machine.observe(tracker):
            self._run_to_the_moment(ct)
        self._is_public = tracker.origins(RAM_START, self._ram_bytes) == 0
        self._sp = image.machine.register("sp")

        # Halves of two ciphertexts are well formed, and decrypt to neither message.
        other = specimen.exchange("other", pk=specimen.honest["pk"], sk=self._sk)["ct"]
        cuts = (len(ct) // share // 8 * 8 for share in (2, 4, 8, len(ct)))
        mixed = (self._pause(ct[:cut] + other[cut:]) for cut in cuts)
        wrong = next((paused for paused in mixed if paused and not paused.has_the_message), None)
        right = self._pause(ct)
        self.is_sound = False
        if right and right.has_the_message and wrong:
            self._right, self._wrong = right, wrong
            self._with_right, self._with_wrong = (
                Checkpoints(image, receiver, self._splice(each, right), "ct", ct)
                for each in (right, wrong)
            )
            name = image.scheme.kind.received
            self.is_sound = self._with_right.unchanged.outputs == {name: specimen.honest[name]}

    def is_accepted(self, ct: bytes) -> bool | None:
        """None if this ciphertext takes another way, and is not refused on it."""
        outcome = self._with_right.run(ct)
        if outcome.returned or _agree(outcome, self._with_wrong.run(ct)):
            return False
        # The comparison may use what was made of the ciphertext before: a copy, or its hash.
        changed = self._pause(ct)
        if changed is None:
            return False if self._image.finish(self._receiver).returned else None
        outcome = self._finish(changed if changed.has_the_message else self._right, changed)
        return not (outcome.returned or _agree(outcome, self._finish(self._wrong, changed)))

    def _run_to_the_moment(self, ct: bytes) -> bool:
        self._image.begin(self._receiver, self._coins, sk=self._sk, ct=ct)
        return self._image.continue_to(self._decrypted.pc, self._decrypted.visits)

    def _pause(self, ct: bytes) -> _Paused | None:
        machine = self._image.machine
        with machine.observe(AccessLog()) as log:
            if not self._run_to_the_moment(ct) or machine.register("sp") != self._sp:
                return None
        ram = np.frombuffer(machine.read(RAM_START, self._ram_bytes), np.uint8)
        has_the_message = np.uint64(self._decrypted.witness) in log.stores()["fingerprint"]
        return _Paused(machine.snapshot(), ram, has_the_message)

    def _splice(self, secret: _Paused, public: _Paused) -> Snapshot:
        """What the key has touched comes from one run, and all else from the other."""
        machine = self._image.machine
        machine.restore(secret.snapshot)
        machine.write(RAM_START, np.where(self._is_public, public.ram, secret.ram).tobytes())
        return machine.snapshot()

    def _finish(self, secret: _Paused, public: _Paused) -> Outcome:
        self._splice(secret, public)
        return self._image.finish(self._receiver)


def _agree(a: Outcome, b: Outcome) -> bool:
    return (a.returned, a.outputs) == (b.returned, b.outputs)
