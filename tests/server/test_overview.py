"""Which run the overview speaks for, and what the pages must not hide."""

import re

from hopelab.results import baseline, gate, queries
from hopelab.results.records import RunInfo, Selection, Source
from hopelab.results.views.run import grid
from support import records as make
from support.serving import served

OWN_SCHEME = Selection(schemes=["newhope"])


def verdict(store):
    with served(store) as client:
        return re.search("<h1>(.*)</h1>", client.get("/").text)[1]


def add_gated(store, *results, **fields):
    comparison = gate.judge(store, make.run(*results, **fields))
    run = make.run(*results, comparison=comparison, **fields)
    store.add(run)
    return run


def test_a_team_that_narrows_every_night_sees_those_nights(store):
    add_gated(store, make.kat(), suite="quick", nights_ago=9)
    add_gated(store, make.kat(status="failed"), selection=OWN_SCHEME, nights_ago=8)
    assert verdict(store) == "Failed"

    first = add_gated(store, make.benchmark(), selection=OWN_SCHEME, nights_ago=2)
    baseline.accept(store, first.id, "first good run")
    night = add_gated(store, make.benchmark(stack=9_000), selection=OWN_SCHEME, nights_ago=1)
    step = add_gated(
        store, make.benchmark(), selection=Selection(checks=["benchmark"]), bisecting=True
    )
    assert (step.status, verdict(store)) == ("passed", "Failed")
    history = queries.history(store, night, make.benchmark(), "keypair", "stack")
    assert [point.run for point in history.items] == [night.id, first.id]


def test_a_narrowed_night_that_is_cut_short_or_never_comes_is_no_pass(store):
    first = add_gated(store, make.kat(), selection=OWN_SCHEME, nights_ago=2)
    assert verdict(store) == "Overdue"
    baseline.accept(store, first.id, "first good run")
    add_gated(store, make.kat(), selection=OWN_SCHEME, nights_ago=1)
    with store.record(RunInfo(suite="nightly", bench="bench-a", selection=OWN_SCHEME)) as cut:
        cut.add(make.kat())
    assert verdict(store) == "Interrupted"


def test_a_power_test_that_left_a_board_out_has_no_verdict(store):
    with store.record(RunInfo(suite="tvla")) as recording:
        recording.add(make.tvla(leaks={}))
        recording.add(make.problem(make.subject("m0"), "not-measured", "tvla"))
        recording.finish()
    assert verdict(store) == "No verdict"


def test_results_that_an_evaluation_copied_are_not_new(store):
    old, new = make.benchmark(), make.benchmark(stack=9_000)
    runs = make.run(old, nights_ago=2), make.run(new, nights_ago=1)
    for run in (*runs, make.run(old, make.tvla(), suite="evaluation")):
        store.add(run)
    assert [at.run for at, _ in queries.newest(store, "benchmark")] == [runs[1].id]
    assert queries.history(store, runs[1], new, "keypair", "stack").total == 2


def test_a_run_is_found_by_the_commit_of_a_folder(store):
    source = Source(commit="abc" * 13, title="Réduire 50% plus vite")
    run = make.run(make.kat(make.subject(scheme="kem").model_copy(update={"source": source})))
    store.add(run)
    for search, total in (("ABCab", 1), ("réduire 50%", 1), ("bca", 0), ("title", 0)):
        assert queries.list_runs(store, *queries.matching(search=search)).total == total


def test_checks_in_the_emulator_do_not_share_a_real_boards_row(store):
    run = make.run(make.kat(make.subject(origin="measured")), make.ct())
    store.add(run)
    table = grid("", queries.checks(store, run.id))[0].blocks[0]
    rows = [[mark.hint for cell in row[3:] if cell for mark in cell.marks] for row in table.rows]
    assert [row[2].text for row in table.rows] == ["measured", "simulated"]
    assert rows == [["kat m4 newhope opt"], ["ct m4 newhope opt"]]


def test_the_benchmarks_page_says_why_one_is_missing(store):
    run = make.run(make.problem(status="failed", stage="benchmark", message="wrong results"))
    store.add(run)
    with served(store) as client:
        assert "wrong results" in client.get(f"/runs/{run.id}/benchmarks").text


def test_a_good_night_needs_no_attention_for_what_the_bench_can_never_measure(store):
    too_large = make.problem(status="not-measured", stage="build", message="does not fit")
    with served(store) as client:
        for status, alarmed in (("passed", False), ("failed", True)):
            run = make.run(make.kat(status=status), too_large)
            store.add(run)
            page = client.get(f"/runs/{run.id}").text
            assert ("Needs attention" in page, "does not fit" in page) == (alarmed, True)
