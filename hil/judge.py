"""Who says what the right bytes are: the model, a library, another build, or nobody."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path

from hopelab.errors import BenchError, FirmwareError, InputError
from hopelab.hil.bench import Bench
from hopelab.hil.device import Outcome
from hopelab.hil.recognition import Recognition, recognise
from hopelab.hil.target import Declined, Target
from hopelab.results import records
from hopelab.results.records import Mismatch, Recognised, Status
from hopelab.schemes.kinds import Values
from hopelab.schemes.model import Model
from hopelab.schemes.scheme import Scheme
from hopelab.schemes.standards.standard import Standard

ONLY_AGREEMENT = (
    "only agreement was checked: no independent build judges these bytes; name one with --reference"
)


@dataclass(frozen=True)
class Judge:
    kind: records.JudgeKind
    oracle: Model | Standard | Target | None
    coin_bytes: Mapping[str, int] = field(default_factory=dict)  # that a model draws
    recognition: Recognition = field(default_factory=Recognition)

    @property
    def recognised(self) -> Recognised | None:
        if not (found := self.recognition.standard):
            return None
        deterministic = found.is_deterministic
        return Recognised(standard=found.name, library=found.library, deterministic=deterministic)

    def status(self, *, is_wrong: bool) -> Status:
        """Of a check of bytes. Its message should have the recognition's note."""
        if is_wrong:
            return "failed"
        return "inconclusive" if self.recognition.is_doubtful else "passed"

    def kind_for(self, *platforms: str) -> records.JudgeKind:
        """The host build says nothing about itself."""
        return "agreement" if self.kind == "host" and set(platforms) == {"host"} else self.kind

    def expected(
        self, operation: str, inputs: Mapping[str, bytes], *, may_refuse: bool = False
    ) -> dict[str, bytes]:
        """The right outputs, where `inputs` includes any coins. Empty if nobody knows.

        With `may_refuse`, the input is malformed, and a judge that refuses it knows nothing.
        """
        if self.oracle is None:
            return {}
        if isinstance(self.oracle, Target):
            with _as_a_tool(self.kind):
                run = partial(self.oracle.run, operation, **inputs)
                return (unless_refused(run) or {}) if may_refuse else run().outputs
        # A folder is given more coins than it draws, and takes the first ones.
        if "coins" in inputs and isinstance(self.oracle, Model):
            inputs = {**inputs, "coins": inputs["coins"][: self.coin_bytes[operation]]}
        outputs = dict(_modelled(self.oracle, operation, tuple(inputs.items())))
        if not (outputs or may_refuse or operation == "verify"):
            raise FirmwareError(f"the judge refuses its key as malformed, in {operation}")
        return outputs

    def close(self) -> None:
        if isinstance(self.oracle, Target):
            self.oracle.close()


@lru_cache(maxsize=256)  # each image of a scheme gets the same known answers and benchmark
def _modelled(
    model: Model | Standard, operation: str, inputs: tuple[tuple[str, bytes], ...]
) -> Values:
    return model.outputs(operation, dict(inputs))


def open_judge(
    scheme: Scheme, reference: Scheme | None, sources: Path, is_standard: bool | None = None
) -> Judge:
    """A scheme with a model always answers to that. A build judges from a board of its own.

    `is_standard` is what a folder's marks say.
    """
    if scheme.model:
        return Judge("model", scheme.model, scheme.coin_bytes)
    if reference is None:
        found = recognise(scheme, sources, is_standard)
        if found.standard:
            return Judge("library", found.standard, recognition=found)
        if not scheme.impls("host"):
            return Judge("agreement", None, recognition=found)
        return Judge("host", Bench.default(sources).flash("host", scheme), recognition=found)

    if reference.folder == scheme.folder:
        raise InputError(f"{scheme.name} cannot be its own reference")
    for name, size in scheme.sizes.items():
        if reference.sizes.get(name) != size:
            raise InputError(
                f"the reference {reference.name} is another scheme than {scheme.name}: "
                f"its {name} has {reference.sizes.get(name, 0):,} bytes, not {size:,}"
            )
    if reference.model:
        return Judge("model", reference.model, reference.coin_bytes)
    board = "host" if reference.impls("host") else "m4"
    with _as_a_tool("reference"):
        return Judge("reference", Bench.default(sources).flash(board, reference))


def unless_refused(run: Callable[[], Outcome]) -> dict[str, bytes] | None:
    """The outputs, or None if the scheme returned non-zero."""
    try:
        outcome = run()
    except Declined:
        return None
    return None if outcome.returned else outcome.outputs


def mismatches(
    case: str, board: str, expected: Mapping[str, bytes], actual: Mapping[str, bytes]
) -> list[Mismatch]:
    """The first wrong byte of each output. One that is missing is wrong, even if it is empty."""
    found = (
        Mismatch.find(case, board, name, value, actual[name])
        if name in actual
        else Mismatch(case=case, board=board, output=name, offset=0)
        for name, value in expected.items()
    )
    return [mismatch for mismatch in found if mismatch]


@contextmanager
def _as_a_tool(kind: records.JudgeKind) -> Iterator[None]:
    """A reference that fails says nothing about the code under test; its own host build does."""
    try:
        yield
    except FirmwareError as error:
        if kind != "reference":
            raise
        raise BenchError(f"the reference failed, so it judged nothing: {error}") from error
