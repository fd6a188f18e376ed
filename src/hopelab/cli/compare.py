"""`hopelab compare`: hold a stored run against a baseline."""

from typing import Annotated

import typer

from hopelab.cli import output
from hopelab.cli.options import (
    DEFAULT_DATA,
    BenchOption,
    DataOption,
    JsonOption,
    ToleranceOption,
)

RunArgument = Annotated[
    str,
    typer.Argument(
        metavar="[RUN]", help="The start of a run's id, or latest, which skips a bisection's steps."
    ),
]


def compare(
    run: RunArgument = "latest",
    baseline: Annotated[
        str | None,
        typer.Option(
            metavar="RUN|FILE", help="Default: that of the run's suite and bench, or the nearest."
        ),
    ] = None,
    tolerance: ToleranceOption = None,
    bench: BenchOption = None,
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Hold a run against a baseline.

    \b
    Exits 1 on a regression, and 3 if there is no baseline or a check could not be compared.
    Example: hopelab compare --baseline baseline.json
    """
    from hopelab.results import gate
    from hopelab.results.compare import allowed_rise
    from hopelab.results.store import Store
    from hopelab.results.views.changes import against_baseline, gate_sentence
    from hopelab.results.views.run import step_sentence
    from hopelab.results.wording import moment

    allowed = allowed_rise(tolerance)
    with Store.open(data, create=False) as store:
        stored = store.load(store.resolve(run), with_curves=False)
        comparison = gate.judge(store, stored, baseline, allowed)
    if as_json:
        passed = comparison.verdict == "no-regression"
        about = {"run": stored.id, "passed": passed, "bisecting": stored.bisecting}
        output.print_json(about | comparison.model_dump(mode="json"))
    else:
        output.say(f"Run {stored.short_id}: {stored.suite}, {moment(stored.started)}")
        if stored.bisecting:
            output.say(step_sentence(stored))
        output.say(gate_sentence(comparison))
        output.show(*against_baseline(stored.model_copy(update={"comparison": comparison})))
    raise typer.Exit({"no-regression": 0, "regression": 1}.get(comparison.verdict, 3))
