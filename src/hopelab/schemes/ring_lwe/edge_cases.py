"""The inputs on which an implementation goes wrong, made from one honest exchange."""

from collections.abc import Iterator

import numpy as np

from hopelab.schemes.kinds import Values
from hopelab.schemes.model import Question, fixed_bytes
from hopelab.schemes.ring_lwe.parameters import Parameters
from hopelab.schemes.ring_lwe.ring import encode, from_words, ntt, to_words
from hopelab.schemes.ring_lwe.trivium import SEED_BYTES


def of_both(p: Parameters, honest: Values, *, cca: bool) -> Iterator[Question]:
    pk, sk, ct = honest["pk"], honest["sk"], honest["ct"]
    size = p.message_bytes if cca else SEED_BYTES
    usual = {"pk": pk, "message": honest["message"], "coins": fixed_bytes("edge coins", size)}
    for name, byte in (("zeros", b"\0"), ("ones", b"\xff")):
        yield f"coins of {name}", "keypair", {"coins": byte * 32}
        extreme = {"message": byte * p.message_bytes, "coins": byte * size}
        yield f"a message and coins of {name}", "encrypt", usual | extreme
    for name, word in (("q - 1", p.q - 1), ("half of q", p.q // 2)):
        yield f"every word is {name}", "encrypt", usual | {"pk": _filled(2 * p.n, word)}
    for index in (0, p.n - 1, p.n, 2 * p.n - 1):
        yield f"word {index} is q", "encrypt", usual | {"pk": _with_word(pk, index, p.q)}
        yield f"word {index} is q", "decrypt", {"sk": sk, "ct": _with_word(ct, index, p.q)}
    # A comparison modulo q would take these for the honest ciphertext.
    for name, start in (("c1", 0), ("c2", p.n)):
        words = from_words(ct)[start : start + p.n]
        raised = _with_word(ct, start + int(words.argmin()), int(words.min()) + p.q)
        yield f"q added to a word of {name}", "decrypt", {"sk": sk, "ct": raised}
    # A coprocessor still holds these keys, so any damage that it did to them shows.
    yield "after rejections", "encrypt", usual
    yield "after rejections", "decrypt", {"sk": sk, "ct": ct}


def of_cpa(p: Parameters, honest: Values) -> Iterator[Question]:
    """Only here does any message show, so these test decryption's arithmetic."""
    q, half = p.q, p.q // 2
    for name, words in (
        ("largest words", [q - 1]),
        ("largest centred sums", [half]),
        ("largest differences", [half, half + 1]),
        ("largest differences of pairs", [half, half, half + 1, half + 1]),
    ):
        extreme = to_words(np.resize(words, p.n))
        yield f"{name} in c2", "decrypt", {"sk": honest["sk"], "ct": bytes(p.poly_bytes) + extreme}
        yield f"{name} throughout", "decrypt", {"sk": extreme, "ct": 2 * extreme}
    # Each coefficient is one step from a wrong bit, so any error in the arithmetic shows.
    c1, edges = honest["ct"][: p.poly_bytes], np.array([0, 1, half, half + 1]) + q // 4
    v = edges[from_words(fixed_bytes("thresholds", p.poly_bytes)) % 4]
    c2 = (ntt(p, v) - from_words(c1) * from_words(honest["sk"])) % q
    yield "on the rounding thresholds", "decrypt", {"sk": honest["sk"], "ct": c1 + to_words(c2)}


def of_cca(p: Parameters, honest: Values) -> Iterator[Question]:
    sk, ct, tail = honest["sk"], honest["ct"], 2 * p.poly_bytes
    c, first = from_words(ct[:tail]).reshape(2, p.n), np.arange(p.n) == 0
    last, secret = first[::-1], from_words(sk[: p.poly_bytes])
    # All but the last still decrypt to v, so only the comparison can reject them.
    for name, change in (
        ("the first entries changed alike", [first * 1, first * -secret]),
        ("the last entries changed alike", [last * 1, last * -secret]),
        ("more noise in c1", [ntt(p, first * 1), 0 * first]),
        ("more noise in c2", [0 * first, ntt(p, first * 1)]),
        ("less noise in c2", [0 * first, ntt(p, first * -1)]),
        ("another v", [0 * first, ntt(p, first * encode(p, b"\xff" * p.message_bytes))]),
    ):
        yield name, "decrypt", {"sk": sk, "ct": to_words((c + change) % p.q) + ct[tail:]}
    for index in (0, p.n - 1, p.n, 2 * p.n - 1):
        changed = _with_word(ct, index, int(c.flat[index]) % (p.q - 1) + 1)
        inputs = {"sk": key_that_ignores(p, sk, ct, changed), "ct": changed}
        yield f"word {index} changed, under a key that ignores it", "decrypt", inputs
    for name, at in (
        ("the padded message's first", tail),
        ("the padded message's last", tail + p.message_bytes - 1),
        ("h's first", tail + p.message_bytes),
    ):
        changed = ct[:at] + bytes([ct[at] ^ 1]) + ct[at + 1 :]
        yield f"{name} byte changed", "decrypt", {"sk": sk, "ct": changed}


def key_that_ignores(p: Parameters, sk: bytes, ct: bytes, changed: bytes) -> bytes:
    """Solves c1 * key + c2 for the key, in each entry that changed and has a c1 other than 0."""
    key = from_words(sk[: p.poly_bytes])
    (c1, c2), (new_c1, new_c2) = (
        from_words(each[: 2 * p.poly_bytes]).reshape(2, p.n) % p.q for each in (ct, changed)
    )
    wanted = c1 * key + c2 - new_c2
    for at in np.flatnonzero(((c1 != new_c1) | (c2 != new_c2)) & (new_c1 != 0)):
        key[at] = wanted[at] * pow(int(new_c1[at]), -1, p.q) % p.q
    return to_words(key) + sk[p.poly_bytes :]


def _filled(count: int, word: int) -> bytes:
    return word.to_bytes(2, "little") * count


def _with_word(data: bytes, index: int, word: int) -> bytes:
    return data[: 2 * index] + _filled(1, word) + data[2 * index + 2 :]
