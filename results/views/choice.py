"""Every image side by side, for someone who is choosing a scheme."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from hopelab.results import published
from hopelab.results.records import WORST_FIRST, Benchmark, Origin, Tvla
from hopelab.results.standing import Failure
from hopelab.results.views import blocks as b
from hopelab.results.views.power import verdict
from hopelab.results.views.shared import origins
from hopelab.results.wording import count

# The operations of all kinds of scheme, by the column that they share.
_STEPS = (("keypair",), ("encaps", "encrypt", "sign"), ("decaps", "decrypt", "verify"))


@dataclass(frozen=True)
class Candidate:
    """An image, or a published row. A figure that it lacks is None, and is left empty."""

    name: str
    origin: Origin | None
    cycles: Mapping[str, float]  # by operation
    clock_hz: int | None = None
    stack_bytes: int | None = None
    code_bytes: int | None = None
    area: float | None = None  # in gate equivalents
    position: int | None = None  # of its benchmark
    source: str = ""  # of a published row
    remarks: tuple[b.Span, ...] = ()
    power: tuple[b.Span, ...] = ()

    @property
    def steps(self) -> list[float | None]:
        return [next((self.cycles[n] for n in step if n in self.cycles), None) for step in _STEPS]

    @property
    def total(self) -> float | None:
        """A sum that left an operation out would look fast."""
        return None if None in self.steps else sum(filter(None, self.steps))


def ours(
    position: int,
    result: Benchmark,
    power: Mapping[int, Tvla],
    bench: str,
    failures: Collection[Failure],
) -> Candidate:
    """`power` and the open `failures` are of its bench."""
    subject = result.subject
    tests = {at: test for at, test in power.items() if test.subject.label == subject.label}
    has_failed = any(failure.involves(subject) for failure in failures)
    alarm = b.status("failed", "open failure") if has_failed else b.Span("")
    return Candidate(
        name=f"{subject.scheme} {subject.impl} on {subject.conditions.board}",
        origin=subject.conditions.origin,
        cycles={cost.operation: cost.cycles.mean for cost in result.operations},
        clock_hz=subject.conditions.clock_hz,
        stack_bytes=max((cost.stack_bytes or 0 for cost in result.operations), default=0) or None,
        code_bytes=result.code_bytes,
        area=result.area.gate_equivalents if result.area else None,
        position=position,
        remarks=(b.Span(bench, "muted"), alarm),
        power=tuple(_power(result, tests)) or (b.Span("not tested", "muted"),),
    )


def _power(benchmark: Benchmark, tests: Mapping[int, Tvla]) -> Iterator[b.Span]:
    """Each verdict with what it covers, worst first. A test with the masks off is a control."""
    groups: dict[tuple[str, str, b.Span], dict[str, int]] = defaultdict(dict)
    for at, test in sorted(tests.items(), key=lambda item: WORST_FIRST.index(item[1].status)):
        if not test.classes.endswith("masks off"):
            scope = test.function or test.operation or "traces"
            scope += f" at order {test.order}" if test.order > 1 else ""
            if test.subject.image_sha256 != benchmark.subject.image_sha256:
                scope += " of another build"
            groups[test.status, verdict(test), origins(test)].setdefault(scope, at)
    for (status, found, origin), scopes in groups.items():
        yield b.Span(f"{found} in {', '.join(scopes)}", "status", status, min(scopes.values()))
        yield origin


def theirs(result: Benchmark) -> Iterator[Candidate]:
    """What is published for the same scheme and core."""
    scheme, impl, core = result.subject.scheme, result.subject.impl, result.subject.conditions.core
    if found := published.publication(scheme, impl, core):
        stacks = [size for name, size in found.figures.items() if name.endswith("_stack")]
        noise = ", with the chip's noise" if published.traits(scheme, impl).chip_noise else ""
        waits = found.wait_states
        remark = "area by another flow" if waits is None else count(waits, "wait state")
        yield Candidate(
            name=f"{scheme} as published on {core}{noise}",
            origin=found.origin,
            cycles=found.figures,
            stack_bytes=max(stacks, default=None),
            code_bytes=found.figures.get(published.CODE),
            area=found.figures.get(published.AREA),
            source=found.source,
            remarks=(b.Span(remark, "muted"),),
        )
    if result.published_in:
        cycles = {str(c.operation): c.published.mean for c in result.operations if c.published}
        source = f"pqm4's {result.published_in}"
        yield Candidate(f"{scheme} {impl} as published by pqm4", "measured", cycles, source=source)


def table(candidates: Collection[Candidate]) -> list[b.Block]:
    rows: list[list[b.Line]] = []
    for each in candidates:
        total, hz = each.total, each.clock_hz
        time = b.Span("")
        if total and hz:
            time = b.Span(f"{1e3 * total / hz:,.1f}", "number", hint=f"at {hz / 1e6:g} MHz")
        name = b.Span(each.name, position=each.position, hint=each.source)
        cycles = map(b.number, (*each.steps, total))
        sizes = map(b.number, (each.stack_bytes, each.code_bytes, each.area))
        rows.append(
            [(name, *each.remarks), b.origin(each.origin), *cycles, time, *sizes, each.power]
        )
    legend = "Mean cycles."
    if not all(each.area for each in candidates):
        legend += (
            " The total is of all three operations, and ms is that total at the board's clock."
            " Stack and code are in bytes."
        )
    if any(each.area for each in candidates):
        legend += " A coprocessor makes no keys, and its area is in gate equivalents, without RAM."
    legend += " “None detected” is no proof."
    notes = [legend, *dict.fromkeys(f"Published: {c.source}." for c in candidates if c.source)]
    timed = {operation for each in candidates for operation in each.cycles}
    steps = (" / ".join(name for name in step if name in timed) for step in _STEPS)
    return [
        b.Table(
            ["image", "origin", *steps, "total", "ms", "stack", "code", "area, GE", "power"],
            rows,
            style="stacked",
        ),
        *(b.Paragraph(note, "note") for note in notes),
    ]


def points(candidates: Collection[Candidate]) -> list[dict[str, object]]:
    """For the plot of speed against size."""
    return [
        {"name": each.name, "kind": "published" if each.source else b.origin(each.origin).text}
        | {"cycles": each.total, "code": each.code_bytes, "stack": each.stack_bytes}
        for each in candidates
        if each.total
    ]
