"""Finds the baseline that a run answers to, and gives the comparison."""

from dataclasses import dataclass, replace
from pathlib import Path

from hopelab.errors import LabError
from hopelab.results import baseline, documents
from hopelab.results.commands import Terms
from hopelab.results.compare import MEASURED_TOLERANCE, compare, compare_overlap
from hopelab.results.provenance import tracked_as
from hopelab.results.records import Change, Comparison, Run
from hopelab.results.snapshot import RunSnapshot
from hopelab.results.store import NotFound, Store, means_latest

USUAL_FILE = Path("baseline.json")
_MOST_TRIED = 8  # each new container may have left a bench's name behind


@dataclass(frozen=True)
class _Borrowed:
    """A baseline that was not accepted for this suite on this bench."""

    snapshot: RunSnapshot
    terms: Terms
    source: str


def find_baseline(store: Store, reference: str | Path) -> RunSnapshot:
    """`reference` is a baseline file, or the id of a stored run."""
    if _is_file(reference):
        return documents.read(baseline.BaselineFile, Path(reference)).snapshot
    try:
        return store.checked_snapshot(store.resolve(str(reference)))
    except NotFound as error:
        raise NotFound(f"the baseline {reference} is not a file, and {error}") from None


def judge(
    store: Store,
    run: Run,
    reference: str | Path | None = None,
    tolerance: float = MEASURED_TOLERANCE,
) -> Comparison:
    """With no `reference`, use the baseline of this suite and bench, or else the nearest one."""
    unusual = None if tolerance == MEASURED_TOLERANCE else tolerance
    terms = Terms(data=store.data, tolerance=unusual, tracked_as=tracked_as)
    if reference is None:
        if own := baseline.current(store, run.suite, run.bench):
            terms = replace(terms, reason=own.reason)
            return compare(store.checked_snapshot(own.run), RunSnapshot.of(run), terms)
        return _judge_by_others(store, run, terms)
    against = find_baseline(store, reference)
    if means_latest(reference) and against.run == run.id:
        raise NotFound("the latest run is this one; name the baseline by its id or its file")
    if _is_file(reference):
        terms = _of_file(terms, reference)
    return compare(against, RunSnapshot.of(run), terms)


def judge_command(store: Store, run: Run) -> Comparison | None:
    """A single command answers only to a baseline of that command, in what the two share."""
    accepted = [each for each in baseline.in_force(store) if each.suite == run.suite]
    if not accepted:
        return None
    nearest = min(accepted, key=lambda each: each.bench != run.bench)
    other = _stored(store, nearest, run, Terms(data=store.data, tracked_as=tracked_as))
    return compare_overlap(other.snapshot, RunSnapshot.of(run), other.terms)


def unreadable(error: LabError) -> Comparison:
    """No verdict, for a run whose baseline cannot be read."""
    summary = str(error).partition("\n")[0]
    change = Change(effect="not-compared", key="the baseline", metric="baseline", summary=summary)
    return Comparison(verdict="incomplete", baseline="unknown", changes=(change,))


def _judge_by_others(store: Store, run: Run, terms: Terms) -> Comparison:
    """The first that gives a verdict. Only with none of its own suite may a run pass without."""
    snapshot, undecided = RunSnapshot.of(run), list[Comparison]()
    for other in _others(store, run, terms):
        same_suite = other.snapshot.suite == run.suite
        if not same_suite and undecided and undecided[0].verdict == "incomplete":
            break
        found = (compare if same_suite else compare_overlap)(other.snapshot, snapshot, other.terms)
        found = found.model_copy(update={"borrowed_from": other.source})
        if found.verdict in ("regression", "no-regression"):
            return found
        undecided.append(found)
    return undecided[0] if undecided else Comparison(verdict="no-baseline")


def _others(store: Store, run: Run, terms: Terms) -> list[_Borrowed]:
    """Those of the run's suite first; then those of its bench; then the newest."""
    accepted = sorted(
        baseline.in_force(store),
        key=lambda each: (each.suite != run.suite, each.bench != run.bench),
    )
    found = [_stored(store, each, run, terms) for each in accepted[:_MOST_TRIED]]
    if baseline.is_baseline_file(USUAL_FILE):
        snapshot = find_baseline(store, USUAL_FILE)
        source = f"{snapshot.suite} in {USUAL_FILE}"
        found.append(_Borrowed(snapshot, _of_file(terms, USUAL_FILE), source))
    return sorted(found, key=lambda other: other.snapshot.suite != run.suite)


def _stored(store: Store, accepted: baseline.Acceptance, run: Run, terms: Terms) -> _Borrowed:
    other_bench = None if accepted.bench == run.bench else accepted.bench
    return _Borrowed(
        store.checked_snapshot(accepted.run),
        replace(terms, other_bench=other_bench, reason=accepted.reason),
        f"{accepted.suite} on {accepted.bench}",
    )


def _of_file(terms: Terms, file: str | Path) -> Terms:
    reason = documents.read(baseline.BaselineFile, Path(file)).reason
    return replace(terms, file=str(file), reason=reason)


def _is_file(reference: str | Path) -> bool:
    return isinstance(reference, Path) or not reference.isalnum() or Path(reference).is_file()
