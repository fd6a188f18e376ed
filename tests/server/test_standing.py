"""When a failure stands, and what answers it."""

from functools import partial

import pytest

from hopelab.errors import InputError
from hopelab.results import baseline, gate, standing
from hopelab.results import records as r
from hopelab.results.records import Selection, Source
from hopelab.results.store import Store
from support import records as make

KAT = Selection(checks=["kat"])
M0 = make.subject("m0")
WRONG = r.Mismatch(case="round 3", board="m0", output="ss", offset=0)
LEAK = make.tvla().model_copy(update={"status": "failed", "claims_no_leak": True})
CLEAN = make.tvla(leaks={})


@pytest.fixture
def local(tmp_path):
    with Store.open(tmp_path) as opened:
        yield opened


def but(result, **fields):
    return result.model_copy(update=fields)


def tamper(seed, covered=100, status="passed"):
    part = r.TamperedPart(name="ciphertext", size=600, covered=covered, changes=covered)
    return r.Tamper(subject=M0, status=status, parts=[part], seed=seed)


def timing(samples, asked, status="passed"):
    command = f"hopelab ct --only timing --samples {asked}"
    return r.TimingTest(
        subject=M0, status=status, operation="decaps", samples=samples, reproduce=command
    )


def commit(number, **fields):
    return Source(commit=f"{number:040x}", order=(1_000, number), **fields)


def add(store, *results, against=None, **fields):
    comparison = gate.judge(store, make.run(*results, **fields), against)
    run = make.run(*results, comparison=comparison, **fields)
    store.add(run)
    return run


at_one_commit = partial(add, source=commit(5))


def open_keys(store):
    return [failure.key for failure in standing.of(store).failures]


def test_only_a_pass_of_that_check_there_and_at_no_older_commit_answers_it(store):
    add(store, make.kat(status="failed"), make.ct(), source=commit(5), nights_ago=9)
    for result, fields in [
        (make.ct(), {"selection": Selection(checks=["ct"])}),
        (make.kat(), {"bench": "another"}),
        (make.kat(), {"source": commit(4), "selection": KAT}),
        (make.kat(), {"source": commit(5, dirty=True)}),
        (make.kat(), {"source": commit(6, dirty=True)}),
        (make.kat(), {"suite": "evaluation"}),
        (make.kat(), {"source": Source(commit="unknown"), "selection": KAT}),
        (make.kat(), {"bisecting": True}),
        (make.kat(), {"nights_ago": 10}),
        (make.kat(make.subject(origin="measured")), {}),
        (make.kat(status="inconclusive"), {}),
    ]:
        add(store, result, **{"source": commit(6), "nights_ago": 5} | fields)
        assert open_keys(store) == ["kat m4 newhope opt"], fields
    add(store, make.kat(), source=commit(5), selection=KAT)
    assert open_keys(store) == []


def test_a_folders_failure_goes_by_the_folders_commits(store):
    def folder(number):
        return make.subject(scheme="kem").model_copy(update={"source": commit(number)})

    add(store, make.kat(folder(5), "failed"), source=commit(1), nights_ago=3)
    add(store, make.kat(folder(4)), source=commit(9), nights_ago=2)
    assert open_keys(store) == ["kat m4 kem opt"]
    add(store, make.kat(folder(6)), source=commit(1))
    assert open_keys(store) == []


def test_a_regression_needs_a_baseline_to_answer_it(store):
    good = add(store, make.benchmark(), nights_ago=9)
    slow = make.benchmark(stack=9_000)
    add(store, slow, against=good.id, nights_ago=8)
    as_slow = add(store, slow, nights_ago=7)
    add(store, slow, against=as_slow.id, nights_ago=6)
    add(store, make.benchmark(make.subject(compiler="gcc 14")), against=good.id, nights_ago=6)
    assert open_keys(store) == [slow.key]
    add(store, make.benchmark(), against=good.id, nights_ago=5)
    assert open_keys(store) == []
    for age in (4, 3):
        last = add(store, slow, against=good.id, nights_ago=age)
    assert [failure.run.id for failure in standing.of(store).failures] == [last.id]
    baseline.accept(store, last.id, "the stack buys speed")
    assert open_keys(store) == []


