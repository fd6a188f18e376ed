"""A verifier must reject every changed signature, message and public key."""

from collections.abc import Callable, Iterator
from functools import cache
from random import Random

from hopelab.hil.checks.tamper.changes import spread
from hopelab.hil.checks.tamper.digest import digest_complaint, string_complaint
from hopelab.hil.checks.tamper.report import Report
from hopelab.hil.checks.tamper.sweep import sweep
from hopelab.hil.lab import in_case
from hopelab.hil.subjects.checkpoints import Checkpoints
from hopelab.hil.subjects.emulated import EmulatedImage
from hopelab.hil.subjects.key_parts import flipped
from hopelab.hil.subjects.specimen import Specimen
from hopelab.results.wording import count

# One signature may use only half of a key, as Lamport's does. Then a byte escapes all with 2^-40.
_MESSAGES_FOR_A_KEY = 40
_MESSAGE_SHARE = 0.05  # of the budget for the longest message, and on top of it for short ones
_BLOCK_SIZES = (32, 64, 136, 128, 168, 72, 256, 16)  # at which padding or a length goes wrong
_SHORT_MESSAGE_BYTES = 300


def message_in(sm: bytes, message: bytes) -> slice:
    """Schemes put it first, last or in the middle. Empty if it is not there as it is."""
    start = sm.rfind(message)
    return slice(start, start + len(message)) if start >= 0 else slice(0, 0)


def tamper_with_signature(specimen: Specimen, random: Random, budget: float) -> Report:
    image, marks, report = specimen.image, specimen.marks, Report()
    pk, sk, sm = (specimen.honest[name] for name in ("pk", "sk", "sm"))
    report.faults += filter(None, [_short_message_complaint(specimen, random, budget)])
    end = image.spent + budget

    @cache
    def signed(name: str, message: bytes | None = None) -> bytes:
        given = {} if message is None else {"message": message}
        return specimen.exchange(name, pk=pk, sk=sk, **given)["sm"]

    for what, forged in _misshapen(sm, signed("empty", b""), specimen.scheme.sizes["signature"]):
        with in_case(what):
            if not image.run("verify", pk=pk, sm=forged).returned:
                report.faults.append(f"it accepts {what}")

    longest = random.randbytes(specimen.scheme.sizes["message"])
    long_sm = signed("long", longest)
    if (long := message_in(long_sm, longest)).stop:
        opens_long = _verifier(specimen, "sm", pk=pk, sm=long_sm)
        report.parts.append(
            sweep(
                image,
                "message",
                longest,
                lambda changed: opens_long(long_sm[: long.start] + changed + long_sm[long.stop :]),
                random,
                _MESSAGE_SHARE * budget,
            )
        )

    held = message_in(sm, specimen.honest["message"])
    if isinstance(image, EmulatedImage) and held.stop:
        report.faults += filter(None, [digest_complaint(image, pk, sm, held, random)])
        report.faults += filter(None, [string_complaint(image, pk, sm)])
    signature = sm[: held.start] + sm[held.stop :]
    opens, opens_under = (_verifier(specimen, name, pk=pk, sm=sm) for name in ("sm", "pk"))

    def takes_key(changed: bytes) -> bool:
        others = (signed(str(number)) for number in range(1, _MESSAGES_FOR_A_KEY))
        return opens_under(changed) and not any(
            image.run("verify", pk=changed, sm=other).returned for other in others
        )

    def takes_signature(changed: bytes) -> bool:
        return opens(changed[: held.start] + sm[held] + changed[held.start :])

    key_share = min(len(pk) / (len(pk) + len(signature)), 1 / 2)
    for name, mark, data, attempt, share in (
        ("public key", "pk", pk, takes_key, max(key_share, 1 / 4)),
        ("signature", "signature", signature, takes_signature, 1),
    ):
        left = share * (end - image.spent)
        report.parts.insert(
            0, sweep(image, name, data, attempt, random, left, marks.unused_in(mark))
        )
    return report


def _short_message_complaint(specimen: Specimen, random: Random, budget: float) -> str | None:
    """A verifier may take another way for an empty message, or for one that fills a block."""
    image, keys = specimen.image, {name: specimen.honest[name] for name in ("pk", "sk")}
    other_pk = image.run("keypair", specimen.coins("keypair", "other")).outputs["pk"]
    end = image.spent + _MESSAGE_SHARE * budget
    for size in dict.fromkeys((0, 1, *_BLOCK_SIZES, *spread(_SHORT_MESSAGE_BYTES, random))):
        if size and image.spent > end:
            break
        message, what = random.randbytes(size), f"a message of {count(size, 'byte')}"
        with in_case(what):
            sm = specimen.exchange(str(size), message=message, **keys)["sm"]
            if not image.run("verify", pk=other_pk, sm=sm).returned:
                return f"it accepts {what} under another key"
            if size and sm.count(message) == 1:  # a short one may be in the signature by chance
                stop = message_in(sm, message).stop
                changed = flipped(sm, [range(stop - 1, stop)])
                if not image.run("verify", pk=keys["pk"], sm=changed).returned:
                    return f"it accepts {what} with its last byte changed"
    return None


def _misshapen(sm: bytes, of_nothing: bytes, signature_bytes: int) -> Iterator[tuple[str, bytes]]:
    yield "an empty input", b""
    shortest = min(len(of_nothing), signature_bytes)
    for size in sorted({1, shortest // 2, shortest - 1, shortest, len(sm) - 1}):
        yield f"a signed message cut to {size:,} of its {len(sm):,} bytes", sm[:size]
    yield "a signed message with a zero appended", sm + b"\0"
    yield "the signature of an empty message, less its last byte", of_nothing[:-1]
    yield "the signature of an empty message, with a zero appended", of_nothing + b"\0"
    yield "a signed message of zeros", bytes(len(sm))
    yield "a signed message of ones", b"\xff" * len(sm)


def _verifier(specimen: Specimen, name: str, **inputs: bytes) -> Callable[[bytes], bool]:
    """Tells whether verification passes when the input `name` has another value of its size."""
    image = specimen.image
    if not isinstance(image, EmulatedImage):
        return lambda changed: not image.run("verify", None, **inputs | {name: changed}).returned
    image.begin("verify", None, **inputs)
    checkpoints = Checkpoints(image, "verify", image.machine.snapshot(), name, inputs[name])
    return lambda changed: not checkpoints.run(changed).returned
