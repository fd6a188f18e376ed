"""Holds a run against a baseline, check by check."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import get_args

from hopelab.errors import InputError
from hopelab.results import commands
from hopelab.results.commands import Terms
from hopelab.results.differences import Note, differences
from hopelab.results.records import (
    GOOD,
    SUITE_NAMES,
    UNFINISHED,
    WORST_FIRST,
    Change,
    Comparison,
    Conditions,
    Selection,
)
from hopelab.results.records.changes import ComparisonVerdict, Effect
from hopelab.results.snapshot import Entry, RunSnapshot

MEASURED_TOLERANCE = 0.005  # of the cycles; simulated ones are exact and get none
_PLAIN = "plain classes"  # the method of a leakage test that names none
_TRACES_TOLERANCE = 0.1  # |t| grows as the root of the count, so it moves by half of this
# The worst first, by metric: wrong results, secrets in the time, secrets in the power. Then costs.
_GRAVEST = ("status", "finding", "leak", "check")


def allowed_rise(percent: float | None) -> float:
    """The tolerance as a fraction."""
    if percent is not None and not 0 <= percent <= 100:
        raise InputError(f"--tolerance is a percentage from 0 to 100, not {percent}")
    return MEASURED_TOLERANCE if percent is None else percent / 100


def compare(baseline: RunSnapshot, run: RunSnapshot, terms: Terms | None = None) -> Comparison:
    terms = terms or Terms()
    tolerance = MEASURED_TOLERANCE if terms.tolerance is None else terms.tolerance
    changes: list[Change] = []
    compared = 0
    for key in baseline.checks | run.checks:
        old, new = baseline.checks.get(key), run.checks.get(key)
        owner = run if new else baseline
        origin = owner.conditions_of(owner.checks[key])[0].origin
        if terms.other_bench is not None and _ties_to_a_bench(key, baseline, run):
            where = f'the baseline is of the bench "{terms.other_bench}", which has other boards'
            asked = new.ran if new else old and old.ran and _selected(run.selection, baseline, old)
            notes = [Note("not-compared", "bench", where)] if asked else []
        elif old and new:
            notes = list(_obstacles(baseline, old, run, new))
            if not notes:
                compared += old.ran
                notes = list(differences(old, new, origin, tolerance, run.selection))
        elif old:
            notes = list(_missing(baseline, old, run))
        else:
            notes = list(_added(baseline, run, run.checks[key]))
        for note in notes:
            regressed = note.effect == "regression"
            command = commands.repeat(baseline, run, key, terms) if regressed else ""
            fields = vars(replace(note, origin=note.origin or origin))
            changes.append(Change(key=key, reproduce=command, **fields))
    changes.sort(key=lambda change: (get_args(Effect).index(change.effect), _rank(change, run)))
    verdict = _verdict(changes, compared)
    first = changes[0].key if verdict == "regression" else None
    scheme = (baseline.checks | run.checks)[first].scheme if first else ""
    return Comparison(
        verdict=verdict,
        baseline=baseline.run,
        baseline_commit=baseline.commit_of(scheme) if first else baseline.source.commit,
        baseline_reason=terms.reason,
        same_selection=baseline.selection == run.selection,
        compared=compared,
        changes=tuple(changes),
        bisect=commands.bisect(baseline, run, first, terms) if first else "",
    )


def compare_overlap(baseline: RunSnapshot, run: RunSnapshot, terms: Terms) -> Comparison:
    """For a baseline of other work. What the two share can regress; the rest is only listed."""
    shared = {key: entry for key, entry in baseline.checks.items() if key in run.checks}
    found = compare(baseline.model_copy(update={"checks": shared}), run, terms)
    changes = tuple(
        change.model_copy(update={"effect": "new"})
        if change.effect == "not-compared" and change.metric != "status"
        else change
        for change in found.changes
    )
    if not found.compared and all(change.effect == "new" for change in changes):
        return Comparison(verdict="no-baseline", changes=changes)
    return found.model_copy(
        update={"verdict": _verdict(changes, found.compared), "changes": changes}
    )


def lost_checks(baseline: RunSnapshot, run: RunSnapshot) -> dict[str, bool]:
    """What the baseline gates and the run would not, and whether the run's options are why."""
    is_as_deep = run.suite in SUITE_NAMES and baseline.suite in ("quick", run.suite)
    lost = {}
    for key, old in baseline.checks.items():
        new = run.checks.get(key)
        if old.status not in GOOD or (new and new.ran and new.costs.keys() >= old.costs.keys()):
            continue
        is_asked_for = is_as_deep and _selected(run.selection, baseline, old)
        lost[key] = bool(new or not is_asked_for or _named_by_baseline_alone(baseline, old, run))
    return lost


def _rank(change: Change, run: RunSnapshot) -> int:
    """A failed build follows the checks that it stopped: one of those is quicker to bisect."""
    if change.effect != "regression" or change.metric not in _GRAVEST:
        return len(_GRAVEST) + 1
    is_build = change.key in run.checks and run.checks[change.key].kind == "build"
    return len(_GRAVEST) if is_build else _GRAVEST.index(change.metric)


