"""Questions about many runs. They read narrow columns, so ten years of nights answer quickly."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Generic, Literal, NamedTuple, Self, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel, TypeAdapter

from hopelab.results.compare import MEASURED_TOLERANCE
from hopelab.results.records import (
    EVALUATION,
    SUITE_NAMES,
    Benchmark,
    Check,
    Origin,
    Record,
    Run,
    RunInfo,
    RunStatus,
    Source,
    Status,
)
from hopelab.results.records.changes import ComparisonVerdict
from hopelab.results.storage import rows
from hopelab.results.storage.failures import reading
from hopelab.results.storage.schema import costs, failures, results, runs
from hopelab.results.store import Store

Item = TypeVar("Item")
Metric = Literal["cycles", "stack", "code", "area"]

_NEWEST_FIRST = (runs.c.started.desc(), runs.c.number.desc())
_RECENT_RUNS = 60
_POSITIONS = sa.literal(2**31, sa.BigInteger)  # more than a run can have
_STAGES_OF_ALL = ("build", "flash")  # every check of an image needs them
_METRICS = {
    "cycles": costs.c.cycles_mean,
    "stack": costs.c.stack_bytes,
    "code": costs.c.code_bytes,
    "area": costs.c.area_ge,
}


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    total: int
    offset: int
    limit: int


class RunSummary(Record):
    id: str
    suite: str
    bench: str
    narrowed: bool
    status: RunStatus
    gate: ComparisonVerdict | None
    started: datetime
    finished: datetime | None
    commit_id: str | None
    commit_title: str
    dirty: bool
    kinds: list[str]
    origins: list[Origin]
    counts: dict[Status, int]
    bisecting: bool
    recorded_here: bool  # False for one that was uploaded or imported
    sources: dict[str, Source]  # of its scheme folders, by scheme
    dismissed: str | None  # the reason

    @classmethod
    def of(cls, run: Run) -> "RunSummary":
        """Of one that need not be stored."""
        row = rows.run_row(run.info, list(run.results))
        return _summary(row | {"recorded_here": False, "dismissed": None})


class CheckSummary(Record):
    position: int
    key: str
    kind: str
    status: Status
    board: str
    scheme: str
    impl: str
    origin: Origin | None

    @classmethod
    def of(cls, position: int, result: Check) -> Self:
        names = result.subject.model_dump(include={"scheme", "impl"})
        names |= result.subject.conditions.model_dump(include={"board", "origin"})
        return cls(
            position=position, key=result.key, kind=result.kind, status=result.status, **names
        )

    @property
    def stage(self) -> str:
        """Of a problem, as its key gives it. Other results have none."""
        return self._after_the_image.partition(" ")[0] if self.kind == "problem" else ""

    @property
    def variant(self) -> str:
        """Of a problem."""
        return self._after_the_image.partition(" ")[2]

    @property
    def _after_the_image(self) -> str:
        return self.key.removeprefix(f"{self.kind} {self.board} {self.scheme} {self.impl} ")

    def involves(self, board: str, scheme: str, impl: str) -> bool:
        is_peer = self.key.endswith(f" with {board} {impl}")
        return self.scheme == scheme and (is_peer or (self.board, self.impl) == (board, impl))

    def kept_from_running(self, check: "CheckSummary") -> bool:
        """Whether this problem would be in the place of that check."""
        is_needed = self.stage in (check.kind, *_STAGES_OF_ALL)
        return is_needed and check.involves(self.board, self.scheme, self.impl)


class Place(NamedTuple):
    run: str
    position: int
    bench: str


CHECK_COLUMNS = [results.c[name] for name in CheckSummary.model_fields]


class Point(Record):
    run: str
    started: datetime
    commit: str | None
    dirty: bool
    title: str  # of the commit; given only where there is a change
    value: float
    change: Literal["rise", "fall", "conditions"] | None
    since: str | None  # the run that it changed from


_POINTS = TypeAdapter(list[Point])


def matching(
    *,
    suite: str | None = None,
    bench: str | None = None,
    status: str | None = None,
    origin: str | None = None,
    search: str | None = None,
) -> list[sa.ColumnElement[bool]]:
    """Conditions for `list_runs`. `search` begins an id or a commit, or is in its title."""
    equal = ((runs.c.suite, suite), (runs.c.bench, bench), (runs.c.status, status))
    where = [column == value for column, value in equal if value]
    if origin:
        where.append(runs.c.origins.contains(origin, autoescape=True))
    if search := (search or "").strip():
        folders = sa.func.json_each(runs.c.sources).table_valued(sa.column("value", sa.JSON))
        commit, title = (folders.c.value[name].as_string() for name in ("commit", "title"))
        where.append(
            runs.c.id.istartswith(search, autoescape=True)
            | _names_commit(search, runs.c.commit_id, runs.c.commit_title)
            | sa.exists().select_from(folders).where(_names_commit(search, commit, title))
        )
    return where


def _names_commit(
    search: str, commit: sa.ColumnElement[str], title: sa.ColumnElement[str]
) -> sa.ColumnElement[bool]:
    return commit.istartswith(search, autoescape=True) | title.icontains(search, autoescape=True)


def summary(store: Store, run_id: str) -> RunSummary:
    """Of a run that is stored."""
    return list_runs(store, runs.c.id == run_id).items[0]


def list_runs(
    store: Store, *where: sa.ColumnElement[bool], offset: int = 0, limit: int | None = 50
) -> Page[RunSummary]:
    """Newest first."""
    store.mark_interrupted()
    query = sa.select(*(runs.c[name] for name in RunSummary.model_fields)).where(*where)
    with reading(None, "its entry in the list"), store.database.begin() as connection:
        total = connection.scalar(sa.select(sa.func.count()).select_from(runs).where(*where))
        found = connection.execute(query.order_by(*_NEWEST_FIRST).offset(offset).limit(limit))
        items = [_summary(dict(row)) for row in found.mappings()]
    return Page[RunSummary](items=items, total=total or 0, offset=offset, limit=limit or len(items))


def _summary(row: rows.Row) -> RunSummary:
    with reading(row["id"], "its entry in the list"):
        return RunSummary(**row | {name: row[name].split() for name in ("kinds", "origins")})


def headline(store: Store) -> RunSummary | None:
    """The run to show first: last night's, else the last of a suite, else the last of any sort."""
    whole, no_step = ~runs.c.narrowed, ~runs.c.bisecting
    of_a_suite = [runs.c.suite.in_(SUITE_NAMES), whole | (runs.c.gate == "no-baseline"), no_step]
    for preferred in ([whole, runs.c.suite == "nightly"], of_a_suite, [no_step], []):
        if found := list_runs(store, *preferred, limit=1).items:
            return found[0]
    return None


