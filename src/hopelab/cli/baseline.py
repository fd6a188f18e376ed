"""`hopelab baseline`: accept a run as the one that later runs answer to."""

from pathlib import Path
from typing import Annotated

import typer

from hopelab.cli import output
from hopelab.cli.compare import RunArgument
from hopelab.cli.options import DEFAULT_DATA, BenchOption, DataOption, JsonOption

app = typer.Typer(
    name="baseline",
    no_args_is_help=True,
    rich_markup_mode=None,
    help='Accept or list baselines.\n\nExample: hopelab baseline accept --reason "first good run"',
)


@app.command()
def accept(
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why these are the figures to keep.")],
    run: RunArgument = "latest",
    file: Annotated[
        Path | None, typer.Option("--file", metavar="FILE", help="Also write it here, to commit.")
    ] = None,
    drop_checks: Annotated[
        bool, typer.Option("--drop-checks", help="Replace a baseline that has more checks.")
    ] = False,
    bench: BenchOption = None,
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Make a run the baseline of its suite on its bench.

    \b
    Example: hopelab baseline accept --reason "new compiler" --file baseline.json
    """
    from hopelab.results import baseline, queries
    from hopelab.results.store import Store
    from hopelab.results.views.run import left_out, step_sentence
    from hopelab.results.wording import count, few

    with Store.open(data, create=False) as store:
        run_id = store.resolve(run)
        dropped = baseline.dropped_by(store, run_id, file)
        accepted = baseline.accept(store, run_id, reason, file, drop_checks=drop_checks)
        info, checks = store.info(run_id), queries.checks(store, run_id)
    if as_json:
        output.print_json(accepted.model_dump(mode="json") | {"dropped": dropped})
        return
    output.say(f"Run {info.short_id} is now the baseline of {info.suite} on {info.bench}.")
    if info.source.dirty:
        output.say("It was made with uncommitted changes, so no commit repeats it.", "yellow")
    if info.bisecting:
        output.say(step_sentence(info), "yellow")
    if parts := left_out(info.selection):
        output.say(f"It left out {'; '.join(parts)}. A wider run will get no verdict.", "yellow")
    for name, keys in dropped.items():
        lacked = f"{count(len(keys), 'check')} that {name} had: {'; '.join(few(keys))}"
        output.say(f"It lacks {lacked}.", "yellow")
    if undecided := [check.key for check in checks if check.status == "inconclusive"]:
        output.say(
            f"It has no verdict on {count(len(undecided), 'check')}: {', '.join(few(undecided))}.\n"
            "Later runs will be inconclusive, until you accept one that has.",
            "yellow",
        )
    if file:
        output.say(f"Wrote {file}.")


@app.command("list")
def list_baselines(
    bench: BenchOption = None, data: DataOption = DEFAULT_DATA, as_json: JsonOption = False
) -> None:
    """List the last baselines accepted, newest first.

    \b
    Example: hopelab baseline list
    """
    from hopelab.results import baseline
    from hopelab.results.store import Store

    with Store.open(data) as store:
        accepted = baseline.history(store).items
    if as_json:
        output.print_json({"baselines": [each.model_dump(mode="json") for each in accepted]})
    elif not accepted:
        output.say('No baseline yet: hopelab baseline accept --reason "first good run"')
    else:
        output.print_table(
            "Baselines",
            ("accepted", "suite", "bench", "run", "commit", "reason"),
            (
                (
                    f"{a.accepted:%Y-%m-%d}",
                    a.suite,
                    a.bench,
                    a.run[:8],
                    f"{a.commit or '':.8}",
                    a.reason,
                )
                for a in accepted
            ),
        )
