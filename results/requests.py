"""What a command is asked to do. Each field is one option, and holds its default.

The commands and the API both make these, and every command that repeats a result is rendered from
one.
"""

import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, ClassVar, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from hopelab.errors import InputError
from hopelab.results.common_options import (
    BENCH_HELP,
    PQM4_HELP,
    SEED_HELP,
    SEED_LIMIT,
    TOLERANCE_HELP,
)
from hopelab.schemes.scheme import Scheme

_OPTIONS = {"stored": "--from", "joined": "--with", "file": ""}
BENCHMARK_SEEDS = 20
MOST_JOBS = 64
# A command says first what it runs, whichever class declares the option.
_LEADING = ("suite", "checks", "boards", "schemes", "bench", "impls")
_NOT_REPEATED = ("progress", "upload", "jobs", "bisect", "bisect_build")
_END = 2**62  # of a span with no end


class Help(NamedTuple):
    metavar: str
    text: str
    aliases: tuple[str, ...] = ()


def _scheme_argument(scheme: object) -> object:
    if isinstance(scheme, Path):  # "newhope" may be a folder too
        return str(scheme if scheme.parent.parts else f"./{scheme}")
    return getattr(scheme, "argument", scheme)


def _span(text: object) -> object:
    if not isinstance(text, str):
        return text
    ends = re.fullmatch(r"([0-9]{0,18}):([0-9]{0,18})", re.sub(r"[\s,_]", "", text))
    if not ends or not (span := range(int(ends[1] or 0), int(ends[2] or _END))):
        raise ValueError(f'takes A:B with A below B, such as 200:1500, and not "{text}"')
    return span


_Lower = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
_Many = BeforeValidator(lambda one: one if isinstance(one, list | tuple) else [one])
_Distinct = AfterValidator(lambda values: tuple(dict.fromkeys(values)))
Word = Annotated[str, _Lower]
Words = Annotated[Sequence[Word], _Many, _Distinct]
SchemeName = Annotated[str, BeforeValidator(_scheme_argument)]  # or a Path, or a Scheme
Names = Annotated[Sequence[str], _Many, _Distinct]
Schemes = Annotated[Sequence[SchemeName], _Many, _Distinct]
Operations = Annotated[Words, Help("O", "Only this operation; may be repeated.")]
Reference = Annotated[SchemeName | None, Help("S", "Another implementation, to judge a folder.")]
MarksFile = Annotated[Path | None, Help("FILE", "A folder's public values and accepted findings.")]
HarnessFile = Annotated[
    Path | None, Help("FILE", "Test a function of any ELF; see docs/harness.md.")
]
Span = Annotated[range | None, BeforeValidator(_span)]  # or "A:B"


class BaseRequest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", arbitrary_types_allowed=True)
    command: ClassVar[str]

    bench: Annotated[Path | None, Help("FILE", BENCH_HELP)] = None
    seed: Annotated[int | None, Field(ge=0, lt=SEED_LIMIT), Help("N", SEED_HELP)] = None
    data: Annotated[Path | None, Help("DIR", "Default: $HOPELAB_DATA, else ./hopelab-data.")] = None
    progress: Callable[[str], None] = lambda line: None

    @model_validator(mode="wrap")
    @classmethod
    def _name_the_option(cls, options: object, validate: Callable[[object], Self]) -> Self:
        try:
            return validate(options)
        except ValidationError as error:
            first = error.errors()[0]
            option, cause = cls.option(str(first["loc"][0])) or "the file", first["msg"]
            if first["type"] == "value_error":
                raise InputError(f"{option} {cause.removeprefix('Value error, ')}") from None
            raise InputError(f"{option}: {cause[0].lower()}{cause[1:]}") from None

    @classmethod
    def option(cls, field: str) -> str:
        is_repeated = field in cls.model_fields and cls.model_fields[field].default == ()
        name = field.removesuffix("s") if is_repeated else field
        return _OPTIONS.get(field, f"--{name.replace('_', '-')}")

    def _given(self, field: str) -> bool:
        return bool(getattr(self, field) != type(self).model_fields[field].default)

    def first_given(self, fields: Iterable[str]) -> str | None:
        """As its option."""
        return next((self.option(field) for field in fields if self._given(field)), None)

    def command_line(self) -> str:
        words = ["hopelab", self.command]
        fields = type(self).model_fields
        for field in dict.fromkeys([*_LEADING, *fields]):
            if field in fields and field not in _NOT_REPEATED and self._given(field):
                values = getattr(self, field)
                for value in values if isinstance(values, tuple) else [values]:
                    words += filter(None, (self.option(field), _text(value)))
        return shlex.join(words)


