"""`--impl masked` gives the same bytes as ever, from shares and from masks that are fresh."""

import re
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from hopelab import api
from hopelab.chips import BOARDS
from hopelab.emulator import Machine, Program
from hopelab.errors import BenchError, InputError
from hopelab.firmware.build import build_image
from hopelab.hil.bench import Bench
from hopelab.hil.checks.pairs import pairs
from hopelab.hil.lab import Endpoint, Lab
from hopelab.hil.placement import place
from hopelab.hil.plan import SUITES, Plan
from hopelab.hil.subjects.emulated import EmulatedImage
from hopelab.hil.subjects.on_board import BoardOperation
from hopelab.hil.suites import run_plan
from hopelab.schemes import BUILT_IN
from hopelab.schemes.newhope.ring import Q, unpack
from hopelab.schemes.newhope.sampling import chacha20
from hopelab.schemes.newhope.shares import PackedShares
from hopelab.schemes.shares import BooleanShares
from support.chacha import chacha
from support.cli import hopelab
from support.libraries import CT, PK, SK, SS, bare_m4
from support.newhope import NEWHOPES
from support.planted import planted
from support.shared import REPOSITORY

NEWHOPE = BUILT_IN["newhope"]
MASKED = [name for name, scheme in BUILT_IN.items() if "masked" in scheme.impls("m4")]
CORES = ["m0-16k", "m4"]


def results(checks, boards, name="newhope", impls=("masked",), suite="quick", sources=None):
    plan = Plan(replace(SUITES[suite], rounds=3), checks, boards, [BUILT_IN[name]], impls)
    with Lab(Bench.load(sources=sources), seed=1) as lab:
        return list(run_plan(lab, plan))


def stored(target, slot, size):
    return target.machine.read(target.machine.program.symbol(slot).address, size)


@pytest.mark.parametrize("name", ["newhope", "newhope512cpa", "newhope512cca"])
def test_it_gives_the_known_answers_on_both_cores(name):
    assert [r.status for r in results(["kat"], CORES, name)] == ["passed"] * 2


def test_among_all_schemes_it_has_a_nights_rounds_only_with_itself():
    ends = [
        Endpoint("m0", NEWHOPE, "opt"),
        *(Endpoint("m4", NEWHOPE, i) for i in ("opt", "masked")),
    ]

    def rounds(*named):
        suite = Plan(SUITES["nightly"], schemes=named).of(NEWHOPE).suite
        return {(a.impl, b.impl, count) for a, b, count in pairs(ends, suite)}

    usual = {("opt", "opt", 50), ("masked", "masked", 50)}
    assert rounds() == usual | {("opt", "masked", 6), ("masked", "opt", 6)}
    assert rounds(NEWHOPE) == usual | {("opt", "masked", 50), ("masked", "opt", 50)}


def test_an_operation_that_is_only_timed_leaves_no_stale_input_on_the_board():
    with Bench.load().open("m4", NEWHOPE, "masked") as target:
        keys = target.run("keypair").outputs
        reply = target.run("encaps", pk=keys["pk"]).outputs
        inputs = {"sk": keys["sk"], "ct": reply["ct"]}
        for operation, given in (("decaps", inputs), ("keypair", {}), ("decaps", inputs)):
            assert BoardOperation(target, operation).time(given) > 100_000
        assert target.run("decaps", **inputs).outputs["ss"] == reply["ss"]
        BoardOperation(target, "keypair").time({})
        with pytest.raises(InputError, match="needs sk"):
            target.run("decaps", ct=reply["ct"])


@pytest.mark.full
@pytest.mark.parametrize("name", MASKED)
def test_it_passes_the_other_checks_on_both_cores(name):
    found = results(["kat", "interop", "memory", "randomness", "timing", "tamper"], CORES, name)
    # On each core a CCA scheme adds tampering, and the timing of valid against invalid.
    assert [r.status for r in found] == ["passed"] * (16 + 4 * BUILT_IN[name].cca)


