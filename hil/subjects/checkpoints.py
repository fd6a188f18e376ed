"""Repeats a run with one input changed, from the last moment before that can make a difference."""

from bisect import bisect_right

import numpy as np

from hopelab.emulator import Snapshot
from hopelab.emulator.access_log import NEVER, AccessLog
from hopelab.hil.device import Outcome
from hopelab.hil.subjects.emulated import EmulatedImage
from hopelab.schemes.kinds import Operation

_MOST_CHECKPOINTS = 32


class Checkpoints:
    """`start` is a snapshot inside the operation, in which the input `name` holds `data`."""

    def __init__(
        self, image: EmulatedImage, operation: Operation, start: Snapshot, name: str, data: bytes
    ) -> None:
        self._image, self._operation, machine = image, operation, image.machine
        self._address = image.address(operation, name)
        self._data = np.frombuffer(data, np.uint8)
        machine.restore(start)
        with machine.observe(AccessLog(self._address, len(data))) as log:
            self.unchanged = image.finish(operation)
        self._first_reads = log.first_reads()

        machine.restore(start)
        times = np.unique(self._first_reads[self._first_reads != NEVER])
        self._times: list[int] = times[:: len(times) // _MOST_CHECKPOINTS + 1].tolist()
        self._snapshots = []
        for time in self._times:
            machine.continue_call(time - machine.cycles)
            self._snapshots.append(machine.snapshot())

    def run(self, changed: bytes) -> Outcome:
        """As if the input had become `changed` at the start."""
        differing = np.flatnonzero(np.frombuffer(changed, np.uint8) != self._data)
        time = int(self._first_reads[differing].min(initial=NEVER))
        if time == NEVER:
            return self.unchanged
        self._image.machine.restore(self._snapshots[bisect_right(self._times, time) - 1])
        self._image.machine.write(self._address, changed)
        return self._image.finish(self._operation)
