"""What secret tracking says about a campaign's fixed class. Noise has no part in it."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from hopelab.analysis.contrast import Mask
from hopelab.emulator import Program
from hopelab.emulator.power import leakage_model
from hopelab.emulator.program import NO_FUNCTION
from hopelab.emulator.secrets import Hazard, Origin, SecretTracker
from hopelab.hil.acquisition.recorder import FirmwareRecorder, Recorder
from hopelab.hil.acquisition.reference import Pcs
from hopelab.hil.acquisition.settings import Campaign
from hopelab.hil.secrets.classes import Inputs
from hopelab.hil.subjects.places import place_of
from hopelab.hil.subjects.subject import SubjectUnderTest

# A function saves and restores its caller's registers with these. Whether one of those holds a
# secret changes with any edit of the caller.
_SAVED = r"\b(r[4-8]|sb|sl|fp|lr|pc|d[89]|d1\d|s1[6-9]|s[23]\d)\b"
_SAVING = re.compile(
    rf"v?(push|pop).*{_SAVED}|str\S* {_SAVED}.*\[sp, #-.*!$|ldr\S* {_SAVED}.*\[sp\], "
)
# ARMv6-M cannot push r8 to r11, so they go through any low register, or lr.
_SAVING_IN_ARMV6M = re.compile(r"push|pop|mov ((r[0-7]|lr), (r8|sb|sl|fp)$|(r8|sb|sl|fp), )")


class Exposure(NamedTuple):
    # Which of the recorder's samples depend on public data alone. None with a real scope, whose
    # samples map to cycles only roughly.
    public: Mask | None
    by_function: dict[str, int] | None  # as `exposed` in a Tvla record
    bystanders: tuple[str, ...]  # likewise
    steered: set[str]  # the functions in which a secret or a share decides a branch or a time


def tracked_trace(subject: SubjectUnderTest, campaign: Campaign, inputs: Inputs) -> SecretTracker:
    """Has recorded the cycles that a trace of these inputs holds."""
    subject.load(inputs)
    tracker = subject.tracker()
    function = subject.program.entry(campaign.function) if campaign.function else None
    model = leakage_model(campaign.model)
    tracker.record_cycles(function, transitions=model.shows_transitions, latches=model.latches)
    subject.run(tracker)
    return tracker


def steered_functions(program: Program, tracker: SecretTracker, pcs: Pcs) -> set[str]:
    """Where a secret decided a branch, or the time of an instruction, among these."""
    seen = (s for s in tracker.sightings if s.hazard != Hazard.ADDRESS and s.origin != Origin.MASK)
    steered = np.array([each.site.pc for each in seen], np.uint32)
    return {place_of(program, pc).function for pc in steered[np.isin(steered, pcs)].tolist()}


def track_exposure(recorder: Recorder) -> Exposure:
    """Only firmware can be tracked."""
    if not isinstance(recorder, FirmwareRecorder):
        return Exposure(None, None, (), set())
    subject, samples = recorder.subject, recorder.samples
    tracker = tracked_trace(subject, recorder.campaign, recorder.classes.usual)

    def function_at(pc: int) -> str:
        holder = subject.program.function_at(pc)
        # The suffix of a compiler's copy, as in "ntt.constprop.0", comes and goes with edits.
        return holder.name.partition(".")[0] if holder else NO_FUNCTION

    saving = _SAVING if subject.machine.facts.chip.core.armv7m else _SAVING_IN_ARMV6M
    handling = tracker.exposed()
    exposed: Counter[str] = Counter()
    for pc, loaded in handling.items():
        function = function_at(pc)
        if function in exposed or loaded or not saving.match(subject.program.instruction(pc)):
            exposed[function] += loaded
    bystanders = set(map(function_at, (*tracker.inherited(), *handling)))
    bystanders -= {*exposed, *map(function_at, tracker.masked())}
    public = ~tracker.secret_cycles()[samples.start : samples.stop] if recorder.is_exact else None
    pcs = recorder.reference.pcs[samples.start : samples.stop]
    steered = steered_functions(subject.program, tracker, pcs)
    return Exposure(public, dict(sorted(exposed.items())), tuple(sorted(bystanders)), steered)
