"""A whole run: its checks at a glance, and what needs attention."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

from hopelab.results import views
from hopelab.results.queries import CheckSummary
from hopelab.results.records import (
    EVALUATION,
    GOOD,
    WORST_FIRST,
    Check,
    Comparison,
    Origin,
    Run,
    RunInfo,
    RunStatus,
    Selection,
    Status,
)
from hopelab.results.views import blocks as b
from hopelab.results.views.changes import gate_sentence
from hopelab.results.views.coprocessor import own_copies
from hopelab.results.views.shared import origins
from hopelab.results.wording import count
from hopelab.schemes import BUILT_IN
from hopelab.schemes.ring_lwe import COPROCESSOR

NEEDS_ATTENTION = tuple(status for status in WORST_FIRST if status not in GOOD)
VERDICTS = {
    "passed": "Passed",
    "failed": "Failed",
    "bench-failure": "The bench failed",
    "inconclusive": "No verdict",
    "interrupted": "Interrupted",
    "running": "Running",
}
_POWER_COMMANDS = ("tvla", EVALUATION)
_Judged = TypeVar("_Judged", Check, CheckSummary)


def headline(suite: str, status: RunStatus, counts: Mapping[Status, int]) -> b.Span:
    """A suite expects unmasked code to leak. Whoever runs `tvla` is asking whether it does."""
    if status == "passed" and suite in _POWER_COMMANDS and counts.get("expected-leak"):
        return b.Span("Leak found", tone="expected-leak")
    return b.Span(VERDICTS[status], tone=status)


def headline_of(run: Run) -> b.Span:
    return headline(run.suite, run.status, counted(run.results, run.comparison))


def judged(checks: Iterable[_Judged], comparison: Comparison | None) -> list[_Judged]:
    """A check that regressed has failed, whatever it found on its own."""
    return [
        check.model_copy(update={"status": "failed"})
        if comparison and comparison.regressions_of(check.key)
        else check
        for check in checks
    ]


def judged_results(results: Mapping[int, Check], comparison: Comparison | None) -> dict[int, Check]:
    return dict(zip(results, judged(results.values(), comparison), strict=True))


def counted(checks: Iterable[_Judged], comparison: Comparison | None) -> Counter[Status]:
    return Counter(check.status for check in judged(checks, comparison))


def coverage(run: RunInfo) -> str:
    """What the verdict was held against, and what it leaves out."""
    parts = left_out(run.selection, of_more_schemes=_is_of_more_schemes(run))
    narrowed = f"Left out: {'; '.join(parts)}." if parts else ""
    return " ".join(filter(None, (step_sentence(run), gate_sentence(run.comparison), narrowed)))


def step_sentence(run: RunInfo) -> str:
    commit = f"commit {run.source.commit[:8]}" if run.source.commit else "the commit that it tried"
    return f"This run is a step of a bisection, and speaks only of {commit}." * run.bisecting


def left_out(selection: Selection, *, of_more_schemes: bool = False) -> list[str]:
    """Naming the schemes says what to test, so by itself it leaves nothing out."""
    has_every_check = views.VIEWS.keys() - {"problem"} <= set(selection.checks)
    chosen = {
        "check": () if has_every_check else selection.checks,
        "board": selection.boards,
        "scheme": selection.schemes if of_more_schemes else (),
        "implementation": selection.impls,
        "operation": selection.operations,
    }
    return [f"any {noun} but {', '.join(names)}" for noun, names in chosen.items() if names]


def _is_of_more_schemes(run: RunInfo) -> bool:
    """Whether it is some of the nightly suite's own, or passed against a wider baseline."""
    found = run.comparison
    if found and found.same_selection:
        return False
    is_some_built_in = run.suite == "nightly" and set(run.selection.schemes) < BUILT_IN.keys()
    return is_some_built_in or bool(found and found.verdict == "no-regression")


def tally(counts: Mapping[Status, int]) -> tuple[b.Span, ...]:
    return tuple(b.status(s, f"{counts[s]:,} {s}") for s in WORST_FIRST if counts.get(s))


