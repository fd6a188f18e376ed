"""Chromium, on runs that a page could make look better than they are."""

import re
import shlex
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

from hopelab.results import baseline, gate, standing
from hopelab.results import records as r
from hopelab.results.export import junit
from hopelab.results.store import Store
from hopelab.server import report
from support import records as make
from support.browsing import settled, visitor
from support.cli import hopelab
from support.serving import served

M0 = make.subject("m0")
REAL = make.subject(origin="measured")
ALL = ("keypair", "encaps", "decaps")
WRONG = r.Mismatch(case="round 1", board="m0", output="ss", offset=0)
PHONE = {"width": 375, "height": 700}


@pytest.fixture
def local():
    with Store.open(Path("my data")) as opened:
        yield opened


@contextmanager
def dashboard(browser, store, *runs, **options):
    for run in runs:
        store.add(run)
    with served(store) as client, visitor(browser, str(client.base_url), **options) as page:
        yield page


def paste(page, start, reason="a reason"):
    command = page.locator(".command code", has_text=start).first.text_content()
    hopelab(*shlex.split(command)[1:-1], reason)


def in_folder(name, commit):
    source = r.Source(commit=commit * 40, title=f"Commit {commit}")
    return make.subject(scheme=name).model_copy(update={"source": source})


def test_a_failure_stands_until_dismissed_and_a_silent_bench_is_overdue(browser, local):
    runs = (
        make.run(make.kat(), bench="silent", nights_ago=5),
        make.run(make.kat(REAL, "failed"), suite="quick", bench="desk", nights_ago=1),
        make.run(make.ct(), suite="quick", bench="desk", selection=r.Selection(checks=["ct"])),
        make.run(make.kat()),
        make.run(make.kat(status="failed"), bisecting=True),
    )
    with dashboard(browser, local, *runs) as page:
        page.goto("/")
        expect(page.locator("h1")).to_have_text("Failed")
        expect(page.locator("main")).to_contain_text("1 open failure on desk")
        paste(page, f"dismiss {runs[1].short_id}", "<b>a loose cable</b>")
        page.reload()
        expect(page.locator("h1")).to_have_text("Overdue")
        expect(page.locator(".notice")).to_contain_text("silent is overdue")
        paste(page, "dismiss")
        page.reload()
        expect(page.locator("h1")).to_have_text("Passed")
        page.goto(f"/runs/{runs[1].short_id}")
        expect(page.locator(".banner")).to_contain_text("Failed Dismissed: <b>a loose cable</b>")


def test_a_regression_and_a_leak_are_not_green(browser, local):
    good = make.run(make.benchmark(REAL), nights_ago=1)
    local.add(good)
    slow = make.benchmark(REAL, stack=9_000)
    bad = make.run(slow, comparison=gate.judge(local, make.run(slow), good.id))
    leak = make.run(make.tvla(), suite="tvla")
    assert ElementTree.fromstring(junit.render(leak)).get("failures") == "1"
    case = ElementTree.fromstring(junit.render(bad)).find(f".//*[@name='{slow.key}']/failure")
    assert "stack bytes rose" in case.get("message")
    with dashboard(browser, local, bad, leak) as page:
        page.goto(f"/runs/{bad.id}")
        expect(page.locator(".grid .sign")).to_have_class("sign failed")
        expect(page.locator(".banner .status")).to_have_text(["✕ 1 failed"])
        page.goto("/schemes")
        expect(page.get_by_role("row", name="opt on m4")).to_contain_text("open failure")
        page.goto("/runs?suite=tvla")
        expect(page.locator("tbody .status")).to_contain_text("leak found")
        page.set_content(report.render(leak))
        expect(page.locator(".banner.expected-leak h1")).to_have_text("Leak found")
        expect(page.get_by_text("Not checked in this run")).to_contain_text(
            "known answers, interop"
        )


def test_the_tabs_show_the_newest_result_of_each_thing(browser, store):
    pairs = [make.interop(one, other) for one in (REAL, M0) for other in (REAL, M0)]
    other = make.interop(*[make.subject(scheme="kem")] * 2)
    crash = make.problem(M0, "failed", "interop", message="HardFault in encaps")
    gadget = make.tvla(make.subject("stm32f407", "masked_and", "gadget"), operation="call")
    runs = (
        make.run(*pairs, other, make.tvla(), nights_ago=1),
        make.run(pairs[0], crash, suite="interop"),
        make.run(gadget, suite="tvla"),
        make.run(*pairs, bisecting=True, started=make.NOW),
    )
    with dashboard(browser, store, *runs) as page:
        page.goto("/")
        page.get_by_role("link", name="Interop", exact=True).click()
        cells = ["✓ passed", "✕ crashed", "✕ crashed", "✕ crashed", "✓ passed"]
        expect(page.locator(".matrix .status")).to_have_text(cells)
        page.locator(".matrix .failed").first.click()
        expect(page.locator("main")).to_contain_text("HardFault in encaps")
        page.goto("/latest/leakage")
        expect(page.get_by_label("Scheme").get_by_role("link")).to_have_text(["gadget", "newhope"])


