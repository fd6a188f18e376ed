"""The timing test of a harness's function."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

from hopelab.analysis.durations import THRESHOLD
from hopelab.emulator import Profiler
from hopelab.hil.checks.constant_time.harness_controls import CONTROLS, judged, planted_call
from hopelab.hil.checks.timing.comparison import Comparer, compare_masked
from hopelab.hil.checks.timing.profiles import first_difference
from hopelab.hil.secrets.arguments import ArgumentClasses
from hopelab.hil.secrets.classes import Inputs
from hopelab.hil.subjects.harnessed import HarnessCall, Harnessed
from hopelab.hil.subjects.places import place_of
from hopelab.results.records import Control, Finding, TimingTest
from hopelab.results.records.base import CALL

SAMPLES = 1000
_CONTROL_SAMPLES = 16


def time_harness(harnessed: Harnessed, classes: ArgumentClasses, samples: int) -> TimingTest:
    call = harnessed.call
    found = compare_masked(classes, partial(_cycles, call), samples)
    findings, note = [], ""
    if found.is_leak:
        profiles = [_profile(call, inputs) for inputs in found.witnesses or ()]
        pc = first_difference(*profiles) if profiles else None
        place = place_of(call.program, pc or call.program.entry(call.function))
        finding = Finding(
            **place.model_dump(),
            kind="timing",
            operation=CALL,
            secret="a secret argument",
            detail=found.describe("cycles"),
        )
        findings.append(harnessed.marks.judge(finding))
    elif not found.is_constant:
        note = f"a shift of about {found.difference.resolution:,.1f} cycles would have shown"
    controls = tuple(_timing_control(harnessed, name) for name in ("timing_branch", "timing_even"))
    status, message = judged(findings, controls, classes, note)
    return TimingTest(
        subject=harnessed.subject,
        status=status,
        message=message,
        operation=CALL,
        findings=tuple(findings),
        controls=controls,
        samples=found.samples,
        fixed_mean=fmean(found.fixed),
        random_mean=fmean(found.random),
        max_t=found.difference.max_t,
        threshold=None if found.witnesses else THRESHOLD,
    )


def _timing_control(harnessed: Harnessed, name: str) -> Control:
    control, secret = planted_call(harnessed, name)

    def draw(numbers: Sequence[int], labels: Sequence[int]) -> list[Inputs]:
        return [{secret: bytes([label])} for label in labels]

    found = Comparer(draw, partial(_cycles, control), 0).compare(
        _CONTROL_SAMPLES, counts_cycles=True
    )
    should_leak, max_t = bool(CONTROLS[name][0]), found.difference.max_t
    return Control(
        name=name, should_leak=should_leak, leaked=found.is_leak, max_t=max_t, threshold=THRESHOLD
    )


def _cycles(call: HarnessCall, inputs: Inputs) -> int:
    call.load(inputs)
    return call.call().cycles


def _profile(call: HarnessCall, inputs: Inputs) -> Profiler:
    call.load(inputs)
    call.run(profiler := Profiler(call.program))
    return profiler
