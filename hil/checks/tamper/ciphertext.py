"""A CCA scheme must reject every changed ciphertext: openly, or with its rejection secret."""

from random import Random

from hopelab.errors import FirmwareError
from hopelab.hil.checks.tamper.replay import Decrypted, Replay
from hopelab.hil.checks.tamper.report import Report
from hopelab.hil.checks.tamper.sweep import Attempt, sweep
from hopelab.hil.lab import in_case
from hopelab.hil.secrets.regions import public_copies
from hopelab.hil.subjects.emulated import EmulatedImage
from hopelab.hil.subjects.key_parts import LEAST_SECRET_BYTES, flipped, invalid_ciphertext
from hopelab.hil.subjects.specimen import Specimen
from hopelab.results.wording import byte_ranges
from hopelab.schemes.kinds import Values

_LONGEST_SEED_BYTES = 64
# Schemes that encrypt again repeat over half of encapsulation; NTRU and BIKE under a fifth.
_REENCRYPTS_SHARE = 1 / 3
_REJECTION_SHARE = 0.05  # of the budget, on top of it, for the answers to invalid ciphertexts
_CHUNK_BYTES = 8  # two random values share one with probability 2^-64


def tamper_with_ciphertext(specimen: Specimen, random: Random, budget: float) -> Report:
    report, honest, parts = Report(), specimen.honest, specimen.key_parts
    other_key = bytearray(specimen.exchange("other key")["sk"])
    for part in parts.public:
        other_key[part.start : part.stop] = honest["sk"][part.start : part.stop]
    with in_case("an invalid ciphertext"):
        is_explicit = _judge_rejection(
            specimen, bytes(other_key), random, _REJECTION_SHARE * budget, report
        )
    shows_rejection = is_explicit or bool(parts.rejection)

    attempt, ct = _replay(specimen, bytes(other_key), shows_rejection, report), honest["ct"]
    attempt = attempt or _under_keys_that_ignore_it(specimen)
    if attempt is None:
        values = _under_a_zero_key(specimen) or honest
        attempt, ct = _from_outside(specimen, values, is_explicit), values["ct"]
        report.notes.append(
            "the changes came before decryption, so some may have been rejected for breaking it"
        )
        if not shows_rejection and sum(map(len, parts.working)) > _LONGEST_SEED_BYTES:
            report.doubts.append("nothing shows whether a changed ciphertext was rejected")
    elif shows_rejection:  # in NTRU, which does not encrypt again, zeros are a valid ciphertext
        for name, byte in (("zeros", b"\0"), ("ones", b"\xff")):
            with in_case(f"a ciphertext of {name}"):
                if _from_outside(specimen, honest, is_explicit)(byte * len(ct)):
                    report.faults.append(f"it accepts a ciphertext of {name}")
    unused = specimen.marks.unused_in("ct")
    swept = sweep(specimen.image, "ciphertext", ct, attempt, random, budget, unused)
    report.parts.append(swept)
    if not shows_rejection and (report.faults or report.doubts or not swept.is_sound):
        report.notes.append(
            "if the scheme is not meant to be CCA, put cca = false first in its marks"
        )
    return report


def _judge_rejection(
    specimen: Specimen, other_key: bytes, random: Random, budget: float, report: Report
) -> bool:
    """Notes what is wrong with the answer to an invalid ciphertext. True if that is an error."""
    image, parts, sk = specimen.image, specimen.key_parts, specimen.honest["sk"]
    ct = invalid_ciphertext(specimen.honest["ct"])

    def answer(sk: bytes, ct: bytes) -> bytes | None:
        return image.run("decaps", sk=sk, ct=ct).outputs.get("ss")

    outcome = image.run(specimen.scheme.kind.receiver, sk=sk, ct=ct)
    if outcome.returned:
        report.notes.append("it rejects with a failure code")
        return True
    if "ss" not in outcome.outputs:  # a message has no other way to be rejected
        report.faults.append("an invalid ciphertext gives a message, and no failure code")
        return False
    ss = outcome.outputs["ss"]
    unused = specimen.marks.unused_in("ct")
    alike = sweep(
        image, "invalid ciphertext", ct, lambda c: answer(sk, c) == ss, random, budget, unused
    )
    if not alike.is_sound:
        where = byte_ranges(range(*ends) for ends in alike.accepted_ranges)
        how = f"in {where}" if alike.accepted_bytes else f"by {alike.accepted_patterns[0]}"
        report.faults.append(
            f"two invalid ciphertexts give the same shared secret if they differ {how}"
        )
    if parts.rejection:
        where = byte_ranges(parts.rejection)
        if not _differ_throughout(ss, answer(flipped(sk, parts.rejection), ct)):
            report.faults.append(f"only a part of a rejection depends on {where} of the key")
        if sum(map(len, parts.rejection)) < LEAST_SECRET_BYTES:
            report.faults.append(f"a rejection depends only on {where} of the key")
    elif idle := [part for part in parts.idle if len(part) >= LEAST_SECRET_BYTES]:
        report.faults.append(
            f"an invalid ciphertext gives no failure code, and a secret that does not depend on "
            f"{byte_ranges(idle)} of the key, which nothing else uses either"
        )
    elif not _differ_throughout(ss, answer(other_key, ct)):
        report.faults.append("an invalid ciphertext gives a secret that needs no secret key")
    else:
        is_seed = sum(map(len, parts.working)) <= _LONGEST_SEED_BYTES
        key = "the key is one seed, and " if is_seed else ""
        report.notes.append(f"{key}no rejection secret can be told apart")
    return False


