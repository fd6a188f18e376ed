"""Accepted baselines: kept in the database, or in a small file that a team commits."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import sqlalchemy as sa

from hopelab.errors import InputError
from hopelab.results import documents, output_files
from hopelab.results.compare import lost_checks
from hopelab.results.output_files import OutputFile
from hopelab.results.queries import Page
from hopelab.results.records import GOOD, UNFINISHED, Record, RunInfo
from hopelab.results.records.base import Text
from hopelab.results.records.run import Moment
from hopelab.results.snapshot import RunSnapshot
from hopelab.results.storage.failures import RunDamaged, reading
from hopelab.results.storage.schema import baselines, runs
from hopelab.results.store import Store
from hopelab.results.wording import count, few

_LINE_DEPTH = 3  # file, snapshot, checks: each check is then one line of a diff
_FORMAT = "hopelab-baseline"
_FILE_KIND = output_files.json_kind("a baseline file", _FORMAT)
_HEAD_BYTES = 4096
_ACCEPTANCE = (
    runs.c.id.label("run"),
    runs.c.suite,
    runs.c.bench,
    runs.c.commit_id.label("commit"),
    baselines.c.reason,
    baselines.c.accepted,
)


class Acceptance(Record):
    run: str
    suite: str
    bench: str
    commit: str | None
    reason: Text
    accepted: Moment


class BaselineFile(Record):
    format: Literal["hopelab-baseline"] = "hopelab-baseline"
    version: Literal[1, 2] = 2
    reason: Text
    accepted: Moment
    snapshot: RunSnapshot


def accept(
    store: Store, run_id: str, reason: str, file: Path | None = None, *, drop_checks: bool = False
) -> Acceptance:
    """Make a run the baseline of its suite on its bench, and write it to `file` if given.

    Without `drop_checks`, the run must have asked for every check of the baseline that it replaces.
    With a file, only the file counts: a team may keep one for each folder.
    """
    if not reason.strip():
        raise InputError("a baseline needs a reason: say why these figures are the ones to keep")
    info, snapshot = store.info(run_id), store.checked_snapshot(run_id)
    _require_fit(snapshot)
    if not drop_checks:
        replaced = _in_file(file) if file else _stored(store, info)
        _require_as_wide(snapshot, replaced, str(file or "the current baseline"))
    acceptance = Acceptance(
        run=run_id,
        suite=info.suite,
        bench=info.bench,
        commit=info.source.commit,
        reason=reason.strip(),
        accepted=datetime.now(UTC),
    )
    terms = acceptance.model_dump(include={"reason", "accepted"})
    if file:
        text = _render(BaselineFile(snapshot=snapshot, **terms))
        output_files.write([(OutputFile(file, _FILE_KIND), text)])
    number = sa.select(runs.c.number).where(runs.c.id == run_id).scalar_subquery()
    with store.database.begin() as connection:
        connection.execute(baselines.insert().values(run=number, run_id=run_id, **terms))
        # What a team accepts is the whole of its night, however it was narrowed.
        whole = runs.update().values(narrowed=runs.c.bisecting)
        connection.execute(whole.where(runs.c.id == run_id))
    return acceptance


def dropped_by(store: Store, run_id: str, file: Path | None) -> dict[str, list[str]]:
    """The checks that accepting this run would stop gating, by the baseline that has them."""
    snapshot = store.snapshot(run_id)
    replaced = {"the stored baseline": _stored(store, store.info(run_id))}
    replaced |= {str(file): _in_file(file)} if file else {}
    lost = {name: list(lost_checks(old, snapshot)) for name, old in replaced.items() if old}
    return {name: keys for name, keys in lost.items() if keys}


def history(
    store: Store, *where: sa.ColumnElement[bool], offset: int = 0, limit: int = 50
) -> Page[Acceptance]:
    """Newest first."""
    query = sa.select(*_ACCEPTANCE).select_from(baselines.join(runs))
    with reading(None, "its acceptance"), store.database.begin() as connection:
        total = connection.scalar(query.with_only_columns(sa.func.count()).where(*where))
        query = query.where(*where).order_by(baselines.c.number.desc()).offset(offset).limit(limit)
        items = [Acceptance(**row) for row in connection.execute(query).mappings()]
    return Page[Acceptance](items=items, total=total or 0, offset=offset, limit=limit)


def current(store: Store, suite: str, bench: str) -> Acceptance | None:
    """Newer acceptances are read too, as damage could make this one look like another's."""
    for accepted in in_force(store):
        if (accepted.suite, accepted.bench) == (suite, bench):
            return accepted
    return None


