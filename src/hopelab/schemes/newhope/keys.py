"""Secret keys of NewHope, a batch at a time.

The model takes longer to make one key than the virtual board takes to use it.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from hopelab.schemes.newhope import ring
from hopelab.schemes.newhope.sampling import WEIGHTS
from hopelab.schemes.transform import Poly, bit_reversal

_STAGE = 32
_AT_ONCE = 64  # keys; their arrays stay in the cache, and BLAS starts no threads for so few


def secret_polynomials(streams: NDArray[np.uint8], n: int, k: int) -> NDArray[np.uint8]:
    """pack(NTT(binomial(stream, k))) for each row of `streams`, which has n * k / 4 bytes."""
    starts = range(0, len(streams), _AT_ONCE)
    return np.concatenate([_packed(_ntts(streams[at : at + _AT_ONCE], n, k)) for at in starts])


def _ntts(streams: NDArray[np.uint8], n: int, k: int) -> NDArray[np.uint16]:
    """In two stages, with j = 32a + b. Every sum is below 2^53, so floats are exact."""
    order, coarse, fine = _stages(n)
    weights = WEIGHTS.take(streams.view(f"<u{k // 8}"))
    noise = (weights[:, 0::2] - weights[:, 1::2]).T[order].astype(np.float64)  # [b, a, key]
    sums = fine @ (coarse @ noise).transpose(1, 0, 2)  # [i mod n/32, i div n/32, key]
    sums -= np.floor((sums + 0.5) * (1 / ring.Q)) * ring.Q
    entries: NDArray[np.uint16] = np.ascontiguousarray(sums.astype("<u2").transpose(2, 1, 0))
    return entries.reshape(len(streams), n)


def _packed(entries: NDArray[np.uint16]) -> NDArray[np.uint8]:
    words = entries.view("<u8")  # four entries each, which close up in two steps
    words = words & 0x0000_3FFF_0000_3FFF | words >> 2 & 0x0FFF_C000_0FFF_C000
    words = words & 0x0FFF_FFFF | words >> 32 << 28
    packed: NDArray[np.uint8] = words[..., None].view(np.uint8)[..., :7]
    return packed.reshape(len(entries), -1)


@cache
def _stages(n: int) -> tuple[Poly, NDArray[np.float64], NDArray[np.float64]]:
    order, rows = bit_reversal(n), n // _STAGE
    roots = ring.ntt((order == 1).astype(np.int64)).tolist()  # the NTT of X
    coarse = [[pow(root, _STAGE * a, ring.Q) for a in range(rows)] for root in roots[:rows]]
    fine = [
        [[pow(root, b, ring.Q) for b in range(_STAGE)] for root in roots[row::rows]]
        for row in range(rows)
    ]
    return order.reshape(rows, _STAGE).T, np.array(coarse, np.float64), np.array(fine, np.float64)
