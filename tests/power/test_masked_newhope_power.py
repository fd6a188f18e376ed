"""The whole of masked NewHope's decapsulation under the default model."""

from dataclasses import replace

import pytest

from hopelab.api import Bench, Campaign, run_campaign
from hopelab.firmware.build import FIRMWARE_DIR
from hopelab.hil.acquisition.virtual import VirtualRecorder
from hopelab.hil.checks.power.statistic import Statistic
from hopelab.hil.lab import Lab
from hopelab.hil.plan import Plan
from hopelab.hil.secrets.class_rules import make_classes, rules_for
from hopelab.hil.suites import run_plan
from hopelab.schemes import BUILT_IN
from hopelab.schemes.newhope.shares import PackedShares
from support.masked import without_separator
from support.planted import planted
from support.timing import check

SMALLEST, CCA = "newhope512cpa", "newhope512cca"
MASKED = [name for name, scheme in BUILT_IN.items() if "masked" in scheme.impls("m4")]


def target(board="m4", name=SMALLEST, sources=None):
    return Bench.default(sources).open(board, BUILT_IN[name], "masked")


def test_shares_and_masks_are_new_in_every_trace_of_the_fixed_class():
    classes = make_classes(target(), "decaps", "fixed-random", seed=1)
    traces = classes.inputs(range(8), [0] * 8)
    assert len({each["sk"] for each in traces}) == len({each["coins"] for each in traces}) == 8
    assert {PackedShares().join(each["sk"]) for each in traces} == {classes.fixed["sk"]}


@pytest.mark.parametrize("board", ["m0-16k", "m4"])
@pytest.mark.parametrize("name", [SMALLEST, pytest.param(CCA, marks=pytest.mark.full)])
def test_traces_run_in_lock_step_and_leak_with_masks_off(name, board):
    opened, campaign = target(board, name), Campaign("decaps", 64, 1, masks_off=True)
    assert VirtualRecorder.on_board(opened, campaign).lock_step()
    result = run_campaign(opened, campaign)
    assert (result.verdict, result.status) == ("leak", "expected-leak")


def test_a_run_passes_it_with_no_sample_set_aside():
    (result,) = check("tvla", ["m4"], SMALLEST, ["masked"])
    assert (result.verdict, result.status, result.claims_no_leak) == (
        "none-detected",
        "passed",
        True,
    )
    assert not result.notes
    assert result.exposed == {"ring_mul_packed_pair": 2 * 896}  # it loads the shares


def test_code_that_claims_nothing_and_shows_nothing_gets_enough_traces_to_pass():
    scheme = BUILT_IN[SMALLEST]
    modest = replace(scheme.implementation("masked"), claims_no_power_leak=False)
    plan = Plan(checks=["tvla"], boards=["m4"], impls=["masked"])
    with Lab(Bench.default(), seed=1) as lab:
        (result,) = run_plan(
            lab, replace(plan, schemes=[replace(scheme, implementations=(modest,))])
        )
    assert (result.status, result.traces, result.claims_no_leak) == ("passed", 8_000, False)


def test_a_stream_that_ignores_its_seed_fails(tmp_path):
    old = "sizeof stream->key) == 0"
    edit = ("common/masked/mask_stream.c", old, "0) == 0")
    result = run_campaign(target(sources=planted(tmp_path, edit)), Campaign("decaps", 400, 1))
    assert (result.verdict, result.status) == ("leak", "failed")


def test_encapsulation_claims_nothing():
    result = run_campaign(target(), Campaign("encaps", 64, 1))
    assert (result.verdict, result.status) == ("leak", "expected-leak")


@pytest.mark.parametrize(
    ("name", "file", "function"),
    [
        (SMALLEST, "m4/masked/ring_masked.S", "ring_masked_decode"),
        pytest.param(CCA, "m4/masked/cca_masked.S", "masked_select", marks=pytest.mark.full),
    ],
)
def test_without_one_separator_the_lab_names_that_line(tmp_path, name, file, function):
    text = (FIRMWARE_DIR / file).read_text()
    last = text[: text.index(f".size {function},")].count("separates:") - 1
    broken, terms, line = without_separator(text, last)
    sources = planted(tmp_path, (file, text, broken))
    # With so large an effect the wires are tested too, which finds a secret of average weight.
    campaign, statistic = Campaign("decaps", 256, 1), Statistic(effect=1.5)
    result = run_campaign(target("m4", name, sources), campaign, statistic)
    assert (result.verdict, result.status) == ("leak", "failed")
    assert {(cause.place.function, cause.place.line) for cause in result.causes} == {
        (function, line)
    }
    assert {cause.term for cause in result.causes} <= set(terms)


@pytest.mark.full
@pytest.mark.parametrize("board", ["m0-16k", "m4"])
@pytest.mark.parametrize(
    ("name", "rule"), [(x, rule) for x in MASKED for rule in rules_for(BUILT_IN[x], "decaps")]
)
def test_nothing_shows_in_100_000_traces(name, rule, board):
    result = run_campaign(target(board, name), Campaign("decaps", 100_000, 1, rule))
    assert result.verdict == "none-detected"
    assert rule != "fixed-random" or not result.set_aside_samples


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "board"), [("newhope", "m0-16k"), ("newhope", "m4"), ("newhope1024cca", "m4")]
)
def test_nothing_shows_in_a_million_traces(name, board):
    result = run_campaign(target(board, name), Campaign("decaps", 1_000_000, 1))
    assert (result.verdict, result.set_aside_samples) == ("none-detected", 0)
