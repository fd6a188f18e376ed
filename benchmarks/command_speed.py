"""Wall time of every command on a small and a large input, and of the API's calls on a board.

    python benchmarks/command_speed.py [night.json]

Each command runs once in a new process, after its images have been built. `night.json` is an
exported nightly run, the large input of the commands that read results. `flash` and `serve` are
left out: one needs a board, and dashboard_speed.py times the other.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from stored_speed import write

from hopelab import api
from hopelab.chips import BOARDS
from hopelab.firmware.build import build_image

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
SMALL, LARGE = "--board m4 --scheme newhope512cpa", "--board m0-16k --scheme rlwe-p7-cca"
CAMPAIGN = "tvla --board m4 --operation decaps --seed 1 --traces"
COMMANDS = [
    ("--help", "doctor"),
    (f"build {SMALL}", f"build {LARGE}"),
    (f"call --operation keypair {SMALL}", f"call --operation keypair {LARGE}"),
    (f"kat {SMALL}", f"kat {LARGE}"),
    (f"interop {SMALL} --rounds 3", "interop --board m4 --scheme newhope --rounds 1000"),
    (f"benchmark {SMALL}", f"benchmark {LARGE}"),
    (f"ct {SMALL} --compiler gcc --level O2", f"ct {LARGE}"),
    (f"run {SMALL} --impl opt", f"run {LARGE} --impl opt"),
    (f"{CAMPAIGN} 100", f"{CAMPAIGN} 100000"),
    ("ct --harness repaired.toml", "ct --harness repaired.toml --samples 100000"),
    ("tvla --harness repaired.toml", "tvla --harness repaired.toml --traces 1000000"),
    ("tvla --from small.npz", "tvla --from large.npz"),
    ("traces import small.npz small.zarr", "traces import large.npz large.zarr"),
    ("traces export small.zarr small.trs", "traces export large.zarr large.trs"),
    (
        "emulate small.elf --board m4 --call lab_keypair",
        "emulate large.elf --board m0-16k --call lab_keypair --profile",
    ),
    ("polymul --n 16 --bits 13 --ring full", "polymul --n 821 --bits 12 --ring cyclic"),
]
ON_RESULTS = [
    "import {0}.json",
    "baseline accept --reason timed --file {0}.baseline",
    "compare --baseline {0}.baseline",
    *(f"export -o {{0}}-out.{suffix}" for suffix in ("json", "xml", "md", "html")),
    "prune --curves-older-than 0",
]


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def hopelab(command: str) -> None:
    line = [sys.executable, "-m", "hopelab", *shlex.split(command)]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    if done.returncode == 2:  # bad input would be quick for no merit
        sys.exit(f"hopelab {command}\n{done.stderr}")


def show(command: str) -> None:
    print(f"{seconds_of(lambda: hopelab(command)):7.2f} s  hopelab {command}", flush=True)


def prepare(night: Path | None) -> None:
    shutil.copytree(EXAMPLES / "masked-and", ".", dirs_exist_ok=True)
    link = "arm-none-eabi-gcc -mcpu=cortex-m0 -g -nostdlib -Ttext=0x08000000 -e 0 masked_and.S"
    subprocess.run([*link.split(), "-o", "masked_and.elf"], check=True)
    write(Path("small.npz"), 200, 500)
    write(Path("large.npz"), 50_000, 4_000)
    for name, options in (("small", SMALL), ("large", LARGE)):
        _, board, _, scheme = options.split()
        shutil.copy(build_image(BOARDS[board], api.find_scheme(scheme)).elf, f"{name}.elf")
        hopelab(f"ct {options} --only tracking")
        hopelab(f"kat {options}")
    hopelab(f"benchmark {SMALL}")
    hopelab("export -o small.json")
    if night:
        shutil.copy(night, "large.json")


def time_the_api(board: str, name: str) -> None:
    bench, scheme = api.Bench.load(), api.find_scheme(name)
    opening = min(seconds_of(lambda: bench.open(board, scheme).close()) for _ in range(2))
    with bench.open(board, scheme) as target:
        each = seconds_of(lambda: [target.run("keypair") for _ in range(100)]) / 100
    print(f"{name} on {board}: bench.open {1e3 * opening:.0f} ms, keypair {1e3 * each:.1f} ms")


def main() -> None:
    night = Path(sys.argv[1]).resolve() if sys.argv[1:] else None
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        prepare(night)
        for pair in COMMANDS:
            for command in pair:
                show(command)
        for command in ON_RESULTS:
            for size in ("small", "large") if night else ("small",):
                show(f"{command.format(size)} --data {size}")
        time_the_api("m4", "newhope512cpa")
        time_the_api("m0-16k", "newhope1024cca")


if __name__ == "__main__":
    main()
