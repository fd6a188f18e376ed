"""The little of a run that a comparison needs. A baseline is a snapshot with a reason."""

import hashlib
from collections import Counter
from typing import Self

from pydantic import Field, model_validator

from hopelab.results.records import (
    Area,
    Benchmark,
    Conditions,
    Operation,
    Problem,
    Record,
    Result,
    Run,
    RunStatus,
    Selection,
    Source,
    Status,
    TimingCheck,
    TimingTest,
    Tvla,
    folder_sources,
)
from hopelab.results.records.base import Amount, Count, Name, Tested, Text, TValue


def digest(text: str, length: int = 8) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]


class Cost(Record):
    mean: Amount
    max: Count
    stack_bytes: Count | None = None
    profile: dict[Text, Amount] = Field(default_factory=dict)  # own cycles by function


class Entry(Record):
    """One check."""

    kind: Name  # as `run --check` names it; for a problem, its stage
    status: Status
    ran: bool = True  # False for a problem
    scheme: Name
    impls: tuple[Name, ...]
    conditions: tuple[Name, ...]  # keys of RunSnapshot.conditions: the subject's, then the peer's
    operation: Tested | None = None
    paths: dict[Name, Text] = Field(default_factory=dict)  # the options that name files
    reproduce: Text = ""  # of a harness, which `run` cannot repeat
    method: Text = ""  # compared like a condition
    costs: dict[Operation, Cost] = Field(default_factory=dict)
    kernels: dict[Name, Amount] = Field(default_factory=dict)
    code_bytes: Count | None = None
    area: Area | None = None
    # "branch in f": where. The line is not in the key, for lines move.
    findings: dict[Text, Text] = Field(default_factory=dict)
    seed: int | None = None  # of a power campaign
    traces: Count | None = None
    threshold: TValue | None = None
    leaks: dict[Text, TValue] = Field(default_factory=dict)  # |t| by function
    exposed: dict[Text, Count] | None = None  # as in a Tvla record
    bystanders: tuple[Text, ...] = ()  # likewise


class RunSnapshot(Record):
    run: Name
    suite: Name
    status: RunStatus
    source: Source = Source()
    folder_commits: dict[Name, Name | None] = Field(default_factory=dict)  # by scheme
    seed: int | None = None
    selection: Selection = Selection()
    conditions: dict[Name, Conditions]
    checks: dict[Text, Entry]

    @classmethod
    def of(cls, run: Run) -> Self:
        names: dict[Conditions, str] = {}
        checks: dict[str, Entry] = {}
        seen: Counter[str] = Counter()
        for result in run.results:
            for conditions in (subject.conditions for subject in result.subjects):
                if conditions not in names:
                    names[conditions] = digest(conditions.model_dump_json(), 12)
            key = result.key
            seen[key] += 1
            checks[key if seen[key] == 1 else f"{key} #{seen[key]}"] = _entry(result, names)
        return cls(
            run=run.id,
            suite=run.suite,
            status=run.status,
            source=run.source,
            folder_commits={
                name: each.commit for name, each in folder_sources(run.results).items()
            },
            seed=run.seed,
            selection=run.selection,
            conditions={name: conditions for conditions, name in names.items()},
            checks=checks,
        )

    @model_validator(mode="after")
    def _conditions_are_listed(self) -> Self:
        for key, entry in self.checks.items():
            if not (entry.impls and entry.conditions) or set(entry.conditions) - {*self.conditions}:
                raise ValueError(f"the conditions of {key} are missing")
        return self

    def commit_of(self, scheme: str) -> str | None:
        """Of a scheme's folder, or of the firmware if it is built in. None if it did not run."""
        if all(entry.scheme != scheme for entry in self.checks.values()):
            return None
        return self.folder_commits.get(scheme, self.source.commit)

    def conditions_of(self, entry: Entry) -> list[Conditions]:
        return [self.conditions[name] for name in entry.conditions]

    def boards_of(self, entry: Entry) -> list[str]:
        return [conditions.board for conditions in self.conditions_of(entry)]

    def boards_with(self, *statuses: Status) -> set[str]:
        entries = (entry for entry in self.checks.values() if entry.status in statuses)
        return {board for entry in entries for board in self.boards_of(entry)}


def _entry(result: Result, names: dict[Conditions, str]) -> Entry:
    return Entry.model_validate(
        {
            "kind": result.kind,
            "status": result.status,
            "scheme": result.subject.scheme,
            "impls": [subject.impl for subject in result.subjects],
            "conditions": [names[subject.conditions] for subject in result.subjects],
            "paths": result.paths,
            "reproduce": result.reproduce if "--harness" in result.paths else "",
        }
        | _particulars(result)
    )


def _particulars(result: Result) -> dict[str, object]:
    if isinstance(result, Problem):
        return {"kind": result.stage, "ran": False}
    if isinstance(result, Benchmark):
        return {
            "method": f"{result.executions} executions of seed set {result.seed_set}",
            "costs": {
                cost.operation: Cost(
                    mean=cost.cycles.mean,
                    max=cost.cycles.max,
                    stack_bytes=cost.stack_bytes,
                    profile={row.function: row.own_cycles for row in cost.profile},
                )
                for cost in result.operations
            },
            "kernels": {row.kernel: row.cycles for row in result.kernels},
            "code_bytes": result.code_bytes,
            "area": result.area,
        }
    if isinstance(result, Tvla):
        return {
            "operation": result.operation,
            "method": result.method,
            "seed": result.seed,
            "traces": result.traces,
            "threshold": result.threshold,
            "leaks": {leak.function: leak.max_t for leak in result.functions},
            "exposed": result.exposed,
            "bystanders": result.bystanders,
        }
    if isinstance(result, TimingCheck):
        return {
            "operation": result.operation if isinstance(result, TimingTest) else None,
            "method": result.method if isinstance(result, TimingTest) else "",
            "findings": {f"{f.kind} in {f.function}": f.label for f in result.open_findings},
        }
    return {}
