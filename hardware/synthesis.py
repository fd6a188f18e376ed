"""The coprocessor's area, from Yosys, and its longest path, from OpenSTA, in an open cell library.

Both are of one netlist, with no wires, clock tree or clock gates: each enable costs a multiplexer.
"""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from hopelab.errors import BenchError
from hopelab.firmware.cache import cached, digest
from hopelab.firmware.toolchain import ask, fingerprint, run_tool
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
    gate_equivalents: dict[str, float]  # by module, without those inside it, and without the RAM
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
    files = {path.name: path.read_text() for path in design.sources}
    files["synthesis.ys"] = _SYNTHESIS.format(sources=" ".join(files), settings=settings, **names)
    files |= {"loads.txt": _LOADS, "timing.tcl": _TIMING.format(**names, **delays)}

    def make(folder: Path) -> None:
        for name, text in files.items():
            (folder / name).write_text(text)
        run_tool(["yosys", "-q", "-e", ".", "synthesis.ys"], cwd=folder, doing="synthesis")
        timing = run_tool(["sta", "-exit", "timing.tcl"], cwd=folder, doing="timing analysis")
        (folder / "timing.txt").write_text(timing)

    tools = [fingerprint(name) for name in _TOOLS]
    folder = cached("synthesised", digest(tools, files), make)
    report, timing = ((folder / name).read_text() for name in ("area.txt", "timing.txt"))
    areas = re.findall(r"Chip area for module '.*?(rlwe_\w+).*': ([\d.]+)", report)
    (slack,) = re.findall(r"(-?[\d.]+) +slack", timing)
    return Netlist(
        {module: float(area) / _NAND2_AREA for module, area in areas}, _PERIOD_NS - float(slack)
    )
