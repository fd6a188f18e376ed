"""How a command ends when something around it fails. Only a failed check may give status 1."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from hopelab.cli.main import main
from hopelab.cli.summary import print_summary
from hopelab.hil.bench import Bench
from hopelab.results import upload
from hopelab.results.records import KernelCost
from hopelab.results.store import Store
from support import records
from support.cli import hopelab, hopelab_json

KAT = [sys.executable, "-m", "hopelab", "kat", "--board", "host"]


def test_a_character_that_the_locale_lacks_does_not_change_the_verdict():
    with Store.open(Path("hopelab-data")) as store:
        store.add(records.run(records.kat(), bench="Škoda"))
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    shown = hopelab("baseline", "accept", "--reason", "good", env=ascii_only).stdout
    assert r"\u0160koda" in shown


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_reader_that_leaves_does_not_change_the_verdict(form):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as closed:
        done = subprocess.run([*KAT, *form], stdout=closed, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 0
    assert "rror" not in done.stderr


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_output_to_a_full_disk(form):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*KAT, *form], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 3
    assert done.stderr.endswith("error: No space left on device\n")


@pytest.mark.parametrize(("option", "status"), [([], 3), (["--bisect"], 125)])
@pytest.mark.parametrize(
    ("failure", "shown"),
    [(MemoryError(), "out of memory"), (KeyError("x"), "a fault in hopelab itself")],
)
def test_the_labs_own_failure_is_no_verdict(monkeypatch, capsys, option, status, failure, shown):
    def fail(*_):
        raise failure

    monkeypatch.setattr(Bench, "load", fail)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with pytest.raises(SystemExit) as ended:
        main(["run", *option])
    assert ended.value.code == status
    assert shown in capsys.readouterr().err


def test_a_broken_link_to_the_bench_file_does_not_make_the_boards_virtual():
    Path("bench.toml").symlink_to("unmounted/bench.toml")
    assert "cannot read the bench file" in hopelab("kat", status=2).stderr


def test_a_database_url_is_not_taken_for_a_folder(tmp_path):
    message = hopelab("kat", "--data", "postgresql://lab:hunter2@localhost/lab", status=2).stderr
    assert "HOPELAB_DATABASE_URL" in message
    assert "hunter2" not in message
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("refused", "status"), [("old", 0), ("new", 3)])
def test_only_this_runs_upload_decides_the_status(monkeypatch, refused, status):
    def refuse(store, _):
        raise upload.UploadFailed(
            "too large", {store.resolve("latest") if refused == "new" else ""}
        )

    monkeypatch.setattr(upload, "check_upload", lambda _: "token")
    monkeypatch.setattr(upload, "upload_pending", refuse)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with pytest.raises(SystemExit) as ended:
        main(["run", "--check", "kat", "--board", "host", "--upload", "https://unused"])
    assert ended.value.code == status


def test_the_doctor_leaves_out_boards_that_lack_the_implementation():
    findings = hopelab_json("doctor", "--impl", "rng")["findings"]
    assert {finding["subject"] for finding in findings} == {"computer", "bench", "m4"}


def test_the_emulators_figures_are_marked_among_measured_ones(capsys):
    kernels = [KernelCost(kernel="ntt", cycles=23_457)]
    measured = records.benchmark(records.subject(origin="measured"), kernels=kernels)
    print_summary(records.run(measured), details=True)
    shown = capsys.readouterr().out
    assert re.search(r"hashing: [\d.]+% \(simulated\)", shown)
    assert "randombytes: -" in shown
    (row,) = (line for line in shown.splitlines() if "23,457" in line)
    assert "(simulated)" in row
