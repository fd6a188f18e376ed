"""Judges keys and ciphertexts that a board made from its own randomness, by their noise.

Sound noise fails less than once in 10^9 keys.
"""

import numpy as np

from hopelab.schemes.model import Seen
from hopelab.schemes.ring_lwe.parameters import Parameters
from hopelab.schemes.ring_lwe.ring import from_words, inverse_ntt
from hopelab.schemes.transform import Poly

_Z_LIMIT = 8.0


class KeyAudit:
    """Feed it the keys of one image. It keeps only digests of what it saw."""

    def __init__(self, parameters: Parameters) -> None:
        self._p, self._seen = parameters, Seen()

    def keys(self, pk: bytes, sk: bytes) -> str | None:
        p = self._p
        (a, public), secret = from_words(pk).reshape(2, p.n), from_words(sk[: p.poly_bytes])
        r1, r2 = self._centred(public + a * secret), self._centred(secret)
        if max(a.max(), public.max(), secret.max()) >= p.q:
            return "a key has a word of q or more"
        if sk[p.poly_bytes :] not in (b"", pk):
            return "the secret key does not end with the public key"
        if np.abs(r1).max() > p.k or not np.isin(r2, (0, 1)).all():
            return f"the key pair does not hold noise in [-{p.k}, {p.k}] and a secret of bits"
        for name, values, mean, variance in (
            ("a", a, (p.q - 1) / 2, p.q**2 / 12),
            ("r1", r1, 0, p.k / 2),
            ("r2", r2, 1 / 2, 1 / 4),
        ):
            if self._seen.again(values.tobytes()):
                return f"its {name} came twice"
            scaled = (values - mean) / np.sqrt(variance)
            if abs(scaled.mean()) * np.sqrt(p.n) > _Z_LIMIT:
                return f"its {name} has the wrong mean"
            # The cube root of a mean square is close to normal (Wilson and Hilferty).
            if abs(np.cbrt((scaled**2).mean()) - 1) * np.sqrt(4.5 * p.n) > _Z_LIMIT:
                return f"its {name} has the wrong variance"
        return None

    def ciphertexts(self, pk: bytes, first: bytes, second: bytes) -> str | None:
        """Noise shows in c1 = a * e1 + e2 only if e1 or e2 is zero, or is used twice."""
        p = self._p
        a, c1, other = (from_words(each[: p.poly_bytes]) for each in (pk, first, second))
        # Where a has a zero, dividing by it shows nothing.
        inverse = np.array([pow(word, p.q - 2, p.q) for word in a.tolist()])
        for transformed, fault in (
            (c1, "has no e1"),
            (c1 * inverse, "has no e2"),
            (c1 - other, "has the e1 of the one before"),
            ((c1 - other) * inverse, "has the e2 of the one before"),
        ):
            if np.abs(self._centred(transformed)).max() <= 2 * p.k:
                return f"a ciphertext {fault}"
        return None

    def _centred(self, transformed: Poly) -> Poly:
        q = self._p.q
        return (inverse_ntt(self._p, transformed) + q // 2) % q - q // 2
