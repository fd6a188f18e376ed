"""What several kinds of result have in common: names, places, findings and controls."""

import math
import shlex
from collections.abc import Sequence
from pathlib import Path

from hopelab.results.records import Check, Control, Finding, MemoryFinding, Place, Source
from hopelab.results.views import blocks as b
from hopelab.results.wording import t_value
from hopelab.schemes.ring_lwe import COPROCESSOR

FINDINGS_NAMED = 5  # in an outcome
FINDINGS_SHOWN = 40  # in the evidence


def name(result: Check) -> str:
    """Where its kind goes without saying."""
    return result.key.removeprefix(f"{result.kind} ")


def is_coprocessor(result: Check) -> bool:
    return result.subject.conditions.core == COPROCESSOR


def commit(source: Source) -> str:
    at = f"commit {source.commit[:12]}" if source.commit else "no recorded commit"
    return at + (", with uncommitted changes" if source.dirty else "")


def data_option(data: Path | None) -> str:
    return f" --data {shlex.quote(str(data))}" if data else ""


def origins(*results: Check) -> b.Span:
    return b.origin(*(each.conditions.origin for result in results for each in result.subjects))


def t_cell(t: float | None) -> b.Span:
    return b.Span(t_value(t), "number")


def where(place: Place) -> tuple[b.Span, b.Span]:
    source = f"({place.file}:{place.line})" if place.file else ""
    return b.Span(place.function, "code"), b.Span(source, "path")


def backtrace(finding: Finding | MemoryFinding) -> list[b.Block]:
    lines: list[b.Line] = [("called from", *where(caller)) for caller in finding.call_chain]
    if finding.instruction:
        at = "at" if finding.address is None else f"at {finding.address:#010x}:"
        lines.insert(0, (at, b.Span(finding.instruction, "code")))
    return list(map(b.Paragraph, lines))


def misbehaved(controls: Sequence[Control]) -> list[str]:
    names = ", ".join(control.name for control in controls if not control.behaved)
    return [f"a control misbehaved: {names}"] if names else []


def control_table(controls: Sequence[Control]) -> list[b.Block]:
    rows = (
        (
            control.name,
            "leak" if control.should_leak else "stay quiet",
            t_cell(control.max_t),
            t_cell(control.threshold),
            b.status("passed", "behaved") if control.behaved else b.status("failed", "misbehaved"),
        )
        for control in controls
    )
    note = "A verdict counts only if every control behaves."
    if any(not c.leaked and (c.max_t or 0) > (c.threshold or math.inf) for c in controls):
        note += " |t| is over all traces. A leak needs both sets past the threshold at one sample."
    return b.tabulate("Controls", ["control", "must", "|t|", "threshold", "result"], rows, note)
