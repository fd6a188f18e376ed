"""The virtual scope: one sample a cycle from the emulator's leakage model, with seeded noise."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from hopelab.emulator import Adc, PowerProbe
from hopelab.emulator.lanes import Crowd, Tape
from hopelab.emulator.power import Latches, leakage_model
from hopelab.errors import InputError

DEFAULT_NOISE = 2.0  # the standard deviation, in bits of leakage
MOST_NOISE = 1000
ADC_BITS = 12

_NOISE_REACH = 4.5  # standard deviations; the emulator's noise stops short of this


def check_model(model: str, noise: float) -> None:
    leakage_model(model)
    if not 0 <= noise <= MOST_NOISE:
        raise InputError(f"the noise must be 0 to {MOST_NOISE:,} bits, not {noise}")


def fitted_adc(noise: float, highest_level: int, levels_per_bit: int = 1) -> Adc:
    """The gain is as high as it can be, up to 16 codes a bit, without clipping."""
    noise *= levels_per_bit
    margin = _NOISE_REACH * noise
    gain = min(16 / levels_per_bit, (2**ADC_BITS - 1) / (highest_level + 2 * margin))
    return Adc(noise, gain, round(gain * margin), ADC_BITS)


class VirtualScope:
    """Digitises what its `probe` has watched."""

    def __init__(self, model: str, noise: float, seed: int) -> None:
        self.probe, self._seed = PowerProbe(model), seed
        traits = self.probe.model
        self.description = f"{model}, noise {noise:g}, {ADC_BITS} bits, leakage-{traits.version}"
        self.has_lanes = traits.latches != Latches.NONE
        self._adc = fitted_adc(noise, traits.highest_level, traits.levels_per_bit)

    def codes(self, number: int, out: NDArray[np.int16] | None = None) -> NDArray[np.int16]:
        return self.probe.trace(self._adc, seed=self._noise_seed(number), out=out)

    def crowd(
        self, tape: Tape, ram: Mapping[int, bytes], rng_seeds: Sequence[int], numbers: Sequence[int]
    ) -> Crowd:
        """It gives the same codes for these traces as the probe would, if the scope `has_lanes`."""
        seeds = [self._noise_seed(number) for number in numbers]
        return Crowd(tape, self.probe.model, self._adc, ram, rng_seeds, seeds)

    def _noise_seed(self, number: int) -> int:
        """A trace's noise depends on the seed and its number alone, in a lane or not."""
        return self._seed + number + 1
