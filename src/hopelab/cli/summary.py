"""A run, for a person to read at a glance or for a script."""

from hopelab.cli import output
from hopelab.results import views
from hopelab.results.records import Run
from hopelab.results.views import run as whole
from hopelab.results.views.blocks import Paragraph, Section
from hopelab.results.views.changes import against_baseline


def run_document(run: Run) -> dict[str, object]:
    document = run.model_dump(mode="json", exclude={"id": True, "results": {"__all__": {"curve"}}})
    return {"run": run.id, "passed": run.passed, **document}


def report(run: Run, as_json: bool, *, details: bool = False) -> None:
    if as_json:
        output.print_json(run_document(run))
    else:
        print_summary(run, details=details)


def print_summary(run: Run, *, details: bool = False) -> None:
    """With `details`, the evidence of each result comes first."""
    for result in run.results:
        if details and (evidence := views.evidence(result)):
            output.show(Section(views.heading(result), [views.message(result), *evidence]))
    output.show(*whole.summary(run), *whole.attention(dict(enumerate(run.results))))
    output.show(*against_baseline(run))
    print_verdict(run)


def print_verdict(run: Run) -> None:
    output.say()
    coverage = Paragraph(whole.coverage(run) if run.comparison else whole.step_sentence(run))
    output.show(whole.simulated(run), coverage, whole.verdict(run))
