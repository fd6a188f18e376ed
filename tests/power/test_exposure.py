"""Which functions leak is decided by tracking, so noise and the fixed key have no say."""

from pathlib import Path

from hopelab import api
from hopelab.results.compare import compare
from hopelab.results.snapshot import RunSnapshot
from support import records
from support.cli import hopelab, hopelab_json
from support.planted import planted
from support.sample_schemes import kem_folder

PEEK = "__attribute__((noipa)) void peek(const volatile uint8_t *byte) { *byte; }"
CAMPAIGN = api.Campaign("decaps", 64, seed=1)


def campaign_on(scheme, bench=None, **options):
    with (bench or api.Bench.load()).open("m4", api.find_scheme(scheme)) as target:
        return api.run_campaign(target, CAMPAIGN, **options)


def held(before, after):
    assert before.verdict == after.verdict == "leak"
    return compare(*(RunSnapshot.of(records.run(result)) for result in (before, after)))


def test_a_function_that_reads_one_key_byte_fails_the_gate_even_if_t_cannot_see_it():
    before, unseen = campaign_on(kem_folder()), 0
    for byte in (0, 31, 32, 63):
        after = campaign_on(kem_folder(PEEK, decaps=f"peek(sk + {byte});"))
        (change,) = held(before, after).changes
        assert (change.effect, change.summary[:14]) == ("regression", "peek now leaks")
        unseen += "peek" not in [leak.function for leak in after.functions]
    assert unseen


def test_so_does_one_that_is_inlined():
    before = campaign_on(kem_folder())
    after = campaign_on(kem_folder(decaps="((const volatile uint8_t *)sk)[40];"))
    (change,) = held(before, after).regressions
    assert "in crypto_kem_dec" in change.summary
    assert "rose from 32 to 33" in change.summary


def test_so_does_one_that_reads_the_rejection_secret_of_a_built_in_scheme(tmp_path):
    file, old = "common/schemes/nist_cca.c", "    declassify(sk->pk"
    call = "    peek((const uint8_t *)sk + sizeof *sk - 1);\n"
    include = '#include "nist_pke.h"\n'
    sources = planted(
        tmp_path, (file, include, f"{include}static {PEEK}\n"), (file, old, call + old)
    )
    after = campaign_on("newhope512cca", api.Bench.load(sources=sources))
    (change,) = held(campaign_on("newhope512cca"), after).regressions
    assert change.summary.startswith("peek now leaks")


def test_public_work_that_shifts_the_noise_is_no_change():
    code = '__asm__ volatile("nop");' * 3 + "peek(ct);"
    top = PEEK + "__attribute__((noipa)) void wait(const uint8_t *ct) {" + code + "}"
    source = kem_folder(top) / "scheme.c"
    before = campaign_on(source.parent)
    source.write_text(source.read_text().replace("shake256(ss,", "wait(ct); shake256(ss,"))
    assert held(before, campaign_on(source.parent)).changes == ()


def test_public_work_that_follows_a_secret_is_no_change_though_it_shows_the_secret():
    read = "*(const volatile uint32_t *)sk;"
    before = campaign_on(kem_folder(PEEK, decaps=read))
    after = campaign_on(kem_folder(PEEK, decaps=f"{read} peek(ct);"))
    assert "peek" in after.bystanders
    shown = after.functions[0].model_copy(update={"function": "peek"})
    after = after.model_copy(update={"functions": (*after.functions, shown)})
    assert held(before, after).changes == ()


def test_a_function_that_only_saves_a_register_with_a_secret_is_a_bystander():
    saver = '__attribute__((noipa)) void save(void) { __asm__ volatile("" ::: "r4"); }'
    code = 'register uint32_t held __asm__("r4") = sk[40]; __asm__ volatile("" : "+r"(held));'
    code += 'save(); __asm__ volatile("" :: "r"(held));'
    result = campaign_on(kem_folder(saver, decaps=code))
    assert ("save" in result.exposed, "save" in result.bystanders) == (False, True)


def test_one_that_moves_a_secret_argument_in_a_like_way_is_exposed():
    ways = {
        "hold": "mov ip, r8; mov r8, r0; mov r8, ip",
        "stack": "push {r0}; pop {r1}",
        "spill": "str r0, [sp, #-4]!; ldr r1, [sp], #4",
        "stack_float": "vpush {s0}; vpop {s1}",
    }
    top = "".join(
        f'__attribute__((naked, noipa)) void {name}(int a, float b) {{ __asm__("{way}; bx lr"); }}'
        for name, way in ways.items()
    )
    calls = "".join(f"{name}(sk[40], sk[40]);" for name in ways)
    assert campaign_on(kem_folder(top, decaps=calls)).exposed.keys() >= ways.keys()


def test_a_function_that_sees_only_a_masked_secret_is_not_exposed():
    code = "uint8_t share; randombytes(&share, 1); share ^= sk[40]; peek(&share);"
    exposed = campaign_on(kem_folder(PEEK, decaps=code)).exposed
    assert "crypto_kem_dec" in exposed
    assert not {"peek", "randombytes"} & set(exposed)


def test_unchanged_code_passes_under_any_seed_and_a_new_reader_does_not():
    command = ["run", "--check", "tvla", "--board", "m4", "--scheme", kem_folder()]
    hopelab(*command, "--seed", 1)
    hopelab("baseline", "accept", "--reason", "first", "--file", "baseline.json")
    command += ["--baseline", "baseline.json"]
    assert hopelab_json(*command, "--seed", 2)["comparison"]["changes"] == []
    kem_folder(PEEK, decaps="peek(sk + 63);")
    assert "peek now leaks" in hopelab(*command, "--seed", 3, status=1).stdout


def test_a_script_gets_the_marks_that_the_command_would():
    claim = "claims_no_power_leak = true"
    assert campaign_on(kem_folder()).status == "expected-leak"
    assert campaign_on(kem_folder(marks=claim), keep="kept").status == "failed"
    assert api.assess_stored(Path("kept"), api.Statistic()).status == "failed"

    folder = kem_folder()
    Path("named.toml").write_text(claim)
    Path("bench.toml").write_text('[boards.m4]\n[marks]\nsample = "named.toml"\n')
    assert campaign_on(folder).status == "failed"
    bench = api.Bench.load(Path("bench.toml").rename("other.toml"))
    assert campaign_on(folder, bench).status == "failed"
    assert campaign_on(folder).status == "expected-leak"
