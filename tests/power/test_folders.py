"""Schemes from folders, which have no model: their keys come from the board."""

import shutil
from pathlib import Path

from hopelab import api
from hopelab.api import Campaign, Statistic, assess_stored, run_campaign
from hopelab.capture import store
from hopelab.firmware.folders import find_scheme
from hopelab.hil.bench import Bench
from hopelab.hil.secrets.class_rules import make_classes
from hopelab.hil.secrets.marks import Marks
from support.cli import hopelab_json
from support.shared import REPOSITORY

API = """
#define CRYPTO_ALGNAME "masked"
#define CRYPTO_PUBLICKEYBYTES 32
#define CRYPTO_SECRETKEYBYTES 64
#define CRYPTO_CIPHERTEXTBYTES 32
#define CRYPTO_BYTES 32
int crypto_kem_keypair(unsigned char *pk, unsigned char *sk);
int crypto_kem_enc(unsigned char *ct, unsigned char *ss, const unsigned char *pk);
int crypto_kem_dec(unsigned char *ss, const unsigned char *ct, const unsigned char *sk);
"""
# No cryptography: it only draws and stores as a masked scheme with a public seed does.
SOURCE = """
#include "api.h"
#include "randombytes.h"
#include <string.h>
static void draw_masks(void) { unsigned char masks[16]; randombytes(masks, sizeof masks); }
int crypto_kem_keypair(unsigned char *pk, unsigned char *sk)
{
    randombytes(pk, 32);
    randombytes(sk, 32);
    memcpy(sk + 32, pk, 32);
    draw_masks();
    return 0;
}
int crypto_kem_enc(unsigned char *ct, unsigned char *ss, const unsigned char *pk)
{
    randombytes(ss, 32);
    draw_masks();
    for (int i = 0; i < 32; i++) ct[i] = ss[i] ^ pk[i];
    return 0;
}
int crypto_kem_dec(unsigned char *ss, const unsigned char *ct, const unsigned char *sk)
{
    draw_masks();
    for (int i = 0; i < 32; i++) ss[i] = ct[i] ^ sk[32 + i];
    return 0;
}
"""


def open_folder(path):
    return Bench.default().open("m4", find_scheme(path))


def masked_folder(source=SOURCE, api=API):
    folder = Path("masked").absolute()
    folder.mkdir()
    (folder / "api.h").write_text(api)
    (folder / "kem.c").write_text(source)
    return folder


def test_seeds_stay_secrets_vary_in_one_class_and_masks_in_both():
    target = open_folder(masked_folder())

    def values(operation, name, start, stop):
        """How many there are among two traces of class 0, and with two of class 1 as well."""
        classes = make_classes(target, operation, "fixed-random", seed=1)
        made = [each[name][start:stop] for each in classes.inputs(range(4), [0, 0, 1, 1])]
        return len(set(made[:2])), len(set(made))

    public, secret, mask = (1, 1), (1, 3), (2, 4)
    assert values("keypair", "coins", 0, 32) == public
    assert values("keypair", "coins", 32, 64) == secret
    assert values("keypair", "coins", 64, 80) == mask
    assert values("encaps", "coins", 0, 32) == secret
    assert values("encaps", "coins", 32, 48) == mask
    assert values("decaps", "sk", 0, 32) == secret
    assert values("decaps", "sk", 32, 64) == values("decaps", "ct", 0, 32) == public
    assert values("decaps", "coins", 0, 16) == mask


def test_code_that_touches_public_data_only_is_clean():
    campaign = Campaign("decaps", 400, seed=2)
    result = run_campaign(open_folder(masked_folder()), campaign)
    assert (result.verdict, result.leaking_samples) == ("inconclusive", 0)
    assert "bytes 32:64 of the secret key are public" in result.notes[0]


