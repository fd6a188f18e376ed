"""A run: where it came from, its results, and the one verdict that they add up to."""

import os
import platform
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, AwareDatetime, Field, model_validator

from hopelab.results.records.base import GOOD, Check, Name, Record, Source, Status, Text
from hopelab.results.records.benchmark import Benchmark
from hopelab.results.records.changes import Comparison
from hopelab.results.records.correctness import Interop, KnownAnswers, Problem, Signatures
from hopelab.results.records.memory import Memory
from hopelab.results.records.power import Tvla
from hopelab.results.records.robustness import Randomness, Tamper
from hopelab.results.records.timing import ConstantTime, TimingTest

Result = Annotated[
    Problem
    | KnownAnswers
    | Interop
    | Signatures
    | Tamper
    | Randomness
    | Memory
    | Benchmark
    | ConstantTime
    | TimingTest
    | Tvla,
    Field(discriminator="kind"),
]
RunStatus = Literal["running", "passed", "failed", "bench-failure", "inconclusive", "interrupted"]

UNFINISHED: tuple[RunStatus, ...] = ("running", "interrupted")
SUITE_NAMES = ("quick", "nightly")  # any other run was made by a single command
EVALUATION = "evaluation"  # by `tvla --with`, which copies an earlier run's results beside its own

RUN_ID_PATTERN = r"^[0-9a-f]{32}$"


def _in_utc(moment: datetime) -> datetime:
    if not 1970 <= moment.year < 9000:
        raise ValueError(f"{moment.year} is not a year in which a run can have been made")
    return moment.astimezone(UTC)


Moment = Annotated[AwareDatetime, AfterValidator(_in_utc)]


def bench_name() -> str:
    return os.environ.get("HOPELAB_BENCH_NAME") or platform.node()


class Selection(Record):
    """How the user narrowed a suite. What is left empty was not narrowed."""

    checks: tuple[Name, ...] = ()  # kinds of result
    boards: tuple[Name, ...] = ()
    schemes: tuple[Name, ...] = ()  # as in Subject.scheme
    impls: tuple[Name, ...] = ()
    operations: tuple[Name, ...] = ()

    @property
    def narrowed(self) -> bool:
        return self != Selection()


class RunInfo(Record):
    """All about a run but its results."""

    id: str = Field(default_factory=lambda: uuid.uuid4().hex, pattern=RUN_ID_PATTERN)
    suite: Name  # "quick", "nightly", or the command that made it: "benchmark"
    bench: Name = Field(default_factory=bench_name)
    status: RunStatus = "running"
    started: Moment = Field(default_factory=lambda: datetime.now(UTC))
    finished: Moment | None = None
    seed: int | None = None
    command: Text = ""
    selection: Selection = Selection()
    bisecting: bool = False  # a step of `git bisect run`
    source: Source = Source()  # of the firmware, or of the one scheme folder
    lab_version: Name = ""
    comparison: Comparison | None = None  # against the baseline of the day

    @property
    def short_id(self) -> str:
        return self.id[:8]

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def exit_status(self) -> int:
        return {"passed": 0, "failed": 1}.get(self.status, 3)

    @property
    def is_part(self) -> bool:
        """No whole night: a bisection's step, or narrowed, and not as its baseline was."""
        as_its_baseline = self.comparison and self.comparison.same_selection
        return self.bisecting or (self.selection.narrowed and not as_its_baseline)


class Run(RunInfo):
    results: tuple[Result, ...] = ()

    @model_validator(mode="after")
    def _pass_is_earned(self) -> Self:
        earned = overall((result.status for result in self.results), self.comparison)
        if self.status == "passed" and earned != "passed":
            raise ValueError(f"the run claims to have passed, but its results mean {earned}")
        return self

    @property
    def info(self) -> RunInfo:
        return RunInfo(**{field: getattr(self, field) for field in RunInfo.model_fields})


def is_unbuilt(results: Iterable[Check]) -> bool:
    problems = (result for result in results if isinstance(result, Problem))
    return any((each.stage, each.status) == ("build", "failed") for each in problems)


def folder_sources(results: Iterable[Result]) -> dict[str, Source]:
    """By scheme. A built-in one has the run's, unless it ran only on a user's copy of the RTL."""
    subjects = [result.subject for result in results]
    built_in = {each.scheme for each in subjects if each.linked and not each.source}
    return {s.scheme: s.source for s in subjects if s.source and s.scheme not in built_in}


def overall(statuses: Iterable[Status], comparison: Comparison | None = None) -> RunStatus:
    """The worst of what happened. With nothing checked, there is no pass."""
    seen = set(statuses)
    gate = comparison.verdict if comparison else None
    if "failed" in seen or gate == "regression":
        return "failed"
    if "bench-failure" in seen:
        return "bench-failure"
    if "inconclusive" in seen or gate == "incomplete" or seen.isdisjoint(GOOD):
        return "inconclusive"
    return "passed"
