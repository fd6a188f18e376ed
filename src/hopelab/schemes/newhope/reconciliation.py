"""HelpRec and Rec: how the 2016 scheme turns two close polynomials into one key."""

import numpy as np

from hopelab.schemes.newhope.ring import Q, pack, unpack
from hopelab.schemes.transform import Poly


def help_rec(v: Poly, dither: bytes) -> Poly:
    """Return the 1024 two-bit hints."""
    x = 8 * (v % Q).reshape(4, 256) + 4 * unpack(dither, 1)
    near = (x + Q) // (2 * Q)
    far = np.abs(x - 2 * Q * near).sum(axis=0) >= 2 * Q
    w = np.where(far, x // (2 * Q), near)
    hints: Poly = np.vstack([w[:3] - w[3], far + 2 * w[3]]).reshape(-1) % 4
    return hints


def rec(v: Poly, hints: Poly) -> bytes:
    r = hints.reshape(4, 256)
    y = 8 * (v % Q).reshape(4, 256) - Q * np.vstack([2 * r[:3] + r[3], r[3]])
    distance = np.minimum(y % (8 * Q), -y % (8 * Q))
    return pack((distance.sum(axis=0) < 8 * Q).astype(np.int64), 1)
