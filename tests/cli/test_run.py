import itertools
import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hopelab.cli.main import app
from hopelab.results.store import Store
from support.cli import hopelab, hopelab_json
from support.planted import planted
from support.shared import REPOSITORY
from support.small_schemes import line_of, small_scheme


def test_the_quick_suite(tmp_path):
    command = [sys.executable, REPOSITORY / "hil" / "runner.py", "--json"]
    document = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert document["passed"]
    with Store.open(tmp_path / "hopelab-data") as store:
        results = store.load(document["run"]).results

    exchanges = [result for result in results if result.kind == "interop"]
    boards = {(r.subject.conditions.board, r.peer.conditions.board) for r in exchanges}
    assert boards == set(itertools.product(["host", "m0", "m4"], repeat=2))
    assert all(r.rounds >= 3 and r.own_randomness_rounds and r.judge == "model" for r in exchanges)
    assert {("m0 newhope ref", "m4 newhope opt")} < {
        (r.subject.label, r.peer.label) for r in exchanges
    }
    for core in ("m0", "m4"):
        own = [result for result in results if result.subject.label == f"{core} newhope opt"]
        assert {r.kind for r in own} == {
            "kat",
            "interop",
            "randomness",
            "memory",
            "benchmark",
            "ct",
            "timing",
            "tvla",
        }
        assert {r.subject.conditions.origin for r in own} == {"simulated"}
        (power,) = (result for result in own if result.kind == "tvla")
        assert (power.verdict, power.traces, len(power.controls)) == ("leak", 400, 2)


def test_a_failure_comes_with_a_command_that_repeats_it(tmp_path):
    edit = ("common/ref/ring/pointwise.c", "words[i] < 5 * RING_Q", "words[i] < 4 * RING_Q")
    broken = {"HOPELAB_FIRMWARE": str(planted(tmp_path, edit))}
    checks = ["--check", "kat", "--check", "interop", "--board", "host", "--board", "m4"]
    document = hopelab_json("run", *checks, "--impl", "opt", env=broken, status=1)
    failed = [result for result in document["results"] if result["status"] == "failed"]
    assert len(failed) == 3
    arguments = shlex.split(failed[-1]["reproduce"])[1:]
    hopelab(*arguments, env=broken, status=1)
    hopelab(*arguments)


def test_a_folder_that_does_not_build_has_a_source_and_can_be_bisected():
    folder = shutil.copytree(REPOSITORY / "examples/toy-lwe", "toy")
    Path(folder, "broken.c").write_text("this is not C")
    arguments = "run", "--check", "kat", "--board", "m4", "--scheme", "./toy"
    hopelab(*arguments, "--bisect", status=125)
    step = hopelab_json(*arguments, "--bisect-build", status=1)
    assert step["bisecting"] and step["results"][0]["subject"]["source"]


def test_virtual_boards_do_not_pass_for_measured():
    arguments = ["run", "--require", "measured", "--check", "kat"]
    assert "is virtual, but --require measured" in hopelab(*arguments, status=3).stdout
    hopelab(*arguments, "--board", "host", status=3)
    assert hopelab_json(*arguments, "--bisect", status=125)["bisecting"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--check", "interlop"], 'did you mean "interop"'),
        (["--impl", "fast"], "choose from masked, opt, ref, rng"),
        (["--operation", "decap"], 'did you mean "decaps"'),
        (["--scheme", "kyber"], "neither a built-in scheme nor a folder"),
        (["--board", "m44"], 'did you mean "m4"'),
        (["--marks", "absent.toml"], "--marks is for a scheme folder"),
        (["--baseline", "absent.json"], "absent.json"),
    ],
)
def test_a_mistyped_plan_is_refused_before_it_starts(arguments, cause):
    assert cause in hopelab("run", *arguments, status=2).stderr


def test_a_run_that_checks_nothing_is_no_pass():
    hopelab("run", "--check", "signature", status=3)


def test_a_scheme_too_large_for_its_board_says_by_how_much():
    shown = hopelab("kat", "--scheme", "newhope1024cca", "--board", "m0", status=3).stdout
    assert "bytes" in shown
    assert "not-measured" in shown


@pytest.mark.parametrize(
    "command", [c.name or c.callback.__name__ for c in app.registered_commands]
)
def test_every_help_has_an_example_and_the_common_options(command):
    shown = hopelab(command, "--help").stdout
    assert f"hopelab {command}" in shown.split("Example")[1]
    assert all(option in shown for option in ("--bench", "--data", "--json"))


def test_help_loads_no_heavy_library():
    probe = "import sys, hopelab.cli.main; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", probe], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "pydantic", "sqlalchemy"} & set(loaded.stdout.split())


def test_a_stray_write_is_named_in_the_terminal_and_the_report(tmp_path):
    folder = small_scheme(tmp_path, "kem", encaps="AT(ct)[35] = 0;")
    shown = hopelab("run", "--check", "memory", "--board", "m4", "--scheme", folder, status=1)
    hopelab("export", "-o", tmp_path / "report.html")
    for text in (shown.stdout, (tmp_path / "report.html").read_text()):
        assert "writes byte 35 of ct" in text
        assert f"scheme.c:{line_of(folder, 'AT(ct)')}" in text
