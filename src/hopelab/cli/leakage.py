"""Shows the verdicts of `hopelab tvla`, and writes their plots."""

import re
from pathlib import Path
from typing import Any

from hopelab.capture.files import file_errors
from hopelab.cli import output
from hopelab.errors import InputError
from hopelab.results import views
from hopelab.results.records import Tvla
from hopelab.results.records.leakage_report import LeakageReport
from hopelab.results.views import power
from hopelab.results.views.blocks import Facts, Paragraph, Span
from hopelab.server.report import render_result

# The status whose colour each verdict takes.
_COLOURS = {"leak": "failed", "invalid": "bench-failure", "none-detected": "passed"}


def report_leakage(report: LeakageReport, data: Path, as_json: bool) -> None:
    tests, problems, run, verdict = report.results, report.problems, report.run, report.verdict
    titles = list(map(_title, tests))
    plots = [_plot(test, title, data, run) for test, title in zip(tests, titles, strict=True)]

    if as_json:
        documents = [
            {"origin": test.subject.conditions.origin, "plot": plot}
            | test.model_dump(mode="json", exclude={"curve"})
            for test, plot in zip(tests, plots, strict=True)
        ]
        alone: dict[str, Any] = documents[0] if len(documents) == 1 else {}
        output.print_json(
            alone
            | {"verdict": verdict, "max_t": report.max_t, "run": run}
            | {"results": documents, "problems": [p.model_dump(mode="json") for p in problems]}
        )
    else:
        for test, title, plot in zip(tests, titles, plots, strict=True):
            _print_test(test, title, plot)
    for problem in problems:
        what = " ".join(filter(None, (problem.subject.label, problem.variant)))
        show = output.progress if as_json else output.say
        show(f"{what}: {problem.status.replace('-', ' ')}: {problem.message}")
    if run and not as_json:
        name = run[:8]
        output.say(f"Stored as run {name}. For a report: hopelab export {name} -o report.html")


def _title(test: Tvla) -> str:
    """Stored traces go by the name of their file or folder."""
    if not (origin := test.subject.conditions.origin):
        return test.subject.scheme
    what = [test.variant or test.subject.label, test.operation, test.function]
    return f"{' '.join(filter(None, what))} ({origin})"


def _plot(test: Tvla, title: str, data: Path, run: str | None) -> str | None:
    name = re.sub(r"\W+", "-", f"{(run or '')[:8]} {title[:120]} order {test.order}").strip("-")
    path = data / "plots" / f"{name}.html"
    try:
        with file_errors("write", path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(render_result(test, title), encoding="utf-8")
    except InputError as error:  # the verdict is worth more than its picture
        output.progress(f"no plot: {error}")
        return None
    return str(path)


def _print_test(test: Tvla, title: str, plot: str | None) -> None:
    verdict = Span(power.verdict(test), "status", _COLOURS.get(test.verdict, "inconclusive"))
    output.show(Paragraph((Span(f"{title}:", "strong"), verdict)), Facts([("why", test.message)]))
    output.show(*views.evidence(test))
    output.say()
    output.show(Facts([("plot", plot or ""), ("reproduce", test.reproduce)]))
    output.say()
