"""The options of the commands that have no request. Every command takes Bench, Data and Json."""

from pathlib import Path
from typing import Annotated

import typer

from hopelab.results.common_options import (
    BENCH_HELP,
    PQM4_HELP,
    SEED_HELP,
    SEED_LIMIT,
    TOLERANCE_HELP,
    data_folder,
)

DEFAULT_DATA = Path("hopelab-data")


def _lower(name: str | None) -> str | None:
    return name and name.strip().lower()


BenchOption = Annotated[Path | None, typer.Option("--bench", metavar="FILE", help=BENCH_HELP)]
DataOption = Annotated[
    Path,
    typer.Option(
        metavar="DIR", envvar="HOPELAB_DATA", callback=data_folder, help="Where results go."
    ),
]
SeedOption = Annotated[
    int | None, typer.Option("--seed", metavar="N", min=0, max=SEED_LIMIT - 1, help=SEED_HELP)
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]

BoardsOption = Annotated[
    list[str] | None, typer.Option("--board", metavar="B", help="Only this board; may be repeated.")
]
SchemesOption = Annotated[
    list[str] | None,
    typer.Option("--scheme", metavar="S", help="A built-in name or a folder; may be repeated."),
]
BoardOption = Annotated[str, typer.Option("--board", metavar="B", help="A board of the bench.")]
SchemeOption = Annotated[
    str, typer.Option("--scheme", metavar="S", help="A built-in name or a pqm4-style folder.")
]
Pqm4Option = Annotated[Path | None, typer.Option("--pqm4", metavar="DIR", help=PQM4_HELP)]
ImplOption = Annotated[
    str | None,
    typer.Option(
        "--impl",
        metavar="I",
        callback=_lower,
        help="ref, opt, rng, masked or rtl. Default: opt if there is one.",
    ),
]
OperationOption = Annotated[
    str | None,
    typer.Option(
        "--operation",
        metavar="O",
        callback=_lower,
        help="keypair, encaps, decaps, encrypt, decrypt, sign or verify.",
    ),
]
ImplsOption = Annotated[
    list[str] | None,
    typer.Option("--impl", metavar="I", help="Only ref, opt, rng, masked or rtl; may be repeated."),
]
ToleranceOption = Annotated[float | None, typer.Option(metavar="PERCENT", help=TOLERANCE_HELP)]


def lowered(names: list[str] | None) -> list[str]:
    return list(dict.fromkeys(name.strip().lower() for name in names or ()))