SIGNATURE_API = """
#include <stddef.h>
#define CRYPTO_ALGNAME "spins"
#define CRYPTO_PUBLICKEYBYTES 32
#define CRYPTO_SECRETKEYBYTES 32
#define CRYPTO_BYTES 1
typedef unsigned char byte;
int crypto_sign_keypair(byte *pk, byte *sk);
int crypto_sign(byte *sm, size_t *smlen, const byte *m, size_t mlen, const byte *sk);
int crypto_sign_open(byte *m, size_t *mlen, const byte *sm, size_t smlen, const byte *pk);
"""
# Signing touches the key in one function only, whose length varies. So does the public key's.
SPINS = """
#include "api.h"
#include "fips202.h"
#include "randombytes.h"
#include <string.h>
// Leaves no secret in the registers, ports and buses, for the next function to show.
#define FLUSH() __asm__ volatile("movs r0, #0; movs r1, #0; movs r2, #0; movs r3, #0;" \\
    "mov ip, r0; ands r0, r0; push {r0}; pop {r0}" ::: "r0", "r1", "r2", "r3", "ip", "memory")
__attribute__((noipa)) void spin(const volatile byte *key) {
    for (int i = *key; i--;) key[i & 31];
    FLUSH();
}
int crypto_sign_keypair(byte *pk, byte *sk) {
    randombytes(sk, 32);
    sha3_256(pk, sk, 32);
    FLUSH();
    spin(pk);
    return 0;
}
int crypto_sign(byte *sm, size_t *smlen, const byte *m, size_t mlen, const byte *sk) {
    memmove(sm + 1, m, mlen);
    *smlen = mlen + 1;
    spin(sk);
    return 0;
}
int crypto_sign_open(byte *m, size_t *mlen, const byte *sm, size_t smlen, const byte *pk) {
    memmove(m, sm + 1, *mlen = smlen - 1);
    return 0;
}
"""
COARSE = Statistic(effect=2)  # which 128 traces can rule out


def test_a_secret_among_the_samples_set_aside_bars_a_clean_verdict():
    target = open_folder(masked_folder(SPINS, SIGNATURE_API))
    result = run_campaign(target, Campaign("sign", 128, seed=1), COARSE, keep=Path("kept"))
    assert (result.verdict, "secrets in spin went" in result.message) == ("inconclusive", True)
    assert assess_stored(Path("kept"), COARSE).message == result.message


def test_public_code_of_varying_length_leaves_no_gap():
    target = open_folder(masked_folder(SPINS, SIGNATURE_API))
    run_campaign(target, Campaign("keypair", 16, seed=1), keep=Path("kept"))
    kept = store.about(Path("kept"))
    assert (list(kept["varied"]), kept["gap"]) == (["spin"], "")


def test_classes_that_hold_the_same_secret_give_no_clean_verdict():
    own_generator = SOURCE.replace("randombytes(ss, 32)", "memset(ss, 7, 32)")
    target = open_folder(masked_folder(own_generator))
    for operation in ("encaps", "decaps"):  # which gives one secret under any key
        result = run_campaign(target, Campaign(operation, 128, seed=1), COARSE)
        assert (result.verdict, "the same secret" in result.message) == ("inconclusive", True)


def test_the_example_kem_leaks_in_its_multiplication():
    target = open_folder(REPOSITORY / "examples/toy-lwe")
    result = run_campaign(target, Campaign("decaps", 64, seed=3))
    assert result.verdict == "leak"
    assert "kem.c" in {leak.file for leak in result.lines}


def test_a_signature_of_varying_length_is_tested_where_it_is_fixed():
    target = open_folder(REPOSITORY / "examples/toy-wots")
    result = run_campaign(target, Campaign("sign", 32, seed=4))
    assert 0 < result.set_aside_samples < result.samples
    assert "differ in length" not in result.message


def test_a_leak_fails_a_run_only_if_the_scheme_claims_to_have_none():
    shutil.copytree(REPOSITORY / "examples/toy-lwe", "toy")
    command = ["run", "--board", "m4", "--scheme", "./toy", "--check", "tvla"]
    assert hopelab_json(*command)["results"][0]["status"] == "expected-leak"
    Path("toy.ct.toml").write_text("claims_no_power_leak = true")
    assert hopelab_json(*command, status=1)["results"][0]["status"] == "failed"


def test_a_night_tests_no_rejection_of_a_scheme_that_is_not_cca():
    toy = REPOSITORY / "examples/toy-lwe"
    Path("bench.toml").write_text("[boards.m4]\ntraces = 64")
    run = api.run(suite="nightly", schemes=toy, checks="tvla", operations="decaps")
    assert [result.classes for result in run.results] == ["fixed-random"]


def test_marked_parts_of_the_key_are_held_fixed():
    marks = Marks(public_in_key=[{"bytes": "4:12", "reason": "a test"}])
    target = open_folder(masked_folder())
    classes = make_classes(target, "decaps", "fixed-random", 5, marks)
    fixed, random = (each["sk"] for each in classes.inputs(range(2), [0, 1]))
    assert fixed[4:12] == random[4:12]
    assert fixed[:4] != random[:4]


def test_a_named_marks_file_is_used_and_is_in_the_command_that_repeats():
    Path("m.toml").write_text('[[public_in_key]]\nbytes = "4:12"\nreason = "a test"')
    command = ["tvla", "--board", "m4", "--operation", "decaps", "--traces", 16]
    found = hopelab_json(*command, "--scheme", masked_folder(), "--marks", "m.toml", status=3)
    assert "4:12 of the secret key are public" in found["notes"][0]
    assert found["reproduce"].endswith("--marks m.toml")
