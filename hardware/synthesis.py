"""The coprocessor's area, from Yosys, and its longest path, from OpenSTA, in an open cell library.

Both are of one netlist, with no wires, clock tree or clock gates: each enable costs a multiplexer.
"""

import re
import shutil
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from hopelab.errors import BenchError
from hopelab.firmware.cache import cached, digest
from hopelab.firmware.toolchain import CompileError, ask, fingerprint, run_tool
from hopelab.hardware.design import RAM, TOP, Design

# Oklahoma State University's cells for a 180 nm process.
CELL_LIBRARY = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")
_NAND2_AREA = 24
_TOOLS = ("yosys", "sta")
# What is left to a RAM macro and to the bus: allowances, not a data sheet's figures.
INPUT_DELAY_NS, OUTPUT_DELAY_NS = 2, 1
_PERIOD_NS = 100

_SYNTHESIS = """\
read_verilog -sv -defer {sources}
hierarchy -top {top} {settings}
blackbox *{ram}*
synth -noabc
dfflibmap -liberty {cells}
abc -liberty {cells} -constr loads.txt -D 10000
opt_clean -purge
tee -q -o area.txt stat -liberty {cells}
flatten
expose -evert t:*{ram}*
splitnets
opt_clean -purge
rename -enumerate
write_verilog -noattr -noexpr -simple-lhs netlist.v
"""
_LOADS = "set_driving_cell BUFX2\nset_load 0.02\n"  # at each module's ports, in pF
_TIMING = """\
read_liberty {cells}
read_verilog netlist.v
link_design {top}
create_clock -period {period} pclk
set_input_delay -clock pclk {input} [delete_from_list [all_inputs] [get_ports pclk]]
set_output_delay -clock pclk {output} [delete_from_list [all_outputs] [get_ports ram.clk]]
report_checks -digits 2 -fields fanout
"""


@dataclass(frozen=True)
class Netlist:
    gate_equivalents: dict[str, float]  # by module, with all its instances; without the RAM
    longest_path_ns: float

    @property
    def area(self) -> float:
        return sum(self.gate_equivalents.values())


def why_not() -> str | None:
    """What keeps this computer from synthesising, if anything."""
    if CELL_LIBRARY.is_file() and all(map(shutil.which, _TOOLS)):
        return None
    return (
        "the coprocessor's area needs Yosys, OpenSTA and a cell library\n"
        "  on Debian or Ubuntu: sudo apt install yosys opensta qflow-tech-osu018"
    )


def flow() -> str:
    """Areas compare exactly only within one flow."""
    return f"{' '.join(ask('yosys', '-V').split()[:2])} with {CELL_LIBRARY.stem}"


def synthesise(design: Design) -> Netlist:
    """Any warning from Yosys is an error."""
    if reason := why_not():
        raise BenchError(reason)
    settings = " ".join(f"-chparam {name} {value}" for name, value in design.settings.items())
    names = {"top": TOP, "ram": RAM, "cells": CELL_LIBRARY}
    delays = {"period": _PERIOD_NS, "input": INPUT_DELAY_NS, "output": OUTPUT_DELAY_NS}
    files = {path.name: path.read_text("utf-8", "replace") for path in design.sources}
    files["synthesis.ys"] = _SYNTHESIS.format(sources=" ".join(files), settings=settings, **names)
    files |= {"loads.txt": _LOADS, "timing.tcl": _TIMING.format(**names, **delays)}

    def make(folder: Path) -> None:
        for name, text in files.items():
            (folder / name).write_text(text, "utf-8")
        run_tool(["yosys", "-q", "-e", ".", "synthesis.ys"], cwd=folder, doing="synthesis")
        timing = run_tool(["sta", "-exit", "timing.tcl"], cwd=folder, doing="timing analysis")
        (folder / "timing.txt").write_text(timing)

    tools = [fingerprint(name) for name in _TOOLS]
    folder = cached("synthesised", digest(tools, files), make)
    report, timing = ((folder / name).read_text() for name in ("area.txt", "timing.txt"))
    (slack,) = re.findall(r"(-?[\d.]+) +slack", timing)
    return Netlist(_gate_equivalents(report), _PERIOD_NS - float(slack))


def _gate_equivalents(report: str) -> dict[str, float]:
    """Yosys has a section for each module, with its own cells' area and its instances."""
    sections = dict(re.findall(r"=== (\S+) ===(.*?)(?====|\Z)", report, re.S))
    totals: dict[str, float] = defaultdict(float)

    def add(module: str, instances: int) -> None:
        name = module.split("\\")[1] if module.startswith("$paramod") else module
        if name == RAM:
            return
        if module not in sections:  # a latch, say
            raise CompileError(f"synthesis failed:\n  {CELL_LIBRARY.stem} has no area for {name}")
        for area in re.findall(r"Chip area for module .*: ([\d.]+)", sections[module]):
            totals[name] += instances * float(area) / _NAND2_AREA
        counts = dict(re.findall(r"^ +(\S+) +(\d+)$", sections[module], re.M))
        for inner in re.findall(r"Area for cell type \\?(\S+) is unknown", sections[module]):
            add(inner, instances * int(counts[inner]))

    add(TOP, 1)
    return dict(totals)
