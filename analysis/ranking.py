"""Blames a leak on functions and source lines."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from hopelab.analysis.assessment import Conclusion
from hopelab.results.records import Leak, Place


@dataclass(frozen=True)
class SourceMap:
    """The instruction behind each sample."""

    pcs: NDArray[np.uint32]  # shape (samples,)
    places: Mapping[int, Place]  # by pc
    approximate: bool = False


def rank_functions(conclusion: Conclusion, source: SourceMap) -> list[Leak]:
    """Every function that leaks, strongest first, each at its strongest instruction."""
    return _rank(conclusion, source, lambda place: place.function)


def rank_lines(conclusion: Conclusion, source: SourceMap, most: int) -> list[Leak]:
    return _rank(conclusion, source, lambda place: (place.function, place.file, place.line), most)


def _rank(
    conclusion: Conclusion,
    source: SourceMap,
    key: Callable[[Place], object],
    most: int | None = None,
) -> list[Leak]:
    """A pair is blamed on its later sample, where the second share appears."""
    leaking = conclusion.contrast.leaking
    samples = conclusion.points.positions(np.flatnonzero(leaking))[1]
    strength = np.abs(conclusion.contrast.t[leaking])
    pcs = np.array(sorted(source.places), np.uint32)
    at = np.searchsorted(pcs, source.pcs[samples])
    counts, highest = np.bincount(at), np.zeros(len(pcs))
    np.maximum.at(highest, at, strength)
    peaks = np.flatnonzero(strength == highest[at])
    peaks = peaks[np.unique(at[peaks], return_index=True)[1]]  # the first of each instruction

    strongest: dict[object, tuple[Place, int]] = {}
    totals: dict[object, int] = {}
    for point in peaks[np.lexsort((peaks, -strength[peaks]))].tolist():
        index = at[point]
        place = source.places[int(pcs[index])]
        name = key(place)
        strongest.setdefault(name, (place, point))
        totals[name] = totals.get(name, 0) + int(counts[index])
    return [
        Leak(
            **place.model_dump(),
            max_t=float(strength[point]),
            leaking_samples=totals[name],
            peak_sample=int(samples[point]),
        )
        for name, (place, point) in islice(strongest.items(), most)
    ]
