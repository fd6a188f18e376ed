"""What was asked for and not checked keeps a run from passing on the strength of the rest."""

import shutil
import subprocess
from pathlib import Path

import pytest

from hopelab.errors import InputError
from hopelab.firmware.folders import find_scheme
from hopelab.hil.bench import Bench
from hopelab.hil.lab import Lab
from hopelab.hil.plan import SUITES, Plan, Suite
from hopelab.hil.runner import record_run
from hopelab.results.store import Store
from support.shared import REPOSITORY

SMALL_BENCH = "[boards.host]\n[boards.m0]\n"
TOY_LWE = REPOSITORY / "examples/toy-lwe"


def run(bench=None, schemes=(), checks=("kat",), lab=None, suite=SUITES["quick"], **narrowed):
    if bench:
        Path("bench.toml").write_text(bench)
    plan = Plan(suite, checks, schemes=[*map(find_scheme, schemes)], every_impl=False, **narrowed)
    with Lab(Bench.load(), 1, **lab or {}) as opened, Store.open(Path("data")) as store:
        return record_run(opened, plan, store, name="quick")


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"boards": ["host", "m0", "m4"], "schemes": ["newhope1024cca"]}, 'on board "m0"'),
        ({"boards": ["host", "m4"], "impls": ["opt"]}, 'on board "host"'),
        ({"bench": SMALL_BENCH, "schemes": ["newhope", "newhope1024cca"]}, "no microcontroller"),
        ({"boards": ["m4"], "impls": ["opt", "rng"]}, 'implementation "rng"'),
        ({"boards": ["host"], "checks": ["kat", "tvla"]}, 'check "tvla"'),
        (
            {"boards": ["m4"], "checks": ["ct"], "lab": {"require_measured": True}},
            "nothing ran on a real board",
        ),
    ],
)
def test_an_omission_is_named(asked, message):
    finished = run(**asked)
    assert finished.status == "inconclusive"
    assert any(result.status == "passed" for result in finished.results)
    (omission,) = (result for result in finished.results if result.status == "inconclusive")
    assert message in omission.message


def test_a_run_in_which_nothing_fits_says_so_once():
    finished = run(boards=["m0"], schemes=["newhope512cca"], impls=["masked"])
    (omission,) = (result for result in finished.results if result.status == "inconclusive")
    assert "bytes short of RAM" in omission.message


def test_a_suite_must_reach_each_board_but_not_with_each_scheme():
    def suite(*schemes):
        return Suite(schemes, rounds=1, traces=0, thorough=False)

    assert run(SMALL_BENCH, suite=suite("newhope", "newhope1024cca")).status == "passed"
    assert run(SMALL_BENCH, suite=suite("newhope1024cca")).status == "inconclusive"


def test_a_bench_with_only_spare_boards_is_refused():
    with pytest.raises(InputError, match="name one with --board"):
        run("[boards.m4]\non_demand = true\n")


def test_two_schemes_of_one_name_are_refused():
    copies = [shutil.copytree(TOY_LWE, Path(side, "examples/toy-lwe")) for side in "ab"]
    with pytest.raises(InputError, match="cannot be told apart"):
        run(schemes=copies)


def test_the_run_of_one_folder_is_at_that_folders_commit():
    folder = shutil.copytree(TOY_LWE, Path("mine"))
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init"], ["add", "."], ["commit", "-m", "My scheme"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    assert run(schemes=[folder], boards=["host"]).source.title == "My scheme"


def test_a_reference_that_crashes_is_not_blamed_on_the_scheme():
    folder = shutil.copytree(TOY_LWE, Path("broken"))
    start = "const unsigned char *sk)\n{\n"
    source = (folder / "kem.c").read_text()
    (folder / "kem.c").write_text(source.replace(start, start + "*(volatile int *)4 = 0;\n", 1))
    finished = run(schemes=[TOY_LWE], boards=["host"], lab={"reference": find_scheme(folder)})
    assert finished.status == "bench-failure"
    assert "the reference failed" in finished.results[0].message