def lineage(store: Store, run: RunInfo, limit: int) -> list[RunSummary]:
    """The run and those before it, of the same suite on the same bench, newest first."""
    return list_runs(store, *_alike(run), runs.c.started <= run.started, limit=limit).items


def latest_by_bench(store: Store) -> list[RunSummary]:
    """The last whole nightly run of each bench, and its last quick one if that is newer.

    Until a bench has a whole night, its narrowed ones count.
    """
    other, series = runs.alias(), (runs.c.bench, runs.c.suite)
    with_a_night = sa.select(other.c.bench).where(other.c.suite == "nightly", ~other.c.narrowed)
    stands_in = (runs.c.suite == "nightly") & runs.c.bench.not_in(with_a_night)
    counts = (runs.c.suite.in_(SUITE_NAMES), ~runs.c.bisecting, ~runs.c.narrowed | stands_in)
    lasts = sa.select(*series, sa.func.max(runs.c.started)).where(*counts).group_by(*series)
    is_last = sa.tuple_(*series, runs.c.started).in_(lasts)
    found = list_runs(store, *counts, is_last, limit=None).items
    last = {run.bench: run for run in reversed(found)}
    return [run for run in found if run.suite == "nightly" or run is last[run.bench]]


def missing(store: Store, ids: list[str]) -> list[str]:
    with store.database.begin() as connection:
        stored = set(connection.scalars(sa.select(runs.c.id).where(runs.c.id.in_(ids))))
    return [run_id for run_id in ids if run_id not in stored]


def distinct(store: Store, column: Literal["suite", "bench"]) -> list[str]:
    query = sa.select(runs.c[column]).distinct().order_by(runs.c[column])
    with store.database.begin() as connection:
        return list(connection.scalars(query))


def checks(store: Store, run_id: str, *where: sa.ColumnElement[bool]) -> list[CheckSummary]:
    query = sa.select(*CHECK_COLUMNS).join(runs)
    query = query.where(runs.c.id == run_id, *where).order_by(results.c.position)
    with reading(run_id, "its list of results"), store.database.begin() as connection:
        return [CheckSummary(**row) for row in connection.execute(query).mappings()]


def _recent(kinds: Sequence[str]) -> sa.Select[tuple[int]]:
    has_some = sa.or_(*(runs.c.kinds.contains(kind) for kind in ("problem", *kinds)))
    found = sa.select(runs.c.number).where(has_some, ~runs.c.bisecting)
    return sa.select(found.order_by(*_NEWEST_FIRST).limit(_RECENT_RUNS).subquery())


