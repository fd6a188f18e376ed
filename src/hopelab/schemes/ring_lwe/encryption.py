"""The operations, straight from their definitions. They are neither fast nor constant time.

One that fails returns None, where the firmware gives zeros and a non-zero status.
"""

import numpy as np

from hopelab.schemes.ring_lwe.parameters import Parameters
from hopelab.schemes.ring_lwe.ring import (
    bits,
    decode,
    encode,
    from_words,
    inverse_ntt,
    ntt,
    to_words,
)
from hopelab.schemes.ring_lwe.sampling import hash_x, noise, uniform
from hopelab.schemes.ring_lwe.trivium import SEED_BYTES, Trivium
from hopelab.schemes.transform import Poly

KEYPAIR_COIN_BYTES = 32


def cpa_keypair(p: Parameters, coins: bytes) -> tuple[bytes, bytes]:
    """(pk, sk)"""
    seed = hash_x(0, coins, 32 + SEED_BYTES)
    a, stream = uniform(p, seed[:32]), Trivium(seed[32:])
    r1 = ntt(p, noise(p, stream))
    r2 = ntt(p, bits(stream.read(p.message_bytes)))
    return to_words(a) + to_words((r1 - a * r2) % p.q), to_words(r2)


def cpa_encrypt(p: Parameters, pk: bytes, message: bytes, coins: bytes) -> bytes | None:
    if (key := _pair(p, pk)) is None:
        return None
    stream = Trivium(coins)
    e1, e2, e3 = (noise(p, stream) for _ in range(3))
    addends = ntt(p, np.stack([e2, e3 + encode(p, message)]))
    return to_words((key * ntt(p, e1) + addends) % p.q)


def cpa_decrypt(p: Parameters, sk: bytes, ct: bytes) -> bytes | None:
    if (c := _pair(p, ct)) is None:
        return None
    return decode(p, inverse_ntt(p, c[0] * from_words(sk) + c[1]))


def cca_keypair(p: Parameters, coins: bytes) -> tuple[bytes, bytes]:
    """(pk, sk)"""
    pk, sk = cpa_keypair(p, coins)
    return pk, sk + pk


def cca_encrypt(p: Parameters, pk: bytes, message: bytes, coins: bytes) -> bytes | None:
    inner = cpa_encrypt(p, pk, coins, hash_x(2, coins + message, SEED_BYTES))
    if inner is None:
        return None
    g, h = _pad_and_hash(p, coins)
    return inner + _xor(g, message) + h


def cca_decrypt(p: Parameters, sk: bytes, ct: bytes) -> bytes | None:
    inner, padded = ct[: 2 * p.poly_bytes], ct[2 * p.poly_bytes : -p.message_bytes]
    if (v := cpa_decrypt(p, sk[: p.poly_bytes], inner)) is None:
        return None
    message = _xor(_pad_and_hash(p, v)[0], padded)
    return message if cca_encrypt(p, sk[p.poly_bytes :], message, v) == ct else None


def _pair(p: Parameters, data: bytes) -> Poly | None:
    """Two polynomials as rows, unless a word is out of range."""
    words = from_words(data).reshape(2, p.n)
    return words if words.max() < p.q else None


def _pad_and_hash(p: Parameters, v: bytes) -> tuple[bytes, bytes]:
    both = hash_x(1, v, 2 * p.message_bytes)
    return both[: p.message_bytes], both[p.message_bytes :]


def _xor(first: bytes, second: bytes) -> bytes:
    return bytes(x ^ y for x, y in zip(first, second, strict=True))
