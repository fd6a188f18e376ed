"""Every image side by side, for someone who is choosing a scheme."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from hopelab.results import published
from hopelab.results.records import Benchmark, Check, Origin, Problem
from hopelab.results.standing import Failure
from hopelab.results.views import blocks as b
from hopelab.results.views import image_verdicts
from hopelab.results.views.image_verdicts import Evidence
from hopelab.results.wording import count
from hopelab.schemes import BUILT_IN
from hopelab.schemes.scheme import Scheme

Unit = Literal["cycles", "ms"]

# The operations of all kinds of scheme, by the column that they share.
_STEPS = (("keypair",), ("encaps", "encrypt", "sign"), ("decaps", "decrypt", "verify"))
_SECURITY = {  # by whether it is CCA
    False: b.Span("CPA: single-use keys", "tag"),
    True: b.Span("CCA", "tag", hint="A key pair may be long-lived"),
    None: b.Span("CPA or CCA?", "tag", hint="The tampering check has not told"),
}
_FOR_STUDY = b.Span("not for protecting anything", "tag", "warn")


@dataclass(frozen=True)
class Candidate:
    """An image, or a published row. A figure that it lacks is None, and is left empty."""

    name: str
    place: str  # its board, or the core of a published row
    origin: Origin | None = None
    cycles: Mapping[str, float] = field(default_factory=dict)  # by operation
    makes_keys: bool = True
    clock_hz: int | None = None
    stack_bytes: int | None = None
    static_bytes: int | None = None  # data and bss
    code_bytes: int | None = None
    area: float | None = None  # in gate equivalents
    position: int | None = None  # of its benchmark, or of the problem in its place
    source: str = ""  # of a published row
    remarks: tuple[b.Span, ...] = ()
    verdicts: tuple[b.Span, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.name} on {self.place}"

    @property
    def ram_bytes(self) -> int | None:
        return self.stack_bytes and self.stack_bytes + (self.static_bytes or 0)

    @property
    def has_failed(self) -> bool:
        return any(span.tone == "failed" for span in self.verdicts)

    def times(self, unit: Unit) -> list[float | None]:
        """Of each step, and their total. A sum that left an operation out would look fast."""
        steps = [next((self.cycles[n] for n in step if n in self.cycles), None) for step in _STEPS]
        needed = steps if self.makes_keys else steps[1:]
        cycles = [*steps, None if None in needed else sum(filter(None, needed))]
        if unit == "cycles":
            return cycles
        return [1e3 * each / self.clock_hz if each and self.clock_hz else None for each in cycles]


def ours(results: Mapping[int, Check], failures: Sequence[Failure], bench: str) -> list[Candidate]:
    """From one bench's newest results about one image's name: its benchmark, a problem that kept
    it from being measured, or both, and the checks. With neither there is no row."""
    timed = {at: result for at, result in results.items() if isinstance(result, Benchmark)}
    stops = {at: result for at, result in results.items() if _is_obstacle(result)}
    obstacles = tuple(_obstacle(at, problem) for at, problem in stops.items())
    rows = []
    for at, result in list(timed.items()) or list(stops.items())[:1]:
        image = result.subject
        row = Candidate(f"{image.scheme} {image.impl}", image.conditions.board, position=at)
        row = _with_figures(row, result) if isinstance(result, Benchmark) else row
        own = [failure for failure in failures if failure.involves(image)]
        evidence = Evidence(image, row.cycles, results, own)
        verdicts = (*obstacles, *row.verdicts, *(image_verdicts.badges(evidence) if timed else ()))
        traits = _traits(evidence.built_in) if evidence.built_in else _folder_traits(evidence)
        rows.append(replace(row, remarks=(*traits, b.Span(bench, "muted")), verdicts=verdicts))
    return rows


def _is_obstacle(result: Check) -> bool:
    """With a variant, it is about another compiler's build, or about a pair of images."""
    stages = ("build", "flash", "benchmark")
    return isinstance(result, Problem) and result.stage in stages and not result.variant


def _obstacle(position: int, problem: Check) -> b.Span:
    image = problem.subject
    text = f"not benchmarked: {problem.status}"
    if problem.status == "not-measured":
        text = problem.message.partition("\n")[0].removeprefix(f"{image.scheme} ({image.impl}) ")
    return b.Span(text, "status", problem.status, position)


def _with_figures(row: Candidate, result: Benchmark) -> Candidate:
    image, static = result.subject, (result.data_bytes, result.bss_bytes)
    doubt = b.Span(f"benchmark: {result.status}", "status", result.status, row.position)
    return replace(
        row,
        origin=image.conditions.origin,
        cycles={cost.operation: cost.cycles.mean for cost in result.operations},
        makes_keys=published.traits(image.scheme, image.impl).makes_keys,
        clock_hz=image.conditions.clock_hz,
        stack_bytes=max((cost.stack_bytes or 0 for cost in result.operations), default=0) or None,
        static_bytes=None if None in static else sum(filter(None, static)),
        code_bytes=result.code_bytes,
        area=result.area.gate_equivalents if result.area else None,
        verdicts=() if result.status == "passed" else (doubt,),
    )