def _replay(
    specimen: Specimen, other_key: bytes, shows_rejection: bool, report: Report
) -> Attempt | None:
    """NTRU and its like compare nothing, and need not: with them no change decrypts alike."""
    if not isinstance(image := specimen.image, EmulatedImage):
        return None
    decrypted = Decrypted.find(specimen, image, other_key)
    if decrypted is None or (shows_rejection and decrypted.repeated_share < _REENCRYPTS_SHARE):
        return None
    replay = Replay(specimen, image, decrypted)
    if replay.is_sound:
        return replay.is_accepted
    report.doubts.append("it encrypts again, but could not be paused just after decryption")
    return None


def _under_keys_that_ignore_it(specimen: Specimen) -> Attempt | None:
    """Where decryption cannot be paused, a model may know a key that undoes each change."""
    model, sk, ct = specimen.scheme.model, specimen.honest["sk"], specimen.honest["ct"]
    if not model or not model.key_that_ignores(sk, ct, ct):
        return None

    def is_accepted(changed: bytes) -> bool:
        key = model.key_that_ignores(sk, ct, changed) or sk
        return not specimen.image.run(specimen.scheme.kind.receiver, sk=key, ct=changed).returned

    return is_accepted


def _from_outside(specimen: Specimen, values: Values, is_explicit: bool) -> Attempt:
    """Some schemes hash the ciphertext, so another secret is not yet a rejection."""
    image, rejection = specimen.image, specimen.key_parts.rejection
    keys = [values["sk"], flipped(values["sk"], rejection)]

    def is_accepted(ct: bytes) -> bool:
        outcome = image.run(specimen.scheme.kind.receiver, sk=keys[0], ct=ct)
        if outcome.returned or "ss" not in outcome.outputs:
            return not outcome.returned
        ss = outcome.outputs["ss"]
        if not _differ_throughout(ss, values["ss"]):
            return True
        if not rejection:  # an idle part of the key may serve another way of rejecting
            return is_explicit and not specimen.key_parts.idle
        keys.reverse()  # the board holds this key already when the next change comes
        return not _differ_throughout(ss, image.run("decaps", sk=keys[0], ct=ct).outputs.get("ss"))

    return is_accepted


def _under_a_zero_key(specimen: Specimen) -> Values | None:
    """A lattice key of zeros ignores most of a ciphertext, so that changes there decrypt alike."""
    pk, sk, parts = specimen.honest["pk"], specimen.honest["sk"], specimen.key_parts
    zero_pk, zero_sk = bytes(len(pk)), bytearray(len(sk))
    copies = dict(zip(public_copies(pk), public_copies(zero_pk), strict=True))
    for part in (*parts.public, *parts.rejection):
        held = sk[part.start : part.stop]
        zero_sk[part.start : part.stop] = copies.get(held, held)
    if pk not in sk:
        return None
    try:
        return specimen.exchange("zero key", pk=zero_pk, sk=bytes(zero_sk))
    except FirmwareError:
        return None


def _differ_throughout(a: bytes, b: bytes | None) -> bool:
    starts = range(max(len(a) - _CHUNK_BYTES, 0) + 1)
    return b is None or all(a[i : i + _CHUNK_BYTES] != b[i : i + _CHUNK_BYTES] for i in starts)
