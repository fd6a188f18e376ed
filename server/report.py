"""HTML files that stand alone, with no script and nothing to load: a whole run, or one result."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hopelab.results.curves import Plot
from hopelab.results.queries import RunSummary
from hopelab.results.records import Run, Tvla
from hopelab.results.views import VIEWS, chart
from hopelab.results.views.blocks import Section
from hopelab.results.views.run import counted
from hopelab.results.views.shared import origins
from hopelab.server.rendering import templates

_STYLE = Path(__file__).parent / "static" / "style.css"
_OF_A_HARNESS = ("ct", "timing", "tvla")
_CLOSE_UPS = 3
_SAMPLES_AROUND_A_PEAK = 40


def render(run: Run) -> str:
    summary = RunSummary.of(run).model_copy(update={"counts": counted(run.results, run.comparison)})
    is_harness = all("--harness" in result.paths for result in run.results)
    kinds = _OF_A_HARNESS if is_harness and run.results else VIEWS
    unchecked = [VIEWS[kind].title for kind in kinds if kind not in ("problem", *summary.kinds)]
    results = dict(enumerate(run.results))
    return _standalone("report", run=run, summary=summary, results=results, unchecked=unchecked)


def render_result(result: Tvla, title: str) -> str:
    return _standalone("plot", result=result, title=title, close_ups=list(_close_ups(result)))


def _close_ups(result: Tvla) -> Iterator[Section]:
    """A file has no server to zoom with, so it brings the strongest peaks, sample by sample."""
    if result.curve is None:
        return
    plot, reach = Plot(result.curve), _SAMPLES_AROUND_A_PEAK
    peaks = {leak.peak_sample: f"the peak in {leak.function}" for leak in result.functions}
    peaks = peaks or dict.fromkeys(result.peak[:1], "the largest |t|")
    for sample, name in list(peaks.items())[:_CLOSE_UPS]:
        if sample is not None:
            drawn = chart.t_curve(result, plot, sample - reach, sample + reach)
            yield Section((f"Around {name}", origins(result)), [replace(drawn, name="close-up")])


def _standalone(name: str, **values: object) -> str:
    style = _STYLE.read_text(encoding="utf-8")
    return templates.get_template(f"{name}.html").render(values, style=style, run_url=None)
