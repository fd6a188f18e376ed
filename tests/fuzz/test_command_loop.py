"""Fuzzes the frame parser and the command loop, under AddressSanitizer and UBSan."""

import struct
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from hopelab.firmware.build import FIRMWARE_DIR, make_recipe
from hopelab.firmware.folders import find_scheme
from hopelab.firmware.link import controls_in
from hopelab.firmware.objects import compile_units
from hopelab.firmware.toolchain import Toolchain
from support.libfuzzer import run_fuzzer
from support.planted import planted
from support.shared import REPOSITORY

SANITIZERS = ("-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all")
SCHEMES = {"kem": "newhope512cca", "signature": REPOSITORY / "examples/toy-wots"}


def build_fuzzer(kind, sources=FIRMWARE_DIR):
    recipe = make_recipe(None, find_scheme(SCHEMES[kind]), None, Toolchain("clang"), sources)

    def sanitized(units, *flags):
        return compile_units([replace(u, command=(*u.command, *flags)) for u in units])

    # The cryptography is not what is being explored, and is much faster without coverage.
    objects = sanitized(recipe.scheme_units(), "-fsanitize=address")
    controls = compile_units(recipe.control_units())
    lab = [u for u in recipe.lab_units(controls_in(controls)) if not u.name.startswith("host/")]
    lab += [u for u in recipe.service_units() if u.name.endswith("/services.c")]
    objects += controls + sanitized(lab, *SANITIZERS)
    harness = Path(__file__).with_name("command_loop.c")
    flags = ("-g", "-O1", "-Wall", "-Wextra", "-Werror", *SANITIZERS, f"-I{sources / 'common'}")
    subprocess.run(["clang", *flags, harness, *objects, "-o", "fuzzer"], check=True)


def fuzz(*options):
    """Starts from short sessions that use each command."""

    def record(command, arguments=b""):
        return bytes(("vwinsudocx".index(command), len(arguments))) + arguments

    corpus = Path("corpus")
    corpus.mkdir()
    opening = record("n", bytes(8)) + record("s", bytes(40))
    for code in range(5):
        run = record("o", struct.pack("<8xIBBH16x", 1, code, 0, 1))
        chunks = [record("u", bytes((code % 4, 0, 0, 0)) + bytes(64)), record("d", bytes(5))]
        (corpus / str(code)).write_bytes(opening + run.join(chunks) + record("x"))
    return run_fuzzer("./fuzzer", "corpus", "-seed=1", "-max_len=2048", "-detect_leaks=0", *options)


@pytest.mark.parametrize("kind", SCHEMES)
@pytest.mark.parametrize(
    "length", ["-runs=5000", pytest.param("-max_total_time=300", marks=pytest.mark.full)]
)
def test_no_input_breaks_the_command_loop(kind, length):
    build_fuzzer(kind)
    done = fuzz(length)
    assert done.returncode == 0, done.stderr[-4000:]
    print(*done.stderr.splitlines()[-3:], sep="\n")


def test_the_fuzzer_finds_a_planted_overflow(tmp_path):
    fault = ("common/lab/frame.c", "size < sizeof buffer", "size < sizeof buffer + 1")
    build_fuzzer("kem", planted(tmp_path, fault))
    done = fuzz("-runs=200000")
    assert done.returncode != 0
    assert "receive_until_zero" in done.stderr or "frame.c" in done.stderr
