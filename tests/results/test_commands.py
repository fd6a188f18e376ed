"""compare, baseline, export and import, as a user types them."""

import json
import tracemalloc
from pathlib import Path

import pytest

from hopelab.errors import InputError
from hopelab.results import baseline, documents, gate
from hopelab.results.archive import Archive
from hopelab.results.records import Selection
from hopelab.results.store import Store
from hopelab.results.views.run import coverage
from support import records as make
from support.cli import hopelab, hopelab_json


def stored(*results, data="hopelab-data", **fields):
    run = make.run(*results, **fields)
    with Store.open(Path(data)) as store:
        store.add(run)
    return run


def test_a_committed_baseline_gates_another_machine():
    stored(*make.good_results(), nights_ago=1)
    assert "regressions were not checked" in hopelab("compare", status=3).stdout
    hopelab("baseline", "accept", "--reason", "first good run", "--file", "baseline.json")
    assert hopelab_json("baseline", "list")["baselines"][0]["reason"] == "first good run"
    assert hopelab_json("compare")["passed"]

    results = make.good_results()
    results[2] = make.benchmark(profile=make.PROFILE | {"ring_ntt": 30_001})
    stored(*results, data="elsewhere", bench="bench-b")
    report = hopelab("compare", "--data", "elsewhere", "--baseline", "baseline.json", status=1)
    assert "keypair cycles rose from 250,000 to 250,001: ring_ntt +1" in report.stdout
    assert "reproduce: hopelab run --suite nightly --check benchmark" in report.stdout


@pytest.mark.parametrize(
    ("results", "reason", "words"),
    [
        ([make.kat()], " ", "needs a reason"),
        ([make.kat(), make.problem()], "why not", "bench-failure"),
        ([make.kat(status="failed")], "why not", "did not pass"),
        ([], "why not", "no result"),
    ],
)
def test_what_cannot_be_a_baseline(results, reason, words):
    run = stored(*results)
    with Store.open(Path("hopelab-data")) as store, pytest.raises(InputError, match=words):
        baseline.accept(store, run.id, reason, Path("baseline.json"))
    assert not Path("baseline.json").exists()


def test_accepting_names_the_checks_that_have_no_verdict():
    stored(make.kat(), make.tvla(leaks={}, verdict="inconclusive"))
    said = hopelab("baseline", "accept", "--reason", "it will do").stdout
    assert "no verdict on 1 check: tvla m4 newhope opt" in said


def test_json_imports_again_whole(database_url):
    run = stored(*make.good_results())
    names = ["run.json", "out/report.HTML", "junit.xml", "summary.md", "pqm4.csv"]
    hopelab("export", *(word for name in names for word in ("-o", name)))
    assert all(Path(name).stat().st_size for name in names)
    imported = hopelab_json(
        "import", "run.json", "run.json", env={"HOPELAB_DATABASE_URL": database_url}
    )
    assert [each["created"] for each in imported["runs"]] == [True, False]
    with Store(database_url) as store:
        assert store.load(run.id) == run


def test_bad_usage_is_a_message():
    assert "hopelab run" in hopelab("export", status=2).stderr
    mistyped = hopelab("upload", "http://127.0.0.1:1", "--data", "typo", status=2)
    assert "typo holds no results" in mistyped.stderr
    assert not Path("typo").exists()
    stored(make.kat())
    assert "names no export format" in hopelab("export", "-o", "run.pdf", status=2).stderr
    assert (
        "No space left" in hopelab("export", "-o", "/dev/full", "--format", "md", status=2).stderr
    )
    assert "cannot read gone.json" in hopelab("compare", "--baseline", "gone.json", status=2).stderr


def test_a_read_only_data_folder_is_named_as_the_cause(monkeypatch):
    stored(make.kat())
    monkeypatch.setattr("os.access", lambda *_: False)  # no mode bit would stop root
    with pytest.raises(InputError, match="hopelab-data is read-only"):
        Store.open(Path("hopelab-data"))


def test_a_file_saved_on_windows_reads_the_same():
    archive = Archive(run=make.run(*make.good_results()))
    text = archive.model_dump_json(indent=2).replace("\n", "\r\n")
    assert documents.parse(Archive, text.encode("utf-8-sig"), "run.json") == archive


