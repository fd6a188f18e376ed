"""Runs a plan's checks. A new check is one entry in CHECKS."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby

from hopelab.errors import BenchError, InputError
from hopelab.hil.checks.benchmark import check_benchmark
from hopelab.hil.checks.constant_time.check import check_constant_time
from hopelab.hil.checks.coprocessor import benchmark as coprocessor_benchmark
from hopelab.hil.checks.coprocessor import tamper as coprocessor_tamper
from hopelab.hil.checks.coprocessor import timing as coprocessor_timing
from hopelab.hil.checks.coprocessor.lock import check_lock
from hopelab.hil.checks.interop import check_interop
from hopelab.hil.checks.kat.check import check_known_answers
from hopelab.hil.checks.memory.check import check_memory
from hopelab.hil.checks.power.check import check_power
from hopelab.hil.checks.randomness import check_randomness
from hopelab.hil.checks.signatures import check_signatures
from hopelab.hil.checks.tamper import check_tampering
from hopelab.hil.checks.timing.check import check_timing
from hopelab.hil.lab import Endpoint, Lab
from hopelab.hil.placement import Placed, place, require_impls
from hopelab.hil.plan import Plan, Suite
from hopelab.hil.secrets.marks import check_marks
from hopelab.hil.side_by_side import Task, in_order
from hopelab.hil.spelling import suggest
from hopelab.results import published
from hopelab.results.records import Result
from hopelab.schemes.kinds import ENCRYPTION, KEM, SIGNATURE, Kind
from hopelab.schemes.scheme import Scheme

# The checks of one image, in the order that they run.
CHECKS: dict[str, Callable[[Lab, Endpoint, Plan], Iterator[Result]]] = {
    "kat": check_known_answers,
    "tamper": check_tampering,
    "randomness": check_randomness,
    "memory": check_memory,
    "benchmark": check_benchmark,
    "ct": check_constant_time,
    "timing": check_timing,
    "tvla": check_power,
}
# A coprocessor has no instructions to track and no randomness of its own.
_OF_A_COPROCESSOR = {name: CHECKS[name] for name in ("kat", "tvla")} | {
    "tamper": coprocessor_tamper.check_tampering,
    "memory": check_lock,
    "benchmark": coprocessor_benchmark.check_benchmark,
    "timing": coprocessor_timing.check_timing,
}
# The checks between two images, for each kind of scheme.
PAIR_CHECKS: dict[Kind, tuple[str, Callable[[Lab, list[Endpoint], Suite], Iterator[Result]]]] = {
    KEM: ("interop", check_interop),
    SIGNATURE: ("signature", check_signatures),
    ENCRYPTION: ("interop", check_interop),
}
_ON_SPARE_BOARDS = ("kat", "benchmark")
_BY_THE_CLOCK = ("benchmark", "timing")  # on the host, which counts no cycles


def validate(lab: Lab, plan: Plan) -> None:
    """Refuse a mistyped plan before anything runs."""
    schemes = plan.all_schemes
    checks = [*CHECKS, *dict(PAIR_CHECKS.values())]
    operations = list(dict.fromkeys(op for scheme in schemes for op in scheme.operations))
    for what, named, known in (
        ("check", plan.checks, checks),
        ("operation", plan.operations, operations),
    ):
        if unknown := [name for name in named if name not in known]:
            raise InputError(
                f'there is no {what} "{unknown[0]}" here; {suggest(unknown[0], known)}'
            )
    names = [scheme.name for scheme in schemes]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(
            f"two of the schemes are called {twice[0]}, so their results cannot be told apart\n"
            "  check them in separate runs, and use hopelab compare"
        )
    boards = plan.boards or lab.bench.default_boards()
    if not boards:
        raise InputError(f"every board in {lab.bench.path} is on_demand; name one with --board")
    if lab.require_measured and all(lab.bench.board(name).is_host for name in boards):
        raise BenchError("--require measured is set, but the host is the only board")
    require_impls(lab.bench, schemes, plan.boards, plan.impls, are_named=bool(plan.schemes))
    check_marks(schemes, lab.bench, lab.marks_file)
    if lab.reference and all(scheme.model for scheme in schemes):
        raise InputError(
            "--reference judges a scheme folder; the model judges the built-in schemes"
        )
    for scheme in schemes if lab.reference else ():
        lab.judge(scheme)  # raises if the reference is another scheme


def run_plan(lab: Lab, plan: Plan) -> Iterator[Result]:
    tasks = [task for scheme in plan.all_schemes for task in _tasks(lab, scheme, plan.of(scheme))]
    return in_order(lab, tasks, plan.jobs)


def _tasks(lab: Lab, scheme: Scheme, plan: Plan) -> Iterator[Task]:
    placed = _place(lab, scheme, plan, plan.boards)
    if placed.left_out:
        yield Task((), lambda _: iter(placed.left_out))
    for endpoint in placed.endpoints:
        yield from _image_tasks(lab, endpoint, plan, list(CHECKS))
    for endpoint in _spare_endpoints(lab, scheme, plan, placed.endpoints):
        yield from _image_tasks(lab, endpoint, plan, _ON_SPARE_BOARDS)
    name, check_pairs = PAIR_CHECKS[scheme.kind]
    if plan.wants(name) and placed.endpoints:
        ends = placed.endpoints + placed.peers
        yield Task(ends, lambda lab: check_pairs(lab, ends, plan.suite))


def _image_tasks(lab: Lab, endpoint: Endpoint, plan: Plan, names: Sequence[str]) -> Iterator[Task]:
    on_host = lab.bench.board(endpoint.board).is_host
    wanted = filter(plan.wants, names)
    for by_the_clock, some in groupby(wanted, lambda name: on_host and name in _BY_THE_CLOCK):
        checks = partial(_check_image, endpoint=endpoint, plan=plan, names=list(some))
        yield Task([endpoint], checks, by_the_clock)


def _place(lab: Lab, scheme: Scheme, plan: Plan, boards: Sequence[str]) -> Placed:
    return place(lab, scheme, boards, plan.impls, every_impl=plan.every_impl, suite=plan.suite)


def _check_image(
    lab: Lab, endpoint: Endpoint, plan: Plan, names: Sequence[str]
) -> Iterator[Result]:
    checks = _OF_A_COPROCESSOR if lab.bench.board(endpoint.board).is_coprocessor else CHECKS
    for name in filter(checks.__contains__, names):
        yield from checks[name](lab, endpoint, plan)


def _spare_endpoints(
    lab: Lab, scheme: Scheme, plan: Plan, placed: Sequence[Endpoint]
) -> Iterator[Endpoint]:
    """Boards on demand join a thorough suite, or to give a ratio to a published figure."""
    if plan.boards or plan.vectors:
        return
    for name, board in lab.bench.boards.items():
        if not board.on_demand or not board.facts or not scheme.impls(board.platform):
            continue
        for endpoint in _place(lab, scheme, plan, [name]).endpoints:
            record = published.publication(scheme.name, endpoint.impl, board.platform)
            for_a_ratio = record and record.board == name and endpoint.implementation.is_tuned
            thorough = plan.suite.thorough and lab.bench.joins_thorough_suite(name)
            if endpoint not in placed and (thorough or for_a_ratio):
                yield endpoint
