"""Debug information may be damaged. That may cost a report its lines, and nothing more."""

import io
import random

import pytest
from elftools.elf.elffile import ELFFile

from hopelab.emulator import Program
from hopelab.emulator.line_program import sequences
from hopelab.hil.subjects.places import place_of
from support.snippets import assembled

HEADER = {"minimum_instruction_length": 2, "opcode_base": 13, "line_base": -5, "line_range": 14}
HEADER |= {"standard_opcode_lengths": [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1]}


def test_a_number_without_end_is_refused_at_once():
    with pytest.raises(ValueError, match="number"):
        list(sequences(b"\x02" + b"\xff" * 100 + b"\0", HEADER))


def test_every_instruction_keeps_a_place_whatever_is_damaged():
    elf, generator = assembled("m0", "nop\n" * 12), random.Random(0)
    section = ELFFile(io.BytesIO(elf)).get_section_by_name(".debug_line")
    for _ in range(100):
        damaged = bytearray(elf)
        at = section["sh_offset"] + generator.randrange(section["sh_size"])
        damaged[at] = generator.randrange(256)
        program = Program(bytes(damaged))
        for offset in range(0, 24, 2):
            assert place_of(program, program.entry("f") + offset).function == "f"