def _ties_to_a_bench(key: str, baseline: RunSnapshot, run: RunSnapshot) -> bool:
    """Virtual boards are the same on every bench that has them. Real ones are not."""
    return any(
        conditions.origin == "measured"
        or not any(conditions.board == each.board for each in other.conditions.values())
        for owner, other in ((baseline, run), (run, baseline))
        if key in owner.checks
        for conditions in owner.conditions_of(owner.checks[key])
    )


def _verdict(changes: Sequence[Change], compared: int) -> ComparisonVerdict:
    effects = {change.effect for change in changes}
    if "regression" in effects:
        return "regression"
    return "incomplete" if "not-compared" in effects or not compared else "no-regression"


def _selected(selection: Selection, snapshot: RunSnapshot, entry: Entry) -> bool:
    facets = (
        (selection.checks, [entry.kind]),
        (selection.boards, snapshot.boards_of(entry)),
        (selection.schemes, [entry.scheme]),
        (selection.impls, entry.impls),
        (selection.operations, [entry.operation] if entry.operation else []),
    )
    return all(not chosen or set(values) <= set(chosen) for chosen, values in facets)


def _missing(baseline: RunSnapshot, old: Entry, run: RunSnapshot) -> Iterator[Note]:
    if not old.ran or not _selected(run.selection, baseline, old):
        return
    if dead := run.boards_with("bench-failure").intersection(baseline.boards_of(old)):
        yield Note("not-compared", "check", f"the bench failed on {', '.join(sorted(dead))}")
    elif run.status in UNFINISHED:
        yield Note("not-compared", "check", f"the run is {run.status}, and has not reached this")
    elif run.suite != baseline.suite:
        yield Note("not-compared", "check", f"in the baseline's suite, {baseline.suite}, only")
    elif run.suite not in SUITE_NAMES:  # its options say what it checks, and not a suite's list
        yield Note("not-compared", "check", f"only the baseline's {run.suite} command ran this")
    elif name := _named_by_baseline_alone(baseline, old, run):
        yield Note("not-compared", "check", f"the baseline asked for {name}, and the run did not")
    else:
        yield Note("regression", "check", "the baseline has this check, and the run does not")


def _named_by_baseline_alone(baseline: RunSnapshot, old: Entry, run: RunSnapshot) -> str | None:
    """Folders, and some boards and implementations, join a run only if it names them."""
    then, now, ran = baseline.selection, run.selection, run.checks.values()
    facets = (
        ([old.scheme], then.schemes, {*now.schemes, *(entry.scheme for entry in ran)}),
        (baseline.boards_of(old), then.boards, {*now.boards, *run.boards_with(*WORST_FIRST)}),
        (old.impls, then.impls, {*now.impls, *(impl for entry in ran for impl in entry.impls)}),
    )
    alone = (n for names, asked, had in facets for n in names if n in asked and n not in had)
    return next(alone, None)


def _added(baseline: RunSnapshot, run: RunSnapshot, new: Entry) -> Iterator[Note]:
    """A check is new only if the baseline would have run it. Otherwise it may have regressed."""
    if new.status == "failed":
        yield Note("regression", "status", "failed, and is not in the baseline")
    elif not new.ran:
        return
    elif not _selected(baseline.selection, run, new):
        yield Note("not-compared", "check", "the baseline is a narrowed run that left this out")
    elif baseline.suite != run.suite:
        yield Note("not-compared", "check", f"not in the baseline's suite, {baseline.suite}")
    elif new.scheme in run.selection.schemes and not _has_scheme(baseline, new.scheme):
        yield Note("not-compared", "check", f"the baseline did not run {new.scheme}")
    elif baseline.status in UNFINISHED:
        yield Note("not-compared", "check", f"the baseline is {baseline.status}, and lacks this")
    elif baseline.boards_with("bench-failure", "failed").intersection(run.boards_of(new)):
        yield Note("not-compared", "check", "the baseline failed on this board, and lacks this")
    else:
        yield Note("new", "check", "not in the baseline")


def _has_scheme(snapshot: RunSnapshot, scheme: str) -> bool:
    return any(entry.scheme == scheme for entry in snapshot.checks.values())


def _obstacles(baseline: RunSnapshot, old: Entry, run: RunSnapshot, new: Entry) -> Iterator[Note]:
    """Why these two cannot be held against each other."""
    if not (old.ran and new.ran):
        return
    pairs = zip(baseline.conditions_of(old), run.conditions_of(new), strict=False)
    unlike = dict.fromkeys(
        f"{field.replace('_', ' ')} was {getattr(before, field)}, now {getattr(after, field)}"
        for before, after in pairs
        if before != after
        for field in Conditions.model_fields
        if getattr(before, field) != getattr(after, field)
    )
    if old.method != new.method:
        unlike[f"was {old.method or _PLAIN}, now {new.method or _PLAIN}"] = None
    if old.traces and new.traces and abs(new.traces / old.traces - 1) > _TRACES_TOLERANCE:
        unlike[f"was {old.traces:,} traces, now {new.traces:,}"] = None
    if unlike:
        yield Note("not-compared", "conditions", "; ".join(unlike))
    elif new.status in ("inconclusive", "bench-failure"):
        yield Note("not-compared", "status", f"this run's result is {new.status}")
    elif old.status in ("inconclusive", "bench-failure", "not-measured") and new.status in GOOD:
        yield Note("not-compared", "status", f"the baseline's result is {old.status}")
