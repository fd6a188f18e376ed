"""The M3's and M4's decisions on coefficients, run with sums on both sides of each threshold."""

from itertools import islice

import numpy as np
import pytest

from hopelab.schemes.newhope import message, reconciliation
from hopelab.schemes.newhope.ring import Q, pack, unpack
from hopelab.schemes.transform import bit_reversal
from support import m3_ring, m4_ring
from support.kernels import Buffer, Kernels
from support.ring_thresholds import distance, every_value

TURNS = Q // 256 + 1  # all of the M4's form, and a quarter of the M3's wider one
pytestmark = pytest.mark.parametrize("forms", [m3_ring, m4_ring], ids=["m3", "m4"])
degrees = pytest.mark.parametrize("n", [512, 1024])


def output(forms, name, size, v, extra):
    n, out = len(v), Buffer(size)
    Kernels.of(forms.CORE, "opt", "ring", n).call(
        name, out, v[bit_reversal(n)].astype(np.int16), extra
    )
    return out.data


def sweep(forms, n, rng):
    """Yield polynomials that put every value of the coefficient form in every part."""
    parts = [rng.permutation(every_value(forms, j >= n // 512)) for j in range(n // 256)]
    rounds = len(parts[0]) // 256 + 1
    yield from np.hstack([np.resize(part, (rounds, 256)) for part in parts])


def near_threshold(forms, v, kinds, distances, limit, part):
    """Yield v twice, with one part chosen to bring each sum just below the limit, then to it.

    distances[kind, x] is the distance of a coefficient x whose side information is `kind`.
    """
    groups, kinds = v.reshape(-1, 256).copy(), kinds.reshape(-1, 256)
    terms = distances[kinds, groups % Q]
    wanted = limit - terms.sum(axis=0) + terms[part]
    candidates = every_value(forms, part >= len(groups) // 2)
    for side in (1, 0):
        for kind, row in enumerate(distances[:, candidates % Q]):
            order, chosen = np.argsort(row, kind="stable"), kinds[part] == kind
            places = np.searchsorted(row[order], wanted[chosen]) - side
            groups[part, chosen] = candidates[order[places.clip(0, len(order) - 1)]]
        sums = distances[kinds, groups % Q].sum(axis=0)
        assert np.sum(np.abs(sums - limit + side) <= 1) > 16, "too few sums are on the threshold"
        yield groups.reshape(-1)


@degrees
def test_encode_for_every_value_and_bit(forms, n):
    rng = np.random.default_rng(0)
    for v in sweep(forms, n, rng):
        text = rng.bytes(32)
        for bits in (text, bytes(byte ^ 0xFF for byte in text)):
            assert output(forms, "ring_encode", n * 3 // 8, v, bits) == message.encode(v, bits)


@degrees
def test_decode_on_the_threshold(forms, n):
    rng, h = np.random.default_rng(1), np.arange(8)[:, None]
    distances = np.abs((np.arange(Q) - (Q * h + 4) // 8) % Q - Q // 2)
    for turn, start in enumerate(islice(sweep(forms, n, rng), TURNS)):
        sent, parts = rng.bytes(n * 3 // 8), n // 256
        for v in near_threshold(
            forms, start, unpack(sent, 3), distances, parts * Q // 4, turn % parts
        ):
            assert output(forms, "ring_decode", 32, v, sent) == message.decode(v, sent)


def test_help_rec_on_the_threshold(forms):
    rng = np.random.default_rng(2)
    distances = distance(4 * np.arange(Q) + np.array([[0], [2]]), Q)
    for turn, start in enumerate(islice(sweep(forms, 1024, rng), TURNS)):
        coins = rng.bytes(32)
        for dither in (coins, bytes(byte ^ 0xFF for byte in coins)):
            kinds = np.tile(unpack(dither, 1), 4)
            for v in (start, *near_threshold(forms, start, kinds, distances, Q, turn % 4)):
                expected = pack(reconciliation.help_rec(v, dither), 2)
                assert output(forms, "ring_help_rec", 256, v, dither) == expected


def test_rec_on_the_threshold(forms):
    rng = np.random.default_rng(3)
    distances = distance(8 * np.arange(Q) - Q * np.arange(8)[:, None], 8 * Q)
    for turn, start in enumerate(islice(sweep(forms, 1024, rng), TURNS)):
        r = rng.integers(0, 4, (4, 256))
        hints, kinds = r.reshape(-1), np.vstack([2 * r[:3] + r[3], r[3]]) % 8
        for v in near_threshold(forms, start, kinds, distances, 8 * Q, turn % 4):
            assert output(forms, "ring_rec", 32, v, pack(hints, 2)) == reconciliation.rec(v, hints)
