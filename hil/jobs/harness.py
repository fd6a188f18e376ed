"""What `ct --harness` and `tvla --harness` share, and the job of the first."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from hopelab import __version__
from hopelab.errors import FirmwareError, InputError
from hopelab.hil.checks.constant_time.harness import track_harness
from hopelab.hil.checks.timing.harness import SAMPLES, time_harness
from hopelab.hil.lab import seed_of
from hopelab.hil.secrets.marks import Marks, read_marks
from hopelab.hil.subjects.harnessed import Harnessed
from hopelab.results.common_options import data_folder
from hopelab.results.provenance import source_of
from hopelab.results.records import Problem, Result, Run, RunInfo, Selection
from hopelab.results.requests import CtRequest, TvlaRequest
from hopelab.results.store import Store

_ALWAYS = ("harness", "marks", "seed", "data", "progress", "bisect", "bisect_build")
_NOT_REPEATED = ("data", "keep", "workers", "scheduler", "joined")


def open_harness(request: CtRequest | TvlaRequest, options: Collection[str]) -> Harnessed:
    """Refuses all but these `options`, so that none is ignored."""
    assert request.harness is not None
    others = (name for name in type(request).model_fields if name not in (*_ALWAYS, *options))
    if option := request.first_given(others):
        raise InputError(
            f"{option} cannot be combined with --harness, whose file says what to test"
        )
    harnessed = Harnessed.open(
        request.harness, read_marks(request.marks) if request.marks else Marks()
    )
    with suppress(FirmwareError):  # a crash comes again in the check, as its result
        _ = harnessed.call  # so that a mistake shows before a run is stored
    return harnessed


def attempt(
    stage: str, harnessed: Harnessed, request: CtRequest | TvlaRequest, check: Callable[[], Result]
) -> Result:
    """The check's result, or the Problem of a crash. `request` repeats it, and has its seed."""
    began = time.monotonic()
    try:
        result = check()
    except FirmwareError as error:
        result = Problem(
            subject=harnessed.subject,
            stage=stage,
            status="failed",
            message=f"{error}{harnessed.hint}",
        )
    repeat = request.model_copy(update=dict.fromkeys(_NOT_REPEATED))
    paths = {"--harness": request.harness, "--marks": request.marks}
    stamp: dict[str, Any] = {
        "reproduce": repeat.command_line(),
        "paths": {option: str(path) for option, path in paths.items() if path},
        "seed": request.seed,
        "seconds": round(time.monotonic() - began, 3),
    }
    return result.model_copy(update=stamp)


def ct_of_harness(request: CtRequest, parts: Sequence[str]) -> Run:
    harnessed, seed = open_harness(request, ("only", "samples")), seed_of(request)
    # Tracking takes each share for a secret, so here one that is never read hides nothing.
    classes = cache(lambda: harnessed.classes(seed, harnessed.harness.function))
    checks: dict[str, tuple[str, Callable[[], Result]]] = {
        "tracking": ("ct", lambda: track_harness(harnessed, classes())),
        "timing": (
            "timing",
            lambda: time_harness(harnessed, classes(), request.samples or SAMPLES),
        ),
    }
    info = RunInfo(
        suite=request.command,
        seed=seed,
        command=request.command_line(),
        bisecting=request.bisecting,
        lab_version=__version__,
        source=source_of(harnessed.path.parent),
        selection=Selection(
            checks=tuple(checks[part][0] for part in parts), schemes=(harnessed.subject.scheme,)
        ),
    )
    with Store.open(data_folder(request.data)) as store, store.record(info) as recording:
        for part in parts:
            stage, check = checks[part]
            repeat = request.model_copy(update={"seed": seed, "only": part})
            recording.add(attempt(stage, harnessed, repeat, check))
        return recording.finish(None)
