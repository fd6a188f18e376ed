"""Tampering with a coprocessor, which compares a ciphertext a 16-bit word at a time.

Each change goes in over the bus, under a key that undoes it, so only the comparison can reject.
"""

from collections.abc import Iterator
from functools import partial
from random import Random

import numpy as np

from hopelab.errors import FirmwareError
from hopelab.hil.checks.tamper import BUDGET_CYCLES
from hopelab.hil.checks.tamper.changes import InputChange, patterns, spread
from hopelab.hil.checks.tamper.report import Report
from hopelab.hil.checks.tamper.sweep import try_changes
from hopelab.hil.lab import Endpoint, Lab, in_case
from hopelab.hil.plan import Plan
from hopelab.hil.subjects.hosted import CoprocessorImage
from hopelab.hil.subjects.key_parts import invalid_ciphertext
from hopelab.results.records import Result, Tamper
from hopelab.results.requests import RunRequest
from hopelab.schemes.ring_lwe.edge_cases import key_that_ignores
from hopelab.schemes.ring_lwe.model import RingLwe
from hopelab.schemes.ring_lwe.parameters import Parameters
from hopelab.schemes.ring_lwe.ring import from_words
from hopelab.schemes.ring_lwe.twin_keys import TwinKeys

_WORD_BITS = 16
_BEFORE_PATTERNS = 32  # words
_TOO_WIDE = 8  # words that get a bit above those of q


def check_tampering(lab: Lab, endpoint: Endpoint, plan: Plan) -> Iterator[Result]:
    if endpoint.scheme.cca:
        repeat = lab.request(RunRequest, [endpoint], checks="tamper")
        check = _check(lab, endpoint, every_word=plan.suite.tamper_share == 1)
        yield from lab.attempt("tamper", [endpoint], repeat, check)


def _check(lab: Lab, endpoint: Endpoint, *, every_word: bool) -> Iterator[Result]:
    lab.progress(f"{endpoint}: tampering")
    scheme, random = endpoint.scheme, lab.random("tamper", endpoint)
    assert isinstance(scheme.model, RingLwe)
    p, subject = scheme.model.parameters, lab.device(endpoint).subject
    image = CoprocessorImage(scheme, partial(lab.run, endpoint))
    keys, report = TwinKeys.draw(p, random, cca=True), Report()
    for sk in (keys.sk, keys.alike):  # or a design that rejects other keys would pass unseen
        with in_case("an honest decrypt"):
            if image.run("decrypt", sk=sk, ct=keys.ct).outputs["message"] != keys.message:
                raise FirmwareError("it does not give the message")

    def is_accepted(changed: bytes) -> bool:
        sk = key_that_ignores(p, keys.sk, keys.ct, changed)
        if _differs_only_above_q(p, keys.ct, changed):  # the datapath drops those bits
            sk = keys.sk
        return not image.run("decrypt", sk=sk, ct=changed).returned

    for name, ct in (
        ("a ciphertext of zeros", bytes(len(keys.ct))),
        ("a ciphertext of ones", b"\xff" * len(keys.ct)),
        ("an invalid ciphertext", invalid_ciphertext(keys.ct)),
    ):
        with in_case(name):
            if not image.run("decrypt", sk=keys.sk, ct=ct).returned:
                report.faults.append(f"it accepts {name}")

    by_word = _one_in_each_word(p, keys.ct, random)
    early = [*_too_wide(p, random), *patterns(keys.ct, random)]
    changes = by_word[:_BEFORE_PATTERNS] + early + by_word[_BEFORE_PATTERNS:]
    part = try_changes(
        image, "ciphertext", keys.ct, is_accepted, changes, BUDGET_CYCLES, to_the_end=every_word
    )
    report.parts.append(part)
    reached = f"{part.covered:,} of its {len(by_word):,} words"
    yield Tamper(
        subject=subject,
        status=report.status,
        parts=(part,),
        faults=tuple(report.faults),
        message=f"it compares 16 bits at once, and the changes reached {reached} "
        f"({100 * part.covered // len(by_word)}%)",
        seed=lab.seed,
    )


def _one_in_each_word(p: Parameters, ct: bytes, random: Random) -> list[InputChange]:
    """A coefficient stays below q, or the port rejects it; and above 0, or no key undoes it."""
    words, changes = from_words(ct).tolist(), []
    for at in spread(len(words), random):
        is_coefficient = at < 2 * p.n
        bits = [b for b in range(_WORD_BITS) if not is_coefficient or 0 < words[at] ^ 1 << b < p.q]
        changes.append(InputChange(_masks(at, random.choice(bits))))
    return changes


def _too_wide(p: Parameters, random: Random) -> Iterator[InputChange]:
    """Only the port's test of the range sees these."""
    if spare_bits := range(p.q.bit_length(), _WORD_BITS):
        for turn, at in enumerate(spread(2 * p.n, random)[:_TOO_WIDE]):
            bit = spare_bits[turn % len(spare_bits)]
            yield InputChange(_masks(at, bit), f"bit {bit} of word {at} set")


def _masks(word: int, bit: int) -> dict[int, int]:
    return {2 * word + bit // 8: 1 << bit % 8}


def _differs_only_above_q(p: Parameters, ct: bytes, changed: bytes) -> bool:
    return not np.any((from_words(ct) ^ from_words(changed)) % 2 ** p.q.bit_length())
