"""Finds what a run was asked to check but gave no verdict on, so that the rest cannot pass it."""

from collections.abc import Iterator, Sequence

from hopelab.hil.lab import Lab
from hopelab.hil.plan import Plan
from hopelab.results.records import GOOD, Conditions, Problem, Result, Subject


def omissions(
    lab: Lab, plan: Plan, results: Sequence[Result], command: str, *, every_check: bool
) -> Iterator[Problem]:
    """`every_check` is for checks that the user named, and not a command on their behalf."""
    verdicts = [result for result in results if result.status != "not-measured"]
    if any(result.status not in GOOD for result in verdicts):
        return  # the run does not pass anyway, and that failure may be why the rest is missing
    subjects = [subject for result in verdicts for subject in result.subjects]
    boards = plan.boards or lab.bench.default_boards()
    chips = [name for name in boards if lab.bench.board(name).facts]

    unbuilt = [r for r in results if isinstance(r, Problem) and r.stage == "build"]

    def omitted(what: str, message: str, board: str = "", scheme: str = "") -> Problem:
        return Problem(
            subject=Subject(
                scheme=scheme or plan.all_schemes[0].name,
                impl="",
                conditions=Conditions(origin=None, board=board or (chips or boards)[0]),
            ),
            stage="plan",
            status="inconclusive",
            variant=what,
            message=message,
            reproduce=command,
        )

    if unbuilt and not verdicts:  # one cause, which all the omissions below would bury
        first, cause = unbuilt[0].subject, unbuilt[0].message.partition("\n")[0]
        board = first.conditions.board
        message = f'nothing was checked on board "{board}": {cause}'
        yield omitted("board", message, board, first.scheme)
        return
    # A scheme or an implementation that the user chose need not suit every board of the bench.
    for board in dict.fromkeys(plan.boards or (() if plan.schemes or plan.impls else chips)):
        if not any(subject.conditions.board == board for subject in subjects):
            yield omitted("board", f'nothing was checked on board "{board}"', board=board)
    for scheme in dict.fromkeys(plan.schemes):
        offered = {impl for name in chips for impl in lab.bench.board(name).impls(scheme)}
        for_a_chip = bool(offered.intersection(plan.impls or offered))
        if not any(
            subject.scheme == scheme.name and (subject.conditions.core or not for_a_chip)
            for subject in subjects
        ):
            where = "microcontroller" if for_a_chip else "board"
            yield omitted("scheme", f"{scheme.name} was checked on no {where}", scheme=scheme.name)
    for impl in plan.impls:
        if not any(subject.impl == impl for subject in subjects):
            yield omitted(f"impl {impl}", f'nothing was checked of the implementation "{impl}"')
    for check in plan.checks if every_check else ():
        if not any(result.kind == check for result in verdicts):
            yield omitted(f"check {check}", f'the check "{check}" gave no verdict on any board')
    if lab.require_measured and not any(s.conditions.origin == "measured" for s in subjects):
        yield omitted("measured", "--require measured is set, but nothing ran on a real board")
