"""What the checks share: open boards, seeds, and turning a failure into a result."""

import random
import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

from hopelab.emulator import TIMING_MODEL
from hopelab.errors import BenchError, FirmwareError, LabError
from hopelab.firmware.build import DoesNotFit
from hopelab.firmware.folders import find_scheme
from hopelab.firmware.image import Image
from hopelab.firmware.toolchain import CompileError
from hopelab.hil.bench import Bench
from hopelab.hil.boards.wired import PermanentFailure
from hopelab.hil.device import Device, Outcome
from hopelab.hil.judge import Judge, open_judge
from hopelab.hil.secrets.marks import Marks, marks_for, written_marks
from hopelab.hil.target import Target, conditions_of, subject_of_image
from hopelab.results.provenance import source_of
from hopelab.results.records import Conditions, Problem, Result, Status, Subject
from hopelab.results.requests import BaseRequest, Request, RunRequest
from hopelab.schemes.scheme import Implementation, Scheme

ATTEMPTS = 3  # of one operation or one start-up, before its board is given up

_T = TypeVar("_T")
_R = TypeVar("_R", bound=Request)


@dataclass(frozen=True)
class Endpoint:
    """One image on one board."""

    board: str
    scheme: Scheme
    impl: str
    trigger_at: str | None = None  # a function that the image can move its trigger to

    @property
    def implementation(self) -> Implementation:
        return self.scheme.implementation(self.impl)

    def __str__(self) -> str:
        return f"{self.board} {self.scheme.name} {self.impl}"


@dataclass(frozen=True)
class Experience:
    """What a lab has found out about its boards."""

    subjects: dict[Endpoint, Subject] = field(default_factory=dict)
    given_up: set[Endpoint | str] = field(default_factory=set)  # images and boards


