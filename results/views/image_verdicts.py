"""What the checks say of one image, as a few badges. Only a pass on this very build is green."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from hopelab.results.records import (
    WORST_FIRST,
    Check,
    ConstantTime,
    Problem,
    Subject,
    Tamper,
    Tvla,
)
from hopelab.results.standing import Failure
from hopelab.results.views import blocks as b
from hopelab.results.views.power import verdict
from hopelab.results.views.run import NEEDS_ATTENTION
from hopelab.results.wording import count
from hopelab.schemes import BUILT_IN
from hopelab.schemes.kinds import KINDS as SCHEME_KINDS
from hopelab.schemes.kinds import PROTOTYPES
from hopelab.schemes.scheme import Scheme

_CORRECTNESS = {
    "kat": "known answers",
    "interop": "interop",
    "signature": "signatures",
    "tamper": "tampering",
    "randomness": "randomness",
    "memory": "memory",
}
_TIMING = {"ct": "timing", "timing": "timing"}
KINDS = (*_CORRECTNESS, *_TIMING, "tvla")
PASSES_UNSAID = ("interop", "signature", "randomness", "memory")  # so they need not be loaded

# In a CCA scheme both classes of the first reject the ciphertext. The others accept some.
_CCA_CLASSES = ("fixed-random", "valid-invalid", "fixed-message")
_GREY = "note"
_ELSEWHERE = "on another build"


@dataclass(frozen=True)
class Evidence:
    """One bench's newest results that involve an image's name, and its open failures."""

    image: Subject
    benchmarked: Collection[str]  # operations
    results: Mapping[int, Check]  # by position
    failures: Sequence[Failure]

    def is_of_this_build(self, result: Check) -> bool:
        digest = self.image.image_sha256
        return bool(digest) and any(each.image_sha256 == digest for each in result.subjects)

    def passes(self, kind: str) -> dict[int, Check]:
        """On this build."""
        return {
            at: result
            for at, result in self.results.items()
            if (result.kind, result.status) == (kind, "passed") and self.is_of_this_build(result)
        }

    def badge(self, at: int, text: str, tone: str) -> tuple[b.Span, ...]:
        """With its own origin, unless it and the figures beside it are both simulated."""
        sides = self.results[at].subjects
        origin = next(each for each in sides if each.label == self.image.label).conditions.origin
        is_implied = origin is None or origin == self.image.conditions.origin == "simulated"
        return b.Span(text, "status", tone, at), b.Span("") if is_implied else b.origin(origin)

    @property
    def built_in(self) -> Scheme | None:
        """A folder may have a built-in scheme's name."""
        return None if self.image.source else BUILT_IN.get(self.image.scheme)

    @property
    def operations(self) -> Collection[str]:
        """All that its kind has, though the benchmark may have left some out."""
        kinds = [self.built_in.kind] if self.built_in else SCHEME_KINDS
        known = (kind.entry_points for kind in kinds if self.benchmarked)
        return next((each for each in known if set(self.benchmarked) <= each.keys()), ())

    @property
    def is_cca(self) -> bool | None:
        """No record holds a folder's traits, but the lab tampers only with what is to be CCA."""
        if self.built_in:
            return self.built_in.cca
        for result in self.results.values():
            if isinstance(result, Tamper) and self.is_of_this_build(result):
                return {"passed": True, "not-measured": False}.get(result.status)
        return None

    @property
    def decryption(self) -> str | None:
        """The operation that takes a ciphertext."""
        return next((name for name in self.operations if "ct" in PROTOTYPES[name].inputs), None)


def badges(evidence: Evidence) -> Iterator[b.Span]:
    """Correctness, timing and power. What went wrong takes the place of what passed."""
    if any(_kind_of(failure) not in KINDS for failure in evidence.failures):
        yield b.status("failed", "open failure")  # such as a regression
    yield from list(_trouble(evidence, _CORRECTNESS)) or _known_answers(evidence)
    yield from list(_trouble(evidence, _TIMING)) or _timing(evidence)
    yield from _power(evidence)


def _kind_of(failure: Failure) -> str:
    return (failure.check.stage or failure.check.kind) if failure.check else ""


def _worst_first(results: Mapping[int, Check]) -> list[tuple[int, Check]]:
    return sorted(results.items(), key=lambda item: WORST_FIRST.index(item[1].status))


