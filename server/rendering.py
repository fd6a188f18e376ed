"""The templates, and the filters that they use. Every value is escaped."""

from dataclasses import replace
from datetime import UTC, datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

from hopelab.results import views, wording
from hopelab.results.views import blocks, changes, run
from hopelab.results.views.chart import Chart
from hopelab.results.views.shared import is_coprocessor

_AGES = (("year", 365 * 86_400), ("day", 86_400), ("hour", 3_600), ("minute", 60))


def _age(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    for unit, length in _AGES:
        if seconds >= length:
            return f"{wording.count(int(seconds // length), unit)} ago"
    return "just now"


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def _without_probes(block: blocks.Block) -> blocks.Block:
    """The hints under the pointer are most of a chart's bytes, and a report has many charts."""
    if isinstance(block, blocks.Section):
        return replace(block, blocks=list(map(_without_probes, block.blocks)))
    return replace(block, probes=()) if isinstance(block, Chart) else block


templates = Environment(
    loader=PackageLoader("hopelab.server"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.globals.update(wording=wording, views=views, whole=run, changes=changes, b=blocks)
templates.globals.update(is_coprocessor=is_coprocessor)
templates.filters.update(number="{:,}".format, moment=wording.moment, age=_age, duration=_duration)
templates.filters.update(without_probes=_without_probes)
templates.tests.update(a=isinstance)
