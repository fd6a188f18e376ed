"""The real interop check, through a night of faults."""

import zlib
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest

from hopelab.hil.checks.interop import check_interop
from hopelab.hil.plan import SUITES
from hopelab.hil.wire import frames, link, session
from hopelab.schemes import BUILT_IN
from support.bad_night import BOARD_FAULTS, BYTE_FAULTS, Night
from support.planted import planted

NEWHOPE = BUILT_IN["newhope"]


def soak(night, exchanges, rounds=25):
    """Repeats the check until so many exchanges have been judged or one has failed."""
    results, done = [], 0
    while done < exchanges and not failures(results):
        with night.lab() as lab:
            results += check_interop(lab, night.endpoints, replace(SUITES["quick"], rounds=rounds))
        done = sum(result.rounds for result in results if result.kind == "interop")
        assert len(results) < 20 + 2 * exchanges / rounds, results[-1].message
    return results


def failures(results):
    return [result.message for result in results if result.status == "failed"]


@pytest.mark.parametrize("exchanges", [200, pytest.param(10_000, marks=pytest.mark.full)])
def test_no_wrong_result_no_false_blame_and_no_hang(monkeypatch, exchanges):
    night = Night(monkeypatch, seed=2016, scheme=NEWHOPE)
    results = soak(night, exchanges)
    statuses = Counter(result.status for result in results)
    print(statuses, night.injected, f"{night.time.now:.0f} simulated seconds")
    assert failures(results) == []
    assert set(statuses) <= {"passed", "bench-failure"}
    assert statuses["bench-failure"] <= 1 + statuses["passed"] // 20
    assert set(night.injected) == {*BYTE_FAULTS, *BOARD_FAULTS}


def test_the_soak_fails_a_host_that_checks_no_crc(monkeypatch):
    class AnyCrc(int):
        def __eq__(self, other):
            return True

        def __ne__(self, other):
            return False

    real_crc8 = frames.crc8
    monkeypatch.setattr(frames, "crc8", lambda data: AnyCrc(real_crc8(data)))
    monkeypatch.setattr(
        link.Link,
        "_own_reply",
        lambda self, frame: (
            link.Reply(frame.payload[1], frame.payload[2:-4])
            if frame and frame.command == link.REPLY and frame.payload[0] == self._tag
            else None
        ),
    )
    monkeypatch.setattr(session, "zlib", SimpleNamespace(crc32=lambda d: AnyCrc(zlib.crc32(d))))
    assert failures(soak(Night(monkeypatch, seed=1, scheme=NEWHOPE), 200))


def test_the_soak_fails_a_host_that_gives_the_same_seed_after_a_reset(monkeypatch):
    night = Night(monkeypatch, seed=2, scheme=NEWHOPE, models=["m0"])
    night.board_faults["reset"] = 3e-3
    real = session.secrets.token_bytes
    stale = SimpleNamespace(token_bytes=lambda size: bytes(size) if size == 32 else real(size))
    monkeypatch.setattr(session, "secrets", stale)
    assert "came twice" in failures(soak(night, 200))[0]


def test_wrong_cryptography_is_still_blamed_through_the_faults(monkeypatch, tmp_path):
    sources = planted(tmp_path, ("common/sponge.c", "0x80", "0x40"))
    night = Night(monkeypatch, seed=3, scheme=NEWHOPE, models=["m0"], sources=sources)
    assert failures(soak(night, 3, rounds=3))
