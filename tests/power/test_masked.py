"""A small masked scheme passes, and no fault planted in it hides behind what is set aside."""

import shutil
from functools import cache
from pathlib import Path

import pytest

from hopelab.api import Campaign, Statistic, assess_stored, run_campaign
from hopelab.errors import InputError
from hopelab.firmware.folders import find_scheme
from hopelab.hil.bench import Bench
from hopelab.hil.secrets.class_rules import RULES, make_classes
from hopelab.hil.secrets.marks import Marks, marks_for, read_marks
from hopelab.results.commands import Terms
from hopelab.results.compare import compare
from hopelab.results.snapshot import RunSnapshot
from support import records
from support.cli import hopelab_json
from support.folders import copy
from support.shared import REPOSITORY
from support.timing import check, source_line

TINY = REPOSITORY / "tests/power/tiny-masked"
MARKS_FILE = TINY.with_name("tiny-masked.ct.toml")
MARKS = read_marks(MARKS_FILE)
COARSE = Statistic(effect=1.3)  # which 800 traces can rule out, by every rule

KEY = ("/* before the comparison */", "sink = -(joined(key->s) & 1);")
MESSAGE = (
    "/* beside a public difference */",
    "^ half_of_parity(m.at[0]); sink ^= half_of_parity(m.at[1])",
)
RESULT = ("/* after the comparison */", "sink = joined(same);")
PARTIAL = ("/* before the comparison */", "sink = -(uint32_t)((joined(same) & 255) == 255);")
IN_A_RETRY = ("/* on a retry */", "sink = -(joined(key->s) & 1);")
IN_A_RARE_RETRY = ("/* on a retry */", "if (r[0] % 1024 == 3) sink = joined(key->s);")
SLOW = ("/* before the comparison */", 'if (joined(key->s) & 1) __asm__ volatile("nop; nop; nop");')
SLOW_UNDER_SOME_MASKS = (SLOW[0], "if (r[0] % 16 == 5 && joined(key->s) & 1) sink = sink + sink;")
# Both ways are as long, and the shares meet only in the flags.
BALANCED = (
    "/* after the comparison */",
    '__asm__ volatile("movs r3, #0; cmp %0, %1; beq 1f; nop; b 2f; 1: mvns r3, r3; nop; 2: nop"'
    ':: "l"(same.at[0]), "l"(same.at[1]) : "r3", "cc");',
)
PICKED_BY_A_MASK = (
    "/* before the comparison */",
    "volatile uint32_t t[32]; for (int i = 0; i < 32; i++) t[i] = 0; t[9] = joined(key->s);"
    'if (t[r[1] % 32] & 1) __asm__ volatile("nop; nop; nop");',
)
INLINED = ("OWN_FUNCTION static void draw_masks", "static inline void draw_masks")
CHIP = """
static void from_chip(uint8_t *out, unsigned size) {
    volatile uint32_t *rng = (uint32_t *)0x50060800;
    for (; size; size -= 4, out += 4) {
        while (!(rng[1] & 1)) {}
        *(uint32_t *)out = rng[2];
    }
}
"""
WITH_CHIP = ("static volatile", CHIP + "static volatile")
CHIP_MASKS = (WITH_CHIP, *2 * [("randombytes((uint8_t *)r,", "from_chip((uint8_t *)r,")])


def planted(*faults):
    shutil.rmtree("planted", ignore_errors=True)
    shutil.copy(MARKS_FILE, "planted.ct.toml")
    return copy(TINY, Path("planted").absolute(), *faults)


def open_folder(folder):
    return Bench.default().open("m4", find_scheme(folder))


@cache
def sound():
    return open_folder(TINY)


def tvla(target, rule="fixed-random", traces=800, statistic=COARSE, keep=None, **settings):
    campaign = Campaign("decaps", traces, 1, rule, "masked_decaps", "hamming-weight", **settings)
    return run_campaign(target, campaign, statistic, keep=keep)


@pytest.mark.parametrize("rule", RULES)
def test_sound_masking_passes_though_its_time_varies(rule):
    result = tvla(sound(), rule)
    assert (result.verdict, result.status) == ("none-detected", "passed"), result.message
    assert any("draw_masks" in note and "changes with the masks" in note for note in result.notes)
    assert bool(result.public_differences) == (rule in ("fixed-message", "bhasin"))


