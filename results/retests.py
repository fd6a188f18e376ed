"""Whether a good result tried enough to speak against an earlier failure of the same check."""

import re

from hopelab.results.records import (
    Benchmark,
    Check,
    ConstantTime,
    Exchange,
    Memory,
    Tamper,
    TimingTest,
    Tvla,
)


def is_retest(later: Check, failed: Check) -> bool:
    """A check keeps its name when options make it shorter or blunter."""
    if later.subject.conditions.origin != failed.subject.conditions.origin:
        return False
    if "--reference" in failed.paths.keys() - later.paths.keys():
        return False
    match later, failed:
        case Exchange(), Exchange():
            return later.rounds >= failed.rounds
        case Tvla(), Tvla():
            return _would_show_the_leak(later, failed)
        case TimingTest(), TimingTest():
            return later.samples >= failed.samples or _asked_for_as_many(later, failed)
        case Tamper(), Tamper():  # another seed picks other bytes
            return later.seed == failed.seed or all(p.covered == p.size for p in later.parts)
    return _operations(later) >= _operations(failed)


def _asked_for_as_many(later: TimingTest, failed: TimingTest) -> bool:
    """A test takes more samples to confirm a difference, so its command passes with fewer."""
    now, then = (re.search(r" --samples (\d{1,9})\b", each.reproduce) for each in (later, failed))
    if now and then:
        return int(now[1]) >= int(then[1])
    return not (now or then) and "--harness" in failed.paths  # both took the default


def _would_show_the_leak(later: Tvla, failed: Tvla) -> bool:
    if not all(control.behaved for control in failed.controls):
        return True  # the fault was the test's own
    models = {each.subject.conditions.leakage_model for each in (later, failed)}
    is_cropped = " --samples " in later.reproduce and later.reproduce != failed.reproduce
    return (
        (later.status == "passed" or not failed.claims_no_leak)
        and later.traces >= (failed.traces_to_detect or failed.traces)
        and later.pair_window >= failed.pair_window
        and len(models) == 1
        and not is_cropped
    )


def _operations(result: Check) -> set[str]:
    if isinstance(result, Benchmark):
        return {cost.operation for cost in result.operations}
    return set(result.operations) if isinstance(result, ConstantTime | Memory) else set()
