"""Every implementation of ring.h against the model, through the forms that the header fixes."""

import numpy as np
import pytest

from hopelab.schemes.newhope import message, reconciliation
from hopelab.schemes.newhope.family import on_a_threshold
from hopelab.schemes.newhope.ring import Q, intt, ntt, pack, unpack
from hopelab.schemes.transform import bit_reversal
from support.kernels import VARIANTS, Buffer, Kernels

TOP = 2**14 - 1
variants = pytest.mark.parametrize(("core", "impl"), VARIANTS)
degrees = pytest.mark.parametrize("n", [512, 1024])


def transformed(kernels, plain):
    p = Buffer(plain.astype(np.int16))
    kernels.call("ring_ntt", p)
    return p


def inverse(kernels, a, b):
    v = Buffer(2 * len(a))
    kernels.call("ring_mul_packed_pair", v, pack(a), pack(b))
    kernels.call("ring_inverse_ntt", v)
    return v


def in_coefficient_form(kernels, coefficients, rng):
    """Reach the given coefficients by way of the inverse NTT and added noise."""
    n = len(coefficients)
    noise = rng.choice([-16, 16, 0, 1, -1, 7], n)
    v = inverse(kernels, ntt((coefficients - noise)[bit_reversal(n)]), np.ones(n, np.int64))
    for first in range(0, n, 64):
        kernels.call("ring_add_noise", v, noise[first : first + 64].astype(np.int16), first)
    return v.data


def output(kernels, name, size, *arguments):
    out = Buffer(b"\xa5" * size)
    kernels.call(name, out, *arguments)
    return out.data


def fourteen_bit_inputs(rng, n):
    yield from (np.zeros(n, np.int64), np.full(n, TOP), np.full(n, Q - 1))
    yield rng.choice([0, TOP, Q // 2, Q // 2 + 1], n)
    yield from rng.integers(0, TOP + 1, (3, n))


@variants
@degrees
def test_ntt(core, impl, n):
    kernels, rng = Kernels.of(core, impl, "ring", n), np.random.default_rng(1)
    for magnitudes in fourteen_bit_inputs(rng, n):
        for x in (magnitudes, -magnitudes, magnitudes * rng.choice([-1, 1], n)):
            p = transformed(kernels, x)
            assert output(kernels, "ring_pack", n * 14 // 8, p.data) == pack(ntt(x))


@variants
@pytest.mark.parametrize("gap", [0, 2, 14, 32])
def test_reject_in_place(core, impl, gap):
    kernels, rng = Kernels.of(core, impl, "ring"), np.random.default_rng(gap)
    edges = rng.choice([0, 5 * Q - 1, 5 * Q, 0xFFFF, 0x8000], 84)
    for words in (edges, edges[:4], edges[:72], np.full(84, 5 * Q), rng.integers(0, 5 * Q, 84)):
        buffer = Buffer(bytes(32) + words.astype(np.uint16).tobytes())
        kept = kernels.call("ring_reject", buffer.at(32 - gap), buffer.at(32), len(words)).r0
        assert list(buffer.array(np.uint16)[16 - gap // 2 :][:kept]) == list(words[words < 5 * Q])


@variants
@degrees
def test_multiply_add_pack(core, impl, n):
    kernels, rng = Kernels.of(core, impl, "ring", n), np.random.default_rng(2)
    for s in fourteen_bit_inputs(rng, n):
        a = np.where(rng.random(n) < 0.3, 5 * Q - 1, rng.integers(0, 5 * Q, n))
        t, e = rng.integers(-TOP, TOP + 1, (2, n))
        for name, factor, encoded in [
            ("ring_mul_packed_add_pack", s, pack(s)),
            ("ring_mul_add_pack", ntt(t), transformed(kernels, t).data),
        ]:
            expected = pack((a * factor + ntt(e)) % Q)
            both = transformed(kernels, e)
            one_group = output(kernels, name, 28, a.astype(np.uint16), encoded, both.data, 16)
            assert one_group == expected[:28]
            kernels.call(name, both, a.astype(np.uint16), encoded, both, n)
            assert both.data[: len(expected)] == expected


@variants
@degrees
def test_both_products_through_the_inverse(core, impl, n):
    kernels, rng = Kernels.of(core, impl, "ring", n), np.random.default_rng(3)
    for b in fourteen_bit_inputs(rng, n):
        t, text = rng.integers(-TOP, TOP + 1, n), rng.bytes(32)
        p = transformed(kernels, t)
        kernels.call("ring_mul_packed", p, pack(b))
        kernels.call("ring_inverse_ntt", p)
        for v, expected in [(p, intt(b * ntt(t))), (inverse(kernels, b, b), intt(b * b))]:
            encoded = output(kernels, "ring_encode", n * 3 // 8, v.data, text)
            assert encoded == message.encode(expected, text)


@variants
@degrees
def test_encode_is_exact_for_every_coefficient_and_bit(core, impl, n):
    kernels, rng = Kernels.of(core, impl, "ring", n), np.random.default_rng(4)
    for v in np.resize(rng.permutation(Q), (Q // n + 1, n)):
        encoded, text = in_coefficient_form(kernels, v, rng), rng.bytes(32)
        for bits in (text, bytes(byte ^ 0xFF for byte in text)):
            found = output(kernels, "ring_encode", n * 3 // 8, encoded, bits)
            assert found == message.encode(v, bits)


@variants
@degrees
@pytest.mark.parametrize("seed", range(3))
def test_decode_on_its_threshold(core, impl, n, seed):
    kernels, rng = Kernels.of(core, impl, "ring", n), np.random.default_rng(seed)
    sent = rng.bytes(n * 3 // 8)
    v = on_a_threshold(str(seed), n, lambda v: unpack(message.decode(v, sent), 1))
    found = output(kernels, "ring_decode", 32, in_coefficient_form(kernels, v, rng), sent)
    assert found == message.decode(v, sent)


@variants
@pytest.mark.parametrize("seed", range(6))
def test_help_rec_on_its_thresholds(core, impl, seed):
    kernels, rng = Kernels.of(core, impl, "ring"), np.random.default_rng(seed)
    dither = rng.bytes(32)
    v = on_a_threshold(
        str(seed),
        1024,
        lambda v: 4 ** np.arange(4) @ reconciliation.help_rec(v, dither).reshape(4, 256),
    )
    found = output(kernels, "ring_help_rec", 256, in_coefficient_form(kernels, v, rng), dither)
    assert found == pack(reconciliation.help_rec(v, dither), 2)


@variants
@pytest.mark.parametrize("seed", range(6))
def test_rec_on_its_threshold(core, impl, seed):
    kernels, rng = Kernels.of(core, impl, "ring"), np.random.default_rng(seed)
    hints = rng.integers(0, 4, 1024)
    v = on_a_threshold(str(seed), 1024, lambda v: unpack(reconciliation.rec(v, hints), 1))
    found = output(kernels, "ring_rec", 32, in_coefficient_form(kernels, v, rng), pack(hints, 2))
    assert found == reconciliation.rec(v, hints)
