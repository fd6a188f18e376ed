"""The timing test of the coprocessor. Its count is exact, so every run must take the same."""

from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from hopelab.errors import FirmwareError
from hopelab.hil.checks.timing.check import CYCLE_SAMPLES, finding_at, timing_tests
from hopelab.hil.coprocessor_target import CoprocessorTarget
from hopelab.hil.lab import Endpoint, Lab
from hopelab.hil.plan import Plan
from hopelab.hil.secrets.class_rules import FIXED_RANDOM, make_classes, model_outputs
from hopelab.hil.secrets.classes import Inputs
from hopelab.results.records import Control, Place, Result, TimingTest
from hopelab.schemes.kinds import Operation

_Profile = NDArray[np.intp]  # the cycles of each step, by its code


def check_timing(lab: Lab, endpoint: Endpoint, plan: Plan) -> Iterator[Result]:
    samples = plan.samples or CYCLE_SAMPLES[plan.suite.thorough]
    return timing_tests(lab, endpoint, plan, samples, partial(_test, lab, endpoint, samples))


def _test(
    lab: Lab, endpoint: Endpoint, samples: int, operation: Operation, rule: str
) -> Iterator[TimingTest]:
    target = lab.device(endpoint)
    assert isinstance(target, CoprocessorTarget)
    classes = make_classes(target, operation, rule, lab.seed)
    dealt = classes.inputs(range(samples), [number % 2 for number in range(samples)])
    power_ups, profiles = lab.random("power-up", endpoint, operation, rule), []
    for inputs in dealt:  # a register that lacks its reset goes wrong only from some states
        target.power_up(power_ups.randrange(1, 2**31))
        profiles.append(_profile(target, operation, inputs))
    cycles = [int(profile.sum()) for profile in profiles]
    detail = f"the operation takes from {min(cycles):,} to {max(cycles):,} cycles"
    findings = [finding_at(place, operation, detail) for place in _first_to_vary(target, profiles)]
    control = _control(target, lab.seed)
    doubts = [] if control.behaved else [f"the control {control.name} misbehaved"]
    yield TimingTest(
        subject=target.subject,
        status="failed" if findings or doubts else "passed",
        message="; ".join([*doubts, *classes.notes]),
        operation=operation,
        findings=tuple(findings),
        controls=(control,),
        samples=samples,
        fixed_mean=fmean(cycles[0::2]),
        random_mean=fmean(cycles[1::2]),
        seed=lab.seed,
    )


def _control(target: CoprocessorTarget, seed: int) -> Control:
    """No design runs the same steps for both operations."""
    profiles = [
        _profile(target, operation, make_classes(target, operation, FIXED_RANDOM, seed).usual)
        for operation in target.scheme.operations_in(target.impl)
    ]
    leaked = bool(_first_to_vary(target, profiles))
    return Control(name="encrypt against decrypt", should_leak=True, leaked=leaked)


def _profile(target: CoprocessorTarget, operation: Operation, inputs: Inputs) -> _Profile:
    """A design that rejected everything would be constant too, so each answer is judged."""
    with target.chip.probed() as seen:
        outcome = target.run(operation, **inputs)
    answer = {} if outcome.returned else outcome.outputs
    if answer != model_outputs(target.scheme, operation, inputs):
        raise FirmwareError(f"{operation} gives a wrong result, so its time says nothing")
    return np.bincount(seen.steps, minlength=256)


def _first_to_vary(target: CoprocessorTarget, profiles: Sequence[_Profile]) -> list[Place]:
    varying = np.flatnonzero(np.ptp(profiles, axis=0))
    return [Place(function=target.simulation.name_of_step(code)) for code in varying[:1]]
