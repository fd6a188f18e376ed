"""The way over the wire, which real scopes take, against the snapshot that virtual ones take."""

import numpy as np
import pytest

from hopelab.api import Bench, BenchError, Campaign, FirmwareError, run_campaign
from hopelab.capture.scope import NoTrigger, Scope
from hopelab.hil.acquisition.scopes.recorder import ScopeRecorder
from hopelab.hil.acquisition.virtual import VirtualRecorder
from hopelab.schemes import BUILT_IN


class WiredScope(Scope):
    """All that a new kind of scope needs. It watches a virtual board, with the campaign's noise."""

    name = description = "wired"
    most_cycles = 10**9

    def __init__(self, target, campaign, fault=lambda reads, codes: codes):
        self._virtual = VirtualRecorder.on_board(target, campaign).new_scope()
        self._machine, self._fault, self._reads = target.machine, fault, 0
        self.clock_hz = target.image.facts.clock_hz

    def arm(self, window):
        self._window = window

    def read(self, *, timeout_s):
        assert self._machine.run_to_trigger(True)
        self._virtual.probe.clear()
        with self._machine.observe(self._virtual.probe, triggered=True):
            assert self._machine.run_to_trigger(False)
        codes = self._virtual.codes(self._reads)[self._window.start : self._window.stop]
        self._reads += 1
        return self._fault(self._reads, codes)

    def is_clipped(self, codes):
        return False


def open_target(board="m4", scheme="newhope", impl="opt"):
    return Bench.default().open(board, BUILT_IN[scheme], impl)


def both_ways(board, scheme, campaign, most_cycles=None):
    """Each way has a board of its own, with another session and another history."""
    fast, slow = open_target(board, scheme), open_target(board, scheme)
    scope = WiredScope(slow, campaign)
    scope.most_cycles = most_cycles or scope.most_cycles
    recorders = VirtualRecorder.on_board(fast, campaign), ScopeRecorder(slow, scope, campaign)
    from_snapshot, over_wire = (list(recorder.batches(range(6))) for recorder in recorders)
    assert not any(batch.varied for batch in over_wire)
    return [np.vstack([batch.traces for batch in way]) for way in (from_snapshot, over_wire)]


@pytest.mark.parametrize("model", ["hamming-weight", "hamming-distance"])
@pytest.mark.parametrize(
    "board, scheme, operation",
    [
        *(("m4", "newhope", operation) for operation in ("keypair", "encaps", "decaps")),
        *(
            pytest.param("m0", "newhope", op, marks=pytest.mark.full)
            for op in ("keypair", "encaps")
        ),
        ("m0", "newhope", "decaps"),
        ("m4-paper", "newhope", "decaps"),
        ("m4", "newhope512cca", "decaps"),
        ("m0", "newhope", "masked"),
    ],
)
def test_the_snapshot_equals_the_wire(board, scheme, operation, model):
    fast, slow = both_ways(board, scheme, Campaign(operation, 16, seed=1, model=model))
    assert np.array_equal(fast, slow)
    assert len(np.unique(fast, axis=0)) == 6


def test_windows_join_up():
    campaign = Campaign("decaps", 16, seed=2, noise=0)
    assert np.array_equal(*both_ways("m4", "newhope", campaign, most_cycles=24_400))


def miss_or_cut_some(reads, codes):
    if reads % 7 == 0:
        raise NoTrigger("missed")
    return codes[:-1] if reads % 11 == 0 else codes


def campaign_with(fault, operation="decaps", target=None):
    target, campaign = target or open_target(), Campaign(operation, 64, seed=3)
    return run_campaign(target, campaign, scope=WiredScope(target, campaign, fault))


def test_missed_and_short_traces_are_taken_again():
    result = campaign_with(miss_or_cut_some)
    assert (result.verdict, result.traces) == ("leak", 64)


def test_a_scope_that_always_fails_is_a_bench_failure():
    with pytest.raises(BenchError, match="in 5 attempts"):
        campaign_with(lambda reads, codes: codes[:-1])


def test_a_probe_that_is_not_connected_is_never_a_pass():
    assert campaign_with(lambda reads, codes: codes * 0).verdict == "invalid"


def test_a_wrong_output_stops_the_campaign():
    target = open_target()
    shared_secret = target.machine.program.symbol("lab_small").address

    def corrupt(reads, codes):
        target.machine.write(shared_secret, b"?!")
        return codes

    with pytest.raises(FirmwareError, match="got decaps wrong in a trial"):
        campaign_with(corrupt, target=target)
    campaign = Campaign("decaps", 64, seed=3)
    recorder = ScopeRecorder(target, WiredScope(target, campaign, corrupt), campaign)
    with pytest.raises(FirmwareError, match="got decaps wrong in trace 0"):
        next(recorder.batches(range(64)))


def test_a_real_generator_cannot_be_held_fixed():
    result = campaign_with(lambda reads, codes: codes, "encaps", open_target(impl="rng"))
    assert result.status == "not-measured"


def test_a_masked_key_goes_over_the_wire_in_its_shares():
    target = open_target(scheme="newhope512cpa", impl="masked")
    campaign = Campaign("decaps", 16, seed=1)
    recorder = ScopeRecorder(target, WiredScope(target, campaign), campaign)
    (batch,) = recorder.batches(range(4))
    assert (len(batch.traces), batch.varied, recorder.rejected) == (4, {}, {})
