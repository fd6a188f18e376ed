"""The negacyclic number-theoretic transform, for the models. It has no butterflies.

The defining sum is split once: with j = j1 * columns + j0 and i = i1 * rows + i0, it runs over j1
and then over j0. For q < 2^16 and n <= 1024 the sums stay below 2^53, so floats are exact.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Poly = NDArray[np.int64]
_COLUMNS = 32


class _Factors(NamedTuple):
    first: NDArray[np.float64]  # [i0, j1]
    between: NDArray[np.float64]  # [i0, j0]
    last: NDArray[np.float64]  # [i1, j0]


@cache
def bit_reversal(n: int) -> Poly:
    """Entry t is t with its log2(n) bits reversed."""
    order: Poly = np.arange(n).reshape((2,) * (n.bit_length() - 1)).T.ravel()
    return order


@cache
def _factors(n: int, q: int, root: int) -> _Factors:
    powers = np.array([pow(root, exponent, q) for exponent in range(2 * n)], np.float64)
    rows, columns = np.arange(n // _COLUMNS), np.arange(_COLUMNS)
    pairs = (
        (2 * rows + 1, _COLUMNS * rows),
        (2 * rows + 1, columns),
        (2 * len(rows) * columns, columns),
    )
    return _Factors(*(powers[np.outer(*pair) % (2 * n)] for pair in pairs))


def forward(f: Poly, q: int, root: int) -> Poly:
    """Entry i is the sum of f[j] * root^((2i + 1) j), in [0, q). It takes the last axis.

    The root has order 2n.
    """
    first, between, last = _factors(f.shape[-1], q, root)
    grid = (f % q).reshape(*f.shape[:-1], -1, _COLUMNS)
    halfway = (first @ grid).astype(np.int64) % q * between
    sums: Poly = (last @ halfway.swapaxes(-1, -2)).astype(np.int64)
    return sums.reshape(f.shape) % q


def inverse(f: Poly, q: int, root: int) -> Poly:
    """Undoes `forward`."""
    n = f.shape[-1]
    first, between, last = _factors(n, q, pow(root, -1, q))
    grid = (f % q).reshape(*f.shape[:-1], _COLUMNS, -1)
    halfway = (grid.swapaxes(-1, -2) @ last).astype(np.int64) % q * between
    sums: Poly = (first.T @ halfway).astype(np.int64)
    return sums.reshape(f.shape) % q * pow(n, -1, q) % q