def _text(value: object) -> str:
    if isinstance(value, range):
        return f"{value.start}:{'' if value.stop == _END else value.stop}"
    return "" if value is True else str(value).removesuffix(".0" * isinstance(value, float))


class Request(BaseRequest):
    """Of a command that runs schemes on boards."""

    boards: Annotated[Names, Help("B", "Only this board; may be repeated.")] = ()
    schemes: Annotated[Schemes, Help("S", "A built-in name or a folder; may be repeated.")] = ()
    impls: Annotated[Words, Help("I", "Only ref, opt, rng, masked or rtl; may be repeated.")] = ()
    pqm4: Annotated[Path | None, Help("DIR", PQM4_HELP)] = None

    @model_validator(mode="before")
    @classmethod
    def _keep_a_schemes_hashes(cls, options: dict[str, object]) -> dict[str, object]:
        """A Scheme is passed on as its folder, which says nothing of them."""
        schemes = options.get("schemes")
        for scheme in schemes if isinstance(schemes, list | tuple) else [schemes]:
            if isinstance(scheme, Scheme) and scheme.build.pqm4 and not options.get("pqm4"):
                return options | {"pqm4": scheme.build.pqm4}
        return options


class BuildRequest(Request):
    command = "build"


class VerdictRequest(Request):
    """Of a command that passes or fails the code, and so can be a step of `git bisect run`."""

    bisect: Annotated[bool, Help("", "For git bisect run: exit 125 if there is no verdict.")] = (
        False
    )
    bisect_build: Annotated[bool, Help("", "As --bisect, but code that does not build is bad.")] = (
        False
    )

    @property
    def bisecting(self) -> bool:
        return self.bisect or self.bisect_build


class ChecksRequest(VerdictRequest):
    jobs: Annotated[
        int | None,
        Field(ge=1, le=MOST_JOBS),
        Help("N", "Virtual boards to check at once. Default: $HOPELAB_JOBS, else one a core."),
    ] = None


class RunRequest(ChecksRequest):
    command = "run"

    suite: Annotated[
        Literal["quick", "nightly"], _Lower, Help("NAME", "quick (the default) or nightly.")
    ] = "quick"
    checks: Annotated[Words, Help("KIND", "Only this check, such as kat; may be repeated.")] = ()
    operations: Operations = ()
    reference: Reference = None
    marks: MarksFile = None
    require: Annotated[
        Literal["measured"] | None, _Lower, Help("measured", "Exit 3 rather than simulate.")
    ] = None
    tolerance: Annotated[float | None, Help("PERCENT", TOLERANCE_HELP)] = None
    baseline: Annotated[str | Path | None, Help("RUN|FILE", "Default: the accepted one.")] = None
    upload: Annotated[
        str | None, Help("URL", "Send the run to this server. Default: $HOPELAB_UPLOAD_URL.")
    ] = None


class KatRequest(ChecksRequest):
    command = "kat"

    reference: Reference = None
    marks: MarksFile = None
    file: Annotated[
        Path | None, Help("[FILE]", "A .jsonl, .rsp, ACVP or Wycheproof file. Default: built in.")
    ] = None


class InteropRequest(ChecksRequest):
    command = "interop"

    reference: Reference = None
    marks: MarksFile = None
    rounds: Annotated[int, Field(ge=1, le=1_000_000), Help("N", "For each pair. Default: 10.")] = 10


class BenchmarkRequest(ChecksRequest):
    command = "benchmark"

    reference: Reference = None
    marks: MarksFile = None
    seeds: Annotated[
        int, Field(ge=1, le=100_000), Help("N", "The first N of the fixed seeds. Default: 20.")
    ] = BENCHMARK_SEEDS
    operations: Operations = ()


class CtRequest(ChecksRequest):
    command = "ct"

    harness: HarnessFile = None
    only: Annotated[Word | None, Help("PART", "tracking or timing.")] = None
    operations: Operations = ()
    compilers: Annotated[Words, Help("C", "Track only gcc or clang.")] = ()
    levels: Annotated[Names, Help("L", "Track only O0, Os, O2, O3 or Ofast.", ("-O",))] = ()
    samples: Annotated[
        int | None, Field(ge=16, le=1_000_000), Help("N", "Runs in each timing test.")
    ] = None
    marks: MarksFile = None


