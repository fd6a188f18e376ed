"""What the checks ask of anything that runs a scheme's operations: firmware, or a coprocessor."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Self

from hopelab.errors import InputError
from hopelab.results.records import Origin, Subject
from hopelab.schemes.kinds import PROTOTYPES, Prototype, Values
from hopelab.schemes.scheme import Implementation, Scheme


@dataclass(frozen=True)
class Outcome:
    outputs: dict[str, bytes] = field(repr=False)
    cycles: int  # nanoseconds, on the host
    stack_bytes: int | None  # None on the host and on a coprocessor
    returned: int = 0  # by the scheme; non-zero from verify is a rejection, with no outputs
    draws: tuple[int, ...] = ()  # the size of each of the first eight calls of randombytes
    draw_count: int = 0
    heap_bytes: int | None = None  # its peak; None unless a folder uses the heap of a board


class Device(ABC):
    def __init__(self, name: str, scheme: Scheme, impl: str) -> None:
        self.name, self.scheme, self.impl = name, scheme, impl

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def implementation(self) -> Implementation:
        return self.scheme.implementation(self.impl)

    @property
    @abstractmethod
    def origin(self) -> Origin: ...

    @property
    @abstractmethod
    def subject(self) -> Subject: ...

    @abstractmethod
    def run(self, operation: str, coins: bytes | None = None, **inputs: bytes | None) -> Outcome:
        """With no coins it uses its own randomness."""

    @abstractmethod
    def close(self) -> None: ...

    def prototype(self, operation: str) -> Prototype:
        """Raises InputError for an operation that it does not have."""
        if operation not in self.scheme.operations:
            known = ", ".join(self.scheme.operations)
            raise InputError(f'{self.scheme.name} has no operation "{operation}"; it has {known}')
        if operation not in self.scheme.operations_in(self.impl):
            raise InputError(f'board "{self.name}" makes no keys; make them on another board')
        return PROTOTYPES[operation]

    def _check_inputs(self, operation: str, given: Values) -> None:
        what, wanted = f"{operation} of {self.scheme.name}", PROTOTYPES[operation].inputs
        if unwanted := given.keys() - wanted.keys():
            raise InputError(f"{what} takes no {min(unwanted)}")
        for name in wanted:
            size, may_be_shorter = self.scheme.sizes[name], name in self.scheme.kind.any_length
            expected = f"{'at most ' if may_be_shorter else ''}{size:,} bytes"
            if name not in given:
                raise InputError(f"{what} needs {name}, of {expected}")
            length = len(given[name])
            if length == self.scheme.stored_sizes(operation, self.impl)[name]:
                continue
            if length > size or (length < size and not may_be_shorter):
                raise InputError(f"{what} needs {name} of {expected}, not {length:,}")

    def _checked_coins(self, operation: str, coins: bytes | None) -> bytes | None:
        """None if there are none to give."""
        if coins is None or not (coins or operation in self.scheme.coin_bytes):
            return None
        what = f"{operation} of {self.scheme.name}"
        size = self.scheme.coin_bytes.get(operation, 0)
        if most := self.scheme.most_coins:
            if not 1 <= len(coins) <= most:
                raise InputError(f"{what} takes 1 to {most} bytes of coins, not {len(coins):,}")
        elif len(coins) not in (size, self.scheme.drawn_bytes(operation, self.impl)):
            raise InputError(f"{what} takes {size or 'no'} bytes of coins, not {len(coins):,}")
        return bytes(coins)
