"""The verdict on traces as they arrive, from any recorder of any subject."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from hopelab.analysis.assessment import Assessment, checkpoints, could_be_clean
from hopelab.analysis.contrast import CLASSES, HALVES_OF_CLASS_1
from hopelab.capture.scratch import temporary_folder
from hopelab.hil.acquisition.cluster import Cluster
from hopelab.hil.acquisition.recorder import Batch, Consumer, Recorder
from hopelab.hil.checks.power.causes import can_test_wires, leaking_wires, wire_finding, with_causes
from hopelab.hil.checks.power.coverage import Coverage
from hopelab.hil.checks.power.metadata import CampaignMetadata
from hopelab.hil.checks.power.record import NULL_CONTROL, tvla_record
from hopelab.hil.checks.power.statistic import Statistic
from hopelab.hil.checks.power.stored import fault_of_capture
from hopelab.hil.checks.power.writer import TraceWriter
from hopelab.hil.secrets.classes import CONTROLS
from hopelab.results.records import Control, Subject, Tvla

CONTROL_TRACES = 256


class LiveTest:
    """Narrows the recorder to the statistic's samples, and consumes its batches."""

    def __init__(
        self, recorder: Recorder, statistic: Statistic, cluster: Cluster | None = None
    ) -> None:
        recorder.samples = statistic.choose(recorder.samples)
        self._recorder, self._effect, self._cluster = recorder, statistic.effect, cluster
        self._explains_expected = statistic.explains_expected
        self._stops = checkpoints(recorder.campaign.traces)
        points = statistic.points(len(recorder.samples), recorder.code_bits)
        self.assessment = Assessment(points, recorder.code_bits)
        self.coverage = Coverage(recorder, statistic.order)

    def add(self, batch: Batch) -> None:
        tally = self.assessment.tally
        before = tally.traces
        if batch.sums:
            tally += batch.sums
        else:
            tally.add(batch.traces, batch.groups, batch.first_sample)
        if tally.traces > before and tally.traces in self._stops:
            self.assessment.observe(self.coverage.tested_until >= tally.traces)

    def acquire(self, after_batch: Callable[[int], None], *others: Consumer) -> None:
        """Takes the traces that are still missing. `after_batch` is told how many there are."""
        tally, recorder = self.assessment.tally, self._recorder
        ends = [tally.traces, *(stop for stop in self._stops if stop > tally.traces)]
        spans = [range(*pair) for pair in pairwise(ends)]
        if cluster := self._cluster:
            batches = cluster.batches(recorder, tally.points, *spans, with_traces=bool(others))
        else:
            batches = recorder.batches(*spans, in_strips=not (others or tally.points.pairs))
        for batch in batches:
            before = tally.traces
            for consumer in (self.coverage, *others, self):
                consumer.add(batch)
            if tally.traces > before:
                after_batch(tally.traces)

    def judge(
        self, keep: Path | None, after_batch: Callable[[int], None], subject: Subject, **known: Any
    ) -> Tvla:
        """`known` has the fields of a CampaignMetadata that no recorder can tell."""
        recorder, campaign, coverage = self._recorder, self._recorder.campaign, self.coverage
        control = CONTROLS.get(campaign.operation)
        exposed = None if control else coverage.exposure.by_function
        source = recorder.reference.source_map(recorder.samples, approximate=not recorder.is_exact)
        conditions = subject.conditions.model_copy(update={"leakage_model": recorder.description})
        about = CampaignMetadata(
            campaign=campaign,
            subject=subject.model_copy(update={"conditions": conditions}),
            samples=(recorder.samples.start, recorder.samples.stop),
            places=dict(source.places),
            approximate=source.approximate,
            gain_db=recorder.gain_db,
            method=recorder.classes.method,
            wires_may_leak=can_test_wires(recorder),
            **known,
        )
        with ExitStack() as stack:
            if not (keep or recorder.is_exact) and could_be_clean(campaign.traces, self._effect):
                keep = stack.enter_context(temporary_folder())  # a clean verdict reads them again
            if keep:
                writer = stack.enter_context(TraceWriter(keep, about, recorder, coverage))
                for batch in writer.stored(self._stops):
                    self.add(batch)
            self.acquire(after_batch, *([writer] if keep else []))

            null = self.assessment.control(NULL_CONTROL, HALVES_OF_CLASS_1, should_leak=False)
            controls = [about.known_leak, null]
            conclude = partial(self.assessment.conclude, controls, self._effect)
            finding = coverage.finding
            conclusion = conclude(finding, coverage.gap)
            if keep and not recorder.is_exact and conclusion.verdict == "none-detected":
                conclusion = conclude(finding, fault_of_capture(keep))
            wires = leaking_wires(recorder, conclusion, coverage)
            if wires and conclusion.verdict != "leak":
                conclusion = conclude(finding := wire_finding(wires), coverage.gap)
            if keep and about.wires_may_leak:
                writer.finish(finding, is_clean=conclusion.verdict == "none-detected")

        self.assessment.tally.clear()  # the record's arrays need the room
        result = tvla_record(
            conclusion,
            source,
            recorder.samples.start,
            claims_no_leak=about.claims_no_leak,
            subject=about.subject,
            operation=None if control else campaign.operation,
            function=campaign.function or (control and f"control_{control}"),
            classes=campaign.label,
            method=about.method,
            exposed=exposed,
            bystanders=() if control else coverage.exposure.bystanders,
            notes=coverage.notes + recorder.notes(),
            seed=campaign.seed,
        )
        explains = about.claims_no_leak or self._explains_expected
        return with_causes(result, recorder, conclusion, wires, explains=explains)


def known_leak(
    recorder_for: Callable[[int], Recorder],
    most_traces: int,
    order: int,
    after_batch: Callable[[int], None] = lambda traces: None,
) -> Control:
    """A few traces are enough, unless the noise is high; then it gets as many as the campaign."""
    for traces in sorted({CONTROL_TRACES, max(CONTROL_TRACES, most_traces)}):
        test = LiveTest(recorder_for(traces), Statistic(order))
        test.acquire(after_batch)
        control = test.assessment.control("known leak", CLASSES, should_leak=True)
        if control.leaked:
            break
    return control
