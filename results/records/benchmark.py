"""Results about cost: cycles, stack, code size and area."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal, Self

from pydantic import Field, model_validator

from hopelab.results.records.base import Amount, Check, Count, Name, Operation, Record, Text


class Spread(Record):
    min: Count
    mean: Amount
    max: Count

    @classmethod
    def of(cls, values: Sequence[int]) -> Self:
        return cls(min=min(values), mean=fmean(values), max=max(values))


class FunctionCost(Record):
    """Mean cycles in one function, per operation."""

    function: Text
    own_cycles: Amount
    inclusive_cycles: Amount | None = None  # with its callees
    calls: Amount | None = None


class OperationCost(Record):
    operation: Operation
    cycles: Spread
    stack_bytes: Count | None  # the most over all seeds; None where it cannot be measured
    heap_bytes: Count | None = None  # the most over all seeds; None without a heap
    published: Spread | None = None  # the cycles in the table of the checkout that --pqm4 names
    hashing_cycles: Amount | None = None  # mean cycles in Keccak, SHA-2 and AES, if that is known
    randombytes_cycles: Amount | None = None  # mean cycles in the lab's generator; not hashing
    profile: tuple[FunctionCost, ...] = ()  # always from the emulator, even for a real board
    toggles: dict[Name, Amount] = Field(
        default_factory=dict
    )  # of a coprocessor: the mean, by module

    @property
    def hashing_share(self) -> float | None:
        return self._share(self.hashing_cycles)

    @property
    def randombytes_share(self) -> float | None:
        return self._share(self.randombytes_cycles)

    def _share(self, cycles: float | None) -> float | None:
        """Of the emulator's cycles, so it is simulated even for a real board."""
        total = sum(row.own_cycles for row in self.profile) or self.cycles.mean
        return cycles / total if cycles is not None and total else None


class KernelCost(Record):
    """One building block, timed in the emulator.

    The paper has rows for "generate_a", "ntt", "inverse_ntt", "noise", "helprec" and "rec".
    """

    kernel: Name
    cycles: Amount
    note: Text = ""  # how ours differs in scope from the paper's


class Area(Record):
    """Of a coprocessor without its RAM, from synthesis."""

    flow: Name  # the tool and the cell library; compared like a condition
    modules: dict[Name, Amount]  # gate equivalents
    longest_path_ns: Amount

    @property
    def gate_equivalents(self) -> float:
        return round(sum(self.modules.values()), 2)


class Benchmark(Check):
    kind: Literal["benchmark"] = "benchmark"
    seed_set: Name  # the version of the fixed seeds; compared like a condition
    executions: Count
    operations: tuple[OperationCost, ...]
    kernels: tuple[KernelCost, ...] = ()
    code_bytes: Count | None = None  # the scheme and its hashes, code and constants
    data_bytes: Count | None = None  # the scheme's .data
    bss_bytes: Count | None = None  # the scheme's .bss
    published_in: Text = ""  # where the operations' `published` cycles come from
    area: Area | None = None
    signal_bits: Count | None = None  # of a coprocessor: the bits whose toggles are counted

    @model_validator(mode="after")
    def _pass_is_earned(self) -> Self:
        self._passes_only_if(self.executions and self.operations, "at least one execution")
        if len({cost.operation for cost in self.operations}) < len(self.operations):
            raise ValueError(f"{self.key}: an operation is listed twice")
        return self
