"""What the checks between two boards share: the pairs, and the rounds that each plays."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

from hopelab.errors import BenchError
from hopelab.hil.lab import Endpoint, in_case
from hopelab.hil.plan import Suite
from hopelab.results.records import Result

_OWN_RANDOMNESS_EVERY = 3  # rounds; the second of each three, so that two rounds try both ways
_MOST_FAULTS = 20  # a pair stops after so many


def pairs(endpoints: Sequence[Endpoint], suite: Suite) -> Iterator[tuple[Endpoint, Endpoint, int]]:
    """Every ordered pair that can be on the bench at once, with its rounds.

    They are ordered so as to flash seldom.
    """
    possible = [(a, b) for a, b in product(endpoints, repeat=2) if a.board != b.board or a == b]
    for a, b in sorted(possible, key=lambda pair: sorted(map(endpoints.index, pair))):
        is_on_demand = a != b and (a.implementation.on_demand or b.implementation.on_demand)
        yield a, b, (suite.rounds_on_demand if is_on_demand else None) or suite.rounds


def play_rounds(
    rounds: int,
    play: Callable[[str, bool], None],
    faults: Callable[[], int],
    result: Callable[[int, int], Result],
) -> Iterator[Result]:
    """`play` takes a round's name, and whether it uses the boards' own randomness.

    `result` takes the number of rounds played, and of those with own randomness.
    """
    done = own_rounds = 0
    try:
        while done < rounds and faults() < _MOST_FAULTS:
            own = done % _OWN_RANDOMNESS_EVERY == 1
            done += 1
            own_rounds += own
            with in_case(f"round {done}"):
                play(f"round {done}", own)
    except BenchError:
        if faults():  # a wrong byte stays wrong, whatever became of the board
            yield result(done, own_rounds)
        raise
    yield result(done, own_rounds)
