"""A whole power TVLA on one board: its recorder, its control, and then the verdict."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from hopelab.analysis.groups import seeded_bytes
from hopelab.capture import store
from hopelab.capture.scope import Scope
from hopelab.errors import InputError
from hopelab.hil.acquisition.cluster import Cluster
from hopelab.hil.acquisition.recorder import Recorder
from hopelab.hil.acquisition.scopes.captures import OutOfReach
from hopelab.hil.acquisition.scopes.recorder import ScopeRecorder
from hopelab.hil.acquisition.scopes.trials import calibrate, foresee
from hopelab.hil.acquisition.settings import Campaign
from hopelab.hil.acquisition.time_limit import TimeLimit
from hopelab.hil.acquisition.virtual import VirtualRecorder
from hopelab.hil.bench import Bench
from hopelab.hil.checks.power.live import CONTROL_TRACES, LiveTest, known_leak
from hopelab.hil.checks.power.metadata import CampaignMetadata
from hopelab.hil.checks.power.modules import coprocessor_campaign
from hopelab.hil.checks.power.statistic import Statistic
from hopelab.hil.coprocessor_target import CoprocessorTarget
from hopelab.hil.device import Device
from hopelab.hil.secrets.class_rules import FIXED_RANDOM
from hopelab.hil.secrets.marks import Marks, marks_for
from hopelab.hil.target import Target
from hopelab.results.records import Control, Problem, Tvla

_FIRST_ORDER = Statistic()


def run_campaign(
    target: Device,
    campaign: Campaign,
    statistic: Statistic = _FIRST_ORDER,
    *,
    scope: Scope | None = None,
    keep: Path | str | None = None,
    cluster: Cluster | None = None,
    marks: Marks | None = None,
    limit: TimeLimit | None = None,
    on_progress: Callable[[int], None] = lambda traces: None,
) -> Tvla | Problem:
    """A Problem says why this board's power cannot be measured.

    `scope` is by default the board's own, real or virtual. `keep` stores the traces, or resumes
    from those stored. A folder's `marks` are by default those that the commands would find: named
    in the target's bench file, or else beside the folder.
    """
    began, keep, limit = time.monotonic(), Path(keep) if keep else None, limit or TimeLimit()

    def after_batch(traces: int) -> None:
        on_progress(traces)
        limit.check(traces, campaign.traces)

    result: Tvla | Problem
    if isinstance(target, CoprocessorTarget):
        if scope or cluster:
            raise InputError(f'board "{target.name}" is simulated here, with no scope or workers')
        result = coprocessor_campaign(target, campaign, statistic, keep, after_batch)
    else:
        assert isinstance(target, Target)
        if marks is None:
            bench = Bench.load(target.bench_file) if target.bench_file else None
            marks = marks_for(target.scheme, bench)
        result = _firmware_campaign(
            target,
            campaign,
            statistic,
            scope or target.scope,
            keep,
            cluster,
            marks,
            limit,
            after_batch,
        )
    return result.model_copy(update={"seconds": time.monotonic() - began})


def _firmware_campaign(
    target: Target,
    campaign: Campaign,
    statistic: Statistic,
    scope: Scope | None,
    keep: Path | None,
    cluster: Cluster | None,
    marks: Marks,
    limit: TimeLimit,
    after_batch: Callable[[int], None],
) -> Tvla | Problem:
    subject, implementation = target.subject, target.implementation
    not_measured = partial(Problem, stage="tvla", subject=subject, status="not-measured")
    if reason := _why_not_measured(target, campaign, scope):
        return not_measured(message=reason)
    if cluster and scope:
        raise InputError(f'board "{target.name}" has one scope, so workers cannot share its work')

    recorder: Recorder
    if scope:
        recorder = ScopeRecorder(target, scope, campaign, marks)
        test = LiveTest(recorder, statistic)
        try:
            _set_up(recorder, limit, keep)
        except OutOfReach as error:
            return not_measured(message=str(error))
    else:
        recorder = VirtualRecorder.on_board(target, campaign, marks)
        test = LiveTest(recorder, statistic, cluster)

    uses_key = campaign.operation == target.scheme.kind.key_operation
    claims = marks.claims_no_power_leak or (implementation.claims_no_power_leak and uses_key)
    layout = (*marks.shared_in_key, *marks.coefficients)
    return test.judge(
        keep,
        after_batch,
        subject=subject,
        known_leak=_known_leak(target, scope, campaign, statistic.order, limit),
        claims_no_leak=claims and not campaign.masks_off,
        marks=seeded_bytes(8, marks.public_in_key, marks.becomes_public, *layout).hex(),
    )


def _why_not_measured(target: Target, campaign: Campaign, scope: Scope | None) -> str | None:
    if scope is None and target.machine is None:
        return f'board "{target.name}" has no scope'
    draws_noise = campaign.operation in target.scheme.coin_bytes
    if scope and draws_noise and target.image.implementation.chip_noise:
        return "the secret comes from the chip's generator, so no class can hold it fixed"
    return None


def _set_up(recorder: ScopeRecorder, limit: TimeLimit, keep: Path | None) -> None:
    plan = _control(recorder.campaign, CONTROL_TRACES)
    control = ScopeRecorder(recorder.target, recorder.scope, plan)
    stored = store.finished(keep) if keep else None
    about = CampaignMetadata.parse(store.about(keep), keep) if keep and stored else None
    foresee(recorder, control, limit, stored)
    calibrate(recorder, control, about.gain_db if about else None)


def _control(campaign: Campaign, traces: int) -> Campaign:
    return replace(
        campaign,
        operation="leak",
        traces=traces,
        classes=FIXED_RANDOM,
        function=None,
        masks_off=False,
    )


def _known_leak(
    target: Target, scope: Scope | None, campaign: Campaign, order: int, limit: TimeLimit
) -> Control:
    def recorder_for(traces: int) -> Recorder:
        plan = _control(campaign, traces)
        return (
            ScopeRecorder(target, scope, plan) if scope else VirtualRecorder.on_board(target, plan)
        )

    return known_leak(
        recorder_for, campaign.traces, order, lambda _: limit.check(0, campaign.traces)
    )
