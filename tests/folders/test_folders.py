"""Schemes by their folder: reading one, judging it, and saying what is wrong with it."""

import re
from dataclasses import replace

import pytest

from hopelab.errors import FirmwareError, InputError
from hopelab.firmware import FIRMWARE_DIR
from hopelab.firmware.folders import find_scheme
from hopelab.firmware.toolchain import CompileError
from hopelab.hil.bench import Bench
from hopelab.hil.board_settings import BoardSettings
from hopelab.hil.checks.signatures import check_signatures
from hopelab.hil.lab import Endpoint, Lab
from hopelab.hil.plan import SUITES
from support.cli import hopelab, hopelab_json
from support.folders import DECAPS, TOY_LWE, TOY_WOTS, copy, exchange

NEGATE = """\
.syntax unified
.thumb
.include "flip.i"
.global negate
.type negate, %function
negate:
    flip r0
    bx lr
"""


def with_assembly(folder):
    edit = ("v.at[i] - us.at[i]", "v.at[i] + negate(us.at[i])")
    copy(TOY_LWE, folder, edit, ("typedef", "int negate(int);\ntypedef"))
    (folder / "negate.s").write_text(NEGATE)
    (folder / "flip.i").write_text(".macro flip r\n negs \\r, \\r\n.endm\n")
    return folder


def test_the_example_passes_on_every_board_judged_by_the_host():
    run = hopelab_json("interop", "--scheme", TOY_LWE, "--rounds", 2)
    judges = [result["judge"] for result in run["results"]]
    assert run["passed"]
    assert (judges.count("host"), judges.count("agreement")) == (8, 1)


def test_a_folder_in_a_checkout_is_named_by_its_place_and_may_hold_links(tmp_path):
    folder = tmp_path / "my checkout/crypto_kem/toy-128/Clean"
    folder.mkdir(parents=True)
    for source in TOY_LWE.iterdir():
        (folder / source.name).symlink_to(source)
    (folder / "._kem.c").write_bytes(b"\0\5\26\7")
    scheme = find_scheme(str(folder) + "/")
    assert (scheme.name, scheme.impls("m0")) == ("toy-128", ("clean",))
    assert scheme.sizes == {"pk": 288, "sk": 256, "ct": 512, "ss": 32}
    assert exchange("m0", folder) == exchange("host", TOY_LWE)


def test_assembly_in_a_folder_named_for_the_m3_runs_there(tmp_path):
    folder = copy(TOY_LWE, tmp_path / "m3speed")
    (folder / "spare.S").write_text(".syntax unified\n.thumb\nmla r0, r1, r2, r3\n")
    assert find_scheme(folder).platforms == ["m3", "m4"]
    assert exchange("m3", folder) == exchange("host", TOY_LWE)


def test_a_folder_named_for_the_m3_is_checked_there_unasked(tmp_path):
    product = '__asm__ volatile("umull r2, r3, %0, %0" ::"r"(sk[0]) : "r2", "r3");'
    folder = copy(TOY_LWE, tmp_path / "m3speed", (DECAPS, DECAPS + product))
    options = ("--only", "tracking", "--compiler", "gcc", "--level", "O2")
    found = {
        (result["subject"]["conditions"]["board"], finding["kind"])
        for result in hopelab_json("ct", "--scheme", folder, *options, status=1)["results"]
        for finding in result["findings"]
    }
    assert {board for board, kind in found if kind == "multiplication"} == {"m3"}
    assert "m3" not in Bench.default().default_boards_for(find_scheme(TOY_LWE))


def test_files_saved_on_windows_build_the_same(tmp_path):
    folder = copy(TOY_LWE, tmp_path / "toy")
    for path in folder.iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert exchange("m4", folder) == exchange("host", TOY_LWE)


