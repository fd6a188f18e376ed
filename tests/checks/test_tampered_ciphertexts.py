"""A CCA scheme's rejection fails in each way that it can be wrong, and passes when right."""

from itertools import pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hopelab.errors import InputError
from hopelab.hil.checks.tamper.changes import spread
from support.cli import hopelab
from support.folders import TINY_CCA, TOY_LWE, check, copy
from support.planted import planted

COMPARE = "difference |= expected[i] ^ received[i];"
SELECT = "secret[i] ^= rejected & (secret[i] ^ key.z[i]);"
UNHASHED = ("sha3_256(ss, both, sizeof both);", "memcpy(ss, both, 32);")
COMPARES_A_COPY = ("*received = ct", "*received = (const uint8_t *)&c")
EXPLICIT = (SELECT, "if (rejected) return -1;")
ONE_SEED = (
    ("SECRETKEYBYTES 192", "SECRETKEYBYTES 32"),
    ("memcpy(sk, &key, sizeof key);", "memcpy(sk, coins, 32);"),
    (
        "memcpy(&key, sk, sizeof key);",
        "uint8_t seeds[96]; shake256(seeds, 96, sk, 32); expand_key(&key, seeds);",
    ),
)
MODULO_Q = (
    "difference |= !!((again.u.at[i % N] - c.u.at[i % N]) % 3329)"
    " | !!(again.v.at[i % N] - c.v.at[i % N]);"
)
# A change of these bytes moves a coefficient of u by 256 or more, and mostly breaks decryption.
SKIPS_HIGH_BYTES = (COMPARE, f"if (i != 17 && i != 19) {COMPARE}")


def tamper(tmp_path, *edits, board="m4"):
    return check("tamper", copy(TINY_CCA, tmp_path / "tiny", *edits), board)


@pytest.mark.parametrize(
    ("edits", "board", "said"),
    [
        ((), "m0", "128 of the ciphertext's 128 bytes (100%)"),
        ((), "host", "the changes came before decryption"),
        ((COMPARES_A_COPY,), "m4", "(100%)"),
        ((EXPLICIT,), "m4", "it rejects with a failure code"),
        ((EXPLICIT,), "host", "it rejects with a failure code"),
        (ONE_SEED, "m4", "the key is one seed, and no rejection secret can be told apart"),
        (ONE_SEED, "host", "the key is one seed"),
    ],
)
def test_right_code_passes(tmp_path, edits, board, said):
    status, words = tamper(tmp_path, *edits, board=board)
    assert (status, said in words) == ("passed", True), words


@pytest.mark.parametrize(
    ("edits", "said"),
    [
        ([SKIPS_HIGH_BYTES], "a bit changed in bytes 17:18, 19:20\n"),
        ([SKIPS_HIGH_BYTES, COMPARES_A_COPY], "a bit changed in bytes 17:18, 19:20\n"),
        ([SKIPS_HIGH_BYTES, EXPLICIT], "a bit changed in bytes 17:18, 19:20\n"),
        ([SKIPS_HIGH_BYTES, *ONE_SEED], "a bit changed in bytes 17:18, 19:20\n"),
        ([(COMPARE, f"{COMPARE[:-1]} ^ (i == 70) * ((expected[i] ^ received[i]) & 4);")], "70:71"),
        ([(COMPARE, COMPARE.replace("|=", "^="))], " inverted, and with"),
        ([(COMPARE, COMPARE.replace("|=", "+="))], "both XORed with 0x80"),
        (
            [("(-(uint32_t)difference >> 24)", "((int8_t)-difference >> 7)")],
            "it accepts the ciphertext",
        ),
        ([(COMPARE, MODULO_Q)], "3329 added"),
        ([(SELECT, f"if (i < 16) {SELECT}")], "a bit changed in bytes 0:128"),
        ([(SELECT, "secret[i] &= ~rejected;")], "does not depend on bytes 160:192 of the key"),
        ([(SELECT, SELECT.replace("key.z[i]", "key.z[i % 4]"))], "only on bytes 160:164"),
        ([UNHASHED], "two invalid ciphertexts give the same shared secret"),
        ([(SELECT, f"if (c.u.at[0] | c.v.at[9]) {SELECT}")], "it accepts a ciphertext of zeros"),
        ([("ss, both, sizeof both", "ss, both, sizeof both - 4")], "they differ in bytes 124:128"),
        ([*ONE_SEED, (SELECT, ";")], "a bit changed in bytes 0:128"),
        ([*ONE_SEED, (SELECT, "secret[i] &= ~rejected;")], "needs no secret key"),
    ],
)
def test_a_fault_is_named(tmp_path, edits, said):
    status, words = tamper(tmp_path, *edits)
    assert (status, said in words) == ("failed", True), words


