"""TVLA."""

from collections.abc import Iterator, Mapping, Sequence

from hopelab.results.curves import Plot
from hopelab.results.records import Leak, Place, Tvla
from hopelab.results.views import blocks as b
from hopelab.results.views import chart
from hopelab.results.views.shared import (
    control_table,
    is_coprocessor,
    misbehaved,
    name,
    origins,
    t_cell,
)
from hopelab.results.wording import count, t_value

_LEAKS_SHOWN = 8
_MEANINGS = {
    "expected-leak": "no protection was claimed",
    "failed": "this fails the run",
    "passed": "in this campaign, which is no proof",
}


def verdict(result: Tvla) -> str:
    return result.verdict.replace("-", " ")


def _outcome(result: Tvla) -> list[str]:
    traces = count(result.traces, "trace")
    if result.verdict == "leak":
        where = f", most in {result.functions[0].function}" if result.functions else ""
        shows = f"|t| reaches {t_value(result.max_t or 0)}"
        if (result.causes or result.functions) and not result.leaking_samples:
            shows = f"single {'wires' if result.causes else 'modules'} show the secret"
        found = f"leaks: {shows} in {traces}{where}"
    else:
        shown = result.smallest_effect
        effect = f"; an effect of {shown:.2g} standard deviations would have shown" if shown else ""
        found = f"{verdict(result)} at {traces}{effect}"
    return misbehaved(result.controls) or [found]


def _summary(results: Mapping[int, Tvla]) -> list[b.Block]:
    rows = (
        (
            b.Span(name(result).replace(" order 1", ""), position=position),
            origins(result),
            b.status(result.status),
            _outcome(result)[0],
        )
        for position, result in results.items()
    )
    is_expected = any(result.status == "expected-leak" for result in results.values())
    note = "Without masking a leak is expected; that fails no suite." if is_expected else ""
    return b.tabulate("Power", ["check", "origin", "status", "result"], rows, note, style="stacked")


def _evidence(result: Tvla) -> Iterator[b.Block]:
    yield b.Figures(list(_figures(result)))
    scope = result.subject.conditions.leakage_model or ""
    yield b.Facts([("scope", scope), *(("note", note) for note in result.notes)])
    yield b.Section(("t curve", origins(result)), list(_curve(result)), page_only=True)
    rankings = [("function", result.functions), ("line", result.lines)]
    if is_coprocessor(result):  # stored traces hold the sum of the modules, and rank only steps
        modules = result.functions if result.functions != result.lines else ()
        rankings = [("module", modules), ("step", result.lines)]
    if tables := [_ranking(result, by, leaks) for by, leaks in rankings if leaks]:
        yield b.Section(("Where it leaks", origins(result)), [b.SideBySide(tables)])
    yield from _causes(result)
    sections = control_table(result.controls)
    if result.progress:
        steps = ", ".join(f"{t_value(step.max_t)} at {step.traces:,}" for step in result.progress)
        growth: list[b.Block] = [chart.progress(result), b.Paragraph(steps, "note")]
        sections.insert(0, b.Section(("Largest |t| by traces", origins(result)), growth))
    yield b.SideBySide(sections)


def _figures(result: Tvla) -> Iterator[b.Figure]:
    meaning = _MEANINGS.get(result.status, "this says nothing either way")
    yield b.Figure(
        "verdict", b.Span(verdict(result), tone=result.status), [meaning], origins(result)
    )

    notes = [f"at sample {' with '.join(f'{at:,}' for at in result.peak)}"] if result.peak else []
    if sidak := result.sidak_threshold:
        notes.append(f"noise alone stays below {sidak:.2f} (Šidák, 99 times in 100)")
    yield b.Figure("largest |t|", b.Span(t_value(result.max_t) or "not known", "number"), notes)

    pairs = f", and pairs up to {result.pair_window:,} apart" if result.pair_window else ""
    aside = f", {result.set_aside_samples:,} set aside" if result.set_aside_samples else ""
    samples = f"{count(result.samples, 'sample')} each{aside}"
    test = f"{result.classes}, order {result.order}{pairs}"
    yield b.Figure("traces", b.number(result.traces), [samples, test])

    if result.traces_to_detect:
        yield b.Figure("detected at", (b.number(result.traces_to_detect), "traces"))
    elif result.verdict != "leak" and (effect := result.smallest_effect):
        deviations = (b.Span(f"{effect:.2g}", "number"), "standard deviations")
        yield b.Figure("sensitivity", deviations, ["the smallest effect that would have shown"])


def _curve(result: Tvla) -> Iterator[b.Block]:
    if result.curve is None:
        yield b.Paragraph("No curve is stored for this result.", "note")
        return
    yield chart.t_curve(result, Plot(result.curve))
    legend = [f"Dashed: ±{result.threshold:.3g}, which a leak must pass in both sets."]
    if result.sidak_threshold:
        legend.append(f"Dotted: ±{result.sidak_threshold:.2f}, the Šidák threshold.")
    if result.curve.packed_aside:
        legend.append("Grey: samples that were set aside and not tested; the darker, the more.")
    elif result.set_aside_samples:
        legend.append("Samples that were set aside and not tested are drawn at 0.")
    if result.curve.approximate:
        legend.append("Functions and lines are approximate: the emulator mapped them.")
    if result.subject.conditions.origin == "simulated":
        legend.append(
            "Simulated traces show what the leakage model predicts, not what a chip does."
        )
    yield b.Paragraph(tuple(legend), "note")


def _ranking(result: Tvla, by: str, leaks: Sequence[Leak]) -> b.Table:
    strongest = max(leak.max_t for leak in leaks) or 1
    rows: list[list[b.Line]] = []
    for leak in leaks:
        words = [leak.function, f"{leak.file}:{leak.line}" if leak.file else ""]
        if by == "line" and leak.file:
            words = [words[1], leak.instruction or ""]
        sample = leak.peak_sample if result.curve else None
        place = b.Span(words[0], "code", sample=sample, hint=leak.label), b.Span(words[1], "path")
        strength = b.meter(leak.max_t / strongest, "hot")
        rows.append([(*place, strength), t_cell(leak.max_t), b.number(leak.leaking_samples)])
    return b.Table([by, "|t|", "samples"], rows, _LEAKS_SHOWN, "ranking")


def _causes(result: Tvla) -> list[b.Block]:
    def instruction(place: Place | None, sample: int | None = None) -> b.Line:
        if place is None:
            return ""
        where = f"{place.file}:{place.line}" if place.file else place.function
        text = b.Span(place.instruction or "", "code", sample=sample, hint=place.label)
        return text, b.Span(where, "path")

    rows = (
        (
            cause.term,
            instruction(cause.earlier),
            instruction(cause.place, cause.sample if result.curve else None),
            cause.repair,
        )
        for cause in result.causes
    )
    title = ("Why it leaks", origins(result))
    return b.tabulate(title, ["term", "after", "at", "repair"], rows, shown=_LEAKS_SHOWN)


POWER = b.View("Power", _outcome, _evidence, _summary, summary_lists_all=True)
