"""Which samples a campaign's verdict covers, and why not the others."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hopelab.analysis.moments import MAX_TRACES
from hopelab.hil.acquisition.recorder import Batch, FirmwareRecorder, Recorder, Varied
from hopelab.hil.checks.power.exposure import Exposure, track_exposure
from hopelab.hil.checks.power.masked_lengths import MaskedLengths

_MOST_NAMES = 8


class Coverage:
    """`tested_until` gives, for each sample, the number of traces after which it is set aside."""

    def __init__(self, recorder: Recorder, order: int = 1) -> None:
        self._recorder, self._classes = recorder, recorder.classes
        self._samples = slice(recorder.samples.start, recorder.samples.stop)
        # It takes no memory until a sample is set aside.
        self.tested_until: NDArray[np.int32] = np.broadcast_to(
            np.int32(MAX_TRACES), len(recorder.samples)
        )
        self.varied: Varied = {}
        self._order = order
        if self._classes.public_data_varies and self.exposure.public is not None:
            self.tested_until = np.where(self.exposure.public, np.int32(0), self.tested_until)

    def add(self, batch: Batch) -> None:
        self.set_aside(batch.varied)

    def set_aside(self, varied: Varied) -> None:
        """Give these in the order of their traces."""
        for name in sorted(varied.keys() - self.varied.keys()):
            inside = self._recorder.reference.samples_in(name)[self._samples]
            self.tested_until = np.require(self.tested_until, requirements="W")
            np.minimum(self.tested_until, varied[name], out=self.tested_until, where=inside)
            self.varied[name] = varied[name]

    @property
    def finding(self) -> str:
        if not self.varied or self._classes.why_lengths_vary:
            return ""
        if self._classes.is_masked:
            number = self._masked.secret_trace(self.varied)
            return (
                ""
                if number is None
                else (
                    f"trace {number:,} changes in length with its class, under the same masks: the "
                    "time depends on the secret; `hopelab ct` finds the cause"
                )
            )
        return (
            f"the traces differ in length, first in trace {min(self.varied.values()):,}: the time "
            f"spent in {_listed(self._functions)} depends on the secret; "
            "`hopelab ct` finds the cause"
        )

    @property
    def gap(self) -> str:
        """Why a leak could go unseen. Setting aside what handles no secret leaves no gap."""
        if self._classes.why_alike or self.finding:
            return self._classes.why_alike
        if self._classes.masks_off:
            return "masks were off, so the code should have leaked"
        if unseen := self._untested():
            return (
                f"secrets in {_listed(unseen)} went untested, since the length varies there; "
                "--function can test a part of fixed length"
            )
        if self._recorder.is_exact and (steered := self.exposure.steered):
            return (
                f"a secret steers a branch in {_listed(steered)}, and the model does not show "
                "which way it went; `hopelab ct` finds it"
            )
        return ""

    @property
    def notes(self) -> tuple[str, ...]:
        notes = list(self._classes.notes)
        if self._classes.public_data_varies:
            public = self.exposure.public
            notes.append(
                "public data varies and was not set aside, so it too may show as a leak"
                if public is None
                else f"{public.sum():,} samples depend on public data alone, and were set aside"
            )
        if self.varied:
            why = self._classes.why_lengths_vary
            if not why and not self.finding:
                why = "their time changes with the masks or with public data"
            names = _listed(self._functions)
            covered = f"only functions of fixed length are covered, so not {names}"
            if self._classes.is_masked and self._recorder.is_exact:
                covered = f"instructions whose cycles vary are not covered, in {names}"
            notes.append(covered + (f": {why}" if why else ""))
        return tuple(notes)

    @cached_property
    def exposure(self) -> Exposure:
        return track_exposure(self._recorder)

    @cached_property
    def _masked(self) -> MaskedLengths:
        assert isinstance(self._recorder, FirmwareRecorder)
        return MaskedLengths(self._recorder)

    @property
    def _functions(self) -> set[str]:
        return set(map(self._recorder.reference.function_of, self.varied))

    def _untested(self) -> set[str]:
        if not (self._classes.is_masked and self._recorder.is_exact and self.varied):
            return set(filter(self._may_hold_a_secret, self.varied))
        # At order 2 a mask counts: it is half of a pair that leaks.
        return self._masked.untested(self.varied) if self._order == 1 else self._functions

    def _may_hold_a_secret(self, function: str) -> bool:
        inside, public = self._recorder.reference.samples_in(function), self.exposure.public
        # Tracking follows the fixed class, and knows nothing of a function that it never calls.
        return public is None or not inside.any() or not public[inside[self._samples]].all()


def _listed(functions: Iterable[str]) -> str:
    names = sorted(functions)
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more
