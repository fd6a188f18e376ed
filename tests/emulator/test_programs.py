"""Reading ELF files, sound and broken."""

import io
import random
import subprocess
import sys

import pytest
from elftools.elf.elffile import ELFFile

from hopelab.chips import BOARDS
from hopelab.emulator import Machine, Profiler, Program
from hopelab.emulator.line_program import sequences
from hopelab.errors import InputError, LabError
from hopelab.firmware.build import build_image
from hopelab.firmware.toolchain import MATRIX
from hopelab.schemes import BUILT_IN
from support.snippets import assembled, build, echo_image


@pytest.mark.parametrize("toolchain", [MATRIX[0], MATRIX[-1]], ids=str)
def test_line_programs_give_the_rows_that_pyelftools_does(toolchain):
    elf = build_image(BOARDS["m4"], BUILT_IN["newhope"], "opt", toolchain).elf
    dwarf, count = ELFFile(io.BytesIO(elf.read_bytes())).get_dwarf_info(), 0
    for program in map(dwarf.line_program_for_CU, dwarf.iter_CUs()):
        states = [entry.state for entry in program.get_entries() if entry.state]
        theirs = [s.address if s.end_sequence else (s.address, s.file, s.line) for s in states]
        program.stream.seek(program.program_start_offset)
        code = program.stream.read(program.program_end_offset - program.program_start_offset)
        assert [x for rows, end in sequences(code, program.header) for x in (*rows, end)] == theirs
        count += len(theirs)
    assert count > 3_000


def test_functions_come_from_symbols_and_never_from_local_labels():
    body = """nop; loop: nop; bx lr; .size f, . - f; .word 0
        .global untyped; untyped: nop; inner: bx lr
        function last; nop"""
    program = Program(assembled("m0", body))
    assert [(f.name, f.size) for f in program.functions] == [("f", 6), ("untyped", 6), ("last", 4)]
    assert program.locate(program.entry("loop")) == ("f", "snippet.s", 1)
    assert program.locate(program.entry("inner")) == ("untyped", "snippet.s", 2)
    assert program.locate(program.entry("f") + 6) == ("(no function)", None, None)
    assert program.instruction(program.entry("inner")) == "bx lr"


def test_an_image_without_debug_information_still_names_functions():
    program = Program(echo_image("m0", "-g0"))
    assert program.locate(program.entry("send")) == ("send", None, None)


@pytest.mark.parametrize(
    ("flags", "name", "message"),
    [
        ((), "sucessor", "did you mean successor"),
        ((), "initialised", "is data"),
        (("-s",), "send", "stripped"),
    ],
)
def test_a_function_that_is_not_there(flags, name, message):
    with pytest.raises(InputError, match=message):
        Program(echo_image("m0", *flags)).entry(name)


def test_files_of_the_wrong_kind(tmp_path):
    image = echo_image("m0")
    cases = {
        b"": "it is empty",
        b":020000040800F2\r\n": "not an ELF file",
        image[:200]: "truncated or damaged",
        image[:16] + b"\x01" + image[17:]: "link it first",
    }
    for contents, message in cases.items():
        with pytest.raises(InputError, match=message):
            Program(contents)
    for path, message in [
        (sys.executable, "not for a little-endian Cortex-M|not an ELF"),
        (tmp_path, "Is a directory"),
        (tmp_path / "absent.elf", "No such file"),
    ]:
        with pytest.raises(InputError, match=message):
            Program.load(path)


@pytest.mark.parametrize("source", ["char big[9000];", "const char big[70000] = {1};"])
def test_an_image_that_is_too_big_says_so(source):
    program = Program(build("m0", "big.c", source + "void f(void) {}"))
    with pytest.raises(InputError, match=r"does not fit an stm32f051.*64 KB of flash.*8 KB of RAM"):
        Machine(BOARDS["m0"], program)


def damaged(image, generator):
    if generator.random() < 0.1:
        return image[: generator.randrange(len(image))]
    contents = bytearray(image)
    # The headers come first, the code at 4 KB, and the tables of sections and symbols last.
    regions = [(0, 116), (4096, 4600), (len(image) - 2000, len(image) - 4), (0, len(image) - 4)]
    for _ in range(generator.choice([1, 2, 8, 40])):
        at = generator.randrange(*generator.choice(regions))
        junk = generator.choice([b"\xff\xff\xff\xff", b"\0\0\0\0", generator.randbytes(1)])
        contents[at : at + len(junk)] = junk
    return bytes(contents)


@pytest.mark.parametrize("count", [200, pytest.param(5000, marks=pytest.mark.full)])
def test_a_damaged_file_gives_a_message_or_runs(count):
    generator = random.Random(count)
    outcomes = set()
    for _ in range(count):
        try:
            program = Program(damaged(echo_image("m4"), generator))
            machine = Machine(BOARDS["m4"], program)
            with machine.observe(Profiler(program)):
                machine.call("successor", budget=1000)
                machine.uart_write(b"?")
                machine.run(10_000)
        except LabError as error:
            outcomes.add(type(error).__name__)
    assert {"InputError", "MachineFault"} <= outcomes


def test_a_line_of_the_c_library_is_named_without_its_climb(tmp_path):
    link = ["-mthumb", "-mcpu=cortex-m4", "-nostartfiles", "-Wl,-u,memcmp,-e,memcmp", "-lc"]
    subprocess.run(["arm-none-eabi-gcc", *link, "-o", tmp_path / "libc.elf"], check=True)
    program = Program.load(tmp_path / "libc.elf")
    file = program.locate(program.entry("memcmp")).file
    if file is None:
        pytest.skip("this newlib has no debug information")
    assert file.endswith("newlib/libc/string/memcmp.c")
    assert not file.startswith("../")
