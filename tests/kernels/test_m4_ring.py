"""Each M4 ring kernel alone in the emulator: its result at the edges of its forms, and its cost."""

import numpy as np
import pytest

from hopelab.firmware.generators import ring
from hopelab.firmware.generators.ring.facts import NEWHOPE
from hopelab.firmware.generators.toolkit import CORTEX_M4, flash_cache
from hopelab.schemes.newhope.ring import Q, intt, ntt, pack
from hopelab.schemes.transform import bit_reversal
from support.kernels import Buffer, Kernels
from support.m4_ring import PACKED, PLAIN, PRODUCT, TRANSFORMED, UNIFORM, coefficient_range

degrees = pytest.mark.parametrize("n", [512, 1024])

CYCLES = {  # n = 512; n = 1024; n = 1024 with three wait states
    "ring_ntt": (12619, 26507, 27659),
    "ring_inverse_ntt": (12925, 27517, 28663),
    "ring_pack": (2491, 4955, 5015),
    "ring_mul_add_pack": (5053, 10077, 10194),
    "ring_mul_packed_add_pack": (5501, 10973, 11093),
    "ring_mul_packed": (3545, 7065, 7140),
    "ring_mul_packed_pair": (4281, 8537, 8624),
    "ring_add_noise": (272, 272, 362),
    "ring_help_rec": (None, 8918, 9029),
    "ring_rec": (None, 7629, 7728),
    "ring_encode": (2716, 4668, 4773),
    "ring_decode": (3554, 6337, 6490),
}


def kernels(n):
    return Kernels.of("m4", "opt", "ring", n)


def halfwords(values):
    return values.astype(np.uint16)


def samples(rng, limits, n):
    """Each end of the range, the ends mixed, and anything between."""
    low, high = limits
    return [np.full(n, low), np.full(n, high), rng.choice(limits, n), rng.integers(low, high, n)]


def in_place(name, values, *arguments):
    p = Buffer(halfwords(values))
    kernels(len(values)).call(name, p, *arguments)
    return p.array(np.int16)


@degrees
def test_ntt(n):
    for x in samples(np.random.default_rng(0), PLAIN, n):
        assert np.array_equal(in_place("ring_ntt", x) % Q, ntt(x))


@degrees
def test_inverse_ntt(n):
    for y in samples(np.random.default_rng(1), PRODUCT, n):
        assert np.array_equal(in_place("ring_inverse_ntt", y) % Q, intt(y)[bit_reversal(n)])


@degrees
def test_pack_for_every_value(n):
    values = np.arange(TRANSFORMED[0], TRANSFORMED[1] + 1)
    for row in np.resize(values, (len(values) // n + 1, n)):
        for x in (row, row[::-1]):  # in either lane
            out = Buffer(n * 14 // 8)
            kernels(n).call("ring_pack", out, halfwords(x))
            assert out.data == pack(x % Q)


@pytest.mark.parametrize(
    ("name", "limits", "encode"),
    [("ring_mul_add_pack", TRANSFORMED, halfwords), ("ring_mul_packed_add_pack", PACKED, pack)],
)
def test_mul_add_pack_on_both_sides_of_a_multiple_of_q(name, limits, encode):
    rng, n = np.random.default_rng(2), 1024
    for a in samples(rng, UNIFORM, n):
        for s in samples(rng, limits, n):
            e = (rng.integers(-1, 2, n) - a * s) % Q - Q * rng.integers(0, 2, n)
            out = Buffer(n * 14 // 8)
            kernels(n).call(name, out, halfwords(a), encode(s), halfwords(e), n)
            assert out.data == pack((a * s + e) % Q)


@degrees
def test_products(n):
    rng = np.random.default_rng(3)
    for b in samples(rng, PACKED, n):
        for p, a in zip(samples(rng, TRANSFORMED, n), samples(rng, PACKED, n), strict=True):
            assert np.array_equal(in_place("ring_mul_packed", p, pack(b)) % Q, p * b % Q)
            pair = in_place("ring_mul_packed_pair", p, pack(a), pack(b))
            assert np.array_equal(pair % Q, a * b % Q)


@degrees
def test_add_noise_changes_its_chunk_only(n):
    rng = np.random.default_rng(4)
    for first in range(0, n, 64):
        v = np.array([rng.choice(coefficient_range(at, noise=0)) for at in range(n)])
        noise = rng.integers(-16, 17, 64)
        change = in_place("ring_add_noise", v, halfwords(noise), first) - v
        assert np.array_equal(change[bit_reversal(n)], np.pad(noise, (first, n - 64 - first)))


@pytest.mark.parametrize("misalignment", [0, 2])
def test_reject_for_every_word_and_remainder(misalignment):
    rng = np.random.default_rng(misalignment)
    batches = np.split(rng.permutation(2**16), 32)
    batches += [rng.choice([0, 5 * Q - 1, 5 * Q, 0xFFFF], count) for count in range(4, 64, 4)]
    for words in batches:
        out = Buffer(misalignment + 2 * len(words))
        call = kernels(1024).call("ring_reject", out.at(misalignment), halfwords(words), len(words))
        kept = out.array(np.uint16)[misalignment // 2 :][: call.r0]
        assert np.array_equal(kept, words[words < 5 * Q])


@pytest.mark.parametrize("name", CYCLES)
def test_cycles_and_fpu_registers_do_not_depend_on_the_data(name):
    rng = np.random.default_rng(5)
    for (n, wait_states), cycles in zip(
        [(512, 0), (1024, 0), (1024, 3)], CYCLES[name], strict=True
    ):
        if cycles is None:
            continue
        left_in_fpu = set()
        for data in (bytes(2 * n), b"\xff" * 2 * n, rng.bytes(2 * n)):
            rest = {"ring_add_noise": (data, 0)}.get(name, (data, data, data, n))
            result = kernels(n).call(name, Buffer(data), *rest, wait_states=wait_states)
            assert (result.cycles, result.stack_bytes) == (cycles, 36)
            left_in_fpu.add(tuple(kernels(n).fpu_scratch))
        assert len(left_in_fpu) == 1


def test_the_generator_refuses_a_loop_that_leaves_the_flash_cache_no_room(monkeypatch):
    monkeypatch.setattr(flash_cache, "LINES", 32)
    with pytest.raises(AssertionError, match="fit the flash cache"):
        ring.sources(CORTEX_M4, [NEWHOPE[1024]])
