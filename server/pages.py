"""The dashboard's pages. They choose what to show; the views say it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from hopelab.results import baseline, published, queries, standing
from hopelab.results.queries import CheckSummary
from hopelab.results.records import (
    UNFINISHED,
    Benchmark,
    Result,
    RunInfo,
    Subject,
    TimingCheck,
    Tvla,
)
from hopelab.results.storage.schema import results
from hopelab.results.store import NotFound
from hopelab.results.views import changes, chart, choice, timing
from hopelab.results.views import standing as lab
from hopelab.results.views.blocks import Block
from hopelab.results.views.run import NEEDS_ATTENTION, attention, counted, grid
from hopelab.server import candidates
from hopelab.server.lookup import LARGEST_NUMBER, Lookup, Offset, Position, RunId, Stored, Words
from hopelab.server.rendering import templates
from hopelab.server.shelf import Shelf

router = APIRouter(include_in_schema=False)

Chosen = Annotated[int | None, Query(ge=0, le=LARGEST_NUMBER)]
Section = Literal["interop", "benchmarks", "leakage"]

_SECTION_KINDS = {
    "interop": ("interop", "signature"),
    "benchmarks": ("benchmark",),
    "leakage": ("tvla", "ct", "timing"),
}
_RUNS_PER_PAGE = 30
_NIGHTS_SHOWN = 60
_EVENTS_SHOWN = 4
_CHART = templates.from_string('{% from "parts/chart.html" import chart %}{{ chart(drawn) }}')


def _page(name: str, status: int = 200, **values: object) -> HTMLResponse:
    usual = {"run": None, "run_url": None, "tabs": "/latest", "shown": _EVENTS_SHOWN}
    return HTMLResponse(templates.get_template(f"{name}.html").render(usual | values), status)


def _run_page(name: str, stored: Lookup, run: RunInfo, **values: object) -> HTMLResponse:
    summary, address = queries.summary(stored.store, run.id), f"/runs/{run.id}"
    if summary.gate == "regression":
        counts = counted(queries.checks(stored.store, run.id), run.comparison)
        summary = summary.model_copy(update={"counts": counts})
    own = {"run": run, "summary": summary, "run_url": address, "tabs": address}
    return _page(name, 200, **own | values)


def _shelf_page(
    name: str, stored: Lookup, shelf: Shelf, position: int | None, **values: object
) -> HTMLResponse:
    """It is headed by the run of the result that it shows, or else by its newest run."""
    run_id = shelf.run_id or shelf.place(position or 0).run
    values |= {"shelf": shelf, "links": shelf.links, "position": position}
    if not shelf.run_id:
        values["tabs"] = "/latest"
    return _run_page(name, stored, stored.store.info(run_id), **values)


def error_page(status: int, detail: str) -> HTMLResponse:
    return _page("error", status, code=status, detail=detail)


def _troubled(stored: Lookup, run_id: str) -> dict[int, Result]:
    return stored.store.results(run_id, results.c.status.in_(NEEDS_ATTENTION))


def _of_kind(stored: Lookup, run_id: str, *kinds: str) -> dict[int, Result]:
    return stored.store.results(run_id, results.c.kind.in_(kinds))


def _problems(shelf: Shelf, section: Section) -> list[CheckSummary]:
    """Those that kept a section's checks from running: their own, the build's and the bench's,
    and a crash on the known answers."""
    return [
        check
        for check in shelf.of_kind("problem")
        if check.stage in ("build", *_SECTION_KINDS[section])
        or check.status == "bench-failure"
        or (check.stage, check.status) == ("kat", "failed")
    ]


def _could_not_run(shelf: Shelf, section: Section) -> Iterator[Block]:
    return attention(shelf.load(_problems(shelf, section)), _EVENTS_SHOWN, "Could not run")


def _data(stored: Lookup) -> Path | None:
    return stored.store.data and stored.store.data.resolve()


def _against_baseline(stored: Lookup, run: RunInfo) -> list[Block]:
    accepted = baseline.history(stored.store, *queries.matching(suite=run.suite, bench=run.bench))
    return changes.against_baseline(
        run,
        _EVENTS_SHOWN,
        current=next(iter(accepted.items), None),
        data=_data(stored),
        is_copy=not queries.summary(stored.store, run.id).recorded_here,
    )


def _is_tuned(scheme: str, impl: str) -> bool:
    return published.traits(scheme, impl).is_tuned


def _is_shipped(subject: Subject) -> bool:
    """The tuned and the masked code, which the reference only stands beside."""
    traits = published.traits(subject.scheme, subject.impl)
    return traits.is_tuned or traits.claims_no_power_leak


def _choose(checks: list[CheckSummary], asked: int | None) -> int | None:
    """A failure if there is one; else the tuned code on a board, which people come for."""

    def rank(check: CheckSummary) -> tuple[bool, ...]:
        is_tuned = _is_tuned(check.scheme, check.impl)
        return check.status != "failed", check.origin == "host", not is_tuned

    return min(checks, key=rank).position if asked is None and checks else asked


@router.get("/")
def overview(stored: Stored) -> HTMLResponse:
    store = stored.store
    usual = queries.headline(store)
    if usual is None:
        return _page("empty", section="overview")
    stands = standing.of(store)
    verdict, summary = lab.verdict(stands, usual)
    run = store.info(summary.id)
    nights = queries.lineage(store, run, _NIGHTS_SHOWN)
    ended = (night for night in nights if night.status not in UNFINISHED)
    previous = next((night for night in ended if night.id != run.id), None)
    since = None
    if previous and run.status != "running":
        since = stored.compare(previous.id, run.id)
    figures = _of_kind(stored, run.id, "benchmark")
    shipped = {at: r for at, r in figures.items() if _is_shipped(r.subject)}
    return _run_page(
        "overview",
        stored,
        run,
        tabs="/latest",
        verdict=verdict,
        reasons=lab.reasons(stands, _data(stored)),
        against=_against_baseline(stored, run),
        nights=nights,
        room=_NIGHTS_SHOWN,
        previous=previous,
        since=since,
        attention=attention(_troubled(stored, run.id), _EVENTS_SHOWN),
        figures=(shipped or figures) | _of_kind(stored, run.id, "tvla"),
        benches=stands.benches,
        overdue=stands.overdue,
        newest=queries.list_runs(store, limit=1).items[0],
    )


@router.get("/runs")
def run_list(
    stored: Stored,
    suite: Words = "",
    bench: Words = "",
    status: Words = "",
    origin: Words = "",
    search: Words = "",
    offset: Offset = 0,
    baseline: Words = "",
    run: Words = "",
) -> HTMLResponse:
    chosen = {"suite": suite, "bench": bench, "status": status, "origin": origin, "search": search}
    suites = queries.distinct(stored.store, "suite")
    if not suites:
        return _page("empty", section="runs")
    where = queries.matching(**chosen)
    return _page(
        "runs",
        page=queries.list_runs(stored.store, *where, offset=offset, limit=_RUNS_PER_PAGE),
        chosen=chosen,
        picked={"baseline": baseline, "run": run},
        suites=suites,
        benches=queries.distinct(stored.store, "bench"),
    )


@router.get("/compare")
def comparison(stored: Stored, baseline: Words = "", run: Words = "") -> HTMLResponse:
    store = stored.store
    typed = {"baseline": baseline, "run": run}
    if not (baseline and run):
        return _page("compare", typed=typed, comparison=None)
    before, after = store.resolve(baseline), store.resolve(run)
    return _page(
        "compare",
        typed=typed,
        sides={"From": queries.summary(store, before), "To": queries.summary(store, after)},
        comparison=stored.compare(before, after),
    )


@router.get("/schemes")
def schemes(stored: Stored, board: Words = "", unit: choice.Unit = "cycles") -> HTMLResponse:
    shelf = candidates.shelf_of(stored.store)
    boards = candidates.boards(shelf)
    if not boards:
        return _page("empty", section="schemes")
    if board not in ("", *boards):
        raise NotFound(f"no recent run has a benchmark on the board {board}")
    rows = candidates.on_boards(shelf, [board] if board else boards)
    return _page(
        "schemes",
        boards=boards,
        board=board,
        unit=unit,
        links=shelf.links,
        table=choice.table(rows, unit),
        plot=choice.plot(rows, unit),
    )


@router.get("/docs")
def api_reference(request: Request) -> HTMLResponse:
    return _page("api", schema=request.app.openapi())


@router.get("/latest/{section}")
def latest(stored: Stored, section: Section, show: Chosen = None) -> HTMLResponse:
    shelf = Shelf.of_standing(stored.store, *_SECTION_KINDS[section])
    if not shelf.checks:
        return _page("empty", section=section)
    return _SECTIONS[section](stored, shelf, show)


@router.get("/runs/{run_id}")
def run_summary(stored: Stored, run_id: RunId) -> HTMLResponse:
    run = stored.store.info(run_id)
    return _run_page(
        "run",
        stored,
        run,
        attention=attention(_troubled(stored, run_id), _EVENTS_SHOWN),
        against=_against_baseline(stored, run),
        checks=Shelf.of_run(stored.store, run_id).checks,
    )


@router.get("/runs/{run_id}/results/{position}")
def result_detail(stored: Stored, run_id: RunId, position: Position) -> Response:
    result = stored.result(run_id, position)
    section = next((name for name, kinds in _SECTION_KINDS.items() if result.kind in kinds), "runs")
    if isinstance(result, Benchmark | Tvla):
        return RedirectResponse(f"/runs/{run_id}/{section}?show={position}")
    return _run_page("result", stored, stored.store.info(run_id), result=result, section=section)


@router.get("/runs/{run_id}/results/{position}/chart")
def t_curve(
    stored: Stored, run_id: RunId, position: Position, start: Offset = 0, stop: Chosen = None
) -> HTMLResponse:
    """A range of the t curve, for the leakage page to swap in."""
    result = stored.result_of_kind(run_id, position, Tvla)
    drawn = chart.t_curve(result, stored.plot(run_id, position), start, stop)
    return HTMLResponse(_CHART.render(drawn=drawn))


@router.get("/runs/{run_id}/{section}")
def run_section(
    stored: Stored, run_id: RunId, section: Section, show: Chosen = None
) -> HTMLResponse:
    return _SECTIONS[section](stored, Shelf.of_run(stored.store, run_id), show)


def _interop(stored: Lookup, shelf: Shelf, show: int | None) -> HTMLResponse:
    exchanges = shelf.of_kind(*_SECTION_KINDS["interop"])
    found = shelf.load([*exchanges, *_problems(shelf, "interop")])
    by_bench = {
        bench: {at: result for at, result in found.items() if shelf.place(at).bench == bench}
        for bench in dict.fromkeys(shelf.place(check.position).bench for check in exchanges)
    }
    newest = exchanges[0].position if exchanges else None
    trouble = attention(found, _EVENTS_SHOWN)
    return _shelf_page("interop", stored, shelf, newest, by_bench=by_bench, attention=trouble)


def _benchmarks(stored: Lookup, shelf: Shelf, show: int | None) -> HTMLResponse:
    checks = shelf.of_kind("benchmark")
    position, result = _choose(checks, show), None
    if position is not None:
        place = shelf.place(position)
        result = stored.result_of_kind(place.run, place.position, Benchmark)
    problems = _could_not_run(shelf, "benchmarks")
    return _shelf_page(
        "benchmarks", stored, shelf, position, checks=checks, result=result, problems=problems
    )


def _leakage(stored: Lookup, shelf: Shelf, show: int | None) -> HTMLResponse:
    checks, timed = shelf.of_kind("tvla"), shelf.of_kind("ct", "timing")
    position, result = _choose(checks, show), None
    if position is not None:
        run_id, at, _ = shelf.place(position)
        result = stored.result_of_kind(run_id, at, Tvla)
        result = result.model_copy(update={"curve": stored.store.curve(run_id, at)})
    trouble = shelf.load(check for check in timed if check.status in NEEDS_ATTENTION)
    return _shelf_page(
        "leakage",
        stored,
        shelf,
        position,
        checks=checks,
        result=result,
        problems=_could_not_run(shelf, "leakage"),
        alarms=timing.alarms(trouble.values()),
        timing=[
            *timing.open_findings(r for r in trouble.values() if isinstance(r, TimingCheck)),
            *attention(timing.without_findings(trouble), _EVENTS_SHOWN),
            *grid("Constant time", timed),
        ],
    )


_SECTIONS = {"interop": _interop, "benchmarks": _benchmarks, "leakage": _leakage}
