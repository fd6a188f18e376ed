"""The JSON API."""

from contextlib import suppress
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, HTTPException, Path, Query, Request, Response, Security
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPBearer
from pydantic import Field
from starlette.requests import ClientDisconnect

from hopelab.results import baseline, documents, published, queries, standing
from hopelab.results.archive import Archive
from hopelab.results.curves import CurveView, Sample
from hopelab.results.queries import CheckSummary, Page, Point, RunSummary
from hopelab.results.records import (
    Benchmark,
    Comparison,
    Operation,
    Origin,
    Record,
    Result,
    RunInfo,
    RunStatus,
    Status,
)
from hopelab.results.records.run import RUN_ID_PATTERN
from hopelab.results.storage.failures import RunDamaged
from hopelab.results.store import NotFound
from hopelab.results.upload import MOST_IDS
from hopelab.server.exports import FORMATS
from hopelab.server.lookup import ID_START, Offset, Position, RunId, Stored, Words

Limit = Annotated[int, Query(ge=1, le=1000)]
RunQuery = Annotated[str, Query(pattern=ID_START)]
RunIds = Annotated[list[Annotated[str, Field(pattern=RUN_ID_PATTERN)]], Body(max_length=MOST_IDS)]


class Failure(Record):
    detail: str


class Health(Record):
    status: Literal["ok"]


class Receipt(Record):
    id: str
    created: bool


def _failures(descriptions: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    return {code: {"model": Failure, "description": text} for code, text in descriptions.items()}


router = APIRouter(
    prefix="/api",
    responses=_failures(
        {
            400: "The Host header is not one of the server's names.",
            401: "A login or a token is needed.",
            404: "Nothing like it is stored.",
            422: "A parameter or the body is wrong.",
            500: "The run is damaged in the database.",
            503: "The database does not answer.",
        }
    ),
)
_RESULT = "/runs/{run_id}/results/{position}"


@router.get("/health")
def health(stored: Stored) -> Health:
    """Answers if the database does. It needs no login."""
    stored.store.mark_interrupted()
    return Health(status="ok")


@router.get("/runs")
def list_runs(
    stored: Stored,
    suite: Words = "",
    bench: Words = "",
    status: RunStatus | None = None,
    origin: Origin | None = None,
    search: Words = "",
    offset: Offset = 0,
    limit: Limit = 50,
) -> Page[RunSummary]:
    """Runs, newest first. `search` is the start of an id or a commit, or part of its title."""
    where = queries.matching(suite=suite, bench=bench, status=status, origin=origin, search=search)
    return queries.list_runs(stored.store, *where, offset=offset, limit=limit)


@router.post(
    "/runs",
    status_code=201,
    dependencies=[Security(HTTPBearer(auto_error=False))],  # for the schema: the Guard checks it
    responses={200: {"model": Receipt, "description": "The run was already stored."}}
    | _failures({403: "Uploads are off.", 409: "Another run has this id.", 413: "Too large."}),
    openapi_extra={
        "requestBody": {
            "required": True,
            "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Archive"}}},
        }
    },
)
async def upload_run(stored: Stored, request: Request, response: Response) -> Receipt:
    """Store a run in the JSON export format. It needs the bearer token, and is safe to repeat."""
    body = await _limited_body(request, request.app.state.access.max_body_bytes)
    archive = await run_in_threadpool(documents.parse, Archive, body, "the upload")
    created = await run_in_threadpool(stored.store.add, archive.run)
    with suppress(RunDamaged):  # of another run, which holds up no upload
        await run_in_threadpool(standing.open_failures, stored.store)  # for Grafana
    response.status_code = 201 if created else 200
    return Receipt(id=archive.run.id, created=created)


@router.post(
    "/missing",
    dependencies=[Security(HTTPBearer(auto_error=False))],
    responses=_failures({403: "Uploads are off."}),
)
def find_missing(stored: Stored, ids: RunIds) -> list[str]:
    """Those of these runs that are not stored. It needs the bearer token."""
    return queries.missing(stored.store, ids)


