"""What only a coprocessor's results have: area, switching activity, and a folder of RTL."""

from collections.abc import Iterable, Iterator

from hopelab.results.records import Benchmark, Check, OperationCost
from hopelab.results.views import blocks as b
from hopelab.results.views.shared import commit, is_coprocessor


def own_copies(results: Iterable[Check]) -> list[str]:
    """A sentence for each board that ran a user's RTL. Its files are listed with their folder."""
    subjects = (result.subject for result in results if is_coprocessor(result))
    sentences = (
        f'Board "{each.conditions.board}" ran the RTL in the folder '
        f"{each.linked[0].partition('/')[0]}, at {commit(each.source)}."
        for each in subjects
        if each.source and each.linked
    )
    return list(dict.fromkeys(sentences))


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
