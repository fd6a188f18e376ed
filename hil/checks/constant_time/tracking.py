"""Runs any subject under the tracker: on given inputs, and then down the branches they missed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice

from hopelab.emulator.secrets import BranchOutcome, Hazard, Origin, SecretTracker
from hopelab.errors import FirmwareError
from hopelab.hil.checks.constant_time.cases import Stimulus
from hopelab.hil.checks.constant_time.findings import HazardReporter, merged
from hopelab.hil.checks.constant_time.forcing import MOST_CYCLES, Forcer, Pass, Steered
from hopelab.hil.checks.constant_time.residue import memory_residue, register_residue
from hopelab.hil.checks.constant_time.solving import is_few_bytes
from hopelab.hil.lab import in_case
from hopelab.hil.secrets.classes import RNG_SEED
from hopelab.hil.secrets.marks import Marks
from hopelab.hil.secrets.masks import decide_nothing
from hopelab.hil.secrets.regions import Region, Secrets
from hopelab.hil.subjects.places import place_of
from hopelab.hil.subjects.subject import SubjectUnderTest
from hopelab.results.records import Declassification
from hopelab.results.records.base import Tested
from hopelab.schemes.kinds import NOUNS, Values
from hopelab.schemes.scheme import Parts

_MASKS_ALONE = "only fresh masks decide this branch, address or division"
_MOST_REMASKED = 256
_EVERY_LABEL = Origin(0xFF)


class TrackedSubject:
    def __init__(
        self,
        subject: SubjectUnderTest,
        marks: Marks,
        operation: Tested | None = None,
        *,
        guesses_masks: bool = False,
    ) -> None:
        """With `guesses_masks`, what is marked as a mask must prove to be one in each case."""
        self._guesses_masks = guesses_masks
        self._subject, self._marks, self._name = subject, marks, operation or subject.function
        self._reporter = HazardReporter(subject.program, operation)
        self._masks_pick_addresses = False
        self._only_mask_in: dict[object, bool] = {}

    @property
    def masks(self) -> Parts:
        """In the coins."""
        return tuple(region.part for region in self._subject.secrets.masks if region.part)

    def passes(
        self,
        cases: Iterable[Stimulus],
        sweep: Iterable[Stimulus],
        remasked: Iterable[Values],
        may_force: Callable[[int], bool],
        free: Sequence[str],
    ) -> Iterator[Pass]:
        """`sweep` is tracked only if the input may steer a jump or a lookup. `remasked`, the same
        inputs under other masks, only if masks pick an address: some may pick a secret's.
        The `free` buffers are public, and may hold anything."""
        passes = list(map(self._track_named, cases))
        if self._masks_pick_addresses and _are_clean(passes):
            count = min(_MOST_REMASKED, MOST_CYCLES // max(1, passes[0].cycles))
            others = (Stimulus("other masks", values) for values in islice(remasked, count))
            for each in map(self._track_named, others):
                if not _are_clean([each]):
                    passes.append(each)
                    break
        yield from passes
        # The code behind an open finding is about to change, and forcing it would only add noise.
        if _are_clean(passes):
            program = self._subject.program
            forcer = Forcer(program, self._track_named, self._steered, may_force, free, sweep)
            yield from forcer.explore(passes)

    def track(self, case: Stimulus, budget: int | None = None) -> Pass:
        subject, reporter = self._subject, self._reporter
        tracker, cycles, crashed = self._run(case, budget)
        by_masks = [each for each in tracker.sightings if each.origin == Origin.MASK]
        self._masks_pick_addresses |= any(each.hazard == Hazard.ADDRESS for each in by_masks)
        findings = [
            *reporter.hazards(each for each in tracker.sightings if each.origin != Origin.MASK),
            *memory_residue(subject, tracker, reporter, was_forced=bool(case.forced)),
            *register_residue(tracker, reporter, subject.program.entry(subject.function)),
        ]
        branches = (Hazard.BRANCH, Hazard.CONDITIONAL)
        output = subject.buffers.get(subject.secrets.output or "")
        lost = output is not None and not tracker.origins(output.room.address, output.size).any()
        declassified = list(self._declassified(tracker))
        if by_masks and self._guesses_masks and not self._only_mask(case, budget):
            findings += reporter.hazards(each._replace(origin=Origin.COINS) for each in by_masks)
        else:
            declassified += (
                Declassification(**place_of(subject.program, pc).model_dump(), reason=_MASKS_ALONE)
                for pc in sorted({each.site.pc for each in by_masks})
            )
        return Pass(
            case,
            cycles,
            crashed,
            merged(map(self._marks.judge, findings)),
            declassified,
            tracker.reached(),
            tracker.outcomes(),
            tracker.jumps(),
            {each.site.pc for each in tracker.sightings if each.hazard in branches},
            lost,
        )

    def _only_mask(self, case: Stimulus, budget: int | None) -> bool:
        """Coins that an honest round ignores may still decide the outputs of another."""
        subject, coins = self._subject, case.values["coins"]

        def result(drawn: bytes) -> object:
            seed = {RNG_SEED: drawn[len(coins) :]} if subject.secrets.generator else {}
            values = case.values | {"coins": drawn[: len(coins)]} | seed
            *_, crashed = self._run(replace(case, values=values), budget)
            return None if crashed else self._marks.joined(subject.outputs())

        key = (
            *(v for name, v in case.values.items() if name not in ("coins", RNG_SEED)),
            case.forced,
        )
        if key not in self._only_mask_in:
            masks = (*self.masks, range(len(coins), len(coins) + 8))
            self._only_mask_in[key] = decide_nothing(result, coins + bytes(8), masks)
        return self._only_mask_in[key]

    def _track_named(self, case: Stimulus, budget: int | None = None) -> Pass:
        with in_case(f"{self._name} fails on {case.name}") if case.name else nullcontext():
            return self.track(case, budget)

    def _steered(self, case: Stimulus, labelled: Sequence[Region], budget: int) -> Steered:
        """As far as the run gets. What is chosen and not `labelled` has every label."""
        if not (chosen := [Region(name, _EVERY_LABEL) for name in self._subject.secrets.chosen]):
            return Steered(set(), set(), set(), {})
        tracker, _, _ = self._run(case, budget, Secrets([*chosen, *labelled]))
        places = tracker.steering()
        jumps = {pc for (pc, _), met in places.items() if met.is_jump}
        conditions = {pc for pc, way in tracker.outcomes().items() if BranchOutcome.MARKED in way}
        lookups = {
            each.site.pc
            for each in tracker.sightings
            if each.hazard == Hazard.ADDRESS and is_few_bytes(each.origin)
        }
        return Steered(conditions, jumps & tracker.jumps(), lookups, places)

    def _run(
        self, case: Stimulus, budget: int | None, only: Secrets | None = None
    ) -> tuple[SecretTracker, int, bool]:
        """With the cycles, and whether it crashed, as only a forced run or one with `only` may."""
        limit = self._subject.cycle_limit
        subject = replace(self._subject, cycle_limit=min(budget or limit, limit))
        subject.load(case.values)
        tracker, start, crashed = subject.tracker(only), subject.machine.cycles, False
        tracker.force(case.forced)
        if only:
            tracker.note_steering()
        try:
            subject.run(tracker)
        except FirmwareError:
            if not (case.forced or only):
                raise
            crashed = True
        return tracker, subject.machine.cycles - start, crashed

    def _declassified(self, tracker: SecretTracker) -> Iterator[Declassification]:
        for name, _, part, reason in self._subject.secrets.regions:
            if part and reason:
                where = f"bytes {part.start}:{part.stop} of the {NOUNS.get(name, name)}"
                yield Declassification(function=where, reason=reason)
        for pc, reason, secret_bytes, rule in tracker.released:
            if secret_bytes or rule is None:
                place = place_of(self._subject.program, pc)
                yield Declassification(**place.model_dump(), reason=reason)


def _are_clean(passes: Iterable[Pass]) -> bool:
    return all(f.accepted or f.kind == "residue" for each in passes for f in each.findings)