_CLASSES = (
    "fixed-random (the default), valid-invalid, fixed-message or bhasin. With --from: a file of "
    "labels, a field, bit:FIELD:BYTE:BIT or fixed-random[:FIELD]."
)
_CENTRED = Help("", "With --from: the mean trace was subtracted from each trace.", ("--centered",))


class TvlaRequest(VerdictRequest):
    command = "tvla"

    harness: HarnessFile = None
    stored: Annotated[
        Path | None, Help("PATH", "Judge stored traces: a file of them, or a folder.")
    ] = None
    operation: Annotated[Word | None, Help("O", "Only this operation.")] = None
    control: Annotated[Word | None, Help("C", "Test a control: leak, masked or split.")] = None
    traces: Annotated[
        int | None, Help("N", "Over both classes and sets. Default: 1,000; 10,000 for a harness.")
    ] = None
    classes: Annotated[str | None, Help("RULE", _CLASSES)] = None
    masks_off: Annotated[bool, Help("", "Make every mask zero, so masked code must leak.")] = False
    function: Annotated[str | None, Help("F", "Only the calls of this function.")] = None
    model: Annotated[
        Word | None,
        Help("M", "pipeline (the default), pipeline-strict, hamming-weight or hamming-distance."),
    ] = None
    noise: Annotated[float | None, Help("BITS", "The virtual scope's sigma. Default: 2.")] = None
    order: Annotated[int | None, Help("K", "1 (the default) or 2.")] = None
    pairs: Annotated[
        int | None, Field(ge=1, le=2_000_000), Help("W", "Order 2 on samples up to W apart, too.")
    ] = None
    samples: Annotated[Span, Help("A:B", "Only samples A up to, but not including, B.")] = None
    effect: Annotated[
        float | None, Help("D", "Standard deviations that a clean result must see. Default: 0.2.")
    ] = None
    marks: MarksFile = None
    keep: Annotated[Path | None, Help("DIR", "Store the traces. The same DIR resumes.")] = None
    workers: Annotated[int | None, Help("N", "Use a local Dask cluster.")] = None
    scheduler: Annotated[str | None, Help("ADDRESS", "Use an existing Dask cluster.")] = None
    align: Annotated[Span, Help("A:B", "With --from: align the traces on these samples.")] = None
    max_shift: Annotated[int | None, Field(ge=1), Help("N", "The most that --align shifts.")] = None
    centred: Annotated[bool, _CENTRED] = False
    array: Annotated[str | None, Help("NAME", "With --from: the array of the traces.")] = None
    transpose: Annotated[bool, Help("", "With --from: each column is a trace.")] = False
    joined: Annotated[str | None, Help("RUN", "Store the verdict with this run's results.")] = None


def _c_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z]\w{0,99}", name, re.ASCII):
        raise ValueError(f'takes a letter, then up to 99 letters, digits or _, and not "{name}"')
    return name


_Grouped = BeforeValidator(  # as the tables print them: 1,024
    lambda x: re.sub(r",(?=\d{3}(?!\d))", "", x) if isinstance(x, str) else x
)
_Size = Annotated[int | None, Field(ge=1), _Grouped]
_METHOD = "Force it, as in toom4 or toeplitz,toom3,schoolbook; see docs/polymul.md."


class PolymulRequest(BaseRequest):
    command = "polymul"

    n: Annotated[int, Field(ge=1, le=1024), _Grouped, Help("N", "Required: 1 to 1024 entries.")]
    bits: Annotated[int, Field(ge=1, le=16), Help("K", "Required: modulo 2^K, K up to 16.")]
    ring: Annotated[
        Literal["full", "cyclic", "negacyclic"],
        _Lower,
        Help("R", "Required: full, cyclic (x^N - 1) or negacyclic (x^N + 1)."),
    ]
    out: Annotated[Path | None, Help("FILE.S", "Default: NAME.S under --data.", ("-o",))] = None
    name: Annotated[
        str, AfterValidator(_c_name), Help("NAME", "Of the function. Default: polymul.")
    ] = "polymul"
    method: Annotated[str | None, Help("LIST", _METHOD)] = None
    max_stack: Annotated[_Size, Help("BYTES", "Pick none that takes more stack.")] = None
    max_code: Annotated[_Size, Help("BYTES", "Pick none that takes more flash.")] = None
    board: Annotated[
        str | None, Help("B", "Simulate its wait states. Default: the first Cortex-M4.")
    ] = None
