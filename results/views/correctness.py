"""Known answers, exchanges, and checks that could not run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

from hopelab.results.records import (
    Exchange,
    KnownAnswers,
    Mismatch,
    Origin,
    Problem,
    Signatures,
    Subject,
)
from hopelab.results.views import blocks as b
from hopelab.results.views.shared import is_coprocessor
from hopelab.results.wording import count

_MISMATCHES_SHOWN = 8
_BEFORE_AN_EXCHANGE = ("build", "flash", "kat", "interop", "signature")  # stages
_JUDGES = {
    "model": "judged by the independent model",
    "library": "judged by an independent library",
    "host": "judged by the host build",
    "reference": "judged by the reference implementation",
    "agreement": "only agreement was checked",
}


def _judged(result: KnownAnswers | Exchange) -> str:
    if found := result.recognised:
        variant = "deterministic " if found.deterministic else ""
        return f"judged as {variant}{found.standard} by {found.library}"
    return _JUDGES[result.judge] if isinstance(result, Exchange) else ""


def _known_answers(result: KnownAnswers) -> Iterator[str]:
    if result.mismatches or result.wrong_verdicts:
        yield result.mismatches[0].label if result.mismatches else result.wrong_verdicts[0]
    else:
        rejected = f"{result.rejections:,} of them rightly rejected" if result.rejections else ""
        yield ", ".join(filter(None, (count(result.cases, "case"), rejected)))
    yield from filter(None, [_judged(result)])
    yield from (f"{number:,} skipped: {reason}" for reason, number in result.skipped.items())


def _wrong_answers(result: KnownAnswers) -> list[b.Block]:
    rows = ([verdict] for verdict in result.wrong_verdicts)
    verdicts = b.tabulate("Wrong verdicts", ["case"], rows, shown=_MISMATCHES_SHOWN)
    return [*_mismatches(result), *verdicts]


def _exchange(result: Exchange) -> Iterator[str]:
    if result.mismatches:
        yield result.mismatches[0].label
    elif isinstance(result, Signatures):
        yield (
            f"{count(result.rounds, 'signature')}, {result.valid_rejected:,} rejected; "
            f"{result.forgeries_accepted:,} of {result.forgeries_tried:,} forgeries accepted"
        )
    else:
        yield f"{count(result.rounds, 'round')}, {_judged(result)}"
    if own := result.own_randomness_rounds:
        yield f"the boards used their own randomness in {count(own, 'round')}"


def _mismatches(result: KnownAnswers | Exchange) -> list[b.Block]:
    def byte(wrong: Mismatch, value: int | None) -> b.Span:
        if wrong.secret:
            return b.Span("secret, so not recorded", "muted")
        return b.Span("the end" if value is None else f"{value:#04x}", "code")

    columns = ["case", "board", "output", "first differing byte", "expected", "got"]
    rows = (
        (m.case, m.board, m.output, b.number(m.offset), byte(m, m.expected), byte(m, m.actual))
        for m in result.mismatches
    )
    return b.tabulate("Wrong outputs", columns, rows, shown=_MISMATCHES_SHOWN)


def _matrices(
    title: str, roles: str, results: Mapping[int, Exchange | Problem]
) -> Iterator[b.Block]:
    by_scheme: dict[str, dict[int, Exchange]] = defaultdict(dict)
    stopped: dict[str, dict[int, Problem]] = defaultdict(dict)
    for position, result in results.items():
        if not isinstance(result, Problem):
            by_scheme[result.subject.scheme][position] = result
        elif result.status in ("failed", "bench-failure") and result.stage in _BEFORE_AN_EXCHANGE:
            stopped[result.subject.scheme][position] = result
    yield b.SideBySide(
        [
            b.Section(f"{title}: {scheme}", _matrix(roles, own, stopped[scheme]))
            for scheme, own in by_scheme.items()
        ]
    )


def _stopped(position: int, problem: Problem) -> b.Span:
    word = "did not build" if problem.stage == "build" else "crashed"
    text = word if problem.status == "failed" else problem.status
    return b.Span(text, "status", problem.status, position, hint=problem.message)


def _matrix(
    roles: str, results: Mapping[int, Exchange], problems: Mapping[int, Problem]
) -> list[b.Block]:
    def side(subject: Subject) -> str:
        return f"{subject.conditions.board} {subject.impl}"

    sides: dict[str, list[Origin | None]] = defaultdict(list)
    for subject in (s for r in (*results.values(), *problems.values()) for s in r.subjects):
        sides[side(subject)].append(subject.conditions.origin)
    stopped = {side(each.subject): _stopped(at, each) for at, each in problems.items()}
    cells: dict[tuple[str, str], tuple[b.Span, ...]] = defaultdict(tuple)
    for position, result in results.items():
        wrong = next((f"{m.output}[{m.offset}] differs" for m in result.mismatches), "")
        hint = "\n".join((result.key, *_exchange(result)))
        cell = b.Span(wrong or result.status, "status", result.status, position, hint=hint)
        cells[side(result.subject), side(result.peer)] += (cell,)
    not_run = b.Span("·", "muted", hint="not run")
    rows: list[list[b.Line]] = [
        [(b.Span(first, "strong"), b.origin(*its_origins))]
        + [
            cells.get((first, peer)) or stopped.get(peer) or stopped.get(first, not_run)
            for peer in sides
        ]
        for first, its_origins in sides.items()
    ]
    rounds = " or ".join(dict.fromkeys(count(r.rounds, "round") for r in results.values()))
    judges = "; ".join(dict.fromkeys(_judged(result) for result in results.values()))
    if any(map(is_coprocessor, results.values())):
        roles += " A coprocessor gets its keys from the other board, or else from the model."
    note = b.Paragraph(f"{roles} {rounds} a pair; {judges}.", "note")
    return [b.Table(["", *sides], rows, style="matrix"), note]


def _exchanges(title: str, roles: str) -> b.View[Exchange]:
    matrices = partial(_matrices, title, roles)
    return b.View(
        title, _exchange, _mismatches, matrices, summary_lists_all=True, summary_takes_problems=True
    )


PROBLEM = b.View[Problem]("Could not run", lambda _: (), summary_lists_all=True)
KNOWN_ANSWERS = b.View[KnownAnswers]("Known answers", _known_answers, _wrong_answers)
INTEROP = _exchanges("Interop", "Rows make the keys and receive, and columns send.")
SIGNATURES = _exchanges("Signatures", "Rows sign, and columns verify.")