def simulated(run: Run) -> b.Paragraph:
    found = {
        "a simulation of the RTL" if subject.conditions.core == COPROCESSOR else "an emulator"
        for result in run.results
        for subject in result.subjects
        if subject.conditions.origin == "simulated"
    }
    text = (
        f"Simulated figures come from {', '.join(sorted(found))} and a model of power use. "
        "They were not measured on a device."
    )
    return b.Paragraph((text if found else "", *own_copies(run.results)), "notice")


def verdict(run: Run) -> b.Paragraph:
    counts = tally(counted(run.results, run.comparison))
    seed = "" if run.seed is None else f", seed {run.seed}"
    checks = ", ".join(span.text for span in counts) or "no result"
    found = headline_of(run)
    word = b.Span(f"{found.text}:", "strong", found.tone)
    return b.Paragraph((word, f"run {run.short_id}{seed}; {checks}."))


def summary(run: Run) -> list[b.Block]:
    """The grid of checks, and each kind's summary."""
    results = judged_results(dict(enumerate(run.results)), run.comparison)
    checks = (CheckSummary.of(position, result) for position, result in results.items())
    unlisted = (check for check in checks if not views.VIEWS[check.kind].summary_lists_all)
    return [*grid("Checks", unlisted), *views.summaries(results)]


def grid(title: str, checks: Iterable[CheckSummary]) -> list[b.Block]:
    """A real board has two rows, for some of its checks run in the emulator."""
    images: dict[tuple[str, str, str, Origin | None], dict[str, list[b.Span]]] = {}
    for check in sorted(checks, key=lambda check: WORST_FIRST.index(check.status)):
        cells = images.setdefault((check.scheme, check.board, check.impl, check.origin), {})
        mark = b.Span(check.status, "status", check.status, check.position, hint=check.key)
        cells.setdefault(check.kind, []).append(mark)
    rows: list[list[b.Line]] = []
    for (scheme, board, impl, its_origin), cells in sorted(images.items(), key=lambda i: str(i[0])):
        worst = {k: b.Span(m[0].text, "status", m[0].tone, marks=m) for k, m in cells.items()}
        image: list[b.Line] = [b.Span(scheme, "strong"), f"{board} {impl}", b.origin(its_origin)]
        rows.append([*image, *(worst.get(kind, "") for kind in views.VIEWS)])
    kinds = [view.title.lower() for view in views.VIEWS.values()]
    return b.tabulate(title, ["scheme", "image", "origin", *kinds], rows, style="grid")


def attention(
    results: Mapping[int, Check], shown: int | None = None, title: str = "Needs attention"
) -> Iterator[b.Block]:
    """What did not pass, worst first, known answers leading. Equal outcomes go together."""
    groups: dict[tuple[Status, str, Hashable], dict[int, Check]] = defaultdict(dict)
    for position, result in sorted(results.items(), key=lambda item: _urgency(item[1])):
        if result.status in NEEDS_ATTENTION:
            findings = views.VIEWS[result.kind].findings(result)
            groups[result.status, views.outcome(result), findings][position] = result
    events = [_event(status, text, group.items()) for (status, text, _), group in groups.items()]
    if any(status != "not-measured" for status, *_ in groups):
        yield b.Section(title, [b.Events(events, shown)])
    elif groups:  # the same every night, such as a scheme too large for a board: no alarm
        checks = count(sum(map(len, groups.values())), "check")
        title = f"{checks} could not be made on this bench"
        yield b.Section(title, [b.Events(events)], folded=shown is not None)


def _urgency(result: Check) -> tuple[int, bool]:
    return WORST_FIRST.index(result.status), result.kind != "kat"


def _event(status: Status, outcome: str, group: Iterable[tuple[int, Check]]) -> b.Event:
    def named(position: int, result: Check) -> tuple[b.Line, b.Command]:
        name = b.Span(result.key, position=position), origins(result)
        return name, b.Command("" if status == "not-measured" else result.reproduce)

    (heading, command), *others = (named(*item) for item in group)
    blocks: list[b.Block] = [b.Paragraph(outcome), command]
    if others:
        rest = [block for name, command in others for block in (b.Paragraph(name), command)]
        blocks.append(
            b.Section(f"the same in {count(len(others), 'more check')}", rest, folded=True)
        )
    return b.Event(status, heading, blocks)
