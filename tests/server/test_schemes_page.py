"""Chromium on the Schemes page, where no row may look better than its evidence."""

import re
from itertools import combinations

import pytest
from playwright.sync_api import expect

from hopelab.results import records as r
from hopelab.results.store import Store
from support import records as make
from support.browsing import settled, visitor
from support.serving import served

ALL = ("keypair", "encaps", "decaps")
WRONG = r.Mismatch(case="round 1", board="m0", output="ss", offset=0)
CLASSES = ("fixed-random", "valid-invalid", "fixed-message")
TOO_BIG = "newhope1024cca (opt) does not fit an stm32f051: it is 96 bytes short of RAM\n  it needs"


def image(impl, scheme="newhope512cca", board="m4", build="new", source=None, **conditions):
    named = make.subject(board, impl, scheme, **conditions)
    return named.model_copy(update={"image_sha256": build, "source": source})


def folder(scheme):
    return image("clean", scheme, source=r.Source())


def timed(on, *cycles, **fields):
    parts = zip(ALL, cycles or (240_000,) * 3, strict=True)
    costs = [make.benchmark(on, {"f": n}, operations=[name]).operations[0] for name, n in parts]
    return make.benchmark(on, **fields).model_copy(update={"operations": tuple(costs)})


def tracked(on, operations=ALL, **fields):
    return make.ct(on, **fields).model_copy(update={"operations": operations})


def quiet(on, *classes, **fields):
    return [make.tvla(on, {}, classes=each, **fields) for each in classes]


def runs():
    part = r.TamperedPart(name="ciphertext", size=8, covered=8, changes=8)
    test = {"status": "passed", "operation": "decaps", "samples": 9}
    verdicts = [
        *quiet(image("keyed"), "fixed-random"),
        make.tvla(image("keyed"), classes="fixed-random, masks off"),
        *quiet(image("doubtful"), "fixed-random", "fixed-message"),
        *quiet(image("doubtful"), "valid-invalid", verdict="inconclusive"),
        *quiet(image("masked"), *CLASSES),
        make.kat(image("masked")),
        tracked(image("masked"), variant="gcc -O2"),
        *quiet(image("stale", build="old"), *CLASSES),
        make.kat(image("stale", build="old")),
        tracked(image("stale", build="old")),
        tracked(image("branching"), findings=[make.finding()]),
        r.TimingTest(subject=image("branching"), **test),
        tracked(image("fragile"), variant="gcc -O2"),
        tracked(image("fragile", build="clang"), findings=[make.finding()], variant="clang -O3"),
        tracked(image("partial"), ("keypair",), findings=[make.finding(accepted="public")]),
        r.TimingTest(subject=image("untracked"), **test),
        make.kat(image("wrong")),
        make.interop(image("ref", board="host"), image("wrong"), WRONG),
        tracked(image("retried"), findings=[make.finding()]),
        make.tvla(image("real")),
    ]
    names = dict.fromkeys(result.subjects[-1].impl for result in verdicts)
    figures = [timed(image(name)) for name in names if name != "real"]
    figures += [
        timed(image("real", origin="measured")),
        timed(image("opt", board="m0"), 24_000, 480_000, 48_000, data_bytes=100, bss_bytes=900),
        timed(image("opt", "newhope512cpa", "m0"), 960_000, 240_000, 24_000),
        timed(image("opt", "newhope", "m0"), 48_000, 48_000, 96_000, data_bytes=0, bss_bytes=0),
        make.problem(
            image("opt", "newhope1024cca", "m0"), "not-measured", "build", message=TOO_BIG
        ),
        make.problem(image("masked"), "not-measured", "build", variant="clang -O0"),
        timed(image("unjudged"), status="inconclusive"),
        make.coprocessor_benchmark(),
        *(timed(folder(name)) for name in ("kem", "toy", "newhope1024cca")),
        r.Tamper(subject=folder("kem"), status="passed", parts=[part]),
        r.Tamper(subject=folder("toy"), status="not-measured"),
    ]
    yield make.run(*figures, *verdicts, nights_ago=1)
    yield make.run(tracked(image("retried"), ("keypair",)), suite="ct")


@pytest.fixture(scope="module")
def page(browser, tmp_path_factory):
    with Store.open(tmp_path_factory.mktemp("schemes")) as store, served(store) as client:
        for run in runs():
            store.add(run)
        with visitor(browser, str(client.base_url)) as opened:
            yield opened


def row(page, name):
    return page.locator("tbody tr", has=page.get_by_role("link", name=name))


def verdicts(page, impl):
    """Each with its colour."""
    read = "all => all.map(e => `${e.classList[1] ?? ''}|${(e.lastElementChild ?? e).textContent}`)"
    return row(page, f"cca {impl} on m4").locator("td:last-child > *").evaluate_all(read)


