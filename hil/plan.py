"""The suites, and a suite as the user narrowed it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hopelab.firmware.toolchain import Toolchain
from hopelab.hil.vectors.files import VectorFile
from hopelab.results.requests import BENCHMARK_SEEDS
from hopelab.schemes import BUILT_IN
from hopelab.schemes.kinds import Operation
from hopelab.schemes.scheme import Scheme


@dataclass(frozen=True)
class Suite:
    schemes: tuple[str, ...]
    rounds: int  # for each pair of boards
    traces: int  # for each image, unless the bench file says otherwise
    thorough: bool  # every spare board and the whole compiler matrix, too
    coprocessors: bool = False  # those on demand join too
    # Implementations on demand that it runs all the same, by scheme, name and core.
    also: tuple[tuple[str, str, str], ...] = ()

    def takes(self, scheme: Scheme, impl: str, platform: str) -> bool:
        is_usual = self.thorough or not scheme.implementation(impl).on_demand
        return is_usual or (scheme.name, impl, platform) in self.also


SUITES = {
    "quick": Suite(
        ("newhope",), rounds=3, traces=400, thorough=False, also=(("newhope", "masked", "m4"),)
    ),
    "nightly": Suite(tuple(BUILT_IN), rounds=50, traces=5_000, thorough=True, coprocessors=True),
}


@dataclass(frozen=True)
class Plan:
    """What is empty is left to the suite."""

    suite: Suite = SUITES["quick"]
    checks: Sequence[str] = ()
    boards: Sequence[str] = ()
    schemes: Sequence[Scheme] = ()
    impls: Sequence[str] = ()
    operations: Sequence[str] = ()
    every_impl: bool = True
    vectors: VectorFile | None = None
    toolchains: Sequence[Toolchain] = ()  # for secret tracking
    samples: int | None = None  # of the timing test, over both classes
    seeds: int = BENCHMARK_SEEDS
    jobs: int = 1  # processes that check virtual boards side by side

    @property
    def all_schemes(self) -> list[Scheme]:
        return list(dict.fromkeys(self.schemes)) or [BUILT_IN[name] for name in self.suite.schemes]

    def of(self, scheme: Scheme) -> "Plan":
        """Unless it is named, a scheme that a relative stands in for gets the quick checks."""
        if scheme.is_representative or self.schemes or not self.suite.thorough:
            return self
        quick = replace(SUITES["quick"], coprocessors=self.suite.coprocessors)
        return replace(self, suite=quick, every_impl=False)

    def wants(self, check: str) -> bool:
        return not self.checks or check in self.checks

    def operations_of(self, scheme: Scheme, impl: str) -> list[Operation]:
        offered = scheme.operations_in(impl)
        return [op for op in offered if not self.operations or op in self.operations]
