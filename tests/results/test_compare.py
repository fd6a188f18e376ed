import pytest
from hypothesis import given
from hypothesis import strategies as st

from hopelab.results.commands import Terms
from hopelab.results.compare import compare
from hopelab.results.export.text import plain
from hopelab.results.records import Comparison, KernelCost, Mismatch, Selection, Source
from hopelab.results.snapshot import RunSnapshot
from hopelab.results.views.changes import changes
from support import records as make

UNPACK = {"ring_unpack": 8}
REAL = make.subject(origin="measured")
M0 = make.subject("m0")


def held(before, after, *, baseline_fields=None, **fields):
    baseline = RunSnapshot.of(make.run(*before, **(baseline_fields or {})))
    run = RunSnapshot.of(make.run(*after, **fields))
    return compare(baseline, run, Terms(file="baseline.json"))


def slower(by):
    return make.PROFILE | {"ring_ntt": make.PROFILE["ring_ntt"] + by}


def test_an_unchanged_run_has_no_changes():
    comparison = held(make.good_results(), make.good_results())
    assert (comparison.verdict, comparison.compared, comparison.changes) == ("no-regression", 5, ())


@given(st.integers(-20_000, 20_000).map(lambda sixteenths: sixteenths / 16))
def test_any_simulated_rise_is_a_regression_that_names_its_function(step):
    comparison = held([make.benchmark()], [make.benchmark(profile=slower(step))])
    assert (comparison.verdict == "regression") == (step > 0)
    if step:
        [change] = comparison.changes
        assert [(c.function, c.after - c.before) for c in change.causes] == [("ring_ntt", step)]
        assert "ring_ntt" in change.summary


@pytest.mark.parametrize(("rise", "verdict"), [(1_250, "no-regression"), (1_251, "regression")])
def test_measured_cycles_get_half_a_percent(rise, verdict):
    assert held([make.benchmark(REAL)], [make.benchmark(REAL, slower(rise))]).verdict == verdict


def test_time_on_the_host_is_not_gated():
    host = make.subject("host", "ref")
    assert not held([make.benchmark(host)], [make.benchmark(host, slower(99_999))]).changes


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (make.benchmark(REAL), make.benchmark(REAL, stack=2_404), "stack bytes rose from 2,400"),
        (make.benchmark(), make.benchmark(code_bytes=20_002), "code bytes rose"),
        (make.benchmark(), make.benchmark(code_bytes=None), "no longer recorded"),
        (make.benchmark(), make.benchmark(worst=1), "worst-case cycles rose"),
        (make.benchmark(operations=["keypair", "decaps"]), make.benchmark(), "decaps was not"),
        (
            make.benchmark(kernels=[KernelCost(kernel="ntt", cycles=10)]),
            make.benchmark(kernels=[KernelCost(kernel="ntt", cycles=11)]),
            "ntt kernel cycles rose",
        ),
        (make.kat(), make.kat(status="failed"), "was passed, now failed"),
        (make.ct(), make.ct(findings=[make.finding()]), "branch in ring_pack (common/pack.c:40)"),
        (make.tvla(exposed=UNPACK), make.tvla(exposed=UNPACK | {"rec": 0}), "rec now leaks"),
        (make.tvla(exposed=UNPACK), make.tvla(exposed={"ring_unpack": 9}), "rose from 8 to 9"),
        (make.tvla(leaks={}), make.tvla(leaks={"rec": 7}, seed=2), "rec now leaks"),
    ],
)
def test_what_counts_as_a_regression(before, after, words):
    comparison = held([before], [after])
    assert comparison.verdict == "regression"
    assert any(words in change.summary for change in comparison.regressions)
    assert all(change.reproduce for change in comparison.regressions)


@pytest.mark.parametrize("board", [None, REAL])
@pytest.mark.parametrize("t", [7, 70])
def test_a_tracked_leak_that_comes_and_goes_with_the_noise_is_no_change(board, t):
    exposed = UNPACK | {"rec": 0}
    hidden = make.tvla(board, exposed=exposed)
    shown = make.tvla(board, leaks={"ring_unpack": 60, "rec.part.0": t}, exposed=exposed)
    assert held([hidden], [shown]).changes == held([shown], [hidden]).changes == ()


def test_a_baseline_with_no_tracked_list_clears_only_the_functions_that_it_saw_leak():
    assert held([make.tvla()], [make.tvla(exposed=UNPACK)]).verdict == "no-regression"
    comparison = held([make.tvla()], [make.tvla(exposed=UNPACK | {"rec": 1})])
    assert comparison.verdict == "incomplete"
    assert "new in rec: the baseline has no tracked list" in comparison.changes[0].summary