def test_a_folders_own_headers_and_defines_are_used(tmp_path):
    folder = copy(TOY_LWE, tmp_path / "toy", ("#include <string.h>", '#include "noise.h"'))
    (folder / "noise.h").write_text('#include <string.h>\n_Static_assert(LEVEL == 3, "");\n')
    (folder / "config.mk").write_text("elf/%.elf: CPPFLAGS += -DLEVEL=3 # not -DLEVEL=4\n")
    (folder / "kem.h").write_text("#error the lab's adapter must not include this\n")
    assert exchange("m4", folder) == exchange("host", TOY_LWE)


def test_a_copy_of_pqm4s_hash_header_gets_our_code(tmp_path):
    folder = copy(TOY_LWE, tmp_path / "toy")
    (folder / "fips202.h").write_text((FIRMWARE_DIR / "common/pqm4/fips202.h").read_text())
    assert exchange("m4", folder) == exchange("host", TOY_LWE)


def test_assembly_runs_on_the_m4_and_an_edit_to_its_include_is_seen(tmp_path):
    folder = with_assembly(tmp_path / "toy")
    assert find_scheme(folder).platforms == ["m4"]
    assert exchange("m4", folder) == exchange("host", TOY_LWE)
    (folder / "flip.i").write_text(".macro flip r\n.endm\n")
    sent, received = exchange("m4", folder)
    assert sent != received


def test_inline_assembly_runs_where_it_compiles(tmp_path):
    folder = copy(
        TOY_LWE, tmp_path / "toy", (DECAPS, DECAPS + '__asm__("uadd16 r3, r3, r3":::"r3");')
    )
    assert find_scheme(folder).platforms == ["m4"]


def test_without_a_judge_only_agreement_is_claimed(tmp_path):
    folder = with_assembly(tmp_path / "toy")
    (result,) = hopelab_json("interop", "--scheme", folder, "--rounds", 1)["results"]
    assert result["judge"] == "agreement"
    assert "only agreement was checked" in result["message"]


def test_a_reference_catches_what_agreement_cannot(tmp_path):
    folder = with_assembly(tmp_path / "toy")
    hopelab("kat", "--scheme", folder, "--reference", TOY_LWE)
    source = folder / "kem.c"
    source.write_text(source.read_text().replace("shake128(", "shake256("))
    hopelab("interop", "--scheme", folder, "--rounds", 1)
    done = hopelab("interop", "--scheme", folder, "--rounds", 1, "--reference", TOY_LWE, status=1)
    assert "pk from m4 first differs" in done.stdout


@pytest.mark.parametrize("board", ["host", "m4"])
@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("*(volatile int *)0x30000000 = 0;", r"crypto_kem_dec \(kem\.c:\d+\)"),
        ("for (volatile int i = 0;; i ^= 1);", r"still running in crypto_kem_dec \(kem\.c:\d+\)"),
        ("if (*ct != 300 - *sk) __builtin_abort();", r"crypto_kem_dec\S* \(kem\.c:\d+\)"),
        ("\n#include <assert.h>\nassert(!sk);", r"crypto_kem_dec\S* \(kem\.c:\d+\)"),
    ],
    ids=["fault", "endless loop", "abort", "assert"],
)
def test_a_fault_or_an_endless_loop_names_its_function(tmp_path, board, code, words):
    folder = copy(TOY_LWE, tmp_path / "toy", (DECAPS, DECAPS + code))
    bench = Bench({board: BoardSettings(model=board, cycle_limit=20_000_000)})
    with pytest.raises(FirmwareError, match=words):
        exchange(board, folder, bench)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("return nonsense;", r"kem\.c:\d+:\d+: error: 'nonsense' undeclared"),
        ("return missing();", "undefined reference to `missing'"),
        ("long time(void *); return time(0);", "a file or a clock, and a board has none"),
    ],
    ids=["compiler", "linker", "clock"],
)
def test_a_build_error_shows_the_tools_words(tmp_path, code, words):
    with pytest.raises(CompileError, match=words):
        exchange("m4", copy(TOY_LWE, tmp_path / "toy", (DECAPS, DECAPS + code)))


