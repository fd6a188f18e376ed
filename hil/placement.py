"""Turns what the user named into the endpoints that a check runs on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from hopelab.errors import BenchError, FirmwareError, InputError
from hopelab.hardware import verilate
from hopelab.hil.bench import Bench
from hopelab.hil.lab import Endpoint, Lab
from hopelab.hil.plan import SUITES, Suite
from hopelab.results.records import Problem
from hopelab.results.requests import BuildRequest, KatRequest, Request
from hopelab.schemes import BUILT_IN
from hopelab.schemes.scheme import Scheme


@dataclass
class Placed:
    endpoints: list[Endpoint] = field(default_factory=list)
    # Boards that lack the named implementations. They still serve as peers, with their default.
    peers: list[Endpoint] = field(default_factory=list)
    left_out: list[Problem] = field(default_factory=list)


def place(
    lab: Lab,
    scheme: Scheme,
    boards: Sequence[str],
    impls: Sequence[str],
    *,
    every_impl: bool,
    suite: Suite = SUITES["quick"],
) -> Placed:
    """With no `impls`, each board runs its default implementation, or the suite's `every_impl`."""
    placed = Placed()
    names = boards or [
        *lab.bench.default_boards_for(scheme),
        *_coprocessors(lab, scheme, impls, suite, placed.left_out),
    ]
    for name in dict.fromkeys(names):
        board = lab.bench.board(name)
        offered = board.impls(scheme)
        usual = [i for i in offered if suite.takes(scheme, i, board.platform)]
        chosen = [i for i in offered if i in impls] if impls else usual[: None if every_impl else 1]
        for impl in chosen or offered[:1]:
            endpoint = Endpoint(name, scheme, impl)
            found = (
                endpoint
                if boards or board.is_coprocessor
                else _holder(lab, endpoint, placed.left_out)
            )
            if found and found not in placed.endpoints:
                (placed.endpoints if chosen else placed.peers).append(found)
    return placed


def require_impls(
    bench: Bench,
    schemes: Sequence[Scheme],
    boards: Sequence[str],
    impls: Sequence[str],
    *,
    are_named: bool = True,
) -> None:
    """Refuse a name that would select nothing, rather than pass without it.

    Each board must run every scheme, if they `are_named`; of a suite's, one is enough.
    """
    for name in boards:
        board = bench.board(name)
        lacking = [scheme for scheme in schemes if not scheme.impls(board.platform)]
        if lacking and (are_named or len(lacking) == len(schemes)):
            if board.is_coprocessor:
                first, *_, last = (each for each in BUILT_IN.values() if board.impls(each))
                raise InputError(
                    f'board "{name}" does not run {lacking[0].name}; '
                    f"give --scheme, from {first.name} to {last.name}"
                )
            lacking[0].choose_impl(board.platform, None)  # raises
    usual = [*bench.default_boards(), *bench.spare_coprocessors()]
    platforms = {bench.board(name).platform for name in boards or usual}
    offered = sorted({i for scheme in schemes for core in platforms for i in scheme.impls(core)})
    if not offered:
        runs_on = ", ".join(schemes[0].platforms)
        raise InputError(f"no chosen board can run {schemes[0].name}; it runs on {runs_on}")
    if unknown := [impl for impl in impls if impl not in offered]:
        raise InputError(
            f'no chosen board has the implementation "{unknown[0]}" of '
            f"{' or '.join(scheme.name for scheme in schemes)}; choose from {', '.join(offered)}"
        )


def _coprocessors(
    lab: Lab, scheme: Scheme, impls: Sequence[str], suite: Suite, left_out: list[Problem]
) -> Iterator[str]:
    """One on demand joins if its implementation is named; or the suite, where Verilator is."""
    for name in lab.bench.spare_coprocessors():
        offered = lab.bench.board(name).impls(scheme)
        if set(offered) & set(impls):
            yield name
        elif offered and suite.coprocessors and not impls:
            endpoint = Endpoint(name, scheme, offered[0])
            try:
                verilate.version()
            except BenchError as error:
                repeat = lab.request(KatRequest, [endpoint], seed=None)
                left_out.append(_left_out(lab, endpoint, str(error), repeat))
            else:
                yield name


def _left_out(lab: Lab, endpoint: Endpoint, reason: str, repeat: Request) -> Problem:
    return Problem(
        subject=lab.subject(endpoint),
        stage="build",
        status="not-measured",
        message=reason,
        reproduce=repeat.command_line(),
    )


def _holder(lab: Lab, endpoint: Endpoint, left_out: list[Problem]) -> Endpoint | None:
    """The endpoint itself, or its image on the smallest spare board if its own is too small."""
    try:
        board, reason = lab.bench.holder(endpoint.board, endpoint.scheme, endpoint.impl)
    except FirmwareError:
        return endpoint  # it does not compile, and its first check will say so
    if reason:
        reason += f"\n  it runs on {board} instead" if board else ""
        repeat = lab.request(BuildRequest, [endpoint], seed=None)
        left_out.append(_left_out(lab, endpoint, reason, repeat))
    return Endpoint(board, endpoint.scheme, endpoint.impl) if board else None