def test_a_pass_that_tried_less_hides_no_failure_on_a_tab(browser, store):
    masked, depth = make.subject(impl="masked"), {"traces": 100_000, "traces_to_detect": 80_000}
    bad = make.run(
        make.ct(findings=[make.finding("decode")]),
        make.interop(M0, M0, WRONG).model_copy(update={"rounds": 50}),
        make.tvla(masked, status="failed", claims_no_leak=True, **depth),
        nights_ago=1,
    )
    keypair = make.ct().model_copy(update={"operations": ("keypair",)})
    shorter = make.run(keypair, make.interop(M0, M0), make.tvla(masked, {}), suite="ct")
    with dashboard(browser, store, bad, shorter) as page:
        page.goto("/latest/leakage")
        for words in ("1 constant-time check did not pass", "decode", "100,000"):
            expect(page.locator("main")).to_contain_text(words)
        expect(page.locator(".grid .sign")).to_have_class("sign failed")
        page.goto("/latest/interop")
        expect(page.locator(".matrix .status")).to_have_text(["✕ ss[0] differs"])
        standing.dismiss(store, bad.id, "a loose cable")
        page.reload()
        expect(page.locator(".matrix .status")).to_have_text(["✓ passed"])


def test_open_findings_come_before_accepted_ones(browser, local):
    accepted = [make.finding(f"wipe{n}", accepted="it is public") for n in range(9)]
    run = make.run(make.ct(M0, accepted), make.ct(findings=[*accepted, make.finding("decode")]))
    with dashboard(browser, local, run) as page:
        page.goto(f"/runs/{run.id}/results/1")
        expect(page.locator("main")).to_contain_text(re.compile("decode.*wipe0", re.S))
        for address in ("/", f"/runs/{run.id}", "/latest/leakage"):
            page.goto(address)
            assert "decode" in page.locator("main").inner_text().partition("wipe")[0]


def test_a_wide_matrix_shows_its_last_column_beside_another_schemes(browser, local):
    pairs = [make.interop(*[make.subject(impl=f"masked{n}")] * 2) for n in range(7)]
    run = make.run(*pairs, make.interop(*[make.subject(scheme="kem")] * 2))
    with dashboard(browser, local, run) as page:
        page.goto("/latest/interop")
        expect(page.get_by_role("columnheader", name="masked6")).to_be_in_viewport(ratio=1)


def test_the_leakage_page_hides_no_finding_and_says_what_was_not_tested(browser, local):
    shared = [make.finding(f"f{n}").model_copy(update={"kind": "division"}) for n in range(5)]
    only = {M0: "lookup_on_m0", make.subject(): "branch_on_m4"}
    tracked = [make.ct(on, [*shared, make.finding(name)]) for on, name in only.items()]
    unmeasured = r.TimingTest(subject=M0, status="not-measured", operation="decaps", samples=0)
    curve = r.Curve.of(np.zeros(100), set_aside=np.arange(100) < 25)
    control = r.Control(name="null", should_leak=False, leaked=False, max_t=5, threshold=6.25)
    quiet = make.tvla(REAL, {}, [control], curve=curve, set_aside_samples=25)
    bad, good = make.run(*tracked, nights_ago=1), make.run(unmeasured, quiet)
    with dashboard(browser, local, bad, good) as page:
        page.goto(f"/runs/{bad.id}")
        expect(page.locator("main")).not_to_contain_text("the same in")
        page.goto(f"/runs/{bad.id}/leakage")
        for words in ("2 constant-time checks did not pass", *only.values()):
            expect(page.get_by_text(words).first).to_be_visible()
        page.goto(f"/runs/{good.id}/leakage")
        expect(page.locator("main")).not_to_contain_text("did not pass")
        expect(page.get_by_role("row", name="null")).to_contain_text("5.006.25")
        expect(page.locator(".gap")).to_have_attribute("width", "25.0%")
        page.locator("[data-sample='10']").click()
        expect(page.locator("#sample")).to_contain_text("set aside, so not tested")


def test_history_has_every_change_by_the_folders_commit_and_survives_back(browser, store):
    runs = []
    for age, commit in enumerate("abcdefg"[::-1]):
        slower = make.benchmark(in_folder("kem", commit), {"f": 100 - age}, operations=ALL)
        keypair = make.benchmark(profile={"f": 70}).operations
        slower = slower.model_copy(update={"operations": (*keypair, *slower.operations[1:])})
        suite = ("nightly", "benchmark")[age % 2]
        runs.append(make.run(slower, make.benchmark(), suite=suite, nights_ago=age))
    with dashboard(browser, store, *runs) as page:
        page.goto("/latest/benchmarks")
        expect(page.locator(".heading code")).to_have_text("g" * 8)
        page.get_by_label("Operation").select_option("decaps")
        page.get_by_role("link", name="ffffffff → gggggggg").click()
        expect(page.locator(".tile").last).to_contain_text("kem gggggggg Commit g")
        page.go_back()
        expect(page.locator(".changes tr")).to_have_count(6)
        expect(page.get_by_label("Operation")).to_have_value("decaps")


