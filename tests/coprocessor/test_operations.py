"""Whole operations of the locked build, through the C driver."""

import pytest

from hopelab.errors import FirmwareError, InputError
from hopelab.schemes.ring_lwe import ring
from support.rtl import MODULUS, NAMES, PARAMETERS, Exchange, coprocessor, design, with_fault
from support.shared import REPOSITORY
from support.tools import program

QUICK = ("p1-cpa", "p1-cca", "p4-cca")
each_scheme = pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in QUICK else pytest.mark.full) for name in NAMES]
)


def changed(data, at, word):
    return data[: 2 * at] + word.to_bytes(2, "little") + data[2 * at + 2 :]


@each_scheme
def test_it_agrees_with_the_model_in_the_cycles_that_the_manual_gives(name):
    built, cycles = design(name), set()
    for seed in range(1, 4):
        e = Exchange(built, seed)
        with coprocessor(built, seed) as chip:
            chip.load_public_key(e.pk)
            sent = chip.encrypt(e.message, e.coins)
            chip.load_secret_key(e.sk)
            received = chip.decrypt(e.ct)
            again = chip.encrypt(e.message, e.coins)
            assert (chip.read(PARAMETERS) & 0xFF, chip.read(MODULUS)) == (e.p.k, e.p.q)
        assert (sent[:2], received[:2], again) == ((e.ct, False), (e.message, False), sent)
        cycles.add((sent.cycles, received.cycles))
    ((encrypt, decrypt),) = cycles
    manual = (REPOSITORY / "docs/coprocessor.md").read_text()
    (row,) = [line for line in manual.splitlines() if line.startswith(f"| `rlwe-{name}` |")]
    assert [cell.split()[0] for cell in row.split("|")[2:4]] == [f"{encrypt:,}", f"{decrypt:,}"]


@each_scheme
def test_a_word_out_of_range_gives_zeros_in_the_same_cycles(name):
    built = design(name)
    e = Exchange(built)
    with coprocessor(built) as chip:
        for at in (0, e.p.n - 1, e.p.n, 2 * e.p.n - 1):
            for word in (e.p.q, 0xFFFF):
                assert chip.load_public_key(changed(e.pk, at, word)).rejected
                refused = chip.encrypt(e.message, e.coins)
                assert not chip.load_public_key(changed(e.pk, at, e.p.q - 1)).rejected
                sent = chip.encrypt(e.message, e.coins)
                assert (refused, sent.rejected) == ((bytes(len(e.ct)), True, sent.cycles), False)

                chip.load_secret_key(e.sk)
                refused, received = chip.decrypt(changed(e.ct, at, word)), chip.decrypt(e.ct)
                assert refused == (bytes(len(e.message)), True, received.cycles)
                assert received.output == e.message


def accepted_changes(built, *, everywhere=False):
    """Any plain change to a polynomial garbles v, and the hashes alone would then reject it."""
    e, n = Exchange(built), built.parameters.n
    words = ring.from_words(e.ct)
    h = 2 * n + n // 16
    ends = (
        2 * n,
        h - 1,
        h,
        min(h + 19, len(words) - 1),
        min(h + 20, len(words) - 1),
        len(words) - 1,
    )
    changes = {"c1 + 1": e.plus(1, 0), "c2 + 1": e.plus(0, 1)}
    for at in range(n) if everywhere else (0, n - 1):
        changes[f"entry {at}"] = e.changed_silently(at)
    for at in range(2 * n, len(words)) if everywhere else ends:
        changes[f"word {at}"] = changed(e.ct, at, int(words[at]) ^ 1)
    with coprocessor(built) as chip:
        chip.load_secret_key(e.sk)
        rejection = bytes(len(e.message)), True, chip.decrypt(e.ct).cycles
        return [name for name, ct in changes.items() if chip.decrypt(ct) != rejection]


@pytest.mark.parametrize("name", QUICK[1:])
def test_cca_rejects_a_change_at_each_end_of_each_part(name):
    assert accepted_changes(design(name)) == []


@pytest.mark.full
@pytest.mark.parametrize("name", ["p1-cca", "p2-cca", "p7-cca"])
def test_cca_rejects_a_change_to_any_word(name):
    assert accepted_changes(design(name), everywhere=True) == []


@pytest.mark.full
@pytest.mark.parametrize(
    ("file", "old", "new", "accepted"),
    [
        (
            "ring",
            "has_previous && compares;",
            "has_previous && compares && !draining;",
            "entry 255",
        ),
        ("program", "step == 24 || ", "", "c1 + 1"),
        ("program", " || step == 26", "", "c2 + 1"),
    ],
)
def test_that_notices_a_comparison_with_a_gap(tmp_path, file, old, new, accepted):
    built = with_fault(design("p1-cca"), tmp_path, f"rlwe_{file}.sv", old, new)
    assert accepted_changes(built) == [accepted]


def test_a_missing_key_and_a_wrong_length_are_named():
    built = design("p1-cpa")
    e = Exchange(built)
    with coprocessor(built) as chip:
        with pytest.raises(FirmwareError, match="has no key"):
            chip.decrypt(e.ct)
        with pytest.raises(InputError, match="the public key must have 1,024 bytes, not 512"):
            chip.load_public_key(e.sk)


def test_the_manuals_example(capsys):
    program("verilator")
    manual = (REPOSITORY / "docs/coprocessor.md").read_text()
    exec(manual.split("```python")[1].split("```")[0], {})
    assert capsys.readouterr().out.endswith(" b'thirty-two bytes of a message ..'\n")