class Lab:
    """A board holds one image at a time, and is given up for the run once it stops answering."""

    def __init__(
        self,
        bench: Bench,
        seed: int,
        *,
        reference: Scheme | None = None,
        marks_file: Path | None = None,
        require_measured: bool = False,
        progress: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.bench = bench
        self.seed = seed
        self.reference = reference
        self.marks_file = marks_file  # in place of the bench file's, or the one by the folder
        self.progress = progress
        self.require_measured = require_measured
        self.power_seconds: dict[str, float] = {}  # by board, against its time limit
        self._open: dict[str, tuple[Endpoint, Device]] = {}
        self.experience = Experience()
        self._judges: dict[Scheme, Judge] = {}
        self._marks: dict[Scheme, Marks] = {}
        self._culprit: Endpoint | None = None
        self._reserved = ExitStack()  # no other run gets a board between two of our images

    @classmethod
    def for_request(cls, request: Request) -> Self:
        reference = getattr(request, "reference", None)
        return cls(
            Bench.load(request.bench),
            seed_of(request),
            reference=find_scheme(reference) if reference else None,
            marks_file=getattr(request, "marks", None),
            require_measured=bool(getattr(request, "require", None)),
            progress=request.progress,
        )

    def twin(self, progress: Callable[[str], None] = lambda _: None) -> "Lab":
        """With the same settings, and nothing open or found out yet."""
        return Lab(
            self.bench,
            self.seed,
            reference=self.reference,
            marks_file=self.marks_file,
            require_measured=self.require_measured,
            progress=progress,
        )

    def is_private(self, endpoint: Endpoint) -> bool:
        """Whether each twin has a board of its own for it. A time limit is one for them all."""
        board = self.bench.board(endpoint.board)
        return not board.is_wired and board.time_limit_s is None

    def learn(self, experience: Experience) -> None:
        self.experience.subjects.update(experience.subjects)
        self.experience.given_up.update(experience.given_up)

    def has_given_up(self, endpoint: Endpoint) -> bool:
        return bool({endpoint, endpoint.board} & self.experience.given_up)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._reserved as closing:  # all of them, even through a second Ctrl-C
            for board in self._open:
                closing.callback(self._close, board)
            for judge in self._judges.values():
                closing.callback(judge.close)

    def target(self, endpoint: Endpoint) -> Target:
        """As `device`, for a check of firmware."""
        found = self.device(endpoint)
        assert isinstance(found, Target)
        return found

    def device(self, endpoint: Endpoint) -> Device:
        """The endpoint's board, flashed with its image. Valid until that board's next image."""
        held = self._open.get(endpoint.board)
        if held and held[0] == endpoint:
            return held[1]
        self._close(endpoint.board)
        try:
            target = self._insist(endpoint, lambda: self._reserve_and_open(endpoint))
        except LabError:
            self.experience.given_up.add(endpoint)
            raise
        self._open[endpoint.board] = endpoint, target
        self.experience.subjects[endpoint] = target.subject
        if self.require_measured and target.origin == "simulated":
            self.experience.given_up.add(endpoint.board)
            self._culprit = endpoint
            raise BenchError(f'board "{endpoint.board}" is virtual, but --require measured is set')
        return target

    def run(
        self, endpoint: Endpoint, operation: str, coins: bytes | None = None, **inputs: bytes
    ) -> Outcome:
        """Run one operation, again if the bench fails: with given coins, or with fresh ones."""
        device = self.device(endpoint)
        return self._insist(endpoint, lambda: device.run(operation, coins, **inputs))

    def subject(self, endpoint: Endpoint) -> Subject:
        unknown = Conditions(origin=None, board=endpoint.board)
        folder = endpoint.scheme.folder or self.bench.board(endpoint.board).rtl_folder
        return self.experience.subjects.get(endpoint) or Subject(
            scheme=endpoint.scheme.name,
            impl=endpoint.impl,
            conditions=unknown,
            source=source_of(folder) if folder else None,
        )

    def judge(self, scheme: Scheme) -> Judge:
        if scheme not in self._judges:
            stated = written_marks(scheme, self.bench, self.marks_file).standard
            self._judges[scheme] = open_judge(scheme, self.reference, self.bench.sources, stated)
        return self._judges[scheme]

    def random(self, *labels: object) -> random.Random:
        """A stream of its own for each check, so that it is the same when run alone."""
        return random.Random(" ".join(map(str, (self.seed, *labels))))

    def marks(self, scheme: Scheme) -> Marks:
        if scheme not in self._marks:
            self._marks[scheme] = marks_for(scheme, self.bench, self.marks_file)
        return self._marks[scheme]

    def request(self, kind: type[_R], endpoints: Sequence[Endpoint], **options: object) -> _R:
        """The request that repeats a check on these endpoints."""
        usual = {
            "boards": [endpoint.board for endpoint in endpoints],
            "schemes": [endpoint.scheme for endpoint in endpoints],
            "impls": [endpoint.impl for endpoint in endpoints],
            "pqm4": endpoints[0].scheme.build.pqm4,
            "bench": self.bench.path,
            "seed": self.seed,
            "reference": self.reference,
            "marks": self.marks_file if endpoints[0].scheme.folder else None,
        }
        known = {name: value for name, value in usual.items() if name in kind.model_fields}
        return kind.model_validate(known | options)

    def attempt(
        self, stage: str, endpoints: list[Endpoint], repeat: Request, check: Iterable[Result]
    ) -> Iterator[Result]:
        """Yield a check's results. `check` is a generator, and a failure in it becomes a Problem.

        Nothing is yielded for an endpoint that was given up: that has its Problem already.
        """
        if any(map(self.has_given_up, endpoints)):
            return
        files = self.request(RunRequest, endpoints)
        paths: dict[str, object] = {"--scheme": endpoints[0].scheme.folder, "--bench": files.bench}
        paths |= {"--marks": files.marks, "--reference": files.reference, "--pqm4": files.pqm4}
        stamp: dict[str, Any] = {
            "reproduce": repeat.command_line(),
            "paths": {option: str(path) for option, path in paths.items() if path},
        }
        self._culprit = None
        started = time.monotonic()
        try:
            for result in check:
                seconds = result.seconds or round(time.monotonic() - started, 3)
                yield result.model_copy(update=stamp | {"seconds": seconds})
                started = time.monotonic()
        except (BenchError, FirmwareError, DoesNotFit) as error:
            unbuilt = isinstance(error, CompileError | DoesNotFit)
            yield Problem(
                subject=self.subject(self._culprit or endpoints[0]),
                stage="build" if unbuilt else stage,
                status=_status_of(error),
                variant=" with ".join(map(str, endpoints))[:200] if len(endpoints) > 1 else "",
                message=str(error),
                **stamp,
            )

    def _reserve_and_open(self, endpoint: Endpoint) -> Device:
        self._reserved.enter_context(self.bench.reserve(endpoint.board))
        return self.bench.open(
            endpoint.board, endpoint.scheme, endpoint.impl, trigger_at=endpoint.trigger_at
        )

    def _insist(self, endpoint: Endpoint, action: Callable[[], _T]) -> _T:
        attempt = 1
        while True:
            try:
                return action()
            except LabError as error:
                may_pass = isinstance(error, BenchError) and not isinstance(error, PermanentFailure)
                if not may_pass or attempt == ATTEMPTS:
                    self._culprit = endpoint
                    if isinstance(error, BenchError):
                        self.experience.given_up.add(endpoint.board)
                    raise
                self.progress(f"{endpoint}: {str(error).splitlines()[0]}; trying again")
                attempt += 1

    def _close(self, board: str) -> None:
        if held := self._open.pop(board, None):
            held[1].close()


def seed_of(request: BaseRequest) -> int:
    """With none, one is drawn."""
    return secrets.randbelow(2**32) if request.seed is None else request.seed


@contextmanager
def in_case(case: str) -> Iterator[None]:
    """A crash or a refusal inside says which input caused it."""
    try:
        yield
    except FirmwareError as error:
        if not isinstance(error, CompileError):
            error.args = (f"{case}: {error}",)
        raise


def emulated_subject(board: str, image: Image) -> Subject:
    """For a check that runs the board's image in the emulator, even if the board is real."""
    return subject_of_image(image, conditions_of(board, image, "simulated", TIMING_MODEL))


def _status_of(error: LabError) -> Status:
    if isinstance(error, DoesNotFit):
        return "not-measured"
    return "bench-failure" if isinstance(error, BenchError) else "failed"
