"""Each fault goes into a copy of the real firmware, and the real checks must name it."""

from dataclasses import replace

import pytest

from hopelab.api import Bench, Campaign, run_campaign
from hopelab.results import views
from hopelab.schemes import BUILT_IN
from support.encryption import checked
from support.planted import planted

CPA, CCA = "rlwe-p1-cpa", "rlwe-p1-cca"
MAIN, RING = (f"common/schemes/ring_lwe/{name}.c" for name in ("encryption", "polynomial"))
SLOW = pytest.mark.full

BRANCH_ON_THE_MESSAGE = (
    MAIN,
    "    encrypt_cpa(ct->c, message, pk, coins);",
    "    for (volatile int i = 0; i < message[0]; i++) {}\n"
    "    encrypt_cpa(ct->c, message, pk, coins);",
)
EARLY_REJECTION = (
    MAIN,
    "    bits |= encrypt_again(",
    "    if (!bits)\n        bits |= encrypt_again(",
)
DRAW = "randombytes(coins, sizeof coins))\n        return refuse(ct, sizeof *ct);"
FEW_COINS = (MAIN, DRAW, DRAW + "\n    memset(coins + 8, 0, 12);")
NO_COINS = (MAIN, DRAW, DRAW + "\n    memset(coins, 0, 20);")


def skipping(compared, word):
    """The comparison misses one 16-bit word of c1, c2 or h."""
    anchor, ours, theirs = {
        "c1": ("    uint32_t bits = difference(&expected, &c[0]", "&expected", "&c[0]"),
        "c2": ("    return bits | difference(", "&expected", "&c[1]"),
        "h": ("    return difference(pad", "pad + MESSAGE_BYTES", "ct->confirmation"),
    }[compared]
    copy = f"memcpy((char *)({ours}) + {2 * word}, (const char *)({theirs}) + {2 * word}, 2);"
    return MAIN, anchor, f"    {copy}\n{anchor}"


def fault(name, *row, marks=()):
    return pytest.param(*row, id=name, marks=marks)


@pytest.mark.parametrize(
    ("scheme", "check", "board", "edit", "words"),
    [
        fault(
            "a threshold that is off by one",
            *(CPA, "kat", "host", (RING, "(Q / 4 - v)", "(Q / 4 + 1 - v)")),
            "on the rounding thresholds",
        ),
        fault(
            "a word of q is let through",
            *(CPA, "kat", "host", (RING, "(Q - 1 - p[1].word[i])", "(Q - p[1].word[i])")),
            "accepted an invalid input",
            marks=SLOW,
        ),
        fault(
            "a rejection leaves the message",
            *(CCA, "kat", "host", (MAIN, "words[i] &= ~rejected;", ";")),
            "rejects its input, but does not zero message",
        ),
        fault("no coins", CPA, "interop", "host", NO_COINS, "the same ciphertext twice"),
        fault(
            "a wrong bit is not put down to chance",
            *(CPA, "interop", "host", (MAIN, "RLWE_Q / 2);", "RLWE_Q / 2), c->entry[9] += 3840;")),
            "its ciphertexts do not decrypt",
        ),
        fault(
            "half of c2 is compared",
            *(CCA, "tamper", "m4", (MAIN, "&c[1], sizeof expected", "&c[1], sizeof expected / 2")),
            "accept",
        ),
        fault(
            "h is not compared",
            *(CCA, "tamper", "host", (MAIN, "bits |= encrypt_again", "bits = encrypt_again")),
            "accept",
            marks=SLOW,
        ),
        fault(
            "nothing is rejected",
            *(CCA, "tamper", "m4", (MAIN, "(int)(rejected & 1)", "0")),
            "no failure code",
            marks=SLOW,
        ),
        fault(
            "the last word of c2 is not compared",
            *(CCA, "kat", "host", skipping("c2", 255)),
            "word 511 changed",
            marks=SLOW,
        ),
        fault("few coins", CPA, "randomness", "m4", FEW_COINS, "8 random bytes"),
        fault(
            "a word too many is zeroed",
            *(
                CPA,
                "memory",
                "m4",
                (MAIN, "message, MESSAGE_BYTES);\n    poly", "message, 36);\n    poly"),
            ),
            "writes bytes 32 to 35 of message",
        ),
        fault("no coins are timed", CPA, "benchmark", "host", NO_COINS, "wrong results"),
        fault("a tracked message", CPA, "ct", "m4", BRANCH_ON_THE_MESSAGE, "the message"),
        fault("a timed message", CPA, "timing", "m4", BRANCH_ON_THE_MESSAGE, "cycles", marks=SLOW),
        fault("a timed rejection", CCA, "timing", "m4", EARLY_REJECTION, "cycles"),
        fault(
            "a stack that is not wiped",
            *(CPA, "ct", "m4", (MAIN, "wipe_stack(DECRYPT_DEPTH)", "wipe_stack(64)")),
            "secret bytes on the stack",
            marks=SLOW,
        ),
    ],
)
def test_a_planted_fault(tmp_path, monkeypatch, scheme, check, board, edit, words):
    monkeypatch.setattr("hopelab.hil.checks.tamper.BUDGET_CYCLES", 50_000_000)
    results = checked(scheme, [check], [board], planted(tmp_path, edit))
    failed = [result for result in results if result.status == "failed"]
    assert failed
    assert words in "\n".join(f"{views.outcome(result)} {result}" for result in failed)


@pytest.mark.parametrize(
    ("board", "compared", "word", "first_byte"),
    [
        pytest.param(board, *gap, marks=() if (board, gap[0]) == ("host", "c2") else SLOW)
        for board in ("host", "m4")
        for gap in (("c1", 77, 154), ("c2", 77, 666), ("h", 5, 1066))
    ],
)
def test_tampering_finds_one_word_that_is_not_compared(tmp_path, board, compared, word, first_byte):
    (result,) = checked(CCA, ["tamper"], [board], planted(tmp_path, skipping(compared, word)))
    ((start, stop),) = result.parts[0].accepted_ranges
    assert result.status == "failed"
    assert first_byte <= start < stop <= first_byte + 2


def test_power_traces_that_a_message_lengthens(tmp_path):
    sources = planted(tmp_path, BRANCH_ON_THE_MESSAGE)
    (result,) = checked(CPA, ["tvla"], ["m4"], sources, operations=["encrypt"])
    assert "the time spent in encrypt depends on the secret" in result.message


def test_a_false_claim_to_be_free_of_leaks():
    scheme = BUILT_IN[CPA]
    claiming = replace(scheme.implementations[0], claims_no_power_leak=True)
    with Bench.default().open("m4", replace(scheme, implementations=(claiming,))) as target:
        assert run_campaign(target, Campaign("decrypt", 100, 1)).status == "failed"
