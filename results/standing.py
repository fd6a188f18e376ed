"""What still stands against the lab: failures that nothing has answered, and silent benches."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache

import sqlalchemy as sa

from hopelab.errors import InputError
from hopelab.results import queries
from hopelab.results.queries import CheckSummary, RunSummary
from hopelab.results.records import (
    EVALUATION,
    GOOD,
    SUITE_NAMES,
    Record,
    Result,
    RunInfo,
    Selection,
    Source,
    Subject,
)
from hopelab.results.records.base import Text
from hopelab.results.retests import is_retest
from hopelab.results.storage.failures import reading
from hopelab.results.storage.schema import baselines, failures, results, runs
from hopelab.results.store import Store

OVERDUE = timedelta(hours=36)
_ALIKE_IN_EVERY_RUN = ("build", "flash", "kat")  # stages; the others go deeper on a named scheme


@dataclass(frozen=True)
class Failure:
    run: RunSummary
    key: str
    check: CheckSummary | None  # None for a regression

    def involves(self, image: Subject) -> bool:
        """On either side of an exchange."""
        as_a_peer = self.check and self.check.involves(
            image.conditions.board, image.scheme, image.impl
        )
        return bool(as_a_peer) or f" {image.label} " in f"{self.key} "


@dataclass(frozen=True)
class Standing:
    failures: list[Failure]  # newest first
    benches: list[RunSummary]  # each one's last night, and its last quick run if that is newer

    @property
    def overdue(self) -> list[RunSummary]:
        nights = (run for run in self.benches if run.suite == "nightly")
        return [run for run in nights if datetime.now(UTC) - run.started > OVERDUE]

    @property
    def undecided(self) -> list[RunSummary]:
        """A failed run is among them if part of it reached no verdict either."""
        return [
            run
            for run in self.benches
            if run.status not in ("passed", "running", "failed")
            or (run.status == "failed" and run.counts.keys() & {"bench-failure", "inconclusive"})
        ]


class _Dismissal(Record):
    dismissed: Text


def of(store: Store) -> Standing:
    benches = [run for run in queries.latest_by_bench(store) if run.dismissed is None]
    return Standing(open_failures(store), benches)


def dismiss(store: Store, run_id: str, reason: str) -> None:
    """The run keeps its verdict, but no longer stands against the lab."""
    if not reason.strip():
        raise InputError("dismissing a run needs a reason: say why it no longer matters")
    if store.info(run_id).status == "running":
        raise InputError(f"run {run_id[:8]} is still running, so it cannot be dismissed")
    change = runs.update().values(_Dismissal(dismissed=reason.strip()).model_dump())
    with store.database.begin() as connection:
        connection.execute(change.where(runs.c.id == run_id))


def open_failures(store: Store) -> list[Failure]:
    """Those that have been answered are marked: each is looked into once, and Grafana sees it."""
    by_bench: dict[str, dict[int, Failure]] = defaultdict(dict)
    for number, failure in _listed(store, ~failures.c.closed, runs.c.dismissed.is_(None)):
        by_bench[failure.run.bench][number] = failure
    found, closed = [], []
    for listed in by_bench.values():
        later = _Later(store, list(listed.values()))
        for number, failure in listed.items():
            if later.answers(failure):
                closed.append({"answered": number})
            else:
                found.append(failure)
    if closed:
        change = failures.update().where(failures.c.number == sa.bindparam("answered"))
        with store.database.begin() as connection:
            connection.execute(change.values(closed=True), closed)
    return sorted(found, key=lambda failure: failure.run.started, reverse=True)


def _listed(store: Store, *where: sa.ColumnElement[bool]) -> Iterator[tuple[int, Failure]]:
    own = (results.c.run == failures.c.run) & (results.c.position == failures.c.position)
    query = sa.select(
        failures.c.number, failures.c.key.label("name"), runs.c.id, *queries.CHECK_COLUMNS
    )
    query = query.select_from(failures.join(runs).outerjoin(results, own))
    query = query.where(~runs.c.bisecting, *where).order_by(failures.c.number)
    with reading(None, "its failures"), store.database.begin() as connection:
        rows = connection.execute(query).all()
    summary = cache(lambda run_id: queries.summary(store, run_id))
    for row in rows:
        check = CheckSummary.model_validate(row, from_attributes=True) if row.key else None
        yield row.number, Failure(summary(row.id), row.name, check)


class _Later:
    """What one bench has done since the oldest of these failures."""

    def __init__(self, store: Store, listed: list[Failure]) -> None:
        since = min(failure.run.started for failure in listed)
        where = runs.c.bench == listed[0].run.bench, runs.c.started >= since, ~runs.c.bisecting
        self._runs = queries.list_runs(store, *where, limit=None).items[::-1]
        self._info: Callable[[str], RunInfo] = cache(store.info)
        self._failed = {(failure.run.id, failure.key) for _, failure in _listed(store, *where)}
        keys = {failure.key for failure in listed}
        stopped = {f.check.scheme for f in listed if f.check and f.check.stage}
        wanted = results.c.status.in_(GOOD), results.c.key.in_(keys) | results.c.scheme.in_(stopped)
        self._passes: Callable[[str], list[CheckSummary]] = cache(
            lambda run_id: queries.checks(store, run_id, *wanted)
        )
        self._results: Callable[[str, str], dict[int, Result]] = cache(
            lambda run_id, key: store.results(run_id, results.c.key == key)
        )
        accepted = sa.select(runs.c.id).select_from(baselines.join(runs)).where(*where)
        a_pass = sa.exists().where(results.c.run == runs.c.number, *wanted)
        passing = sa.select(runs.c.id).where(*where, a_pass)
        with store.database.begin() as connection:
            self._accepted = set(connection.scalars(accepted))
            self._passing = set(connection.scalars(passing))

    def answers(self, failure: Failure) -> bool:
        if failure.run.id in self._accepted:
            return True
        later = (run for run in self._runs if run.started > failure.run.started)
        return any(self._answers(failure, run) for run in later)

    def _answers(self, failure: Failure, run: RunSummary) -> bool:
        failed_again = (run.id, failure.key) in self._failed
        if failure.check and not (failed_again or run.id in self._passing):
            return False  # most runs, and without reading them
        if run.suite == EVALUATION != failure.run.suite:
            return False  # its copies may be older than the failure
        before, now = self._info(failure.run.id), self._info(run.id)
        scheme = failure.check.scheme if failure.check else _folder_in(failure)
        then = failure.run.sources.get(scheme, before.source)
        if not _is_no_older(run.sources.get(scheme, now.source), then, is_whole=not run.narrowed):
            return False
        if failed_again:  # it stands in the older one's place
            return _is_same_job(now, before) and run.origins == failure.run.origins
        check = failure.check
        if check is None:  # only a baseline can tell that a regression is gone
            is_held = _was_compared(now, before, failure.key) or run.id in self._accepted
            if not (is_held and failure.run.suite in (run.suite, EVALUATION)):
                return False
            return now.selection == before.selection or self._retested(failure, run)
        if check.stage:  # a crash does not say which cases it cut short
            alike = (each for each in self._passes(run.id) if check.origin in (each.origin, None))
            return _covers(now, before, check) and any(_got_past(each, check) for each in alike)
        return self._retested(failure, run)

    def _retested(self, failure: Failure, run: RunSummary) -> bool:
        then, now = (self._results(each.id, failure.key).values() for each in (failure.run, run))
        passes = (each for each in now if each.status in GOOD)
        return any(all(is_retest(later, failed) for failed in then) for later in passes)


def _folder_in(failure: Failure) -> str:
    from_the_scheme = failure.key.split(" ", 2)[-1]  # past the kind and the board
    return next((n for n in failure.run.sources if from_the_scheme.startswith(f"{n} ")), "")


def _is_same_job(now: RunInfo, before: RunInfo) -> bool:
    """A single command has options that its selection does not hold, such as --traces."""
    is_as_deep = now.suite in SUITE_NAMES or now.command == before.command
    return is_as_deep and (now.suite, now.selection) == (before.suite, before.selection)


def _was_compared(now: RunInfo, before: RunInfo, key: str) -> bool:
    """With the same baseline or an accepted one. Any other run may be just as slow."""
    found, then = now.comparison, before.comparison
    if not (found and then and found.compared):
        return False
    if found.baseline != then.baseline and not found.baseline_reason:
        return False
    return all(each.effect == "improvement" for each in found.changes if each.key == key)


def _covers(now: RunInfo, before: RunInfo, crash: CheckSummary) -> bool:
    wider = SUITE_NAMES[1:] if before.suite == "nightly" else SUITE_NAMES
    if now.suite not in (before.suite, *wider):
        return False
    went_deeper = before.selection.schemes and crash.stage not in _ALIKE_IN_EVERY_RUN
    return now.selection == before.selection or (now.selection == Selection() and not went_deeper)


def _got_past(passed: CheckSummary, crash: CheckSummary) -> bool:
    """A crash's variant names its operation, classes, compiler or pair, as the check's key does."""
    words = {*passed.key.split(), "fixed-random"}  # which a timing test leaves unsaid
    is_that_test = passed.kind != crash.stage or words.issuperset(crash.variant.split())
    return is_that_test and crash.kept_from_running(passed)


def _is_no_older(now: Source, then: Source, *, is_whole: bool) -> bool:
    """A server has no checkout, so it goes by what each run recorded of its commit."""
    if now.dirty and not then.dirty:
        return False  # a fix that is not committed mends no commit
    if now.commit == then.commit:
        return True
    return now.order > then.order if now.order and then.order else is_whole