def test_a_crash_needs_a_run_as_wide_to_answer_it(store):
    crash = make.problem(M0, "failed", "kat")
    failed = add(store, crash, nights_ago=3)
    add(store, make.kat(M0), suite="quick", nights_ago=2)
    add(store, make.kat(), make.ct(M0), nights_ago=1)
    assert open_keys(store) == [crash.key]
    with pytest.raises(InputError, match="needs a reason"):
        standing.dismiss(store, failed.id, " ")
    add(store, make.kat(M0))
    assert open_keys(store) == []


@pytest.mark.parametrize(
    ("failed", "weaker", "enough"),
    [
        (make.ct(findings=[make.finding()]), but(make.ct(), operations=("keypair",)), make.ct()),
        (make.interop(mismatch=WRONG), but(make.interop(), rounds=2), make.interop()),
        (
            make.kat(status="failed", paths={"--reference": "a"}),
            make.kat(),
            make.kat(paths={"--reference": "b"}),
        ),
        (tamper(1, status="failed"), tamper(2), tamper(1)),
        (tamper(1, status="failed"), tamper(2, 599), tamper(2, 600)),
        (timing(2_000, 2_000, "failed"), timing(16, 16), timing(2_000, 2_000)),
        (timing(800, 48, "failed"), timing(16, 16), timing(48, 48)),
        (LEAK, make.tvla(), CLEAN),
        (LEAK, but(CLEAN, traces=99), but(CLEAN, traces=100)),
        (LEAK, make.tvla(make.subject(leakage_model="hamming-weight"), {}), CLEAN),
        (LEAK, but(CLEAN, reproduce="hopelab tvla --samples 0:9"), CLEAN),
        (but(LEAK, pair_window=9), CLEAN, but(CLEAN, pair_window=9)),
        (
            make.problem(status="failed", stage="tvla", variant="decaps valid-invalid"),
            CLEAN,
            but(CLEAN, classes="valid-invalid"),
        ),
    ],
)
def test_a_pass_that_tried_less_answers_nothing(local, failed, weaker, enough):
    add(local, failed, nights_ago=3)
    add(local, weaker, nights_ago=2)
    assert open_keys(local) == [failed.key]
    add(local, enough)
    assert open_keys(local) == []


def test_a_narrower_failure_does_not_take_the_place_of_a_wider_one(local):
    failed, part = make.ct(findings=[make.finding()]), Selection(operations=["keypair"])
    at_one_commit(local, failed, nights_ago=3)
    at_one_commit(local, but(failed, operations=("keypair",)), selection=part, nights_ago=2)
    at_one_commit(local, but(make.ct(), operations=("keypair",)), selection=part)
    assert open_keys(local) == [failed.key]


def test_one_operation_does_not_answer_for_anothers_regression(local):
    good = at_one_commit(local, make.benchmark(operations=["keypair", "decaps"]), nights_ago=3)
    fast, slow = make.benchmark(), make.benchmark(operations=["decaps"], stack=9_000)
    at_one_commit(
        local,
        but(fast, operations=fast.operations + slow.operations),
        against=good.id,
        nights_ago=2,
    )
    at_one_commit(local, fast, against=good.id, selection=Selection(operations=["keypair"]))
    assert open_keys(local) == [fast.key]


def test_a_whole_night_does_not_go_as_deep_as_the_run_that_named_a_scheme(local):
    crash, named = make.problem(M0, "failed", "tamper"), Selection(schemes=["newhope"])
    at_one_commit(local, crash, selection=named, nights_ago=3)
    at_one_commit(local, tamper(1), nights_ago=2)
    assert open_keys(local) == [crash.key]
    at_one_commit(local, tamper(1), selection=named)
    assert open_keys(local) == []