def in_force(store: Store) -> Iterator[Acceptance]:
    """The last accepted for each suite and bench, newest first. Raises RunDamaged on the way."""
    query = sa.select(baselines.c.run_id, *_ACCEPTANCE).select_from(baselines.outerjoin(runs))
    with reading(None, "its acceptance"), store.database.begin() as connection:
        rows = connection.execute(query.order_by(baselines.c.number.desc())).all()
    seen = set()
    for row in rows:
        if row.run is None or row.run_id not in (row.run, None):
            raise RunDamaged(row.run_id, "it was accepted as a baseline, and cannot be found")
        if (row.suite, row.bench) in seen:
            continue
        seen.add((row.suite, row.bench))
        store.info(row.run)
        with reading(row.run, "its acceptance"):
            accepted = Acceptance.model_validate(row, from_attributes=True)
        yield accepted


def is_baseline_file(path: Path) -> bool:
    """Whether it is meant as one, though it may be damaged."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _FORMAT.encode() in file.read(_HEAD_BYTES)


def _stored(store: Store, run: RunInfo) -> RunSnapshot | None:
    """None for a damaged one too, since a new baseline is the cure for that."""
    with suppress(RunDamaged):
        if accepted := current(store, run.suite, run.bench):
            return store.snapshot(accepted.run)
    return None


def _in_file(file: Path) -> RunSnapshot | None:
    """Likewise."""
    with suppress(InputError, OSError):
        if is_baseline_file(file):
            return documents.read(BaselineFile, file).snapshot
    return None


def _require_as_wide(snapshot: RunSnapshot, replaced: RunSnapshot | None, name: str) -> None:
    lost = lost_checks(replaced, snapshot) if replaced else {}
    if left_out := [key for key, by_options in lost.items() if by_options]:
        raise InputError(
            f"run {snapshot.run[:8]} left out {count(len(left_out), 'check')} of {name}, "
            f"which would no longer be gated\n  {'; '.join(few(left_out))}\n"
            "  nothing was changed; accept a run that has them, or give --drop-checks"
        )


def _require_fit(snapshot: RunSnapshot) -> None:
    """A regression can be accepted. A run with holes cannot: they would never be gated again."""
    name = snapshot.run[:8]
    if snapshot.status in UNFINISHED:
        raise InputError(f"run {name} is {snapshot.status}, so it cannot be a baseline")
    for key, entry in snapshot.checks.items():
        if entry.status in ("failed", "bench-failure"):
            raise InputError(
                f"run {name} cannot be a baseline, because a check did not pass\n"
                f"  {key}: {entry.status}\n  mend that, run again, and accept the new run"
            )
    if not any(entry.status in GOOD for entry in snapshot.checks.values()):
        raise InputError(f"run {name} reached no result, so it cannot be a baseline")


def _render(file: BaselineFile) -> str:
    content = file.model_dump(mode="json", exclude_defaults=True)
    return _indented({"format": file.format, "version": file.version} | content, 0) + "\n"


def _indented(value: object, depth: int) -> str:
    if depth == _LINE_DEPTH or not isinstance(value, dict) or not value:
        return json.dumps(value)
    margin = " " * depth
    lines = (f"{margin} {json.dumps(k)}: {_indented(v, depth + 1)}" for k, v in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{margin}}}"
