"""The jobs that run a suite's checks: run, kat, interop, benchmark and ct."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hopelab.errors import BenchError, InputError
from hopelab.firmware.folders import find_schemes
from hopelab.firmware.toolchain import MATRIX
from hopelab.hil.jobs.harness import ct_of_harness
from hopelab.hil.lab import Lab
from hopelab.hil.plan import SUITES, Plan
from hopelab.hil.runner import record_run
from hopelab.hil.suites import PAIR_CHECKS
from hopelab.hil.vectors.files import VectorFile, read_cases
from hopelab.hil.vectors.identify import scheme_of
from hopelab.processor import usable_cores
from hopelab.results.common_options import data_folder
from hopelab.results.compare import allowed_rise
from hopelab.results.records import Run
from hopelab.results.requests import (
    MOST_JOBS,
    BenchmarkRequest,
    ChecksRequest,
    CtRequest,
    InteropRequest,
    KatRequest,
    RunRequest,
)
from hopelab.results.store import Store
from hopelab.schemes.kinds import PROTOTYPES

_CT_CHECKS = {"tracking": "ct", "timing": "timing"}
_MOST_USUAL_JOBS = 8  # each may need a gigabyte, and its campaigns use the other cores anyway


class NotUploaded(BenchError):
    """The run is finished and stored, but did not reach the server."""

    def __init__(self, message: str, run: Run) -> None:
        super().__init__(message)
        self.run = run


def run(request: RunRequest) -> Run:
    """Every check on every board, stored and held against the baseline."""
    server = os.environ.get("HOPELAB_UPLOAD_URL") if request.upload is None else request.upload
    if server:
        from hopelab.results.upload import check_upload  # httpx is slow to import

        check_upload(server)
    plan = _plan(
        request, suite=SUITES[request.suite], checks=request.checks, operations=request.operations
    )
    tolerance = allowed_rise(request.tolerance)
    with Lab.for_request(request) as lab, Store.open(data_folder(request.data)) as store:
        finished = record_run(
            lab,
            plan,
            store,
            name=request.suite,
            command=request.command_line(),
            baseline=request.baseline,
            tolerance=tolerance,
            bisecting=request.bisecting,
        )
        if server:
            _upload(lab, store, server, finished)
    return finished


def kat(request: KatRequest) -> Run:
    """Known answers, built in or from a file."""
    plan = _plan(request, checks=["kat"])
    if file := request.file:
        cases = read_cases(file)
        schemes = [scheme_of(cases, str(file), named) for named in plan.schemes or (None,)]
        plan = replace(plan, schemes=schemes, vectors=VectorFile(file, cases))
    named = [i for s in plan.all_schemes for i in s.implementations if i.name in plan.impls]
    if named and all(each.chip_noise for each in named):
        raise InputError(
            f"{named[0].name} takes its noise from the chip, so it has no known answers; "
            "use interop"
        )
    return _record(request, plan)


def interop(request: InteropRequest) -> Run:
    """Exchanges, or signatures, between every ordered pair of boards."""
    suite = replace(SUITES["quick"], rounds=request.rounds)
    checks = [name for name, _ in PAIR_CHECKS.values()]
    return _record(request, _plan(request, suite=suite, checks=checks, every_impl=False))


def benchmark(request: BenchmarkRequest) -> Run:
    """Cycles, stack and code size."""
    plan = _plan(request, checks=["benchmark"], operations=request.operations, every_impl=False)
    return _record(request, replace(plan, seeds=request.seeds))


def ct(request: CtRequest) -> Run:
    """Secret tracking under every compiler and level, and the timing test."""
    parts = _chosen("--only", [request.only] if request.only else (), list(_CT_CHECKS))
    if request.harness:
        return ct_of_harness(request, parts)
    compilers = _chosen("--compiler", request.compilers, [each.compiler for each in MATRIX])
    levels = [f"o{level.strip().lstrip('-Oo').lower() or '?'}" for level in request.levels]
    levels = _chosen("--level", levels, [each.optimisation[1:] for each in MATRIX])
    plan = _plan(
        request,
        checks=[_CT_CHECKS[part] for part in parts],
        operations=request.operations,
        every_impl=False,
        toolchains=[t for t in MATRIX if t.compiler in compilers and t.optimisation[1:] in levels],
        samples=request.samples,
    )
    secretless = [name for name, prototype in PROTOTYPES.items() if not prototype.secret_output]
    if plan.operations and set(plan.operations) <= set(secretless):
        raise InputError(f"{plan.operations[0]} handles no secret, so there is nothing to check")
    lab = Lab.for_request(request)
    has_no_chip = plan.boards and not any(lab.bench.board(name).facts for name in plan.boards)
    if parts == ["tracking"] and has_no_chip:
        what = "host" if lab.bench.board(plan.boards[0]).is_host else "coprocessor"
        raise InputError(
            f"secrets are tracked in a Cortex-M image; the {what} has only --only timing"
        )
    return _record(request, plan, lab)


def _plan(request: ChecksRequest, **fields: Any) -> Plan:
    schemes = find_schemes(request.schemes, request.pqm4)
    jobs = request.jobs or _usual_jobs()
    return Plan(boards=request.boards, schemes=schemes, impls=request.impls, jobs=jobs, **fields)


def _usual_jobs() -> int:
    named = os.environ.get("HOPELAB_JOBS", "").strip()
    if named and named not in map(str, range(1, MOST_JOBS + 1)):
        raise InputError(f'HOPELAB_JOBS must be 1 to {MOST_JOBS}, not "{named}"')
    return int(named or min(usable_cores(), _MOST_USUAL_JOBS))


def _record(request: ChecksRequest, plan: Plan, lab: Lab | None = None) -> Run:
    """The run is stored under the command's name."""
    with lab or Lab.for_request(request) as opened, Store.open(data_folder(request.data)) as store:
        return record_run(
            opened,
            plan,
            store,
            name=request.command,
            command=request.command_line(),
            bisecting=request.bisecting,
        )


def _upload(lab: Lab, store: Store, server: str, finished: Run) -> None:
    """An old run that the server refuses must not spoil every night."""
    from hopelab.results.upload import UploadFailed, upload_pending

    try:
        lab.progress(f"uploaded {upload_pending(store, server)} to {server}")
    except BenchError as failure:
        if not isinstance(failure, UploadFailed) or finished.id in failure.waiting:
            raise NotUploaded(str(failure), finished) from failure
        lab.progress(f"error: {failure}")


def _chosen(option: str, named: Sequence[str], known: list[str]) -> list[str]:
    """Those that were named in lower case; or else all."""
    spelled = {name.lower(): name for name in known}
    if unknown := [name for name in named if name not in spelled]:
        raise InputError(
            f'{option} cannot be "{unknown[0]}"; choose from {", ".join(spelled.values())}'
        )
    return [spelled[name] for name in named or spelled]
