"""The NewHope KEMs of NIST's second round, version 1.1."""

from collections.abc import Iterator, Sequence
from hashlib import shake_256

import numpy as np

from hopelab.schemes.kinds import Values
from hopelab.schemes.model import Coefficients, Question, fixed_bytes
from hopelab.schemes.newhope.family import NewHope
from hopelab.schemes.newhope.message import decode, encode
from hopelab.schemes.newhope.ring import Q, intt, ntt, pack, unpack
from hopelab.schemes.newhope.sampling import noise8, parse
from hopelab.schemes.transform import Poly

# Found by search: one chunk of its a keeps fewer than 64 of the first block's 84 words.
_HUNGRY_SEED = (874_363).to_bytes(32, "little")


def _hash(data: bytes, size: int = 32) -> bytes:
    return shake_256(data).digest(size)


class NistCpa(NewHope):
    noise_width = 8

    def uniform(self, seed: bytes) -> Poly:
        return np.concatenate([parse(seed + bytes([i]), 64) for i in range(self.n // 64)])

    def encrypt(self, pk: bytes, message: bytes, z: bytes) -> bytes:
        b, seed = unpack(pk[:-32]), pk[-32:]
        t = ntt(noise8(z, 0, self.n))
        u = (self.uniform(seed) * t + ntt(noise8(z, 1, self.n))) % Q
        return pack(u) + encode(intt(b * t) + noise8(z, 2, self.n), message)

    def decrypt(self, sk: bytes, ct: bytes) -> bytes:
        product = unpack(sk) * unpack(ct[: self.packed_bytes])
        return self.key_bits(intt(product), ct[self.packed_bytes :])

    def key_bits(self, v: Poly, rest_of_ct: bytes) -> bytes:
        return decode(v, rest_of_ct[: self.n * 3 // 8])

    def edge_cases(self, honest: Values) -> Iterator[Question]:
        inputs = {"pk": honest["pk"][:-32] + _HUNGRY_SEED, "coins": fixed_bytes("edge coins", 32)}
        yield "a needs a second SHAKE block", "encaps", inputs
        yield from super().edge_cases(honest)

    def keypair(self, coins: bytes) -> tuple[bytes, bytes]:
        seeds = _hash(b"\x01" + coins, 64)
        seed, z = seeds[:32], seeds[32:]
        s = ntt(noise8(z, 0, self.n))
        b = (self.uniform(seed) * s + ntt(noise8(z, 1, self.n))) % Q
        return pack(b) + seed, pack(s)

    def encaps(self, pk: bytes, coins: bytes) -> tuple[bytes, bytes]:
        drawn = _hash(b"\x02" + coins, 64)
        return self.encrypt(pk, drawn[:32], drawn[32:]), _hash(drawn[:32])

    def decaps(self, sk: bytes, ct: bytes) -> bytes:
        return _hash(self.decrypt(sk, ct))


class NistCca(NistCpa):
    def keypair(self, coins: bytes) -> tuple[bytes, bytes]:
        pk, sk = super().keypair(coins[:32])
        return pk, sk + pk + _hash(pk) + coins[32:]

    def encaps(self, pk: bytes, coins: bytes) -> tuple[bytes, bytes]:
        key, ct = self._seal(pk, _hash(pk), _hash(b"\x04" + coins))
        return ct, _hash(key + _hash(ct))

    def decaps(self, sk: bytes, ct: bytes) -> bytes:
        split = self.packed_bytes
        message = self.decrypt(sk[:split], ct[:-32])
        key, expected = self._seal(sk[split:-64], sk[-64:-32], message)
        return _hash((key if ct == expected else sk[-32:]) + _hash(ct))

    def coefficients(self) -> Sequence[Coefficients]:
        """v and the hash after it. u is sent as its NTT, where any change garbles the message."""
        v = range(self.packed_bytes, self.packed_bytes + self.n * 3 // 8)
        return Coefficients(v, 3, 8), Coefficients(range(v.stop, v.stop + 32), 8, 256)

    def _seal(self, pk: bytes, pk_hash: bytes, message: bytes) -> tuple[bytes, bytes]:
        drawn = _hash(b"\x08" + message + pk_hash, 96)
        return drawn[:32], self.encrypt(pk, message, drawn[32:64]) + drawn[64:]
