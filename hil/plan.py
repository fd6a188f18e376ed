"""The suites, and a suite as the user narrowed it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hopelab.firmware.toolchain import Toolchain
from hopelab.hil.secrets.class_rules import VALID_INVALID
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
    host_samples: int | None = None  # of its timing test, if more than the fewest
    coprocessors: bool = False  # those on demand join too
    # Implementations on demand that it runs all the same, by scheme, name and core.
    also: tuple[tuple[str, str, str], ...] = ()
    rounds_on_demand: int | None = None  # for two images of which one is on demand, if fewer
    tamper_share: float = 1  # of the usual budget
    # A claim's power tests after the first, by scheme, core and classes. None is all of them.
    long_tests: tuple[tuple[str, str, str], ...] | None = None

    def takes(self, scheme: Scheme, impl: str, platform: str) -> bool:
        is_usual = self.thorough or not scheme.implementation(impl).on_demand
        return is_usual or (scheme.name, impl, platform) in self.also

    def takes_long_test(self, scheme: Scheme, platform: str, rule: str) -> bool:
        return self.long_tests is None or (scheme.name, platform, rule) in self.long_tests


SUITES = {
    "quick": Suite(
        ("newhope",), rounds=3, traces=400, thorough=False, also=(("newhope", "masked", "m4"),)
    ),
    "nightly": Suite(
        tuple(BUILT_IN),
        rounds=50,
        traces=5_000,
        thorough=True,
        host_samples=2_000,
        coprocessors=True,
    ),
}
# Of the long tests, a night takes one of what the first cannot see: acceptance.
_LONG_TESTS_OF_A_NIGHT = (("newhope512cca", "m4", VALID_INVALID),)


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
        """So that they fit one night, the built-in schemes get less unless they are named.

        One that a relative stands in for gets only the depth of the quick suite.
        """
        if self.schemes or not self.suite.thorough:
            return self
        suite = replace(
            self.suite, rounds_on_demand=6, tamper_share=1 / 6, long_tests=_LONG_TESTS_OF_A_NIGHT
        )
        if scheme.for_study_only:
            suite = replace(suite, rounds=12, host_samples=None)
        if scheme.is_representative:
            return replace(self, suite=suite)
        quick = SUITES["quick"]
        suite = replace(suite, rounds=quick.rounds, traces=quick.traces, thorough=False)
        return replace(self, suite=suite, every_impl=False)

    def wants(self, check: str) -> bool:
        return not self.checks or check in self.checks

    def operations_of(self, scheme: Scheme, impl: str) -> list[Operation]:
        offered = scheme.operations_in(impl)
        return [op for op in offered if not self.operations or op in self.operations]
