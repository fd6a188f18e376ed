import json
import random

import numpy as np
import pytest

from hopelab.schemes import BUILT_IN
from hopelab.schemes.newhope.ring import Q, intt, ntt
from hopelab.schemes.transform import bit_reversal
from support.newhope import NEWHOPES
from support.shared import shared_file


@pytest.mark.parametrize("scheme", NEWHOPES)
def test_the_designers_vectors(scheme):
    for line in shared_file(f"vectors/{scheme}.jsonl").read_text().splitlines():
        case = json.loads(line)
        inputs = {name: bytes.fromhex(value) for name, value in case["input"].items()}
        names = {"keypair": ["pk", "sk"], "encaps": ["ct", "ss"], "decaps": ["ss"]}
        found = getattr(BUILT_IN[scheme].model, case["operation"])(**inputs)
        found = [found] if isinstance(found, bytes) else found
        assert [x.hex() for x in found] == [case["output"][n] for n in names[case["operation"]]]


def test_the_worked_exchange():
    model = BUILT_IN["newhope"].model
    pk, sk = model.keypair(bytes(range(64)))
    ct, ss = model.encaps(pk, bytes(range(64, 96)))
    assert (pk[:8].hex(), ct[:8].hex()) == ("e3224073bff8600d", "f9e1c7f2fe6eb7ac")
    assert ss.hex() == "f0d30d66efaca989f69cebef32051ffc77bf401513916983fc7c4f23ae55c8aa"
    assert model.decaps(sk, ct) == ss


@pytest.mark.parametrize("scheme", NEWHOPES)
def test_both_sides_agree(scheme):
    model, rng = BUILT_IN[scheme].model, random.Random(scheme)
    pk, sk = model.keypair(rng.randbytes(32 if scheme.endswith("cpa") else 64))
    ct, ss = model.encaps(pk, rng.randbytes(32))
    assert model.decaps(sk, ct) == ss


@pytest.mark.parametrize("n", [512, 1024])
def test_the_inverse_undoes_the_transform_up_to_bit_reversal(n):
    x = np.random.default_rng(n).integers(0, Q, n)
    assert (intt(ntt(x)) == x[bit_reversal(n)]).all()