@pytest.mark.full
@pytest.mark.parametrize("rule", RULES)
def test_sound_masking_passes_at_the_default_effect(rule):
    assert tvla(sound(), rule, 31_000, Statistic()).verdict == "none-detected"


def test_random_keys_leave_half_the_sensitivity_and_the_result_says_so():
    plain, crossed = (tvla(sound(), r, 400).smallest_effect for r in RULES[:2])
    assert crossed == pytest.approx(2 * plain, rel=0.15)


@pytest.mark.parametrize(
    "fault, leaks, clean",
    [
        (KEY, "fixed-random", []),
        (RESULT, "valid-invalid", ["fixed-random", "bhasin"]),  # which reject in both classes
        (PARTIAL, "bhasin", []),
    ],
)
def test_a_planted_leak_shows(fault, leaks, clean):
    target = open_folder(planted(fault))
    result = tvla(target, leaks, 400)
    assert (result.verdict, result.status) == ("leak", "failed")
    assert [leak.function for leak in result.functions] == ["masked_decaps"]
    assert all(tvla(target, rule).verdict == "none-detected" for rule in clean)


def test_a_leak_in_the_cycle_of_a_public_difference_shows():
    result = tvla(open_folder(planted(MESSAGE)), "fixed-message", 3200)
    assert result.verdict == "leak"
    assert all("sink = " in source_line(Path("planted"), leak) for leak in result.lines)


@pytest.mark.parametrize("fault", [IN_A_RETRY, IN_A_RARE_RETRY])
def test_a_secret_in_code_of_varying_length_bars_a_pass(fault):
    result = tvla(open_folder(planted(fault)), traces=400 if fault == IN_A_RETRY else 2400)
    assert result.verdict == "inconclusive"
    assert "secrets in draw_masks went untested" in result.message


def test_a_sampler_does_not_take_the_rest_of_its_function_out_of_the_test():
    assert tvla(open_folder(planted(INLINED)), traces=400).verdict == "none-detected"
    assert tvla(open_folder(planted(INLINED, KEY)), traces=400).verdict == "leak"


def test_a_branch_on_the_joined_shares_earns_no_pass_though_its_ways_are_as_long():
    result = tvla(open_folder(planted(BALANCED)), "valid-invalid")
    assert (result.verdict, "went untested" in result.message) == ("inconclusive", True)


@pytest.mark.parametrize("rule", ["fixed-random", "valid-invalid"])
def test_keys_that_differ_only_in_their_rejection_secret_earn_no_pass(rule):
    """Such random keys would show the leak too, and it would be taken for public."""
    target = open_folder(
        planted(KEY, RESULT, ("    *(secret_key *)sk =", "secrets[0] = 77; *(secret_key *)sk ="))
    )
    result = tvla(target, rule)
    assert (result.verdict, "same secret" in result.message) == ("inconclusive", True)


@pytest.mark.full
@pytest.mark.parametrize(
    "fault",
    [
        ("randombytes((uint8_t *)r, 13 * 4);", "for (int i = 0; i < 13; i++) r[i] = opaque(0);"),
        (
            "/* before the comparison */",
            "r[1] = r[6] = 0; sink = opaque(m.at[0]) ^ opaque(m.at[1] ^ r[2]) ^ r[2];",
        ),
    ],
)
def test_masks_that_are_constant_or_used_twice_leak(fault):
    assert tvla(open_folder(planted(fault)), traces=1600).verdict == "leak"


def test_masks_from_the_chips_generator_are_masks():
    folder = planted(*CHIP_MASKS)
    first, again = (tvla(open_folder(folder), traces=400) for _ in range(2))
    assert (first.verdict, first.max_t) == ("none-detected", again.max_t), first.message
    for name in ("ct", "timing"):
        assert {each.status for each in check(name, ["m4"], folder, operations=["decaps"])} == {
            "passed"
        }


def test_secrets_from_the_chips_generator_are_fixed_in_the_fixed_class():
    mixed = "uint32_t w[2]; from_chip((uint8_t *)w, 8); coins[0] ^= w[0]; coins[1] ^= w[1];"
    steered = 'if (w[1] & 1) __asm__ volatile("nop; nop; nop"); uint32_t u ='
    for code, name in ((mixed + "uint32_t u =", "tvla"), (mixed + steered, "ct")):
        folder = planted(WITH_CHIP, ("uint32_t u =", code))
        (result,) = check(name, ["m4"], folder, operations=["encaps"])
        assert result.verdict == "leak" if name == "tvla" else result.status == "failed"


