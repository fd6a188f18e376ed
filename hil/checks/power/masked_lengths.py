"""Why the traces of masked code differ in length: by the masks alone, or by a secret.

A secret shows when both classes get one trace's masks. Tracking then says whether the instructions
that were set aside handle nothing but masks and public data.
"""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

from hopelab.emulator.power import PowerProbe
from hopelab.hil.acquisition.instruction_reference import InstructionReference
from hopelab.hil.acquisition.recorder import FirmwareRecorder, Varied
from hopelab.hil.checks.power.exposure import steered_functions, tracked_trace

_PAIRS = 8
# Besides the first trace of each new path: what an instruction handles may depend on the masks.
_TRACKED_TRACES = 256


class _Tracked(NamedTuple):
    cycles: int
    handling: set[str]  # the parts of the trace that handled a secret or a share
    steering: set[str]  # the functions in which one decided a branch or an instruction's time


class MaskedLengths:
    def __init__(self, recorder: FirmwareRecorder) -> None:
        self._recorder, subject = recorder, recorder.subject
        self._subject = replace(subject, secrets=subject.secrets.with_public_masks())
        self._tracked = cache(self._track)

    def secret_trace(self, varied: Varied) -> int | None:
        """The number of a trace whose length changes with its class, under the same masks."""
        for number in sorted({*varied.values(), *range(_PAIRS)}):
            fixed, other = self._tracked(number, 0), self._tracked(number, 1)
            is_public = self._recorder.classes.public_data_varies and not (
                fixed.steering or other.steering
            )
            if fixed.cycles != other.cycles and not is_public:
                return number
        return None

    def untested(self, varied: Varied) -> set[str]:
        """The functions whose secrets could hide among the samples that are set aside."""
        numbers = range(min(_TRACKED_TRACES, self._recorder.campaign.traces))
        first = sorted(set(varied.values()))
        traces = [*((n, label) for n in first for label in (0, 1)), *((n, n % 2) for n in numbers)]
        found: set[str] = set()
        for done, trace in enumerate(traces, start=1):
            tracked = self._tracked(*trace)
            found |= tracked.steering
            found.update(
                map(self._recorder.reference.function_of, tracked.handling & varied.keys())
            )
            if found and done >= 2 * len(first):
                break
        return found

    def _track(self, number: int, label: int) -> _Tracked:
        subject, recorder, probe = self._subject, self._recorder, PowerProbe()
        (inputs,) = recorder.classes.inputs([number], [label])
        tracker = tracked_trace(subject, recorder.campaign, inputs)
        subject.load(inputs)
        subject.run(probe, recorder.campaign.function)
        pcs, handling = probe.pcs(), set()
        if isinstance(recorder.reference, InstructionReference):
            handling = recorder.reference.parts_with(pcs, tracker.secret_cycles())
        return _Tracked(len(pcs), handling, steered_functions(subject.program, tracker, pcs))
