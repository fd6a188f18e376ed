"""Power TVLA as one of a run's checks."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from hopelab.analysis.assessment import DEFAULT_EFFECT
from hopelab.firmware.trampoline import DELAY_ONLY
from hopelab.hil.acquisition.cluster import Cluster
from hopelab.hil.acquisition.settings import Campaign
from hopelab.hil.acquisition.time_limit import TimeLimit
from hopelab.hil.checks.power.campaign import run_campaign
from hopelab.hil.checks.power.statistic import Statistic
from hopelab.hil.lab import Endpoint, Lab
from hopelab.hil.plan import Plan
from hopelab.hil.secrets.class_rules import BHASIN, FIXED_RANDOM, coefficients_of, rules_for
from hopelab.results.records import Problem, Result, Tvla
from hopelab.results.requests import TvlaRequest

_FEWER_TRACES = 400
_OF_A_COPROCESSOR = 128  # its cycles take a hundred times as long, and it leaks at once
_FOR_A_CLEAN_VERDICT = 8_000  # it takes 7,600
_FOR_RANDOM_KEYS = 4  # times the traces: taking out public differences halves t
_SUITE_SEED = 1  # which functions leak depends on the fixed key, so every night uses the same one


def check_power(lab: Lab, endpoint: Endpoint, plan: Plan) -> Iterator[Result]:
    """A simulated test that shows nothing, with too few traces to say so, runs again with enough.

    The board's `traces` in the bench file are final.
    """
    board = lab.bench.board(endpoint.board)
    for campaign in () if board.is_host else _campaigns(lab, endpoint, plan):
        results = list(attempt_campaign(lab, endpoint, campaign, Statistic()))
        if not (board.traces or board.is_wired) and any(map(_lacks_traces, results)):
            enough = replace(campaign, traces=_enough(campaign.classes))
            results = list(attempt_campaign(lab, endpoint, enough, Statistic()))
        yield from results


def _campaigns(lab: Lab, endpoint: Endpoint, plan: Plan) -> Iterator[Campaign]:
    """The default implementation's use of the secret key gets the suite's traces.

    In a thorough suite, the other operations and the fixed-key tests run too. They and the other
    implementations take far longer a trace, and get fewer. The board's `operations` and `traces`
    in the bench file come before all of this. Code that claims not to leak gets every test of its
    key that the suite takes, each with enough for a clean verdict.
    """
    board, scheme = lab.bench.board(endpoint.board), endpoint.scheme
    key_operation = scheme.kind.key_operation
    is_default = endpoint.impl == scheme.impls(board.platform)[0]
    traces = _OF_A_COPROCESSOR if board.is_coprocessor else plan.suite.traces
    wide = plan.suite.thorough and (is_default or endpoint.implementation.is_tuned)
    chosen = plan.operations or board.operations or (scheme.operations if wide else [key_operation])
    marks = lab.marks(scheme)
    claims = marks.claims_no_power_leak or endpoint.implementation.claims_no_power_leak
    for operation in filter(chosen.__contains__, scheme.operations_in(endpoint.impl)):
        is_claimed = claims and operation == key_operation
        every_rule = (wide or is_claimed) and marks.is_cca(scheme)
        for rule in rules_for(scheme, operation)[: None if every_rule else 1]:
            if rule == BHASIN and not (claims and coefficients_of(scheme, marks)):
                continue
            is_long = is_claimed and rule != FIXED_RANDOM
            if is_long and not plan.suite.takes_long_test(scheme, board.platform, rule):
                continue
            is_main = is_default and (operation, rule) == (key_operation, FIXED_RANDOM)
            count = traces if is_main else min(traces, _FEWER_TRACES)
            count = _enough(rule) if is_claimed else count
            yield Campaign(operation, board.traces or count, _SUITE_SEED, rule)


def _enough(rule: str) -> int:
    return _FOR_A_CLEAN_VERDICT * (1 if rule == FIXED_RANDOM else _FOR_RANDOM_KEYS)


def _lacks_traces(result: Result) -> bool:
    return (
        isinstance(result, Tvla)
        and result.verdict == "inconclusive"
        and (result.smallest_effect or 0) > DEFAULT_EFFECT
    )


def attempt_campaign(
    lab: Lab,
    endpoint: Endpoint,
    campaign: Campaign,
    statistic: Statistic,
    keep: Path | None = None,
    cluster: Cluster | None = None,
    on_progress: Callable[[int], None] = lambda traces: None,
) -> Iterator[Result]:
    """Yields the campaign's result, or the Problem that prevented one."""
    repeat = lab.request(TvlaRequest, [endpoint], **campaign.options(), **statistic.options())
    name = " ".join(filter(None, (campaign.operation, campaign.function, campaign.label)))
    board = lab.bench.board(endpoint.board)
    if board.scope:
        delayed = None if lab.bench.scopes[board.scope].kind.has_offset else DELAY_ONLY
        endpoint = replace(endpoint, trigger_at=campaign.function or delayed)

    def check() -> Iterator[Tvla | Problem]:
        lab.progress(f"{endpoint}: power of {name}, {campaign.traces:,} traces")
        target = lab.device(endpoint)
        spent_s = lab.power_seconds.get(endpoint.board, 0)
        limit = TimeLimit(endpoint.board, board.time_limit_s, spent_s, lab.progress)
        try:
            result = run_campaign(
                target,
                campaign,
                statistic,
                keep=keep,
                cluster=cluster,
                marks=lab.marks(endpoint.scheme),
                limit=limit,
                on_progress=on_progress,
            )
        finally:
            lab.power_seconds[endpoint.board] = limit.used_s
        yield result

    for result in lab.attempt("tvla", [endpoint], repeat, check()):
        # One image may have a Problem for each of its campaigns.
        yield result if isinstance(result, Tvla) else result.model_copy(update={"variant": name})
