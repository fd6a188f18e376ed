"""Power TVLA of a harness's function."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from hopelab.analysis.contrast import CLASSES
from hopelab.analysis.groups import seeded_bytes
from hopelab.hil.acquisition.cluster import Cluster
from hopelab.hil.acquisition.settings import Campaign
from hopelab.hil.acquisition.virtual import VirtualRecorder
from hopelab.hil.checks.power.live import CONTROL_TRACES, LiveTest
from hopelab.hil.checks.power.statistic import Statistic
from hopelab.hil.secrets.arguments import ArgumentClasses
from hopelab.hil.subjects.harnessed import Harnessed
from hopelab.results.records import Control, Tvla

_CANDIDATES = 5
_PILOT_SHARE = 8  # each candidate gets one in so many of the campaign's traces
_MOST_PILOT_TRACES = 16_384
_AVERAGE_HEX = "the secret that hex gives does not show even with no masks; give another, or none"


def harness_campaign(
    harnessed: Harnessed,
    campaign: Campaign,
    statistic: Statistic,
    keep: Path | None,
    cluster: Cluster | None,
    on_progress: Callable[[int], None],
) -> Tvla:
    classes = harnessed.classes(campaign.seed, campaign.function)
    recorder = _recorder(harnessed, classes, campaign)  # a wrong option shows before the pilots
    statistic.choose(recorder.samples)
    known_leak = _known_leak(harnessed, classes, campaign)
    if classes.gap and not known_leak.leaked:  # the verdict will name only the control
        classes = replace(classes, notes=(classes.gap,))
    elif not known_leak.leaked and (zeros := _without_hex(classes)) != classes:
        known_leak = _known_leak(harnessed, zeros, campaign)
        classes = replace(classes, gap=_AVERAGE_HEX)
    gap = classes.gap or harnessed.why_outputs_are_wrong(classes)
    classes = replace(classes, gap=gap, masks_off=campaign.masks_off)
    classes = _with_fixed_secret(harnessed, classes, campaign, statistic, cluster)
    recorder = _recorder(harnessed, classes, campaign)
    harness = harnessed.harness
    is_shared = any(each.shares > 1 for each in harness.buffers("secret").values())
    return LiveTest(recorder, statistic, cluster).judge(
        keep,
        on_progress,
        subject=harnessed.subject,
        known_leak=known_leak,
        claims_no_leak=is_shared and not campaign.masks_off,
        marks=seeded_bytes(8, harness.model_dump(exclude={"elf"}), classes.candidate).hex(),
    )


def _recorder(
    harnessed: Harnessed, classes: ArgumentClasses, campaign: Campaign
) -> VirtualRecorder:
    recorder = VirtualRecorder(harnessed.call, classes, campaign)
    recorder.reopen = partial(_recorder, replace(harnessed), classes, campaign)  # less its machine
    return recorder


def _known_leak(harnessed: Harnessed, classes: ArgumentClasses, campaign: Campaign) -> Control:
    """The function itself, given its secrets with no masks. It gets more traces if it must."""
    unshared = replace(classes, unshared=True)
    for traces in sorted({CONTROL_TRACES, max(CONTROL_TRACES, campaign.traces)}):
        plan = replace(campaign, traces=traces, function=None)
        test = _acquired(_recorder(harnessed, unshared, plan), Statistic(), None)
        control = test.assessment.control("secrets with no masks", CLASSES, should_leak=True)
        if control.leaked or test.coverage.finding:
            return control.model_copy(update={"leaked": True})
    return control


def _without_hex(classes: ArgumentClasses) -> ArgumentClasses:
    arguments = tuple(
        each.model_copy(update={"hex": None}) if each.role == "secret" else each
        for each in classes.harness.arguments
    )
    return replace(classes, harness=classes.harness.model_copy(update={"arguments": arguments}))


def _with_fixed_secret(
    harnessed: Harnessed,
    classes: ArgumentClasses,
    campaign: Campaign,
    statistic: Statistic,
    cluster: Cluster | None,
) -> ArgumentClasses:
    """A fixed secret hides a leak if it gives the leaking value an average weight.

    So noiseless pilots try several, and the one that shows most is tested. Pilots share no trace
    with the campaign, so they add no false alarms.
    """
    if all(each.hex is not None for each in harnessed.harness.buffers("secret").values()):
        return classes
    traces = max(CONTROL_TRACES, min(_MOST_PILOT_TRACES, campaign.traces // _PILOT_SHARE))
    pilot = replace(campaign, traces=traces, noise=0)
    strengths = []
    for candidate in range(_CANDIDATES):
        tried = replace(classes, candidate=candidate, first_number=campaign.traces)
        test = _acquired(_recorder(harnessed, tried, pilot), statistic, cluster)
        found = test.assessment.control("pilot", CLASSES, should_leak=True)
        strengths.append((found.max_t or 0) if found.leaked else 0)
    best = strengths.index(max(strengths))
    which = f"drawn from the seed, the most telling of {_CANDIDATES}" if best else "all zeros"
    return replace(classes, candidate=best, notes=(*classes.notes, f"the fixed secret is {which}"))


def _acquired(recorder: VirtualRecorder, statistic: Statistic, cluster: Cluster | None) -> LiveTest:
    test = LiveTest(recorder, statistic, cluster)
    test.acquire(lambda traces: None)
    return test
