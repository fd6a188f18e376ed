"""How a command ends under `git bisect run`, which takes any status from 1 to 127 for "bad"."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import typer

from hopelab.cli import output
from hopelab.cli.request_options import Options

if TYPE_CHECKING:
    from hopelab.results.records import Check

SKIP = 125  # the one exception: this commit cannot be tested
STOP = 128  # ends the bisection, and blames no commit


@contextmanager
def skipping_errors(options: Options) -> Iterator[None]:
    """An error may be this commit's alone, as when the folder was not there yet."""
    from hopelab.firmware.toolchain import CompileError

    try:
        yield
    except Exception as failure:
        is_sought = options.get("bisect_build") and isinstance(failure, CompileError)
        if is_sought or not _is_step(options):
            raise
        output.explain(failure)
        raise typer.Exit(SKIP) from None


def exit_with(status: int, results: Iterable["Check"], options: Options) -> NoReturn:
    from hopelab.results.records.run import is_unbuilt

    has_no_verdict = status > 1 or (is_unbuilt(results) and not options.get("bisect_build"))
    raise typer.Exit(SKIP if _is_step(options) and has_no_verdict else status)


def is_under_way(arguments: Sequence[str]) -> bool:
    """For a command line that was not understood, and in which --bisect may be the typing error."""
    if any(word.lower().startswith("--bisect") for word in arguments):
        return True
    if "GIT_EXEC_PATH" not in os.environ:  # git sets it for the programs that it starts
        return False
    from hopelab.results.provenance import is_being_bisected

    return is_being_bisected(Path())


def _is_step(options: Options) -> bool:
    return bool(options.get("bisect") or options.get("bisect_build"))
