"""The compilers, their flags for each platform, and running them."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, get_args

from hopelab.chips import CORES, Platform
from hopelab.errors import BenchError, FirmwareError

Compiler = Literal["gcc", "clang"]
Optimisation = Literal["-O0", "-Os", "-O2", "-O3", "-Ofast"]

CROSS = "arm-none-eabi-"
_FLOAT_FLAGS = {False: ("-mfloat-abi=soft",), True: ("-mfloat-abi=hard", "-mfpu=fpv4-sp-d16")}
COMMON_FLAGS = ("-g", "-gdwarf-4", "-ffunction-sections", "-fdata-sections")
TOOL_TIMEOUT_S = 600
LONGEST_MESSAGE_LINES = 40


class CompileError(FirmwareError):
    """The compiler or the linker refused the code. The message has its words."""


@dataclass(frozen=True)
class Toolchain:
    compiler: Compiler = "gcc"
    optimisation: Optimisation = "-O2"
    soft_float: bool = False  # leave the FPU alone, even if the core has one

    def __str__(self) -> str:
        return f"{self.compiler} {self.optimisation}" + ", soft float" * self.soft_float

    def cpu_flags(self, platform: Platform) -> tuple[str, ...]:
        if platform == "host":
            return ()
        core = CORES[platform]
        floats = _FLOAT_FLAGS[core.fpu and not self.soft_float]
        return (f"-mcpu={core.cpu.lower()}", "-mthumb", *floats)

    def program(self, platform: Platform) -> str:
        return gnu_tool("gcc", platform) if self.compiler == "gcc" else "clang"

    def command(self, platform: Platform) -> tuple[str, ...]:
        """The compiler, and the flags that choose the platform."""
        if self.compiler == "gcc" or platform == "host":
            return (self.program(platform), *self.cpu_flags(platform))
        # clang borrows GCC's C library and linker, so it must agree with them on enums.
        target = ("--target=arm-none-eabi", "-fshort-enums", "-isystem", _newlib_headers())
        return ("clang", *target, *self.cpu_flags(platform))

    def version(self, platform: Platform) -> str:
        """Such as "arm-none-eabi-gcc 12.2.1"."""
        program = self.program(platform)
        flag = "-dumpfullversion" if self.compiler == "gcc" else "-dumpversion"
        return f"{program} {ask(program, flag)}"


MATRIX = tuple(Toolchain(c, o) for c in get_args(Compiler) for o in get_args(Optimisation))


def gnu_tool(name: str, platform: Platform) -> str:
    return name if platform == "host" else CROSS + name


def fingerprint(program: str) -> tuple[str, int, int]:
    """Changes when the program is replaced, even by another build of the same version."""
    path = Path(_find(program)).resolve()
    status = path.stat()
    return str(path), status.st_size, status.st_mtime_ns


def run_tool(command: Sequence[str | Path], *, cwd: Path | None = None, doing: str) -> str:
    """Returns what the tool printed. Raises CompileError, with the tool's words, if it fails."""
    # PWD decides the folder that GCC records; the locale keeps its messages the same everywhere.
    environment = os.environ | {"LC_ALL": "C"} | ({"PWD": str(cwd)} if cwd else {})
    try:
        done = subprocess.run(
            [_find(str(command[0])), *command[1:]],
            cwd=cwd,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TOOL_TIMEOUT_S,
        )
    except subprocess.TimeoutExpired:
        raise BenchError(f"{doing} took more than {TOOL_TIMEOUT_S} s") from None
    if done.returncode == 0:
        return done.stdout
    lines = done.stderr.splitlines()
    words = "\n  ".join(lines[:LONGEST_MESSAGE_LINES])
    if len(lines) > LONGEST_MESSAGE_LINES:
        words += f"\n  ... and {len(lines) - LONGEST_MESSAGE_LINES} more lines"
    machine_at_fault = done.returncode < 0 or "No space left on device" in done.stderr
    raise (BenchError if machine_at_fault else CompileError)(f"{doing} failed:\n  {words}")


@cache
def _find(program: str) -> str:
    if found := shutil.which(program):
        return found
    package = "gcc-arm-none-eabi libnewlib-arm-none-eabi" if program.startswith(CROSS) else program
    raise BenchError(
        f"{program} is not on the PATH\n  on Debian or Ubuntu: sudo apt install {package}"
    )


@cache
def ask(program: str, flag: str) -> str:
    return run_tool([program, flag], doing=f"{program} {flag}").strip()


@cache
def _newlib_headers() -> str:
    command = [CROSS + "gcc", "-M", "-x", "c", "-include", "newlib.h", os.devnull]
    rule = run_tool(command, doing="looking for newlib's headers").replace("\\ ", "\0").split()
    header = next(word for word in rule if word.endswith("/newlib.h"))
    return str(Path(header.replace("\0", " ")).parent)