def test_on_the_host_a_scheme_with_a_failure_code_must_give_it(tmp_path):
    no_z = ("    uint8_t z[32];\n", ""), ("memcpy(key->z, seeds + 64, 32);", ""), ("S 192", "S 160")
    skips = (COMPARE, f"if (i != 70) {COMPARE}")
    status, words = tamper(tmp_path, EXPLICIT, *no_z, skips, board="host")
    assert (status, "bytes 70:71\n" in words) == ("failed", True), words


def test_the_host_finds_bytes_that_only_a_key_of_zeros_lets_through(tmp_path):
    edit = (COMPARE, f"{COMPARE[:-1]} ^ (i < 64 && i % 2) * ((expected[i] ^ received[i]) & 0xf0);")
    status, words = tamper(tmp_path, edit, board="host")
    assert (status, "a bit changed in bytes" in words) == ("failed", True), words


@pytest.mark.parametrize(
    ("first_word", "last_word", "named"),
    [(100, 104, "400:416"), pytest.param(0, 272, "0:10", marks=pytest.mark.full)],
)
def test_bytes_in_the_ntt_domain(tmp_path, first_word, last_word, named):
    """Any change there breaks decryption, so the rest of the comparison rejects it."""
    edit = (
        "        bits |=\n",
        f"        if ((unsigned)(i - {first_word}) >= {last_word - first_word}) bits |=\n",
    )
    sources = planted(tmp_path, ("common/schemes/nist_cca.c", *edit))
    status, words = check("tamper", "newhope512cca", sources=sources)
    assert (status, f"a bit changed in bytes {named}" in words) == ("failed", True), words


@pytest.mark.parametrize("board", ["m0", "m4"])
def test_decapsulation_is_paused_under_every_seed(monkeypatch, board):
    monkeypatch.setattr("hopelab.hil.checks.tamper.BUDGET_CYCLES", 1)
    for seed in range(15):
        status, words = check("tamper", TINY_CCA, board, seed=seed)
        assert (status, "before decryption" in words) == ("passed", False), (seed, words)


def test_past_the_budget_both_ends_are_tried_and_the_share_is_given(tmp_path, monkeypatch):
    monkeypatch.setattr("hopelab.hil.checks.tamper.BUDGET_CYCLES", 1)
    status, words = tamper(tmp_path, (COMPARE, f"if (i < 127) {COMPARE}"))
    assert status == "failed"
    assert "bytes 127:128\n8 changes covered 8 of the ciphertext's 128 bytes (6%)" in words


@given(st.integers(1, 3000), st.integers())
def test_the_spread_has_every_byte_and_no_wide_gap_early(size, seed):
    order = spread(size, Random(seed))
    assert sorted(order) == list(range(size))
    assert {*order[:2]} == {0, size - 1}
    early = sorted(order[:66])
    assert all(b - a <= size // 16 + 2 for a, b in pairwise(early))


def test_a_folder_is_cca_unless_its_name_reference_or_marks_deny_it(tmp_path):
    unmarked, named = copy(TOY_LWE, tmp_path / "toy"), copy(TOY_LWE, tmp_path / "toy128cpa")
    status, words = check("tamper", unmarked, "host")
    assert (status, "put cca = false first in its marks" in words) == ("failed", True)
    for scheme, reference, why in (
        (TOY_LWE, None, "its marks say"),
        (named, None, "its name says"),
        (unmarked, named, "its reference, toy128cpa,"),
        (unmarked, TOY_LWE, "its reference, toy-lwe,"),
    ):
        status, words = check("tamper", scheme, "host", reference=reference)
        assert (status, why in words) == ("not-measured", True)
    (tmp_path / "toy128cpa.ct.toml").write_text("cca = true")
    assert check("tamper", named, "host")[0] == "failed"


@pytest.mark.parametrize(
    ("marks", "said"),
    [
        ('part = "ct"\nbytes = "0:100"', "most of ct as unused"),
        ('part = "pk"\nbytes = "0:1"', "only a verifier's"),
        ('part = "ct"\nbytes = "0:1"\ncca = false', "put it above the first table"),
    ],
)
def test_a_mark_that_would_hide_the_check_or_do_nothing_is_refused(tmp_path, marks, said):
    (tmp_path / "tiny.ct.toml").write_text(f'[[unused]]\nreason = "none"\n{marks}')
    with pytest.raises(InputError, match=said):
        tamper(tmp_path)


def test_the_default_run_fails_and_its_command_repeats_that(tmp_path):
    folder = copy(TINY_CCA, tmp_path / "tiny", SKIPS_HIGH_BYTES)
    (tmp_path / "tiny.ct.toml").write_text('[[accepted]]\nkind = "residue"\nreason = "no wipe"')
    shown = hopelab("run", "--scheme", folder, "--board", "m4", status=1).stdout
    (command,) = [line.split()[2:] for line in shown.splitlines() if "reproduce:" in line]
    assert "bytes 17:18, 19:20" in hopelab(*command, status=1).stdout