def test_a_new_finding_is_one_regression():
    assert len(held([make.ct()], [make.ct(findings=[make.finding()])]).regressions) == 1


def test_two_single_commands_on_other_code_are_not_compared():
    runs = (make.run(make.tvla(make.subject(scheme=name)), suite="tvla") for name in "ab")
    assert compare(*map(RunSnapshot.of, runs)).verdict == "incomplete"


def test_a_finding_that_only_moved_to_another_line_is_not_new():
    before, after = (make.ct(findings=[make.finding(line=line)]) for line in (40, 44))
    assert held([before], [after]).changes == ()


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (
            make.benchmark(),
            make.benchmark(make.subject(compiler="gcc 14"), slower(9_000)),
            "compiler was gcc 12.2, now gcc 14",
        ),
        (make.benchmark(REAL), make.benchmark(), "origin was measured, now simulated"),
        (make.benchmark(), make.benchmark(seed_set="2"), "now 16 executions of seed set 2"),
        (make.interop(), make.interop(peer=make.subject("m0", hal="libopencm3")), "hal was None"),
        (make.tvla(), make.tvla(leaks={"ring_unpack": 60, "rec": 18}, seed=2), "another fixed key"),
        (make.tvla(exposed=UNPACK), make.tvla(exposed={"rec": 0}, seed=2), "another fixed key"),
        (
            make.tvla(exposed=UNPACK),
            make.tvla(leaks={"ring_unpack": 60, "masked_and": 30}, exposed=UNPACK),
            "masked_and: tracking sees no unmasked secret",
        ),
        (make.tvla(), make.tvla(traces=400), "was 5,000 traces, now 400"),
        (make.tvla(), make.tvla(leaks={}, verdict="inconclusive"), "inconclusive"),
    ],
)
def test_unlike_results_are_not_compared_and_never_read_as_no_regression(before, after, words):
    comparison = held([make.kat(), before], [make.kat(), after])
    [change] = comparison.changes
    assert (comparison.verdict, change.effect) == ("incomplete", "not-compared")
    assert words in change.summary


def test_a_check_that_vanished_is_a_regression():
    no_scope = make.problem(status="not-measured", stage="tvla")
    for after in ([make.kat()], [make.kat(), no_scope]):
        [change] = held([make.kat(), make.tvla()], after).regressions
        assert change.key == make.tvla().key


@pytest.mark.parametrize(
    "why", [{"status": "running"}, {"status": "interrupted"}, {"suite": "quick"}]
)
def test_an_unfinished_run_or_another_suite_is_neither_blamed_nor_cleared(why):
    assert held([make.kat(), make.tvla()], [make.kat()], **why).verdict == "incomplete"


def test_one_of_two_checks_with_the_same_name_can_vanish():
    assert held([make.kat(), make.kat()], [make.kat()]).verdict == "regression"


def test_a_dead_board_excuses_its_own_checks_only():
    before = [make.kat(), make.kat(M0), make.interop()]
    assert held(before, [make.kat(), make.problem(M0)]).verdict == "incomplete"
    assert [c.key for c in held(before, [make.problem(M0)]).regressions] == [make.kat().key]


def test_a_narrowed_run_answers_only_for_what_it_selected():
    before = [make.kat(), make.benchmark(), make.benchmark(M0), make.interop()]
    only_m4 = Selection(checks=["benchmark", "interop"], boards=["m4"])
    assert held(before, [make.benchmark()], selection=only_m4).verdict == "no-regression"
    assert held(before, [make.kat()], selection=only_m4).verdict == "regression"


def test_a_narrowed_or_unrelated_baseline_gives_no_verdict_on_a_whole_run():
    narrowed = {"selection": Selection(checks=["kat"])}
    assert held([make.kat()], make.good_results(), baseline_fields=narrowed).verdict == "incomplete"
    assert held([make.kat()], [make.kat(M0)], selection=Selection(boards=["m0"])).verdict == (
        "incomplete"
    )


def test_what_only_the_baseline_asked_for_is_not_compared():
    own = make.kat(make.subject(scheme="kem"))
    asked = {"selection": Selection(schemes=["kem"])}
    found = held([own], [make.kat()], baseline_fields=asked)
    assert (found.verdict, found.regressions) == ("incomplete", [])
    assert held([own], [make.kat()], baseline_fields=asked, **asked).verdict == "regression"


