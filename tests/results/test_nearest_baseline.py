"""A run that has no baseline of its own suite and bench still answers to the nearest one."""

from pathlib import Path

import pytest

from hopelab.results import baseline, gate
from hopelab.results.records import Selection
from hopelab.results.store import Store
from hopelab.results.views.changes import gate_sentence
from support import records as make
from support.cli import hopelab, hopelab_json

REAL = make.subject(origin="measured")
HOST = make.subject("host", "ref")
SLOWER = make.PROFILE | {"ring_ntt": 30_001}


@pytest.fixture
def store():
    with Store.open(Path("hopelab-data")) as opened:
        yield opened


def accept(store, *results, file=None, **fields):
    run = make.run(*results, **fields)
    store.add(run)
    baseline.accept(store, run.id, "good", file, drop_checks=True)
    return run.id


def verdict(store, *results, **fields):
    return gate.judge(store, make.run(*results, **fields)).verdict


def test_virtual_results_are_held_against_another_benchs_baseline(store):
    accept(store, make.kat(HOST), make.benchmark(), bench="old")
    assert verdict(store, make.kat(HOST), make.benchmark()) == "no-regression"
    assert verdict(store, make.kat(HOST), make.benchmark(profile=SLOWER)) == "regression"
    assert verdict(store, make.kat(HOST), make.kat()) == "regression"  # the benchmark is gone


@pytest.mark.parametrize(
    ("there", "here"),
    [
        (REAL, REAL),
        (REAL, make.subject()),
        (make.subject(), REAL),
        (make.subject(), make.subject("m0")),
        (make.subject(), make.subject(compiler="gcc 14")),
    ],
)
def test_other_boards_get_no_verdict_and_the_other_baseline_is_named(store, there, here):
    other = accept(store, make.kat(HOST), make.benchmark(there), bench="old")
    found = gate.judge(store, make.run(make.kat(HOST), make.benchmark(here)))
    assert (found.verdict, found.baseline) == ("incomplete", other)
    assert "the baseline of nightly on old" in gate_sentence(found)


def test_of_several_benches_the_newest_that_gives_a_verdict_counts(store):
    accept(store, make.benchmark(profile=SLOWER), bench="first")
    accept(store, make.benchmark(), bench="second")
    accept(store, make.benchmark(REAL), bench="real")
    found = gate.judge(store, make.run(make.benchmark(profile=SLOWER)))
    assert (found.verdict, found.borrowed_from) == ("regression", "nightly on second")


@pytest.mark.parametrize("suite", ["nightly", "benchmark"])
def test_what_another_suites_baseline_shares_can_regress(store, suite):
    accept(store, make.benchmark(), make.tvla(), make.ct(), suite=suite)
    rest = (make.tvla(traces=400), make.kat())
    assert verdict(store, make.benchmark(), *rest, suite="quick") == "no-regression"
    assert verdict(store, make.benchmark(profile=SLOWER), *rest, suite="quick") == "regression"
    assert verdict(store, *rest, suite="quick") == "no-baseline"


def test_another_suite_does_not_pass_what_its_own_cannot_judge(store):
    accept(store, make.kat(HOST), make.benchmark(REAL), bench="old")
    accept(store, make.kat(HOST), suite="quick")
    assert verdict(store, make.kat(HOST), make.benchmark(REAL)) == "incomplete"


def test_a_named_scheme_that_the_baseline_never_ran_gets_no_verdict(store):
    ours = make.subject(scheme="ours")
    accept(store, make.benchmark(ours), selection=Selection(schemes=["ours"]))
    accept(store, make.benchmark())
    both = Selection(schemes=["newhope", "ours"])
    assert verdict(store, make.benchmark(), make.benchmark(ours, SLOWER), selection=both) == (
        "incomplete"
    )


def test_a_committed_baseline_file_is_found_by_a_new_data_folder(store):
    file = Path("baseline.json")
    with Store.open(Path("elsewhere")) as elsewhere:
        accept(elsewhere, make.benchmark(), file=file)
    assert verdict(store, make.benchmark(profile=SLOWER)) == "regression"
    store.add(make.run(make.benchmark()))
    file.write_text("<<<<<<< HEAD\n" + file.read_text())
    assert "baseline.json is not a" in hopelab("compare", status=2).stderr
    file.write_text('{"of": "another tool"}')
    assert verdict(store, make.benchmark()) == "no-baseline"


def test_the_benchmark_command_answers_to_a_baseline_accepted_for_it(store):
    command = ("benchmark", "--board", "m4", "--operation", "decaps")
    first = store.load(hopelab_json(*command)["run"])
    assert first.comparison is None
    smaller = first.results[0].model_copy(update={"code_bytes": first.results[0].code_bytes - 2})
    accept(store, smaller, suite="benchmark", selection=first.selection)
    assert "code bytes rose" in hopelab(*command, status=1).stdout
