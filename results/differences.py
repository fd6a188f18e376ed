"""What changed in one check, given that its two results can be compared."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from hopelab.results.records import GOOD, Area, Cause, Origin, Selection
from hopelab.results.records.changes import Effect
from hopelab.results.snapshot import Cost, Entry

_LEAST_SHARE_SHOWN = 0.0001
_MOST_CAUSES = 8
_CAUSES_NAMED = 3


@dataclass(frozen=True)
class Note:
    """A Change, less the check that it belongs to."""

    effect: Effect
    metric: str
    summary: str
    before: float | None = None
    after: float | None = None
    causes: tuple[Cause, ...] = ()
    origin: Origin | None = None  # where that is not the check's own


def differences(
    old: Entry, new: Entry, origin: Origin | None, tolerance: float, selection: Selection
) -> Iterator[Note]:
    found = [*_finding_changes(old, new), *_leak_changes(old, new)]
    if not any(note.effect == "regression" for note in found):  # else it is the same news again
        yield from _status_change(old, new)
    for operation, before in old.costs.items():
        if after := new.costs.get(operation):
            yield from _cost_changes(operation, before, after, origin, tolerance)
        elif not selection.operations or operation in selection.operations:
            yield Note("regression", f"{operation} cycles", f"{operation} was not benchmarked")
    if left_out := [operation for operation in new.costs if operation not in old.costs]:
        yield Note("not-compared", "cycles", f"the baseline left out {', '.join(left_out)}")
    for kernel, cycles in old.kernels.items():
        for note in _moved(f"{kernel} kernel cycles", cycles, new.kernels.get(kernel)):
            yield replace(note, origin="simulated")  # kernels are timed in the emulator
    yield from _moved("code bytes", old.code_bytes, new.code_bytes)
    yield from _area_changes(old.area, new.area)
    yield from found


def _status_change(old: Entry, new: Entry) -> Iterator[Note]:
    if old.status == new.status:
        return
    summary = f"was {old.status}, now {new.status}"
    if new.status == "passed" or (old.status == "failed" and new.status in GOOD):
        yield Note("improvement", "status", summary)
    elif old.status in GOOD or new.status == "failed":
        yield Note("regression", "status", summary)


def _cost_changes(
    operation: str, before: Cost, after: Cost, origin: Origin | None, tolerance: float
) -> Iterator[Note]:
    if origin == "host":  # its time and stack are the operating system's to vary
        return
    allowed, caveat = (0, "") if origin == "simulated" else (tolerance, "; in the emulator")
    notes = list(_moved(f"{operation} cycles", before.mean, after.mean, allowed))
    if not any(note.effect == "regression" for note in notes):
        worst = _moved(f"{operation} worst-case cycles", before.max, after.max, allowed)
        notes += [note for note in worst if note.effect == "regression"]
    yield from (_with_causes(note, before.profile, after.profile, caveat) for note in notes)
    yield from _moved(f"{operation} stack bytes", before.stack_bytes, after.stack_bytes)


def _area_changes(before: Area | None, after: Area | None) -> Iterator[Note]:
    if before and after and before.flow == after.flow:
        for note in _moved("gate equivalents", before.gate_equivalents, after.gate_equivalents):
            yield _with_causes(note, before.modules, after.modules)
        yield from _moved("ns of the longest path", before.longest_path_ns, after.longest_path_ns)
    elif before or after:
        then, now = (f"from {each.flow}" if each else "not recorded" for each in (before, after))
        yield Note("not-compared", "gate equivalents", f"the area was {then}, and is now {now}")


def _moved(
    metric: str, before: float | None, after: float | None, tolerance: float = 0
) -> Iterator[Note]:
    if before is None:
        return
    if after is None:
        yield Note("regression", metric, f"{metric} are no longer recorded", before)
    elif abs(after - before) > before * tolerance:
        visible = before and abs(after / before - 1) >= _LEAST_SHARE_SHOWN
        share = f" ({after / before - 1:+.2%})" if visible else ""
        verb = "rose" if after > before else "fell"
        summary = f"{metric} {verb} from {_figure(before)} to {_figure(after)}{share}"
        yield Note(
            "regression" if after > before else "improvement", metric, summary, before, after
        )


def _with_causes(
    note: Note, before: Mapping[str, float], after: Mapping[str, float], caveat: str = ""
) -> Note:
    """Names the parts that moved the same way as the whole, largest move first."""
    sign = 1 if note.effect == "regression" else -1
    moves = [
        Cause(function=name, before=before.get(name, 0), after=after.get(name, 0))
        for name in {**before, **after}
        if sign * (after.get(name, 0) - before.get(name, 0)) > 0
    ]
    if not (before and after and moves):
        return note
    moves.sort(key=lambda cause: -abs(cause.after - cause.before))
    named = (f"{c.function} {_figure(c.after - c.before, '+')}" for c in moves[:_CAUSES_NAMED])
    summary = f"{note.summary}{caveat}: {', '.join(named)}"
    return replace(note, summary=summary, causes=tuple(moves[:_MOST_CAUSES]))


def _finding_changes(old: Entry, new: Entry) -> Iterator[Note]:
    for name, place in new.findings.items():
        if name not in old.findings:
            kind = name.partition(" ")[0]
            yield Note("regression", "finding", f"new timing finding: {kind} in {place}")
    for name in sorted(old.findings.keys() - new.findings.keys()):
        yield Note("improvement", "finding", f"timing finding gone: {name}")


def _leak_changes(old: Entry, new: Entry) -> Iterator[Note]:
    """Tracking decides where it can. Near the threshold a function's t comes and goes with the
    noise, which any edit shifts, and a key byte of average weight has no t at all."""
    shown = {name.partition(".")[0]: t for name, t in new.leaks.items()}
    known = {name.partition(".")[0] for name in old.leaks}
    exposed = new.exposed or {}
    if not known:
        for function, t in shown.items():
            yield Note("regression", "leak", f"{function} now leaks in power, |t| = {t:,.1f}")
        known = set(shown)
    if old.exposed is not None and new.exposed is not None:
        for note in _exposure_changes(old.exposed, exposed, same_key=old.seed == new.seed):
            yield replace(note, origin="simulated")
        unsure = shown.keys() - known - {*old.exposed, *exposed, *new.bystanders}
        why = "tracking sees no unmasked secret there, and noise may have hidden it before"
    else:
        unsure = (shown.keys() | exposed.keys()) - known if shown else set()
        why = f"the {'baseline' if old.exposed is None else 'run'} has no tracked list of leaks"
        why += ", and noise may have hidden it before"
        why += "" if old.seed == new.seed else ", or another fixed key"
    if unsure:
        summary = f"cannot tell whether a power leak is new in {_listed(sorted(unsure))}: {why}"
        yield Note("not-compared", "leak", f"{summary}; look the run over and accept it")


def _exposure_changes(
    before: Mapping[str, int], after: Mapping[str, int], *, same_key: bool
) -> Iterator[Note]:
    """Another key or message may take another public path, as in rejection sampling."""
    worse = [
        f"{function} now leaks in power: it handles an unmasked secret"
        for function in after
        if function not in before
    ]
    then, now = sum(before.values()), sum(after.values())
    if now > then and not worse:  # the compiler may have inlined a new function into an old one
        readers = _listed([name for name, count in after.items() if count > before[name]])
        worse = [
            f"more leaks in power in {readers}: bytes loaded from the secret key and the coins "
            f"rose from {then:,} to {now:,}"
        ]
    for summary in worse:
        if same_key:
            yield Note("regression", "leak", summary)
        else:
            yield Note("not-compared", "leak", f"{summary}, but the baseline had another fixed key")
    for function in (name for name in before if name not in after and same_key):
        yield Note("improvement", "leak", f"{function} no longer handles an unmasked secret")


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_CAUSES:,} more" if names[_MOST_CAUSES:] else ""
    return ", ".join(names[:_MOST_CAUSES]) + more


def _figure(value: float, sign: str = "") -> str:
    return f"{value:{sign},.2f}".rstrip("0").rstrip(".")
