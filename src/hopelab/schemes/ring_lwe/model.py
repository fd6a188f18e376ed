"""What the checks ask of a Ring-LWE scheme."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from hopelab.schemes.kinds import Values
from hopelab.schemes.model import Coefficients, Draw, Model, Question
from hopelab.schemes.ring_lwe import edge_cases, encryption
from hopelab.schemes.ring_lwe.audit import KeyAudit
from hopelab.schemes.ring_lwe.parameters import Parameters
from hopelab.schemes.ring_lwe.ring import bits, ntt, to_words


class RingLwe(Model):
    may_fail_to_decrypt = True

    def __init__(self, parameters: Parameters, *, cca: bool) -> None:
        self.parameters, self.cca = parameters, cca

    def keypair(self, coins: bytes) -> tuple[bytes, bytes]:
        make = encryption.cca_keypair if self.cca else encryption.cpa_keypair
        return make(self.parameters, coins)

    def encrypt(self, pk: bytes, message: bytes, coins: bytes) -> bytes | None:
        encrypt = encryption.cca_encrypt if self.cca else encryption.cpa_encrypt
        return encrypt(self.parameters, pk, message, coins)

    def decrypt(self, sk: bytes, ct: bytes) -> bytes | None:
        decrypt = encryption.cca_decrypt if self.cca else encryption.cpa_decrypt
        return decrypt(self.parameters, sk, ct)

    def new_audit(self) -> KeyAudit:
        return KeyAudit(self.parameters)

    def secret_keys(self, sk: bytes, draws: Sequence[Draw]) -> list[bytes]:
        p = self.parameters
        r2 = np.stack([bits(draw(p.message_bytes, "r2")) for draw in draws])
        return [to_words(key) + sk[p.poly_bytes :] for key in ntt(p, r2)]

    def coefficients(self) -> Sequence[Coefficients]:
        """Only h. Both polynomials are sent as their NTT, where any change garbles the message."""
        start = 2 * self.parameters.poly_bytes + self.parameters.message_bytes
        return [
            Coefficients(range(start, start + self.parameters.message_bytes), 8, 256)
        ] * self.cca

    def key_that_ignores(self, sk: bytes, ct: bytes, changed: bytes) -> bytes:
        return edge_cases.key_that_ignores(self.parameters, sk, ct, changed)

    def edge_cases(self, honest: Values) -> Iterator[Question]:
        yield from edge_cases.of_both(self.parameters, honest, cca=self.cca)
        yield from (edge_cases.of_cca if self.cca else edge_cases.of_cpa)(self.parameters, honest)

    def building_blocks(self, cycles: Callable[..., float]) -> dict[str, tuple[float, str]]:
        return {
            "generate_a": (cycles("keypair", "sample_uniform"), ""),
            "ntt": (cycles("keypair", "polynomial_ntt") / 2, ""),
            "noise": (cycles("keypair", "sample_noise"), "with its Trivium"),
        }
