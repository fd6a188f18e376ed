"""The memory check of one image: under the sanitiser, or on the host between guard bytes."""

from collections.abc import Iterable, Iterator, Sequence

from hopelab.errors import FirmwareError
from hopelab.hil.checks.memory.cases import Case, NoResult, Rounds
from hopelab.hil.checks.memory.examiner import Examiner
from hopelab.hil.checks.memory.sanitised import SanitisedImage
from hopelab.hil.lab import Endpoint, Lab, emulated_subject
from hopelab.hil.plan import Plan
from hopelab.hil.target import Declined
from hopelab.results.records import Memory, MemoryFinding, Result
from hopelab.results.requests import RunRequest
from hopelab.schemes.kinds import Operation, Values

_MOST_ROUNDS = 16
_CYCLES_FOR_ROUNDS = 100_000_000  # no further round starts once the check has run this many
_MOST_FINDINGS = 50


def check_memory(lab: Lab, endpoint: Endpoint, plan: Plan) -> Iterator[Result]:
    chosen, thorough = plan.operations_of(endpoint.scheme, endpoint.impl), plan.suite.thorough
    if not chosen:
        return
    repeat = lab.request(
        RunRequest,
        [endpoint],
        checks="memory",
        suite="nightly" if thorough else "quick",
        operations=chosen if plan.operations else (),
    )
    if lab.bench.board(endpoint.board).facts:
        check = _sanitise(lab, endpoint, chosen, thorough)
    else:
        check = _guard(lab, endpoint, chosen)
    yield from lab.attempt("memory", [endpoint], repeat, check)


def _sanitise(
    lab: Lab, endpoint: Endpoint, operations: Sequence[Operation], thorough: bool
) -> Iterator[Memory]:
    """A real board's image runs in the emulator too."""
    scheme = endpoint.scheme
    lab.progress(f"{endpoint}: memory and calling convention")
    alignment = lab.marks(scheme).alignment
    image = lab.bench.build(endpoint.board, scheme, endpoint.impl)
    limit = lab.bench.cycle_limit(endpoint.board, image)
    sanitised = SanitisedImage(image, lab.bench.sources, lab.seed, limit)
    examiner = Examiner(sanitised, alignment, operations)
    rounds = Rounds(scheme, lab.random("memory"), examiner.run)
    stopped = ""
    try:
        rounds.first()
        for number in range(2, _MOST_ROUNDS + 1) if thorough or scheme.folder else ():
            if examiner.findings or examiner.cycles > _CYCLES_FOR_ROUNDS:
                break
            rounds.another(number)
    except NoResult as error:
        stopped = f"it went no further: {error}"
    examiner.replay()
    yield Memory(
        subject=emulated_subject(endpoint.board, image),
        status="failed" if examiner.findings or stopped else "passed",
        message=stopped,
        seed=lab.seed,
        method="sanitiser",
        operations=tuple(operations),
        calls=sanitised.calls,
        alignment=alignment if scheme.alignment == 1 else None,
        findings=_distinct(examiner.findings),
        notes=_distinct(examiner.notes),
    )


def _guard(lab: Lab, endpoint: Endpoint, operations: Sequence[Operation]) -> Iterator[Memory]:
    """The firmware looks at its guard bytes after every run. This leads it down each path."""
    scheme, cases = endpoint.scheme, []

    def run(case: Case) -> Values | None:
        if not (case.is_valid or case.operation in operations):
            return None
        cases.append(case)
        coins = case.coins[: scheme.drawn_bytes(case.operation, endpoint.impl)]
        try:
            outcome = lab.run(endpoint, case.operation, coins or None, **case.inputs)
        except Declined:
            return None
        return None if outcome.returned else outcome.outputs

    lab.target(endpoint)  # an image that does not build is no finding
    message = ""
    try:
        Rounds(scheme, lab.random("memory"), run).first()
    except NoResult as error:
        message = str(error)
    except FirmwareError as error:
        message = f"{error}\ncase: {cases[-1].name}"
    yield Memory(
        subject=lab.subject(endpoint),
        status="failed" if message else "passed",
        message=message,
        seed=lab.seed,
        method="guard-bytes",
        operations=tuple(operations),
        calls=len(cases),
    )


def _distinct(findings: Iterable[MemoryFinding]) -> tuple[MemoryFinding, ...]:
    """Each fault with the first case that showed it."""
    first: dict[object, MemoryFinding] = {}
    for found in findings:
        first.setdefault((found.kind, found.operation, found.buffer, found.label), found)
    return tuple(first.values())[:_MOST_FINDINGS]