def test_each_verdict_says_what_was_tried_and_on_which_build(page):
    page.goto("/schemes")
    no_answers, no_timing = "|known answers: not tested", "|timing: not tested"
    none_detected = "power: none detected in decaps"
    assert verdicts(page, "masked") == [
        "passed|known answers: passed",
        "passed|timing: passed",
        f"passed|{none_detected} (fixed-random, valid-invalid, fixed-message)",
    ]
    assert verdicts(page, "stale") == [
        f"{no_answers} on this build",
        f"{no_timing} on this build",
        f"note|{none_detected} (fixed-random, valid-invalid, fixed-message) on another build",
    ]
    assert verdicts(page, "keyed") == [
        no_answers,
        no_timing,
        f"note|{none_detected} (fixed-random)",
        "|power: decaps (valid-invalid, fixed-message) not tested",
    ]
    assert verdicts(page, "doubtful")[2:] == [
        "inconclusive|power: inconclusive in decaps (valid-invalid)",
        f"note|{none_detected} (fixed-random, fixed-message)",
    ]
    assert verdicts(page, "real")[2:] == [
        "expected-leak|power: leak in decaps (fixed-random)",
        "simulated|simulated",
    ]
    timing = {
        "branching": "failed|timing: failed",
        "fragile": "failed|timing: failed on another build",
        "retried": "failed|timing: open failure",
        "partial": "note|timing: passed in keypair only, 1 finding accepted",
        "untracked": "note|timing: timed, secrets not tracked",
    }
    assert {impl: verdicts(page, impl)[1] for impl in timing} == timing
    assert verdicts(page, "wrong") == ["failed|interop: failed", no_timing, "|power: not tested"]
    assert verdicts(page, "unjudged")[0] == "inconclusive|benchmark: inconclusive"
    expect(row(page, "wrong").locator(".number").first).to_have_css("color", "rgb(197, 37, 58)")
    expect(page.locator(".legendtext", has_text="simulated, failed")).to_be_visible()


def test_marks_tell_single_use_keys_from_long_lived_ones(page):
    page.goto("/schemes")
    marks = {
        "newhope512cca opt": ["CCA"],
        "newhope512cpa opt": ["CPA: single-use keys"],
        "rlwe-p1-cpa rtl": ["CPA: single-use keys", "not for protecting anything"],
        "kem clean": ["CCA"],
        "toy clean": ["CPA: single-use keys"],
        "newhope1024cca clean": ["CPA or CCA?"],  # a folder's name is no evidence
    }
    assert {name: row(page, name).locator(".tag").all_inner_texts() for name in marks} == marks


def test_a_phone_sorts_by_one_operations_milliseconds_and_shows_what_did_not_fit(page):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto("/schemes?board=m0")
    page.get_by_role("link", name="Milliseconds").click()
    settled(page)
    page.get_by_label("Sort by").select_option("by decaps")
    page.get_by_label("Size").select_option("RAM")
    page.get_by_role("link", name="Runs").click()
    page.go_back()
    expect(page.get_by_label("Size")).to_have_value("RAM")
    rows = [
        r"512cpa opt.*40\.0010\.001\.0051\.002,400 stack only20,000",
        r"512cca opt.*1\.0020\.002\.0023\.003,40020,000",
        r"newhope opt.*2\.002\.004\.008\.002,40020,000",
        "as published on m0 measured.*1 wait state30,178$",
        "1024cca opt on m0 CCA. does not fit an stm32f051: it is 96 bytes short of RAM$",
    ]
    expect(page.locator("tbody tr")).to_have_text(list(map(re.compile, rows)))

    labels = page.locator(".annotation-text")
    expect(labels).to_have_count(3)
    assert page.locator(".ytick").count() >= 4
    boxes = labels.evaluate_all("all => all.map(e => e.getBoundingClientRect().toJSON())")
    for a, b in combinations(boxes, 2):
        beside = a["right"] <= b["left"] or b["right"] <= a["left"]
        assert beside or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]


def test_a_coprocessor_has_a_total_and_a_point(page):
    page.goto("/schemes")
    expect(row(page, "rtl on asic")).to_contain_text("3,0003,0006,000 no keypair7,500")
    page.get_by_label("Size").select_option("area")
    names = ["rlwe-p1-cpa as published on asic", "rlwe-p1-cpa rtl on asic"]
    expect(page.locator(".annotation-text")).to_have_text(names)
    page.get_by_label("Time").select_option("keypair")
    expect(page.get_by_role("status")).to_contain_text(re.compile(r"figure: (\d+) of \1 rows"))


def test_many_runs_of_other_checks_push_no_benchmark_off_the_page(tmp_path):
    with Store.open(tmp_path) as store, served(store) as client:
        store.add(make.run(make.benchmark(), nights_ago=1))
        for _ in range(60):
            store.add(make.run(make.kat(), suite="kat"))
        assert "newhope opt on m4" in client.get("/schemes").text