def test_a_share_that_keypair_leaves_constant_is_named():
    folder = planted(("refreshed(secrets[1], 0, masks[1])", "{{secrets[1], 0}}"))
    notes = make_classes(open_folder(folder), "decaps", "bhasin", 1, MARKS).notes
    assert any("bytes 12:16" in note for note in notes)


def test_time_that_a_secret_decides_only_under_some_masks_shows():
    folder = planted(SLOW_UNDER_SOME_MASKS)
    timed = check("timing", ["m4"], folder, operations=["decaps"], samples=64)[0]
    assert [f.function for f in timed.open_findings] == ["masked_decaps"]


def test_a_secret_that_only_some_masks_pick_from_a_table_is_tracked():
    (tracked,) = check("ct", ["m4"], planted(PICKED_BY_A_MASK), operations=["decaps"])
    assert {(f.kind, f.function) for f in tracked.open_findings} == {("branch", "masked_decaps")}


def test_at_order_2_masks_that_were_set_aside_bar_a_pass():
    result = tvla(sound(), traces=400, statistic=Statistic(2, effect=2))
    assert result.verdict != "none-detected"


def test_time_and_branches_that_masks_alone_decide_are_no_finding():
    (tracked,) = check("ct", ["m4"], TINY, operations=["decaps"])
    assert tracked.status == "passed"
    assert "draw_masks" in {each.function for each in tracked.declassified}
    timed = check("timing", ["m4"], TINY, operations=["decaps"])
    assert [(each.status, each.max_t) for each in timed] == [("passed", 0)] * 2


def test_a_few_cycles_do_not_hide_in_the_time_that_masks_take():
    folder = planted(SLOW)
    (tracked,) = check("ct", ["m4"], folder, operations=["decaps"])
    assert {(f.kind, f.function) for f in tracked.open_findings} == {("branch", "masked_decaps")}
    timed = check("timing", ["m4"], folder, operations=["decaps"])[0]
    assert [f.function for f in timed.open_findings] == ["masked_decaps"]
    result = tvla(open_folder(folder), traces=64)
    assert (result.verdict, "under the same masks" in result.message) == ("leak", True)


@pytest.mark.parametrize("when", ["!*(uint32_t *)ct", "*(uint32_t *)ct == 0x12345678"])
def test_a_coin_that_decides_an_output_for_some_ciphertext_is_no_mask(when):
    code = f"uint8_t b; randombytes(&b, 1); if ({when}) for (b &= 7; b--;) sink = ++ss[0];"
    (tracked,) = check("ct", ["m4"], planted(("/* at the end */", code)), operations=["decaps"])
    assert ("branch", "crypto_kem_dec") in {(f.kind, f.function) for f in tracked.open_findings}


def test_shares_are_fresh_in_both_classes_and_masks_off_makes_them_zero():
    def made(**options):
        classes = make_classes(sound(), "decaps", "fixed-random", 1, MARKS, **options)
        return classes.inputs(range(4), [0, 0, 1, 1])

    keys = [each["sk"] for each in made()]
    assert len({key[4:8] for key in keys}) == len({key[12:] for key in keys}) == 4
    off = made(masks_off=True)
    assert [each["sk"] for each in off] == [MARKS.key_shares.join(key) for key in keys]
    assert len({each["sk"] for each in off}) == 3
    assert not any(b"".join(each["sk"][4:8] + each["sk"][12:] + each["coins"] for each in off))


def test_masks_of_key_generation_are_told_from_its_secrets():
    classes = make_classes(sound(), "keypair", "fixed-random", 1, MARKS)
    assert (classes.secret, classes.masks[0].start) == ((range(8),), 8)


def test_masks_off_leaks_and_is_a_check_of_its_own():
    command = ["tvla", "--board", "m4", "--scheme", TINY, "--operation", "decaps", "--seed", 1]
    command += ["--function", "masked_decaps", "--traces", 200, "--masks-off"]
    found = hopelab_json(*command, status=1)
    assert (found["verdict"], "--masks-off" in found["reproduce"]) == ("leak", True)
    result = tvla(sound(), traces=200, masks_off=True)
    assert (result.status, "masks off" in result.key) == ("expected-leak", True)


