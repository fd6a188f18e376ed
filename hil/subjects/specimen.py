"""One image with one honest exchange: what the checks of tampering and randomness then disturb."""

from functools import cached_property, lru_cache, partial

from hopelab.analysis.groups import seeded_bytes
from hopelab.errors import FirmwareError
from hopelab.hil.lab import Endpoint, Lab, emulated_subject, in_case
from hopelab.hil.secrets.marks import Marks, written_marks
from hopelab.hil.subjects.emulated import EmulatedImage
from hopelab.hil.subjects.hosted import HostedImage, SchemeRunner
from hopelab.hil.subjects.key_parts import find_key_parts
from hopelab.schemes.kinds import Operation, Values
from hopelab.schemes.scheme import KeyLayout, Scheme

_MESSAGE_BYTES = 33


class Specimen:
    """A chip's image runs in the emulator, even if its board is real."""

    def __init__(self, lab: Lab, endpoint: Endpoint) -> None:
        self.scheme, self.seed = endpoint.scheme, lab.seed
        self.marks = lab.marks(self.scheme)
        self.why_not_cca = _why_not_cca(lab, self.scheme, self.marks)
        self.image: SchemeRunner
        board = lab.bench.board(endpoint.board)
        if board.facts:
            image = lab.bench.build(endpoint.board, self.scheme, endpoint.impl)
            self.image = EmulatedImage(
                image, lab.seed, lab.bench.cycle_limit(endpoint.board, image)
            )
            self.subject = emulated_subject(endpoint.board, image)
        else:
            lab.device(endpoint)
            self.image = HostedImage(self.scheme, partial(lab.run, endpoint))
            self.subject = lab.subject(endpoint)

    def coins(self, operation: Operation, name: str = "") -> bytes:
        size = self.scheme.drawn_bytes(operation, self.subject.impl)
        return seeded_bytes(size, self.seed, "specimen", operation, name)

    @cached_property
    def honest(self) -> Values:
        return self.exchange("")

    @cached_property
    def key_parts(self) -> KeyLayout:
        is_cca = not self.why_not_cca
        return find_key_parts(self.image, self.honest, self.marks, is_cca=is_cca)

    def exchange(self, name: str, **given: bytes) -> Values:
        """Every input and output of a round with that name's coins, perhaps under given keys."""

        def run(operation: Operation, inputs: Values) -> Values:
            with in_case(f"an honest {operation}"):
                outcome = self.image.run(operation, self.coins(operation, name), **inputs)
                if outcome.returned:
                    raise FirmwareError(f"it returned {outcome.returned}, not 0")
            return outcome.outputs

        message = seeded_bytes(_MESSAGE_BYTES, self.seed, "message", name)
        return self.scheme.exchange(run, **{"message": message} | given)


def _why_not_cca(lab: Lab, scheme: Scheme, marks: Marks) -> str | None:
    """A folder's marks decide; else it is CCA unless its name or its reference says otherwise."""
    if scheme.kind.sent != "ct":
        return "it has no ciphertext"
    if marks.cca is not None:
        return None if marks.cca else "its marks say that it is not CCA"
    if not scheme.cca:
        return "its name says that it is not CCA"
    if not scheme.model and (reference := lab.reference):
        stated = written_marks(reference, lab.bench).cca
        if not (reference.cca if stated is None else stated):
            return f"its reference, {reference.name}, is not CCA"
    return None


@lru_cache(maxsize=1)  # the checks of one image run one after another
def specimen_of(lab: Lab, endpoint: Endpoint) -> Specimen:
    return Specimen(lab, endpoint)
