"""What the models of NewHope share.

They follow the definitions literally, and are neither fast nor constant time.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha3_256, shake_256

import numpy as np

from hopelab.schemes.kinds import Values
from hopelab.schemes.model import Draw, Model, Question, fixed_bytes
from hopelab.schemes.newhope.audit import NoiseAudit
from hopelab.schemes.newhope.keys import secret_polynomials
from hopelab.schemes.newhope.ring import Q, ntt, pack, unpack
from hopelab.schemes.transform import Poly, bit_reversal


class NewHope(Model):
    noise_width: int  # the k of the binomial distribution

    def __init__(self, n: int, published_sha256: str | None = None) -> None:
        self.n, self.packed_bytes, self.published_sha256 = n, n * 14 // 8, published_sha256

    @abstractmethod
    def uniform(self, seed: bytes) -> Poly:
        """The public polynomial a."""

    @abstractmethod
    def key_bits(self, v: Poly, rest_of_ct: bytes) -> bytes:
        """What decapsulation makes of the product of u and s."""

    def new_audit(self) -> NoiseAudit:
        return NoiseAudit(self.noise_width, self.uniform)

    def secret_keys(self, sk: bytes, draws: Sequence[Draw]) -> list[bytes]:
        n, k, rest = self.n, self.noise_width, sk[self.packed_bytes :]
        streams = np.frombuffer(b"".join(draw(n * k // 4, "noise") for draw in draws), np.uint8)
        keys = secret_polynomials(streams.reshape(len(draws), -1), n, k)
        return [
            key.tobytes() + (rest and rest[:-32] + draw(32, "rejection"))
            for key, draw in zip(keys, draws, strict=True)
        ]

    def edge_cases(self, honest: Values) -> Iterator[Question]:
        n, rest = self.n, honest["ct"][self.packed_bytes :]
        ones = pack(np.ones(n, np.int64)) + honest["sk"][self.packed_bytes :]
        borderline = on_a_threshold("threshold", n, lambda v: unpack(self.key_bits(v, rest), 1))
        for name, u in (
            ("largest sums in the inverse NTT", np.full(n, Q - 1)),
            ("largest centred sums", np.full(n, Q // 2)),
            ("largest differences", np.resize([Q // 2, Q // 2 + 1], n)),
            ("on the rounding threshold", ntt(borderline[bit_reversal(n)])),
        ):
            yield name, "decaps", {"sk": ones, "ct": pack(u) + rest}

    def other_version(self, coins: bytes, pk: bytes) -> str | None:
        """The versions differ in how they derive the seed with which every public key ends."""
        relatives = {
            sha3_256(coins[:32]).digest(): "newhope, of 2016",
            shake_256(b"\x01" + coins[:32]).digest(32): "NIST NewHope 1.1",
            shake_256(coins[:32]).digest(32): "NIST NewHope before 1.1, with no domain separation",
            coins[:32]: "an early NewHope that does not hash its seed",
        }
        own = self.outputs("keypair", {"coins": coins})["pk"]
        return None if own[-32:] == pk[-32:] else relatives.get(pk[-32:])

    def building_blocks(self, cycles: Callable[..., float]) -> dict[str, tuple[float, str]]:
        product = cycles("keypair", "ring_mul_packed_add_pack")
        twisted = "ours includes the powers of gamma"
        return {
            "generate_a": (cycles("keypair", "uniform_multiply") - product, ""),
            "ntt": (cycles("keypair", "ring_ntt") / 2, twisted),
            "inverse_ntt": (cycles("encaps", "ring_inverse_ntt"), twisted),
            "noise": (cycles("keypair", f"noise_binomial{self.noise_width}") / 2, ""),
        }


def on_a_threshold(label: str, n: int, decide: Callable[[Poly], Poly]) -> Poly:
    """Coefficients that are one step from changing a decision, in as many groups as can be.

    `decide` gives one value for each of the 256 groups. Bisection moves each group's first member.
    """
    draws = unpack(fixed_bytes(label, 2 * (n + 256)), 16)
    v = draws[:n] % Q
    low, high = v[:256].copy(), v[:256] + Q // 2
    start = decide(v)
    for _ in range(Q.bit_length()):
        v[:256] = middle = (low + high) // 2
        same = decide(v) == start
        low, high = np.where(same, middle, low), np.where(same, high, middle)
    v[:256] = np.where(draws[n:] % 2, low, high) % Q
    return v