def test_a_chart_says_so_when_the_api_fails(browser, local):
    local.add(make.run(make.benchmark()))
    with served(local) as client, browser.new_page() as page:
        page.route("**/api/**", lambda route: route.fulfill(status=503, body="<h1>proxy</h1>"))
        page.goto(f"{client.base_url}latest/benchmarks")
        expect(page.get_by_role("alert")).to_contain_text("the server answered 503")


def test_runs_ticked_on_two_pages_are_the_ones_compared(browser, local):
    runs = [make.run(make.kat(), nights_ago=age) for age in range(32)]
    with dashboard(browser, local, *runs) as page:
        page.goto("/runs")
        page.get_by_label(f"Compare to {runs[3].short_id}").check()
        page.get_by_role("button", name="Older").click()
        page.get_by_label(f"Compare from {runs[31].short_id}").check()
        page.get_by_role("button", name="Compare").click()
        expect(page.locator(".tile a")).to_contain_text([runs[31].short_id, runs[3].short_id])
        page.goto(f"/compare?baseline={runs[5].short_id}&run={runs[2].short_id}")
        expect(page.locator(".tile a")).to_contain_text([runs[5].short_id, runs[2].short_id])
        page.goto("/runs?suite=nightly")
        page.get_by_label("status").select_option("failed")
        expect(page.locator("main")).to_contain_text("No run matches")
        page.go_back()
        expect(page.locator("tbody tr")).to_have_count(30)
        expect(page.get_by_label("status")).to_have_value("")
        expect(page.get_by_label("suite")).to_have_value("nightly")


def test_schemes_that_a_narrowed_run_left_out_are_no_regressions(browser, local):
    wide = make.run(make.benchmark(), make.benchmark(in_folder("kem", "a")), nights_ago=1)
    narrowed = make.run(make.benchmark(), selection=r.Selection(schemes=["newhope"]))
    with dashboard(browser, local, wide, narrowed) as page:
        page.goto(f"/compare?baseline={wide.id}&run={narrowed.id}")
        expect(page.locator("main")).to_contain_text(re.compile("no regression", re.I))
        expect(page.locator("main .failed")).to_have_count(0)


def test_the_baseline_command_works_or_says_where_to_run_it(browser, local):
    with local.record(r.RunInfo(suite="nightly", bench="here")) as recording:
        recording.add(make.kat())
        own = recording.finish(r.Comparison(verdict="no-baseline"))
    sent = make.run(make.kat(), comparison=own.comparison, command="hopelab run --data /var/lab")
    unfit = make.run(make.kat(status="failed"), comparison=own.comparison)
    with dashboard(browser, local, sent, unfit) as page:
        page.goto(f"/runs/{unfit.id}")
        expect(page.locator("main")).not_to_contain_text("baseline accept")
        page.goto(f"/runs/{sent.id}")
        expect(page.locator("main")).to_contain_text(re.compile("on bench-a, in.*/var/lab", re.S))
        page.goto(f"/runs/{own.id}")
        paste(page, "baseline accept", "the new compiler")
        page.reload()
        expect(page.locator("main")).to_contain_text(re.compile("baseline is run .*new compiler"))
    assert baseline.current(local, "nightly", "here").run == own.id
    assert gate.judge(local, own).baseline_reason == "the new compiler"


def test_long_names_fit_a_phone(browser, store):
    long = make.subject("m0", scheme="a_long_name" * 9)
    failed = make.interop(make.subject("m3", scheme=long.scheme), long, WRONG)
    run = make.run(make.benchmark(), make.benchmark(long), failed, bench="b" * 90)
    with dashboard(browser, store, run, viewport=PHONE) as page:
        for address in ("/", "/runs", f"/runs/{run.id}", "/schemes"):
            page.goto(address)
            settled(page)


def test_area_shows_in_the_history(browser, local):
    before = make.run(make.coprocessor_benchmark(), nights_ago=1)
    with dashboard(browser, local, before, make.run(make.coprocessor_benchmark(2_600))) as page:
        page.goto("/latest/benchmarks")
        expect(page.locator("main")).to_contain_text(re.compile(r"area\s*simulated\s*7,600\s*GE"))
        page.get_by_label("Figure").select_option("area")
        expect(page.locator(".chart")).to_contain_text("gate equivalents")
        expect(page.locator(".changes")).to_contain_text("7,600+100")
    assert "come from a simulation of the RTL and a model" in report.render(before)
