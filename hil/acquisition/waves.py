"""Keeps every core busy with a virtual campaign's traces, and hands them over in order.

A wave is the traces of one batch. Threads simulate the next batches while the caller's thread makes
inputs and consumes the last one. A trace depends on its number alone, so neither the threads nor
the lanes can change a result.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from hopelab.analysis.groups import Groups
from hopelab.capture.scope import Codes
from hopelab.emulator.lanes import Crowd
from hopelab.hil.acquisition.lock_step import LockStep
from hopelab.hil.acquisition.recorder import Batch, Recorder, Varied
from hopelab.hil.secrets.classes import Inputs

BATCH_CODES = 2**22  # with fewer, the threads lose much time in taking over each other's crowds

_STRIPS_AHEAD = 3  # so that the threads have work while the caller compares the classes
_MOST_CROWDS = 32
_MOST_WHOLE_CODES = 2**27
_WORTH_A_THREAD = 2**15  # samples of one trace alone; a crowd does as much in an eighth of that
_MOST_PARTED = 0.75  # of a wave; beyond it the lanes cost more than they save

_Pending = Callable[[], Batch]  # waits for the threads


class _Wave(NamedTuple):
    numbers: range
    groups: Groups
    inputs: list[Inputs]


class Waves:
    """Any thread may call the recorder's `record`."""

    def __init__(
        self, recorder: Recorder, lock_step: LockStep | None, threads: int, in_strips: bool
    ) -> None:
        self._recorder, self._lock_step, self._threads = recorder, lock_step, threads
        self._in_strips, self._length = in_strips, len(recorder.reference)
        self._pool = ThreadPoolExecutor(threads, "traces")
        if lock_step and not in_strips and lock_step.width * self._length > _MOST_WHOLE_CODES:
            self._lock_step = None

    def batches(self, spans: Sequence[range]) -> Iterator[Batch]:
        waiting: deque[_Pending] = deque()
        ahead = _STRIPS_AHEAD if self._in_strips and self._threads > 1 else 1
        try:
            for span in spans:
                while span:
                    numbers, span = span[: self._wave_traces], span[self._wave_traces :]
                    for pending in self._start(_Wave(numbers, *self._recorder.dealt(numbers))):
                        waiting.append(pending)
                        if len(waiting) > ahead:
                            yield waiting.popleft()()
            while waiting:
                yield waiting.popleft()()
        finally:
            self._pool.shutdown(cancel_futures=True)

    @property
    def _wave_traces(self) -> int:
        if not self._lock_step:
            return max(self._threads, self._recorder.batch_traces)
        width, codes = self._lock_step.width, self._lock_step.width * len(self._recorder.samples)
        # The sums are read and written once a batch, so it pays to have many traces in one.
        fewest = max(4, 2 * self._threads) if self._in_strips else self._threads
        crowds = max(fewest, min(_MOST_CROWDS, BATCH_CODES // codes))
        return width * (crowds if self._in_strips else min(crowds, _MOST_WHOLE_CODES // codes))

    def _submit(self, task: Callable[[], object], samples: int) -> Callable[[], object]:
        """Returns what waits for the task. A small one would only fight for Python's lock."""
        if self._threads > 1 and samples >= _WORTH_A_THREAD:
            future: Future[object] = self._pool.submit(task)
            return future.result
        task()
        return lambda: None

    def _start(self, wave: _Wave) -> Iterator[_Pending]:
        if self._lock_step and self._lock_step.takes(wave.inputs):
            yield from self._in_lanes(self._lock_step, wave)
        else:
            yield partial(self._whole, wave, self._alone(wave, range(len(wave.numbers))))

    def _whole(self, wave: _Wave, alone: Callable[[], tuple[Codes, Varied]]) -> Batch:
        traces, varied = alone()
        return Batch(traces, wave.groups, wave.inputs, varied)

    def _alone(self, wave: _Wave, rows: Sequence[int]) -> Callable[[], tuple[Codes, Varied]]:
        """Starts these traces, each on its own. Returns what waits for them."""
        recorder, samples = self._recorder, self._recorder.samples
        traces = np.empty((len(rows), self._length), np.int16)
        functions: list[list[str]] = [[] for _ in rows]

        def record(index: int, row: int) -> None:
            functions[index] = recorder.record(wave.numbers[row], wave.inputs[row], traces[index])

        waits = [self._submit(partial(record, *pair), self._length) for pair in enumerate(rows)]

        def finish() -> tuple[Codes, Varied]:
            varied: Varied = {}
            for index, wait in enumerate(waits):
                wait()
                for function in functions[index]:
                    varied.setdefault(function, wave.numbers[rows[index]])
            return traces[:, samples.start : samples.stop], varied

        return finish

    def _in_lanes(self, lock_step: LockStep, wave: _Wave) -> Iterator[_Pending]:
        """A trace that parts is run again alone, and gives its later strips from that run."""
        samples, count, width = self._recorder.samples, len(wave.numbers), lock_step.width
        parts = [slice(first, first + width) for first in range(0, count, width)]
        crowds: dict[int, Crowd] = {}
        alone: dict[int, Codes] = {}
        varied: Varied = {}

        def move(part: slice, earlier: Callable[[], object], at: int, out: Codes) -> None:
            earlier()
            if not at:
                crowds[part.start] = lock_step.crowd(wave.numbers[part], wave.inputs[part])
                crowds[part.start].skip(samples.start)
            crowd = crowds[part.start]
            crowd.record(out[part])
            if at + out.shape[1] == len(samples):
                crowd.skip(self._length - samples.stop)

        def finish(waits: list[Callable[[], object]], at: int, out: Codes) -> Batch:
            for wait in waits:
                wait()
            parted = [first + trace for first, crowd in crowds.items() for trace in crowd.parted]
            rows = sorted(set(parted) - alone.keys())
            traces, found = self._alone(wave, rows)()
            alone.update(zip(rows, traces, strict=True))
            for function, number in found.items():
                varied[function] = min(number, varied.get(function, number))
            for row, trace in alone.items():
                out[row] = trace[at : at + out.shape[1]]
            if len(alone) > _MOST_PARTED * count:
                self._lock_step = None
            is_last = at + out.shape[1] == len(samples)
            return Batch(out, wave.groups, wave.inputs, varied if is_last else {}, first_sample=at)

        strips = math.ceil(count * len(samples) / BATCH_CODES) if self._in_strips else 1
        strip = math.ceil(len(samples) / strips)
        waits: list[Callable[[], object]] = [lambda: None] * len(parts)
        for at in range(0, len(samples), strip):
            out = np.empty((count, min(strip, len(samples) - at)), np.int16)
            waits = [
                self._submit(partial(move, part, earlier, at, out), 8 * self._length)
                for part, earlier in zip(parts, waits, strict=True)
            ]
            yield partial(finish, waits, at, out)
