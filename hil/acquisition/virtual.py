"""Takes simulated traces of any subject."""

import tempfile
import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from hopelab.analysis.groups import seeded_bytes
from hopelab.capture.scope import Codes
from hopelab.capture.virtual import ADC_BITS, VirtualScope
from hopelab.emulator import Machine
from hopelab.errors import InputError
from hopelab.firmware.image import Image
from hopelab.hil.acquisition.instruction_reference import InstructionReference
from hopelab.hil.acquisition.lock_step import LockStep
from hopelab.hil.acquisition.recorder import (
    Batch,
    FirmwareRecorder,
    NeverCalled,
    Recorder,
    never_called,
)
from hopelab.hil.acquisition.reference import Pcs, ReferenceTrace
from hopelab.hil.acquisition.settings import Campaign
from hopelab.hil.acquisition.waves import BATCH_CODES, Waves
from hopelab.hil.bench import open_virtual
from hopelab.hil.secrets.class_rules import make_classes
from hopelab.hil.secrets.classes import Classes, Inputs
from hopelab.hil.secrets.marks import Marks
from hopelab.hil.subjects.on_board import BoardOperation
from hopelab.hil.subjects.subject import SubjectUnderTest
from hopelab.hil.target import Target
from hopelab.processor import usable_cores

_MOST_BATCH_TRACES = 256


class VirtualRecorder(FirmwareRecorder):
    is_exact = True
    code_bits = ADC_BITS

    def __init__(self, subject: SubjectUnderTest, classes: Classes, campaign: Campaign) -> None:
        self.subject, self.classes, self.campaign = subject, classes, campaign
        self.threads = usable_cores()
        self._local, self._placing = threading.local(), threading.Lock()
        scope = self.new_scope()
        self.description = scope.description
        reference = InstructionReference if classes.is_masked else ReferenceTrace
        self.reference = reference(subject.program, self._run(subject, scope, classes.usual))
        if not (length := len(self.reference)):
            raise never_called(campaign)
        self.samples = range(length)
        self.batch_traces = max(1, min(_MOST_BATCH_TRACES, BATCH_CODES // length))

    @classmethod
    def on_board(cls, target: Target, campaign: Campaign, marks: Marks | None = None) -> Self:
        """The target must be a virtual board in this process."""
        classes = make_classes(
            target,
            campaign.operation,
            campaign.classes,
            campaign.seed,
            marks,
            masks_off=campaign.masks_off,
        )
        subject = BoardOperation(target, campaign.operation).triggered(classes)
        if campaign.function:
            try:
                subject.program.entry(campaign.function)
            except InputError as error:
                label = f"the image of {target.scheme.name} ({target.impl})"
                raise NeverCalled(str(error).replace(subject.program.name, label)) from error
        recorder, elf = cls(subject, classes, campaign), target.image.elf.read_bytes()
        board = target.name, target.image, target.cycle_limit
        recorder.reopen = partial(_reopen, *board, elf, campaign, marks)
        return recorder

    def batches(self, *spans: range, in_strips: bool = False) -> Iterator[Batch]:
        return Waves(self, self.lock_step(), self.threads, in_strips).batches(spans)

    def lock_step(self) -> LockStep | None:
        usual, function = self.classes.usual, self.campaign.function
        return LockStep.if_possible(self.subject, usual, function, self.new_scope())

    def record(self, number: int, inputs: Inputs, out: Codes) -> list[str]:
        """Any thread may call this. Each has a machine and a scope of its own."""
        if not hasattr(self._local, "bench"):
            subject = replace(self.subject, machine=Machine(self.subject.machine.facts))
            self._local.bench = subject, self.new_scope()
        subject, scope = self._local.bench
        pcs = self._run(subject, scope, inputs)
        if np.array_equal(pcs, self.reference.pcs):
            scope.codes(number, out)
            return []
        codes = scope.codes(number)
        with self._placing:
            return self.reference.place(codes, pcs, out)

    def new_scope(self) -> VirtualScope:
        campaign = self.campaign
        seed = int.from_bytes(seeded_bytes(8, campaign.seed, "scope", campaign.operation))
        return VirtualScope(campaign.model, campaign.noise, seed)

    def _run(self, subject: SubjectUnderTest, scope: VirtualScope, inputs: Inputs) -> Pcs:
        scope.probe.clear()
        subject.load(inputs)
        subject.run(scope.probe, self.campaign.function)
        return scope.probe.pcs()


def _reopen(
    board: str, image: Image, cycle_limit: int, elf: bytes, campaign: Campaign, marks: Marks | None
) -> Recorder:
    with tempfile.TemporaryFile() as file:  # with no name, so even a killed worker leaves none
        path = Path(f"/dev/fd/{file.fileno()}")
        path.write_bytes(elf)
        target = open_virtual(board, replace(image, elf=path), cycle_limit)
        return VirtualRecorder.on_board(target, campaign, marks)
