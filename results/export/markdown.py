"""A summary in Markdown, for a job's page or a pull request."""

import re
from collections.abc import Iterable, Iterator

from hopelab.results import views
from hopelab.results.records import Benchmark, Run, Tvla, folder_sources
from hopelab.results.views import blocks as b
from hopelab.results.views import run as whole
from hopelab.results.views.changes import against_baseline
from hopelab.results.views.shared import commit, is_coprocessor
from hopelab.results.wording import moment

# An underscore between two letters is plain already, and function names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#!$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LIST_MARK = re.compile(r"^(\d*)([-+.)])")


def render(run: Run) -> str:
    folders = sorted(folder_sources(run.results).items())
    own = [f"{name} at {commit(each)}; " for name, each in folders if each != run.source]
    commits = f"{''.join(own)}{'firmware at ' if own else ''}{commit(run.source)}"
    blocks = [
        b.Paragraph(f"Run {run.short_id} on {run.bench}, {moment(run.started)}, {commits}."),
        whole.verdict(run),
        b.Paragraph(whole.coverage(run)),
        whole.simulated(run),
        *whole.attention(dict(enumerate(run.results))),
        *against_baseline(run),
        *whole.summary(run),
        *_of_coprocessors(run),
    ]
    step = ", a step of a bisection" if run.bisecting else ""
    title = f"# hopelab {_text(run.suite)}{step}: {whole.headline_of(run).text}"
    return "\n\n".join(filter(None, (title, *_parts(blocks)))) + "\n"


def _of_coprocessors(run: Run) -> Iterator[b.Block]:
    """The thesis's figures, and the modules that leak. A whole night has too many for a summary."""
    for result in run.results if run.suite != "nightly" or run.selection.narrowed else ():
        if isinstance(result, Benchmark | Tvla) and is_coprocessor(result):
            yield b.Section(result.key, views.evidence(result))


def _parts(blocks: Iterable[b.Block], level: int = 2) -> Iterator[str]:
    """A table or a list is given whole, since Markdown cannot fold the rest away."""
    for block in blocks:
        match block:
            case b.Paragraph(line):
                yield _LIST_MARK.sub(r"\1\\\2", _text(line))
            case b.Command(text):  # indented, so that no text can close it
                yield "\n".join(f"    {line}" for line in text.splitlines())
            case b.Facts(rows):
                yield from (f"**{_text(label)}**: {_text(line)}" for label, line in rows if line)
            case b.Figures(figures):
                yield from _parts([b.Facts([figure.as_fact() for figure in figures])])
            case b.Table():
                yield _table(block)
            case b.Events(events):
                for event in events:
                    yield f"**{event.status}**: {_text(event.heading)}"
                    yield from _parts(event.blocks, level)
            case b.Section(title, inner, folded, page_only=False):
                yield f"{_text(title)}:" if folded else f"{'#' * level} {_text(title)}"
                yield from _parts(inner, level + 1)
            case b.SideBySide(inner):
                yield from _parts(inner, level)


def _table(table: b.Table) -> str:
    filled = table.filled()
    head, *body = ([_text(row[i]) for i, _ in filled] for row in (table.columns, *table.rows))
    rule = ["--:" if numeric else "---" for _, numeric in filled]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, rule, *body))


def _text(line: b.Line) -> str:
    text = "; ".join(" ".join(word for word, _ in b.words(line)).splitlines())
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