def _edited(edit):
    content = Archive(run=make.run(make.tvla(curve=make.curve(100)))).model_dump(mode="json")
    edit(content, content["run"]["results"][0])
    return json.dumps(content).encode()


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "it is empty"),
        (b"\x7fELF", "not a hopelab-run file"),
        (b"[" * 100_000, "not a hopelab-run file"),
        (b"{}", "has no format"),
        (b'{"format": "hopelab-baseline"}', "it is a hopelab-baseline"),
        (_edited(lambda *_: None)[:-20], "EOF"),
        (_edited(lambda file, _: file.update(version=3)), "upgrade hopelab"),
        (_edited(lambda _, result: result.update(status="failed")), "claims to have passed"),
        (_edited(lambda _, result: result["curve"].update(samples=101)), "101 samples"),
        (_edited(lambda _, result: result["curve"].update(places=[])), "source map"),
        (
            _edited(lambda _, result: result["curve"].update(packed_t="_" * 266 + "8=")),
            "not a number",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_refused_with_its_cause(data, words):
    with pytest.raises(InputError, match=words):
        documents.parse(Archive, data, "run.json")


def test_reading_takes_no_more_memory_than_the_file_needs():
    Path("run.json").write_text(Archive(run=make.run(make.kat())).model_dump_json())
    with Path("huge.json").open("wb") as huge:
        huge.truncate(documents.MAX_BYTES + 1)
    tracemalloc.start()
    try:
        documents.read(Archive, Path("run.json"))
        with pytest.raises(InputError, match="larger than the limit of 1024 MiB"):
            documents.read(Archive, Path("huge.json"))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 2**23


def test_pruning_gives_the_disk_back_and_keeps_the_verdict():
    run = stored(make.tvla(curve=make.curve(1_000_000)), nights_ago=100)
    database = Path("hopelab-data/results.sqlite")
    assert database.stat().st_size > 2_000_000
    assert hopelab_json("prune", "--curves-older-than", 90) == {"curves_deleted": 1}
    assert database.stat().st_size < 200_000
    assert hopelab_json("export")["run"]["results"][0]["max_t"] == run.results[0].max_t


def test_a_step_of_a_bisection_is_never_the_latest_run():
    step = stored(make.kat(), bisecting=True, nights_ago=3)
    assert "only if you give its id" in hopelab("export", status=2).stderr
    night = stored(make.kat(status="failed"), make.ct(), nights_ago=1)
    stored(make.ct(), bisecting=True)
    assert hopelab("export").stdout.startswith("# hopelab nightly: Failed")
    assert hopelab_json("compare", status=3)["run"] == night.id
    assert night.short_id in hopelab("baseline", "accept", "--reason", "x", status=2).stderr
    assert "is this one" in hopelab("compare", "--baseline", "Latest", status=2).stderr
    for form in ("markdown", "html", "junit"):
        assert "step of a bisection" in hopelab("export", step.id, "--format", form).stdout
    assert "step of a bisection" in hopelab("compare", step.id, status=3).stdout


BOTH = make.benchmark(operations=["keypair", "decaps"])


@pytest.mark.parametrize("file", [None, Path("baseline.json")])
@pytest.mark.parametrize(
    ("results", "fields"),
    [
        ([BOTH], {"selection": Selection(checks=["benchmark"])}),
        ([make.kat(), make.benchmark()], {"selection": Selection(operations=["keypair"])}),
        ([make.kat(make.subject(scheme="kem"))], {"selection": Selection(schemes=["kem"])}),
    ],
)
def test_a_narrower_run_replaces_a_baseline_only_when_told_to(file, results, fields):
    wide, narrow = stored(make.kat(), BOTH), stored(*results, **fields)
    with Store.open(Path("hopelab-data")) as store:
        baseline.accept(store, wide.id, "good", file)
        with pytest.raises(InputError, match=r"left out \d checks? of"):
            baseline.accept(store, narrow.id, "narrow", file)
        assert baseline.current(store, "nightly", "bench-a").run == wide.id
        assert not file or wide.id in file.read_text()
        baseline.accept(store, narrow.id, "narrow", file, drop_checks=True)
        assert baseline.current(store, "nightly", "bench-a").run == narrow.id


def test_accepting_says_what_is_lost_and_nothing_else():
    accept = "baseline", "accept", "--reason", "good", "--file", "baseline.json"
    named = Selection(schemes=["newhope"])
    stored(make.kat(), make.ct(), BOTH, selection=named, nights_ago=3)
    assert len(hopelab(*accept).stdout.splitlines()) == 2
    stored(make.kat(), BOTH, selection=named, nights_ago=2)
    assert "lacks 1 check that baseline.json had: ct m4" in hopelab(*accept).stdout
    stored(BOTH, suite="benchmark", selection=Selection(checks=["benchmark"]))
    assert "left out 1 check of baseline.json" in hopelab(*accept, status=2).stderr
    assert "left out any check but benchmark" in hopelab(*accept, "--drop-checks").stdout


@pytest.mark.parametrize(
    ("selection", "left_out"),
    [
        ({"schemes": ["ml-kem-512"]}, ""),
        ({"schemes": ["newhope"]}, " Left out: any scheme but newhope."),
        (
            {"schemes": ["ml-kem-512"], "checks": ["kat", "ct"], "boards": ["m4"]},
            " Left out: any check but kat, ct; any board but m4.",
        ),
    ],
)
def test_a_run_says_what_it_left_out(selection, left_out):
    said = coverage(make.run(make.kat(), selection=Selection(**selection)))
    assert said.endswith(f"regressions were not checked.{left_out}")


def test_a_pass_on_some_of_the_baselines_folders_says_so():
    one, other = (make.kat(make.subject(scheme=name)) for name in "ab")
    both = stored(one, other, selection=Selection(schemes=["a", "b"]))
    part = make.run(one, selection=Selection(schemes=["a"]))
    with Store.open(Path("hopelab-data")) as store:
        judged = part.model_copy(update={"comparison": gate.judge(store, part, both.id)})
    assert coverage(judged).endswith("Left out: any scheme but a.")
