"""A leak is found even if only a chosen input, or another key, leads to it."""

import pytest

from hopelab.firmware.toolchain import MATRIX
from hopelab.hil.checks.constant_time import forcing
from support.planted import planted
from support.sample_schemes import RESIDUE, kem_folder, signature_folder
from support.timing import check

LEAK = "table[sk[3]];"
FORCED, CHOSEN = "forced the other way", "chosen to steer"


def tracked(folder, board="m4", **options):
    (result,) = check("ct", [board], folder, **options)
    return result


def switch(value, first, rare):
    cases = [f"case {first + n}: sink = sink * {2 * n + 3} + {n}; break;" for n in range(8)]
    cases[5] = f"case {first + 5}: {rare} break;"
    return f"switch ({value}) {{ {' '.join(cases)} }}"


def assert_leak(result, operation, case):
    (finding,) = result.open_findings
    assert (result.status, finding.kind, finding.operation) == ("failed", "address", operation)
    assert case in finding.detail


@pytest.mark.parametrize(
    ("operation", "code", "case"),
    [
        ("decaps", f"if (!(ct[8] | ct[9])) {LEAK}", "a ciphertext of all zeros"),
        ("decaps", f"if ((ct[30] & ct[31]) == 255) {LEAK}", "a ciphertext of all ones"),
        ("encaps", "if (!(pk[40] | pk[41])) table[ss[0]];", "a public key of all zeros"),
        ("encaps", "if ((pk[0] & pk[1]) == 255) table[ss[0]];", "a public key of all ones"),
        ("sign", f"if (mlen == 0) {LEAK}", "an empty message"),
        ("sign", f"if (mlen - 1 < 3) {LEAK}", "a message of one byte"),
        ("sign", f"if (mlen > 1000) {LEAK}", "a message of 3,300 bytes"),
        ("sign", f"if (mlen > 9 && !(m[8] | m[9])) {LEAK}", "a message of all zeros"),
        ("sign", f"if (mlen == 77) {LEAK}", FORCED),
    ],
)
def test_a_leak_behind_an_edge_value_names_its_case(operation, code, case):
    folder = (signature_folder if operation == "sign" else kem_folder)(**{operation: code})
    assert_leak(tracked(folder), operation, case)


BEHIND_A_COMPARISON = {
    f"if (ct[5] == 0x42 && ct[6] == 0x17 && ct[20] == 0x99) {LEAK}": "between 5 and 20 of the ciph",
    f'volatile int n = 6; if (!memcmp(ct + 4, "sesame", n)) {LEAK}': FORCED,
    f"if ((unsigned)(ct[1] * 251 + ct[2] - 1000) < 3) {LEAK}": CHOSEN,
    f"uint8_t h[32]; sha3_256(h, ct, 32); if (!(h[0] | h[1] | h[2])) {LEAK}": FORCED,
    "volatile uint8_t at = sk[3]; if (ct[0] * 256 + ct[1] != 0x1234) at = 0; table[at];": CHOSEN,
}


@pytest.mark.parametrize("board", ["m0", "m4"])
@pytest.mark.parametrize(("code", "case"), BEHIND_A_COMPARISON.items())
def test_a_leak_behind_a_magic_value_is_found(board, code, case):
    assert_leak(tracked(kem_folder(decaps=code), board), "decaps", case)


# Each is a leak with the first filling, and right with the second. Forcing finds none of them.
WORD = "(ct[2] | ct[3] << 8)"
NEEDING_A_REAL_INPUT = {
    "a switch on a word": (switch(WORD, 768, "@"), LEAK, "table[3];"),
    "a switch in a switch": (switch("ct[1]", 10, switch("ct[2]", 40, "@")), LEAK, "table[3];"),
    "an index": (
        f"const uint8_t *slot[] = {{ct, ct + 8, ct + 16, sk}}; unsigned i = {WORD} - 0x700;"
        "if (i < @) table[slot[i][0]];",
        "4",
        "3",
    ),
    "a length": (
        "uint8_t b[64] = {0}; memcpy(b + 48, sk, 16);"
        "unsigned n = ct[0] > 40 && ct[0] <= @ ? ct[0] : 8; while (n--) table[b[n]];",
        "64",
        "48",
    ),
    "a lookup behind a header": (
        "volatile uint8_t b[256] = {0}; b[0x9c] = @[0]; if (ct[4] == 0x30) table[b[ct[5]]];",
        "sk",
        "ct",
    ),
    "two words": (
        f"const uint8_t *volatile p = ct; if ({WORD} == 0x1234) p = @;"
        "if ((ct[4] | ct[5] << 8) == 0x4321) table[p[0]];",
        "sk",
        "ct + 9",
    ),
}


@pytest.mark.parametrize("every_build", [False, pytest.param(True, marks=pytest.mark.full)])
@pytest.mark.parametrize("name", NEEDING_A_REAL_INPUT)
def test_an_input_is_worked_out_that_really_leads_to_the_leak(name, every_build):
    code, leaky, right = NEEDING_A_REAL_INPUT[name]
    boards, builds = (["m0", "m4"], {"toolchains": MATRIX}) if every_build else (["m0"], {})
    for filling, status in ((leaky, "failed"), (right, "passed")):
        folder = kem_folder(decaps=code.replace("@", filling))
        for result in check("ct", boards, folder, operations=["decaps"], **builds):
            assert result.status == status, result.variant
            assert {finding.kind for finding in result.open_findings} <= {"address"}


