"""In the locked build, nothing that the bus sees may depend on a secret.

The check `memory` does the same to two coprocessors with different keys, and compares the answers.
"""

import random

import pytest

from hopelab.errors import FirmwareError
from hopelab.hardware.coprocessor import Simulation
from hopelab.hil.checks.coprocessor.lock import examine
from hopelab.schemes.ring_lwe.ring import from_words
from support.rtl import (
    COMMAND,
    DATA,
    DECRYPT,
    ENCRYPT,
    LOAD_SECRET_KEY,
    NAMES,
    Exchange,
    coprocessor,
    design,
    with_fault,
)
from support.tools import program

OFFSETS = range(0, 16, 2)


def begin(chip, command, data):
    chip.write(COMMAND, command)
    for word in from_words(data):
        chip.write(DATA, int(word))


def telling_scenes(built):
    program("verilator")
    return [
        finding.case for finding in examine(built, Simulation(built), random.Random(1)).findings
    ]


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=() if "p1" in n else pytest.mark.full) for n in NAMES]
)
def test_the_whole_address_map_shows_no_secret(name):
    assert telling_scenes(design(name)) == []


def test_the_evaluation_build_does_show_them():
    assert "after loading the key" in telling_scenes(design("p2-cca", evaluation=True))


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "old", "new", "scene"),
    [
        ("p1-cca", "failed && !busy", "failed", "while busy with a rejected"),
        ("p1-cpa", "delivers && (!failed || is_open) ?", "delivers ?", "after a rejected"),
        ("p1-cca", "(state == SENDING || within_ram)", "(state[1] || within_ram)", "while busy"),
        (
            "p1-cca",
            "if (reset) begin\n      state <= IDLE;",
            "if (reset) begin\n      if (state != SENDING) state <= IDLE;",
            "after a rejected",
        ),
        (  # the output has no end, so the pointer goes round to the key
            "p1-cpa",
            "if ((stores || delivers) && at_end)",
            "if (stores && at_end)",
            "after an accepted",
        ),
        (  # one bit of whatever the RAM last read
            "p1-cpa",
            "MODULUS: prdata = 16'(Q);",
            "MODULUS: prdata = 16'(Q) | 16'(ram_read_data[0] && busy) << 15;",
            "while busy",
        ),
        (
            "p1-cpa",
            "has_secret_key <= loads_secret_key && stores && at_end;",
            "has_secret_key <= has_secret_key || (stores && at_end);",
            "partly replaced",
        ),
        (
            "p1-cca",
            "if (CCA || loads_secret_key) has",
            "if (loads_secret_key) has",
            "decryption after loading a public key",
        ),
    ],
)
def test_a_hole_in_the_lock_is_found(tmp_path, name, old, new, scene):
    found = telling_scenes(with_fault(design(name), tmp_path, "rlwe_apb_port.sv", old, new))
    assert any(scene in case for case in found)


def test_a_read_that_begins_while_it_is_busy_gets_nothing():
    built = design("p1-cpa")
    e = Exchange(built)
    with coprocessor(built) as chip:
        chip.load_secret_key(e.sk)
        cycles = chip.decrypt(e.ct).cycles
        for wait, expected in ((cycles - 1, 0), (cycles, from_words(e.message)[0])):
            begin(chip, DECRYPT, e.ct)
            chip.idle(wait)
            assert chip.read(DATA) == expected


def test_a_key_that_was_partly_replaced_is_no_key():
    """Or whoever holds the bus could find it a word at a time."""
    built = design("p1-cca")
    e, other = Exchange(built, 1), Exchange(built, 2)
    with coprocessor(built) as chip:
        for replace in (
            lambda: begin(chip, LOAD_SECRET_KEY, e.sk[:2]),
            lambda: begin(chip, LOAD_SECRET_KEY, e.sk[:-2]),
            lambda: chip.load_public_key(other.pk),
            chip.reset,
        ):
            chip.load_secret_key(e.sk)
            replace()
            with pytest.raises(FirmwareError, match="has no key"):
                chip.decrypt(e.ct)
            errors, cycles = chip.bus_errors, chip.busy_cycles
            chip.write(COMMAND, DECRYPT)
            assert (chip.bus_errors, chip.busy_cycles) == (errors + 1, cycles)


def test_random_traffic_shows_no_secret():
    built = design("p1-cca")
    public = Exchange(built)

    def shown(secret):
        draw, seen = random.Random(8), []
        with coprocessor(built, secret) as chip:
            for _ in range(30):
                chip.load_secret_key(Exchange(built, secret).sk[: public.p.poly_bytes] + public.pk)
                for _ in range(6):
                    chip.write(COMMAND, draw.choice([DECRYPT, ENCRYPT]))
                    for _ in range(draw.choice([1, 31, 32, 543, 544, 545])):
                        chip.write(DATA, draw.randrange(public.p.q))
                    chip.idle(draw.choice([0, draw.randrange(40_000), 40_000]))
                    seen += [chip.read(draw.choice([DATA, *OFFSETS])) for _ in range(60)]
                chip.reset()
        return seen

    first = shown(1)
    assert first == shown(2)
    assert len(set(first)) > 100  # it did see ciphertexts
