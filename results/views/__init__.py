"""Each kind of result as tables and sentences, once. The renderers only lay them out."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from hopelab.results.records import GOOD, Check, Comparison, Subject
from hopelab.results.views import benchmark, correctness, memory, power, robustness, timing
from hopelab.results.views import blocks as b
from hopelab.results.views.shared import name, origins
from hopelab.results.wording import few

# By `kind`, in the order in which they are shown.
VIEWS: dict[str, b.View[Any]] = {
    "problem": correctness.PROBLEM,
    "kat": correctness.KNOWN_ANSWERS,
    "interop": correctness.INTEROP,
    "signature": correctness.SIGNATURES,
    "tamper": robustness.TAMPER,
    "randomness": robustness.RANDOMNESS,
    "memory": memory.MEMORY,
    "benchmark": benchmark.BENCHMARK,
    "ct": timing.TRACKING,
    "timing": timing.TIMING_TEST,
    "tvla": power.POWER,
}


def outcome(result: Check) -> str:
    """What a result found, in a line or a few."""
    found = "\n".join(VIEWS[result.kind].outcome(result))
    return result.message if found in result.message else f"{found}\n{result.message}".rstrip()


def heading(result: Check, comparison: Comparison | None = None) -> b.Line:
    has_regressed = comparison and comparison.regressions_of(result.key)
    return b.status("failed" if has_regressed else result.status), result.key, origins(result)


def message(result: Check) -> b.Paragraph:
    """Goes with the evidence, where the outcome is not shown."""
    return b.Paragraph(result.message, "note" if result.status in GOOD else "notice")


def evidence(result: Check) -> list[b.Block]:
    return list(VIEWS[result.kind].evidence(result))


def details(result: Check) -> list[b.Block]:
    """A result on its own: its message, its evidence, and how to repeat it."""
    return [message(result), *evidence(result), provenance(result)]


def summaries(results: Mapping[int, Check]) -> Iterator[b.Block]:
    """What each kind says of all its results in a run."""
    problems = {at: result for at, result in results.items() if result.kind == "problem"}
    for kind, view in VIEWS.items():
        if own := {at: result for at, result in results.items() if result.kind == kind}:
            if not view.summary_lists_all:
                yield from _passes(view.title, own)
            yield from view.summary(own | problems if view.summary_takes_problems else own)


def _passes(title: str, results: Mapping[int, Check]) -> list[b.Block]:
    """A pass says what was tried. Equal outcomes on one board go together."""
    groups: dict[tuple[str, str], list[Check]] = defaultdict(list)
    for result in results.values():
        if result.status in GOOD:
            groups[result.subject.conditions.board, outcome(result)].append(result)
    rows = ((" ".join(few(map(name, g), 1)), origins(*g), key[1]) for key, g in groups.items())
    return b.tabulate(title, ["passed", "origin", "result"], rows, style="stacked")


def provenance(result: Check) -> b.Section:
    blocks: list[b.Block] = [
        b.Command(result.reproduce),
        b.SideBySide(list(map(_image, result.subjects))),
    ]
    return b.Section("Conditions, and how to repeat this", blocks, folded=True)


def _image(subject: Subject) -> b.Facts:
    rows: list[tuple[str, b.Line]] = [("image", f"{subject.scheme} {subject.impl}")]
    for field, value in subject.conditions:
        if field == "clock_hz" and value:
            rows.append(("clock", f"{value / 1e6:g} MHz"))
        elif value is not None:
            rows.append((field.replace("_", " "), str(value)))
    if source := subject.source:
        changed = "with uncommitted changes" if source.dirty else ""
        rows.append(("commit", (b.Span(source.commit or "none", "path"), changed)))
    rows.append(("SHA-256", b.Span(subject.image_sha256 or "", "path")))
    return b.Facts([*rows, ("linked", b.Span(" ".join(subject.linked), "path"))])
