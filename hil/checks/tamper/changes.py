"""The changes that are tried on a ciphertext, signature or key, most telling first."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

# Bits a coefficient, and the modulus: Kyber's of today and of 2017, NewHope's, and each unpacked.
_PACKINGS = ((12, 3329), (13, 7681), (14, 12289), (16, 3329), (16, 7681), (16, 12289))
_BEFORE_PATTERNS = 32  # bytes


@dataclass(frozen=True)
class InputChange:
    masks: dict[int, int]  # XORed into the byte at each offset
    pattern: str = ""  # says what it is, unless it is one bit

    def applied_to(self, data: bytes) -> bytes:
        changed = bytearray(data)
        for offset, mask in self.masks.items():
            changed[offset] ^= mask
        return bytes(changed)


def spread(size: int, random: Random) -> list[int]:
    """Every offset once: both ends, then one in each untried cell of a grid that keeps halving."""
    order, cells = dict.fromkeys((0, size - 1)), [range(size)]
    while len(order) < size:
        cells = [
            half for cell in cells for half in (cell[: len(cell) // 2], cell[len(cell) // 2 :])
        ]
        cells = [cell for cell in cells if cell]
        empty = [cell for cell in cells if order.keys().isdisjoint(cell)]
        order |= dict.fromkeys(random.choice(cell) for cell in random.sample(empty, len(empty)))
    return list(order)


def plan(
    data: bytes, usable: bytes, random: Random
) -> tuple[list[InputChange], Iterator[InputChange]]:
    """One bit of every byte, and the patterns; then the other bits. `usable` masks each byte."""
    offsets = [offset for offset in spread(len(data), random) if usable[offset]]
    turns = {offset: random.randrange(8) for offset in offsets}

    def bits(offset: int) -> list[InputChange]:
        masks = (1 << (turns[offset] + i) % 8 for i in range(8))
        return [InputChange({offset: mask}) for mask in masks if mask & usable[offset]]

    first = [bits(offset)[0] for offset in offsets]
    early = [
        change for offset in offsets[:2] for change in bits(offset)[1:]
    ]  # padding is at an end
    for pattern in patterns(data, random):
        masks = {at: m & usable[at] for at, m in pattern.masks.items() if at < len(data)}
        early += [InputChange(masks, pattern.pattern)] if any(masks.values()) else []
    rest = (change for i in range(1, 8) for at in offsets[2:] for change in bits(at)[i : i + 1])
    return first[:_BEFORE_PATTERNS] + early + first[_BEFORE_PATTERNS:], rest


def patterns(data: bytes, random: Random) -> Iterator[InputChange]:
    """Differences that a wrong way of adding them up, or of making a mask of their sum, loses."""
    size = len(data)
    start = 8 * random.randrange(max(size // 16, 1))
    for mask in (0x03, 0x7F, 0x81, 0xAA, 0xFF):
        yield InputChange({start: mask}, f"byte {start} XORed with {mask:#04x}")
    for length in (2, 4, 8, 256, size):
        first = start if start + length <= size else 0
        offsets = range(first, min(first + length, size))
        yield InputChange(dict.fromkeys(offsets, 0xFF), f"bytes {first}:{offsets.stop} inverted")
    for distance in (1, 2, 4, 8, 16, 32, size // 16 * 8):
        for at, mask in ((start, 0x01), (start + 7, 0x80)):  # the top bit carries out of any sum
            masks = {at: mask, at + distance: mask}
            yield InputChange(masks, f"bytes {at} and {at + distance} both XORed with {mask:#04x}")
    if start + 8 < size:
        steps = {start: 1, start + 8: -1}
        masks = {at: data[at] ^ (data[at] + step) % 256 for at, step in steps.items()}
        yield InputChange(masks, f"byte {start} raised and byte {start + 8} lowered by one")
    yield from _not_reduced(data)
    yield from _not_sorted(data)


def _not_sorted(data: bytes) -> Iterator[InputChange]:
    """ML-DSA's signature ends in rising indices, zeros and counts. Only one order is valid."""
    if found := re.search(rb"(?s)([^\0])([^\0])\0+[^\0]{1,8}\Z", data):
        (before,), (last,), at = found[1], found[2], found.end(2)
        swapped = dict.fromkeys((at - 2, at - 1), before ^ last)
        yield InputChange(swapped, f"bytes {at - 2} and {at - 1} swapped")
        repeated = {at: last, len(data) - 1: data[-1] ^ (data[-1] + 1) % 256}
        yield InputChange(repeated, f"byte {at - 1} repeated, and the last byte raised by one")


def _not_reduced(data: bytes) -> Iterator[InputChange]:
    """A comparison of coefficients modulo q misses one that has q added to it."""
    head = data[:512]
    number = int.from_bytes(head, "little")
    for width, q in _PACKINGS:
        places = range(0, 8 * len(head) - width + 1, width)
        for place in [p for p in places if (number >> p) % 2**width + q < 2**width][:1]:
            difference = (number ^ (number + (q << place))).to_bytes(len(head), "little")
            masks = {at: mask for at, mask in enumerate(difference) if mask}
            yield InputChange(masks, f"{q} added to the {width} bits from bit {place}")
