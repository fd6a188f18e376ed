"""What a user chooses about the statistics of a power test."""

import math
import os
import resource
from dataclasses import dataclass, replace
from typing import Any

from hopelab.analysis.assessment import DEFAULT_EFFECT
from hopelab.analysis.moments import Points
from hopelab.analysis.tally import Tally
from hopelab.errors import InputError
from hopelab.hil.acquisition.settings import not_default

_BYTES_A_SAMPLE = {1: 350, 2: 600}  # by order: each group's sums, and the arrays of a comparison
_BYTES_A_SIMULATED_SAMPLE = 150  # at order 1; about 90 without the groups of random keys
_BYTES_A_PAIR = 650


@dataclass(frozen=True)
class Statistic:
    """How traces are judged, wherever they come from."""

    order: int = 1
    pairs: int = 0  # also test each pair of samples up to this far apart
    samples: range | None = None
    effect: float = DEFAULT_EFFECT
    explains_expected: bool = True  # also finds the causes of a leak that nobody denied

    def __post_init__(self) -> None:
        self.points(1)
        if not (math.isfinite(self.effect) and self.effect >= 1e-3):
            raise InputError(f"--effect must be 0.001 or more, not {self.effect}")

    def points(self, samples: int, code_bits: int | None = None) -> Points:
        points = Points(samples, self.order, self.pairs)
        _require_memory(points, Tally(points, code_bits).is_packed)
        return points

    def choose(self, available: range) -> range:
        """The samples to test. A range that runs past the end stops there, as a slice does."""
        asked = self.samples or available
        chosen = range(max(asked.start, available.start), min(asked.stop, available.stop))
        if not chosen:
            raise InputError(
                f"--samples starts at {asked.start:,} and selects nothing: "
                f"the traces have samples {available.start}:{available.stop}"
            )
        return chosen

    def options(self) -> dict[str, Any]:
        """As the fields of a TvlaRequest."""
        return not_default(replace(self, explains_expected=True))


def _require_memory(points: Points, is_packed: bool) -> None:
    """Refuses sums that this machine cannot hold, before the kernel kills the test half-way."""
    each = _BYTES_A_SIMULATED_SAMPLE if is_packed else _BYTES_A_SAMPLE[points.order]
    needed = points.samples * each + points.pairs * _BYTES_A_PAIR
    held = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    cap, _ = resource.getrlimit(resource.RLIMIT_AS)
    if cap != resource.RLIM_INFINITY:
        held = min(held, cap)
    if needed > held:
        raise InputError(
            f"testing {points.samples:,} samples takes about {needed / 1e9:,.1f} GB of memory, and "
            f"{held / 1e9:,.1f} GB is all there is\n  test a part at a time, with --samples"
        )
