"""Key exchanges or messages between two boards, with every byte held against the judge."""

from collections.abc import Iterator, Mapping, Sequence

from hopelab.hil.checks.pairs import pairs, play_rounds
from hopelab.hil.judge import ONLY_AGREEMENT, mismatches
from hopelab.hil.lab import Endpoint, Lab
from hopelab.hil.plan import Suite
from hopelab.results.records import Interop, Mismatch, Result
from hopelab.results.requests import InteropRequest
from hopelab.schemes.kinds import ENCRYPTION, NOUNS, Values
from hopelab.schemes.model import Audit, Model, Seen


def check_interop(lab: Lab, endpoints: Sequence[Endpoint], suite: Suite) -> Iterator[Result]:
    audits = {e: e.scheme.model.new_audit() if e.scheme.model else None for e in endpoints}
    sent = Seen()
    for server, client, rounds in pairs(endpoints, suite):
        repeat = lab.request(InteropRequest, [server, client], rounds=rounds)
        of_its_kind = _Messages if server.scheme.kind == ENCRYPTION else _Exchanges
        exchanges = of_its_kind(lab, server, client, audits, sent)
        yield from lab.attempt("interop", [server, client], repeat, exchanges.run(rounds))


class _Exchanges:
    """The server makes the key pair and decapsulates; the client encapsulates."""

    def __init__(
        self,
        lab: Lab,
        server: Endpoint,
        client: Endpoint,
        audits: Mapping[Endpoint, Audit | None],
        sent: Seen,
    ) -> None:
        self._lab, self._server, self._client = lab, server, client
        self._scheme = server.scheme
        self._audits = audits
        self._sent = sent  # what boards made up, over all pairs
        self._random = lab.random("interop", server, client)
        self._mismatches: list[Mismatch] = []
        self._complaints: list[str] = []
        self._notes: list[str] = []

    def run(self, rounds: int) -> Iterator[Result]:
        self._lab.progress(
            f"{self._server} with {self._client.board} {self._client.impl}: {rounds} rounds"
        )
        yield from play_rounds(
            rounds,
            self._round,
            self._faults,
            lambda done, own_rounds: self._result(done, own_rounds),
        )

    def _faults(self) -> int:
        return len(self._mismatches) + len(self._complaints)

    def _result(self, done: int, own_rounds: int) -> Interop:
        lab, ends = self._lab, (self._server, self._client)
        judge = lab.judge(self._scheme)
        kind = judge.kind_for(*(lab.bench.board(e.board).platform for e in ends))
        wrong = [mismatch.label for mismatch in self._mismatches[:1]] + self._complaints[:1]
        notes = wrong or [ONLY_AGREEMENT] * (kind == "agreement")
        return Interop(
            subject=lab.subject(self._server),
            peer=lab.subject(self._client),
            status=judge.status(is_wrong=bool(wrong)),
            rounds=done,
            own_randomness_rounds=own_rounds,
            judge=kind,
            recognised=judge.recognised,
            mismatches=tuple(self._mismatches),
            message="; ".join(filter(None, (*notes, *self._notes, judge.recognition.note))),
            seed=lab.seed,
        )

    def _round(self, case: str, own: bool) -> None:
        server, client, judge = self._server, self._client, self._lab.judge(self._scheme)
        keys = self._keys(case, own)
        reply, judged = self._step(case, client, "encaps", own, {"pk": keys["pk"]})
        received = {"sk": keys["sk"], "ct": reply["ct"]}
        if not judged:
            self._audit_reply(case, keys["pk"], reply)
            if not self._mismatches and not self._complaints:  # else the key is to blame
                self._compare(case, client, judge.expected("decaps", received), reply)
        final, _ = self._step(case, server, "decaps", own, received)
        if not self._mismatches:
            self._compare(f"{case}, against {client.board}", server, {"ss": reply["ss"]}, final)

    def _keys(self, case: str, own: bool) -> Values:
        maker = next((e for e in (self._server, self._client) if e.implementation.makes_keys), None)
        if maker is None:
            coins = self._random.randbytes(self._scheme.coin_bytes["keypair"])
            return self._lab.judge(self._scheme).expected("keypair", {"coins": coins})
        keys, judged = self._step(case, maker, "keypair", own, {})
        if not judged:
            self._audit_keys(case, maker, keys["pk"], keys["sk"])
        return keys

    def _step(
        self, case: str, endpoint: Endpoint, operation: str, own: bool, inputs: dict[str, bytes]
    ) -> tuple[dict[str, bytes], bool]:
        """Return the outputs, and whether given inputs decide them, so that they were judged."""
        if size := self._scheme.coin_bytes.get(operation):
            coins = self._random.randbytes(size)
            if own or endpoint.implementation.chip_noise:
                return self._honest(case, endpoint, operation, inputs), False
            inputs = inputs | {"coins": coins}
        outputs = self._honest(case, endpoint, operation, inputs)
        expected = self._lab.judge(self._scheme).expected(operation, inputs)
        self._compare(case, endpoint, expected, outputs)
        if (model := self._scheme.model) and outputs.get("pk") != expected.get("pk"):
            version = model.other_version(inputs["coins"], outputs["pk"])
            self._complaints += [f"{endpoint.board} runs {version}"] if version else []
        return outputs, True

    def _honest(self, case: str, endpoint: Endpoint, operation: str, inputs: Values) -> Values:
        outcome = self._lab.run(endpoint, operation, **inputs)
        if outcome.returned:
            what = NOUNS["ct" if "ct" in inputs else "pk"]
            self._complaints.append(f"{case}: {endpoint.board} rejected a true {what}")
        return outcome.outputs

    def _compare(
        self, case: str, by: Endpoint, expected: Mapping[str, bytes], actual: Mapping[str, bytes]
    ) -> None:
        self._mismatches += mismatches(case, by.board, expected, actual)

    def _audit_keys(self, case: str, maker: Endpoint, pk: bytes, sk: bytes) -> None:
        complaint = "its public key came twice" if self._sent.again(pk) else None
        if not complaint and (audit := self._audits[maker]):
            complaint = audit.keys(pk, sk)
        self._complain(case, maker, complaint)

    def _audit_reply(self, case: str, pk: bytes, reply: dict[str, bytes]) -> None:
        """Under one key, only fresh randomness can make a second reply differ."""
        second = self._lab.run(self._client, "encaps", pk=pk).outputs
        complaint = None
        if second["ct"] == reply["ct"]:
            complaint = "it made the same ciphertext twice"
        elif second["ss"] == reply["ss"]:
            complaint = "it made the same shared secret twice"
        elif audit := self._audits[self._client]:
            complaint = audit.ciphertexts(pk, reply["ct"], second["ct"])
        self._complain(case, self._client, complaint)

    def _complain(self, case: str, by: Endpoint, complaint: str | None) -> None:
        if complaint:
            self._complaints.append(f"{case}: from {by.board}'s own randomness, {complaint}")


