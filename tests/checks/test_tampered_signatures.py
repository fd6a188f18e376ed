"""A verifier that overlooks any part of the signature, the message or the key fails."""

import pytest

from support.cli import hopelab
from support.folders import TOY_WOTS, challenge_scheme, check, copy

COMPARE = "memcmp(key, pk, sizeof key)"
ABSORB = "LAST_STEP);\n        sha3_256_inc_absorb"
# Both for the key pair and for the verifier.
NO_LAST_CHAIN = 2 * [(ABSORB, "LAST_STEP); if (chain < CHAINS - 1) sha3_256_inc_absorb")]
XOR_OF_BYTES = "({ uint8_t sum = 0; for (int i = 0; i < 32; i++) sum ^= key[i] ^ pk[i]; sum; })"
XOR_OF_WORDS = (
    "({ uint32_t sum = 0; for (int i = 0; i < 32; i++) sum ^= (c[i] ^ sm[i]) << i % 4 * 8; sum; })"
)
# The first byte of the salt picks the half of the key that is compared.
HALF_A_KEY = "memcmp(key + (sm[0] & 16), pk + (sm[0] & 16), 16)"


def tamper(tmp_path, *edits, board="host"):
    return check("tamper", copy(TOY_WOTS, tmp_path / "toy", *edits), board)


@pytest.mark.parametrize("edits", [[], [(COMPARE, HALF_A_KEY)]])
def test_right_code_passes(tmp_path, edits):
    status, words = tamper(tmp_path, *edits)
    assert status == "passed", words
    assert "1,104 of the signature's 1,104 bytes" in words
    assert "32 of the public key's 32 bytes" in words


@pytest.mark.parametrize(
    ("edits", "said"),
    [
        ([(COMPARE, "memcmp(key, pk, 4)")], ":32\n"),
        (NO_LAST_CHAIN, "the signature with a bit changed in bytes 1088:1104"),
        ([("&hasher, m, mlen)", "&hasher, m, (uint8_t)mlen)")], "the message with a bit changed"),
        ([("smlen < TOYWOTS_CRYPTO_BYTES", "0")], "an empty input: "),
        (
            [
                (
                    "smlen < TOYWOTS_CRYPTO_BYTES)\n        return -1",
                    "!smlen) return 0; if (smlen < TOYWOTS_CRYPTO_BYTES) return -1",
                )
            ],
            "it accepts an empty input",
        ),
        ([(COMPARE, f"size && {COMPARE}")], "a message of 0 bytes under another key"),
        ([("&hasher, m, mlen)", "&hasher, m, mlen - (mlen == 136))")], "136 bytes with its last"),
        ([(COMPARE, XOR_OF_BYTES)], "it accepts the public key with bytes"),
    ],
)
def test_a_fault_is_named(tmp_path, edits, said):
    status, words = tamper(tmp_path, *edits)
    assert (status, said in words) == ("failed", True), words


def test_in_the_emulator_a_small_budget_still_finds_a_chain_at_the_end(tmp_path, monkeypatch):
    monkeypatch.setattr("hopelab.hil.checks.tamper.BUDGET_CYCLES", 100_000_000)
    status, words = tamper(tmp_path, *NO_LAST_CHAIN, board="m4")
    assert status == "failed"
    assert "the signature with a bit changed in bytes 1" in words
    assert ":1104\n" in words


def test_marks_may_name_unused_bits(tmp_path):
    ignores = "15); uint8_t last = salt[15] & 0x3f; sha3_256_inc_absorb(&hasher, &last, 1)"
    folder = copy(TOY_WOTS, tmp_path / "toy", ("salt, SALT_BYTES)", f"salt, {ignores}"))
    mark = '[[unused]]\npart = "signature"\nbytes = "{}"\nmask = {}\nreason = "padding"'
    marks = tmp_path / "toy.ct.toml"
    marks.write_text(mark.format("15:16", "0x3f"))
    assert "bytes 15:16" in check("tamper", folder, "host")[1].splitlines()[0]
    marks.write_text(mark.format("15:16", "0xc0"))
    status, words = check("tamper", folder, "host")
    assert (status, "bytes 15:16 of signature: padding" in words) == ("passed", True)
    marks.write_text(mark.format("15:2000", "0xc0"))
    assert "has 1,104" in hopelab("run", "--scheme", folder, status=2).stderr


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("", "", None),
        ("memcmp(c, sm, 32)", "memcmp(c, sm, 4)", "every bit in bytes 4:32 of the 32-byte"),
        ("memcmp(c, sm, 32)", "memcmp(c, sm, 31)", "does not compare every bit in bytes 31:32"),
        ("memcmp(c, sm, 32)", XOR_OF_WORDS, "the 32-byte digest that it computes with bytes"),
        ("memcmp(c, sm, 32)", "strncmp((char *)c, (char *)sm, 32)", "stops at the first zero"),
        ("<= sm[63", "< sm[63", "byte 66 repeated, and the last byte raised by one"),
        ("<= sm[63", "== sm[63", "bytes 65 and 66 swapped"),
    ],
)
def test_faults_that_no_single_bit_shows(tmp_path, monkeypatch, old, new, said):
    monkeypatch.setattr("hopelab.hil.checks.tamper.BUDGET_CYCLES", 50_000_000)
    status, words = check("tamper", challenge_scheme(tmp_path, old, new))
    assert (status, (said or "") in words) == ("failed" if said else "passed", True), words
