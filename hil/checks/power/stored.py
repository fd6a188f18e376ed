"""The verdict on stored traces."""

import hashlib
import time
from pathlib import Path

import numpy as np

from hopelab.analysis.assessment import Assessment, Conclusion, checkpoints
from hopelab.analysis.contrast import CLASSES, HALVES_OF_CLASS_1, SHUFFLED_LABELS, Mask
from hopelab.analysis.groups import Groups, early_and_late, in_blocks, labels_of, split
from hopelab.analysis.moments import MAX_TRACES
from hopelab.analysis.ranking import SourceMap
from hopelab.analysis.soundness.faults import DEAD, JITTER, Inspection, named
from hopelab.analysis.soundness.repeats import find_copies
from hopelab.analysis.soundness.survey import Survey
from hopelab.capture.files import file_errors
from hopelab.capture.formats import open_traces
from hopelab.capture.labels import label_field, read_labels
from hopelab.capture.traceset import GROUPS, LABELS
from hopelab.errors import InputError
from hopelab.hil.checks.power.metadata import PCS, TESTED_UNTIL, CampaignMetadata
from hopelab.hil.checks.power.record import NULL_CONTROL, tvla_record
from hopelab.hil.checks.power.statistic import Statistic
from hopelab.hil.checks.power.stored_reader import Alignment, Reader
from hopelab.hil.secrets.classes import CONTROLS
from hopelab.results.records import Conditions, Subject, Tvla
from hopelab.results.requests import TvlaRequest

__all__ = ["Alignment", "assess_stored", "fault_of_capture"]

_IMPORTED = Conditions(origin=None, board="imported")
_SUGGESTED_PATTERN = 1000  # samples
_WIRES_MAY_LEAK = (
    "single wires may leak, and only a campaign can test them; repeat its command, with the "
    "options given here"
)
_LIVE_JITTER_REMEDY = "check the trigger, and that the board runs on the scope's clock"


def assess_stored(
    path: Path,
    statistic: Statistic,
    *,
    classes: str | None = None,
    alignment: Alignment | None = None,
    seed: int = 0,
    centred: bool = False,
    array: str | None = None,
    transpose: bool = False,
) -> Tvla:
    """`seed` splits the traces into the two sets, unless their campaign has done so.

    `centred` says that the mean trace was subtracted, so that the traces need show no program.
    `array` and `transpose` are those of `open_traces`.
    """
    began = time.monotonic()
    # Values that overflow need no warning: they make the verdict invalid.
    with (
        open_traces(path, array=array, transpose=transpose) as traces,
        np.errstate(over="ignore", invalid="ignore"),
    ):
        about = CampaignMetadata.parse(traces.about, path)
        as_dealt = about is not None and classes in (None, about.campaign.classes)
        groups = (
            traces.fields[GROUPS][: traces.count]
            if as_dealt
            else split(read_labels(traces, classes), seed)
        )
        reader = Reader(traces, statistic, alignment, about.samples[0] if about else 0)
        notes = [*traces.notes, *(about.notes if about else ()), *reader.notes]
        if not about and classes is None and (field := label_field(traces)) != LABELS:
            notes.append(f'the classes are the two values of "{field}"')
        if not about:
            notes.append("these traces have no known leak as a control: the set-up may be blind")
        if centred:
            notes.append("the traces are said to be centred, so no program was looked for in them")
        notes += _digest_notes(path)

        # The virtual scope has none of the faults of a capture.
        survey = (
            None
            if about and about.places and not about.approximate
            else Survey(traces.count, len(reader.context))
        )
        used, repeats = np.ones(traces.count, np.bool_), ""
        assessment = _tally(reader, statistic, groups, used, survey)
        if survey and (copies := find_copies(survey, labels_of(groups))).any():
            used, repeats = ~copies, _repeats(copies)
            groups = groups[used] if as_dealt else split(labels_of(groups)[used], seed)
            assessment = _tally(reader, statistic, groups, used)

        controls = [about.known_leak] if about else []
        if in_blocks(labels := labels_of(groups)):
            notes.append("the classes come in blocks, so a drift during capture can mimic a leak")
            halves = _tally(reader, statistic, split(early_and_late(labels), seed), used)
            drift = [halves.control("early against late traces", CLASSES, should_leak=False)]
        else:
            drift = []
        null = (NULL_CONTROL, HALVES_OF_CLASS_1) if as_dealt else ("shuffled", SHUFFLED_LABELS)
        finding, gap = (about.finding, about.gap) if about else ("", "")

        def conclude(tested: Assessment, fault: str = "") -> Conclusion:
            every = [*controls, tested.control(*null, should_leak=False), *drift]
            return tested.conclude(every, statistic.effect, finding, gap or fault)

        conclusion = conclude(assessment, repeats)
        if about and about.wires_may_leak and conclusion.verdict == "none-detected":
            conclusion = conclude(assessment, _WIRES_MAY_LEAK)
        if survey and not gap and conclusion.verdict != "leak":
            fault = Inspection(survey, reader.batches, reader.tested, reader.context.start).fault(
                needs_program=not (centred or about), jitter_remedy=_jitter_remedy(reader)
            )
            # Empty traces repeat too, and that name for them says more.
            if fault and (not repeats or fault.startswith(DEAD)):
                conclusion = conclude(assessment, fault)
            if fault and conclusion.verdict == "invalid":
                notes.append(fault)
            if alignment and fault.startswith(JITTER) and reader.align_finely():
                # Resampling adds noise of its own, so it may show a leak but never clear one.
                finer = conclude(_tally(reader, statistic, groups, used))
                if finer.verdict == "leak":
                    conclusion = finer
                    notes.append("the traces were resampled, to align them within a sample")
        if repeats and repeats not in conclusion.reason:
            notes.append(repeats)

    options = statistic.options() | reader.options
    options.update(array=array, transpose=transpose)
    repeat = TvlaRequest(
        stored=path, classes=classes, seed=seed or None, centred=centred, **options
    )
    campaign = about.campaign if about else None
    name = path.absolute().name[-200:]
    return tvla_record(
        conclusion,
        _source_map(reader, about, path),
        reader.samples.start,
        claims_no_leak=about.claims_no_leak if about else True,
        subject=about.subject
        if about
        else Subject(scheme=name, impl="traces", conditions=_IMPORTED),
        variant=name if about else "",
        operation=campaign.operation if campaign and campaign.operation not in CONTROLS else None,
        function=campaign.function if campaign else None,
        classes=campaign.label if campaign and as_dealt else (classes or "labels")[-200:],
        method=about.method if about and as_dealt else "",
        seed=campaign.seed if campaign and as_dealt else seed,
        notes=tuple(notes),
        reproduce=repeat.command_line(),
        seconds=time.monotonic() - began,
    )


