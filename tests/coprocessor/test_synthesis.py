"""Yosys takes the design with no warning, and the manual's area and path are those it gives."""

import pytest

from hopelab.hardware.synthesis import synthesise
from hopelab.results.published import publication
from support.rtl import NAMES, design
from support.shared import REPOSITORY
from support.tools import program

THESIS_MHZ = 70


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=() if n == "p1-cca" else pytest.mark.full) for n in NAMES]
)
def test_it_is_no_larger_or_slower_than_the_thesis(name):
    program("yosys"), program("sta")
    netlist = synthesise(design(name))
    assert netlist.area <= publication(f"rlwe-{name}", "rtl", "asic").figures["area"]
    assert 1 < netlist.longest_path_ns <= 1000 / THESIS_MHZ
    manual = (REPOSITORY / "docs/coprocessor.md").read_text()
    (row,) = [line for line in manual.splitlines() if line.startswith(f"| `rlwe-{name}` |")]
    area, path = (float(cell.split()[0].replace(",", "")) for cell in row.split("|")[4:6])
    # Another version of Yosys maps a little differently.
    assert (netlist.area, netlist.longest_path_ns) == pytest.approx((area, path), rel=0.1)
