"""The timing test of the coprocessor: its cycles, from start to done."""

from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean

import numpy as np

from hopelab.analysis.durations import THRESHOLD
from hopelab.hil.checks.timing.check import CYCLE_SAMPLES, finding_at, timing_tests
from hopelab.hil.checks.timing.comparison import Comparer
from hopelab.hil.coprocessor_target import CoprocessorTarget
from hopelab.hil.lab import Endpoint, Lab
from hopelab.hil.plan import Plan
from hopelab.hil.secrets.class_rules import FIXED_RANDOM, make_classes
from hopelab.hil.secrets.classes import Inputs
from hopelab.results.records import Control, Place, Result, TimingTest
from hopelab.schemes.kinds import Operation

_CONTROL_SAMPLES = 8


def check_timing(lab: Lab, endpoint: Endpoint, plan: Plan) -> Iterator[Result]:
    samples = plan.samples or CYCLE_SAMPLES[plan.suite.thorough]
    return timing_tests(lab, endpoint, plan, samples, partial(_test, lab, endpoint, samples))


def _test(
    lab: Lab, endpoint: Endpoint, samples: int, operation: Operation, rule: str
) -> Iterator[TimingTest]:
    target = lab.device(endpoint)
    assert isinstance(target, CoprocessorTarget)
    classes = make_classes(target, operation, rule, lab.seed)
    comparer = Comparer(
        classes.inputs, lambda given: target.run(operation, **given).cycles, lab.seed
    )
    found, control = comparer.compare(samples, counts_cycles=True), _control(target, lab.seed)
    findings, notes = [], [*classes.notes]
    if found.is_leak:
        step = found.witnesses and _step_that_differs(target, operation, found.witnesses)
        findings.append(
            finding_at(Place(function=step or operation), operation, found.describe("cycles"))
        )
    elif not found.is_constant:
        notes.append(f"a shift of about {found.difference.resolution:,.0f} cycles would have shown")
    if not control.behaved:
        notes.append(f"the control {control.name} misbehaved")
    yield TimingTest(
        subject=target.subject,
        status="failed" if findings or not control.behaved else "passed",
        message="; ".join(notes),
        operation=operation,
        findings=tuple(findings),
        controls=(control,),
        samples=found.samples,
        fixed_mean=fmean(found.fixed),
        random_mean=fmean(found.random),
        max_t=found.difference.max_t,
        threshold=None if found.witnesses else THRESHOLD,
        seed=lab.seed,
    )


def _control(target: CoprocessorTarget, seed: int) -> Control:
    """The class chooses between the two operations, which no design does in the same time."""
    operations = target.scheme.operations_in(target.impl)
    usual = [make_classes(target, each, FIXED_RANDOM, seed).usual for each in operations]

    def draw(numbers: Sequence[int], labels: Sequence[int]) -> list[Inputs]:
        return [usual[label] for label in labels]

    def measure(inputs: Inputs) -> int:
        return target.run(operations[usual.index(inputs)], **inputs).cycles

    found = Comparer(draw, measure, seed).compare(_CONTROL_SAMPLES, counts_cycles=True)
    return Control(
        name="encrypt against decrypt",
        should_leak=True,
        leaked=found.is_leak,
        max_t=found.difference.max_t,
        threshold=THRESHOLD,
    )


def _step_that_differs(
    target: CoprocessorTarget, operation: Operation, witnesses: Sequence[Inputs]
) -> str:
    cycles = []
    for inputs in witnesses:
        with target.chip.probed() as seen:
            target.run(operation, **inputs)
        cycles.append(np.bincount(seen.steps, minlength=256))
    return target.simulation.name_of_step(np.flatnonzero(cycles[0] != cycles[1])[0])
