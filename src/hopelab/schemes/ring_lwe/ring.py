"""The ring Z_q[x]/(x^n + 1).

Entry t of a polynomial is its coefficient of degree brv(t), where brv reverses log2(n) bits.
"""

import numpy as np

from hopelab.schemes import transform
from hopelab.schemes.ring_lwe.parameters import Parameters
from hopelab.schemes.transform import Poly, bit_reversal


def ntt(p: Parameters, f: Poly) -> Poly:
    """Transforms the last axis. The result is in [0, q)."""
    brv = bit_reversal(p.n)
    return transform.forward(f[..., brv], p.q, p.psi)[..., brv]


def inverse_ntt(p: Parameters, f: Poly) -> Poly:
    """Undoes `ntt`. The result is in [0, q)."""
    brv = bit_reversal(p.n)
    return transform.inverse(f[..., brv], p.q, p.psi)[..., brv]


def to_words(f: Poly) -> bytes:
    return f.astype("<u2").tobytes()


def from_words(data: bytes) -> Poly:
    return np.frombuffer(data, "<u2").astype(np.int64)


def bits(data: bytes) -> Poly:
    return np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little").astype(np.int64)


def encode(p: Parameters, message: bytes) -> Poly:
    return p.q // 2 * bits(message)


def decode(p: Parameters, v: Poly) -> bytes:
    """One bit for each entry of v, which is in [0, q)."""
    return np.packbits((p.q < 4 * v) & (4 * v < 3 * p.q), bitorder="little").tobytes()
