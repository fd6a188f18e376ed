"""Runs a scheme's operations where no instrument can watch them: the host, or a coprocessor."""

from collections.abc import Callable

from hopelab.hil.device import Outcome
from hopelab.hil.subjects.emulated import EmulatedImage
from hopelab.schemes.kinds import Operation
from hopelab.schemes.scheme import Scheme

# A nanosecond counts as a cycle. With this floor, most schemes get the same runs every time.
_LEAST_CYCLES = 1_000_000
_RTL_CYCLE_COST = 500  # in emulated cycles, for budgets


class HostedImage:
    def __init__(self, scheme: Scheme, run: Callable[..., Outcome]) -> None:
        self.scheme, self._run = scheme, run
        self.spent = 0

    def run(self, operation: Operation, coins: bytes | None = None, **inputs: bytes) -> Outcome:
        self.spent += _LEAST_CYCLES
        outcome = self._run(operation, coins, **inputs)
        self.spent += max(outcome.cycles - _LEAST_CYCLES, 0)
        return outcome


class CoprocessorImage(HostedImage):
    def run(self, operation: Operation, coins: bytes | None = None, **inputs: bytes) -> Outcome:
        outcome = self._run(operation, coins, **inputs)
        self.spent += _RTL_CYCLE_COST * outcome.cycles
        return outcome


# A scheme's operations, wherever they run. Budgets count `spent`.
SchemeRunner = EmulatedImage | HostedImage