def fault_of_capture(path: Path) -> str:
    """What bars a clean verdict on the traces that a real scope has just given, if anything."""
    with open_traces(path) as traces:
        reader, survey = Reader(traces, Statistic(), None, 0), Survey(traces.count, traces.samples)
        for batch in reader.batches():
            survey.add(batch)
        about = CampaignMetadata.parse(traces.about, path)
        inspection = Inspection(
            survey, reader.batches, first_sample=about.samples[0] if about else 0
        )
        # The campaign's known leak has shown that the probe sees a program.
        fault = inspection.fault(needs_program=False, jitter_remedy=_LIVE_JITTER_REMEDY)
        return _repeats(find_copies(survey, read_labels(traces, None))) or fault


def _digest_notes(path: Path) -> list[str]:
    """Ties a report to its traces, where one file holds them all."""
    if path.is_dir() or path.suffix.lower() in (".cwp", ".cfg"):
        return []
    with file_errors("read", path), path.open("rb") as file:
        return [f"SHA-256 of the file: {hashlib.file_digest(file, 'sha256').hexdigest()}"]


def _tally(
    reader: Reader,
    statistic: Statistic,
    groups: Groups,
    used: Mask,
    survey: Survey | None = None,
) -> Assessment:
    """`groups` has an entry for each trace that is `used`. `survey` is shown every trace."""
    assessment = Assessment(statistic.points(len(reader.samples)))
    tally, until = assessment.tally, reader.per_sample(TESTED_UNTIL)
    if until is None:
        until = np.full(len(reader.samples), MAX_TRACES)
    row = 0
    for stop in np.flatnonzero(used)[np.subtract(checkpoints(len(groups)), 1)] + 1:
        for batch in reader.batches(row, int(stop)):
            if survey:
                survey.add(batch)
            wanted = used[row : (row := row + len(batch))]
            chosen = batch[:, reader.tested] if wanted.all() else batch[wanted, reader.tested]
            tally.add(chosen, groups[tally.traces : tally.traces + len(chosen)])
        assessment.observe(until >= stop)
    return assessment


def _repeats(copies: Mask) -> str:
    if not len(rows := np.flatnonzero(copies)):
        return ""
    return (
        f"traces repeat: {len(rows):,} of {len(copies):,} are copies of earlier ones, as from a "
        "stuck or empty capture or a part that is listed twice, and only the first of each was "
        f"tested; capture again, or remove {named(rows)}"
    )


def _jitter_remedy(reader: Reader) -> str:
    if reader.is_aligned:
        return (
            "--align did not cure it, so choose a clearer pattern, raise --max-shift, or capture "
            "again with the scope on the board's clock"
        )
    pattern = reader.available[:_SUGGESTED_PATTERN]
    return f"align them on a clear pattern, as with --align {pattern.start}:{pattern.stop}"


def _source_map(reader: Reader, about: CampaignMetadata | None, path: Path) -> SourceMap | None:
    pcs = reader.per_sample(PCS)
    if not about or pcs is None:
        return None
    if unknown := set(np.unique(pcs).tolist()) - about.places.keys():
        raise InputError(f"the trace set {path} is damaged: it has no place for {min(unknown):#x}")
    return SourceMap(pcs, about.places, about.approximate)
