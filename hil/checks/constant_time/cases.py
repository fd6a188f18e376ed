"""The public inputs under which secrets are tracked. Whoever sends them chooses them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from hopelab.analysis.groups import seeded_bytes
from hopelab.schemes.kinds import NOUNS, PROTOTYPES, Operation, Values
from hopelab.schemes.scheme import Scheme

Spot = tuple[str, int]  # a byte, by its buffer and its offset


@dataclass(frozen=True)
class Stimulus:
    name: str  # empty for the inputs of an honest round
    values: Values = field(repr=False)
    forced: tuple[int, ...] = ()  # conditional instructions that are sent the other way
    chosen: Mapping[Spot, int] = field(default_factory=dict, repr=False)  # set by `changed`

    def changed(self, changes: Mapping[Spot, int]) -> Self:
        values = dict(self.values)
        for (name, at), byte in changes.items():
            values[name] = values[name][:at] + bytes([byte]) + values[name][at + 1 :]
        return replace(self, values=values, chosen={**self.chosen, **changes})

    def has_room_for(self, changes: Mapping[Spot, int]) -> bool:
        fits = all(at < len(self.values[name]) for name, at in changes)
        return fits and self.chosen.keys().isdisjoint(changes)


def edge_cases(
    scheme: Scheme, operation: Operation, honest: Values, seed: int
) -> Iterator[Stimulus]:
    if not (name := PROTOTYPES[operation].chosen_input):
        return
    noun, usual = NOUNS[name], honest[name]
    edges = {
        f"a {noun} of all zeros": bytes(len(usual)),
        f"a {noun} of all ones": b"\xff" * len(usual),
    }
    if name in scheme.kind.any_length:
        longest = scheme.sizes[name]
        edges |= {
            "an empty message": b"",
            "a message of one byte": usual[:1],
            f"a message of {longest:,} bytes": seeded_bytes(longest, seed, "long message"),
        }
    elif name == "ct":
        edges |= {
            "a random ciphertext": seeded_bytes(len(usual), seed, "forged"),
            "a ciphertext with its first bit flipped": bytes([usual[0] ^ 1]) + usual[1:],
            "a ciphertext with its last bit flipped": usual[:-1] + bytes([usual[-1] ^ 0x80]),
        }
    for description, value in edges.items():
        yield Stimulus(description, honest | {name: value})


def sweep(scheme: Scheme, operation: Operation, honest: Values, seed: int) -> Iterator[Stimulus]:
    """With the edge cases, these give each byte every value, and a message every short length."""
    if not (name := PROTOTYPES[operation].chosen_input):
        return
    for byte in range(1, 0xFF):
        value = bytes([byte]) * len(honest[name])
        yield Stimulus(f"a {NOUNS[name]} whose bytes are all {byte:#04x}", honest | {name: value})
        if name in scheme.kind.any_length and byte < scheme.sizes[name]:
            value = seeded_bytes(byte + 1, seed, "short message")
            yield Stimulus(f"a message of {len(value)} bytes", honest | {name: value})
