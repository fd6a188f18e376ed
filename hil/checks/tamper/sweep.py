"""Tries changes on one part of an input until a budget is spent, and sums up what got through."""

import math
from collections.abc import Callable, Iterable
from itertools import groupby
from random import Random

from hopelab.hil.checks.tamper.changes import InputChange, plan
from hopelab.hil.lab import in_case
from hopelab.hil.secrets.marks import UnusedBits
from hopelab.hil.subjects.hosted import SchemeRunner
from hopelab.results.records import TamperedPart

_OTHER_BITS_SHARE = 0.1  # of a budget, up to which the seven other bits of each byte are tried
_AFTER_A_FAULT_SHARE = 0.2  # that goes into finding how far the fault reaches
_FEWEST_CHANGES = 8
_MOST_LISTED = 20

# Whether the changed input was accepted. None if the attempt shows nothing.
Attempt = Callable[[bytes], bool | None]


def sweep(
    image: SchemeRunner,
    name: str,
    data: bytes,
    is_accepted: Attempt,
    random: Random,
    budget: float,
    unused: Iterable[UnusedBits] = (),
) -> TamperedPart:
    usable = usable_bits(len(data), unused)
    first, other_bits = plan(data, usable, random)
    part = try_changes(image, name, data, is_accepted, first, budget, other_bits)
    return part.model_copy(update={"size": len(data) - usable.count(0)})


def try_changes(
    image: SchemeRunner,
    name: str,
    data: bytes,
    is_accepted: Attempt,
    first: Iterable[InputChange],
    budget: float,
    other_bits: Iterable[InputChange] = (),
    *,
    to_the_end: bool = False,
) -> TamperedPart:
    """With `to_the_end`, only an accepted change cuts `first` short."""
    accepted: dict[int, bool] = {}  # by byte, for single bits
    patterns: list[str] = []
    start, tried = image.spent, 0

    def try_each(changes: Iterable[InputChange], end: float) -> None:
        nonlocal tried
        for change in changes:
            if image.spent >= end and tried >= _FEWEST_CHANGES:
                return
            offset = min(change.masks)
            what = change.pattern or f"byte {offset} XORed with {change.masks[offset]:#04x}"
            with in_case(f"the {name} with {what}"):
                verdict = is_accepted(change.applied_to(data))
            tried += 1
            if verdict:
                end = min(end, image.spent + _AFTER_A_FAULT_SHARE * budget)
            if change.pattern:
                patterns.extend([what] if verdict else [])
            elif verdict is not None:
                accepted[offset] = verdict or accepted.get(offset, False)

    try_each(first, math.inf if to_the_end else start + budget)
    try_each(other_bits, start + _OTHER_BITS_SHARE * budget)
    runs = [list(run) for bad, run in groupby(sorted(accepted), accepted.get) if bad]
    return TamperedPart(
        name=name,
        size=len(data),
        covered=len(accepted),
        changes=tried,
        accepted_bytes=sum(accepted.values()),
        accepted_ranges=tuple((run[0], run[-1] + 1) for run in runs[:_MOST_LISTED]),
        accepted_patterns=tuple(patterns[:_MOST_LISTED]),
    )


def usable_bits(size: int, unused: Iterable[UnusedBits]) -> bytes:
    """For each byte, the bits that no mark calls unused."""
    usable = bytearray(b"\xff" * size)
    for mark in unused:
        for offset in range(mark.bytes.start, min(mark.bytes.stop, size)):
            usable[offset] &= ~mark.mask
    return bytes(usable)
