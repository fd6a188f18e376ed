"""Constant time: secret tracking, and the timing test."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from hopelab.results.records import Check, ConstantTime, Finding, TimingCheck, TimingTest, Unreached
from hopelab.results.views import blocks as b
from hopelab.results.views import shared
from hopelab.results.wording import count, few

_WORST_FIRST = ("division", "multiplication", "branch", "address", "timing", "residue")


@dataclass
class Occurrences:
    """One line of source, in all the builds and operations of an image that show it."""

    finding: Finding
    result: TimingCheck
    builds: dict[str, None] = field(default_factory=dict)
    operations: dict[str, None] = field(default_factory=dict)
    times: int = 0


def gather(results: Iterable[TimingCheck]) -> list[Occurrences]:
    found: dict[object, Occurrences] = {}
    for result in results:
        for finding in result.findings:
            place = finding.label, finding.variable
            key = result.subject.label, finding.kind, place, finding.accepted
            seen = found.setdefault(key, Occurrences(finding, result))
            if isinstance(result, ConstantTime):
                seen.builds[result.variant or "as linked"] = None
            seen.operations[finding.operation or ""] = None
            seen.times += finding.count
    return sorted(found.values(), key=lambda seen: _WORST_FIRST.index(seen.finding.kind))


def _caller(finding: Finding) -> str:
    """A routine of the compiler's, such as __aeabi_lmul, is mended where it is called."""
    own = (place for place in finding.call_chain if not place.function.startswith("__"))
    caller = next(own, None) if finding.function.startswith("__") else None
    return f", called from {caller.label}" if caller else ""


def _outcome(result: ConstantTime | TimingTest) -> Iterator[str]:
    yield from shared.misbehaved(result.controls)
    found = (seen.finding for seen in gather([result]) if seen.finding.accepted is None)
    lines = (f"{f.kind} in {f.label}{_caller(f)}{f.detail and ': '}{f.detail}" for f in found)
    yield from few(lines, shared.FINDINGS_NAMED)
    if result.status != "passed":
        return  # without a finding, the message says why it could not tell
    if isinstance(result, TimingTest):
        yield f"no difference detected in {count(result.samples, 'sample')}"
    else:
        accepted = f", {len(result.findings):,} accepted" if result.findings else ""
        yield f"no open finding in {', '.join(result.operations)}{accepted}"


def _summary(results: Mapping[int, TimingCheck]) -> Iterator[b.Block]:
    """What a pass does not cover."""
    gaps = []
    for result in _usual_builds(results.values()):
        size = count(sum(code.bytes for code in result.unreached), "byte")
        names = ", ".join(few(code.function for code in _unreached(result)))
        gaps.append(b.Paragraph(f"{result.subject.label}: {size} in {names}"))
    if gaps:
        yield b.Section("Code that secret tracking did not reach", gaps)
    yield from _accepted(results.values(), 3)


def _evidence(result: TimingCheck) -> list[b.Block]:
    return [*open_findings([result]), *details([result]), *shared.control_table(result.controls)]


def open_findings(results: Iterable[TimingCheck]) -> Iterator[b.Block]:
    events = [_event(seen) for seen in gather(results) if seen.finding.accepted is None]
    if events:
        yield b.Section("Findings", [b.Events(events, shared.FINDINGS_SHOWN)])


def without_findings(results: Mapping[int, Check]) -> dict[int, Check]:
    """Those that `open_findings` does not speak for."""
    return {
        position: result
        for position, result in results.items()
        if not (isinstance(result, TimingCheck) and result.open_findings)
    }


def _event(seen: Occurrences) -> b.Event:
    finding = seen.finding
    operations, builds = ", ".join(seen.operations), ", ".join(seen.builds)
    secret = finding.secret and f"the secret comes from {finding.secret}, in {operations}"
    image = "; ".join(
        filter(None, (f"seen {count(seen.times, 'time')}", seen.result.subject.label, builds))
    )
    blocks = [b.Paragraph(finding.detail), *shared.backtrace(finding), b.Paragraph(secret)]
    blocks.append(b.Paragraph((image, shared.origins(seen.result))))
    return b.Event("failed", (f"{finding.kind} in", *shared.where(finding)), blocks)


