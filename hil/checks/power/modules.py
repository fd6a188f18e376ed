"""Power TVLA of the coprocessor, with its leaks ranked by module."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from hopelab.analysis.contrast import CLASSES, Comparison
from hopelab.analysis.moments import Points
from hopelab.analysis.tally import Tally
from hopelab.analysis.welch import FALSE_ALARM_RATE
from hopelab.capture.scope import Codes
from hopelab.emulator.power import DEFAULT_MODEL
from hopelab.errors import InputError
from hopelab.hil.acquisition.settings import Campaign
from hopelab.hil.acquisition.toggles import TRANSFER, PublicKeys, ToggleRecorder
from hopelab.hil.checks.power.live import LiveTest, known_leak
from hopelab.hil.checks.power.statistic import Statistic
from hopelab.hil.coprocessor_target import CoprocessorTarget
from hopelab.hil.secrets.class_rules import make_classes
from hopelab.hil.secrets.classes import CONTROLS
from hopelab.hil.secrets.regions import CONTROL_SECRETS
from hopelab.results.records import Leak, Tvla, tvla_status


def coprocessor_campaign(
    target: CoprocessorTarget,
    campaign: Campaign,
    statistic: Statistic,
    keep: Path | None,
    after_batch: Callable[[int], None],
) -> Tvla:
    if campaign.operation in CONTROLS or campaign.model != DEFAULT_MODEL:
        option = "--control" if campaign.operation in CONTROLS else "--model"
        raise InputError(f'{option} is for firmware; board "{target.name}" shows its own toggles')
    target.prototype(campaign.operation)
    classes = make_classes(
        target, campaign.operation, campaign.classes, campaign.seed, masks_off=campaign.masks_off
    )
    recorder = ToggleRecorder(target.simulation, classes, campaign)
    test = LiveTest(recorder, statistic)
    modules = _Modules(recorder, statistic.order)

    def transfers(traces: int) -> ToggleRecorder:
        """The bus leaks what it carries, however well the design hides its own work."""
        keys = PublicKeys(
            seed=campaign.seed, secrets=CONTROL_SECRETS, size=target.scheme.sizes["pk"]
        )
        plan = replace(campaign, operation=TRANSFER, traces=traces, function=None)
        return ToggleRecorder(target.simulation, keys, plan)

    result = test.judge(
        keep,
        after_batch,
        subject=target.subject,
        known_leak=known_leak(transfers, campaign.traces, statistic.order),
    )
    if result.verdict == "invalid" or test.coverage.varied:
        return result
    leaks = modules.leaks()
    if leaks and result.verdict != "leak":  # the other modules' toggles hide it, or cancel it
        reason = f"the whole shows no leak, but {leaks[0].function} alone does"
        status = tvla_status("leak", result.controls, result.claims_no_leak)
        result = result.model_copy(update={"verdict": "leak", "status": status, "message": reason})
    return result.model_copy(update={"functions": leaks})


class _Modules:
    """Tests each module's toggles alone, under the same noise, as if it had a probe of its own."""

    def __init__(self, recorder: ToggleRecorder, order: int) -> None:
        self._recorder, self._lock = recorder, threading.Lock()
        self._points = Points(len(recorder.samples), order)
        self._tallies = [Tally(self._points, recorder.code_bits) for _ in recorder.modules]
        recorder.on_modules = self._add

    def leaks(self) -> tuple[Leak, ...]:
        """Strongest first."""
        recorder, leaks = self._recorder, []
        resumed = range(recorder.campaign.traces - self._tallies[0].traces)
        deque(recorder.batches(resumed), maxlen=0)  # stored traces hold only the sum
        everywhere, rate = (
            np.ones(self._points.samples, bool),
            FALSE_ALARM_RATE / len(self._tallies),
        )
        for module, tally in zip(recorder.modules, self._tallies, strict=True):
            found = Comparison(tally, CLASSES, everywhere, alarm_rate=rate).contrast()
            if found.leaking.any():
                strengths = np.where(found.leaking, np.abs(found.t), 0)
                leak = Leak(
                    function=module,
                    max_t=strengths.max(),
                    leaking_samples=np.count_nonzero(found.leaking),
                    peak_sample=recorder.samples.start + int(strengths.argmax()),
                )
                leaks.append(leak)
        return tuple(sorted(leaks, key=lambda leak: -leak.max_t))

    def _add(self, number: int, traces: Codes) -> None:
        groups = self._recorder.classes.groups(range(number, number + 1))
        with self._lock:
            for tally, trace in zip(self._tallies, traces, strict=True):
                tally.add(trace[None], groups)
