"""`tvla --harness` and `ct --harness`, on ELFs that hold none of the lab's code."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from hopelab import api
from hopelab.emulator.secrets import SecretTracker
from hopelab.errors import InputError
from hopelab.hil.secrets.marks import Marks
from hopelab.hil.secrets.shares import Sharing
from hopelab.hil.subjects.harnessed import Harnessed
from support.cli import hopelab, hopelab_json
from support.shared import REPOSITORY
from support.snippets import assembled

MANUAL = (REPOSITORY / "docs/harness.md").read_text()
LINK, *COMMANDS = re.findall(r"```sh\n(.*)\n```", MANUAL)
SHARED = '{role = "secret", bytes = 4, shares = 2}'
SECRET = '{role = "secret", bytes = 4}'
RANDOM = '{role = "random", bytes = 4}'
GLOBAL = ".pushsection .bss; .type g, %object; g: .space 8; .size g, 8; .popsection"
ONE_SHARE = "ldr r2, [r0, #4]; ldr r2, [pc]; ldr r2, [r0]"  # at a time, and the first one last
LOOK_UP = "ldrb r2, [r0]; lsrs r2, #6; ldrb r2, [r0, r2]"
# Draws until a word's low bit is clear, on a word of its own or else on the chip's generator.
SAMPLER = "function sample; ldr r3, [r1]; 1: lsrs r3, #1; bcs 1b"
RNG_SAMPLER = (
    "function sample; ldr r1, =0x50060800; 1: ldr r3, [r1, #4]; lsrs r3, #1; bcc 1b; "
    "ldr r3, [r1, #8]; lsrs r3, #1; bcs 1b"
)


def harness(body, *arguments, keys="", core="m4"):
    Path("f.elf").write_bytes(assembled(core, body))
    chip = {"m0": "stm32f051", "m4": "stm32f407"}[core]
    listed = ", ".join(arguments or [SHARED])
    text = f'elf = "f.elf"\nchip = "{chip}"\nfunction = "f"\n{keys}\narguments = [{listed}]\n'
    Path("f.toml").write_text(text)
    return "f.toml"


def power(file, **options):
    return api.tvla(harness=file, **{"traces": 512, "effect": 1, "seed": 1} | options)


def findings(file, **options):
    run = api.ct(harness=file, seed=1, samples=200, **options)
    assert all(control.behaved for result in run.results for control in result.controls)
    return run.status, {f.kind for result in run.results for f in result.open_findings}


def test_a_share_alone_leaks_once_the_masks_are_off():
    file = harness(ONE_SHARE)
    assert [power(file, masks_off=off).verdict for off in (False, True)] == [
        "none-detected",
        "leak",
    ]


COPY = "ldr r2, [r0]; str r2, [r1]; ldr r2, [pc]; str r2, [sp, #-4]; ldr r2, [r0, #4]"
OUTPUT = '{role = "output", bytes = 4, shares = 2}'


def test_a_gadget_whose_output_shares_do_not_join_is_never_clean():
    whole = power(harness(f"{COPY}; str r2, [r1, #4]", SHARED, OUTPUT)).results[0]
    assert "changes with the masks" not in whole.message
    lost = power(harness(ONE_SHARE + "; str r2, [r1]", SHARED, OUTPUT)).results[0]
    assert (lost.verdict, "changes with the masks" in lost.message) == ("inconclusive", True)
    meant = harness(ONE_SHARE + "; str r2, [r1]", SHARED, '{role = "output", bytes = 8}')
    assert power(meant).verdict == "none-detected"


def test_a_gadget_that_never_writes_its_output_is_never_clean():
    (result,) = power(harness(ONE_SHARE, SHARED, OUTPUT)).results
    assert (result.verdict, "never changes argument2" in result.message) == ("inconclusive", True)


def test_a_report_joins_only_verdicts_on_one_elf():
    file = harness(ONE_SHARE)
    assert findings(file) == ("passed", set())
    assert power(file, joined="latest").verdict == "none-detected"
    hopelab("export", "-o", "report.html")
    report = Path("report.html").read_text()
    assert ("secret 4 B in 2 shares" in report, "Not checked" in report) == (True, False)
    for changed in ((f"{ONE_SHARE}; nop",), (ONE_SHARE, SHARED, RANDOM)):
        with pytest.raises(InputError, match="has changed since"):
            power(harness(*changed), joined="latest")


def test_a_timing_finding_names_the_branch():
    file = harness("nop; ldr r2, [r0]; lsrs r2, #1; bcc 1f; nop; nop; nop; 1:", SECRET)
    (result,) = api.ct(harness=file, only="timing", seed=1, samples=200).results
    assert result.findings[0].instruction.startswith("blo")


def test_shares_that_meet_inside_one_instruction_need_it_split():
    (result,) = power(harness("ldrd r2, r3, [r0]")).results
    assert result.causes[0].repair.startswith("split it into single transfers")


@pytest.fixture
def example():
    shutil.copytree(REPOSITORY / "examples/masked-and", ".", dirs_exist_ok=True)
    subprocess.run(shlex.split(LINK), check=True)


def test_the_worked_page(example):
    assert Path("leaky.toml").read_text() in MANUAL
    shown = [
        hopelab(*shlex.split(line, comments=True)[1:], "--seed", 1, status=int(line[-1])).stdout
        for line in COMMANDS
    ]
    lines = Path("masked_and.S").read_text().splitlines()
    blamed = lines.index(re.search(r"```asm\n(.*)\n", MANUAL)[1]) + 1
    assert f"masked_and.S:{blamed}" in shown[0]
    quoted = re.search(r"```text\n(.*?)```", MANUAL, re.S)[1].splitlines()
    for line in quoted:
        assert " ".join(line.strip("─.").split()) in " ".join(shown[0].split())


@pytest.mark.parametrize(("name", "verdict"), [("leaky", "leak"), ("repaired", "none-detected")])
def test_the_example_is_an_and_and_fares_alike_on_the_m0(example, name, verdict):
    file = Path(f"{name}.toml")
    file.write_text(file.read_text().replace("stm32f407", "stm32f051"))
    assert power(file).verdict == verdict
    harnessed = Harnessed.open(file, Marks())
    call, (inputs,) = harnessed.call, harnessed.classes(1).inputs([5], [1])
    call.load(inputs)
    call.call()
    c = call.machine.read(*call.in_use("argument4"))
    shared = inputs["argument1"], inputs["argument2"], c
    a, b, c = (int.from_bytes(Sharing(shares=2).join(each)) for each in shared)
    assert c == a & b != 0


def test_a_result_is_stored_repeated_and_gated():
    file = harness(f"{ONE_SHARE}; nop; nop", SHARED.replace("}", ', hex = "c0ffeeff"}'))
    clean = hopelab_json("tvla", "--harness", file, "--traces", 512, "--effect", 1)
    assert (clean["verdict"], clean["origin"]) == ("none-detected", "simulated")
    assert [control["leaked"] for control in clean["controls"]] == [True, False]
    assert hopelab_json(*shlex.split(clean["reproduce"])[1:])["max_t"] == clean["max_t"]

    Path("f.elf").write_bytes(assembled("m4", f"{ONE_SHARE}; ldr r3, [r0, #4]; eors r2, r3"))
    leaky = power(file)
    compared = hopelab("compare", leaky.run, "--baseline", clean["run"], status=1).stdout
    assert leaky.results[0].reproduce in compared
    hopelab("export", "-o", "report.html")
    assert "stm32f407 f f" in Path("report.html").read_text()
    assert not any(b"c0ffeeff" in each.read_bytes() for each in Path().rglob("*.sqlite*"))


def test_kept_traces_resume_and_are_judged_again():
    file = harness(ONE_SHARE, '{role = "secret", bytes = 4}')
    first = power(file, keep="kept")
    assert first.results[0].status == "expected-leak"
    assert power(file, keep="kept", seed=None).max_t == first.max_t
    assert api.tvla(stored="kept").verdict == "leak"


@pytest.mark.parametrize(
    ("join", "verdict"), [("adds", "leak"), ("eors r2, r2; @", "none-detected")]
)
def test_arithmetic_shares(join, verdict):
    body = f"ldrh r2, [r0]; ldr r3, [r1]; ldrh r3, [r0, #4]; {join} r2, r3\nuxth r2, r2"
    secret = '{role = "secret", bytes = 4, shares = 2, modulus = 65536, width = 2}'
    assert power(harness(body, secret, RANDOM), model="hw").verdict == verdict


def test_no_fixed_secret_hides_a_leak():
    """With a secret of zeros, the one value that leaks has the average weight."""
    body = "ldr r2, [r0]; ldr r3, [r0, #4]; eor r2, #0x0f0f0f0f; eors r2, r3"
    zeros = SHARED.replace("}", ', hex = "00000000"}')
    assert power(harness(body, zeros), model="hw").verdict == "none-detected"
    assert power(harness(body), model="hw").verdict == "leak"


# r2 is the secret, under a mask in r3. Each flush drives every port and bus with a random word.
FLUSH = "ldr r12, [r1]; str r12, [r1]; and r12, r12"
MASKED_BY_R3 = f"ldr r2, [r0]; eors r2, r3; {FLUSH}; ldr r3, [r0, #4]; {FLUSH}"
MORE_RANDOM = '{role = "random", bytes = 16}'


def test_a_mask_with_one_biased_bit_earns_no_pass():
    """The bit is set five times in eight, which is too little for t."""
    mask = "ldr r3, [r1, #4]; ldrd r2, r12, [r1, #8]; and r2, r12; and r2, #1; orrs r3, r2"
    file = harness(f"{mask}; {MASKED_BY_R3}; eors r2, r3", SHARED, MORE_RANDOM)
    (result,) = api.tvla(harness=file, seed=1).results
    assert result.verdict == "leak"
    assert "single wires" in result.message


@pytest.mark.parametrize("condition", ["eq", "ne"])
@pytest.mark.parametrize(
    ("first", "instruction", "term"),
    [
        ("ldr r3, [r1, #4]; " + MASKED_BY_R3, "eor{} r2, r3", None),
        ("ldr r3, [r1, #4]; bic r3, #1; " + MASKED_BY_R3, "eor{} r2, r3", "value"),
        (f"ldr r2, [r0]; {FLUSH}; and r2, #1; {FLUSH}", "str{} r2, [r0, #4]", "memory overwrite"),
    ],
)
def test_the_wires_of_an_instruction_that_the_first_trace_skips(
    first, instruction, term, condition
):
    """A random bit decides, so the first trace runs the instruction under just one condition."""
    decide = f"ldr r12, [r1, #8]; tst r12, #1; it {condition}"
    body = f"{first}; {decide}; {instruction.format(condition)}; nop"
    (result,) = power(harness(body, SHARED, MORE_RANDOM), traces=2048, noise=50).results
    assert result.verdict == ("leak" if term else "none-detected")
    assert not term or term in {cause.term for cause in result.causes}


def test_a_given_secret_of_average_weight_earns_no_pass():
    file = harness(ONE_SHARE, '{role = "secret", bytes = 4, hex = "0f0f0f0f"}')
    (result,) = power(file, model="hw").results
    assert result.verdict == "inconclusive"
    assert "hex" in result.message


def test_every_kind_of_argument_arrives():
    body = (
        f"{GLOBAL}; ldr r0, [r0]; ldr r1, [r1]; ldr r2, [r2]; adds r0, r1; adds r0, r2;"
        "adds r0, r3; ldr r1, [sp]; adds r0, r1;"
        "ldr r1, =g; ldrd r1, r2, [r1]; adds r0, r1; adds r0, r2; bx lr;"
        "function prepare; poke g + 4, 0x20000"
    )
    file = harness(
        body,
        '{role = "secret", bytes = 4, hex = "01 00 00 00"}',
        '{role = "Public", bytes = 4, hex = "20000000"}',
        '{role = "output", bytes = 4}',
        "{value = 0x400}",
        "{value = -256}",
        '{role = "public", bytes = 4, hex = "00400000", symbol = "g"}',
        keys='setup = "prepare"',
    )
    harnessed = Harnessed.open(Path(file), Marks())
    inputs = harnessed.classes(1).usual
    harnessed.call.load(inputs)
    assert harnessed.call.call().r0 == 0x24321


@pytest.mark.parametrize("core", ["m0", "m4"])
@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        (ONE_SHARE, set()),
        ("ldm r0!, {r2, r3}; cmp r2, r3; beq 1f; ldm r1!, {r2, r3}; 1:", {"branch", "timing"}),
        (LOOK_UP, {"address"}),
        # Only one mask in 2^32 leads to this address.
        (f"{ONE_SHARE}; ldr r3, [r1]; cmp r3, #77; bne 1f; {LOOK_UP}; 1:", {"address"}),
    ],
)
def test_ct_finds_what_a_secret_steers(core, body, kinds):
    status = "failed" if kinds else "passed"
    assert findings(harness(body, SHARED, RANDOM, core=core)) == (status, kinds)


@pytest.mark.parametrize("sampler", [SAMPLER, RNG_SAMPLER])
def test_time_that_masks_alone_decide_is_no_finding(sampler):
    body = f"push {{r4, lr}}; bl sample; {ONE_SHARE}; pop {{r4, pc}}; {sampler}"
    file = harness(body, SHARED, RANDOM)
    assert findings(file) == ("passed", set())
    assert power(file, model="hw").verdict == "none-detected"


@pytest.mark.parametrize("model", ["hw", "pipeline"])
@pytest.mark.parametrize(
    ("after", "again", "verdict"),
    [
        ("nop", "nop", "none-detected"),
        ("ldr r0, [r0, #4]; eors r0, r2", "nop", "leak"),
        ("nop", "mov r12, r2", "inconclusive"),
    ],
)
def test_all_but_the_retries_of_an_inlined_sampler_is_tested(model, after, again, verdict):
    body = f"{ONE_SHARE}; ldr r3, [r1]; 1: {again}; lsrs r3, #1; bcs 1b; {after}"
    file = harness(body, SHARED, RANDOM)
    assert power(file, model=model).verdict == verdict


def test_a_sampler_that_was_set_aside_bars_a_pass_at_order_2():
    body = f"push {{r4, lr}}; bl sample; {ONE_SHARE}; pop {{r4, pc}}; {SAMPLER}"
    assert power(harness(body, SHARED, RANDOM), order=2, effect=2).verdict == "inconclusive"


def test_a_cycle_that_a_secret_decides_does_not_hide_in_a_samplers_time():
    sampler = "ldrb r3, [r1]; adds r3, #1; 1: subs r3, #1; bne 1b"
    body = f"{sampler}; ldm r0, {{r0, r2}}; eors r0, r2; lsrs r0, #1; bcc 2f; 2:"
    assert findings(harness(body, SHARED, RANDOM), only="timing") == ("failed", {"timing"})


def test_a_secret_that_only_some_masks_pick_is_tracked():
    pick = "ldrb r3, [r1]; lsrs r3, #3; adds r3, #7; ldrb r2, [r0, r3]"  # one index in 32 is inside
    body = f"{ONE_SHARE}; {pick}; cbz r2, 1f; nop; 1:"
    assert findings(harness(body, SHARED, RANDOM), only="tracking") == ("failed", {"branch"})


def test_a_branch_on_a_secret_earns_no_pass_though_it_changes_no_length():
    body = "ldr r2, [r0]; ldr r3, [r0, #4]; cmp r2, r3; beq 1f; nop; b 2f; 1: nop; nop; 2:"
    assert power(harness(body), model="hw").verdict != "none-detected"


def test_marks_accept_a_finding():
    Path("marks.toml").write_text(
        '[[accepted]]\nkind = "address"\nfunction = "f"\nreason = "no cache"'
    )
    file = harness(LOOK_UP)
    assert findings(file, marks="marks.toml") == ("passed", set())


def test_a_blind_tracker_fails_its_controls(monkeypatch):
    monkeypatch.setattr(SecretTracker, "sightings", [])
    (result,) = api.ct(harness=harness(ONE_SHARE), only="tracking").results
    assert result.status == "failed"
    assert "the control timing_branch misbehaved" in result.message


def test_a_function_that_handles_no_secret_earns_no_pass():
    file = harness("nop")
    assert findings(file) == ("inconclusive", set())
    (result,) = power(file).results
    assert result.verdict == "invalid"
    assert "f never handles a secret argument" in result.notes


def test_unmasked_code_does_not_pass_under_a_harness_that_shares_its_argument():
    file = harness("ldr r2, [r0]")
    (result,) = power(file).results
    assert result.verdict == "inconclusive"
    assert "never handles share 2 of argument1" in result.message
    assert power(file, function="f").verdict == "none-detected"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("str r0, [r0, #8]", "writes past the 8 bytes of arguments, number 1"),
        ("udf #0", "snippet.s"),
    ],
)
def test_a_crash_is_a_failed_result(body, message):
    report, run = power(harness(body)), api.ct(harness="f.toml")
    assert (report.exit_status, run.exit_status) == (1, 1)
    assert message in report.problems[0].message
    assert message in run.results[0].message


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("bne 1f; str r0, [r0, #8]", "writes past"),
        ("ldr r2, [r0, #8]; it eq; mvneq r2, r2; str r2, [r0, #8]", "writes past"),
        ("bne 1f; udf #0", "undefined"),
    ],
)
def test_a_crash_under_rare_masks_is_a_failed_result(fault, message):
    file = harness(f"ldr r3, [r1]; lsls r3, #26; {fault}; 1: {ONE_SHARE}", SHARED, RANDOM)
    assert message in power(file).problems[0].message
    assert any(message in each.message for each in api.ct(harness=file, seed=1).results)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("f.elf", "g.elf", "elf: cannot read"),
        ("f.elf", "f.toml", "elf: "),
        ("stm32f407", "stm32f406", 'chip: "stm32f406" is not known'),
        ('function = "f"', "", "function is missing"),
        ('"f"', '"g"', 'function: "g" in f.elf is data'),
        ('"f"', '"f"\nsetup = "init"', 'setup: f.elf has no symbol "init"'),
        ("arguments", "argument", 'argument: there is no such key; did you mean "arguments"'),
        ("shares", "share", "arguments, number 1, share: there is no such key"),
        ("secret", "secrte", 'role: "secrte" is not known; did you mean "secret"'),
        ("secret", "public", 'none has role = "secret"'),
        ("bytes = 4, ", "", "number 1: bytes is missing"),
        ("= 4", "= 100000", "arguments, bytes: the buffers take"),
        ("= 2", "= 0", "number 1, shares: "),
        ("}", ", modulus = 3329}", "give both modulus and width"),
        ("}", ", modulus = 3329, width = 1}", "modulus 3329 does not fit"),
        ("}", ', modulus = 3329, width = 2, hex = "ffff0000"}', "hex holds a number that is not"),
        ("}", ', hex = "00"}', "hex holds 1 bytes, but bytes is 4"),
        ("}", ', hex = "0x00000001"}', "hex: write the bytes in the order of memory"),
        ("}", ", value = 1}", "value is passed as it is"),
        ("}", ', symbol = "f"}', "number 1, symbol: "),
        ("= 2}", '= 3, symbol = "g"}', 'symbol: "g" has 8 bytes, and this needs 12'),
        ("}", ', symbol = "g"}, {role = "output", bytes = 1, symbol = "g"}', "symbol: it overlaps"),
        (SHARED, "16", "number 1: write a list of tables"),
    ],
)
def test_a_mistake_names_its_key(old, new, message):
    file = Path(harness(f"{GLOBAL}; {ONE_SHARE}"))
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(api.InputError, match=re.escape(message)):
        api.ct(harness=file)


def test_variables_are_loaded_and_those_linked_into_flash_are_named():
    Path("f.c").write_text(
        "int one = 1, zero; volatile int sink;"
        "void f(int *s) { sink = s[0]; if (one == 1 && !zero) sink = s[0] ^ s[1]; }"
    )
    file = harness("nop")
    link = "arm-none-eabi-gcc -mcpu=cortex-m4 -O2 -nostdlib -Ttext=0x08000000 -e 0 f.c -o f.elf"
    subprocess.run(link.split(), check=True)
    (problem,) = power(file).problems
    assert problem.message.endswith("link it with -Tdata=0x20000000")
    subprocess.run([*link.split(), problem.message.split()[-1]], check=True)
    assert power(file).verdict == "leak"


def test_no_option_is_ignored():
    with pytest.raises(api.InputError, match="--board cannot be combined with --harness"):
        api.tvla(harness=harness(ONE_SHARE), boards="m0")
    with pytest.raises(api.InputError, match="--compiler cannot be combined with --harness"):
        api.ct(harness="f.toml", compilers="gcc")
