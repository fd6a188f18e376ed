"""Keeps runs: records one as it goes, takes one in whole, and gives them back."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import sqlalchemy as sa

from hopelab.errors import InputError
from hopelab.results.records import (
    Comparison,
    Curve,
    Result,
    Run,
    RunInfo,
    RunStatus,
    Selection,
    overall,
)
from hopelab.results.records.leakage_report import LeakageReport
from hopelab.results.snapshot import RunSnapshot
from hopelab.results.storage import pruning, rows
from hopelab.results.storage.database import Database, sqlite_file_of
from hopelab.results.storage.failures import DatabaseUnavailable, Inconsistent, RunDamaged, reading
from hopelab.results.storage.schema import curves, failures, results, run_documents, runs

URL_VARIABLE = "HOPELAB_DATABASE_URL"
FILE_NAME = "results.sqlite"
# SQLite takes a row's key from the index, so a damaged index would pass off another row as it.
_IS_ANOTHER_ROW = sa.literal_column(
    "(SELECT own.run != results.run OR own.position != results.position"
    " FROM results AS own WHERE own.rowid = results.rowid)",
    sa.Boolean,
)


class NotFound(InputError):
    """No such run or result is stored."""


class Conflict(InputError):
    """Another run is stored under the same id."""


def means_latest(reference: str | Path) -> bool:
    return isinstance(reference, str) and reference.strip().lower() == "latest"


def _url_of(data: Path, *, create: bool = True) -> str | sa.URL:
    """The database that HOPELAB_DATABASE_URL names, or else SQLite in the folder `data`."""
    if url := os.environ.get(URL_VARIABLE):
        return url
    if not (create or os.path.lexists(data / FILE_NAME)):
        raise NotFound(f"{data} holds no results; make some with `hopelab run`, or give --data")
    try:
        data.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot use {data} as the data folder: {error.strerror}") from error
    if not os.access(data, os.W_OK):
        raise InputError(
            f"the data folder {data} is read-only, and SQLite writes there even to read\n"
            "  copy it, and give the copy as --data"
        )
    return sa.URL.create("sqlite", database=str(data / FILE_NAME))


class Store:
    def __init__(
        self, url: str | sa.URL, data: Path | None = None, *, as_found: bool = False
    ) -> None:
        self.database = Database(url, as_found=as_found)
        self.data = data  # the folder that it was opened by, if any

    @classmethod
    def open(cls, data: Path, *, create: bool = True) -> Self:
        return cls(_url_of(data, create=create), None if os.environ.get(URL_VARIABLE) else data)

    @classmethod
    @contextmanager
    def open_to_prune(cls, data: Path) -> Iterator[Self]:
        """Opens on a full disk too, and is good for `drop_curves` alone."""
        url = _url_of(data)
        file = sqlite_file_of(url)
        with file.reserve_spent() if file else nullcontext(), cls(url, as_found=True) as store:
            yield store

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.engine.dispose()

    @contextmanager
    def record(self, info: RunInfo) -> Iterator["Recording"]:
        """Begin a run. If it is left, or killed, before `finish`, it is stored as interrupted."""
        with ExitStack() as stack:
            with self.database.explained():
                stack.enter_context(self.database.locks.hold(info.id))
            recording = Recording(self.database, info)
            try:
                yield recording
            finally:
                with suppress(DatabaseUnavailable):  # the freed lock will tell the same
                    recording.abandon()

    def add(self, run: Run) -> bool:
        """Store a whole run, or nothing. Returns False if it was already here."""
        if run.status == "running":
            run = run.model_copy(update={"status": "interrupted"})
        listed = list(run.results)
        snapshot = rows.pack(RunSnapshot.of(run))
        tables = rows.result_rows(0, enumerate(listed))  # before the transaction, to keep it short
        try:
            with self.database.begin() as connection:
                number = _insert_run(connection, run.info, listed, snapshot)
                for table, values in tables.items():
                    connection.execute(table.insert(), [row | {"run": number} for row in values])
                _insert_regressions(connection, number, run)
        except sa.exc.IntegrityError:
            stored = self.load(run.id, with_curves=False)
            same_results = list(stored.results) == [rows.without_curve(r) for r in listed]
            if stored.info != run.info or not same_results:
                raise Conflict(f"a different run is already stored as {run.id}") from None
            return False
        return True

    def resolve(self, reference: str) -> str:
        """The id of the run that "latest", or the first characters of an id, stands for.

        A bisection's step is never the latest run: it speaks of an old commit.
        """
        query = sa.select(runs.c.id).order_by(runs.c.started.desc(), runs.c.number.desc())
        prefix = reference.strip().lower()
        if means_latest(reference):
            query = query.where(~runs.c.bisecting).limit(1)
        elif prefix.isascii() and prefix.isalnum():
            query = query.where(runs.c.id.startswith(prefix)).limit(2)
        else:
            query = query.where(sa.false())
        with self.database.begin() as connection:
            ids: list[str] = list(connection.scalars(query))
        if len(ids) > 1:
            raise NotFound(f"several runs have ids that begin with {prefix}; give more of the id")
        if not ids and means_latest(reference):
            raise NotFound(
                "no run is stored yet; make one with `hopelab run`\n"
                "  a step of a bisection counts only if you give its id"
            )
        if not ids:
            raise NotFound(f"no run {reference!r} is stored")
        return ids[0]

    def info(self, run_id: str) -> RunInfo:
        self.mark_interrupted()
        columns = (runs.c[name] for name in ("id", "suite", "bench", "status", "started"))
        query = sa.select(*columns, run_documents.c.document).outerjoin(run_documents)
        with reading(run_id, "its description"), self.database.begin() as connection:
            row = connection.execute(query.where(runs.c.id == run_id)).mappings().first()
            if row is None:
                raise NotFound(f"no run {run_id} is stored")
            return rows.unpack_info(row)

    def results(self, run_id: str, *where: sa.ColumnElement[bool]) -> dict[int, Result]:
        """By position in the run, without their curves."""
        query = sa.select(results.c.position, results.c.kind, results.c.status, results.c.document)
        query = query.join(runs).where(runs.c.id == run_id, *where).order_by(results.c.position)
        misplaced = _IS_ANOTHER_ROW if self.database.file else sa.false()
        query = query.add_columns(misplaced.label("misplaced"))
        with reading(run_id, "a result"), self.database.begin() as connection:
            found = connection.execute(query).mappings().all()
            if any(row.misplaced for row in found):
                raise Inconsistent("is not where the index has it")
            return {row.position: rows.unpack_result(row) for row in found}

    def curve(self, run_id: str, position: int) -> Curve | None:
        query = sa.select(curves.c.document, curves.c.packed_t, results.c.curve_crc)
        query = query.select_from(curves.join(results).join(runs))
        query = query.where(runs.c.id == run_id, curves.c.position == position)
        with reading(run_id, "a t curve"), self.database.begin() as connection:
            row = connection.execute(query.execution_options(large_bytes=True)).first()
            return rows.unpack_curve(*row) if row else None

    def load(self, run_id: str, *, with_curves: bool = True) -> Run:
        info, found = self.info(run_id), self.results(run_id)
        with reading(run_id, "its list of results"):
            if info.status != "running":  # else more may have come meanwhile
                self._require_all(run_id, found)
            loaded = tuple(
                result.model_copy(update={"curve": self.curve(run_id, position)})
                if with_curves and result.kind == "tvla"
                else result
                for position, result in found.items()
            )
            return Run(**dict(info), results=loaded)

    def _require_all(self, run_id: str, found: dict[int, Result]) -> None:
        with self.database.begin() as connection:
            counts = connection.scalar(sa.select(runs.c.counts).where(runs.c.id == run_id))
        in_order = list(found) == list(range(len(found)))
        if not in_order or Counter(result.status for result in found.values()) != counts:
            raise Inconsistent("is not complete")

    def snapshot(self, run_id: str) -> RunSnapshot:
        query = sa.select(run_documents.c.snapshot).join(runs).where(runs.c.id == run_id)
        with reading(run_id, "its summary"), self.database.begin() as connection:
            if (stored := connection.scalar(query)) is not None:
                return RunSnapshot.model_validate_json(rows.unpack(stored))
        return RunSnapshot.of(self.load(run_id, with_curves=False))

    def checked_snapshot(self, run_id: str) -> RunSnapshot:
        """For a baseline, whose results must still be there to show what it stands for."""
        self.load(run_id, with_curves=False)
        return self.snapshot(run_id)

    def mark_interrupted(self) -> None:
        """Find the runs whose process has died."""
        running = runs.c.status == "running"
        with self.database.begin() as connection:
            candidates = list(connection.scalars(sa.select(runs.c.id).where(running)))
        with reading(None, "its id"), self.database.explained():
            dead = [run_id for run_id in candidates if not self.database.locks.is_held(run_id)]
        if dead:
            with self.database.begin() as connection:
                change = runs.update().where(running, runs.c.id.in_(dead))
                connection.execute(change.values(status="interrupted"))

    def drop_curves(self, before: datetime) -> int:
        """Delete the t curves of older runs, and keep all else. Returns how many went."""
        return pruning.drop_curves(self.database, before)


class Recording:
    """A run under way. Each result is stored as it is added."""

    def __init__(self, database: Database, info: RunInfo) -> None:
        self._database = database
        self._info = info.model_copy(update={"status": "running"})
        self._results: list[Result] = []
        with database.begin() as connection:
            self._number = _insert_run(connection, self._info, [], None, recorded_here=True)

    @property
    def run(self) -> Run:
        """The run as it would be if it ended now."""
        status = overall(result.status for result in self._results)
        info = self._info.model_copy(update={"status": status})
        return Run(**dict(info), results=tuple(self._results))

    def add(self, result: Result) -> None:
        tables = rows.result_rows(self._number, [(len(self._results), result)])
        with self._database.begin() as connection:
            for table, values in tables.items():
                connection.execute(table.insert(), values)
            self._update(connection, self._info, [*self._results, result])
        self._results.append(result)

    def finish(self, comparison: Comparison | None = None) -> Run:
        status = overall((r.status for r in self._results), comparison)
        if (self._info.suite, status) == ("tvla", "passed"):  # as the command's exit status has it
            has_gaps = LeakageReport.of(self._results, None).verdict == "inconclusive"
            status = "inconclusive" if has_gaps else status
        return self._end(status, comparison)

    def abandon(self) -> None:
        if self._info.status == "running":
            self._end("interrupted", None)

    def _end(self, status: RunStatus, comparison: Comparison | None) -> Run:
        ending = {"status": status, "comparison": comparison, "finished": datetime.now(UTC)}
        run = self.run.model_copy(update=ending)
        documents = {"document": rows.pack(run.info), "snapshot": rows.pack(RunSnapshot.of(run))}
        with self._database.begin() as connection:
            self._update(connection, run.info, self._results)
            change = run_documents.update().where(run_documents.c.run == self._number)
            connection.execute(change.values(documents))
            _insert_regressions(connection, self._number, run)
        self._info = run.info
        return run

    def _update(self, connection: sa.Connection, info: RunInfo, so_far: Iterable[Result]) -> None:
        change = runs.update().where(runs.c.number == self._number)
        row = rows.run_row(info, list(so_far))
        row["narrowed"] = runs.c.narrowed if info.is_part else False  # it may have begun whole
        connection.execute(change.values(row))


def _insert_run(
    connection: sa.Connection,
    info: RunInfo,
    listed: list[Result],
    snapshot: bytes | None,
    *,
    recorded_here: bool = False,
) -> int:
    row = rows.run_row(info, listed) | {"recorded_here": recorded_here}
    if info.is_part and not info.bisecting:
        row["narrowed"] = info.selection != _usual_selection(connection, info)
    insert = runs.insert().values(row).returning(runs.c.number)
    number: int = connection.execute(insert).scalar_one()
    documents = {"run": number, "document": rows.pack(info), "snapshot": snapshot}
    connection.execute(run_documents.insert().values(documents))
    return number


def _usual_selection(connection: sa.Connection, info: RunInfo) -> Selection | None:
    """That of the last whole run. One that is cut short has no comparison to call it whole."""
    alike = runs.c.suite == info.suite, runs.c.bench == info.bench, ~runs.c.narrowed
    query = sa.select(run_documents.c.document).join(runs).where(*alike)
    document = connection.scalar(query.order_by(runs.c.started.desc()).limit(1))
    with suppress(RunDamaged), reading(None, "its description"):
        return RunInfo.model_validate_json(rows.unpack(document)).selection if document else None
    return None


def _insert_regressions(connection: sa.Connection, number: int, run: Run) -> None:
    if regressions := rows.regression_rows(number, run, run.results):
        connection.execute(failures.insert(), regressions)