@pytest.mark.parametrize("board", CORES)
@pytest.mark.parametrize("name", MASKED)
def test_the_manual_has_its_cycles_and_stack(name, board):
    scheme = BUILT_IN[name]
    with Bench.default().open(board, scheme, "masked") as target:
        found = target.run("decaps", **{part: bytes(scheme.sizes[part]) for part in ("sk", "ct")})
    row = rf"\| `{board}` \| `{name}` \| {found.cycles:,} \| \S+ \| {found.stack_bytes:,} \|"
    assert re.search(row, (REPOSITORY / "docs/masking.md").read_text())


def test_it_is_sound_in_memory_and_agrees_with_itself():
    found = results(["memory", "interop"], ["m4"], "newhope512cpa")
    assert [r.status for r in found] == ["passed"] * 2


def test_masks_do_not_count_as_the_randomness_of_a_weak_key(tmp_path):
    old = "    failed |= randombytes(z.bytes, 32);\n"
    sources = planted(tmp_path, ("common/schemes/newhope.c", old, old + "wipe(z.bytes, 28);"))
    (found,) = results(["randomness"], ["m4"], sources=sources)
    assert [e.bits for e in found.entropies if "decrypts" in e.of] == [32]


@pytest.mark.parametrize("board", CORES)
def test_the_masks_are_chacha8_and_go_on_from_call_to_call(board):
    machine = Machine(
        BOARDS[board], Program.load(build_image(BOARDS[board], NEWHOPE, "masked").elf)
    )
    stream = machine.program.symbol("lab_key").address

    def drawn(key):
        machine.write(stream, b"expand 32-byte k" + key + bytes(16))
        machine.call("mask_stream_draw", stream, stream + 64, 1)
        machine.call("mask_stream_draw", stream, stream + 128, 3)
        return machine.read(stream + 64, 256)

    key = Random(1).randbytes(32)
    assert chacha(key, bytes(8), 256, rounds=20) == chacha20(key, bytes(8), 256)
    assert drawn(key) == chacha(key, bytes(8), 256, rounds=8)
    # The first test vector of draft-strombergson-chacha-test-vectors, for 256 bits and 8 rounds.
    assert drawn(bytes(32)).hex().startswith("3e00ef2f895f40d67f5bb8e81f09a5a1")


@pytest.mark.parametrize("board", CORES)
def test_the_same_key_and_secret_lie_in_new_shares_every_time(board):
    coins, keys, secrets = bytes(range(64)), set(), set()
    pk, sk = NEWHOPE.model.keypair(coins)
    ct, ss = NEWHOPE.model.encaps(pk, coins[:32])
    with Bench.default().open(board, NEWHOPE, "masked") as target:
        for masks in (b"a" * 32, b"b" * 32):
            assert target.run("keypair", coins + masks).outputs == {"pk": pk, "sk": sk}
            shares = stored(target, "lab_key", 2 * len(sk))
            expected = np.frombuffer(chacha(masks, bytes(8), 4096, rounds=8), "<u4") % Q
            assert np.array_equal(unpack(shares[len(sk) :]), expected)
            for given in (None, shares, sk):  # the board's own twice, and then the lab's
                assert target.run("decaps", ct=ct, sk=given).outputs == {"ss": ss}
                keys.add(stored(target, "lab_key", len(sk)))
                secrets.add(stored(target, "lab_small", 32))
    assert (len(keys - {sk}), len(secrets - {ss})) == (4, 6)


@pytest.mark.parametrize(
    ("name", "kernel", "words"), [("newhope", "rec", 148), ("newhope512cpa", "decode", 60)]
)
def test_each_mask_of_the_stream_serves_once(name, kernel, words):
    scheme, seed = BUILT_IN[name], bytes(range(32))
    image = EmulatedImage(build_image(BOARDS["m4"], scheme, "masked"), 1, 10**7)
    stream, machine = chacha(seed, bytes(8), 8192, rounds=8), image.machine
    image.begin("decaps", seed, sk=bytes(scheme.sizes["sk"]), ct=bytes(scheme.sizes["ct"]))
    size = 4 * words
    for word in range(8):
        assert image.continue_to(image.program.entry(f"ring_masked_{kernel}"))
        assert machine.read(machine.register("r3"), size) == stream[word * size :][:size]
    assert image.continue_to(image.program.entry("keccak_masked_expand"))
    capacity = [machine.read(machine.register("r0") + at, 16) for at in (184, 384)]
    assert capacity[0] == capacity[1]
    assert stream.index(capacity[0]) >= 8 * size + 184