def test_the_command_of_a_regression_keeps_the_bench_file_and_the_scheme_folder():
    paths = {"--bench": "lab.toml", "--scheme": "my schemes/kem", "--marks": "kem.toml"}
    before, after = (make.benchmark(stack=stack, paths=paths) for stack in (1, 2))
    [change] = held([before], [after]).changes
    assert change.reproduce == (
        "hopelab run --suite nightly --check benchmark --board m4 --scheme 'my schemes/kem'"
        " --bench lab.toml --impl opt --marks kem.toml --baseline baseline.json"
    )


@pytest.mark.parametrize(
    ("before", "why"),
    [
        ([make.kat()], {"status": "interrupted"}),
        ([make.kat()], {"suite": "quick"}),
        ([make.kat(), make.problem(M0)], {}),
        ([make.kat(), make.problem(M0, "failed", "build")], {}),
        ([make.kat(), make.benchmark(M0, operations=["keypair"])], {}),
    ],
)
def test_a_baseline_with_holes_does_not_clear_what_it_lacks(before, why):
    after = [make.kat(), make.benchmark(M0, operations=["keypair", "decaps"])]
    assert held(before, after, baseline_fields=why).verdict == "incomplete"


def test_a_check_that_was_added_is_no_obstacle():
    assert held([make.kat()], [make.kat(), make.benchmark(M0)]).verdict == "no-regression"


def test_an_all_clear_cannot_hold_a_regression():
    changes = held([make.benchmark()], [make.benchmark(stack=9_000)]).changes
    with pytest.raises(ValueError, match="contradict"):
        Comparison(verdict="no-regression", changes=changes)


def test_the_emulators_figures_for_a_real_board_are_not_called_measured():
    before, after = (
        make.benchmark(REAL, slower(by), kernels=[KernelCost(kernel="ntt", cycles=10 + by)])
        for by in (0, 5_000)
    )
    whole, kernel = plain(changes(held([before], [after]))).split("\n\n")
    assert "(measured)\n  keypair cycles rose" in whole
    assert whole.endswith("; in the emulator: ring_ntt +5,000")
    assert "(simulated)\n  ntt kernel cycles rose" in kernel


def test_the_command_of_a_rare_failure_keeps_the_nights_seed():
    wrong = make.interop(mismatch=Mismatch.find("round 41", "m0", "ct", b"a", b"b"))
    [change] = held([make.interop()], [wrong], seed=77).changes
    assert " --seed 77 " in change.reproduce


def at(commit):
    return Source(commit=commit * 40)


def test_a_bisection_runs_between_the_commits_of_the_code_that_changed():
    def script(before, after, *more, source=None):
        earlier, later = (
            make.benchmark(make.subject().model_copy(update={"source": folder}), stack=stack)
            for folder, stack in ((before, 1), (after, 2))
        )
        fields = {"baseline_fields": {"source": at("a")}, "source": source or at("b")}
        return held([earlier], [later, *more], **fields).bisect

    assert f"git bisect start {'b' * 12} {'a' * 12} &&" in script(None, None)
    assert f"git bisect start {'d' * 12} {'c' * 12} &&" in script(at("c"), at("d"))
    assert script(at("c"), at("c")) == script(None, None, source=at("a")) == ""
    assert script(None, None, source=Source(commit="--exec=x")) == ""
    assert script(None, None).endswith(" --bisect")
    assert script(None, None, make.problem(M0, "failed", "build")).endswith(" --bisect-build")


def test_a_folder_that_the_baseline_lacks_has_no_good_commit():
    folder = make.subject(scheme="kem").model_copy(update={"source": at("d")})
    after = [make.kat(), make.kat(folder, "failed")]
    found = held([make.kat()], after, baseline_fields={"source": at("a")}, source=at("a"))
    assert (found.verdict, found.baseline_commit, found.bisect) == ("regression", None, "")


def test_the_gravest_regression_leads_and_is_the_one_bisected():
    before = [make.benchmark(), make.tvla(leaks={}), make.ct(), make.kat()]
    after = [make.benchmark(stack=9_000), make.tvla(), make.ct(findings=[make.finding()])]
    fields = {"baseline_fields": {"source": at("a")}, "source": at("b")}
    found = held(before, [*after, make.kat()], **fields)
    assert [*dict.fromkeys(c.key.split()[0] for c in found.changes)] == ["ct", "tvla", "benchmark"]
    assert " --check ct " in found.bisect
    assert " --check kat " in held(before, [*after, make.kat(status="failed")], **fields).bisect


@pytest.mark.parametrize(("stage", "narrowed"), [("benchmark", True), ("build", False)])
def test_the_command_of_a_crash_runs_only_its_check(stage, narrowed):
    [change] = held([make.kat()], [make.kat(), make.problem(status="failed", stage=stage)]).changes
    assert ("--check" in change.reproduce) == narrowed