@pytest.mark.full
@pytest.mark.parametrize("board", ["m0", "m4"])
@pytest.mark.parametrize("code", [*BEHIND_A_COMPARISON, switch("ct[7]", 100, LEAK)])
def test_it_is_found_in_every_build(board, code):
    for result in check("ct", [board], kem_folder(decaps=code), toolchains=MATRIX):
        assert "address" in [finding.kind for finding in result.open_findings], result.variant


@pytest.mark.parametrize(
    ("board", "value", "first"),
    [("m4", "ct[7]", 0), ("m4", "ct[7]", 100), ("m0", "ct[7]", 100), ("m0", "ct[7] >> 5", 0)],
)
def test_a_leak_in_one_case_of_a_switch_is_found(board, value, first):
    leaky = kem_folder(decaps=switch(value, first, LEAK))
    assert_leak(tracked(leaky, board, operations=["decaps"]), "decaps", "byte 7 of the ciph")
    right = kem_folder(decaps=switch(value, first, "table[3];"))
    assert tracked(right, board, operations=["decaps"]).status == "passed"


@pytest.mark.parametrize("board", ["m0", "m4"])
@pytest.mark.parametrize("compiler", ["gcc -O0", "gcc -O2"])
def test_a_switch_is_searched_though_reading_past_its_table_faults(board, compiler):
    folded = "uint8_t x = 0; for (int i = 0; i < 31; i++) x ^= ct[i];"  # too many bytes to solve
    leaky = kem_folder(decaps=folded + switch("x * 0x10001 ^ 0x690000", 100, LEAK))
    toolchains = [each for each in MATRIX if str(each) == compiler]
    result = tracked(leaky, board, operations=["decaps"], toolchains=toolchains)
    assert_leak(result, "decaps", "bytes are all 0x69")


def test_a_leak_in_a_switch_on_the_length_is_found():
    folder = signature_folder(sign=switch("mlen", 100, LEAK))
    assert_leak(tracked(folder, operations=["sign"]), "sign", "a message of 105 bytes")


def test_a_built_in_scheme_is_held_to_the_same(tmp_path):
    old = "    shared_product(v, sk->bytes, ct->bytes);\n"
    code = (
        "if (*(const aliased_word *)ct == 0x12345678)"
        " (void)((const volatile uint8_t *)ct)[v->entry[0] & 63];\n"
    )
    sources = planted(tmp_path, ("common/schemes/newhope.c", old, old + code))
    assert_leak(tracked("newhope", sources=sources), "decaps", CHOSEN)


def test_an_accepted_branch_hides_nothing_behind_it():
    accepted = '[[accepted]]\nkind = "branch"\nfunction = "crypto_kem_dec"\nreason = "rare"\n'
    rare = "volatile uint8_t at = 0; if (sk[0] * 256 + sk[1] == 0x1234) at = {}; table[at];"
    harmless = tracked(kem_folder(decaps=rare.format("ct[3]"), marks=RESIDUE + accepted), "m0")
    assert harmless.status == "passed"
    folder = kem_folder(decaps=rare.format("sk[3]"), marks=RESIDUE + accepted)
    assert_leak(tracked(folder, "m0"), "decaps", FORCED)


def test_accepted_timing_hides_no_finding_of_tracking():
    marks = RESIDUE + '[[accepted]]\nkind = "timing"\nreason = "known"\n'
    folder = kem_folder(decaps="for (int i = sk[0]; i--;) table[0];", marks=marks)
    assert {finding.kind for finding in tracked(folder).open_findings} == {"branch"}


def test_right_code_may_refuse_a_key_and_guard_against_the_impossible():
    folder = kem_folder(
        encaps="if ((pk[0] & pk[1]) == 255) return -1;",
        decaps="sink = ct[0] & 7; if (sink > 7) __builtin_trap(); if (table[0]) " + LEAK,
    )
    assert tracked(folder).status == "passed"


def test_a_crash_names_its_case():
    result = tracked(kem_folder(encaps="if (!(pk[0] | pk[1])) __builtin_trap();"))
    assert (result.kind, result.status) == ("problem", "failed")
    assert result.message.startswith("encaps fails on a public key of all zeros")


def test_what_the_budget_leaves_out_is_listed_as_not_reached(monkeypatch):
    top = "__attribute__((noipa)) void rare(void) { sink = 1; }"
    folder = kem_folder(top, decaps="if (ct[0] * 256 + ct[1] == 0x1234) rare();")
    assert "rare" not in [code.function for code in tracked(folder).unreached]
    monkeypatch.setattr(forcing, "MOST_CYCLES", 0)
    assert "rare" in [code.function for code in tracked(folder).unreached]


def test_a_key_pair_made_from_its_public_seed_fails():
    keypair = "shake256(pk, 64, sk, 32); memcpy(pk + 64, sk, 32);"
    result = tracked(kem_folder(keypair=keypair), operations=["keypair"])
    assert (result.status, "published the seed" in result.message) == ("failed", True)