def _traits(scheme: Scheme) -> Iterator[b.Span]:
    if "ct" in scheme.sizes:
        yield _SECURITY[scheme.cca]
    if scheme.for_study_only:
        yield _FOR_STUDY


def _folder_traits(evidence: Evidence) -> Iterator[b.Span]:
    if evidence.decryption:
        yield _SECURITY[evidence.is_cca]


def theirs(result: Benchmark) -> Iterator[Candidate]:
    """What is published for the same scheme and core."""
    scheme, impl, core = result.subject.scheme, result.subject.impl, result.subject.conditions.core
    if found := published.publication(scheme, impl, core):
        stacks = [size for name, size in found.figures.items() if name.endswith("_stack")]
        traits, waits = published.traits(scheme, impl), found.wait_states
        remark = "area by another flow" if waits is None else count(waits, "wait state")
        yield Candidate(
            name=f"{scheme} as published" + " with the chip's noise" * traits.chip_noise,
            place=found.core,
            origin=found.origin,
            cycles=found.figures,
            makes_keys=traits.makes_keys,
            stack_bytes=max(stacks, default=None),
            code_bytes=found.figures.get(published.CODE),
            area=found.figures.get(published.AREA),
            source=found.source,
            remarks=(*_traits(BUILT_IN[scheme]), b.Span(remark, "muted")),
        )
    if result.published_in:
        yield Candidate(
            name=f"{scheme} {impl} as published by pqm4",
            place=core or result.subject.conditions.board,
            origin="measured",
            cycles={str(c.operation): c.published.mean for c in result.operations if c.published},
            source=f"pqm4's {result.published_in}",
        )


def _time_names(candidates: Collection[Candidate]) -> list[str]:
    timed = {operation for each in candidates for operation in each.cycles}
    return [*(" / ".join(name for name in step if name in timed) for step in _STEPS), "total"]


def _row(each: Candidate, unit: Unit) -> Sequence[b.Line]:
    name = b.Span(each.label, position=each.position, hint=each.source)
    clock = f"at {each.clock_hz / 1e6:g} MHz" if each.clock_hz else ""
    *steps, total = (
        replace(b.number(time, 2 if unit == "ms" else 0), hint=clock) for time in each.times(unit)
    )
    ram = b.number(each.ram_bytes)
    if each.stack_bytes and each.static_bytes is not None:
        ram = replace(ram, hint=f"stack {each.stack_bytes:,}, data and bss {each.static_bytes:,}")
    return [
        (name, b.origin(each.origin) if each.cycles else "", *each.remarks),
        *steps,
        (total, b.Span("no keypair" if total.text and not each.makes_keys else "", "muted")),
        (ram, b.Span("stack only" if ram.text and not ram.hint else "", "muted")),
        b.number(each.code_bytes),
        b.number(each.area),
        each.verdicts,
    ]


def table(candidates: Collection[Candidate], unit: Unit) -> list[b.Block]:
    legend = "Mean cycles." if unit == "cycles" else "Mean milliseconds at each board's clock."
    legend += " A long-lived key needs CCA, and keypair only once."
    if any(each.ram_bytes for each in candidates):
        legend += (
            " RAM and code are in bytes. RAM is the deepest stack, data and bss;"
            " keys and ciphertexts need room besides."
        )
    if any(each.area for each in candidates):
        legend += " A coprocessor's area is in gate equivalents, without RAM."
    notes = [
        legend,
        "Green is a pass on this very build; a grey pass is partial, or of another build."
        " A verdict with no origin beside it is simulated. “None detected” is no proof.",
        *dict.fromkeys(f"Published: {each.source}." for each in candidates if each.source),
    ]
    columns = ["image", *_time_names(candidates), "RAM", "code", "area, GE", "verdicts"]
    return [
        b.Table(columns, [_row(each, unit) for each in candidates], style="stacked"),
        *(b.Paragraph(note, "note") for note in notes),
    ]


def plot(candidates: Collection[Candidate], unit: Unit) -> dict[str, object] | None:
    """Speed against size. None if no row has both."""
    names, has_one_place = _time_names(candidates), len({each.place for each in candidates}) == 1
    points, all_times, all_sizes = [], set[str](), set[str]()
    for each in candidates:
        times = {name: time for name, time in zip(names, each.times(unit), strict=True) if time}
        sizes = {"code": each.code_bytes, "RAM": each.ram_bytes, "area": each.area}
        if times and any(sizes.values()):
            for_study = _FOR_STUDY.text if _FOR_STUDY in each.remarks else ""
            points.append(
                {"name": each.name if has_one_place else each.label, "times": times, "sizes": sizes}
                | {"kind": "published" if each.source else b.origin(each.origin).text}
                | {"caveat": "failed" if each.has_failed else for_study}
            )
            all_times |= times.keys()
            all_sizes |= {name for name, size in sizes.items() if size}
    menus = {
        "times": [name for name in (names[-1], *names[:-1]) if name in all_times],
        "sizes": [name for name in ("code", "RAM", "area") if name in all_sizes],
    }
    return {"points": points, "unit": unit, "rows": len(candidates), **menus} if points else None
