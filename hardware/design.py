"""One build of the coprocessor: its parameters and its sources."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from hopelab.errors import InputError
from hopelab.schemes.ring_lwe.model import RingLwe
from hopelab.schemes.ring_lwe.parameters import Parameters
from hopelab.schemes.scheme import Scheme

HARDWARE_DIR = Path(__file__).resolve().parent
TOP, RAM = "rlwe_coprocessor", "rlwe_ram"
DRIVER = HARDWARE_DIR / "driver/rlwe_driver.c"
NOMINAL_HZ = 70_000_000  # the thesis's clock. It only turns cycles into time.


@dataclass(frozen=True)
class Design:
    parameters: Parameters
    cca: bool
    evaluation: bool = False  # the bus may read the whole RAM, and start each step alone
    rtl: Path = HARDWARE_DIR / "rtl"

    @classmethod
    def of(cls, scheme: Scheme, rtl: Path | None = None) -> "Design":
        """The locked build. `rtl` is a folder to take in place of the lab's own."""
        assert isinstance(scheme.model, RingLwe)
        if rtl and not (rtl / f"{TOP}.sv").is_file():
            raise InputError(f"{rtl} has no {TOP}.sv, so it is no copy of hopelab's hardware/rtl/")
        return cls(scheme.model.parameters, scheme.cca, rtl=rtl or cls.rtl)

    @property
    def sources(self) -> list[Path]:
        """The package first, since the others name it. Hidden files are an editor's or macOS's."""
        return sorted(
            self.rtl.glob("[!.]*.sv"), key=lambda path: ("_pkg" not in path.name, path.name)
        )

    @property
    def sha256(self) -> str:
        """Of the RTL and its driver. It is the same for every scheme."""
        return hashlib.sha256(b"".join(map(Path.read_bytes, [*self.sources, DRIVER]))).hexdigest()

    @property
    def settings(self) -> dict[str, str]:
        """The top module's parameters, as SystemVerilog."""
        p = self.parameters
        flags = {"CCA": f"1'b{self.cca:d}", "EVALUATION": f"1'b{self.evaluation:d}"}
        return {"N": str(p.n), "Q": str(p.q), "K": str(p.k)} | flags
