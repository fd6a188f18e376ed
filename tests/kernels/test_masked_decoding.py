"""ring_masked.h: its results, its cost, and its verdicts in the lab."""

import math
import re
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from hopelab import api
from hopelab.chips.stm32 import RAM_START
from hopelab.emulator import Machine
from hopelab.emulator.faults import Halted
from hopelab.emulator.secrets import Origin, SecretTracker
from hopelab.firmware.generators import FIRMWARE
from hopelab.firmware.generators.ring.m0.coefficients import scale
from hopelab.firmware.generators.ring.masked import FIRST_PLANE
from hopelab.firmware.generators.ring.masked.code import M0Code, M4Code
from hopelab.firmware.generators.ring.masked.decodings import DECODE, PLANES, REC, SLACK_BITS
from hopelab.schemes.newhope import message, reconciliation
from hopelab.schemes.newhope.family import on_a_threshold
from hopelab.schemes.newhope.ring import Q, ntt, pack, unpack
from hopelab.schemes.transform import bit_reversal
from support.kernels import BOARD_OF, Buffer, Kernels, link, link_to
from support.m4_ring import coefficient_range
from support.masked import power, without_separator

DECODINGS = {"rec": REC, "decode1024": DECODE[1024], "decode512": DECODE[512]}
RANDOM_WORDS = {"rec": 148, "decode1024": 132, "decode512": 60}
# Cycles for all eight words, then bytes of stack and of code, as the manual gives them.
COSTS = {
    ("m4", "rec"): (51_784, 724, 14_556),
    ("m4", "decode1024"): (50_104, 724, 12_982),
    ("m4", "decode512"): (22_576, 404, 6_882),
    ("m0", "rec"): (100_592, 724, 10_872),
    ("m0", "decode1024"): (101_288, 724, 9_796),
    ("m0", "decode512"): (41_288, 404, 5_436),
}
WAIT_STATES = {"m0": 1, "m4": 0}
each_kernel = pytest.mark.parametrize(("core", "name"), COSTS)


def each_kernel_and_in_ci(*chosen):
    cases = [pytest.param(*x, marks=[] if x in chosen else pytest.mark.full) for x in COSTS]
    return pytest.mark.parametrize(("core", "name"), cases)


def source(core):
    return FIRMWARE / core / "masked/ring_masked.S"


@cache
def kernels_of(core, n):
    return Kernels(core, link(core, [source(core), *(FIRMWARE / core / "ring").glob("*.S")], n=n))


def given_bytes(name):
    return 256 if name == "rec" else DECODINGS[name].ring.n * 3 // 8


def model(name, v, given):
    return reconciliation.rec(v, unpack(given, 2)) if name == "rec" else message.decode(v, given)


def in_coefficient_form(kernels, coefficients):
    n = len(coefficients)
    v, transformed = Buffer(2 * n), ntt(coefficients[bit_reversal(n)])
    kernels.call("ring_mul_packed_pair", v, pack(transformed), pack(np.ones(n, np.int64)))
    kernels.call("ring_inverse_ntt", v)
    return v.data


def masked(core, name, shares, given, rng):
    """Return the two shares of all 256 bits, and each call's result."""
    decoding, out = DECODINGS[name], Buffer(64)
    kernels = kernels_of(core, decoding.ring.n)
    v = b"".join(in_coefficient_form(kernels, share) for share in shares)
    calls = [
        kernels.call(
            decoding.function,
            *(out, v, given, rng.bytes(4 * RANDOM_WORDS[name]), word),
            wait_states=WAIT_STATES[core],
        )
        for word in range(8)
    ]
    return out.array(np.uint8).reshape(2, 32), calls