def _last_of_each(recent: sa.SelectBase, kinds: Sequence[str]) -> sa.Select[Any]:
    """One number holds the run's age and the position, as a minimum is cheaper than a ranking."""
    age = sa.func.row_number().over(order_by=_NEWEST_FIRST).label("age")
    aged = sa.select(runs.c.number, runs.c.id, runs.c.bench, runs.c.suite, age)
    among = aged.where(runs.c.number.in_(recent)).cte()
    lasts = (
        sa.select(sa.func.min(among.c.age * _POSITIONS + results.c.position).label("place"))
        .join_from(among, results, results.c.run == among.c.number)
        .where(results.c.kind.in_(kinds))
        .where((among.c.suite != EVALUATION) | (results.c.kind == "tvla"))
        .group_by(among.c.bench, results.c.key)
        .subquery()
    )
    at = (results.c.run == among.c.number) & (results.c.position == lasts.c.place % _POSITIONS)
    query = sa.select(among.c.id, among.c.bench, *CHECK_COLUMNS)
    query = query.join_from(lasts, among, among.c.age == lasts.c.place // _POSITIONS)
    return query.join(results, at).order_by(lasts.c.place)


@reading(None, "its list of results")
def newest(
    store: Store, *kinds: str, beside: Sequence[str] = ()
) -> list[tuple[Place, CheckSummary]]:
    """Each bench's last result of each check in the recent runs, and the problems that stand in
    for some. Newest first. One that regressed has failed.

    The kinds `beside` have recent runs of their own, so that many of those push out no other.
    """
    recent = sa.union(*map(_recent, filter(None, (kinds, beside))))
    query = _last_of_each(recent, ("problem", *kinds, *beside))
    regressions = sa.select(runs.c.id, failures.c.key).join_from(failures, runs)
    with store.database.begin() as connection:
        lasts = connection.execute(query).all()
        failed = set(map(tuple, connection.execute(regressions.where(failures.c.run.in_(recent)))))
    found: list[tuple[Place, CheckSummary]] = []
    problems: list[tuple[Place, CheckSummary]] = []
    for row in lasts:
        check = CheckSummary.model_validate(row, from_attributes=True)
        if (row.id, row.key) in failed:
            check = check.model_copy(update={"status": "failed"})
        rivals = found if check.stage else problems
        newer = (other for at, other in rivals if at.bench == row.bench and at.run != row.id)
        entry = Place(row.id, row.position, row.bench), check
        if not any(_replaces(other, check) for other in newer):
            found.append(entry)
        if check.stage:  # even if it is over, what came before it is stale
            problems.append(entry)
    return found


def _replaces(newer: CheckSummary, older: CheckSummary) -> bool:
    """An image that crashes on its known answers is given up, so its other checks do not run."""
    problem, check = (newer, older) if newer.stage else (older, newer)
    if problem.stage == "kat" and problem.status in ("failed", "bench-failure"):
        check = check.model_copy(update={"kind": "kat"})
    has_no_say = newer.stage and newer.status == "not-measured"
    return not (check.stage or has_no_say) and problem.kept_from_running(check)


@reading(None, "its history")
def history(
    store: Store,
    run: RunInfo,
    benchmark: Benchmark,
    operation: str,
    metric: Metric,
    *,
    offset: int = 0,
    limit: int = 5000,
) -> Page[Point]:
    """One figure over this bench's runs, however they were started, newest first."""
    value = _METRICS[metric]
    where = (costs.c.series == rows.series(benchmark.key, operation), value.is_not(None))
    joined = costs.join(runs, runs.c.number == costs.c.run)
    query = sa.select(
        runs.c.id,
        runs.c.started,
        runs.c.commit_id,
        runs.c.dirty,
        runs.c.commit_title,
        runs.c.sources,
        value.label("value"),
        costs.c.conditions,
    )
    query = query.select_from(joined).where(*where, runs.c.bench == run.bench)
    query = query.where(~runs.c.bisecting, runs.c.suite != EVALUATION)
    with store.database.begin() as connection:
        total = connection.scalar(query.with_only_columns(sa.func.count()))
        # One more than asked for, to know whether the oldest point is a change.
        query = query.order_by(*_NEWEST_FIRST).offset(offset).limit(limit + 1)
        found = connection.execute(query).all()
    noisy = metric == "cycles" and benchmark.subject.conditions.origin != "simulated"
    tolerance = MEASURED_TOLERANCE if noisy else 0
    points = []
    before = None
    last_alike: dict[str, tuple[str, float]] = {}  # by conditions, since two kinds may take turns
    for run_id, started, commit, dirty, title, sources, figure, conditions in reversed(found):
        since, earlier = last_alike.get(conditions, (None, figure))
        change = None
        if abs(figure - earlier) > tolerance * earlier:
            change = "rise" if figure > earlier else "fall"
        elif before and conditions != before[1]:
            change, since = "conditions", before[0]
        last_alike[conditions], before = (run_id, figure), (run_id, conditions)
        if folder := sources.get(benchmark.subject.scheme):
            commit, dirty, title = folder["commit"], folder["dirty"], folder["title"]
        points.append(
            {"run": run_id, "started": started, "commit": commit, "dirty": dirty, "value": figure}
            | {"title": title if change else "", "change": change, "since": change and since}
        )
    items = _POINTS.validate_python(points[::-1][:limit])
    return Page[Point](items=items, total=total or 0, offset=offset, limit=limit)


def _alike(run: RunInfo) -> list[sa.ColumnElement[bool]]:
    """Parts of a suite stand beside another part, and never among whole nights."""
    this = runs.alias()
    is_part = sa.select(this.c.narrowed).where(this.c.id == run.id).scalar_subquery()
    return [runs.c.suite == run.suite, runs.c.bench == run.bench, is_part | ~runs.c.narrowed]