async def _limited_body(request: Request, limit: int) -> bytes:
    too_large = HTTPException(413, f"an upload may hold {limit:,} bytes at most")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    chunks, size = [], 0
    try:
        async for chunk in request.stream():
            size += len(chunk)
            if size > limit:
                raise too_large
            chunks.append(chunk)
    except ClientDisconnect:
        raise HTTPException(422, "the upload was cut short") from None
    return b"".join(chunks)


@router.get("/runs/{run_id}")
def get_run(stored: Stored, run_id: RunId) -> RunInfo:
    """A run's provenance, verdict, and comparison with its baseline."""
    return stored.store.info(run_id)


@router.get(
    "/runs/{run_id}/export/{name}",
    response_class=Response,
    responses={
        200: {"model": Archive, "content": {known.media_type: {} for known in FORMATS.values()}}
    },
)
def export_run(
    stored: Stored, run_id: RunId, name: Literal["html", "markdown", "junit", "csv", "json"]
) -> Response:
    """A whole run as a file, as `hopelab export` writes it."""
    chosen = FORMATS[name]
    return Response(
        chosen.render(stored.store.load(run_id, with_curves=name in ("html", "json"))),
        media_type=chosen.media_type,
        headers={
            "Content-Disposition": f'attachment; filename="hopelab-{run_id[:8]}{chosen.suffix}"'
        },
    )


@router.get("/runs/{run_id}/results")
def list_results(
    stored: Stored,
    run_id: RunId,
    kind: Words = "",
    status: Status | None = None,
    offset: Offset = 0,
    limit: Limit = 100,
) -> Page[CheckSummary]:
    """A run's checks, in the order in which they finished."""
    stored.store.info(run_id)
    found = [
        check
        for check in queries.checks(stored.store, run_id)
        if kind in ("", check.kind) and status in (None, check.status)
    ]
    items = found[offset : offset + limit]
    return Page[CheckSummary](items=items, total=len(found), offset=offset, limit=limit)


@router.get(_RESULT)
def get_result(stored: Stored, run_id: RunId, position: Position) -> Result:
    """One result with all of its evidence, but for the t curve."""
    return stored.result(run_id, position)


@router.get(f"{_RESULT}/published")
def get_published(stored: Stored, run_id: RunId, position: Position) -> list[published.Row]:
    """A benchmark beside the published figures."""
    return published.beside(stored.result_of_kind(run_id, position, Benchmark))


@router.get(f"{_RESULT}/history")
def get_history(
    stored: Stored,
    run_id: RunId,
    position: Position,
    operation: Operation,
    metric: queries.Metric = "cycles",
    offset: Offset = 0,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 4000,
) -> Page[Point]:
    """A benchmark's figure in every run of the same bench but a bisection's, newest first."""
    benchmark = stored.result_of_kind(run_id, position, Benchmark)
    run = stored.store.info(run_id)
    return queries.history(
        stored.store, run, benchmark, operation, metric, offset=offset, limit=limit
    )


@router.get(f"{_RESULT}/curve")
def get_curve(
    stored: Stored,
    run_id: RunId,
    position: Position,
    start: Annotated[int, Query(ge=0)] = 0,
    stop: Annotated[int | None, Query(ge=0)] = None,
    slices: Annotated[int, Query(ge=1, le=10_000)] = 1000,
) -> CurveView:
    """Part of a t curve, thinned to the lowest and highest sample of each slice."""
    return stored.plot(run_id, position).view(start, stop, slices)


@router.get(f"{_RESULT}/curve/{{sample}}")
def get_sample(
    stored: Stored, run_id: RunId, position: Position, sample: Annotated[int, Path(ge=0)]
) -> Sample:
    """The source line and instruction behind one sample."""
    plot = stored.plot(run_id, position)
    if sample not in plot.samples:
        raise NotFound(f"the curve has no sample {sample}")
    return plot.sample(sample)


@router.get("/compare")
def compare_runs(stored: Stored, baseline: RunQuery, run: RunQuery) -> Comparison:
    """Hold any run against any other."""
    return stored.compare(*map(stored.store.resolve, (baseline, run)))


@router.get("/baselines")
def list_baselines(
    stored: Stored, offset: Offset = 0, limit: Limit = 50
) -> Page[baseline.Acceptance]:
    """The baselines that were accepted, newest first."""
    return baseline.history(stored.store, offset=offset, limit=limit)
