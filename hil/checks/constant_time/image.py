"""Tracks a scheme's operations in one linked image, on the values of an honest round."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from hopelab.analysis.groups import seeded_bytes
from hopelab.errors import FirmwareError
from hopelab.firmware.image import Image
from hopelab.hil.checks.constant_time.cases import Stimulus, edge_cases, sweep
from hopelab.hil.checks.constant_time.findings import identity
from hopelab.hil.checks.constant_time.tracking import TrackedSubject
from hopelab.hil.checks.constant_time.unreached import is_own_code, unreached_code
from hopelab.hil.secrets.class_rules import model_outputs
from hopelab.hil.secrets.classes import RNG_SEED
from hopelab.hil.secrets.marks import Marks
from hopelab.hil.secrets.masks import GeneratorUse, decisive_draws, generator_use, spliced
from hopelab.hil.secrets.regions import COINS, SEED_BYTES, Secrets, operation_secrets
from hopelab.hil.subjects.emulated import EmulatedImage
from hopelab.hil.subjects.subject import DirectCall
from hopelab.results.records import Declassification, Finding, Unreached
from hopelab.schemes.kinds import PROTOTYPES, Operation, Values
from hopelab.schemes.scheme import Parts

_MESSAGE_BYTES = 32


@dataclass
class Tracked:
    findings: list[Finding] = field(default_factory=list)
    declassified: list[Declassification] = field(default_factory=list)
    unreached: list[Unreached] = field(default_factory=list)
    lost: list[Operation] = field(default_factory=list)  # no secret reached their output
    follows_from_seed: bool = False  # the public key holds all that it was made from


class TrackedImage(EmulatedImage):
    def __init__(self, image: Image, marks: Marks, seed: int, cycle_limit: int) -> None:
        super().__init__(image, seed, cycle_limit)
        self._marks, self._seed = marks, seed
        self._has_known_answers = not image.implementation.chip_noise

    def track(self, operations: Sequence[Operation]) -> Tracked:
        tracked, reached = Tracked(), np.zeros(self.machine.facts.chip.flash_bytes // 2, bool)
        known: set[object] = set()
        is_folder = self.scheme.folder is not None
        for operation in operations:
            usual = self._inputs(operation, self._honest)
            subject = self._tracked(operation)
            passes = subject.passes(
                [Stimulus("", usual), *edge_cases(self.scheme, operation, usual, self._seed)],
                sweep(self.scheme, operation, usual, self._seed),
                self._remasked(usual, subject.masks),
                partial(is_own_code, self.program, is_folder=is_folder),
                list(filter(None, [PROTOTYPES[operation].chosen_input])),
            )
            for each in passes:
                if each.lost_the_secret and not each.case.name:
                    tracked.lost.append(operation)
                new = [finding for finding in each.findings if identity(finding) not in known]
                known.update(map(identity, new))
                tracked.findings += (_naming(each.case, finding) for finding in new)
                tracked.declassified += each.declassified
                reached |= each.reached
        tracked.declassified = list({(d.label, d.reason): d for d in tracked.declassified}.values())
        tracked.unreached += unreached_code(self.machine, reached, is_folder=is_folder)
        tracked.follows_from_seed = "keypair" in operations and self._follows_from_seed()
        return tracked

    def usual_findings(self, operation: Operation) -> list[Finding]:
        """Under the inputs of an honest round alone."""
        usual = Stimulus("", self._inputs(operation, self._honest))
        return self._tracked(operation).track(usual).findings

    def _tracked(self, operation: Operation) -> TrackedSubject:
        subject, is_folder = self._subject(operation), self.scheme.folder is not None
        return TrackedSubject(subject, self._marks, operation, guesses_masks=is_folder)

    def _subject(self, operation: Operation) -> DirectCall:
        sk, pk = self._honest["sk"], self._honest["pk"]
        secrets = operation_secrets(
            self.scheme, operation, self._marks, sk, pk, *self._masks(operation)
        )
        return replace(self.calls[operation], secrets=secrets)

    def _masks(self, operation: Operation) -> tuple[Parts, GeneratorUse]:
        """The coins that only mask, and what the chip's generator gives: stated, or by trial."""
        if self.scheme.folder is None:
            own = self.scheme.coin_bytes.get(operation, 0)
            masks = range(own, self.image.drawn_bytes(operation))
            return ((masks,) if masks else ()), GeneratorUse.NONE
        inputs = self._inputs(operation, self._honest)
        coins = inputs.pop("coins")

        def result(coins: bytes, seed: bytes = bytes(8)) -> object:
            return self._marks.joined(
                self.run(operation, coins, **inputs, **{RNG_SEED: seed}).outputs
            )

        result(coins)
        log = self.machine.read(*self.program.symbol("lab_draws"))
        count, *sizes = np.frombuffer(log, "<u4").tolist()
        use = generator_use(partial(result, coins)) if self.machine.rng_state else GeneratorUse.NONE
        decisive, draws_masks = decisive_draws(result, coins, sizes[:count], count)
        return ((range(decisive[-1], len(coins)),) if draws_masks else ()), use

    def _remasked(self, usual: Values, masks: Parts) -> Iterator[Values]:
        for number in itertools.count():
            fresh = seeded_bytes(len(usual["coins"]), self._seed, "other masks", number)
            seed = seeded_bytes(8, self._seed, RNG_SEED, number)
            yield usual | {"coins": spliced(usual["coins"], fresh, masks), RNG_SEED: seed}

    def _follows_from_seed(self) -> bool:
        """Taking an end of the public key as public must leave some secret in the rest of it."""
        if self.scheme.declassifies or self.scheme.sizes["pk"] <= 2 * SEED_BYTES:
            return False
        keypair = self._subject("keypair")
        keypair.load(self._inputs("keypair", {}))
        tracker = keypair.tracker(Secrets([COINS], keypair.secrets.public_values))
        keypair.run(tracker)
        origins = tracker.origins(*keypair.in_use("pk"))
        return bool(tracker.released) and not origins[SEED_BYTES:-SEED_BYTES].any()

    @cached_property
    def _honest(self) -> Values:
        """Every input and output of one honest round. A verdict on a wrong build is worthless."""

        def run(operation: Operation, values: Values) -> Values:
            call, inputs = self.calls[operation], self._inputs(operation, values)
            call.load(inputs)
            if returned := call.call().r0:
                raise FirmwareError(f"{operation} returned {returned:#x} on valid inputs")
            outputs = call.outputs()
            right = self._has_known_answers and model_outputs(self.scheme, operation, inputs)
            if right and (wrong := [name for name in outputs if outputs[name] != right[name]]):
                raise FirmwareError(f"this build of {operation} gives a wrong {wrong[0]}")
            return outputs

        message = seeded_bytes(_MESSAGE_BYTES, self._seed, "message")
        return self.scheme.exchange(run, message=message)

    def _inputs(self, operation: Operation, values: Values) -> Values:
        size = self.calls[operation].buffers["coins"].size
        coins = seeded_bytes(size, self._seed, "coins", operation)
        return PROTOTYPES[operation].inputs_from(values) | {"coins": coins}


def _naming(case: Stimulus, finding: Finding) -> Finding:
    if not case.name:
        return finding
    return finding.model_copy(update={"detail": f"{finding.detail}, with {case.name}"})
