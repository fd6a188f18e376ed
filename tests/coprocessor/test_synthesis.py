"""Yosys takes the design with no warning, and the manual's area and path are those it gives."""

import pytest

from hopelab.errors import FirmwareError
from hopelab.hardware.synthesis import synthesise
from hopelab.results.published import publication
from support.rtl import NAMES, design
from support.shared import REPOSITORY
from support.tools import program

THESIS_MHZ = 70
TOY = """// Saved as Latin-1: \N{MICRO SIGN}W
module rlwe_ram (input clk, d, output logic q); always_ff @(posedge clk) q <= d; endmodule
module delay (input clk, d, output logic q); always_ff @(posedge clk) q <= d; endmodule
module twice #(parameter int K = 0) (input clk, d, output q);
  logic between;
  delay first (clk, d, between), second (clk, between, q);
endmodule
module rlwe_coprocessor #(parameter int N = 0, Q = 0, K = 0, CCA = 0, EVALUATION = 0)
    (input pclk, d, output q);
  logic a, b, c, e;
  twice #(K) one (pclk, d, a), two (pclk, a, b);
  twice three (pclk, b, c);
  rlwe_ram ram (pclk, c, e);
  assign q = e;
endmodule
"""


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


def test_every_instance_of_every_module_counts(tmp_path):
    program("yosys"), program("sta")
    toy, source = design("p1-cpa", rtl=tmp_path), tmp_path / "rlwe_coprocessor.sv"
    source.write_text(TOY, "latin-1")
    assert synthesise(toy).gate_equivalents == {"delay": 6 * 4}  # a flip-flop is four NANDs
    latch = "logic held; always @* if (d) held = e; assign q = held;"
    source.write_text(TOY.replace("assign q = e;", latch))
    with pytest.raises(FirmwareError, match=r"no area for .*LATCH"):
        synthesise(toy)
