import os
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from hopelab.emulator import Program
from hopelab.firmware.folders import find_scheme
from hopelab.hil.acquisition.scopes import recorder
from hopelab.hil.bench import Bench
from hopelab.hil.checks.power import campaign, live


@pytest.fixture
def wire_up(monkeypatch):
    """Plugs in a fake scope with a blank virtual CW308 target, and writes bench.toml for it."""
    from support.fake_scopes import FAKES
    from support.fake_usb import plug_in

    for module in (campaign, live):
        monkeypatch.setattr(module, "CONTROL_TRACES", 64)

    def wire_up(model, scope="", board="", core="f4", flasher="chipwhisperer"):
        clock = "source_hz = 7500000\nclock_hz = 7500000" if model == "nano" else ""
        Path("bench.toml").write_text(
            f'[scopes.cw]\nmodel = "{model}"\n{scope}\n'
            f'[boards.target]\nmodel = "cw308-stm32{core}"\nscope = "cw"\nport = "scope"\n'
            f'flasher = "{flasher}"\n{clock}\n{board}\n'
        )
        bench = Bench.load()
        facts = bench.board("target").facts
        # Only a stream, which another thread reads, takes any time to come.
        streams = bench.scopes["cw"].streams_at(facts.clock_hz)
        monkeypatch.setattr(recorder, "TRIGGER_WAIT_S", 30 if streams else 0.02)
        # A serial number of its own keeps parallel tests off one lock.
        fake = FAKES[model](facts, f"5020{os.getpid()}")
        plug_in(monkeypatch, fake)
        return fake

    return wire_up


@pytest.fixture
def connect(wire_up):
    """As `wire_up`, and then opens the board. Its image is put in by hand, which is quicker."""
    with ExitStack() as held:

        def connect(model, scheme="newhope", trigger_at=None, flasher="none", **tables):
            fake, bench = wire_up(model, flasher=flasher, **tables), Bench.load()
            if flasher == "none":
                image = bench.build("target", find_scheme(scheme), trigger_at=trigger_at)
                fake.board.machine.load(Program.load(image.elf))
            target = bench.open("target", find_scheme(scheme), trigger_at=trigger_at)
            held.enter_context(target)
            return SimpleNamespace(fake=fake, target=target, scope=target.board.scope)

        yield connect
