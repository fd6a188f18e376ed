"""What is done with boards outside any check: flashing them, and calling one operation."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hopelab.errors import InputError, LabError
from hopelab.firmware.image import Image
from hopelab.hil.bench import Bench
from hopelab.hil.device import Outcome
from hopelab.results.records import Origin
from hopelab.schemes.kinds import Values
from hopelab.schemes.scheme import Scheme


class Flashed(NamedTuple):
    image: Image
    origin: Origin


def flash(
    bench: Bench, boards: Sequence[str], scheme: Scheme, impl: str | None
) -> Iterator[tuple[str, Flashed | LabError]]:
    """With no `boards`, each that has a port. One that fails does not stop the others."""
    names = dict.fromkeys(boards or (n for n, board in bench.boards.items() if board.is_wired))
    if not names:
        raise InputError(
            f"no board in {bench.path or 'the default bench'} has a port, so none needs flashing\n"
            "  docs/bench.md shows how to add one"
        )
    for name in names:  # refuse a mistake before any board is touched
        scheme.choose_impl(bench.board(name).platform, impl)
    for name in names:
        found: Flashed | LabError
        try:
            with bench.flash(name, scheme, impl) as target:
                found = Flashed(target.image, target.origin)
        except LabError as failure:
            found = failure
        yield name, found


def call(
    bench: Bench,
    board: str,
    scheme: Scheme,
    impl: str | None,
    operation: str,
    inputs: Values,
    seed: int | None,
) -> tuple[Outcome, Origin]:
    """A `seed` gives the coins. With neither, the board uses its own randomness."""
    if seed is not None and "coins" in inputs:
        raise InputError("give --coins or --seed, not both")
    if seed is not None and (size := scheme.coin_bytes.get(operation)):
        inputs = inputs | {"coins": random.Random(f"{seed} {operation}").randbytes(size)}
    with bench.open(board, scheme, impl) as target:
        return target.run(operation, **inputs), target.origin
