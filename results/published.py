"""Published figures, and ours set beside them. A ratio is given only under equal conditions."""

from dataclasses import dataclass

from hopelab.results.records import Benchmark, Conditions, Origin, Record
from hopelab.schemes import BUILT_IN
from hopelab.schemes.ring_lwe import COPROCESSOR
from hopelab.schemes.scheme import Implementation

PAPER = "Alkim, Jakubeit and Schwabe, NewHope on ARM Cortex-M"
NIST_RECORDS = "the best of pqm4's last NewHope figures and NewHope-Compact-M4's"
THESIS = "Schrammel, Low-Resource ASIC Implementation of a Lattice-Based Encryption Scheme"

CODE, AREA = "code", "area"
LABELS = {
    "keypair": "keypair",
    "encaps": "encaps",
    "decaps": "decaps",
    "generate_a": "generating a",
    "ntt": "NTT",
    "inverse_ntt": "inverse NTT",
    "noise": "noise polynomial",
    "helprec": "HelpRec",
    "rec": "Rec",
    CODE: "code and constants",
}
_OPERATIONS = ("keypair", "encaps", "decaps")


@dataclass(frozen=True)
class Publication:
    source: str
    core: str
    wait_states: int | None  # None for a coprocessor
    figures: dict[str, int]  # cycles; GE for AREA; bytes for CODE and "<operation>_stack"
    board: str  # the built-in board that has these conditions
    origin: Origin = "measured"

    def same_conditions(self, conditions: Conditions) -> bool:
        """The clock matters to a cycle count only through the wait states."""
        return (conditions.core, conditions.wait_states) == (self.core, self.wait_states)


@dataclass(frozen=True)
class Yardstick:
    cycles: int  # one scalar multiplication; each side of an exchange does two
    source: str


class Row(Record):
    name: str
    label: str
    unit: str  # "cycles", "bytes" or "GE"
    ours: float | None
    published: int
    ratio: float | None  # published / ours: above 1, ours is faster or smaller
    source: str
    origin: Origin  # of the published figure
    note: str = ""


def _paper(core: str, wait_states: int, board: str, *figures: int) -> Publication:
    return Publication(PAPER, core, wait_states, dict(zip(LABELS, figures, strict=True)), board)


def _nist(*figures: int) -> Publication:
    names = (*_OPERATIONS, *(f"{operation}_stack" for operation in _OPERATIONS))
    return Publication(NIST_RECORDS, "m4", 0, dict(zip(names, figures, strict=True)), "m4")


def _thesis(*figures: int) -> Publication:
    named = dict(zip(("encrypt", "decrypt", AREA), figures, strict=True))
    return Publication(THESIS, COPROCESSOR, None, named, COPROCESSOR, "simulated")


# In the order of LABELS. Each is the best over the paper's versions: the last one has 1,170,892
# and 1,760,837 for the M0's keypair and encaps.
# fmt: off
_NEWHOPE_M0 = _paper("m0", 1, "m0", 1_168_224, 1_738_922, 298_877,
                     328_789, 148_517, 167_405, 208_692, 68_170, 46_945, 30_178)
_NEWHOPE_M4 = _paper("m4", 3, "m4-paper", 781_518, 1_140_594, 174_798,
                     263_089, 86_769, 97_340, 111_794, 43_112, 31_892, 22_828)
_NEWHOPE_M4_RNG = _paper("m4", 3, "m4-paper", 659_726, 982_384, 174_798,
                         263_089, 86_769, 97_340, 53_281, 43_112, 31_892, 18_544)

# For P1 to P7: the cycles to encrypt and to decrypt, and the area of the core without its RAM.
_THESIS = {
    "cpa": ((32_908, 71_003, 66_404, 143_335, 137_197, 66_404, 140_266),
            (12_168, 26_113, 26_113, 55_842, 55_842, 26_113, 55_842),
            (8_507, 8_984, 9_157, 9_402, 8_863, 8_791, 8_877)),
    "cca": ((64_205, 102_630, 98_028, 191_120, 184_980, 98_028, 188_050),
            (77_402, 130_796, 126_194, 251_063, 244_923, 126_194, 247_993),
            (12_719, 13_249, 13_471, 13_934, 13_139, 13_047, 13_120)),
}
# fmt: on
_OTHER_FLOW = (
    "the thesis used Cadence's tools and a 65 nm process, so the areas compare only roughly"
)

_PUBLICATIONS = {
    ("newhope", "m0"): _NEWHOPE_M0,
    ("newhope", "m4"): _NEWHOPE_M4,
    ("newhope1024cca", "m4"): _nist(1_114_557, 1_682_415, 1_606_700, 2_852, 5_044, 5_044),
    ("newhope1024cpa", "m4"): _nist(978_185, 1_282_189, 129_651, 2_844, 4_940, 2_176),
    ("newhope512cca", "m4"): _nist(559_339, 862_410, 816_595, 1_828, 2_996, 2_996),
    ("newhope512cpa", "m4"): _nist(488_269, 648_005, 71_434, 1_820, 2_892, 1_152),
} | {
    (f"rlwe-p{number}-{security}", COPROCESSOR): _thesis(*figures)
    for security, rows in _THESIS.items()
    for number, figures in enumerate(zip(*rows, strict=True), start=1)
}
_WITH_CHIP_NOISE = {("newhope", "m4"): _NEWHOPE_M4_RNG}

X25519 = {
    "m0": Yardstick(3_589_850, "Düll et al., 2015"),
    "m4": Yardstick(548_873, "Lenngren, X25519-Cortex-M4"),
}


def traits(scheme: str, impl: str) -> Implementation:
    """Of a stored result's implementation. That of a folder has the default ones."""
    known = BUILT_IN[scheme].implementations if scheme in BUILT_IN else ()
    return next((each for each in known if each.name == impl), Implementation(impl, ()))


def publication(scheme: str, impl: str, core: str | None) -> Publication | None:
    table = _WITH_CHIP_NOISE if traits(scheme, impl).chip_noise else _PUBLICATIONS
    return table.get((scheme, core or ""))


def beside(benchmark: Benchmark) -> list[Row]:
    """Every published row for this scheme and core; none if nothing is published."""
    subject = benchmark.subject
    found = publication(subject.scheme, subject.impl, subject.conditions.core)
    if found is None:
        return []
    ours: dict[str, float | None] = {CODE: benchmark.code_bytes}
    ours[AREA] = benchmark.area.gate_equivalents if benchmark.area else None
    ours |= {kernel.kernel: kernel.cycles for kernel in benchmark.kernels}
    for cost in benchmark.operations:
        ours |= {cost.operation: cost.cycles.mean, f"{cost.operation}_stack": cost.stack_bytes}
    notes = {kernel.kernel: kernel.note for kernel in benchmark.kernels} | {AREA: _OTHER_FLOW}
    rows = []
    for name, figure in found.figures.items():
        in_bytes = name == CODE or name.endswith("_stack")
        comparable = in_bytes or found.same_conditions(subject.conditions)
        value = ours.get(name)
        why_not = f"published with {found.wait_states} wait states: for a ratio, use {found.board}"
        rows.append(
            Row(
                name=name,
                label=LABELS.get(name, name.replace("_", " ")),
                unit="GE" if name == AREA else "bytes" if in_bytes else "cycles",
                ours=value,
                published=figure,
                ratio=figure / value if value and comparable else None,
                source=found.source,
                origin=found.origin,
                note=notes.get(name, "") if comparable else why_not,
            )
        )
    return rows
