"""Runs a DWARF line program (DWARF 5, section 6.2.5) for its addresses, files and lines alone.

pyelftools does this too, but copies its whole state for each row, and so takes a second an image.
"""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

Row = tuple[int, int, int]  # the address, the file's number and the line

_EXTENDED, _COPY, _ADVANCE_PC, _ADVANCE_LINE, _SET_FILE = range(5)
_CONST_ADD_PC, _FIXED_ADVANCE_PC = 8, 9
_END_SEQUENCE, _SET_ADDRESS = 1, 2
_MOST_NUMBER_BYTES = 19  # 128 bits; a longer number is damage, and takes quadratic time


def _leb128(code: Iterator[int], *, signed: bool = False) -> int:
    value = shift = 0
    for byte in islice(code, _MOST_NUMBER_BYTES):
        value, shift = value | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            return value - (1 << shift) if signed and byte & 0x40 else value
    raise ValueError("a number in a line program does not end")


def sequences(program: bytes, header: Mapping[str, Any]) -> Iterator[tuple[list[Row], int]]:
    """The rows of each run of instructions, and the address at which it ends."""
    step, first_special = header["minimum_instruction_length"], header["opcode_base"]
    line_base, line_range = header["line_base"], header["line_range"]
    operand_counts = header["standard_opcode_lengths"]
    code, rows = iter(program), list[Row]()
    address, file, line = 0, 1, 1
    for opcode in code:
        if opcode >= first_special:
            steps, lines = divmod(opcode - first_special, line_range)
            address, line = address + steps * step, line + line_base + lines
            rows.append((address, file, line))
        elif opcode == _EXTENDED:
            extended, *operand = islice(code, _leb128(code))
            if extended == _END_SEQUENCE:
                yield rows, address
                address, file, line, rows = 0, 1, 1, []
            elif extended == _SET_ADDRESS:
                address = int.from_bytes(operand, "little")
        elif opcode == _COPY:
            rows.append((address, file, line))
        elif opcode == _ADVANCE_PC:
            address += _leb128(code) * step
        elif opcode == _ADVANCE_LINE:
            line += _leb128(code, signed=True)
        elif opcode == _SET_FILE:
            file = _leb128(code)
        elif opcode == _CONST_ADD_PC:
            address += (255 - first_special) // line_range * step
        elif opcode == _FIXED_ADVANCE_PC:
            address += int.from_bytes(islice(code, 2), "little")
        else:
            for _ in range(operand_counts[opcode - 1]):
                _leb128(code)
