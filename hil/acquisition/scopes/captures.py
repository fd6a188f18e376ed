"""Where a trace lies after the trigger, and the captures that a scope takes it in.

The board counts the cycles, and the emulator's run of the same image names the instructions. Where
the two counts differ the names are spread evenly, so they are approximate.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from hopelab.capture.scope import Scope, Window
from hopelab.emulator import PowerProbe
from hopelab.errors import BenchError, InputError
from hopelab.hil.acquisition.recorder import never_called
from hopelab.hil.acquisition.reference import Pcs
from hopelab.hil.acquisition.scopes.trampoline import CONTROL, Aim, last_count, take_aim
from hopelab.hil.acquisition.settings import Campaign
from hopelab.hil.secrets.classes import Inputs
from hopelab.hil.subjects.on_board import BoardOperation
from hopelab.hil.wire.session import PERIOD_CYCLES

MOST_CALLS = 256
# On both sides of a call, so that a lag which the scope's latency leaves over loses none of its
# cycles. The trampoline idles for longer than this; see detours.S.
PAD_CYCLES = 12
_EARLY_CYCLES = 256  # a delayed trigger comes this much before its window, for the interrupt to end
_OVERLAP_CYCLES = 32  # more than that interrupt can be early or late by


class OutOfReach(BenchError):
    """The scope cannot record this part of the trace."""


@dataclass(frozen=True)
class Capture:
    """A window of one trigger pulse. Each takes a run of the operation."""

    aim: Aim
    counted: int  # the cycles that the board must report
    pulse: int  # how long the trigger is high, within a few cycles
    window: Window
    pcs: Pcs = field(repr=False)  # shape (window.cycles,)
    first_sample: int = 0  # in the whole trace

    def part(self, start: int, stop: int) -> Self:
        pcs = self.pcs[start:stop]
        return replace(self, window=Window(self.window.start + start, len(pcs)), pcs=pcs)


class CapturePlanner:
    def __init__(
        self,
        board: BoardOperation,
        twin: BoardOperation,
        scope: Scope,
        campaign: Campaign,
        usual: Inputs,
    ) -> None:
        self._board, self._twin, self._scope, self._usual = board, twin, scope, usual
        pulses = list(self._calls(campaign)) if campaign.function else [self._whole()]
        self.calls = len(pulses)
        self._parts = [part for pulse in pulses for part in self._overlapping(pulse)]
        self.pcs = np.concatenate([part.pcs for part in self._parts])  # of each cycle of a trace

    def plan(self, samples: range) -> Iterator[Capture]:
        """Captures that the scope can hold and reach. Raises OutOfReach."""
        step, most = self._scope.samples_per_cycle, self._scope.most_cycles
        wanted = range(samples.start // step, -(-samples.stop // step))
        before = 0  # the cycles of the earlier parts
        for part in self._parts:
            stop = min(wanted.stop - before, len(part.pcs))
            for start in range(max(wanted.start - before, 0), stop, most):
                capture = part.part(start, min(start + most, stop))
                capture = replace(capture, first_sample=(before + start) * step)
                is_in_reach = capture.window.stop <= self._scope.reach_cycles
                yield capture if is_in_reach else self._delayed(capture)
            before += len(part.pcs)

    def _whole(self) -> Capture:
        counted, probe = self._board.run(self._usual).cycles, PowerProbe()
        emulated = self._twin.watch(probe, self._usual)
        pulse = counted + len(probe) - emulated  # the count leaves out the lab's own few cycles
        return Capture(Aim(), counted, pulse, Window(0, pulse), _spread(probe.pcs(), pulse))

    def _calls(self, campaign: Campaign) -> Iterator[Capture]:
        twin, probe, function = self._twin, PowerProbe(), campaign.function or ""
        twin.watch(probe, self._usual, function)
        bodies = np.split(probe.pcs(), probe.window_starts[1:]) if len(probe) else []
        _check_calls(campaign, bodies, last_count(twin.target).calls)

        # Leave out the trampoline's work: it moves the caller's registers, which may be secret.
        pulse = self._emulated_pulse(Aim(1))
        ends = (twin.program.entry(name) for name in (function, "lab_trampoline_return"))
        start, stop = (int(np.argmax(pulse == pc)) for pc in ends)
        trampoline_cycles = last_count(twin.target).cycles - (stop - start)
        for call, body in enumerate(bodies, 1):
            counted = self._counted(Aim(call))
            cycles = max(1, counted - trampoline_cycles)
            high = cycles + len(pulse) - (stop - start)
            pcs = np.pad(_spread(body, cycles), PAD_CYCLES, "edge")
            yield Capture(Aim(call), counted, high, Window(start - PAD_CYCLES, len(pcs)), pcs)

    def _overlapping(self, pulse: Capture) -> list[Capture]:
        """On a scope with no offset an interrupt starts each capture, a few cycles early or late.

        So there each part fits one capture and overlaps the last, and no cycle falls between two.
        """
        if self._scope.has_offset:
            return [pulse]
        most = self._scope.most_cycles - 2 * _EARLY_CYCLES
        starts = range(0, max(len(pulse.pcs) - _OVERLAP_CYCLES, 1), most - _OVERLAP_CYCLES)
        return [pulse.part(start, start + most) for start in starts]

    def _delayed(self, capture: Capture) -> Capture:
        """For a scope with no offset, the firmware raises the trigger later.

        The pulse ends where it did, so the emulator's shorter pulse tells how much later.
        """
        scope, window = self._scope, capture.window
        aim = capture.aim._replace(delay=window.start - _EARLY_CYCLES)
        has_trampoline = CONTROL in self._board.target.image.controls
        if not has_trampoline or window.stop >= PERIOD_CYCLES:
            reach = PERIOD_CYCLES if has_trampoline else scope.reach_cycles
            raise OutOfReach(
                f'scope "{scope.name}" reaches only the first {reach:,} cycles of this trace\n'
                "  narrow it with --function or --samples"
            )
        skipped = len(self._emulated_pulse(capture.aim)) - len(self._emulated_pulse(aim))
        if abs(skipped - aim.delay) > _EARLY_CYCLES // 2:
            raise OutOfReach(
                f'scope "{scope.name}" has no offset, and this code holds up the interrupt '
                "that delays the trigger\n  narrow the trace with --function or --samples"
            )
        return replace(
            capture,
            aim=aim,
            counted=self._counted(aim),
            pulse=capture.pulse - skipped,
            window=Window(window.start - skipped, window.cycles),
        )

    def _counted(self, aim: Aim) -> int:
        take_aim(self._board.target, aim)
        self._board.run(self._usual)
        return last_count(self._board.target).cycles

    def _emulated_pulse(self, aim: Aim) -> Pcs:
        take_aim(self._twin.target, aim)
        self._twin.watch(probe := PowerProbe(), self._usual)
        return probe.pcs()


def _check_calls(campaign: Campaign, bodies: list[Pcs], through_trampoline: int) -> None:
    calls = f'{campaign.operation} calls "{campaign.function}"'
    if not bodies:
        raise never_called(campaign)
    if through_trampoline != len(bodies):
        raise InputError(
            f"{calls} through a pointer or by a short branch, where the trigger cannot follow; "
            "choose its caller, or a function that it calls"
        )
    if len(bodies) > MOST_CALLS:
        raise InputError(
            f"{calls} {len(bodies):,} times, and each call takes a capture of its own; "
            f"the limit is {MOST_CALLS}, so choose its caller"
        )
    if max(map(len, bodies)) > PERIOD_CYCLES // 2:
        raise InputError(
            f"{calls} for over {PERIOD_CYCLES // 2:,} cycles, the limit of a moved trigger; "
            "choose a function that it calls"
        )


def _spread(pcs: Pcs, cycles: int) -> Pcs:
    return pcs.take(np.arange(cycles) * len(pcs) // cycles)
