"""A run against its baseline."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from hopelab.results.baseline import Acceptance
from hopelab.results.records import Change, Comparison, RunInfo
from hopelab.results.views import blocks as b
from hopelab.results.views.shared import data_option
from hopelab.results.wording import count, few, moment

_CAUSES_IN_SUMMARY = 3


def gate_sentence(comparison: Comparison | None) -> str:
    if comparison is None:
        return "It was not held against a baseline, so regressions were not checked."
    if comparison.verdict == "no-baseline":
        return "No baseline, so regressions were not checked."
    commit = f" (commit {comparison.baseline_commit[:8]})" if comparison.baseline_commit else ""
    whose = f", the baseline of {comparison.borrowed_from}" if comparison.borrowed_from else ""
    against = f"run {comparison.baseline[:8]}{commit}{whose}"
    if comparison.verdict == "regression":
        return f"{count(len(comparison.regressions), 'regression')} against {against}."
    if comparison.verdict == "no-regression":
        return f"No regression in {count(comparison.compared, 'check')} against {against}."
    left = sum(change.effect == "not-compared" for change in comparison.changes)
    if not left:
        return f"No check in common with {against}, so regressions were not checked."
    return f"{count(left, 'check')} could not be compared with {against}."


def against_baseline(
    run: RunInfo,
    shown: int | None = None,
    *,
    current: Acceptance | None = None,
    data: Path | None = None,
    is_copy: bool = False,
) -> list[b.Block]:
    """`current` is today's baseline of its suite and bench, and `data` the folder that holds it."""
    if run.comparison is None:
        return []
    blocks = list(changes(run.comparison, shown))
    if run.comparison.verdict == "no-baseline":
        blocks = [] if current else _how_to_accept(run, data, is_copy=is_copy)
    is_current = current and current.run == run.comparison.baseline
    if (reason := run.comparison.baseline_reason) and not is_current:
        blocks.append(b.Paragraph(f"Its baseline was accepted with the reason: {reason}", "note"))
    if current:
        name = b.Span(f"run {current.run[:8]}", address=f"/runs/{current.run}")
        why = f"since {moment(current.accepted)}: {current.reason}"
        blocks.append(b.Paragraph(("The current baseline is", name, why), "note"))
    return [b.Section("Against the baseline", blocks)]


def _how_to_accept(run: RunInfo, data: Path | None, *, is_copy: bool) -> list[b.Block]:
    risk = "With no baseline, a slower or larger build goes unnoticed."
    if run.status in ("failed", "bench-failure"):
        return [b.Paragraph(f"{risk} This run cannot be one, since a check did not pass.")]
    where = f", run this on {run.bench}, in the folder where the run was made" if is_copy else ""
    option = data_option(_data_named_by(run) if is_copy or not data else data)
    return [
        b.Paragraph(f"{risk} To set one{where}:"),
        b.Command(f'hopelab baseline accept {run.short_id}{option} --reason "first good run"', ""),
    ]


def _data_named_by(run: RunInfo) -> Path | None:
    with suppress(ValueError, KeyError):
        return Path(dict(pairwise(shlex.split(run.command)))["--data"])
    return None


def of_check(comparison: Comparison | None, key: str) -> list[b.Block]:
    """For the page of a check that regressed."""
    worse = comparison.regressions_of(key) if comparison else []
    following = [*(change.reproduce for change in worse[1:]), ""]
    events = [_event([change], command) for change, command in zip(worse, following, strict=False)]
    return [b.Section("Against the baseline", [b.Events(events)])] if events else []


def changes(
    comparison: Comparison, shown: int | None = None, *, grouped: bool = True
) -> Iterator[b.Block]:
    """Changes that say the same go together: a new compiler touches every check."""
    by_words: dict[object, list[Change]] = defaultdict(list)
    for change in comparison.changes:
        by_words[(change.effect, change.summary, change.origin) if grouped else change].append(
            change
        )
    if groups := list(by_words.values()):
        following = [group[0].reproduce for group in groups[1:]]
        yield b.Events(list(map(_event, groups, [*following, ""])), shown)
    elif comparison.compared:
        yield b.Paragraph(f"Nothing changed in {count(comparison.compared, 'check')}.")
    else:
        yield b.Paragraph("The two runs have no check in common.")
    if comparison.bisect:
        yield b.Paragraph(b.Span("To find the commit of the first regression:", "strong"))
        yield b.Command(comparison.bisect, "")


def _event(group: list[Change], next_command: str) -> b.Event:
    first, *others = group
    blocks: list[b.Block] = [b.Paragraph(first.summary)]
    if others:
        keys = [b.Paragraph(change.key) for change in others]
        blocks.append(b.Section("the other checks", keys, folded=True, page_only=True))
    if len(first.causes) > _CAUSES_IN_SUMMARY:
        rows = [
            (b.Span(c.function, "code"), b.number(c.before), b.number(c.after))
            for c in first.causes
        ]
        table = b.Table(["function", "before", "after"], rows)
        blocks.append(
            b.Section("by function, in the emulator", [table], folded=True, page_only=True)
        )
    if first.reproduce != next_command:
        blocks.append(b.Command(first.reproduce))
    names = " ".join(few((change.key for change in group), 1))
    return b.Event(first.effect, (names, b.origin(first.origin)), blocks)
