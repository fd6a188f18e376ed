"""The parts of a benchmark that only a coprocessor has: area and switching activity."""

from collections.abc import Iterator

from hopelab.results.records import Benchmark, OperationCost
from hopelab.results.views import blocks as b


def area_figure(result: Benchmark) -> Iterator[b.Figure]:
    if area := result.area:
        notes = [
            "gate equivalents, without the RAM",
            f"the longest path is {area.longest_path_ns:.1f} ns, with no wires",
            f"synthesised by {area.flow}",
        ]
        yield b.Figure(
            "area", (b.number(area.gate_equivalents), "GE"), notes, b.origin("simulated")
        )


def activity(result: Benchmark, cost: OperationCost) -> Iterator[str]:
    if cost.toggles and (bits := result.signal_bits):
        each = sum(cost.toggles.values()) / cost.cycles.mean
        yield f"{each:,.0f} of {bits:,} signal bits toggle in a cycle ({each / bits:.1%})"


def by_module(result: Benchmark) -> list[b.Block]:
    areas = result.area.modules if result.area else {}
    modules = sorted({*areas, *(name for cost in result.operations for name in cost.toggles)})
    rows = (
        (
            b.Span(name, "code"),
            b.number(areas.get(name)),
            *(b.number(c.toggles.get(name, 0) / c.cycles.mean, 1) for c in result.operations),
        )
        for name in sorted(modules, key=lambda name: -areas.get(name, 0))
    )
    columns = ["module", "area, GE", *(f"toggles in {c.operation}" for c in result.operations)]
    note = "Toggles are a cycle's mean, of the RTL's named signals: no gates, glitches or clock."
    return b.tabulate(("By module", b.origin("simulated")), columns, rows, note)
