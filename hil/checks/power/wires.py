"""Tests the terms of the pipeline model apart, on a campaign's own first traces.

A sample sums many wires, and a fixed secret of average weight leaves that sum unmoved. On one wire
its bit is 0 or 1, and never the half that the random class averages, so no secret hides there.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hopelab.analysis.contrast import Mask
from hopelab.analysis.groups import RANDOM_KEY, ROUND_TRACES, labels_of, schedule
from hopelab.analysis.moments import Estimate, Floats
from hopelab.analysis.welch import FALSE_ALARM_RATE, sidak_threshold, welch_t
from hopelab.emulator.wires import NO_PC, TERMS, WIRES_A_BUNDLE, WireProbe
from hopelab.hil.acquisition.recorder import FirmwareRecorder

ALARM_RATE = 1e-9  # the most that a campaign with no leak fails the test of single wires

_MOST_BUNDLES = 2**21  # at once; each takes about 100 bytes
_FEWEST_TRACES = 640  # show a wire that follows a secret bit, among a billion wires
_USUAL_TRACES = 2048
_MOST_TRACES = 2**15 - 1  # the counts have 16 bits
_FOR_RANDOM_KEYS = 4  # times the traces, since only half of them have the secret
_AMPLE_CYCLES = 2**22  # short code gets more traces than the fewest, up to this much work
_FIRST_LOOK = 32  # traces
_EXPLAINING_CYCLES = 2**29  # a weak leak gets more than the usual traces, up to this much work
_START_CYCLES = 4000  # what starting a trace costs, as work
_MUST_EXPLAIN = 8  # samples


class LeakingTerm(NamedTuple):
    term: str
    sample: int  # the first of its instruction
    earlier_pc: int | None


def screen_wires(recorder: FirmwareRecorder, tested: Mask, *, thorough: bool) -> list[LeakingTerm]:
    """The terms with a wire that is busier in one class than in the other, strongest first.

    If it is `thorough`, it may take more traces than the campaign did, and short code gets enough
    to show one biased bit. A trace with a random key has the other class's ciphertext, so what is
    public cancels here as it does in t.

    With n traces, half of each class, the difference of a wire's two counts reaches d with a
    probability under 2 exp(-2 d^2 / n), whatever the wire's distribution (Hoeffding).
    """
    work = max(len(recorder.reference), sum(map(len, recorder.classes.usual.values())))
    ample = max(_FEWEST_TRACES, _AMPLE_CYCLES // work)
    ample = ample if thorough else min(ample, _USUAL_TRACES)
    scale = _FOR_RANDOM_KEYS if (recorder.classes.groups(range(2)) & RANDOM_KEY).any() else 1
    allowed = max(recorder.campaign.traces, scale * _FEWEST_TRACES * thorough)
    traces = min(scale * ample, allowed, _MOST_TRACES) // ROUND_TRACES * ROUND_TRACES
    left = np.zeros(len(recorder.reference), np.bool_)
    left[recorder.samples.start : recorder.samples.stop] = tested
    cycles, found = int(left.sum()), list[tuple[float, LeakingTerm]]()
    left, known_limit = _suspects(recorder, traces, left) or (left, None)
    while left.any():
        probe = _first_run(recorder, left)
        bundles = probe.bundles()
        share = left[: probe.complete].sum() / cycles
        left[: probe.complete] = False
        if not len(bundles):
            break
        counts = np.zeros(len(bundles) * WIRES_A_BUNDLE, np.int16)
        for label in _runs(recorder, probe, range(traces)):
            probe.count(counts, 1 if label else -1)
        limit = known_limit or _limit(traces, len(counts) / share)
        strengths = np.abs(counts, out=counts).reshape(-1, WIRES_A_BUNDLE).max(axis=1)
        found += _past(limit, strengths.astype(np.float64), bundles)
    return _strongest_first(found)


def explain(recorder: FirmwareRecorder, samples: Sequence[int]) -> list[LeakingTerm]:
    """The terms whose level differs between the classes, in the instructions behind `samples`.

    They come in the order of `samples`. It takes more traces until the first few are explained.
    """
    chosen = np.zeros(len(recorder.reference), np.bool_)
    chosen[list(samples)] = True
    probe = _first_run(recorder, chosen)
    bundles, pcs = probe.bundles(), recorder.reference.pcs
    if not len(bundles):
        return []
    sums = np.zeros((2, 3, len(bundles)))  # by class, of each power of the level
    usual, as_usual = probe.weights(), np.zeros((2, len(bundles)))
    affordable = _EXPLAINING_CYCLES // (len(pcs) + _START_CYCLES)
    done, most = 0, min(max(_USUAL_TRACES, affordable), recorder.campaign.traces)
    while True:
        numbers = range(done, done := min(most, max(_FIRST_LOOK, 2 * done)))
        for label in _runs(recorder, probe, numbers):
            weights = probe.weights()
            sums[label] += weights ** np.arange(3)[:, None]
            as_usual[label] += weights == usual
        limit = sidak_threshold(len(bundles), FALSE_ALARM_RATE, done // 2)
        strengths = np.abs(welch_t(*map(_estimate, sums)))
        # An unmasked value of average weight has no t, but it varies in the random class alone.
        strengths[(as_usual[0] == sums[0, 0]) & (as_usual[1] < sums[1, 0] / 2)] += 2 * limit
        found = _strongest_first(_past(limit, strengths, bundles))
        explained = {pcs[term.sample] for term in found}
        if done == most or explained >= {pcs[sample] for sample in samples[:_MUST_EXPLAIN]}:
            instructions = [pcs[sample] for sample in samples]
            return sorted(found, key=lambda term: instructions.index(pcs[term.sample]))


def _limit(traces: int, wires: float) -> float:
    return math.sqrt(traces / 2 * math.log(2 * wires / ALARM_RATE))


def _suspects(recorder: FirmwareRecorder, traces: int, chosen: Mask) -> tuple[Mask, float] | None:
    """The same test in lock step, far faster, says which instructions pass which limit."""
    if not (lock_step := recorder.lock_step()):
        return None
    labels = _labels(recorder, range(traces))
    inputs = recorder.classes.inputs(range(traces), labels)
    if not (found := lock_step.wire_differences(inputs, labels, chosen)):
        return None
    bundles, differences = found
    limit = _limit(traces, bundles * WIRES_A_BUNDLE)
    return differences > limit, limit


def _labels(recorder: FirmwareRecorder, numbers: range) -> list[int]:
    groups = schedule(recorder.campaign.seed, numbers.start, numbers.stop)
    labels: list[int] = labels_of(groups).tolist()
    return labels


def _first_run(recorder: FirmwareRecorder, chosen: Mask) -> WireProbe:
    probe = WireProbe(recorder.campaign.model, chosen, _MOST_BUNDLES)
    recorder.subject.load(recorder.classes.usual)
    recorder.subject.run(probe, recorder.campaign.function)
    return probe


def _runs(recorder: FirmwareRecorder, probe: WireProbe, numbers: range) -> Iterator[int]:
    """Shows the probe each of these traces, and yields its class."""
    for start in range(0, len(numbers), recorder.batch_traces):
        batch = numbers[start : start + recorder.batch_traces]
        labels = _labels(recorder, batch)
        for label, inputs in zip(labels, recorder.classes.inputs(batch, labels), strict=True):
            probe.rewind()
            recorder.subject.load(inputs)
            recorder.subject.run(probe, recorder.campaign.function)
            yield label


def _estimate(sums: Floats) -> Estimate:
    counts, total, squares = sums
    count = int(counts[0])
    return Estimate(count, total / count, (count * squares - total**2) / (count * (count - 1)))


def _past(
    limit: float, strengths: Floats, bundles: NDArray[np.void]
) -> list[tuple[float, LeakingTerm]]:
    past = strengths > limit
    return [
        (strength, LeakingTerm(TERMS[term], cycle, None if earlier == NO_PC else earlier))
        for strength, (cycle, earlier, term) in zip(
            strengths[past].tolist(), bundles[past].tolist(), strict=True
        )
    ]


def _strongest_first(found: list[tuple[float, LeakingTerm]]) -> list[LeakingTerm]:
    return [term for _, term in sorted(found, key=lambda pair: -pair[0])]
