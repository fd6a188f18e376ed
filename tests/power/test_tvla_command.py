"""`hopelab tvla` and `hopelab traces`, as a user runs them."""

import hashlib
import json
import resource
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from hopelab.api import Statistic, assess_stored
from hopelab.capture import store
from hopelab.cli.main import main
from hopelab.results import documents
from hopelab.results.archive import Archive
from hopelab.results.records import RunInfo
from hopelab.results.store import Store
from support.cli import hopelab, hopelab_json
from support.shared import REPOSITORY

DECAPS = ["tvla", "--board", "m4", "--operation", "decaps"]


def evidence(document):
    return {key: document[key] for key in ("verdict", "max_t", "functions", "progress", "seed")}


def test_a_leak_is_shown_with_its_place_its_plot_and_a_command_that_repeats_it():
    text = hopelab(*DECAPS, "--traces", 200, "--model", "HD", status=1).stdout
    assert "m4 newhope opt decaps (simulated): leak" in text
    assert "ring_inverse_ntt" in text
    rows = {line[:16].strip(): line[16:] for line in text.splitlines()}
    assert "ring_inverse_ntt" in Path(rows["plot"]).read_text()
    assert Path(rows["plot"]).stat().st_size < 200_000
    again = hopelab_json(*shlex.split(rows["reproduce"])[1:], status=1)
    assert rows["largest |t|"].startswith(f"{again['max_t']:,.2f}")
    assert (again["verdict"], again["origin"]) == ("leak", "simulated")


def test_a_killed_campaign_resumes_and_ends_with_the_same_result():
    command = [*DECAPS, "--traces", "800", "--keep", "kept"]
    child = subprocess.Popen([sys.executable, "-m", "hopelab", *command], stderr=subprocess.DEVNULL)
    while child.poll() is None and not Path("kept/traces/c/2").exists():
        time.sleep(0.005)
    child.kill()
    child.wait()
    assert 0 < store.read(Path("kept")).count < 800

    resumed = hopelab_json(*command, status=1)
    whole = hopelab_json(*DECAPS, "--traces", 800, "--seed", resumed["seed"], status=1)
    assert evidence(resumed) == evidence(whole)
    assert evidence(hopelab_json("tvla", "--from", "kept", status=1)) == evidence(whole)


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as end:
        main([*map(str, arguments)])
    return end.value.code, "".join(capsys.readouterr())


@pytest.mark.parametrize(
    "effect, count, status, verdict",
    [(0, 8000, 0, "none detected"), (1, 400, 1, "leak"), (0, 400, 3, "inconclusive")],
)
def test_exit_status_through_export_and_import(capsys, effect, count, status, verdict):
    rng = np.random.default_rng(1)
    labels = rng.integers(0, 2, count)
    traces = rng.normal(0, 1, (count, 9)) + rng.normal(0, 5, 9)
    np.save("t.npy", traces.astype(np.float32) + effect * labels[:, None])
    np.savetxt("l.txt", labels)
    assert run(capsys, "traces", "export", "t.npy", "t.trs", "--classes", "l.txt")[0] == 0
    assert run(capsys, "traces", "import", "t.trs", "t.zarr")[0] == 0
    code, text = run(capsys, "tvla", "--from", "t.zarr")
    assert (code, text.splitlines()[0]) == (status, f"t.zarr: {verdict}")


def save_leaky_traces():
    rng = np.random.default_rng(1)
    labels = rng.integers(0, 2, 400)
    np.savez("brought.npz", traces=rng.normal(0, 1, (400, 9)) + labels[:, None], labels=labels)


def test_a_scheme_and_brought_traces_reach_one_report(capsys):
    save_leaky_traces()
    toy = REPOSITORY / "examples/toy-lwe"
    assert run(capsys, "run", "--scheme", toy, "--board", "m4", "--check", "ct")[0] == 0
    capture = ["--board", "m4", "--control", "leak", "--traces", 64]
    assert run(capsys, "tvla", *capture, "--with", "latest")[0] == 1
    assert run(capsys, "tvla", "--from", "brought.npz", "--with", "latest")[0] == 1
    assert run(capsys, "export", "-o", "report.html", "-o", "run.json")[0] == 0

    stored = documents.read(Archive, Path("run.json")).run
    assert (stored.suite, stored.status) == ("evaluation", "failed")
    assert [(r.kind, r.subject.scheme, r.subject.conditions.origin) for r in stored.results] == [
        ("ct", "toy-lwe", "simulated"),
        ("tvla", "newhope", "simulated"),
        ("tvla", "brought.npz", None),
    ]
    report = Path("report.html").read_text()
    assert "the example does not wipe its stack" in report
    assert hashlib.sha256(Path("brought.npz").read_bytes()).hexdigest() in report


