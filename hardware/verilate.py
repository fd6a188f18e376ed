"""Runs Verilator, and keeps what it makes in the build cache."""

import platform
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from hopelab.firmware.cache import cached, digest
from hopelab.firmware.toolchain import ask, fingerprint, run_tool

_LIBRARY, _TREE = "model.so", "tree.xml"
_OPTIONS = (
    "--cc",
    "--flatten",
    "--prefix",
    "Vtop",
    "--x-initial",
    "unique",
    "--x-assign",
    "unique",
)
_RUNTIME = ("verilated.cpp", "verilated_threads.cpp", "verilated_dpi.cpp")
_POPCOUNT = ["-mpopcnt"] if platform.machine() == "x86_64" else []


def version() -> str:
    """Such as "Verilator 5.006"."""
    return " ".join(ask("verilator", "--version").split()[:2])


def parse(rtl: Sequence[Path], top: str, settings: Mapping[str, str]) -> str:
    """The elaborated design, as XML. Any warning is an error.

    Only here do unused and undriven signals get one, since a probed signal counts as used.
    """
    options = [*_verilator(top, settings), "-O0", "--xml-only", "--xml-output", _TREE]

    def make(folder: Path) -> None:
        run_tool([*options, "--Mdir", ".", *rtl], cwd=folder, doing=f"verilating {top}")

    key = digest(fingerprint("verilator"), top, settings, _texts(*rtl))
    return (cached("verilated", key, make) / _TREE).read_text()


def verilate(
    rtl: Sequence[Path], top: str, settings: Mapping[str, str], beside: Sequence[Path]
) -> Path:
    """A shared library of the model, whose class is Vtop, and of the C and C++ in `beside`.

    Other files there are only to be included. Any warning is an error.
    """
    options = [*_verilator(top, settings), *_OPTIONS]
    tools = [fingerprint(name) for name in ("verilator", "c++", "cc")]

    def make(folder: Path) -> None:
        root = run_tool(["verilator", "--getenv", "VERILATOR_ROOT"], doing="finding Verilator")
        include = Path(root.strip(), "include")
        compiler = ["c++", "-std=c++17", "-O1", *_POPCOUNT, "-fPIC", "-pthread"]
        compiler += ["-fno-semantic-interposition"]  # or -fPIC keeps it from inlining
        compiler += ["-isystem", str(include), "-isystem", str(include / "vltstd")]
        key = digest(tools, _texts())
        runtime = cached("verilated", key, lambda at: _runtime(compiler, include, at))
        with tempfile.TemporaryDirectory(dir=folder) as name:
            work = Path(name)
            run_tool([*options, "--Mdir", work, *rtl], doing=f"verilating {top}")
            # One unit, since each would spend most of its time in Verilator's headers.
            units = [*sorted(work.glob("*.cpp")), *(p for p in beside if p.suffix == ".cpp")]
            (work / "all.cpp").write_text("".join(f'#include "{unit}"\n' for unit in units))
            for path in (path for path in beside if path.suffix == ".c"):
                strict = ["-std=c11", "-O2", "-fPIC", "-Wall", "-Wextra", "-Werror"]
                run_tool(["cc", *strict, "-c", path], cwd=work, doing=f"compiling {path.name}")
            objects = [*work.glob("*.o"), runtime / "runtime.o"]
            folders = dict.fromkeys(f"-I{path.parent}" for path in beside)
            link = [*compiler, "-shared", "-I.", *folders, "all.cpp", "-o", str(folder / _LIBRARY)]
            run_tool([*link, *objects], cwd=work, doing=f"compiling the model of {top}")

    return cached("verilated", digest(tools, options, _texts(*rtl, *beside)), make) / _LIBRARY


def _verilator(top: str, settings: Mapping[str, str]) -> list[str]:
    parameters = (f"-G{name}={value}" for name, value in settings.items())
    return ["verilator", "-Wall", "--top-module", top, *parameters]


def _texts(*paths: Path) -> list[tuple[str, bytes]]:
    return [(path.name, path.read_bytes()) for path in (*paths, Path(__file__))]


def _runtime(compiler: Sequence[str], include: Path, folder: Path) -> None:
    source = folder / "runtime.cpp"
    source.write_text("".join(f'#include "{include / name}"\n' for name in _RUNTIME))
    run_tool([*compiler, "-c", source], cwd=folder, doing="compiling Verilator's runtime")
