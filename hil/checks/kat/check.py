"""Known answers: every output byte of a board against a file, or against the judge."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain

from hopelab.errors import BenchError, InputError
from hopelab.hil.checks.kat.replay import with_coins
from hopelab.hil.checks.kat.selection import runnable
from hopelab.hil.judge import ONLY_AGREEMENT, Judge, mismatches, unless_refused
from hopelab.hil.lab import Endpoint, Lab, in_case
from hopelab.hil.plan import Plan
from hopelab.hil.vectors import nist_records
from hopelab.hil.vectors.built_in import edge_questions, fixed_coins
from hopelab.hil.vectors.files import VectorFile
from hopelab.hil.vectors.vector import Vector
from hopelab.results.records import KnownAnswers, Mismatch, Problem, Result, Status
from hopelab.results.requests import KatRequest
from hopelab.results.wording import count
from hopelab.schemes.kinds import ENCRYPTION, Operation, Values
from hopelab.schemes.model import fixed_bytes
from hopelab.schemes.scheme import Scheme

_PLAIN_EXCHANGES = 2
_MOST_MISMATCHES = 20  # kept in the result


def check_known_answers(lab: Lab, endpoint: Endpoint, plan: Plan) -> Iterator[Result]:
    if not endpoint.implementation.chip_noise:
        file = plan.vectors
        repeat = lab.request(KatRequest, [endpoint], file=file and file.path, seed=None)
        yield from lab.attempt("kat", [endpoint], repeat, _check(lab, endpoint, file))


def _check(lab: Lab, endpoint: Endpoint, file: VectorFile | None) -> Iterator[Result]:
    scheme, skipped, judge = endpoint.scheme, Counter[str](), None
    if file:
        batches, skipped = runnable(lab, endpoint, file)
    else:
        judge = lab.judge(scheme)
        if judge.kind_for(lab.bench.board(endpoint.board).platform) == "agreement":
            lab.device(endpoint)
            notes = [f"there are no known answers, so {ONLY_AGREEMENT}", judge.recognition.note]
            yield Problem(
                subject=lab.subject(endpoint),
                stage="kat",
                status="inconclusive" if judge.recognition.is_doubtful else "not-measured",
                message="; ".join(filter(None, notes)),
            )
            return
        batches = {endpoint: _built_in_cases(scheme, judge)}

    offered = scheme.operations_in(endpoint.impl)
    kept = {at: [c for c in cases if c.operation in offered] for at, cases in batches.items()}
    if file and any(batches.values()) and not any(kept.values()):
        raise InputError(f'{file.path} has only key pairs, and board "{endpoint.board}" makes none')
    batches = kept
    names = {case.name for cases in batches.values() for case in cases}
    lab.progress(f"{endpoint}: {len(names):,} known answers")
    lab.device(endpoint)
    wrong: list[Mismatch] = []
    verdicts: list[str] = []
    done: dict[str, Vector] = {}  # one test of a file may take two operations
    lost = None
    try:
        for image, case in with_coins(lab, batches):
            if file and (version := _version_of(scheme, case)):
                raise InputError(
                    f"{file.path} is for {version}, not for {scheme.name}: see {case.name}"
                )
            outputs = _outputs(lab, image, case)
            if case.is_valid is (outputs is None):
                did = "rejected a valid" if case.is_valid else "accepted an invalid"
                verdicts.append(f"{case.name}: {case.operation} on {endpoint.board} {did} input")
            elif outputs is not None:
                wrong += mismatches(case.name, endpoint.board, case.outputs, outputs)
            done[case.name] = case
    except BenchError as error:
        lost = error

    notes = [f"{count(len(wrong), 'wrong output')}; {wrong[0].label}"] if wrong else []
    notes += [f"{count(len(verdicts), 'wrong verdict')}; {verdicts[0]}"] if verdicts else []
    notes += ["no output was wrong"] if verdicts and not wrong else []
    status: Status = "failed" if notes else "passed"
    if judge:
        status = judge.status(is_wrong=bool(notes))
        notes.append(judge.recognition.note)
    elif status == "passed" and file and skipped and not (done and file.cases[0].standard):
        status = "inconclusive"  # ACVP and Wycheproof hold more than any one folder can run
        notes.append(f"{skipped.total():,} cases were not run")
    if status == "failed" or not lost:  # a wrong byte stays wrong, whatever became of the board
        yield KnownAnswers(
            subject=lab.subject(endpoint),
            status=status,
            variant=file.path.name[:200] if file else "",
            cases=len(done),
            mismatches=tuple(wrong[:_MOST_MISMATCHES]),
            wrong_verdicts=tuple(verdicts[:_MOST_MISMATCHES]),
            rejections=sum(case.is_valid is False for case in done.values()),
            skipped=skipped,
            recognised=judge.recognised if judge else None,
            message="; ".join(filter(None, notes)),
        )
    if lost:
        raise lost


def _outputs(lab: Lab, endpoint: Endpoint, case: Vector) -> Values | None:
    """None is a refusal, where the case allows one or asks for a verdict."""
    run = partial(lab.run, endpoint, case.operation, **case.inputs)
    with in_case(case.name):
        return (
            unless_refused(run) if case.may_refuse or case.is_valid is not None else run().outputs
        )


def _version_of(scheme: Scheme, case: Vector) -> str | None:
    if case.operation != "keypair" or not scheme.model:
        return None
    return scheme.model.other_version(case.inputs["coins"], case.outputs["pk"])


def _built_in_cases(scheme: Scheme, judge: Judge) -> list[Vector]:
    cases: list[Vector] = []
    standard = judge.recognition.standard

    def answer(name: str, operation: Operation, inputs: Values, is_edge: bool = False) -> Values:
        case = f'{operation} "{name}"'
        with in_case(case):
            expected = judge.expected(operation, inputs, may_refuse=is_edge)
        may_refuse, is_valid = is_edge and scheme.may_refuse, None
        # FIPS 203 lets the caller check a key, so only a verifier must refuse what is invalid.
        if standard and (expected or operation == "verify"):
            is_valid = bool(expected)
        # Another build may check a public key otherwise, but must decrypt the same ciphertexts.
        if scheme.kind == ENCRYPTION and judge.oracle:
            is_known = not is_edge or operation == "decrypt" or judge.kind == "model"
            is_valid = bool(expected) if is_known else None
        cases.append(
            Vector(case, operation, inputs, expected, may_refuse=may_refuse, is_valid=is_valid)
        )
        return expected

    def plain(number: int, operation: Operation, inputs: Values) -> Values:
        coins = fixed_coins(scheme, operation, f"known {operation} {number}")
        return answer(f"plain {number}", operation, inputs | coins)

    for number in range(standard.exchanges if standard else _PLAIN_EXCHANGES):
        message = fixed_bytes(f"message {number}", 32)
        honest = scheme.exchange(partial(plain, number), message=message)
    cases += nist_records.published_cases(scheme)
    own_edges = standard.edge_cases(honest) if standard else ()
    for question in chain(edge_questions(scheme, honest), own_edges):
        answer(*question, is_edge=True)
    return cases
