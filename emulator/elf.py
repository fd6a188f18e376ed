"""Reads what the emulator needs out of an ELF file: memory contents, symbols and source lines."""

import io
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from hopelab.emulator.line_program import sequences
from hopelab.errors import InputError

# A C library's sources are named from deep in the folder where it was built, which says nothing.
_CLIMB = re.compile(r"^(\.\./){4,}")
# Where DWARF 4 and 5 keep it.
_RETURN_ADDRESS = {
    "DW_TAG_GNU_call_site": "DW_AT_low_pc",
    "DW_TAG_call_site": "DW_AT_call_return_pc",
}


@dataclass(frozen=True)
class Segment:
    """A stretch of memory. Start-up code copies `data` to `address` and zeroes the rest."""

    name: str
    load_address: int
    address: int
    data: bytes
    size: int


class ElfSymbol(NamedTuple):
    name: str
    address: int
    size: int
    kind: str  # "function", "object" or "label"
    is_global: bool
    code_end: int | None  # of its section, if that holds code
    file: str | None  # the name of its source, without folders; a global has none


class LineRow(NamedTuple):
    address: int
    file: str | None  # None where a sequence of rows ends
    line: int


def _open(contents: bytes) -> Any:
    return ELFFile(io.BytesIO(contents))


def read_image(contents: bytes, name: str) -> tuple[list[Segment], list[ElfSymbol]]:
    if not contents.startswith(b"\x7fELF"):
        found = (
            "give the linker's output, not a source, .bin or .hex" if contents else "it is empty"
        )
        raise InputError(f"{name} is not an ELF file: {found}")
    try:
        elf = _open(contents)
        _check_kind(elf, name)
        return list(_segments(elf, contents)), list(_symbols(elf))
    except InputError:
        raise
    except Exception as error:  # pyelftools lets errors of many types out of a damaged file
        raise InputError(f"{name} is truncated or damaged: {error}") from error


def _check_kind(elf: Any, name: str) -> None:
    if elf["e_machine"] != "EM_ARM" or elf.elfclass != 32 or not elf.little_endian:
        raise InputError(
            f"{name} is built for {elf.elfclass}-bit {elf.get_machine_arch()}, "
            "not for a little-endian Cortex-M"
        )
    if elf["e_type"] != "ET_EXEC":
        raise InputError(
            f"{name} is not a linked executable (it is {elf['e_type']}); link it first"
        )


def _slice(contents: bytes, offset: int, size: int) -> bytes:
    if size and offset + size > len(contents):
        raise ValueError(f"it needs {offset + size:,} bytes and has {len(contents):,}")
    return contents[offset : offset + size]


def _segments(elf: Any, contents: bytes) -> Iterator[Segment]:
    """By section where there are any, since a linker may put the ELF header in a segment."""
    loads = list(elf.iter_segments("PT_LOAD"))
    sections = [s for s in elf.iter_sections() if s["sh_flags"] & SH_FLAGS.SHF_ALLOC]
    if not sections:
        for load in loads:
            data = _slice(contents, load["p_offset"], load["p_filesz"])
            size = max(load["p_memsz"], len(data))
            yield Segment("segment", load["p_paddr"], load["p_vaddr"], data, size)
    for section in sections:
        address, offset, size = section["sh_addr"], section["sh_offset"], section["sh_size"]
        data = b"" if section["sh_type"] == "SHT_NOBITS" else _slice(contents, offset, size)
        holders = (s for s in loads if 0 <= offset - s["p_offset"] < s["p_filesz"])
        holder = next(holders, None) if data else None
        stored_at = holder["p_paddr"] + offset - holder["p_offset"] if holder else address
        if size:
            yield Segment(section.name, stored_at, address, data, size)


def _symbols(elf: Any) -> Iterator[ElfSymbol]:
    kinds = {"STT_FUNC": "function", "STT_OBJECT": "object", "STT_NOTYPE": "label"}
    code_ends = {
        index: section["sh_addr"] + section["sh_size"]
        for index, section in enumerate(elf.iter_sections())
        if section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR
    }
    for table in elf.iter_sections("SHT_SYMTAB"):
        file = None
        for symbol in table.iter_symbols():
            is_global = symbol["st_info"]["bind"] != "STB_LOCAL"
            if symbol["st_info"]["type"] == "STT_FILE":
                file = posixpath.basename(symbol.name)
            kind = kinds.get(symbol["st_info"]["type"])
            is_mapping = symbol.name.startswith("$")
            if kind and symbol.name and not is_mapping and symbol["st_shndx"] != "SHN_UNDEF":
                yield ElfSymbol(
                    symbol.name,
                    symbol["st_value"] & ~1 if kind == "function" else symbol["st_value"],
                    symbol["st_size"],
                    kind,
                    is_global,
                    code_ends.get(symbol["st_shndx"]),
                    None if is_global else file,
                )


def read_lines(contents: bytes) -> list[LineRow]:
    """Sorted by address. Empty if the debug information is absent or damaged."""
    try:
        dwarf = _open(contents).get_dwarf_info(follow_links=False)
        rows = [row for unit in dwarf.iter_CUs() for row in _unit_lines(dwarf, unit)]
    except Exception:  # as above; a fault is still worth reporting without its line
        return []
    return sorted(rows, key=lambda row: (row.address, row.file is not None))


class CompiledCalls:
    """The calls that the compiler made, by return address. Assembly, inline or not, has none."""

    def __init__(self, contents: bytes) -> None:
        self._dwarf = _open(contents).get_dwarf_info(follow_links=False)
        self._ranges = self._dwarf.get_aranges()
        self._by_unit: dict[int, set[int]] = {}  # a unit is slow to read, and few are asked for

    def __contains__(self, return_address: int) -> bool:
        unit = self._ranges.cu_offset_at_addr(return_address - 1) if self._ranges else None
        if unit is None:
            return False
        if unit not in self._by_unit:
            self._by_unit[unit] = {
                entry.attributes[_RETURN_ADDRESS[entry.tag]].value
                for entry in self._dwarf.get_CU_at(unit).iter_DIEs()
                if _RETURN_ADDRESS.get(entry.tag) in entry.attributes
            }
        return return_address in self._by_unit[unit]


def _unit_lines(dwarf: Any, unit: Any) -> Iterator[LineRow]:
    program = dwarf.line_program_for_CU(unit)
    if program is None:
        return
    # Before DWARF 5, files count from 1 and folder 0 is the one compiled in.
    unnamed = [] if program["version"] >= 5 else [b""]
    folders = [b"", *list(program["include_directory"])[1 - len(unnamed) :]]
    paths = unnamed + [posixpath.join(folders[f.dir_index], f.name) for f in program["file_entry"]]
    files = [_CLIMB.sub("", posixpath.normpath(path.decode(errors="replace"))) for path in paths]
    program.stream.seek(program.program_start_offset)
    code = program.stream.read(program.program_end_offset - program.program_start_offset)
    for sequence, end in sequences(code, program.header):
        for at, file, line in sequence:
            if at < end:
                yield LineRow(at, files[file], line % 2**32)  # damage can make it negative
        yield LineRow(end, None, 0)