def test_masks_off_never_passes():
    campaign = Campaign("decaps", 400, 1, function="draw_masks", masks_off=True)
    result = run_campaign(sound(), campaign, COARSE)
    assert (result.verdict, "should have leaked" in result.message) == ("inconclusive", True)


def test_kept_traces_give_the_same_verdict_and_count():
    live = tvla(sound(), "fixed-message", keep=Path("kept"))
    for again in (assess_stored(Path("kept"), COARSE), tvla(sound(), "fixed-message", keep="kept")):
        for name in ("verdict", "max_t", "public_differences", "method", "notes"):
            assert getattr(again, name) == getattr(live, name)


@pytest.mark.full
def test_a_claim_gets_every_test_in_the_quick_suite():
    results = check("tvla", ["m4"], TINY)
    assert [result.classes for result in results] == list(RULES)
    # Its C is sound only under the Hamming weight, and a false claim needs no more traces.
    assert (results[0].status, {result.traces for result in results}) == ("failed", {400})


def test_a_baseline_of_other_classes_is_neither_a_pass_nor_a_regression():
    leaky = tvla(sound(), traces=200, masks_off=True)
    clean = leaky.model_copy(update={"functions": (), "exposed": {}})
    for before, after in ((leaky, leaky), (clean, leaky)):
        runs = records.run(before.model_copy(update={"method": ""})), records.run(after)
        comparison = compare(*map(RunSnapshot.of, runs), Terms(file="baseline.json"))
        (change,) = comparison.changes
        assert comparison.verdict not in ("regression", "no-regression")
        assert change.summary == ("was plain classes, now both classes rejected, fresh shares")


def test_bhasins_classes():
    classes = make_classes(sound(), "decaps", "bhasin", 1, MARKS)
    numbers = [n for n, group in enumerate(classes.groups(range(200))) if group < 8]
    noisy = {each["ct"] for each in classes.inputs(numbers, [0] * len(numbers))}
    digits = [[byte >> shift & 15 for byte in ct for shift in (0, 4)] for ct in noisy]
    valid = [max(column, key=column.count) for column in zip(*digits, strict=True)]
    steps = [sum((a - b) % 16 for a, b in zip(each, valid, strict=True)) for each in digits]
    assert steps == [1] * 8


def test_marks_that_misplace_the_shares_are_refused():
    wrong = Marks(shared_in_key=[{"bytes": "0:16", "shares": 2, "reason": "a mistake"}])
    with pytest.raises(InputError, match=r"bytes 0:16 .* another result"):
        make_classes(sound(), "decaps", "fixed-random", 1, wrong)


@pytest.mark.parametrize(
    "old, new, words",
    [
        ('"0:8"', '"0:7"', "7 bytes are not 2 shares"),
        ('"0:8"', '"0:10"', "overlap"),
        ('"8:16"', '"8:18"', "has 16"),
        ("shares = 2", "", "shares is missing"),
        ("shares = 2", "shares = 2\nmodulus = 3329", "both modulus and width"),
        ("bits = 4", "bits = 5", "not whole numbers of 5 bits"),
        ('"8:12"', '"8:13"', "has 12"),
    ],
)
def test_a_mistake_in_the_marks_is_named(old, new, words):
    Path("marks.toml").write_text(MARKS_FILE.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=words):
        marks_for(find_scheme(TINY), named=Path("marks.toml"))


def test_bhasins_test_needs_the_coefficients():
    with pytest.raises(InputError, match=r"add a \[\[coefficients"):
        make_classes(sound(), "decaps", "bhasin", 1)


def test_signed_arithmetic_shares_keep_their_value():
    part = {"bytes": "0:4", "shares": 2, "modulus": 3329, "width": 2, "signed": True}
    marks, sk = Marks(shared_in_key=[part | {"reason": "s"}]), b"\xfe\xff\x01\x00"  # -2 and 1
    again = marks.key_shares.split(sk, lambda size: b"12345678")
    assert again[2:] != bytes(2)
    assert marks.key_shares.join(again) == (3328).to_bytes(4, "little")
