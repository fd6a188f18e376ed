"""The ring Z_q[X]/(X^n + 1)."""

import numpy as np
from numpy.typing import NDArray

from hopelab.schemes import transform
from hopelab.schemes.transform import Poly, bit_reversal

Q = 12289
_GAMMA = {512: 10968, 1024: 7}


def ntt(x: Poly) -> Poly:
    """The input counts as bit-reversed; the output is in natural order."""
    return transform.forward(x[bit_reversal(len(x))], Q, _GAMMA[len(x)])


def intt(y: Poly) -> Poly:
    """Natural order in and out, so intt(ntt(x)) is x bit-reversed."""
    return transform.inverse(y, Q, _GAMMA[len(y)])


def pack(values: Poly, width: int = 14) -> bytes:
    """Write the low `width` bits, 16 at most, of each value as one little-endian bit string."""
    bits = np.unpackbits(values.astype("<u2").view(np.uint8), bitorder="little").reshape(-1, 16)
    return np.packbits(bits[:, :width], bitorder="little").tobytes()


def unpack(data: bytes, width: int = 14) -> Poly:
    """Undoes `pack`. A product with the bits' weights would set BLAS's threads spinning."""
    starts = np.arange(0, 8 * len(data), width)
    words: NDArray[np.uint32] = np.ndarray(
        len(data), "<u4", data + bytes(3), strides=1
    )  # one at every byte
    values: Poly = words[starts >> 3] >> (starts & 7) & (1 << width) - 1
    return values
