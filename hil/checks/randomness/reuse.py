"""Finds secret values that are sampled twice alike, by the states that Keccak is given."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hopelab.emulator.secrets import Origin
from hopelab.errors import FirmwareError
from hopelab.hil.device import Outcome
from hopelab.hil.secrets.regions import operation_secrets
from hopelab.hil.subjects.emulated import EmulatedImage
from hopelab.hil.subjects.specimen import Specimen
from hopelab.schemes.kinds import PROTOTYPES, Operation

_PERMUTATION = re.compile(r"keccak\w*permute$|keccak_?f1600$", re.IGNORECASE)
_STATE_BYTES = 200
_MOST_CALLS, _MOST_TRIED = 2_000, 6
_MOST_SIGNING_CYCLES = 100_000_000
_SAME_PATH = 0.05  # of the cycles; a run that differs by more has started again


@dataclass(frozen=True)
class _Permutations:
    """The calls of one Keccak function in one operation of the honest exchange."""

    specimen: Specimen
    image: EmulatedImage
    operation: Operation
    entry: int

    def states(self, origin: Origin, **other: bytes) -> dict[int, bytes]:
        """Those that depend on `origin`, by the call's number."""
        image, machine, honest = self.image, self.image.machine, self.specimen.honest
        self._begin(**other)
        marks, sk, pk = self.specimen.marks, honest["sk"], honest["pk"]
        secrets = operation_secrets(image.scheme, self.operation, marks, sk, pk)
        tracker = replace(image.calls[self.operation], secrets=secrets).tracker()
        found = {}
        with machine.observe(tracker):
            for number in range(1, _MOST_CALLS):
                if not image.continue_to(self.entry):
                    break
                if (tracker.origins(state := machine.register("r0"), _STATE_BYTES) & origin).any():
                    found[number] = machine.read(state, _STATE_BYTES)
        return found

    def disturbed(self, number: int | None) -> tuple[Outcome | None, int]:
        """With a bit of that call's state changed, and the cycles. None if the code notices."""
        machine = self.image.machine
        self._begin()
        start = machine.cycles
        if number and self.image.continue_to(self.entry, number):
            state = machine.register("r0")
            machine.write(state, bytes([machine.read(state, 1)[0] ^ 1]))
        try:
            return self.image.finish(self.operation), machine.cycles - start
        except FirmwareError:
            return None, 0

    def _begin(self, **other: bytes) -> None:
        inputs = {name: self.specimen.honest[name] for name in PROTOTYPES[self.operation].inputs}
        self.image.begin(self.operation, self.specimen.coins(self.operation), **inputs | other)


def reuse_complaints(specimen: Specimen, image: EmulatedImage) -> Iterator[str]:
    for function in (f for f in image.program.functions if _PERMUTATION.search(f.name)):
        for operation in filter(image.scheme.coin_bytes.get, image.scheme.operations):
            calls = _Permutations(specimen, image, operation, function.address)
            yield from (_fixed_nonce if operation == "sign" else _repeated_noise)(calls)


def _repeated_noise(calls: _Permutations) -> Iterator[str]:
    """Code may hash a secret twice to save memory, but each time then serves other output bytes."""
    public = next(iter(PROTOTYPES[calls.operation].outputs))
    usual, usual_cycles = calls.specimen.honest[public], calls.disturbed(None)[1]

    def reach(number: int) -> NDArray[np.bool_]:
        outcome, cycles = calls.disturbed(number)
        is_same_path = abs(cycles - usual_cycles) <= _SAME_PATH * usual_cycles
        changed = outcome.outputs[public] if outcome and is_same_path else usual
        return np.asarray(np.frombuffer(changed, np.uint8) != np.frombuffer(usual, np.uint8))

    numbers: dict[bytes, list[int]] = defaultdict(list)
    for number, state in calls.states(Origin.COINS).items():
        numbers[state].append(number)
    for first, second, *_ in [alike for alike in numbers.values() if alike[1:]][:_MOST_TRIED]:
        one, other = reach(first), reach(second)
        if 2 * (one & other).sum() > min(one.sum(), other.sum()):
            yield (
                f"{calls.operation} hashes the same secret input twice, in Keccak permutations "
                f"{first} and {second}, for the same bytes of {public}: is a nonce used again?"
            )
            return


def _fixed_nonce(calls: _Permutations) -> Iterator[str]:
    """A hash makes the signer's nonce if disturbing it gives another signature, and a valid one."""
    honest, image = calls.specimen.honest, calls.image
    if calls.disturbed(None)[1] > _MOST_SIGNING_CYCLES:
        return

    def makes_the_nonce(number: int) -> bool:
        outcome, _ = calls.disturbed(number)
        sm = outcome.outputs["sm"] if outcome else honest["sm"]
        return sm != honest["sm"] and not image.run("verify", pk=honest["pk"], sm=sm).returned

    states = calls.states(Origin.SECRET_KEY)
    other = set(calls.states(Origin.SECRET_KEY, message=honest["message"][::-1]).values())
    fixed = [number for number, state in states.items() if state in other]
    if first := next(filter(makes_the_nonce, fixed[:_MOST_TRIED]), None):
        # A long key may fill whole blocks before the message comes.
        later = [number for number in states if number > first and number not in fixed]
        if not any(map(makes_the_nonce, later[:_MOST_TRIED])):
            yield (
                f"sign makes its nonce from the key, in Keccak permutation {first}, but not from "
                "the message: two signatures with the same coins can give the key away"
            )
