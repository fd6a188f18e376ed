"""The board asic, through the commands and the API."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from hopelab import api
from hopelab.hardware.coprocessor import Coprocessor
from hopelab.hil.lab import Lab
from hopelab.hil.placement import place
from hopelab.hil.plan import SUITES, Plan
from hopelab.results.views import outcome
from support.cli import hopelab, hopelab_json
from support.rtl import NAMES, Exchange, design, with_fault
from support.shared import shared_file
from support.tools import program

CPA, CCA = "rlwe-p1-cpa", "rlwe-p1-cca"
TRANSFORMS = {"rlwe_ring_datapath", "rlwe_multiplier", "rlwe_reduction", "rlwe_adder", "rlwe_ram"}


@pytest.fixture(autouse=True)
def verilator():
    program("verilator")


def plant(name, file, old, new):
    """./bench.toml gets one board, with that fault."""
    with_fault(design(name), Path.cwd(), f"rlwe_{file}.sv", old, new)
    Path("bench.toml").write_text('[boards.asic]\nrtl = "rtl"\n')


def without(*names):
    """An environment whose PATH has every program but these."""
    (folder := Path("bin").absolute()).mkdir()
    for searched in filter(Path.is_dir, map(Path, os.get_exec_path())):
        for path in searched.iterdir():
            if path.name not in names and not os.path.lexists(folder / path.name):
                (folder / path.name).symlink_to(path)
    return {"PATH": str(folder)}


def test_a_run_checks_it_as_any_board_and_labels_all_of_it_simulated():
    run = api.run(boards="asic", schemes=CPA, checks=["kat", "timing", "tvla", "interop"], seed=1)
    assert run.passed
    assert [(result.kind, result.status) for result in run.results] == [
        ("kat", "passed"),
        ("timing", "passed"),
        ("timing", "passed"),
        ("tvla", "expected-leak"),
        ("interop", "passed"),
    ]
    assert {(r.subject.impl, r.subject.conditions.origin) for r in run.results} == {
        ("rtl", "simulated")
    }
    assert [(r.fixed_mean, r.random_mean) for r in run.results[1:3]] == [
        (11_469,) * 2,
        (3_134,) * 2,
    ]


def test_the_other_boards_make_its_keys_and_exchange_messages_with_it():
    run = api.interop(schemes=CPA, impls="rtl", rounds=2)
    pairs = {tuple(each.conditions.board for each in r.subjects) for r in run.results}
    assert run.passed
    for board in ("host", "m0", "m4"):
        assert {("asic", board), (board, "asic")} <= pairs


def test_cycles_and_area_stand_beside_the_thesis():
    program("yosys"), program("sta")
    arguments = "benchmark", "--board", "asic", "--scheme", CCA, "--seeds", 1
    shown = " ".join(hopelab(*arguments).stdout.split())
    for words in ("encrypt 33,708 64,205", "decrypt 36,814 77,402", "12,719", "signal bits toggle"):
        assert words in shown
    assert "measured" not in shown.replace("not measured", "")
    (result,) = api.benchmark(boards="asic", schemes=CCA, seeds=1).results
    encrypt = result.operations[0]
    assert sum(step.own_cycles for step in encrypt.profile) == encrypt.cycles.mean
    assert (encrypt.profile[0].function, encrypt.profile[0].own_cycles) == (
        "step 7, PERMUTE",
        10_674,
    )
    assert encrypt.toggles.keys() == result.area.modules.keys() | {"rlwe_ram"}


def test_leaks_are_ranked_by_the_modules_that_hold_a_secret():
    options = {"boards": "asic", "schemes": CPA, "traces": 160, "seed": 1}
    encrypt, decrypt = api.tvla(**options).results
    leaking = {leak.function for leak in decrypt.functions}
    assert TRANSFORMS | {"rlwe_decoder"} <= leaking
    assert not leaking & {"rlwe_trivium", "rlwe_program", "rlwe_constants"}
    assert {"rlwe_trivium", "rlwe_sampler"} <= {leak.function for leak in encrypt.functions}
    assert {leak.function for leak in decrypt.lines} >= {"step 0, MULTIPLY_ADD", "step 1, DECODE"}
    assert all(control.behaved for control in decrypt.controls)
    (alone,) = api.tvla(**options, operation="decrypt", function="rlwe_program").results
    assert (alone.verdict, alone.functions) == ("inconclusive", ())


def test_kept_traces_resume_and_are_judged_alike():
    options = {"boards": "asic", "schemes": CPA, "operation": "decrypt", "traces": 64, "seed": 2}
    first, again = (api.tvla(**options, keep="set").results[0] for _ in range(2))
    assert first.functions and (again.max_t, again.functions) == (first.max_t, first.functions)
    (stored,) = api.tvla(stored="set").results
    assert (stored.max_t, stored.subject.conditions.origin) == (first.max_t, "simulated")


def test_the_probe_counts_what_the_bus_writes():
    built = design("p1-cpa")
    e = Exchange(built)
    with Coprocessor(built) as chip:
        chip.load_secret_key(bytes(len(e.sk)))
        with chip.probed(transfers=True) as zeros:
            chip.load_secret_key(bytes(len(e.sk)))
        with chip.probed(transfers=True) as key:
            chip.load_secret_key(e.sk)
    words = np.frombuffer(e.sk, "<u2").tolist()
    changes = sum((a ^ b).bit_count() for a, b in zip([0, *words], [*words, 0], strict=True))
    more = key.toggles.sum(axis=1) - zeros.toggles.sum(axis=1)
    assert more[chip.simulation.signals.modules.index("rlwe_ram")] == changes


def test_call_takes_keys_from_another_board():
    hopelab("call", "--board", "host", "--scheme", CPA, "--operation", "keypair", "-o", "keys")
    call = "call", "--board", "asic", "--scheme", CPA, "--operation"
    sent = hopelab_json(*call, "encrypt", "--pk", "@keys", "--message", "5a" * 32)
    again = hopelab_json(*call, "encrypt", "--pk", "@keys", "--message", "5a" * 32)
    assert (sent["cycles"], sent["origin"]) == (11_469, "simulated") and sent["ct"] != again["ct"]
    assert (
        hopelab_json(*call, "decrypt", "--sk", "@keys", "--ct", sent["ct"])["message"] == "5a" * 32
    )
    refused = hopelab(*call, "decrypt", "--sk", "@keys", "--ct", "ff" * 1024, status=1)
    assert "rejected its input" in refused.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("call --operation keypair", "makes no keys"),
        ("tvla --operation keypair", "makes no keys"),
        ("tvla --model hw", "--model is for firmware"),
        ("tvla --control leak", "--control is for firmware"),
        ("tvla --function rlwe_trivum", "rlwe_trivium"),
        ("ct --only tracking", "only --only timing"),
        ("build", "has no firmware"),
        ("kat --impl opt", "choose from rtl"),
    ],
)
def test_what_it_cannot_do_is_named(arguments, words):
    done = hopelab(*arguments.split(), "--board", "asic", "--scheme", CPA, status=2)
    assert words in done.stderr


def test_it_names_the_schemes_that_it_runs():
    words = "does not run newhope; give --scheme, from rlwe-p1-cpa to rlwe-p7-cca"
    assert words in hopelab("run", "--board", "asic", status=2).stderr
    assert words in hopelab("doctor", "--board", "asic", status=2).stdout


@pytest.mark.full
def test_the_nightly_suite_on_it_alone():
    run = api.run(suite="nightly", boards="asic")
    assert run.passed
    for kind in ("kat", "memory", "benchmark", "timing", "tvla", "interop"):
        schemes = [result.subject.scheme for result in run.results if result.kind == kind]
        assert set(schemes) == {f"rlwe-{name}" for name in NAMES}


def test_without_verilator_only_whoever_names_it_fails():
    env = without("verilator")
    done = hopelab("kat", "--board", "asic", "--scheme", CPA, env=env, status=3)
    assert "sudo apt install verilator" in done.stdout and "trying again" not in done.stderr
    Path("bench.toml").write_text("[boards.host]\n[boards.asic]\non_demand = true\n")
    night = hopelab_json("run", "--suite", "nightly", "--scheme", CPA, "--check", "kat", env=env)
    assert [result["status"] for result in night["results"]] == ["not-measured", "passed"]
    assert "sudo apt install verilator" in night["results"][0]["message"]


def test_without_yosys_the_cycles_are_still_counted():
    arguments = "benchmark", "--board", "asic", "--scheme", CPA, "--seeds", 1
    shown = hopelab(*arguments, env=without("yosys")).stdout
    assert "11,469" in shown and "sudo apt install yosys" in shown


def test_the_nightly_suite_takes_it_for_every_scheme_and_the_quick_one_for_none():
    Path("bench.toml").write_text("[boards.asic]\non_demand = true\n")
    lab = Lab(api.Bench.load(), 1)
    for suite, expected in (("nightly", 1), ("quick", 0)):
        for scheme in (api.find_scheme(f"rlwe-{name}") for name in NAMES):
            depth = Plan(SUITES[suite]).of(scheme).suite
            assert (
                len(place(lab, scheme, (), (), every_impl=True, suite=depth).endpoints) == expected
            )


def test_a_copy_that_shows_its_key_and_skips_a_word_fails_both_checks():
    """One build has both faults. Under this seed, that word comes long after the usual budget."""
    plant("p1-cca", "ring", "&& compares;", "&& compares && ram_address != 11'd1400;")
    port = Path("rtl/rlwe_apb_port.sv")
    port.write_text(port.read_text().replace("(state == SENDING ||", "(state[0] ||"))
    tamper, lock = api.run(schemes=CCA, checks=["tamper", "memory"], seed=10).results
    (part,) = tamper.parts
    assert (tamper.status, part.accepted_bytes) == ("failed", 1)
    assert part.accepted_ranges[0][0] // 2 == 120 and part.changes > 400
    assert lock.status == "failed"
    assert "reads from DATA (0x4) depends on the secret key" in outcome(lock)


@pytest.mark.full
def test_a_named_scheme_has_every_word_changed_and_a_night_gives_its_share():
    (named,) = api.run(boards="asic", schemes=CCA, checks="tamper").results
    assert named.status == "passed" and "544 of its 544 words (100%)" in outcome(named)
    night = api.run(suite="nightly", boards="asic", checks="tamper")
    assert night.passed and len(night.results) == 7
    assert all(re.search(r"words \(\d\d?%\)", outcome(result)) for result in night.results)


def test_a_report_names_the_copy_that_it_judged_and_joins_no_other():
    rtl = shutil.copytree(design("p1-cpa").rtl, Path("my-rtl"))
    Path("bench.toml").write_text('[boards.asic]\nrtl = "my-rtl"\n')
    identity = "-c", "user.name=Tester", "-c", "user.email=tester@example.org"
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "My RTL"]):
        subprocess.run(["git", "-C", rtl, *identity, *arguments], check=True)
    (rtl / "notes.txt").touch()
    run = api.kat(schemes=CPA)
    assert (run.source.title, run.source.dirty) == ("My RTL", True)
    assert run.results[0].subject.source == run.source
    tvla = "tvla", "--operation", "decrypt", "--traces", 64, "--with", "latest", "--scheme"
    hopelab(*tvla, CPA, status=1)
    for name in ("report.md", "report.html"):
        hopelab("export", "-o", name)
        words = f"the folder my-rtl, at commit {run.source.commit[:12]}, with uncommitted changes"
        assert words in Path(name).read_text()
    assert re.search(r"\| module \|.*\| rlwe_decoder \|", Path("report.md").read_text(), re.S)
    with (rtl / "rlwe_adder.sv").open("a") as file:
        file.write("// changed\n")
    for scheme in (CPA, CCA):
        assert "its RTL has changed" in hopelab(*tvla, scheme, status=2).stderr


def test_an_early_end_on_a_wrong_hash_fails_the_timing_test():
    old = "assign finished = busy && is_last;"
    early = "assign finished = busy && (is_last || (step == 11 && port.failed));"
    plant("p1-cca", "coprocessor", old, early)
    alike, differing = api.ct(schemes=CCA, only="timing", operations="decrypt", seed=1).results
    assert (alike.status, differing.status) == ("passed", "failed")
    assert [finding.function for finding in differing.findings] == ["step 12, SKIP"]
    assert differing.fixed_mean == 36_814 > differing.random_mean


@pytest.mark.full
@pytest.mark.parametrize(
    ("file", "old", "new", "check"),
    [
        ("program", " || step == 26", "", "kat"),
        ("ring", "has_previous && compares;", "has_previous && compares && !draining;", "kat"),
        ("program", "step == 24 || ", "", "tamper"),
        ("ring", "&& compares;", "&& compares && !(target == 6 && t[1:0] == 1);", "tamper"),
        ("ring", "&& compares;", "&& compares && !(target == 6 && draining);", "kat"),
        ("apb_port", "CIPHERTEXT / N + 2", "CIPHERTEXT / N + 1", "tamper"),
        ("trivium", "16'h7000", "16'h6000", "memory"),
        ("trivium", "16'h7000", "16'h6000", "interop"),
        ("trivium", "16'h7000", "16'h6000", "benchmark"),
        ("trivium", "16'h7000", "16'h6000", "timing"),
        ("apb_port", "(!failed || is_open)", "(1'b1 || is_open)", "kat"),
        ("coprocessor", "busy && is_last;", "busy && is_last && !decrypts;", "kat"),
    ],
)
def test_a_planted_fault_fails_its_check(file, old, new, check):
    plant("p1-cca", file, old, new)
    run = api.run(schemes=CCA, checks=check, seed=1)
    assert {result.status for result in run.results} == {"failed"}
    assert getattr(run.results[0], "stage", check) == check


@pytest.mark.full
@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("coprocessor", "pready = 1'b1;", "pready = !busy || ram_read_data[0];", "the bus wait"),
        ("apb_port", "!busy, state}", "!busy, state ^ 2'(state == IDLE) << 1}", "disagrees"),
        ("coprocessor", "= !presetn;", "= !presetn || (busy && step == 22);", "has no key"),
    ],
)
def test_a_port_that_breaks_its_rules_is_named(file, old, new, words):
    plant("p1-cpa", file, old, new)
    (result,) = api.kat(schemes=CPA).results
    assert result.status == "failed" and words in result.message


@pytest.mark.full
def test_a_decryption_that_damages_the_key_fails_the_next():
    plant("p1-cpa", "program", "multiply_add(WORK, C1,", "multiply_add(SECRET, C1,")
    source = Path("rtl/rlwe_program.sv")
    source.write_text(source.read_text().replace("DECODE, WORK", "DECODE, SECRET"))
    assert [result.status for result in api.kat(schemes=CPA).results] == ["failed"]


@pytest.mark.full
def test_a_register_that_lacks_its_reset_is_found():
    plant("p1-cca", "keccak", "{copy, item, slot} <= '0;", "{item, slot} <= '0;")
    (result,) = api.ct(schemes=CCA, only="timing", operations="encrypt", seed=1).results
    assert result.status == "failed" and "wrong result" in result.message


@pytest.mark.parametrize("task", ["$finish", '$fatal(1, "no")'])
def test_rtl_may_not_end_the_process(task):
    """Verilator's second $finish exits with status 0."""
    plant("p1-cpa", "ram", "if (enable && write)", f"if (enable) {task};\n    if (enable && write)")
    (result,) = api.kat(schemes=CPA).results
    assert result.status == "failed" and "rlwe_ram.sv:18 has $finish" in result.message


