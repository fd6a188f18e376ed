"""Signs on one board and verifies on another, which must also reject each forgery."""

from collections.abc import Iterator, Sequence
from itertools import cycle

from hopelab.hil.checks.pairs import pairs, play_rounds
from hopelab.hil.checks.tamper.signature import message_in
from hopelab.hil.checks.tamper.sweep import usable_bits
from hopelab.hil.device import Outcome
from hopelab.hil.judge import ONLY_AGREEMENT, mismatches
from hopelab.hil.lab import Endpoint, Lab
from hopelab.hil.plan import Suite
from hopelab.hil.secrets.marks import UnusedBits
from hopelab.results import wording
from hopelab.results.records import Mismatch, Result, Signatures, Spread
from hopelab.results.requests import InteropRequest

# Round by round: a usual length, one that ends inside a word, a long one, and none at all.
_MESSAGE_BYTES = (32, 59, 1000, 0)


def check_signatures(lab: Lab, endpoints: Sequence[Endpoint], suite: Suite) -> Iterator[Result]:
    unused = lab.marks(endpoints[0].scheme).unused_in("signature")
    for signer, verifier, rounds in pairs(endpoints, suite):
        ends = [signer, verifier]
        repeat = lab.request(InteropRequest, ends, rounds=rounds)
        check = _Signing(lab, signer, verifier, unused).run(rounds)
        yield from lab.attempt("signature", ends, repeat, check)


class _Signing:
    def __init__(
        self, lab: Lab, signer: Endpoint, verifier: Endpoint, unused: Sequence[UnusedBits]
    ) -> None:
        self._unused = unused
        self._lab, self._signer, self._verifier = lab, signer, verifier
        self._scheme = signer.scheme
        self._random = lab.random("signature", signer, verifier)
        self._mismatches: list[Mismatch] = []
        self._complaints: list[str] = []
        self._signing_cycles: list[int] = []
        self._rejected = self._tried = self._accepted = 0

    def run(self, rounds: int) -> Iterator[Result]:
        self._lab.progress(f"{self._signer} with {self._verifier.board}: {rounds} signatures")
        other_pk = self._on_signer("another key", "keypair", own=True).outputs["pk"]
        sizes = cycle(_MESSAGE_BYTES)
        yield from play_rounds(
            rounds,
            lambda case, own: self._round(case, self._random.randbytes(next(sizes)), own, other_pk),
            lambda: len(self._complaints),
            lambda done, own_rounds: self._result(done, own_rounds),
        )

    def _result(self, done: int, own_rounds: int) -> Signatures:
        lab, ends = self._lab, (self._signer, self._verifier)
        judge = lab.judge(self._scheme)
        kind = judge.kind_for(*(lab.bench.board(e.board).platform for e in ends))
        subject, spread, notes = lab.subject(self._signer), None, []
        if self._signing_cycles:
            spread = Spread.of(self._signing_cycles)
            unit = wording.time_unit(subject.conditions.origin)
            notes += [
                f"signing took {spread.min:,} to {spread.max:,} {unit}, mean {spread.mean:,.0f}"
            ]
        notes += [ONLY_AGREEMENT] if kind == "agreement" else []
        notes = [*(self._complaints[:2] or notes), judge.recognition.note]
        return Signatures(
            subject=subject,
            peer=lab.subject(self._verifier),
            status=judge.status(is_wrong=bool(self._complaints)),
            rounds=done,
            own_randomness_rounds=own_rounds,
            judge=kind,
            recognised=judge.recognised,
            mismatches=tuple(self._mismatches),
            valid_rejected=self._rejected,
            forgeries_tried=self._tried,
            forgeries_accepted=self._accepted,
            signing_cycles=spread,
            message="; ".join(filter(None, notes)),
            seed=lab.seed,
        )

    def _round(self, case: str, message: bytes, own: bool, other_pk: bytes) -> None:
        keys = self._on_signer(case, "keypair", own).outputs
        signed = self._on_signer(case, "sign", own, sk=keys["sk"], message=message)
        self._signing_cycles.append(signed.cycles)
        pk, sm, verifier = keys["pk"], signed.outputs["sm"], self._verifier

        opened = self._lab.run(verifier, "verify", pk=pk, sm=sm)
        if opened.returned:
            self._rejected += 1
            self._complaints.append(f"{case}: {verifier.board} rejected a true signature")
        else:
            self._compare(case, verifier, {"message": message}, opened)
        judge = self._lab.judge(self._scheme)
        # The bytes cannot be foretold, but the judge can still say whether they are a signature.
        if own and judge.oracle and not judge.expected("verify", {"pk": pk, "sm": sm}):
            self._complaints.append(f"{case}: the judge rejects {self._signer.board}'s signature")

        if pk == other_pk:
            self._complaints.append(f"{case}: {self._signer.board} made the same key twice")
            return
        for what, key, forged in self._forgeries(pk, other_pk, sm, message):
            self._tried += 1
            if self._lab.run(verifier, "verify", pk=key, sm=forged).returned == 0:
                self._accepted += 1
                self._complaints.append(f"{case}: {verifier.board} accepted a forgery, {what}")

    def _forgeries(
        self, pk: bytes, other_pk: bytes, sm: bytes, message: bytes
    ) -> Iterator[tuple[str, bytes, bytes]]:
        yield "under another key", other_pk, sm
        yield "cut short by a byte", pk, sm[:-1]
        held = message_in(sm, message) if message else slice(0, 0)
        usable = usable_bits(len(sm) - len(sm[held]), self._unused)
        usable = usable[: held.start] + b"\xff" * len(sm[held]) + usable[held.start :]
        in_message = range(len(sm))[held]
        in_signature = [at for at in range(len(sm)) if at not in in_message and usable[at]]
        for part, offsets in (("message", in_message), ("signature", in_signature)):
            if offsets:
                offset, forged = self._random.choice(offsets), bytearray(sm)
                forged[offset] ^= self._random.choice(
                    [1 << i for i in range(8) if usable[offset] >> i & 1]
                )
                yield f"with a bit of the {part} flipped, at byte {offset}", pk, bytes(forged)

    def _on_signer(self, case: str, operation: str, own: bool, **inputs: bytes) -> Outcome:
        if own:
            return self._lab.run(self._signer, operation, **inputs)
        inputs["coins"] = self._random.randbytes(self._scheme.coin_bytes[operation])
        outcome = self._lab.run(self._signer, operation, **inputs)
        expected = self._lab.judge(self._scheme).expected(operation, inputs)
        self._compare(case, self._signer, expected, outcome)
        return outcome

    def _compare(self, case: str, by: Endpoint, expected: dict[str, bytes], got: Outcome) -> None:
        wrong = mismatches(case, by.board, expected, got.outputs)
        self._mismatches += wrong
        self._complaints += [mismatch.label for mismatch in wrong]
