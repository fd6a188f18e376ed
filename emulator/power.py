"""Simulated power traces: one sample a cycle, by a model in native/instruments/leakage/."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hopelab.emulator import _native
from hopelab.emulator._native import InstructionOrder as InstructionOrder
from hopelab.errors import InputError

Latches = _native.Latches
LEAKAGE_MODELS = {model.name: model for model in _native.leakage_models()}
DEFAULT_MODEL = "pipeline"


def leakage_model(name: str) -> _native.LeakageModel:
    if name not in LEAKAGE_MODELS:
        known = " or ".join(", ".join(LEAKAGE_MODELS).rsplit(", ", 1))
        raise InputError(f'there is no leakage model "{name}"; choose {known}')
    return LEAKAGE_MODELS[name]


@dataclass(frozen=True)
class Adc:
    """code = round(offset + gain * (level + noise * z)), with z standard normal, then clipped.

    The defaults hold levels from -32 to 223, which is above what the Hamming models reach.
    """

    noise: float = 1.0  # in levels
    gain: float = 16.0
    offset: float = 512.0
    bits: int = 12

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, (self.noise, self.gain, self.offset))) or self.noise < 0:
            raise InputError("an ADC's noise must be 0 or more, and its gain and offset finite")
        if not 1 <= self.bits <= 15:
            raise InputError(f"an ADC has 1 to 15 bits, not {self.bits}")

    def digitise(self, levels: NDArray[np.int16], seed: int) -> None:
        """Turns levels into codes, in place. The same seed gives the same noise."""
        _native.digitise(levels, self.noise, self.gain, self.offset, self.bits, seed % 2**64)


class PowerProbe:
    """Joins all the windows that it watches into one trace; see `Machine.observe`.

    Keep one probe and `clear` it between traces, which saves allocating its buffers again.
    """

    def __init__(self, model: str = "hamming-weight") -> None:
        self.model = leakage_model(model)
        self.native = _native.PowerProbe(self.model)

    def __len__(self) -> int:
        return self.native.length

    def clear(self) -> None:
        self.native.clear()

    @property
    def window_starts(self) -> list[int]:
        """The first sample of each trigger pulse or call."""
        return self.native.window_starts

    def levels(self) -> NDArray[np.int16]:
        """The noise-free leakage, shape (samples,). `model.levels_per_bit` of them make a bit."""
        levels = np.empty(len(self), np.int16)
        self.native.copy_levels(levels)
        return levels

    def pcs(self) -> NDArray[np.uint32]:
        """The address of the instruction behind each sample, shape (samples,)."""
        pcs = np.empty(len(self), np.uint32)
        self.native.copy_pcs(pcs)
        return pcs

    def trace(
        self, adc: Adc, *, seed: int, out: NDArray[np.int16] | None = None
    ) -> NDArray[np.int16]:
        """ADC codes, shape (samples,). The same seed gives the same noise."""
        codes = np.empty(len(self), np.int16) if out is None else out
        self.native.copy_levels(codes)
        adc.digitise(codes, seed)
        return codes
