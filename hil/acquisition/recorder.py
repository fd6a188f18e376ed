"""What every way of taking traces offers: batches, for any consumer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from hopelab.analysis.groups import ROUND_TRACES, Groups, labels_of
from hopelab.analysis.tally import Tally
from hopelab.capture.scope import Codes
from hopelab.capture.traceset import GROUPS, LABELS
from hopelab.errors import InputError
from hopelab.hil.acquisition.lock_step import LockStep
from hopelab.hil.acquisition.reference import Reference, ReferenceTrace
from hopelab.hil.acquisition.settings import Campaign
from hopelab.hil.secrets.classes import Classes, Inputs
from hopelab.hil.subjects.subject import SubjectUnderTest
from hopelab.results.records.base import CALL

Varied = dict[str, int]  # by function, or part of one: the first trace that differs in its length


class NeverCalled(InputError):
    """The operation does not call the function that the campaign names."""


def never_called(campaign: Campaign) -> NeverCalled:
    caller = "the harness's function" if campaign.operation == CALL else campaign.operation
    return NeverCalled(
        f'{caller} never calls "{campaign.function}" in this image; '
        "the compiler may have inlined it"
    )


@dataclass(frozen=True)
class Batch:
    """Consecutive traces. A worker sends its sums, and `traces` and `inputs` only if asked to."""

    traces: Codes  # shape (n, samples)
    groups: Groups
    inputs: list[Inputs] = field(default_factory=list, repr=False)
    varied: Varied = field(default_factory=dict)
    sums: Tally | None = None
    first_sample: int = 0  # of a strip, among the recorder's samples

    def fields(self) -> dict[str, NDArray[np.uint8]]:
        """What is stored beside the traces."""
        inputs = {
            name: np.array([np.frombuffer(each[name], np.uint8) for each in self.inputs])
            for name in self.inputs[0]
        }
        return {LABELS: labels_of(self.groups), GROUPS: self.groups} | inputs


class Consumer(Protocol):
    def add(self, batch: Batch) -> None:
        """Batches come in the order of their traces."""


class Recorder(ABC):
    """Takes one campaign's traces."""

    campaign: Campaign
    classes: Classes
    description: str  # of the scope and its settings
    reference: Reference
    samples: range  # of the reference; those that batches hold
    is_exact: bool  # each sample is one simulated cycle, and no capture can go wrong
    batch_traces = ROUND_TRACES
    gain_db: float | None = None
    code_bits: int | None = None  # if every code is known to be an unsigned number of so many
    threads = 1
    # For workers, which have no compiler and none of this machine's files. It is pickled.
    reopen: "Callable[[], Recorder] | None" = None

    def batches(self, *spans: range, in_strips: bool = False) -> Iterator[Batch]:
        """Of the traces with these numbers. No batch reaches over the end of a span.

        With `in_strips`, long traces may come in several batches, each with their next samples.
        """
        for span in spans:
            for start in range(0, len(span), self.batch_traces):
                yield self._batch(span[start : start + self.batch_traces])

    @abstractmethod
    def record(self, number: int, inputs: Inputs, out: Codes) -> list[str]:
        """Fills `out`, like the reference. Returns the functions whose length was not the usual."""

    def notes(self) -> tuple[str, ...]:
        """On the traces taken so far."""
        return ()

    def dealt(self, numbers: range) -> tuple[Groups, list[Inputs]]:
        groups = self.classes.groups(numbers)
        return groups, self.classes.inputs(numbers, labels_of(groups).tolist())

    def _batch(self, numbers: range) -> Batch:
        # All inputs are made first, so that the pause before a trace does not tell its class.
        groups, inputs = self.dealt(numbers)
        traces = np.empty((len(numbers), len(self.reference)), np.int16)
        varied: Varied = {}
        for number, given, out in zip(numbers, inputs, traces, strict=True):
            for function in self.record(number, given, out):
                varied.setdefault(function, number)
        return Batch(traces[:, self.samples.start : self.samples.stop], groups, inputs, varied)


class FirmwareRecorder(Recorder):
    """Of code, which the emulator's instruments can follow too."""

    subject: SubjectUnderTest  # for a real board, the same image in the emulator
    reference: ReferenceTrace

    def lock_step(self) -> LockStep | None:
        """If the traces are simulated, and can share the emulator's vector lanes."""
        return None
