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
_WITH_RANDOM_KEYS = 4 * _FOR_A_CLEAN_VERDICT  # taking out public differences halves t
_OF_A_SUITE = Statistic(explains_expected=False)
_SUITE_SEED = 1  # which functions leak depends on the fixed key, so every night uses the same one


def check_power(lab: Lab, endpoint: Endpoint, plan: Plan) -> Iterator[Result]:
    """A test that shows nothing, with too few traces to say so, runs again with enough.

    It does not if the image has failed anyway, or if the bench file gives the board's `traces`.
    """
    board = lab.bench.board(endpoint.board)
    is_final = bool(board.traces)
    for campaign in () if board.is_host else _campaigns(lab, endpoint, plan):
        results = list(attempt_campaign(lab, endpoint, campaign, _OF_A_SUITE))
        for result in () if is_final else results:
            if traces := _traces_to_settle(result):
                enough = replace(campaign, traces=traces)
                results = list(attempt_campaign(lab, endpoint, enough, _OF_A_SUITE))
        is_final |= any(result.status == "failed" for result in results)
        yield from results


def _campaigns(lab: Lab, endpoint: Endpoint, plan: Plan) -> Iterator[Campaign]:
    """The default implementation's use of the secret key gets the suite's traces.

    In a thorough suite, the other operations and the fixed-key tests run too. They and the other
    implementations take far longer a trace, and get fewer. The board's `operations` and `traces`
    in the bench file come before all of this. Code that claims not to leak gets every test of its
    key that the suite takes. Our own is expected to be clean, and so starts with enough traces.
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
            if is_claimed and endpoint.implementation.claims_no_power_leak:
                count = _FOR_A_CLEAN_VERDICT if rule == FIXED_RANDOM else _WITH_RANDOM_KEYS
            yield Campaign(operation, board.traces or count, _SUITE_SEED, rule)


def _traces_to_settle(result: Result) -> int | None:
    """A real scope is slow, so there only a claim is worth them."""
    if not (isinstance(result, Tvla) and result.verdict == "inconclusive"):
        return None
    shortfall = ((result.smallest_effect or 0) / DEFAULT_EFFECT) ** 2
    is_slow = result.subject.conditions.origin == "measured" and not result.claims_no_leak
    if shortfall <= 1 or is_slow:
        return None
    has_random_keys = result.traces * shortfall > 2 * _FOR_A_CLEAN_VERDICT
    return _WITH_RANDOM_KEYS if has_random_keys else _FOR_A_CLEAN_VERDICT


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
