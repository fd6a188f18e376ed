"""What a view is made of. Each renderer knows these, and no kind of result."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from hopelab.results.records import Check, Origin
from hopelab.results.views.chart import Chart

AnyCheck = TypeVar("AnyCheck", bound=Check)
Style = Literal[
    "plain", "strong", "muted", "code", "path", "number", "origin", "tag", "status", "meter"
]
TableStyle = Literal["", "stacked", "ranking", "profile", "matrix", "grid"]


@dataclass(frozen=True)
class Span:
    """A few words. Only a page has a use for the fields after `tone`."""

    text: str
    style: Style = "plain"
    tone: str = ""  # the status, effect or origin whose colour it takes
    position: int | None = None  # of the result that it leads to
    address: str = ""  # of another page that it leads to
    sample: int | None = None  # of the t curve, that it zooms to
    hint: str = ""
    share: float = 0  # how full a meter is, from 0 to 1
    marks: Sequence["Span"] = ()  # the statuses that this one sums up


Line = str | Span | tuple[str | Span, ...]


@dataclass(frozen=True)
class Paragraph:
    line: Line
    style: Literal["message", "note", "notice"] = "message"


@dataclass(frozen=True)
class Command:
    text: str
    label: str = "reproduce"  # where there is no box to set it apart


@dataclass(frozen=True)
class Facts:
    rows: Sequence[tuple[str, Line]]


@dataclass(frozen=True)
class Figure:
    label: str
    value: Line
    notes: Sequence[str] = ()
    origin: Line = ""

    def as_fact(self) -> tuple[str, Line]:
        value = " ".join(word for word, _ in words((*spans(self.value), *spans(self.origin))))
        return self.label, "; ".join((value, *self.notes))


@dataclass(frozen=True)
class Figures:
    figures: Sequence[Figure]


@dataclass(frozen=True)
class Table:
    """Past `shown` rows, a page folds the rest away and text only counts it."""

    columns: Sequence[Line]
    rows: Sequence[Sequence[Line]]
    shown: int | None = None
    style: TableStyle = ""

    def filled(self) -> list[tuple[int, bool]]:
        """The index of each column that holds anything, and whether it holds numbers."""
        columns = (
            [span for row in self.rows for span in spans(row[index])]
            for index in range(len(self.columns))
        )
        return [
            (index, any(span.style == "number" for span in column))
            for index, column in enumerate(columns)
            if column
        ]


@dataclass(frozen=True)
class Event:
    status: str
    heading: Line
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Events:
    events: Sequence[Event]
    shown: int | None = None  # as in Table


@dataclass(frozen=True)
class Section:
    title: Line
    blocks: Sequence["Block"]
    folded: bool = False  # on a page
    page_only: bool = False


@dataclass(frozen=True)
class SideBySide:
    """Where there is room."""

    blocks: Sequence["Block"]


Block = Paragraph | Command | Facts | Figures | Table | Events | Section | SideBySide | Chart


@dataclass(frozen=True)
class View(Generic[AnyCheck]):
    """All that is said of one kind of result. Results come by their position in the run."""

    title: str
    outcome: Callable[[AnyCheck], Iterable[str]]  # what one found, in a line or a few
    evidence: Callable[[AnyCheck], Iterable[Block]] = lambda _: ()  # the rest that is known of it
    summary: Callable[[Mapping[int, AnyCheck]], Iterable[Block]] = lambda _: ()  # of all in a run
    summary_lists_all: bool = False  # so a run needs neither a column for it, nor its passes
    summary_takes_problems: bool = False  # the run's problems come among its results
    findings: Callable[[AnyCheck], Hashable] = lambda _: ()  # all, where the outcome names a few


def tabulate(
    title: Line,
    columns: Sequence[Line],
    rows: Iterable[Sequence[Line]],
    note: str = "",
    shown: int | None = None,
    style: TableStyle = "",
) -> list[Block]:
    """A section that holds a table, or nothing if there is no row."""
    table = Table(columns, list(rows), shown, style)
    return [Section(title, [table, Paragraph(note, "note")])] if table.rows else []


def spans(line: Line) -> list[Span]:
    """Without the empty ones. A space goes between each two."""
    parts = line if isinstance(line, tuple) else (line,)
    found = (Span(part) if isinstance(part, str) else part for part in parts)
    return [span for span in found if span.text or span.style == "meter"]


def words(line: Line) -> list[tuple[str, Span]]:
    """For text, in which brackets set an origin apart from what it qualifies."""
    found = [span for span in spans(line) if span.text]
    return [(f"({s.text})" if s.style == "origin" and found[1:] else s.text, s) for s in found]


def number(value: float | None, decimals: int = 0) -> Span:
    return Span("" if value is None else f"{value:,.{decimals}f}", "number")


def status(name: str, text: str = "") -> Span:
    return Span(text or name, "status", name)


def meter(share: float, tone: str = "") -> Span:
    return Span("", "meter", tone, share=share)


def origin(*origins: Origin | None) -> Span:
    names = list(dict.fromkeys(name or "origin not known" for name in origins))
    return Span(" and ".join(names), "origin", "simulated" if "simulated" in names else names[0])