def _trouble(evidence: Evidence, names: Mapping[str, str]) -> Iterator[b.Span]:
    """The worst under each name. A failure stays open after a pass that tried less."""
    worst: dict[str, tuple[b.Span, ...]] = {}
    ours_first = sorted(evidence.results.items(), key=lambda r: not evidence.is_of_this_build(r[1]))
    for at, result in _worst_first(dict(ours_first)):
        name = names.get(result.stage if isinstance(result, Problem) else result.kind)
        is_elsewhere = result.subject.image_sha256 and not evidence.is_of_this_build(result)
        if name and result.status in (("failed",) if is_elsewhere else NEEDS_ATTENTION):
            text = f"{name}: {result.status}" + f" {_ELSEWHERE}" * bool(is_elsewhere)
            worst.setdefault(name, evidence.badge(at, text, result.status))
    for name in filter(None, (names.get(_kind_of(failure)) for failure in evidence.failures)):
        if name not in worst or worst[name][0].tone != "failed":
            worst[name] = (b.status("failed", f"{name}: open failure"),)
    for badge in worst.values():
        yield from badge


def _untested(evidence: Evidence, name: str, kinds: Iterable[str]) -> tuple[b.Span, ...]:
    passed = {result.kind for result in evidence.results.values() if result.status == "passed"}
    where = "" if passed.isdisjoint(kinds) else " on this build"
    return (b.Span(f"{name}: not tested{where}", "muted"),)


def _known_answers(evidence: Evidence) -> tuple[b.Span, ...]:
    if passes := evidence.passes("kat"):
        return evidence.badge(min(passes), "known answers: passed", "passed")
    return _untested(evidence, "known answers", ["kat"])


def _timing(evidence: Evidence) -> tuple[b.Span, ...]:
    """The timing test misses much that secret tracking finds, so alone it earns no green."""
    tracked = {at: r for at, r in evidence.passes("ct").items() if isinstance(r, ConstantTime)}
    if tracked:
        at, result = max(tracked.items(), key=lambda item: len(item[1].operations))
        with_a_secret = {name for name in evidence.operations if PROTOTYPES[name].secret_output}
        is_whole = with_a_secret <= set(result.operations)
        text = "timing: passed" + ("" if is_whole else f" in {', '.join(result.operations)} only")
        text += f", {count(len(result.findings), 'finding')} accepted" if result.findings else ""
        return evidence.badge(at, text, "passed" if is_whole else _GREY)
    if timed := evidence.passes("timing"):
        return evidence.badge(min(timed), "timing: timed, secrets not tracked", _GREY)
    return _untested(evidence, "timing", _TIMING)


def _power(evidence: Evidence) -> Iterator[b.Span]:
    """Each verdict with its operations and classes, worst first. Masks off is only a control."""
    tests = {
        at: result
        for at, result in _worst_first(evidence.results)
        if isinstance(result, Tvla) and not result.classes.endswith("masks off")
    }
    own = [test for test in tests.values() if evidence.is_of_this_build(test)]
    has_failed = "tvla" in map(_kind_of, evidence.failures)
    if has_failed and all(test.status != "failed" for test in tests.values()):
        yield b.status("failed", "power: open failure")
    elif not tests:
        yield b.Span("power: not tested", "muted")
    is_quiet = not has_failed and all(test.status == "passed" for test in own)
    missing = _missing_classes(evidence, own)
    groups: dict[tuple[object, ...], dict[int, Tvla]] = defaultdict(dict)
    for at, test in tests.items():
        origin = test.subject.conditions.origin
        groups[test.status, test.verdict, origin, evidence.is_of_this_build(test)][at] = test
    for alike in groups.values():
        at, first = next(iter(alike.items()))
        is_own = evidence.is_of_this_build(first)
        text = f"power: {verdict(first)} in {_scopes(alike.values())}"
        text += "" if is_own else f" {_ELSEWHERE}"
        is_partial = first.status == "passed" and not (is_own and is_quiet and not missing)
        yield from evidence.badge(at, text, _GREY if is_partial else first.status)
    if missing and own and all(test.verdict != "leak" for test in own):
        yield b.Span(f"power: {evidence.decryption} ({', '.join(missing)}) not tested", "muted")


def _missing_classes(evidence: Evidence, tests: Iterable[Tvla]) -> list[str]:
    """Those that the whole decryption has yet to face at the first order."""
    if not evidence.decryption:
        return []
    whole = (evidence.decryption, None, 1)
    tried = {test.classes for test in tests if (test.operation, test.function, test.order) == whole}
    needed = _CCA_CLASSES[:1] if evidence.is_cca is False else _CCA_CLASSES
    return [classes for classes in needed if classes not in tried]


def _scopes(tests: Iterable[Tvla]) -> str:
    """As in "keypair, encaps (fixed-random); decaps (fixed-random, valid-invalid)"."""
    classes: dict[str, list[str]] = defaultdict(list)
    for test in tests:
        order = f" at order {test.order}" if test.order > 1 else ""
        classes[test.function or test.operation or "traces"].append(test.classes + order)
    scopes: dict[str, list[str]] = defaultdict(list)
    for scope, names in classes.items():
        scopes[", ".join(dict.fromkeys(names))].append(scope)
    return "; ".join(f"{', '.join(alike)} ({names})" for names, alike in scopes.items())
