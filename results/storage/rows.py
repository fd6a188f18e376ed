"""Turns records into rows, and documents back into records."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from hopelab.results.records import (
    Benchmark,
    Curve,
    Record,
    Result,
    RunInfo,
    TimingCheck,
    Tvla,
    folder_sources,
)
from hopelab.results.snapshot import digest
from hopelab.results.storage import schema
from hopelab.results.storage.failures import Inconsistent

Row = dict[str, Any]

_RESULT: TypeAdapter[Result] = TypeAdapter(Result)


def pack(record: Record) -> bytes:
    return zlib.compress(record.model_dump_json().encode(), 3)


def unpack(document: bytes) -> bytes:
    return zlib.decompress(document)


def unpack_info(row: sa.RowMapping) -> RunInfo:
    """From a row of `runs` with its document."""
    info = RunInfo.model_validate_json(unpack(row.document))
    if (info.status, row.status) == ("running", "interrupted"):  # it was killed
        info = info.model_copy(update={"status": row.status})
    _require_copies(row, info, "id", "suite", "bench", "status", "started")
    return info


def unpack_result(row: sa.RowMapping) -> Result:
    result = _RESULT.validate_json(unpack(row.document))
    _require_copies(row, result, "kind", "status")
    return result


def unpack_curve(document: bytes, packed_t: bytes, crc: int | None) -> Curve:
    if crc not in (zlib.crc32(packed_t), None):
        raise Inconsistent("does not match its checksum")
    curve = Curve.model_validate_json(unpack(document)).model_copy(update={"packed_t": packed_t})
    curve.stored_t()  # raises if it is not of its stated length
    return curve


def _require_copies(row: sa.RowMapping, record: Record, *names: str) -> None:
    for name in names:
        if row[name] != getattr(record, name):
            raise Inconsistent(f'has two values of "{name}"')


def without_curve(result: Result) -> Result:
    return result.model_copy(update={"curve": None}) if isinstance(result, Tvla) else result


def series(key: str, operation: str) -> str:
    return digest(f"{key} {operation}", 16)


def run_row(info: RunInfo, results: list[Result]) -> Row:
    origins = {result.subject.conditions.origin for result in results}
    return {
        "id": info.id,
        "suite": info.suite,
        "bench": info.bench,
        "narrowed": info.is_part,
        "status": info.status,
        "gate": info.comparison and info.comparison.verdict,
        "started": info.started,
        "finished": info.finished,
        "commit_id": info.source.commit,
        "commit_title": info.source.title,
        "dirty": info.source.dirty,
        "kinds": " ".join(sorted({result.kind for result in results})),
        "origins": " ".join(sorted(filter(None, origins))),
        "counts": Counter(result.status for result in results),
        "bisecting": info.bisecting,
        "sources": {
            scheme: source.model_dump(mode="json")
            for scheme, source in folder_sources(results).items()
        },
    }


def regression_rows(run: int, info: RunInfo, results: Iterable[Result]) -> list[Row]:
    """For `failures`, in which a result that failed has its row already."""
    regressed = {change.key for change in info.comparison.regressions} if info.comparison else set()
    failed = {result.key for result in results if result.status == "failed"}
    return [{"run": run, "key": key} for key in sorted(regressed - failed)]


def result_rows(run: int, results: Iterable[tuple[int, Result]]) -> dict[sa.Table, list[Row]]:
    """By table, in an order that can be inserted."""
    tables: dict[sa.Table, list[Row]] = defaultdict(list)
    for position, result in results:
        for table, row in _rows(result):
            tables[table].append({"run": run, "position": position, **row})
    return tables


def _rows(result: Result) -> Iterator[tuple[sa.Table, Row]]:
    subject, curve = result.subject, result.curve if isinstance(result, Tvla) else None
    yield (
        schema.results,
        {
            "key": result.key,
            "kind": result.kind,
            "status": result.status,
            "board": subject.conditions.board,
            "scheme": subject.scheme,
            "impl": subject.impl,
            "origin": subject.conditions.origin,
            "document": pack(without_curve(result)),
            "curve_crc": zlib.crc32(curve.packed_t) if curve else None,
        },
    )
    if result.status == "failed":
        yield schema.failures, {"key": result.key}
    if isinstance(result, Benchmark):
        yield from ((schema.costs, row) for row in _cost_rows(result))
    elif isinstance(result, Tvla):
        yield from _power_rows(result)
    elif isinstance(result, TimingCheck):
        for rank, finding in enumerate(result.open_findings):
            place = finding.model_dump(include={"kind", "function", "file", "line"})
            yield schema.findings, {"rank": rank, "max_t": None, **place}


def _cost_rows(result: Benchmark) -> Iterator[Row]:
    conditions = result.subject.conditions.model_dump_json()
    conditions += result.area.flow if result.area else ""
    for cost in result.operations:
        yield {
            "operation": cost.operation,
            "series": series(result.key, cost.operation),
            "conditions": digest(f"{conditions} {result.seed_set} {result.executions}"),
            "cycles_min": cost.cycles.min,
            "cycles_mean": cost.cycles.mean,
            "cycles_max": cost.cycles.max,
            "stack_bytes": cost.stack_bytes,
            "code_bytes": result.code_bytes,
            "area_ge": result.area and result.area.gate_equivalents,
        }


def _power_rows(result: Tvla) -> Iterator[tuple[sa.Table, Row]]:
    verdict = result.model_dump(include={"verdict", "traces", "max_t", "traces_to_detect"})
    behaved = all(control.behaved for control in result.controls)
    yield schema.power_verdicts, {**verdict, "controls_behaved": behaved}
    for rank, leak in enumerate(result.functions):
        place = leak.model_dump(include={"function", "file", "line", "max_t"})
        yield schema.findings, {"rank": rank, "kind": "power", **place}
    if result.curve:
        rest = result.curve.model_copy(update={"packed_t": b""})
        yield schema.curves, {"document": pack(rest), "packed_t": result.curve.packed_t}