class _Messages(_Exchanges):
    """The client encrypts a message under the server's key, and the server decrypts it.

    If the server makes no keys, the client does; if neither does, the judge.
    """

    _has_been_excused = False

    def _round(self, case: str, own: bool) -> None:
        server, client, faults = self._server, self._client, self._faults()
        keys = self._keys(case, own)
        if self._faults() > faults:  # the judge may refuse such a key
            return
        message = self._random.randbytes(self._scheme.sizes["message"])
        sent = {"pk": keys["pk"], "message": message}
        reply, judged = self._step(case, client, "encrypt", own, sent)
        if not judged:
            self._audit_ciphertext(case, sent, reply["ct"])
        if self._faults() > faults:
            return
        received = {"sk": keys["sk"], "ct": reply["ct"]}
        model = self._lab.judge(self._scheme).oracle
        if isinstance(model, Model) and model.may_fail_to_decrypt:
            right = model.outputs("decrypt", received)
            if right != {"message": message}:
                self._fail_alike(case, received, right)
                if not judged:
                    self._excuse(case, model, sent, keys["sk"])
                return
        final = self._honest(case, server, "decrypt", received)
        self._compare(f"{case}, against {client.board}", server, {"message": message}, final)

    def _fail_alike(self, case: str, received: Values, right: Values) -> None:
        outcome = self._lab.run(self._server, "decrypt", **received)
        if bool(outcome.returned) == bool(right):
            did = "rejected what the model accepts" if right else "accepted what the model rejects"
            self._complaints.append(f"{case}: {self._server.board} {did}")
        self._compare(case, self._server, right, outcome.outputs)
        self._notes.append(f"{case} did not decrypt, in the model either")

    def _excuse(self, case: str, model: Model, sent: Values, sk: bytes) -> None:
        """With unknown coins, the ciphertext may be to blame. Chance does not strike twice."""
        again = {"sk": sk, "ct": self._honest(case, self._client, "encrypt", sent)["ct"]}
        if self._has_been_excused or model.outputs("decrypt", again) != {
            "message": sent["message"]
        }:
            self._complain(case, self._client, "its ciphertexts do not decrypt")
        self._has_been_excused = True

    def _audit_ciphertext(self, case: str, sent: Values, ct: bytes) -> None:
        """For one key and message, only fresh randomness can make a second ciphertext differ."""
        second = self._honest(case, self._client, "encrypt", sent)["ct"]
        complaint = "it made the same ciphertext twice" if second == ct else None
        if not complaint and (audit := self._audits[self._client]):
            complaint = audit.ciphertexts(sent["pk"], ct, second)
        self._complain(case, self._client, complaint)
