"""The timing test as one of a run's checks: fixed against random secrets, on any board."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from statistics import fmean

from hopelab.analysis.durations import THRESHOLD
from hopelab.analysis.groups import seeded_bytes
from hopelab.hil.checks.constant_time.controls import EVEN, LEAKY
from hopelab.hil.checks.constant_time.image import TrackedImage
from hopelab.hil.checks.timing.comparison import (
    FEWEST_NOISY_SAMPLES,
    ComparedTimes,
    Comparer,
    Measure,
    compare_masked,
)
from hopelab.hil.checks.timing.profiles import first_difference, profile_of
from hopelab.hil.lab import Endpoint, Lab
from hopelab.hil.plan import Plan
from hopelab.hil.secrets.class_rules import FIXED_RANDOM, VALID_INVALID, make_classes, rules_for
from hopelab.hil.secrets.classes import ChosenCiphertexts, Classes, Inputs
from hopelab.hil.secrets.marks import Marks
from hopelab.hil.subjects.on_board import BoardOperation
from hopelab.hil.subjects.places import place_of
from hopelab.hil.target import Target
from hopelab.results.records import Control, Finding, Place, Result, Status, TimingTest
from hopelab.results.requests import CtRequest
from hopelab.schemes.kinds import PROTOTYPES, Operation
from hopelab.schemes.scheme import CONTROL_BYTES

# Over both classes, for a quick suite and a thorough one. A cycle counter needs few.
CYCLE_SAMPLES = {False: 16, True: 48}
_FOR_MASKS = 4  # times the samples: only some masks may let a secret decide the time
_MOST_NAMED = 8
_LEAST_SHARE = 0.05  # of the cycles; a test that covers less has measured nothing


def check_timing(lab: Lab, endpoint: Endpoint, plan: Plan) -> Iterator[Result]:
    is_host = lab.bench.board(endpoint.board).is_host
    on_host = plan.suite.host_samples or FEWEST_NOISY_SAMPLES
    samples = plan.samples or (on_host if is_host else CYCLE_SAMPLES[plan.suite.thorough])
    tester = _Tester(lab, endpoint, samples, lab.marks(endpoint.scheme))
    return timing_tests(lab, endpoint, plan, samples, tester.test)


def timing_tests(
    lab: Lab,
    endpoint: Endpoint,
    plan: Plan,
    samples: int,
    test: Callable[[Operation, str], Iterator[TimingTest]],
) -> Iterator[Result]:
    """Runs `test` on each operation, under each class rule that applies."""
    scheme = endpoint.scheme

    def check(operation: Operation, rule: str) -> Iterator[TimingTest]:
        lab.progress(f"{endpoint}: timing {operation}, {rule}")
        yield from test(operation, rule)

    for operation in plan.operations_of(scheme, endpoint.impl):
        repeat = lab.request(
            CtRequest, [endpoint], only="timing", operations=operation, samples=samples
        )
        for rule in (r for r in rules_for(scheme, operation) if r in (FIXED_RANDOM, VALID_INVALID)):
            variant = "" if rule == FIXED_RANDOM else rule
            for result in lab.attempt("timing", [endpoint], repeat, check(operation, rule)):
                name = variant if isinstance(result, TimingTest) else f"{operation} {rule}"
                yield result.model_copy(update={"variant": name})


@dataclass(frozen=True)
class _Timed:
    """The part of a TimingTest that depends on how the operation was timed."""

    samples: int
    message: str
    findings: Sequence[Finding] = ()
    fixed_mean: float | None = None
    random_mean: float | None = None
    max_t: float | None = None
    threshold: float | None = None


@dataclass
class _Tester:
    lab: Lab
    endpoint: Endpoint
    samples: int
    marks: Marks = field(repr=False)

    @property
    def target(self) -> Target:
        return self.lab.target(self.endpoint)

    @cached_property
    def controls(self) -> tuple[Control, ...]:
        def draw(numbers: Sequence[int], labels: Sequence[int]) -> list[Inputs]:
            data = [seeded_bytes(CONTROL_BYTES, self.lab.seed, "control", n) for n in numbers]
            return [{"data": each * label} for each, label in zip(data, labels, strict=True)]

        def control(name: str) -> Control:
            measure = BoardOperation(self.target, name).time
            found = Comparer(draw, measure, self.lab.seed).compare(
                CYCLE_SAMPLES[False], counts_cycles=self.target.origin != "host"
            )
            max_t = found.difference.max_t
            return Control(
                name=name,
                should_leak=name == LEAKY,
                leaked=found.is_leak,
                max_t=max_t,
                threshold=THRESHOLD,
            )

        return control(LEAKY), control(EVEN)

    def test(self, operation: Operation, rule: str) -> Iterator[TimingTest]:
        target, seed = self.target, self.lab.seed
        classes = make_classes(target, operation, rule, seed, self.marks)
        if isinstance(classes, ChosenCiphertexts):
            classes = replace(classes, random_keys=False)
        method = "masks held" if classes.is_masked else ""
        record = partial(
            TimingTest,
            subject=target.subject,
            operation=operation,
            method=method,
            seed=seed,
            samples=0,
        )
        if classes.why_alike:
            yield record(status="inconclusive", message=classes.why_alike)
            return
        # The RNG keeps both classes waiting alike, so that is noise and no reason to leave it out.
        why = "" if self.endpoint.implementation.chip_noise else classes.why_lengths_vary
        if why and target.origin == "host":
            message = f"{why}; the host cannot time single functions, so secret tracking decides"
            yield record(status="not-measured", message=message)
            return

        controls = self.controls
        use_twin = why and target.machine is None
        with self.lab.bench.twin(target) if use_twin else nullcontext(target) as timed:
            if not why:
                found = self._compare(timed, operation, classes)
            elif timed.scheme.public_samplers:
                found = self._without_sampler(timed, operation, classes)
            else:
                found = self._by_function(timed, operation, classes)
            subject = timed.subject
        findings = tuple(map(self.marks.judge, found.findings))
        doubts = [f"the control {c.name} misbehaved" for c in controls if not c.behaved]
        notes = [*doubts, why, found.message, *classes.notes]
        status: Status = "passed" if found.samples else "not-measured"
        yield record(
            **vars(replace(found, findings=findings, message="; ".join(filter(None, notes)))),
            subject=subject,
            status="failed" if doubts or any(not f.accepted for f in findings) else status,
            controls=controls,
            unit="ns" if target.origin == "host" else "cycles",
        )

    def _without_sampler(self, target: Target, operation: Operation, classes: Classes) -> _Timed:
        samplers = target.scheme.public_samplers or ()

        def measure(inputs: Inputs) -> int:
            profile = profile_of(BoardOperation(target, operation), inputs)
            sampler = [f.inclusive_cycles for f in profile.functions if f.name in samplers]
            return profile.cycles - sum(sampler)

        found = self._compare(target, operation, classes, measure)
        left_out = " and ".join(f"{name} and what it calls" for name in samplers)
        return replace(found, message=f"so all was timed but {left_out}")

    def _compare(
        self, target: Target, operation: Operation, classes: Classes, part: Measure | None = None
    ) -> _Timed:
        """`part` times less than the whole operation, so a difference is then not located."""
        measure = part or BoardOperation(target, operation).time
        counts_cycles = target.origin != "host"
        if classes.is_masked and counts_cycles:
            found = compare_masked(classes, measure, _FOR_MASKS * self.samples)
        else:
            comparer = Comparer(classes.inputs, measure, self.lab.seed)
            found = comparer.compare(self.samples, counts_cycles=counts_cycles)
        unit = "ns" if target.origin == "host" else "cycles"
        findings, message = [], ""
        if found.is_leak:
            place = None if part else self._locate(target, operation, found)
            place = place or Place(function=target.scheme.kind.entry_points[operation])
            findings.append(finding_at(place, operation, found.describe(unit)))
        elif not found.is_constant:
            message = f"a shift of about {found.difference.resolution:,.0f} {unit} would have shown"
        return _Timed(
            found.samples,
            message,
            findings,
            fixed_mean=fmean(found.fixed),
            random_mean=fmean(found.random),
            max_t=found.difference.max_t,
            threshold=None if found.witnesses else THRESHOLD,
        )

    def _locate(self, target: Target, operation: Operation, found: ComparedTimes) -> Place | None:
        if found.witnesses is None:
            return None
        with self.lab.bench.twin(target) as twin:
            profiled = BoardOperation(twin, operation)
            pc = first_difference(*(profile_of(profiled, inputs) for inputs in found.witnesses))
            return None if pc is None else place_of(profiled.program, pc)

    def _by_function(self, target: Target, operation: Operation, classes: Classes) -> _Timed:
        """For a folder we cannot know which lengths are public, so secret tracking decides."""
        numbers = range(self.samples)
        per_call: dict[str, set[float]] = defaultdict(set)
        cycles: dict[str, int] = defaultdict(int)
        for inputs in classes.inputs(numbers, [number % 2 for number in numbers]):
            profile = profile_of(BoardOperation(target, operation), inputs)
            for name, calls, own_cycles, _ in profile.functions:
                per_call[name].add(own_cycles / max(calls, 1))
                cycles[name] += own_cycles
        varying = sorted(name for name, lengths in per_call.items() if len(lengths) > 1)
        if not varying:
            return _Timed(self.samples, "yet no length varied")

        tracked = TrackedImage(target.image, self.marks, self.lab.seed, target.cycle_limit)
        blamed = {
            finding.function: Place(**finding.model_dump(include=set(Place.model_fields)))
            for finding in tracked.usual_findings(operation)
            if finding.function in varying and finding.kind != "residue" and not finding.accepted
        }
        detail = "this function's length varies, and secret tracking finds a secret that steers it"
        share = 1 - sum(cycles[name] for name in varying) / sum(cycles.values())
        named = ", ".join(varying[:_MOST_NAMED]) + (", ..." if varying[_MOST_NAMED:] else "")
        return _Timed(
            findings=[finding_at(place, operation, detail) for place in blamed.values()],
            samples=self.samples if share >= _LEAST_SHARE else 0,
            message=f"so functions were timed singly: {len(per_call) - len(varying)}, with "
            f"{share:.0%} of the cycles, have a fixed length; tracking decides on {named}",
        )


def finding_at(place: Place, operation: Operation, detail: str) -> Finding:
    secret = "the secret key" if "sk" in PROTOTYPES[operation].inputs else "the coins"
    if also := PROTOTYPES[operation].secret_input:
        secret += f" or the {also}"
    return Finding(
        **place.model_dump(), kind="timing", operation=operation, secret=secret, detail=detail
    )
