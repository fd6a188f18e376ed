"""The hash, and the polynomials that are drawn from a stream."""

from hashlib import shake_128

from hopelab.schemes.ring_lwe.parameters import Parameters
from hopelab.schemes.ring_lwe.ring import bits, from_words
from hopelab.schemes.ring_lwe.trivium import Trivium
from hopelab.schemes.transform import Poly


def hash_x(domain: int, data: bytes, size: int) -> bytes:
    return shake_128(bytes([domain, 0]) + data).digest(size)


def noise(p: Parameters, stream: Trivium) -> Poly:
    """n entries in [-k, k]."""
    drawn = bits(stream.read(p.n * p.bits_per_sample // 8)).reshape(p.n, -1)[:, : 2 * p.k]
    entries: Poly = (drawn[:, 0::2] - drawn[:, 1::2]).sum(axis=1)
    return entries


def uniform(p: Parameters, seed: bytes) -> Poly:
    """The transformed public polynomial a."""
    size = 2 * p.poly_bytes
    while True:
        candidates = from_words(shake_128(seed).digest(size)) % 2 ** p.q.bit_length()
        accepted: Poly = candidates[candidates < p.q]
        if len(accepted) >= p.n:
            return accepted[: p.n]
        size *= 2