def edit_api(old, new):
    return lambda folder: (folder / "api.h").write_text(
        (TOY_LWE / "api.h").read_text().replace(old, new)
    )


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda folder: (folder / "api.h").unlink(), "has no api.h\n  a scheme's folder holds"),
        (lambda folder: (folder / "kem.c").unlink(), "no .c, .s or .S file"),
        (
            lambda folder: (folder / "ntt.S").symlink_to("../gone.S"),
            "../gone.S, which is not there",
        ),
        (lambda folder: (folder / "ntt.c").write_text("../../a/ntt.c"), "was a symbolic link"),
        (lambda folder: (folder / "api.h").write_text(""), "does not define CRYPTO_PUBLICKEYBYTES"),
        (edit_api("CRYPTO_CIPHERTEXTBYTES", "CT_BYTES"), "does not define CRYPTO_CIPHERTEXTBYTES"),
        (edit_api("CRYPTO_BYTES 32", "CRYPTO_BYTES 0"), "gives CRYPTO_BYTES as 0"),
    ],
)
def test_a_folder_that_is_not_a_scheme_says_what_was_expected(tmp_path, spoil, words):
    folder = copy(TOY_LWE, tmp_path / "toy")
    spoil(folder)
    with pytest.raises(InputError, match=re.escape(words)):
        find_scheme(folder)


def test_a_near_miss_of_the_path_is_pointed_to_the_folder():
    with pytest.raises(InputError, match="choose one of its folders: toy-lwe, toy-wots"):
        find_scheme(TOY_LWE.parent)
    with pytest.raises(InputError, match="is a file; name the scheme's folder"):
        find_scheme(TOY_LWE / "api.h")
    with pytest.raises(InputError, match="neither a built-in scheme nor a folder"):
        find_scheme("newhop")


def sign_and_verify(folder, *boards):
    scheme = find_scheme(folder)
    with Lab(Bench.default(), seed=1) as lab:
        return list(
            check_signatures(
                lab,
                [Endpoint(b, scheme, "ref") for b in boards],
                replace(SUITES["quick"], rounds=4),
            )
        )


def test_one_board_verifies_what_another_signs_and_rejects_forgeries():
    results = sign_and_verify(TOY_WOTS, "host", "m4")
    assert [result.status for result in results] == ["passed"] * 4
    assert {(r.forgeries_tried, r.own_randomness_rounds) for r in results} == {(15, 1)}
    spread = results[-1].signing_cycles
    assert spread.min < spread.mean < spread.max


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (("memcmp(key, pk, sizeof key) != 0", "0"), "accepted a forgery, under another key"),
        (("sha3_256_inc_absorb(&hasher, m, mlen);", ""), "a bit of the message flipped"),
        (("memcmp(key, pk, sizeof key) != 0", "1"), "rejected a true signature"),
        (("*mlen = size;", "*mlen = size / 2;"), "message from host first differs"),
        (("randombytes(sk, TOYWOTS_CRYPTO_SECRETKEYBYTES) != 0", "0"), "the same key twice"),
    ],
)
def test_a_faulty_signature_scheme_fails(tmp_path, edit, words):
    (result,) = sign_and_verify(copy(TOY_WOTS, tmp_path / "toy", edit), "host")
    assert result.status == "failed"
    assert words in result.message


def test_call_signs_and_verifies():
    def call(operation, *arguments, **options):
        where = ("--board", "m4", "--scheme", TOY_WOTS, "--operation", operation)
        return hopelab_json("call", *where, *arguments, **options)

    keys = call("keypair")
    sm = call("sign", "--sk", keys["sk"], "--message", "c0ffee")["sm"]
    assert call("verify", "--pk", keys["pk"], "--sm", sm)["message"] == "c0ffee"
    assert "message" not in call("verify", "--pk", keys["pk"], "--sm", sm + "00", status=1)
