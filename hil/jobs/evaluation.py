"""`tvla --with`: a run that also holds an earlier one's results, so that they make one report."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from hopelab import __version__
from hopelab.errors import InputError, LabError
from hopelab.firmware.build import DoesNotFit, default_toolchain, make_recipe
from hopelab.firmware.toolchain import MATRIX, Toolchain
from hopelab.hardware.design import Design
from hopelab.hil.bench import Bench
from hopelab.results.common_options import data_folder
from hopelab.results.records import Run, RunInfo, Source, Subject
from hopelab.results.requests import TvlaRequest
from hopelab.results.store import Recording, Store
from hopelab.schemes import BUILT_IN
from hopelab.schemes.ring_lwe import COPROCESSOR
from hopelab.schemes.scheme import Scheme


def earlier_run(request: TvlaRequest) -> Run | None:
    if not request.joined:
        return None
    with Store.open(data_folder(request.data)) as store:
        run = store.load(store.resolve(request.joined))
    if run.status in ("running", "interrupted"):
        raise InputError(f"run {run.short_id} did not finish, so --with cannot build on it")
    return run


def require_same_harness(earlier: Run | None, now: Subject) -> None:
    """Old verdicts beside new ones would pass code that they never saw."""
    for then in _subjects(earlier, now.scheme):
        is_same = (then.image_sha256, then.conditions.flags) == (
            now.image_sha256,
            now.conditions.flags,
        )
        if then.label == now.label and not is_same:
            raise _changed(then, "its ELF or its harness file")


def require_same_images(earlier: Run | None, bench: Bench, schemes: Sequence[Scheme]) -> None:
    """Likewise, for each build of these schemes on a board of this bench."""
    _require_same_rtl(earlier, bench)
    for scheme in schemes:
        for then in _subjects(earlier, scheme.name):
            board = bench.boards.get(then.conditions.board)
            if not board or board.is_coprocessor:
                continue
            if not (toolchain := _toolchain_of(then, bench, scheme)):
                raise _changed(then, "its compiler or its flags")
            with suppress(DoesNotFit):  # `ct` then linked it for a larger chip
                now = bench.build(then.conditions.board, scheme, then.impl, toolchain)
                if now.sha256 != then.image_sha256:
                    raise _changed(then, "its image")


def _toolchain_of(subject: Subject, bench: Bench, scheme: Scheme) -> Toolchain | None:
    then = subject.conditions
    for toolchain in (default_toolchain(scheme), *MATRIX):
        with suppress(LabError):  # such as a compiler that is not installed
            facts = bench.board(then.board).facts
            recipe = make_recipe(facts, scheme, subject.impl, toolchain, bench.sources)
            if (recipe.flags, toolchain.version(recipe.platform)) == (then.flags, then.compiler):
                return toolchain
    return None


def _require_same_rtl(earlier: Run | None, bench: Bench) -> None:
    """Whichever scheme is tested now, since one folder serves them all."""
    for then in dict.fromkeys(result.subject for result in (earlier.results if earlier else ())):
        board = bench.boards.get(then.conditions.board)
        if board and board.is_coprocessor and then.conditions.core == COPROCESSOR:
            now = Design.of(BUILT_IN[then.scheme], board.rtl_folder)
            if now.sha256 != then.image_sha256:
                raise _changed(then, "its RTL")


def _subjects(run: Run | None, scheme: str) -> list[Subject]:
    subjects = dict.fromkeys(result.subject for result in (run.results if run else ()))
    return [subject for subject in subjects if subject.scheme == scheme and subject.image_sha256]


def _changed(subject: Subject, what: str) -> InputError:
    return InputError(
        f"--with names a run of {subject.label}, but {what} has changed since\n"
        "  run the earlier checks again, so that one report speaks of one image"
    )


@contextmanager
def recorded(
    request: TvlaRequest, seed: int, source: Source, earlier: Run | None
) -> Iterator[Recording]:
    """The earlier run stays as it is. Whatever failed in it fails the new one too."""
    command = request.command_line()
    info = RunInfo(
        suite="tvla",
        seed=seed,
        command=command,
        bisecting=request.bisecting,
        lab_version=__version__,
        source=source,
    )
    if earlier:
        taken_over = {name: getattr(earlier, name) for name in ("seed", "source", "selection")}
        info = info.model_copy(
            update=taken_over | {"suite": "evaluation", "command": f"{earlier.command}; {command}"}
        )
    with Store.open(data_folder(request.data)) as store, store.record(info) as recording:
        for result in earlier.results if earlier else ():
            recording.add(result)
        yield recording
        recording.finish(earlier.comparison if earlier else None)
