"""The check `tamper`: a changed ciphertext, signature, message or public key must be rejected."""

from collections.abc import Iterator

from hopelab.hil.checks.tamper.ciphertext import tamper_with_ciphertext
from hopelab.hil.checks.tamper.signature import tamper_with_signature
from hopelab.hil.lab import Endpoint, Lab
from hopelab.hil.plan import Plan
from hopelab.hil.subjects.specimen import specimen_of
from hopelab.results.records import Result, Tamper
from hopelab.results.requests import RunRequest
from hopelab.results.wording import byte_ranges
from hopelab.schemes.kinds import ENCRYPTION, KEM, SIGNATURE

BUDGET_CYCLES = 6_000_000_000  # for one image

_TAMPERERS = {
    KEM: tamper_with_ciphertext,
    SIGNATURE: tamper_with_signature,
    ENCRYPTION: tamper_with_ciphertext,
}


def check_tampering(lab: Lab, endpoint: Endpoint, plan: Plan) -> Iterator[Result]:
    scheme = endpoint.scheme
    if "ct" not in scheme.sizes or scheme.cca or not scheme.model:
        repeat = lab.request(RunRequest, [endpoint], checks="tamper")
        yield from lab.attempt("tamper", [endpoint], repeat, _check(lab, endpoint, plan))


def _check(lab: Lab, endpoint: Endpoint, plan: Plan) -> Iterator[Result]:
    specimen, kind = specimen_of(lab, endpoint), endpoint.scheme.kind
    if kind.sent == "ct" and specimen.why_not_cca:
        message = f"changed ciphertexts were not tried: {specimen.why_not_cca}"
        yield Tamper(subject=specimen.subject, status="not-measured", message=message)
        return
    lab.progress(f"{endpoint}: tampering")
    budget = plan.suite.tamper_share * BUDGET_CYCLES
    report = _TAMPERERS[kind](specimen, lab.random("tamper", endpoint), budget)
    unused = [
        f"marks leave out bits of {byte_ranges([mark.bytes])} of {mark.part}: {mark.reason}"
        for mark in specimen.marks.unused
    ]
    yield Tamper(
        subject=specimen.subject,
        status=report.status,
        parts=tuple(report.parts),
        faults=tuple(report.faults),
        message="; ".join([*report.doubts, *report.notes, *unused]),
        seed=lab.seed,
    )