@each_kernel
@pytest.mark.parametrize("seed", [0, 1, pytest.param(None, marks=pytest.mark.full)])
def test_it_equals_the_model_on_its_threshold(core, name, seed):
    n = DECODINGS[name].ring.n
    for each in range(2, 100) if seed is None else [seed]:
        rng = np.random.default_rng(each)
        given = rng.bytes(given_bytes(name))
        v = on_a_threshold(str(each), n, lambda v, given=given: unpack(model(name, v, given), 1))
        extremes = [0, 1, Q // 2, Q // 2 + 1, Q - 1]
        mask = rng.integers(0, Q, n) if each % 3 else rng.choice(extremes, n)
        (first, second), _ = masked(core, name, [(v - mask) % Q, mask], given, rng)
        assert bytes((first ^ second).tolist()) == model(name, v, given)


def rounding_errors(core, name):
    """Run the committed code as far as its gates, with every halfword in each share.

    Returns by share how far the planes' numbers are from the true points, in units.
    """
    decoding, rng = DECODINGS[name], np.random.default_rng(1)
    n, members, circle = decoding.ring.n, decoding.members, 2**decoding.width
    Path("halted.S").write_text(
        source(core).read_text().replace("/* Gates on both shares. */", "b .")
    )
    machine = Machine(BOARD_OF[core], link(core, ["halted.S"], n=n))
    start = machine.snapshot()
    if core == "m4":
        kind, halves = M4Code, np.arange(coefficient_range(1)[0], coefficient_range(0)[1] + 1)
    else:
        kind, halves = M0Code, np.arange(2**16)
    lanes = np.array([decoding.index(lane) for lane in range(32)])
    places, errors = np.array([kind.offset(n, index) // 2 for index in range(n)]), []
    for call, chunk in enumerate(
        np.resize(halves, (len(halves) // 32 // members + 1, members, 32))
    ):
        word, given, v = call % 8, rng.bytes(given_bytes(name)), np.zeros(n, np.uint16)
        indices = 256 * np.arange(members)[:, None] + 32 * word + lanes
        v[places[indices]] = chunk
        machine.restore(start)
        machine.write(RAM_START, 2 * v.tobytes() + given)
        with pytest.raises(Halted, match="endless loop"):
            machine.call(decoding.function, 0, RAM_START, RAM_START + 4 * n, 0, word)
        cells = machine.read(machine.register("sp") + FIRST_PLANE, 8 * members * PLANES)
        bits = np.unpackbits(np.frombuffer(cells, np.uint8), bitorder="little")
        planes = bits.reshape(2, members, PLANES, 32)[:, :, -decoding.width :]
        found = 2 ** np.arange(decoding.width) @ planes

        x = chunk if core == "m4" else (chunk * Q >> 16) * pow(scale(decoding.ring), -1, Q)
        if name == "rec":
            hints = unpack(given, 2)[indices]
            public = np.vstack([2 * hints[:3] + hints[3], hints[3]]) / 8
        else:
            public = ((Q * unpack(given, 3)[indices] + 4) // 8 + Q // 2) / Q
        exact = circle * np.array([public - x % Q / Q, -x % Q / Q])
        errors.append(((found - exact + circle / 2) % circle - circle / 2).reshape(2, -1))
    return np.hstack(errors)


@each_kernel_and_in_ci(("m4", "rec"))
def test_no_rounding_of_any_shares_reaches_across_the_threshold(core, name):
    members, circle = DECODINGS[name].members, 2 ** DECODINGS[name].width
    errors = rounding_errors(core, name)
    # A ones' complement distance is measured from -1/2, and is 1/2 short. The margin is for the
    # compressed coefficients that did not meet each halfword, whose factor is rounded too.
    worst = max(abs(errors.min(axis=1).sum() + 0.5), abs(errors.max(axis=1).sum() + 0.5)) + 0.001
    # The sums on either side of the model's threshold, in circles. Rec's are even.
    near, far = {
        "rec": ((8 * Q - 2) / (8 * Q), 1),
        "decode1024": ((Q - 1) / Q, 1),
        "decode512": ((Q // 2 - 1) / Q, Q // 2 / Q),
    }[name]
    threshold = members * circle // 4 - (members - 1) - 2**SLACK_BITS
    assert math.floor(near * circle + members * (worst - 0.5)) < threshold
    assert math.ceil(far * circle - members * (worst + 0.5)) >= threshold


@pytest.mark.parametrize("name", DECODINGS)
def test_the_header_gives_the_random_words_that_are_read_and_the_stack(name):
    decoding = DECODINGS[name]
    words = f"RING_MASKED_{'REC' if name == 'rec' else 'DECODE'}_WORDS"
    stack_bytes = max(COSTS[core, name][1] for core in WAIT_STATES)
    claim = f"{words} == {RANDOM_WORDS[name]} && RING_MASKED_STACK_BYTES >= {stack_bytes}"
    options = [f"-DRING_N={decoding.ring.n}", f"-I{FIRMWARE / 'common'}", "-fsyntax-only", "-xc"]
    text = f'#include "ring_masked.h"\n_Static_assert({claim}, "");'
    subprocess.run(["arm-none-eabi-gcc", *options, "-"], input=text, text=True, check=True)
    code = source("m4").read_text().split(f"RING_N == {decoding.ring.n}")[1]
    gates = code.split(f"{decoding.function}:")[1].split("Gates on")[1].split("Share 0")[0]
    offsets = [int(offset) for offset in re.findall(r"\[r0, #(\d+)", gates)]
    assert sorted(offsets) == list(range(0, 4 * RANDOM_WORDS[name], 4))


@each_kernel
def test_cost_is_exact_and_the_same_for_any_input(core, name):
    rng, decoding = np.random.default_rng(1), DECODINGS[name]
    code_bytes = kernels_of(core, decoding.ring.n).program.symbol(decoding.function).size
    for limit in 1, Q:
        shares = rng.integers(0, limit, (2, decoding.ring.n))
        _, calls = masked(core, name, shares, rng.bytes(given_bytes(name)), rng)
        ((cycles, stack_bytes),) = {(call.cycles, call.stack_bytes) for call in calls}
        assert (8 * cycles, stack_bytes, code_bytes) == COSTS[core, name]


@each_kernel
def test_no_share_or_mask_stays_in_a_register_or_on_the_stack(core, name):
    decoding = DECODINGS[name]
    machine = kernels_of(core, decoding.ring.n).machine
    out, given, v, random = (RAM_START + offset for offset in (0, 64, 1024, 5120))
    tracker = SecretTracker(machine)
    tracker.mark(v, 5120, Origin.INPUT)
    with machine.observe(tracker):
        used = machine.call(decoding.function, out, v, given, random, 7).stack_bytes
    assert tracker.origins(out + 28, 4).all()
    assert not tracker.origins(machine.stack_top - used - 8, used + 8).any()
    assert not tracker.secret_registers()


def harness_of(core, name, text=None):
    """The M0's coefficients are fractions of 2^16, so their shares add up modulo that."""
    decoding = DECODINGS[name]
    n, modulus = decoding.ring.n, Q if core == "m4" else 2**16
    Path("masked.S").write_text(text or source(core).read_text())
    link_to(Path("masked.elf"), core, ["masked.S"], n=n)
    Path("masked.toml").write_text(f"""
        elf = "masked.elf"
        chip = "{BOARD_OF[core].chip.name}"
        function = "{decoding.function}"
        arguments = [
          {{role = "output", bytes = 32, shares = 2}},
          {{role = "secret", bytes = {2 * n}, shares = 2, modulus = {modulus}, width = 2}},
          {{role = "public", bytes = {given_bytes(name)}}},
          {{role = "random", bytes = {4 * RANDOM_WORDS[name]}}},
          {{value = 5}},
        ]""")
    return "masked.toml"


@each_kernel_and_in_ci(("m0", "decode512"), ("m4", "decode512"))
def test_ct_finds_nothing(core, name):
    run = api.ct(harness=harness_of(core, name), seed=1, samples=50)
    assert run.status == "passed"
    assert not any(result.open_findings for result in run.results)


@each_kernel_and_in_ci(("m4", "rec"), ("m0", "decode512"))
def test_no_leak_is_detected(core, name):
    assert power(harness_of(core, name)).verdict == "none-detected"


@pytest.mark.full
@each_kernel
@pytest.mark.parametrize("model", ["pipeline", "pipeline-strict"])
def test_no_leak_is_detected_in_100_000_traces(core, name, model):
    report = api.tvla(harness=harness_of(core, name), traces=100_000, model=model, seed=1)
    assert report.verdict == "none-detected"


@each_kernel_and_in_ci(("m4", "decode512"))
def test_it_leaks_at_once_with_the_masks_off(core, name):
    (result,) = power(harness_of(core, name), masks_off=True, traces=128).results
    assert result.verdict == "leak"


@pytest.mark.full
@each_kernel
def test_without_a_separator_the_lab_names_that_line(core, name):
    text = source(core).read_text()
    # The last separator of a function parts the result's shares on their way to memory.
    ends = [found.end() for found in re.finditer(r"\.size ring_masked", text)]
    end = ends[["decode512", "decode1024", "rec"].index(name)]
    broken, terms, line = without_separator(text, text[:end].count("separates:") - 1)
    (result,) = power(harness_of(core, name, broken), traces=4096).results
    assert result.verdict == "leak"
    assert {cause.place.line for cause in result.causes} == {line}
    assert {cause.term for cause in result.causes} <= set(terms)
