"""The verdict on the whole lab, and what stands behind it."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from hopelab.results.queries import RunSummary
from hopelab.results.standing import Failure, Standing
from hopelab.results.views import blocks as b
from hopelab.results.views.run import VERDICTS, headline
from hopelab.results.views.shared import data_option
from hopelab.results.wording import count, few, moment

_RUNS_SHOWN = 4
_CHECKS_NAMED = 5


def verdict(standing: Standing, usual: RunSummary) -> tuple[b.Span, RunSummary]:
    """With the run that it speaks of, which is `usual` if nothing stands."""
    if standing.failures:
        return b.Span(VERDICTS["failed"], tone="failed"), standing.failures[0].run
    for run in standing.undecided:
        status = "inconclusive" if run.status == "failed" else run.status
        return b.Span(VERDICTS[status], tone=status), run
    if standing.overdue:
        return b.Span("Overdue", tone="inconclusive"), standing.overdue[0]
    if usual.status == "failed" or usual.dismissed is not None:
        return b.Span("No open failure", tone="not-measured"), usual
    return headline(usual.suite, usual.status, usual.counts), usual


def reasons(standing: Standing, data: Path | None) -> Iterator[b.Block]:
    for run in standing.overdue:
        silence = f"{run.bench} is overdue: its last nightly run began {moment(run.started)}."
        yield b.Paragraph(f"{silence} Is the timer still running?", "notice")
        yield b.Section(f"If {run.bench} is retired", _dismissal(run, data), folded=True)
    by_run: dict[str, list[Failure]] = defaultdict(list)
    for failure in standing.failures:
        by_run[failure.run.id].append(failure)
    if by_run:
        benches = ", ".join(few(failure.run.bench for failure in standing.failures))
        rule = (
            "Each stands until that check passes on that bench, at the same or a later commit,"
            " and tries as much. Its run's page has the command that repeats it."
        )
        events = b.Events([_event(own, data) for own in by_run.values()], _RUNS_SHOWN)
        title = f"{count(len(standing.failures), 'open failure')} on {benches}"
        yield b.Section(title, [events, b.Paragraph(rule, "note")])


def _event(failures: list[Failure], data: Path | None) -> b.Event:
    run = failures[0].run
    names = (each.key if each.check else f"{each.key} regressed" for each in failures)
    title = b.Span(f"{run.suite} run {run.id[:8]}", address=f"/runs/{run.id}")
    blocks: list[b.Block] = [
        b.Paragraph("\n".join(few(names, _CHECKS_NAMED))),
        b.Section("dismiss", _dismissal(run, data), folded=True),
    ]
    return b.Event("failed", (title, f"on {run.bench}, {moment(run.started)}"), blocks)


def _dismissal(run: RunSummary, data: Path | None) -> list[b.Block]:
    where = "" if data else ", with its HOPELAB_DATABASE_URL"
    return [
        b.Paragraph(f"Run this on the dashboard's machine{where}, and give your reason:", "note"),
        b.Command(f'hopelab dismiss {run.id[:8]}{data_option(data)} --reason ""', ""),
    ]
