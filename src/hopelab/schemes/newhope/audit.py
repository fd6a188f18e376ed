"""Judges keys and ciphertexts that a board made from its own randomness, by their noise.

They have no known answer, and two boards can agree on a key whose noise is badly broken.
The limits are set so that sound noise fails less than once in 10^9 keys.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
import scipy

from hopelab.schemes.model import Seen
from hopelab.schemes.newhope.ring import Q, intt, unpack
from hopelab.schemes.transform import Poly, bit_reversal

_Z_LIMIT = 8.0
_P_LIMIT = 1e-13  # far below 10^-9, since the chi-squared law is rough in its tail
_LEAST_EXPECTED = 50
_RUN = 64  # coefficients; chance gives one run twice with probability below 2^-180


def bias_complaint(samples: Poly, width: int) -> str | None:
    """Each row is one polynomial. A fault of a sampler comes back at a fixed distance, so the
    coefficients are pooled by their place in a period, for every period that is a power of two."""
    rows, n = samples.shape
    scaled = samples / np.sqrt(width / 2)
    for period in 2 ** np.arange(n.bit_length()):
        pools = scaled.reshape(-1, period)
        squares, count = (pools**2).sum(axis=0), len(pools)
        tails = np.minimum(
            scipy.special.chdtr(count, squares), scipy.special.chdtrc(count, squares)
        )
        for what, is_off in (
            ("mean", np.abs(pools.sum(axis=0)) > _Z_LIMIT * np.sqrt(count)),
            ("variance", tails < _P_LIMIT),
        ):
            if is_off.any():
                where = f" at coefficient {is_off.argmax()} of every {period}" * bool(period > 1)
                return f"the noise has the wrong {what}{where}"
    for lag in range(1, _RUN + 1):
        if abs((scaled[:, lag:] * scaled[:, :-lag]).sum()) > _Z_LIMIT * np.sqrt(rows * (n - lag)):
            return f"the noise is correlated at a distance of {lag}"
    return None


@cache
def _inverses() -> Poly:
    return np.array([pow(value, Q - 2, Q) for value in range(Q)])


def _centred(values: Poly) -> Poly:
    return (values + Q // 2) % Q - Q // 2


class NoiseAudit:
    """Feed it the keys of one image. It keeps only counts and digests of what it saw."""

    def __init__(self, width: int, uniform: Callable[[bytes], Poly]) -> None:
        self._width, self._uniform = width, uniform
        self._counts = np.zeros(2 * width + 1, np.int64)
        self._runs = Seen()

    def keys(self, pk: bytes, sk: bytes) -> str | None:
        # Each is a draw of its own. That is the end of sk in a CCA scheme, and noise in others.
        drawn = {"public seed": pk[-32:], "secret key's end": sk[-32:]}
        if repeated := [name for name, value in drawn.items() if self._runs.again(value)]:
            return f"its {repeated[0]} came twice"
        return self.complaint(self.noise_of(pk, sk))

    def noise_of(self, pk: bytes, sk: bytes) -> Poly:
        """Return s followed by e, centred, each in the order that it was sampled."""
        packed = len(pk) - 32
        s, b = unpack(sk[:packed]), unpack(pk[:packed])
        e = b - self._uniform(pk[packed:]) * s
        order = bit_reversal(len(s))
        return _centred(np.concatenate([intt(s)[order], intt(e)[order]]))

    def ciphertexts(self, pk: bytes, first: bytes, second: bytes) -> str | None:
        """Judge u = a * t + e of two ciphertexts for one key.

        Sound noise cannot be recovered from u: that is the scheme's hard problem. But if t or e is
        zero, equal to the other, or used twice, then u or the difference is noise times a known
        factor.
        """
        packed = len(pk) - 32
        a, u = self._uniform(pk[packed:]), unpack(first[:packed])
        change = u - unpack(second[:packed])
        for product, factor, fault in (
            (u, np.ones_like(a), "has no secret"),
            (u, a, "has no error"),
            (u, a + 1, "has its secret as its error"),
            (change, np.ones_like(a), "has the secret of the one before"),
            (change, a, "has the error of the one before"),
        ):
            # One factor in twelve has a zero, and then this round shows nothing.
            quotient = product * _inverses()[factor % Q]
            if np.abs(_centred(intt(quotient))).max() <= 2 * self._width:
                return f"a ciphertext {fault}"
        return None

    def complaint(self, noise: Poly) -> str | None:
        """Say what is wrong with this noise, or with all the noise so far."""
        if np.abs(noise).max() > self._width:
            return f"the key pair does not hold noise in [-{self._width}, {self._width}]"
        self._counts += np.bincount(noise + self._width, minlength=len(self._counts))
        return self._dependence(noise) or self._reuse(noise) or self._distribution()

    def _dependence(self, noise: Poly) -> str | None:
        size = len(noise)
        lags = np.arange(1, size * 3 // 4)
        values = noise.astype(np.float64)  # exact, and several times as fast as integers
        sums = np.correlate(values, values, "full")[size - 1 + lags]
        z = np.abs(sums) / (self._width / 2 * np.sqrt(size - lags))
        if z.max() <= _Z_LIMIT:
            return None
        return f"the noise is correlated at a distance of {lags[z.argmax()]} (z = {z.max():.0f})"

    def _reuse(self, noise: Poly) -> str | None:
        if any(self._runs.again(run.tobytes()) for run in noise.reshape(-1, _RUN)):
            return f"a run of {_RUN} noise coefficients came twice"
        return None

    def _distribution(self) -> str | None:
        bits = 2 * self._width
        expected = self._counts.sum() * scipy.special.comb(bits, np.arange(bits + 1)) / 2**bits
        rare = int(np.argmax(expected >= _LEAST_EXPECTED))
        pools = [0, *range(rare + 1, bits - rare + 1)]  # each tail counts as one value
        seen, expected = np.add.reduceat(self._counts, pools), np.add.reduceat(expected, pools)
        p = scipy.special.chdtrc(len(pools) - 1, ((seen - expected) ** 2 / expected).sum())
        if p >= _P_LIMIT:
            return None
        return f"the noise is not binomial with k = {self._width} (p = {p:.0e})"
