"""The coprocessor under Verilator, driven over APB by its C driver. Every cycle is simulated."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from hopelab.errors import BenchError, FirmwareError, InputError
from hopelab.firmware.cache import cached_texts
from hopelab.hardware.design import DRIVER, HARDWARE_DIR, TOP, Design
from hopelab.hardware.signals import Signals
from hopelab.hardware.traffic import Script
from hopelab.hardware.verilate import verilate

_BESIDE = (
    *(HARDWARE_DIR / "simulation" / name for name in ("apb_master.cpp", "toggles.h")),
    *(DRIVER, DRIVER.with_suffix(".h")),
)
_MOST_CYCLES = 2**18  # the driver gives up on an operation after so many
_REJECTED = 1
_FAULTS = {2: "has no key for that", 3: "stays busy"}  # the rest of rlwe_status


class Finished(NamedTuple):
    output: bytes
    rejected: bool
    cycles: int  # from start to done, without the transfers


class _Sizes(ctypes.Structure):
    _fields_ = tuple(
        (name, ctypes.c_size_t)
        for name in ("public_key", "secret_key", "ciphertext", "message", "coins")
    )


@dataclass
class Activity:
    """What a probe saw, once its `with` has ended."""

    toggles: NDArray[np.int16]  # shape (modules, cycles), in the order of Signals.modules
    steps: NDArray[np.uint8]  # shape (cycles,); see Simulation.name_of_step


class Simulation:
    """A design, built. Any number of coprocessors may run on it, each in a thread of its own."""

    def __init__(self, design: Design) -> None:
        self.signals = Signals.of(design)
        generated = cached_texts(self.signals.files())
        rtl = [generated / "signals.vlt", *design.sources]
        beside = [generated / "signals.inc", *_BESIDE]
        self.library = library = ctypes.CDLL(str(verilate(rtl, TOP, design.settings, beside)))
        library.soc_create.restype = ctypes.c_void_p
        for counter in (library.soc_busy_cycles, library.soc_bus_errors, library.soc_stop_probe):
            counter.restype = ctypes.c_uint64
        library.soc_take_complaint.restype = ctypes.c_char_p
        library.rlwe_bus_read.restype = ctypes.c_uint16
        library.rlwe_get_sizes.restype = _Sizes

    def name_of_step(self, code: int) -> str:
        step, operation = divmod(code, 8)
        return f"step {step}, {self.signals.operations.get(operation, f'operation {operation}')}"


class Coprocessor:
    """`seed`, from 1 on, decides what its registers and RAM hold at power-up."""

    def __init__(self, design: Design | Simulation, seed: int = 1) -> None:
        self.simulation = Simulation(design) if isinstance(design, Design) else design
        self._library = self.simulation.library
        self._handle: ctypes.c_void_p | None = ctypes.c_void_p(self._library.soc_create(seed))
        self._sizes = self._library.rlwe_get_sizes(self._soc)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._handle:
            self._library.soc_destroy(self._handle)
        self._handle = None

    @property
    def _soc(self) -> ctypes.c_void_p:
        if self._handle is None:
            raise BenchError("the coprocessor has been closed")
        return self._handle

    def load_public_key(self, pk: bytes) -> Finished:
        return self._call("rlwe_load_public_key", None, public_key=pk)

    def load_secret_key(self, sk: bytes) -> Finished:
        return self._call("rlwe_load_secret_key", None, secret_key=sk)

    def encrypt(self, message: bytes, coins: bytes) -> Finished:
        return self._call("rlwe_encrypt", "ciphertext", message=message, coins=coins)

    def decrypt(self, ct: bytes) -> Finished:
        return self._call("rlwe_decrypt", "message", ciphertext=ct)

    @contextmanager
    def probed(self, *, transfers: bool = False) -> Iterator[Activity]:
        """Of the cycles from start to done, and with `transfers` of those on the bus too."""
        shape = len(self.simulation.signals.modules), _MOST_CYCLES
        seen = Activity(np.empty(shape, np.int16), np.empty(_MOST_CYCLES, np.uint8))
        room = ctypes.c_size_t(_MOST_CYCLES)
        start = self._library.soc_start_probe
        start(self._soc, seen.toggles.ctypes, seen.steps.ctypes, room, transfers)
        try:
            yield seen
        finally:
            cycles = self._library.soc_stop_probe(self._soc)
        if cycles > _MOST_CYCLES:
            raise InputError(f"a probe holds {_MOST_CYCLES:,} cycles, not {cycles:,}")
        seen.toggles, seen.steps = seen.toggles[:, :cycles], seen.steps[:cycles]

    def read(self, offset: int) -> int:
        """One transfer on the bus, past the driver."""
        return int(self._library.rlwe_bus_read(self._soc, offset))

    def write(self, offset: int, value: int) -> None:
        self._library.rlwe_bus_write(self._soc, offset, value)

    def play(self, script: Script) -> NDArray[np.uint32]:
        """What the bus saw at each step: the word that it read, SAW_ERROR and SAW_BUSY."""
        steps = np.ascontiguousarray(script, np.uint32)
        seen = np.empty_like(steps)
        self._library.soc_play(self._soc, steps.ctypes, seen.ctypes, ctypes.c_size_t(len(steps)))
        self._heed_complaint("on the bus")
        return seen

    def idle(self, cycles: int) -> None:
        self._library.soc_idle(self._soc, ctypes.c_uint64(cycles))

    def reset(self) -> None:
        self._library.soc_reset(self._soc)

    @property
    def busy_cycles(self) -> int:
        return int(self._library.soc_busy_cycles(self._soc))

    @property
    def bus_errors(self) -> int:
        return int(self._library.soc_bus_errors(self._soc))

    def _heed_complaint(self, where: str) -> None:
        if complaint := self._library.soc_take_complaint(self._soc):
            raise FirmwareError(f"{where}: the coprocessor {complaint.decode()}")

    def _call(self, function: str, gives: str | None, **inputs: bytes) -> Finished:
        for name, data in inputs.items():
            if len(data) != (size := getattr(self._sizes, name)):
                noun = name.replace("_", " ")
                raise InputError(f"the {noun} must have {size:,} bytes, not {len(data):,}")
        outputs = [ctypes.create_string_buffer(getattr(self._sizes, gives))] if gives else []
        cycles, errors = self.busy_cycles, self.bus_errors
        status = getattr(self._library, function)(self._soc, *outputs, *inputs.values())
        self._heed_complaint(function)
        if status in _FAULTS or self.bus_errors > errors:
            fault = _FAULTS.get(status, "gave a bus error")
            raise FirmwareError(f"{function}: the coprocessor {fault}")
        output = b"".join(buffer.raw for buffer in outputs)
        return Finished(output, status == _REJECTED, self.busy_cycles - cycles)
