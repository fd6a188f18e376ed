"""The emulator's native core under libFuzzer, AddressSanitizer and UndefinedBehaviorSanitizer."""

import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

import hopelab.emulator
from hopelab.chips import BOARDS, CORES
from hopelab.emulator.board import flat_facts
from support.libfuzzer import run_fuzzer
from support.tools import program

NATIVE = Path(hopelab.emulator.__file__).resolve().with_name("native")
HARNESS = Path(__file__).with_name("emulator_fuzzer.cpp")
# The harness calls none of these, and most compile an interpreter of their own.
NOT_LINKED = {
    "python",
    "lanes",
    "dataflow",
    "secrets",
    "sanitiser",
    "wire_probe.cpp",
    "access_log.cpp",
}


def write_boards(path):
    by_family = {facts.chip.family.name: facts for facts in BOARDS.values()}
    boards = [
        replace(facts, chip=replace(facts.chip, core=core))
        for facts in by_family.values()
        for core in CORES.values()
    ]
    lines = [f"boards {len(boards)}"]
    for number, facts in enumerate(boards):
        lines += [f"boards.{number}{name} {text}" for name, text in flat_facts(facts).items()]
    path.write_text("\n".join(lines))


def fuzz(folder, optimisation, *limits):
    write_boards(folder / "boards.txt")
    core = [
        path
        for path in sorted(NATIVE.rglob("*.cpp"))
        if NOT_LINKED.isdisjoint(path.relative_to(NATIVE).parts)
    ]
    sanitizers = ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
    options = ["-std=c++17", optimisation, "-g1", f"-I{NATIVE}"]
    options += ["-D_GLIBCXX_ASSERTIONS", "-DHOPELAB_SANITIZED"]
    fuzzer = folder / "fuzzer"
    subprocess.run(
        [program("clang++"), *options, *sanitizers, HARNESS, *core, "-o", fuzzer], check=True
    )
    done = run_fuzzer(fuzzer, "-max_len=640", "-len_control=0", "-timeout=20", *limits, cwd=folder)
    assert done.returncode == 0, done.stderr[-6000:]
    assert "DONE" in done.stderr


@pytest.mark.full
def test_ten_minutes_of_fuzzing_find_nothing(tmp_path):
    fuzz(tmp_path, "-O1", "-max_total_time=600")


def test_a_seeded_slice_of_fuzzing_finds_nothing(tmp_path):
    fuzz(tmp_path, "-O0", "-seed=1", "-runs=10000")