@pytest.mark.parametrize("first", ["kat", "ct --only tracking --compiler gcc --level Os"])
def test_a_report_does_not_join_verdicts_from_before_a_change(capsys, first):
    toy = shutil.copytree(REPOSITORY / "examples/toy-lwe", Path("toy"))
    chosen = ["--scheme", toy, "--board", "m4"]
    capture = ["tvla", *chosen, "--operation", "decaps", "--traces", 64, "--with", "latest"]
    run(capsys, *first.split(), *chosen)
    assert run(capsys, *capture)[0] != 2
    run(capsys, *first.split(), *chosen)
    (toy / "kem.c").write_text("\n" + (toy / "kem.c").read_text())
    code, text = run(capsys, *capture)
    assert (code, "its image has changed since" in text) == (2, True)


def test_an_unfinished_run_cannot_become_a_finished_one(capsys):
    save_leaky_traces()
    with Store.open(Path("data")) as results, results.record(RunInfo(suite="quick")):
        pass
    code, text = run(capsys, "tvla", "--from", "brought.npz", "--data", "data", "--with", "latest")
    assert (code, "did not finish" in text) == (2, True)


def test_a_verdict_that_cannot_be_stored_is_still_given(capsys):
    save_leaky_traces()
    code, text = run(capsys, "tvla", "--from", "brought.npz", "--data", "brought.npz/data")
    assert (code, "brought.npz: leak" in text, "not stored" in text) == (1, True, True)


def test_kept_samples_keep_their_numbers(capsys):
    def peak(*arguments):
        with pytest.raises(SystemExit):
            main([*arguments, "--json"])
        return json.loads(capsys.readouterr().out)["peak"]

    (at,) = peak(*DECAPS, "--traces", "64", "--samples", "20000:21000", "--keep", "kept")
    assert peak("tvla", "--from", "kept") == [at]
    assert peak("tvla", "--from", "kept", "--samples", f"{at}:{at + 1}") == [at]


def test_new_classes_do_not_inherit_samples_that_were_set_aside(capsys):
    capture = ["--scheme", "newhope512cca", "--classes", "valid-invalid", "--samples", ":9000"]
    run(capsys, *DECAPS, *capture, "--traces", 16, "--keep", "kept")
    assert run(capsys, "traces", "import", "kept", "new", "--classes", "bit:ct:0:0")[0] == 0
    assert assess_stored(Path("kept"), Statistic()).set_aside_samples > 0
    assert assess_stored(Path("new"), Statistic()).set_aside_samples == 0


def test_sums_too_large_for_memory_are_refused_at_once():
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))

    traces = np.lib.format.open_memmap("long.npy", "w+", np.int8, (2, 15_000_000))
    traces[:, 0] = 1
    traces.flush()
    Path("labels.txt").write_text("0 1")
    command = [
        "-m",
        "hopelab",
        "tvla",
        "--from",
        "long.npy",
        "--classes",
        "labels.txt",
        "--order",
        "2",
    ]
    done = subprocess.run(
        [sys.executable, *command], capture_output=True, preexec_fn=cap, check=False
    )
    assert (done.returncode, b"GB of memory" in done.stderr) == (2, True), done.stderr


def test_several_campaigns_keep_a_folder_each(capsys):
    boards = ["--board", "m0", "--board", "m4"]
    assert run(capsys, "tvla", *boards, "--control", "leak", "--traces", 64, "--keep", "k")[0] == 1
    code, text = run(capsys, "tvla", "--from", "k")
    titles = [line.split()[0] for line in text.splitlines() if line.endswith("(simulated): leak")]
    assert (code, titles) == (1, ["m0-newhope-opt-leak", "m4-newhope-opt-leak"])


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("--traces 0", "16 to"),
        ("--order 3", "1 or 2"),
        ("--order 1 --pairs 2", "order 2"),
        ("--pairs 99999999999999999999", "2000000"),
        ("--samples 9:3", "A below B"),
        ("--samples 9000000:", "selects nothing"),
        ("--effect nan", "0.001 or more"),
        ("--noise -1", "noise must be"),
        ("--model glitch", "hamming-weight or hamming-distance"),
        ("--classes bit:data:0:0", "choose from fixed-random"),
        ("--classes valid-invalid", "CCA scheme"),
        ("--operation sign", 'no operation "sign"'),
        ("--function nothing_like_it", "no symbol"),
        ("--board host", "no power trace"),
        ("--workers 0", "1 to"),
        ("--workers 2 --scheduler tcp://127.0.0.1:1", "not both"),
        ("--scheduler ftp://127.0.0.1:x", "an address like"),
        ("--align 1:9", "stored traces"),
        ("--from a.npz", "not for --from"),
    ],
)
def test_bad_usage_is_named(capsys, arguments, words):
    code, text = run(capsys, "tvla", "--board", "m4", *arguments.split())
    assert (code, words in text) == (2, True), text
