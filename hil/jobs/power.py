"""The job `tvla`: plans and runs campaigns, or judges stored traces, and stores the verdicts."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from hopelab.capture.store import sets_inside
from hopelab.emulator.power import LEAKAGE_MODELS
from hopelab.errors import InputError, LabError
from hopelab.firmware.folders import find_schemes
from hopelab.hil.acquisition.cluster import open_cluster
from hopelab.hil.acquisition.recorder import NeverCalled
from hopelab.hil.acquisition.settings import Campaign
from hopelab.hil.checks.power.check import attempt_campaign
from hopelab.hil.checks.power.harness import harness_campaign
from hopelab.hil.checks.power.metadata import stored_seed
from hopelab.hil.checks.power.statistic import Statistic
from hopelab.hil.checks.power.stored import Alignment, assess_stored
from hopelab.hil.jobs.evaluation import (
    earlier_run,
    recorded,
    require_same_harness,
    require_same_images,
)
from hopelab.hil.jobs.harness import attempt, open_harness
from hopelab.hil.lab import Endpoint, Lab, seed_of
from hopelab.hil.placement import place, require_impls
from hopelab.hil.plan import Plan
from hopelab.hil.secrets.class_rules import FIXED_RANDOM, check_rule, rules_for
from hopelab.hil.secrets.classes import CONTROLS
from hopelab.hil.secrets.marks import check_marks
from hopelab.results.common_options import data_folder
from hopelab.results.provenance import source_of
from hopelab.results.records import Problem, Run, Source
from hopelab.results.records.base import CALL
from hopelab.results.records.leakage_report import LeakageReport
from hopelab.results.requests import TvlaRequest

_DEFAULT_TRACES = 1000
_HARNESS_TRACES = 10_000  # enough for a clean verdict
_PROGRESS_S = 5
_MODEL_NAMES = {model.abbreviation: name for name, model in LEAKAGE_MODELS.items()}
_FOR_A_CAPTURE = (
    *("boards", "schemes", "impls", "pqm4", "operation", "traces", "function", "control"),
    *("model", "noise", "masks_off", "marks", "keep", "workers", "scheduler"),
)
_FOR_A_HARNESS = (
    *("traces", "function", "model", "noise", "order", "pairs", "samples", "effect"),
    *("masks_off", "keep", "workers", "scheduler", "joined"),
)


def tvla(request: TvlaRequest) -> LeakageReport:
    """Captures power traces and tests them for leakage, or tests stored ones."""
    data_folder(request.data)  # a bad one is refused before any work
    order = (2 if request.pairs else 1) if request.order is None else request.order
    statistic = Statistic(
        order, request.pairs or 0, request.samples, **_given(effect=request.effect)
    )
    if request.max_shift and not request.align:
        raise InputError("--max-shift is a setting of --align")
    judge = _capture_harness if request.harness else _judge_stored if request.stored else _capture
    return judge(request, statistic, earlier_run(request))


def _judge_stored(request: TvlaRequest, statistic: Statistic, earlier: Run | None) -> LeakageReport:
    assert request.stored is not None
    if option := request.first_given(_FOR_A_CAPTURE):
        raise InputError(f"{option} is for a capture, and not for --from")
    seed = request.seed or 0
    results = [
        assess_stored(
            path,
            statistic,
            classes=request.classes,
            alignment=Alignment(request.align, request.max_shift) if request.align else None,
            seed=seed,
            centred=request.centred,
            array=request.array,
            transpose=request.transpose,
        )
        for path in sets_inside(request.stored) or [request.stored]
    ]
    try:
        with recorded(request, seed, Source(), earlier) as recording:
            for result in results:
                recording.add(result)
    except LabError as error:
        if earlier:  # or `export` would write a report that lacks these traces
            raise
        # Traces can be judged again, so a read-only folder does not stop a verdict.
        request.progress(f"not stored: {error}")
        return LeakageReport.of(results, None)
    return LeakageReport.of(results, recording.run.id)


def _capture(request: TvlaRequest, statistic: Statistic, earlier: Run | None) -> LeakageReport:
    if option := request.first_given(("align", "centred", "array", "transpose")):
        raise InputError(f"{option} is for stored traces: capture with --keep, then use --from")
    keep = request.keep
    seed = stored_seed(keep) if keep and request.seed is None else request.seed
    lab = Lab.for_request(request.model_copy(update={"seed": seed}))
    left_out: list[Problem] = []
    planned = list(_plan(lab, request, left_out))
    if not planned and not left_out:
        raise InputError("these options and the bench file leave no board or operation to test")
    require_same_images(earlier, lab.bench, list({endpoint.scheme for endpoint, _ in planned}))
    with (
        lab,
        open_cluster(request.workers, request.scheduler) as cluster,
        recorded(request, lab.seed, source_of(lab.bench.sources), earlier) as recording,
    ):
        for problem in left_out:
            recording.add(problem)
        never_called = []
        for endpoint, campaign in planned:
            name = f"{endpoint} {campaign.operation}".replace(" ", "-")
            folder = keep / name if keep and len(planned) > 1 else keep
            progress = _progress(lab.progress, campaign.traces)
            try:
                for result in attempt_campaign(
                    lab, endpoint, campaign, statistic, folder, cluster, progress
                ):
                    recording.add(result)
            except NeverCalled as error:
                # It is enough that one of the chosen operations calls the function.
                never_called.append(error)
                if len(never_called) == len(planned):
                    raise
                lab.progress(f"  left out: {error}")
    run = recording.run
    return LeakageReport.of(run.results[len(earlier.results) if earlier else 0 :], run.id)


def _capture_harness(
    request: TvlaRequest, statistic: Statistic, earlier: Run | None
) -> LeakageReport:
    harnessed, keep = open_harness(request, _FOR_A_HARNESS), request.keep
    require_same_harness(earlier, harnessed.subject)
    kept_seed = stored_seed(keep) if keep and request.seed is None else None
    seed = seed_of(request) if kept_seed is None else kept_seed
    traces = _HARNESS_TRACES if request.traces is None else request.traces
    campaign = Campaign(CALL, traces, seed, **_scope_settings(request), masks_off=request.masks_off)
    request.progress(f"{harnessed.subject.label}: power, {traces:,} traces")
    with (
        open_cluster(request.workers, request.scheduler) as cluster,
        recorded(request, seed, source_of(harnessed.path.parent), earlier) as recording,
    ):
        progress = _progress(request.progress, traces)
        check = partial(harness_campaign, harnessed, campaign, statistic, keep, cluster, progress)
        result = attempt("tvla", harnessed, request.model_copy(update={"seed": seed}), check)
        recording.add(result)
    return LeakageReport.of([result], recording.run.id)


def _scope_settings(request: TvlaRequest) -> dict[str, Any]:
    model = _name(request.model)
    return _given(
        function=request.function, model=_MODEL_NAMES.get(model or "", model), noise=request.noise
    )


def _plan(
    lab: Lab, request: TvlaRequest, left_out: list[Problem]
) -> Iterator[tuple[Endpoint, Campaign]]:
    control = _name(request.control)
    if control and request.operation:
        raise InputError("give --control or --operation, not both")
    if control and control not in CONTROLS:
        raise InputError(f'there is no control "{control}"; choose {", ".join(CONTROLS)}')
    schemes = Plan(schemes=find_schemes(request.schemes, request.pqm4)).all_schemes
    require_impls(lab.bench, schemes, request.boards, request.impls)
    check_marks(schemes, lab.bench, request.marks)
    if hosts := [name for name in request.boards if lab.bench.board(name).is_host]:
        raise InputError(f'"{hosts[0]}" is this computer, which has no power trace; name a board')
    rule, named = _name(request.classes) or FIXED_RANDOM, control or request.operation
    settings = _scope_settings(request)
    for scheme in schemes:
        check_rule(scheme, named or scheme.kind.key_operation, rule)
        placed = place(lab, scheme, request.boards, request.impls, every_impl=False)
        left_out += placed.left_out
        for endpoint in placed.endpoints:
            board = lab.bench.board(endpoint.board)
            if board.is_host:
                continue
            traces = (board.traces or _DEFAULT_TRACES) if request.traces is None else request.traces
            offered = scheme.operations_in(endpoint.impl)
            usual: Sequence[str] = [o for o in offered if o in (board.operations or [o])]
            for operation in [named] if named else usual:
                if rule in rules_for(scheme, operation):
                    yield (
                        endpoint,
                        Campaign(
                            operation,
                            traces,
                            lab.seed,
                            rule,
                            **settings,
                            masks_off=request.masks_off,
                        ),
                    )


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _name(text: str | None) -> str | None:
    return text and text.strip().lower().replace("_", "-").replace("-vs-", "-")


def _progress(say: Callable[[str], None], total: int) -> Callable[[int], None]:
    last: tuple[float, int] | None = None

    def show(traces: int) -> None:
        nonlocal last
        now = time.monotonic()
        if last and now - last[0] >= _PROGRESS_S and traces < total:
            left_s = (total - traces) * (now - last[0]) / (traces - last[1])
            say(f"  {traces:,} of {total:,} traces, about {left_s:,.0f} s to go")
            last = None
        last = last or (now, traces)

    return show
