"""The streams and distributions that polynomials are drawn from."""

from hashlib import shake_128, shake_256

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher
from cryptography.hazmat.primitives.ciphers.algorithms import ChaCha20

from hopelab.schemes.newhope.ring import Q
from hopelab.schemes.transform import Poly

_BYTE_WEIGHTS = np.array([byte.bit_count() for byte in range(256)], np.int8)
WEIGHTS = np.add.outer(_BYTE_WEIGHTS, _BYTE_WEIGHTS).ravel()  # Hamming's, of each 16-bit word


def chacha20(key: bytes, nonce: bytes, size: int) -> bytes:
    """The original ChaCha20: an 8-byte nonce and a block counter from 0."""
    return Cipher(ChaCha20(key, bytes(8) + nonce), None).encryptor().update(bytes(size))


def parse(seed: bytes, count: int) -> Poly:
    """The first `count` 16-bit words of SHAKE-128(seed) that are below 5q."""
    size = 4 * count
    while True:
        words = np.frombuffer(shake_128(seed).digest(size), "<u2").astype(np.int64)
        kept: Poly = words[words < 5 * Q]
        if len(kept) >= count:
            return kept[:count]
        size *= 2


def binomial(stream: bytes, k: int) -> Poly:
    """Each entry is the weight of k bits less that of the next k, for k of 8 or 16."""
    weights = WEIGHTS.take(np.frombuffer(stream, f"<u{k // 8}")).astype(np.int64)
    difference: Poly = weights[0::2] - weights[1::2]
    return difference


def noise16(seed: bytes, nonce: int) -> Poly:
    """A noise polynomial of the 2016 scheme."""
    return binomial(chacha20(seed, bytes([nonce]) + bytes(7), 4096), 16)


def noise8(seed: bytes, nonce: int, n: int) -> Poly:
    """A noise polynomial of the NIST schemes."""
    chunks = (shake_256(seed + bytes([nonce, i])).digest(128) for i in range(n // 64))
    return binomial(b"".join(chunks), 8)
