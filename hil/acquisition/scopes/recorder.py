"""Takes traces with any Scope, each in as many captures as its memory needs."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from hopelab.capture.scope import BadTrace, Codes, Scope
from hopelab.errors import BenchError, FirmwareError
from hopelab.hil.acquisition.recorder import FirmwareRecorder
from hopelab.hil.acquisition.reference import WHOLE_OPERATION, ReferenceTrace
from hopelab.hil.acquisition.scopes.captures import Capture, CapturePlanner
from hopelab.hil.acquisition.scopes.similarity import Similarity
from hopelab.hil.acquisition.scopes.trampoline import last_count, take_aim
from hopelab.hil.acquisition.settings import Campaign
from hopelab.hil.bench import open_virtual
from hopelab.hil.boards.wired import PermanentFailure
from hopelab.hil.secrets.class_rules import make_classes, model_outputs
from hopelab.hil.secrets.classes import Inputs
from hopelab.hil.secrets.marks import Marks
from hopelab.hil.subjects.on_board import BoardOperation
from hopelab.hil.target import Target
from hopelab.results.wording import count

ATTEMPTS = 5
TRIGGER_WAIT_S = 2.0
_PULSE_SLACK_CYCLES = 24  # for the lab's own instructions, which only the emulator has timed


class ScopeRecorder(FirmwareRecorder):
    """A rejected capture is taken again with the same inputs, so rejection favours no class."""

    is_exact = False

    def __init__(
        self, target: Target, scope: Scope, campaign: Campaign, marks: Marks | None = None
    ) -> None:
        self.target, self.scope, self.campaign = target, scope, campaign
        self.description, operation = scope.description, campaign.operation
        self.classes = make_classes(
            target, operation, campaign.classes, campaign.seed, marks, masks_off=campaign.masks_off
        )
        twin = open_virtual(target.name, target.image, target.cycle_limit)
        self._board, self._twin = BoardOperation(target, operation), BoardOperation(twin, operation)
        self._planner = CapturePlanner(self._board, self._twin, scope, campaign, self.classes.usual)
        self._running_s = self._twin.run(self.classes.usual).cycles / scope.clock_hz
        self.subject = self._twin.triggered(self.classes)
        pcs = self._planner.pcs.repeat(scope.samples_per_cycle)
        self.reference, self.samples = ReferenceTrace(self._twin.program, pcs), range(len(pcs))
        self.rejected: Counter[str] = Counter()  # captures, by the reason
        self._similarity: dict[int, Similarity] = {}  # by a capture's first sample
        self._counter_read = 0.0

    @cached_property
    def captures(self) -> list[Capture]:
        """Of `samples`, which must not change afterwards. Raises OutOfReach."""
        return list(self._planner.plan(self.samples))

    @property
    def method(self) -> str:
        captures, scope = self.captures, self.scope
        is_streamed = any(scope.is_streamed(capture.window) for capture in captures)
        moved = ", with the trigger moved" if any(any(each.aim) for each in captures) else ""
        return f"{count(len(captures), 'streamed ' * is_streamed + 'capture')} a trace{moved}"

    def notes(self) -> tuple[str, ...]:
        gain = "fixed gain" if self.gain_db is None else f"{self.gain_db:g} dB"
        reasons = ", ".join(f"{reason} ({n:,})" for reason, n in self.rejected.most_common())
        return (
            f"{self.description}, {gain}, clock {self.scope.clock_hz:,.0f} Hz; {self.method}",
            f"captures taken again: {reasons or 'none'}",
            "functions and lines are approximate: they come from the emulator's run of this image",
        )

    def learn(self, trials: Sequence[Sequence[Codes]]) -> None:
        """Each trial has the codes of each capture. Later ones must be in step with them."""
        self.gain_db = self.scope.gain_db if self.scope.gain_range_db else None
        self._similarity = {
            capture.first_sample: Similarity(codes, self.scope.samples_per_cycle)
            for capture, codes in zip(self.captures, zip(*trials, strict=True), strict=True)
        }

    def record(self, number: int, inputs: Inputs, out: Codes) -> list[str]:
        out[:] = 0
        parts = self._take(f"trace {number:,}", inputs, self.captures, may_clip=False)
        if parts is None:
            return [WHOLE_OPERATION]
        for capture, codes in zip(self.captures, parts, strict=True):
            out[capture.first_sample : capture.first_sample + len(codes)] = codes
        return []

    def trial(self, inputs: Inputs, captures: int | None = None) -> list[Codes] | None:
        """The codes of each capture, or of the first few. They may be clipped."""
        return self._take("a trial", inputs, self.captures[:captures], may_clip=True)

    def _take(
        self, label: str, inputs: Inputs, captures: Sequence[Capture], *, may_clip: bool
    ) -> list[Codes] | None:
        """None if these inputs change how long the code takes."""
        operation = self.campaign.operation
        plain = self.target.image.implementation.joined(operation, inputs)
        expected = model_outputs(self.target.scheme, operation, plain)
        expected = expected or self._twin.run(inputs).outputs
        parts = []
        for capture in captures:
            codes, outputs = self._insist(capture, inputs, may_clip)
            if outputs != expected:
                raise FirmwareError(
                    f'board "{self.target.name}" got {operation} wrong in {label}, '
                    "so its traces are not of the scheme; run `hopelab kat`"
                )
            if codes is None:
                return None
            parts.append(codes)
        return parts

    def _insist(
        self, capture: Capture, inputs: Inputs, may_clip: bool
    ) -> tuple[Codes | None, Inputs]:
        failure: BenchError | None = None
        for _ in range(ATTEMPTS):
            try:
                if failure:
                    self.scope.disarm()
                    self.target.reset()
                codes, outputs = self._capture(capture, inputs)
                if codes is not None:
                    self._inspect(capture, codes, may_clip)
                return codes, outputs
            except PermanentFailure:
                raise
            except BenchError as error:
                failure = error
                is_named = isinstance(error, BadTrace)
                self.rejected[str(error).split(":")[0] if is_named else "the bench failed"] += 1
        raise BenchError(
            f'scope "{self.scope.name}" got no good capture of board "{self.target.name}" '
            f"in {ATTEMPTS} attempts; in the last, {failure}"
        )

    def _capture(self, capture: Capture, inputs: Inputs) -> tuple[Codes | None, Inputs]:
        target, scope = self.target, self.scope
        if any(capture.aim):
            take_aim(target, capture.aim)
        self._board.load(inputs)
        scope.timeout_s = TRIGGER_WAIT_S + 2 * self._running_s
        scope.arm(capture.window)
        target.start()
        try:
            codes: Codes | BadTrace = scope.read(timeout_s=scope.timeout_s)
        except BadTrace as error:
            codes = error  # first hear the board: it may have crashed, or taken another path
        outcome = target.finish()
        counted = outcome.cycles
        pulse = scope.trigger_cycles()  # before a control raises the trigger again
        if any(capture.aim):
            calls, counted = last_count(target)
            if capture.aim.call and calls != self._planner.calls:
                return None, outcome.outputs
        before, self._counter_read = self._counter_read, pulse or 0
        if counted != capture.counted:
            return None, outcome.outputs
        if isinstance(codes, BadTrace):
            raise codes
        # Old Lites and Pros do not clear their counter when they are armed.
        if pulse is not None and not _is_near(capture.pulse, pulse, pulse - before):
            raise BadTrace(
                f"the trigger had the wrong length: {pulse:,.0f} of the scope's cycles against "
                f"{capture.pulse:,} of the board's; does the board run on the scope's clock?"
            )
        return codes, outcome.outputs

    def _inspect(self, capture: Capture, codes: Codes, may_clip: bool) -> None:
        if len(codes) != (wanted := capture.window.cycles * self.scope.samples_per_cycle):
            raise BadTrace(f"the capture was incomplete: {len(codes):,} of {wanted:,} samples")
        if not may_clip and self.scope.is_clipped(codes):
            advice = "lower gain_db" if self.scope.gain_range_db else "weaken the signal"
            raise BadTrace(f"the trace was clipped: {advice}")
        if similarity := self._similarity.get(capture.first_sample):
            similarity.check(codes)


def _is_near(wanted: int, *found: float) -> bool:
    return any(abs(cycles - wanted) <= _PULSE_SLACK_CYCLES for cycles in found)
