"""The `hopelab` command: the list of subcommands, and how a failure ends the process."""

import io
import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from hopelab.cli import (
    baseline,
    bisection,
    build,
    call,
    checks,
    compare,
    dismiss,
    doctor,
    emulate,
    export,
    flash,
    output,
    polymul,
    prune,
    serve,
    traces,
)
from hopelab.cli.request_options import LateOptions
from hopelab.errors import InputError
from hopelab.processor import collect_garbage_seldom

app = typer.Typer(
    cls=LateOptions,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # Rich's tracebacks can show local variables, keys among them
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

# One line a command, in the order that the help shows: app.command()(module.function)
app.command()(checks.run)
app.command()(call.call)
app.command()(checks.kat)
app.command()(checks.interop)
app.command()(checks.benchmark)
app.command()(checks.ct)
app.command()(build.build)
app.command()(polymul.polymul)
app.command()(emulate.emulate)
app.command()(checks.tvla)
app.add_typer(traces.app, name="traces")
app.command()(compare.compare)
app.add_typer(baseline.app)
app.command()(dismiss.dismiss)
app.command()(export.export)
app.command("import")(export.import_runs)
app.command()(export.upload)
app.command()(prune.prune)
app.command()(serve.serve)
app.command()(flash.flash)
app.command()(doctor.doctor)


def _print_version(wanted: bool) -> None:
    if wanted:
        from hopelab import __version__

        print(f"hopelab {__version__}")
        raise typer.Exit


@app.callback()
def _hopelab(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """A hardware-in-the-loop lab for post-quantum key exchange on microcontrollers.

    \b
    Exit status: 0 all is well, 1 a check failed or a leak was found,
    2 bad usage or input, 3 the bench failed or no verdict was reached.
    Example: hopelab run
    """


def main(arguments: Sequence[str] | None = None) -> None:
    # A service manager's stop should keep what was finished, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the locale lacks must stop nothing
        sys.stdout.reconfigure(errors="backslashreplace")
    status: int | str | None = 0
    collect_garbage_seldom()
    try:
        app(arguments, prog_name="hopelab")
    except SystemExit as ending:
        status = ending.code
    except Exception as failure:
        status = output.explain(failure)
    if status == InputError.exit_status and bisection.is_under_way(arguments or sys.argv[1:]):
        output.error("that is no verdict on this commit, so the bisection stops here")
        status = bisection.STOP
    sys.exit(status)
