import json
import random

import numpy as np
import pytest

from hopelab.schemes.ring_lwe import encryption
from hopelab.schemes.ring_lwe.parameters import PARAMETER_SETS
from hopelab.schemes.ring_lwe.ring import decode, inverse_ntt, ntt
from hopelab.schemes.ring_lwe.trivium import Trivium
from hopelab.schemes.transform import bit_reversal
from support.shared import shared_file

P1 = PARAMETER_SETS["p1"]


@pytest.mark.parametrize("security", ["cpa", "cca"])
@pytest.mark.parametrize("name", PARAMETER_SETS)
def test_the_outside_vectors(name, security):
    lines = shared_file(f"vectors/ring-lwe/rlwe-{name}-{security}.jsonl").read_text().splitlines()
    assert lines
    for case in map(json.loads, lines):
        inputs = {key: bytes.fromhex(value) for key, value in case["input"].items()}
        operation = getattr(encryption, f"{security}_{case['operation']}")
        found = operation(PARAMETER_SETS[name], **inputs)
        found = [found] if isinstance(found, bytes) else found
        assert [each.hex() for each in found] == list(case["output"].values())


def test_trivium_gives_estreams_answer_however_it_is_read():
    stream = Trivium(bytes.fromhex("0053a6f94c9ff24598eb0d74db42a91077de45ac"))
    assert (stream.read(3) + stream.read(5)).hex() == "f4cd954a717f26a7"


@pytest.mark.parametrize("p", PARAMETER_SETS.values(), ids=PARAMETER_SETS)
def test_the_transform_multiplies_in_the_ring(p):
    assert p.psi == next(x for x in range(p.q) if pow(x, p.n, p.q) == p.q - 1)
    f, g = np.random.default_rng(p.k).integers(0, p.q, (2, p.n))
    brv = bit_reversal(p.n)
    full = np.append(np.convolve(f[brv], g[brv]), 0)
    product = (full[: p.n] - full[p.n :]) % p.q
    assert (inverse_ntt(p, ntt(p, f) * ntt(p, g)) == product[brv]).all()


def test_decoding_turns_at_the_quarters():
    assert decode(P1, np.array([0, 1920, 1921, 3840, 5760, 5761, 7680, 0])) == bytes([0b11100])


def test_what_is_refused():
    rng = random.Random(1)
    pk, sk = encryption.cca_keypair(P1, rng.randbytes(32))
    message, coins, too_large = rng.randbytes(32), rng.randbytes(32), P1.q.to_bytes(2, "little")
    ct = encryption.cca_encrypt(P1, pk, message, coins)
    assert encryption.cca_decrypt(P1, sk, ct) == message
    for at in (0, 512, 1024, 1056):
        assert encryption.cca_decrypt(P1, sk, ct[:at] + bytes([ct[at] ^ 1]) + ct[at + 1 :]) is None
    assert encryption.cca_encrypt(P1, pk[:-2] + too_large, message, coins) is None
    assert encryption.cpa_decrypt(P1, sk[:512], too_large + ct[2:1024]) is None