def test_a_failing_rng_stops_decapsulation():
    with Bench.default().open("m4", NEWHOPE, "masked") as target:
        target.run("keypair")
        pulses = target.machine.trigger_pulses
        target.machine.break_rng("stuck")
        with pytest.raises(BenchError, match="RNG failed a health check"):
            target.run("decaps", ct=bytes(2048))
        assert target.machine.trigger_pulses == pulses


@pytest.mark.parametrize("name", ["newhope", "newhope512cpa", "newhope512cca"])
def test_the_library_works_in_shares_and_leaves_nothing_if_a_draw_fails(name):
    scheme, prefix = BUILT_IN[name], f"{name}_masked"
    machine, fail_draw = bare_m4(scheme, "masked")
    sizes = scheme.stored_sizes("decaps", "masked")
    assert machine.call(f"{prefix}_keypair", PK, SK).r0 == 0
    assert machine.call(f"{prefix}_encaps", CT, SS, PK).r0 == 0
    ss = machine.read(SS, 32)
    assert machine.call(f"{prefix}_decaps", SS, CT, SK).r0 == 0
    assert BooleanShares().join(machine.read(SS, 64)) == ss != machine.read(SS, 32)
    worked = machine.snapshot()

    fail_draw(1)
    assert machine.call(f"{prefix}_decaps", SS, CT, SK).r0 != 0
    assert not any(machine.read(SS, 64))
    for draw in range(scheme.drawn_bytes("keypair", "masked") // 32):
        machine.restore(worked)
        fail_draw(draw + 1)
        assert machine.call(f"{prefix}_keypair", PK, SK).r0 != 0
        assert not any(machine.read(PK, sizes["pk"]) + machine.read(SK, sizes["sk"]))


def test_the_header_says_what_is_not_masked(tmp_path):
    hopelab("build", "--board", "m4", "--scheme", "newhope", "--impl", "masked", "--out", tmp_path)
    header = (tmp_path / "m4/newhope-masked/newhope_masked.h").read_text()
    assert "KEY GENERATION AND ENCAPSULATION ARE NOT MASKED" in header.replace("\n *", "")
    assert "NEWHOPE_MASKED_SECRET_KEY_BYTES 3584\n" in header
    assert "NEWHOPE_MASKED_SECRET_SHARES_BYTES 64\n" in header
    assert "newhope_masked_decaps(newhope_masked_secret_shares *ss" in header


@pytest.mark.parametrize("shares", [PackedShares(), BooleanShares()])
def test_shares_join_to_their_value(shares):
    random = Random(2)
    _, sk = BUILT_IN["newhope512cpa"].model.keypair(random.randbytes(32))
    assert shares.split(sk, bytes) == sk + bytes(len(sk))
    split = shares.split(sk, random.randbytes)
    assert shares.join(split) == sk
    assert sk not in split


@pytest.mark.parametrize(("suite", "impls"), [("quick", []), ("nightly", ["masked"])])
def test_only_the_nightly_suite_runs_it_unasked(suite, impls):
    found = results(["kat"], ["m4"], "newhope512cpa", (), suite)
    assert [r.subject.impl for r in found] == ["opt", "ref", *impls]


@pytest.mark.full
@pytest.mark.parametrize("name", NEWHOPES)
def test_the_nightly_suite_has_every_scheme_on_both_cores(name):
    with Lab(Bench.default(), seed=1) as lab:
        placed = place(lab, BUILT_IN[name], (), (), every_impl=True, suite=SUITES["nightly"])
        boards = [lab.bench.board(each.board) for each in placed.endpoints if each.impl == "masked"]
    assert sorted(board.platform for board in boards) == ["m0", "m4"]


@pytest.mark.parametrize(
    ("board", "name", "words"),
    [
        ("host", "newhope", 'no implementation "masked" for host; choose from ref'),
        ("m0", "newhope", r"newhope \(masked\) does not fit an stm32f051: .* short of RAM"),
    ],
)
def test_what_cannot_be_masked_says_why(board, name, words):
    with pytest.raises(api.InputError, match=words):
        Bench.default().open(board, BUILT_IN[name], "masked")
