"""Campaigns on the real images, on virtual boards."""

import itertools
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import zarr
from scipy.stats import ttest_ind
from zarr.storage import LocalStore

from hopelab.api import Campaign, Statistic, assess_stored, run_campaign
from hopelab.capture import store
from hopelab.emulator import Program
from hopelab.errors import InputError
from hopelab.firmware.build import FIRMWARE_DIR
from hopelab.hil.bench import Bench
from hopelab.hil.secrets.class_rules import rules_for
from hopelab.schemes import BUILT_IN
from support.newhope import NEWHOPES

LEAKAGE_MODELS = ["pipeline", "hamming-weight", "hamming-distance"]


@cache
def target(board="m4", scheme="newhope", impl="opt"):
    return Bench.default().open(board, BUILT_IN[scheme], impl)


def essence(result):
    return result.model_dump(exclude={"seconds", "reproduce", "status", "claims_no_leak"})


def planted(old, new, file):
    shutil.copytree(FIRMWARE_DIR, "firmware", ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    path = Path("firmware", file)
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    return Bench.default(Path("firmware").absolute()).open("m4", BUILT_IN["newhope"], "opt")


@pytest.mark.parametrize("board", ["m0", "m4"])
def test_unmasked_decaps_leaks_and_the_result_says_where(board):
    result = run_campaign(target(board), Campaign("decaps", 400, seed=1))
    assert (result.verdict, result.status) == ("leak", "expected-leak")
    assert [control.behaved for control in result.controls] == [True, True]
    assert result.subject.conditions.origin == "simulated"
    assert result.traces_to_detect < 400
    assert result.functions[0].max_t == result.lines[0].max_t == result.max_t
    assert sum(leak.leaking_samples for leak in result.functions) == result.leaking_samples
    names = [leak.function for leak in result.functions]
    assert "ring_inverse_ntt" in names
    assert set(names) <= {f.name for f in Program.load(target(board).image.elf).functions}
    assert all(leak.file and leak.line for leak in result.lines)


@pytest.mark.full
@pytest.mark.parametrize("board", ["m0-16k", "m4"])
@pytest.mark.parametrize("scheme", NEWHOPES)
def test_every_operation_of_every_scheme_by_every_rule(scheme, board):
    for operation in BUILT_IN[scheme].operations:
        for rule in rules_for(BUILT_IN[scheme], operation):
            result = run_campaign(target(board, scheme), Campaign(operation, 64, 1, rule))
            assert (result.status, bool(result.functions)) == ("expected-leak", True), result.key
            assert "differ in length" not in result.message, result.key


def test_the_seed_decides_the_result():
    first, again, other = (run_campaign(target(), Campaign("decaps", 64, s)) for s in (1, 1, 2))
    assert essence(first) == essence(again)
    assert first.max_t != other.max_t


def test_kept_traces_give_scipys_t_and_the_same_verdict_again():
    result = run_campaign(target(), Campaign("decaps", 100, seed=3), keep=Path("kept"))
    kept = store.read(Path("kept"))
    traces, labels = kept.read(slice(0, 100)).astype(np.float64), kept.fields["labels"][:]
    expected = ttest_ind(traces[labels == 0], traces[labels == 1], equal_var=False).statistic
    assert result.max_t == pytest.approx(np.abs(expected).max(), abs=1e-9)
    assert essence(assess_stored(Path("kept"), Statistic())) == essence(result) | {
        "variant": "kept",
        "exposed": None,  # tracking needs the image, and so does naming the terms
        "bystanders": (),
        "causes": (),
    }
    assert len(np.unique(kept.fields["sk"][:], axis=0)) == 1 + labels.sum()
    with pytest.raises(InputError, match="its seed is 3, not 4"):
        run_campaign(target(), Campaign("decaps", 100, seed=4), keep=Path("kept"))
    zarr.open_array("kept/per_sample/pcs", mode="r+")[result.peak[0]] = 2
    with pytest.raises(InputError, match="damaged: it has no place for 0x2"):
        assess_stored(Path("kept"), Statistic())


@pytest.mark.parametrize("step", [9, pytest.param(1, marks=pytest.mark.full)])
def test_a_campaign_cut_off_at_any_write_resumes_to_the_same_result(step, monkeypatch):
    campaign = Campaign("masked", 560, seed=15)
    expected = essence(run_campaign(target(), campaign))
    real_write = LocalStore.set

    for last_write in itertools.count(0, step):
        writes = iter(range(last_write))

        async def write(*arguments, writes=writes):
            if next(writes, None) is None:
                raise OSError(28, "No space left on device")
            await real_write(*arguments)

        folder = Path(f"kept-{last_write}")
        with monkeypatch.context() as patch:
            patch.setattr(LocalStore, "set", write)
            try:
                run_campaign(target(), campaign, keep=folder)
                break
            except InputError as error:
                assert "No space left" in str(error)
        assert essence(run_campaign(target(), campaign, keep=folder)) == expected
        assert essence(assess_stored(folder, Statistic()))["progress"] == expected["progress"]
    assert last_write > 20


@pytest.mark.parametrize("model", LEAKAGE_MODELS)
@pytest.mark.parametrize("board", [pytest.param("m0", marks=pytest.mark.full), "m4"])
@pytest.mark.parametrize("control, passes, fails", [("masked", 1, (2,)), ("split", 2, (2, 6))])
def test_a_masked_gadget_fails_only_the_stronger_test(board, model, control, passes, fails):
    campaign = Campaign(control, 7600, seed=5, model=model)
    assert run_campaign(target(board), campaign, Statistic(passes)).verdict == "none-detected"
    found = run_campaign(target(board), campaign, Statistic(*fails))
    assert (found.verdict, found.functions[0].function) == ("leak", f"control_power_{control}")


def test_a_blind_scope_makes_the_run_invalid():
    result = run_campaign(target(), Campaign("masked", 256, seed=6, noise=1000))
    assert (result.verdict, result.status) == ("invalid", "failed")


def test_one_function_and_its_callees():
    result = run_campaign(target(), Campaign("decaps", 64, 7, function="ring_inverse_ntt"))
    assert result.verdict == "leak"
    assert "ring_rec" not in {place.function for place in result.curve.places}
    with pytest.raises(InputError, match="never calls"):
        run_campaign(target(), Campaign("decaps", 64, 7, function="ring_ntt"))
    with pytest.raises(InputError, match="did you mean ring_inverse_ntt"):
        run_campaign(target(), Campaign("decaps", 64, 7, function="ring_inverse_nt"))


@pytest.mark.parametrize("operation", ["keypair", "encaps"])
def test_the_public_seed_is_held_fixed_so_lengths_agree(operation):
    result = run_campaign(target(), Campaign(operation, 48, seed=8, noise=0))
    assert (result.verdict, result.set_aside_samples, result.notes) == ("leak", 0, ())


def test_a_length_that_varies_for_a_public_reason_narrows_the_test():
    nist = target(scheme="newhope512cpa", impl="ref")
    result = run_campaign(nist, Campaign("keypair", 64, seed=9), keep=Path("kept"))
    assert result.verdict == "leak"
    assert "differ in length" not in result.message
    assert "fixed length" in result.notes[-1]
    assert "ring_reject" in result.notes[-1]
    assert "ring_ntt" in [leak.function for leak in result.functions]
    assert "ring_reject" not in [leak.function for leak in result.functions]
    assert essence(assess_stored(Path("kept"), Statistic())) == essence(result) | {
        "variant": "kept",
        "exposed": None,  # tracking needs the image, and so does naming the terms
        "bystanders": (),
        "causes": (),
    }


@pytest.mark.parametrize("model", LEAKAGE_MODELS)
@pytest.mark.parametrize("rule", ["valid-invalid", "fixed-message"])
def test_fixed_key_tests_set_aside_what_is_public(rule, model):
    campaign = Campaign("decaps", 48, seed=13, classes=rule, model=model, noise=0)
    result = run_campaign(target(scheme="newhope512cca"), campaign)
    assert result.verdict == "leak"
    assert 0 < result.set_aside_samples < result.samples
    assert result.curve.set_aside().sum() == result.set_aside_samples
    assert all(control.threshold >= 4.5 for control in result.controls)
    assert f"{result.set_aside_samples:,} samples depend on public data" in result.notes[0]


def test_a_public_input_that_varies_would_show_but_is_set_aside():
    """The hash of the ciphertext differs between these classes, and is no secret."""
    cca = target(scheme="newhope512cca")
    campaign = Campaign("decaps", 64, seed=14, classes="fixed-message", function="nist_hash")
    result = run_campaign(cca, campaign, keep=Path("kept"))
    kept = store.read(Path("kept"))
    public = kept.per_sample["tested_until"] == 0
    traces, labels = kept.read(slice(0, 64))[:, public], kept.fields["labels"][:]
    t = ttest_ind(traces[labels == 0], traces[labels == 1], equal_var=False).statistic
    assert np.count_nonzero(np.abs(t) > 8) > 100
    assert not result.curve.t()[public].any()
    assert result.set_aside_samples == public.sum() > result.samples / 2
    assert result.verdict == "leak"  # the same function then hashes the key


def test_the_chips_generator_is_a_secret_too():
    result = run_campaign(target(impl="rng"), Campaign("encaps", 64, seed=10))
    assert "ring_ntt" in [leak.function for leak in result.functions]


def test_a_length_that_depends_on_the_secret_is_a_finding():
    start = "    poly v[KEM_SHARES];\n"
    branch = 'if (sk->bytes[0] & 1) __asm__ volatile("nop; nop; nop; nop");\n'
    leaky = planted(start, start + branch, "common/schemes/newhope.c")
    result = run_campaign(leaky, Campaign("decaps", 16, seed=11))
    assert result.verdict == "leak"
    assert "differ in length" in result.message
    assert "decaps depends on the secret" in result.message


def test_a_board_without_a_scope_is_not_measured():
    result = run_campaign(target("host", impl="ref"), Campaign("decaps", 400, seed=12))
    assert (result.kind, result.status) == ("problem", "not-measured")
