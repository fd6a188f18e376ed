"""Cycles, stack, code size and area."""

from collections.abc import Iterator, Mapping, Sequence

from hopelab.results import published
from hopelab.results.records import Benchmark, OperationCost
from hopelab.results.views import blocks as b
from hopelab.results.views import coprocessor
from hopelab.results.views.shared import is_coprocessor, origins
from hopelab.results.wording import count, time_unit

_FUNCTIONS_SHOWN = 12
_NOTABLE_SHARE = 0.01
_TIMES = "\N{MULTIPLICATION SIGN}"


def _outcome(result: Benchmark) -> Iterator[str]:
    if means := ", ".join(f"{c.operation} {c.cycles.mean:,.0f}" for c in result.operations):
        yield f"{means} {time_unit(result.subject.conditions.origin)}"


def _summary(results: Mapping[int, Benchmark]) -> list[b.Block]:
    on_chips = {at: r for at, r in results.items() if r.subject.conditions.origin != "host"}
    operations = list(dict.fromkeys(c.operation for r in on_chips.values() for c in r.operations))
    rows = []
    for position, result in on_chips.items():
        subject = result.subject
        means = {cost.operation: cost.cycles.mean for cost in result.operations}
        is_tuned = published.traits(subject.scheme, subject.impl).is_tuned
        ratios = {row.name: row.ratio for row in published.beside(result) if is_tuned}
        stack = max((cost.stack_bytes or 0 for cost in result.operations), default=0)
        row: list[b.Line] = [b.Span(subject.label, position=position), origins(result)]
        for operation in operations:
            row += [b.number(means.get(operation)), _ratio(ratios.get(operation))]
        row += [b.number(stack or None), b.number(result.code_bytes)]
        area = result.area.gate_equivalents if result.area else None
        rows.append([*row, b.number(area), _ratio(ratios.get(published.AREA))])
    columns = ["image", "origin", *(c for name in operations for c in (name, ""))]
    columns += ["stack", "code", "area, GE", ""]
    has_firmware = not all(map(is_coprocessor, on_chips.values()))
    note = "Mean cycles; stack and code in bytes." if has_firmware else "Mean cycles."
    if any(map(published.beside, on_chips.values())):
        alike = ", on the same core and wait states" if has_firmware else ""
        note += f" 2.00{_TIMES} is twice the published speed{alike}."
    if any(result.area for result in on_chips.values()):
        note += (
            f" Area is in gate equivalents, without the RAM. Above 1{_TIMES} it is smaller than "
            "the published one, but different flows compare only roughly."
        )
    return b.tabulate("Speed and size", columns, rows, note, style="stacked")


def _ratio(ratio: float | None) -> b.Line:
    if not ratio:
        return ""
    return b.Span(f"{ratio:.2f}{_TIMES}", "number", "improvement" if ratio >= 1 else "regression")


def _evidence(result: Benchmark) -> Iterator[b.Block]:
    figures = [_operation(result, cost) for cost in result.operations]
    if result.code_bytes:
        size = (b.number(result.code_bytes), "bytes")
        figures.append(b.Figure("code", size, ["with constants and hashes, as linked"]))
    yield b.Figures([*figures, *coprocessor.area_figure(result)])
    if result.subject.conditions.hashes and result.subject.conditions.origin != "host":
        yield b.Section("Beside pqm4's row", list(_beside_pqm4(result)))
    if blocks := list(_beside_published(result)):
        yield b.Section("Beside the published figures", blocks)
    yield from coprocessor.by_module(result)
    if profiled := [cost for cost in result.operations if cost.profile]:
        part = "step" if is_coprocessor(result) else "function"
        yield b.Section(
            (f"Own cycles by {part}", b.origin("simulated")), [_profile(profiled, part)]
        )


