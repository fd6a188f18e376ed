"""Builds of the coprocessor, and of any one of its modules, for tests."""

import ctypes
import random
import shutil
from dataclasses import replace

import numpy as np

from hopelab.firmware.cache import cached_texts
from hopelab.hardware.coprocessor import Coprocessor
from hopelab.hardware.design import Design
from hopelab.hardware.traffic import Command, Register
from hopelab.hardware.verilate import verilate
from hopelab.schemes.ring_lwe import encryption, ring
from hopelab.schemes.ring_lwe.parameters import PARAMETER_SETS
from support.tools import program

STATUS, COMMAND, DATA, PARAMETERS, MODULUS, ADDRESS, STEP, _ = Register
LOAD_PUBLIC_KEY, LOAD_SECRET_KEY, ENCRYPT, DECRYPT = Command
BUSY, FAILED = 2, 4
NAMES = [f"{name}-{kind}" for name in PARAMETER_SETS for kind in ("cpa", "cca")]

_RUNNER = """
#include <cstdint>
#include "Vtop.h"
extern "C" Vtop *create() {{ Vtop *top = new Vtop; {low} top->eval(); return top; }}
extern "C" void run(Vtop *top, std::size_t cycles, const std::uint32_t *in, std::uint32_t *out)
{{
    while (cycles--) {{ {inputs} top->eval(); {outputs} {tick} }}
}}
"""


def design(name, **changes):
    return Design(PARAMETER_SETS[name[:2]], name.endswith("cca"), **changes)


def with_fault(built, folder, file, old, new):
    rtl = shutil.copytree(built.rtl, folder / "rtl")
    text = (rtl / file).read_text()
    assert text.count(old) == 1
    (rtl / file).write_text(text.replace(old, new))
    return replace(built, rtl=rtl)


def coprocessor(built, seed=1):
    program("verilator")
    return Coprocessor(built, seed)


class Exchange:
    """Seeded keys, a message and its ciphertext, from the model."""

    def __init__(self, built, seed=0):
        self.p, self._kind = built.parameters, "cca" if built.cca else "cpa"
        draw = random.Random(seed).randbytes
        self.pk, self.sk = self.model("keypair", draw(32))
        self.message = draw(self.p.message_bytes)
        self.coins = draw(self.p.message_bytes if built.cca else 20)
        self.ct = self.model("encrypt", self.pk, self.message, self.coins)

    def model(self, operation, *inputs):
        return getattr(encryption, f"{self._kind}_{operation}")(self.p, *inputs)

    def plus(self, to_c1, to_c2):
        """The ciphertext, with these added to its two polynomials."""
        size = 2 * self.p.poly_bytes
        c1, c2 = ring.from_words(self.ct[:size]).reshape(2, -1)
        return ring.to_words(np.hstack([c1 + to_c1, c2 + to_c2]) % self.p.q) + self.ct[size:]

    def changed_silently(self, at):
        """A word of each polynomial differs, yet it decrypts alike. Only a comparison tells."""
        one = np.arange(self.p.n) == at
        return self.plus(one, -ring.from_words(self.sk[: self.p.poly_bytes]) * one)


class Module:
    """One module alone. `run` gives the outputs of each cycle, just before its clock edge."""

    def __init__(self, name, inputs, outputs, *, clocked=False, **parameters):
        program("verilator")
        self._inputs, self._outputs = inputs.split(), outputs.split()
        runner = _RUNNER.format(
            low="top->clk = 0;" * clocked,
            inputs=" ".join(f"top->{port} = *in++;" for port in self._inputs),
            outputs=" ".join(f"*out++ = top->{port};" for port in self._outputs),
            tick="top->clk = 1; top->eval(); top->clk = 0;" * clocked,
        )
        beside = [cached_texts({"runner.cpp": runner}) / "runner.cpp"]
        sources = design("p1-cpa").sources[1:]  # these modules need no package
        sources = [path for path in sources if "rlwe_pkg" not in path.read_text()]
        self._library = ctypes.CDLL(verilate(sources, f"rlwe_{name}", parameters, beside))
        self._library.create.restype = ctypes.c_void_p
        self._top = ctypes.c_void_p(self._library.create())

    def run(self, **values):
        """Each input is a number or an array of them, and 0 if it is left out."""
        columns = np.broadcast_arrays(*(np.atleast_1d(values.get(p, 0)) for p in self._inputs))
        rows = np.stack(columns, axis=1).astype(np.uint32)
        out = np.empty((len(rows), len(self._outputs)), np.uint32)
        self._library.run(self._top, ctypes.c_size_t(len(rows)), rows.ctypes, out.ctypes)
        return out.T.astype(np.int64)
