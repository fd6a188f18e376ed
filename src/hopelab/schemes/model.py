"""What the checks ask of a scheme's model. It shares no code with the firmware that it judges."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from hashlib import sha256, shake_256
from typing import NamedTuple, Protocol

from hopelab.schemes.kinds import PROTOTYPES, Operation, Values

Question = tuple[str, Operation, Values]  # a case's name, and what to run
Draw = Callable[[int, str], bytes]  # so many seeded bytes, for this purpose

_REMEMBERED = 2**18  # digests, some 25 MB


class Tap(NamedTuple):
    """Noise that can be read as a function gets it."""

    function: str
    pointer: str  # a register
    size: int


class Tapped(NamedTuple):
    """One encapsulation."""

    coins: bytes
    noise: bytes  # of each tap that was reached, in turn
    outputs: Values


class Coefficients(NamedTuple):
    """Numbers in a ciphertext, packed lowest bit first. One more seldom alters the message."""

    part: range
    bits: int
    modulus: int


class Audit(Protocol):
    """Says what is wrong with outputs that one image made from its own randomness, if anything."""

    def keys(self, pk: bytes, sk: bytes) -> str | None: ...

    def ciphertexts(self, pk: bytes, first: bytes, second: bytes) -> str | None: ...


class Model(ABC):
    """It has a method for each operation, which takes the inputs and `coins` by name."""

    published_sha256: str | None = None  # of the first record of its NIST response file
    noise_taps: Sequence[Tap] = ()  # in an encapsulation with noise from the chip
    may_fail_to_decrypt = False  # an honest ciphertext, often enough for a lab to meet one

    def outputs(self, operation: str, inputs: Mapping[str, bytes]) -> Values:
        """Empty if the operation rejects its input, which its method says with None."""
        if (found := getattr(self, operation)(**inputs)) is None:
            return {}
        values = [found] if isinstance(found, bytes) else found
        return dict(zip(PROTOTYPES[operation].outputs, values, strict=True))

    @abstractmethod
    def new_audit(self) -> Audit: ...

    @abstractmethod
    def secret_keys(self, sk: bytes, draws: Sequence[Draw]) -> list[bytes]:
        """One key for each draw, with fresh secrets and the public parts of `sk`."""

    def coefficients(self) -> Sequence[Coefficients]:
        """Where Bhasin's test may add its noise."""
        return ()

    def key_that_ignores(self, sk: bytes, ct: bytes, changed: bytes) -> bytes | None:
        """A key that decrypts `changed` as `sk` does `ct`, and encrypts again as `sk` does.

        Only the comparison can then reject it. None if the scheme has no such keys.
        """
        return None

    def chip_noise_complaint(self, pk: bytes, runs: Iterable[Tapped]) -> str | None:
        return "the model cannot judge noise that comes from the chip"

    def edge_cases(self, honest: Values) -> Iterable[Question]:
        """The inputs on which kernels go wrong."""
        return ()

    def other_version(self, coins: bytes, pk: bytes) -> str | None:
        """Names the relative of this scheme that makes `pk` from `coins`, if one does."""
        return None

    def building_blocks(self, cycles: Callable[..., float]) -> dict[str, tuple[float, str]]:
        """The cycles of each, and a note. `cycles(operation, *functions)` reads the profile."""
        return {}


class Seen:
    """Notices bytes that come twice. It keeps digests, and only of the first so many."""

    def __init__(self) -> None:
        self._digests: set[bytes] = set()

    def again(self, data: bytes) -> bool:
        digest = sha256(data).digest()
        known = digest in self._digests
        if len(self._digests) < _REMEMBERED:
            self._digests.add(digest)
        return known


def fixed_bytes(label: str, size: int) -> bytes:
    """Public bytes that stay the same in every version of Python and NumPy."""
    return shake_256(label.encode()).digest(size)