def details(results: Sequence[TimingCheck]) -> Iterator[b.Block]:
    """All but the open findings and the controls, with each image's builds merged."""
    yield from _times([result for result in results if isinstance(result, TimingTest)])
    # Inlining changes a place's function from build to build, and leaves its line.
    places = {
        (result.subject.scheme, place.file or place.function, place.line, place.reason): place
        for result in reversed(results)
        if isinstance(result, ConstantTime)
        for place in result.declassified
    }
    public = ((key[0], shared.where(place), place.reason) for key, place in places.items())
    yield from b.tabulate("Where secrets become public", ["scheme", "place", "reason"], public)
    for result in _usual_builds(results):
        title = f"Not reached, so not checked: {shared.name(result)}"
        rows = ((_lines(code), b.number(code.bytes)) for code in _unreached(result))
        yield from b.tabulate(title, ["function", "bytes"], rows, shown=shared.FINDINGS_SHOWN)
    yield from _accepted(results, None)


def builds(results: Iterable[TimingCheck]) -> list[b.Block]:
    """Secret tracking, by compiler and level."""
    cells: dict[tuple[str, str], dict[str, b.Span]] = defaultdict(dict)
    for result in results:
        if isinstance(result, ConstantTime):
            compiler, _, level = (result.variant or "unknown result").partition(" ")
            found = len(result.open_findings)
            text = count(found, "finding") if found else ""
            cells[result.subject.label, compiler][level] = b.status(result.status, text)
    levels = list(dict.fromkeys(level for row in cells.values() for level in row))
    rows = ([*key, *(row.get(level, "") for level in levels)] for key, row in cells.items())
    return b.tabulate("Secret tracking, in the emulator", ["image", "compiler", *levels], rows)


def _times(results: Sequence[TimingTest]) -> list[b.Block]:
    columns = ["check", "origin", "result", "samples", "fixed", "random", "", "|t|", "threshold"]
    rows: list[list[b.Line]] = [
        [
            shared.name(result),
            shared.origins(result),
            b.status(result.status),
            *map(b.number, (result.samples, result.fixed_mean, result.random_mean)),
            result.unit,
            *map(shared.t_cell, (result.max_t, result.threshold)),
        ]
        for result in results
    ]
    return b.tabulate("Timing test, fixed against random secrets", columns, rows)


def _usual_builds(results: Iterable[TimingCheck]) -> list[ConstantTime]:
    """One for each image that has unreached code, since lines move with optimisation."""
    shown: dict[str, ConstantTime] = {}
    for result in results:
        label = result.subject.label
        if isinstance(result, ConstantTime) and (label not in shown or result.variant == "gcc -O2"):
            shown[label] = result
    return [result for result in shown.values() if result.unreached]


def _unreached(result: ConstantTime) -> list[Unreached]:
    """Largest first, but a folder's own code before what the lab's `common/` gave it."""
    return sorted(result.unreached, key=lambda x: (str(x.file).startswith("common/"), -x.bytes))


def _lines(code: Unreached) -> b.Line:
    """The function, its file, and each run of consecutive lines by its ends."""
    lines = set(code.lines)
    starts, ends = (sorted(n for n in lines if n + step not in lines) for step in (-1, 1))
    runs = (f"{m}\N{EN DASH}{n}" if m < n else str(m) for m, n in zip(starts, ends, strict=True))
    source = ":".join(filter(None, (code.file, ", ".join(runs))))
    return b.Span(code.function, "code"), b.Span(source, "path")


def _accepted(results: Iterable[TimingCheck], most: int | None) -> Iterator[b.Block]:
    places: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for seen in gather(results):
        if (finding := seen.finding).accepted is not None:
            # Whole functions leave residue; of any other finding, the line matters.
            place = finding.function if finding.kind == "residue" else finding.label
            place += f" (in {finding.variable})" if finding.variable else ""
            places[seen.result.subject.scheme, finding.kind, finding.accepted].append(place)
    lines = [
        b.Paragraph(f"{scheme}: {kind} in {', '.join(few(names, most))}: {reason}")
        for (scheme, kind, reason), names in places.items()
    ]
    if lines:
        yield b.Section("Findings that marks accept; they do not fail the run", lines)


def _distinct(result: TimingCheck) -> frozenset[tuple[str, str, str | None]]:
    return frozenset((each.kind, each.label, each.variable) for each in result.open_findings)


def alarms(results: Iterable[Check]) -> Iterator[b.Block]:
    """For the top of a page. What was not measured has not failed."""
    statuses = Counter[str](result.status for result in results)
    for status, what in (("failed", "did not pass"), ("inconclusive", "reached no verdict")):
        if number := statuses[status]:
            text = f"{count(number, 'constant-time check')} {what}."
            yield b.Paragraph(b.Span(text, address="#timing"), "notice")


TRACKING = b.View[ConstantTime](
    "Secret tracking", _outcome, _evidence, _summary, findings=_distinct
)
TIMING_TEST = b.View[TimingTest]("Timing test", _outcome, _evidence, _summary, findings=_distinct)
