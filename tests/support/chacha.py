"""ChaCha with any number of rounds, which no library at hand offers."""

import numpy as np

# Row r turns left by r places, which puts the diagonals in the columns.
_TO_DIAGONALS = np.array([4 * row + (column + row) % 4 for row in range(4) for column in range(4)])
_TO_COLUMNS = np.argsort(_TO_DIAGONALS)


def chacha(key, nonce, size, rounds):
    """The original layout: an 8-byte nonce and a block counter from 0."""
    blocks = -(-size // 64)
    first = np.frombuffer(b"expand 32-byte k" + key + bytes(8) + nonce, "<u4")
    start = np.repeat(first[:, None], blocks, axis=1)
    start[12] = np.arange(blocks)
    x = start.copy()
    for order in [_TO_DIAGONALS, _TO_COLUMNS] * (rounds // 2):
        a, b, c, d = x.reshape(4, -1)
        for total, term, mixed, turn in ((a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)):
            total += term
            word = mixed ^ total
            np.bitwise_or(word << np.uint32(turn), word >> np.uint32(32 - turn), out=mixed)
        x = x[order]
    return bytes((x + start).T.astype("<u4").tobytes()[:size])
