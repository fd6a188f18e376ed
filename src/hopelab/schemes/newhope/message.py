"""How the NIST schemes hide a 32-byte message in a compressed polynomial."""

import numpy as np

from hopelab.schemes.newhope.ring import Q, pack, unpack
from hopelab.schemes.transform import Poly

_HALF = Q // 2


def encode(v: Poly, message: bytes) -> bytes:
    """Add the message to v and keep three bits of each coefficient."""
    total = (v + _HALF * np.resize(unpack(message, 1), len(v))) % Q
    return pack((8 * total + _HALF) // Q % 8, 3)


def decode(v: Poly, compressed: bytes) -> bytes:
    w = (v - (Q * unpack(compressed, 3) + 4) // 8) % Q
    distance = np.abs(w - _HALF).reshape(-1, 256).sum(axis=0)
    return pack((distance < (Q if len(v) == 1024 else _HALF)).astype(np.int64), 1)