def _operation(result: Benchmark, cost: OperationCost) -> b.Figure:
    conditions, cycles = result.subject.conditions, cost.cycles
    spread = "the same" if cycles.min == cycles.max else f"{cycles.min:,} to {cycles.max:,}"
    notes = [f"{spread} in {count(result.executions, 'execution')}"]
    if hz := conditions.clock_hz:
        waits = count(conditions.wait_states or 0, "wait state")
        setting = "without the bus transfers" if is_coprocessor(result) else waits
        notes.append(f"{1e3 * cycles.mean / hz:,.2f} ms at {hz / 1e6:g} MHz, {setting}")
    notes += coprocessor.activity(result, cost)
    if cost.stack_bytes:
        notes.append(f"{cost.stack_bytes:,} bytes of stack")
    if cost.heap_bytes is not None:
        notes.append(f"{cost.heap_bytes:,} bytes of heap")
    if conditions.origin != "host" and not is_coprocessor(result):
        emulated = " (simulated)" if conditions.origin == "measured" else ""
        for name, share in ("hashing", cost.hashing_share), ("randombytes", cost.randombytes_share):
            notes.append(f"{name}: -" if share is None else f"{name}: {share:.1%}{emulated}")
        if not emulated and (cost.randombytes_share or 0) >= _NOTABLE_SHARE:
            rest = cycles.mean - (cost.randombytes_cycles or 0)
            notes.append(f"{rest:,.0f} cycles without randombytes")
    mean = (b.number(cycles.mean), time_unit(conditions.origin))
    return b.Figure(cost.operation, mean, notes, origins(result))


def _beside_pqm4(result: Benchmark) -> Iterator[b.Block]:
    """The code is the same, so a difference is the model's or the compiler's, and no gain."""
    subject = result.subject
    if not result.published_in:
        yield b.Paragraph(f"The checkout has no row for {subject.scheme} {subject.impl}.", "note")
        return
    comparable = subject.conditions.wait_states == 0
    rows: list[list[b.Line]] = [
        [
            cost.operation,
            b.number(cost.cycles.mean),
            *map(b.number, (theirs.mean, theirs.min, theirs.max)),
            b.Span(f"{cost.cycles.mean / theirs.mean - 1:+.1%}", "number")
            if comparable and theirs.mean
            else "",
        ]
        for cost in result.operations
        if (theirs := cost.published)
    ]
    ours, measured = ("ours", origins(result)), ("pqm4", b.origin("measured"))
    yield b.Table(["", ours, measured, "least", "most", "difference"], rows)
    caveat = (
        "" if comparable else " It has no wait states: for a difference, use a board with none."
    )
    yield b.Paragraph(f"Mean cycles. Source: the checkout's {result.published_in}.{caveat}", "note")


def _beside_published(result: Benchmark) -> Iterator[b.Block]:
    conditions = result.subject.conditions
    emulated = {cost.kernel for cost in result.kernels if conditions.origin == "measured"}
    if theirs := published.beside(result):
        rows: list[list[b.Line]] = [
            [
                (
                    row.label + ("" if row.unit == "cycles" else f", {row.unit}"),
                    b.origin("simulated") if row.name in emulated else "",
                ),
                b.number(row.ours),
                b.number(row.published),
                _ratio(row.ratio),
                (b.meter(1 / row.ratio), b.meter(row.ratio, "theirs")) if row.ratio else "",
            ]
            for row in theirs
        ]
        heads = ("ours", origins(result)), ("published", b.origin(theirs[0].origin))
        yield b.Table(["", *heads, "ratio", ""], rows)
        legend = f"Cycles unless marked. Above 1{_TIMES}, ours is faster or smaller."
        yield b.Paragraph(f"{legend} Source: {theirs[0].source}.", "note")
        for note in dict.fromkeys(row.note for row in theirs if row.note):
            labels = ", ".join(row.label for row in theirs if row.note == note)
            yield b.Paragraph(f"{labels}: {note}.", "note")
    if yardstick := published.X25519.get(conditions.core or ""):
        yield b.Paragraph(
            f"For scale, one X25519 multiplication on this core takes {yardstick.cycles:,} cycles "
            f"({yardstick.source}), and each side of an exchange does two.",
            "note",
        )


def _share(share: float | None) -> b.Line:
    return "" if share is None else (b.Span(f"{share:.1%}", "muted"), b.meter(share))


def _profile(costs: Sequence[OperationCost], part: str) -> b.Table:
    own = [{row.function: row.own_cycles for row in cost.profile} for cost in costs]
    shares = [{name: n / (sum(each.values()) or 1) for name, n in each.items()} for each in own]
    functions = sorted({name for cycles in own for name in cycles})
    functions.sort(key=lambda name: -max(each.get(name, 0) for each in shares))
    rows = []
    for name in functions:
        row: list[b.Line] = [b.Span(name, "code")]
        for cycles, share in zip(own, shares, strict=True):
            row += [b.number(cycles.get(name)), _share(share.get(name))]
        rows.append(row)
    columns = [part, *(column for cost in costs for column in (cost.operation, ""))]
    return b.Table(columns, rows, _FUNCTIONS_SHOWN, "profile")


BENCHMARK = b.View("Benchmark", _outcome, _evidence, _summary, summary_lists_all=True)