def test_an_unused_signal_fails_the_build_and_a_hidden_file_is_no_source():
    plant("p1-cpa", "adder", "logic [W:0] plain,", "logic [W:0] spare, plain,")
    Path("rtl/._rlwe_adder.sv").write_bytes(b"\0\5\x16\7")
    (result,) = api.kat(schemes=CPA).results
    assert result.status == "failed" and re.search("Warning-UNUSED.*'spare'", result.message)


@pytest.mark.full
def test_a_slower_and_larger_design_is_a_regression_that_names_the_step_and_the_module():
    program("yosys"), program("sta")
    arguments = "run", "--board", "asic", "--scheme", CPA, "--check", "benchmark"
    hopelab(*arguments)
    hopelab("baseline", "accept", "latest", "--reason", "first")
    twice = "20: operation = rlwe_pkg::SEED;\n"
    plant("p1-cpa", "program", "FIRST_ENCRYPTION_STEP = 21", "FIRST_ENCRYPTION_STEP = 20")
    source = Path("rtl/rlwe_program.sv")
    source.write_text(source.read_text().replace("20: operation = rlwe_pkg::PERMUTE;\n", twice))
    shown = " ".join(hopelab(*arguments, status=1).stdout.split())
    assert "encrypt cycles rose from 11,469 to 11,551 (+0.71%): step 20, SEED +83" in shown
    assert re.search(r"gate equivalents (rose|fell) from .*: rlwe_program", shown)


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=() if n in ("p1-cpa", "p4-cca") else pytest.mark.full) for n in NAMES],
)
def test_the_vector_files(name):
    (result,) = api.kat(
        boards="asic", file=shared_file(f"vectors/ring-lwe/rlwe-{name}.jsonl")
    ).results
    assert (result.status, result.subject.scheme) == ("passed", f"rlwe-{name}")
