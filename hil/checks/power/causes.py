"""Why simulated code leaks: the term of the model, the instructions that meet in it, the repair."""

import re
from collections.abc import Sequence
from typing import TypeGuard

from hopelab.analysis.assessment import Conclusion
from hopelab.emulator.wires import has_wires
from hopelab.hil.acquisition.recorder import Recorder
from hopelab.hil.acquisition.virtual import VirtualRecorder
from hopelab.hil.checks.power.coverage import Coverage
from hopelab.hil.checks.power.wires import LeakingTerm, explain, screen_wires
from hopelab.hil.subjects.places import place_of
from hopelab.results.records import Leak, LeakCause, Place, Tvla

_SHORT_SAMPLES = 2**13  # code this short always has its wires tested, since that takes no time
_MOST_CAUSES = 50

_CLEAR_THE_ALU = "put `ands m, m` between them, with a random word in m"
_CLEAR_THE_FPU = "put the same instruction between them, on registers that hold random words"
_MOVES_MANY_WORDS = re.compile(r"v?(ldrd|strd|ldm|stm|push|pop)")
_REPAIRS = {
    "value": "mask this value: it depends on the secret by itself",
    "bus word": "keep unmasked secrets out of this word: the bus carries all of it",
    "bytes on the bus": "give each byte of this word its own mask, and each share its own word",
    "shifter": "keep one share in a register, and give each of its bits its own mask",
    "first operand": _CLEAR_THE_ALU,
    "second operand": _CLEAR_THE_ALU,
    "result": _CLEAR_THE_ALU,
    "register overwrite": "move a random word into the register before it is written again",
    "address bus": "access an unrelated address between them",
    "read bus": "load a random word between them",
    "write bus": "store a random word between them",
    "data bus": "put `push {m}; pop {m}` between them, with a random word in m",
    "memory overwrite": "store a random word to the same address between them",
    "old destination": "move a random word into the register before it is loaded",
    "branch shadow": "put an instruction that reads no share right after the branch",
}


def can_test_wires(recorder: Recorder) -> TypeGuard[VirtualRecorder]:
    return isinstance(recorder, VirtualRecorder) and has_wires(recorder.campaign.model)


def leaking_wires(
    recorder: Recorder, conclusion: Conclusion, coverage: Coverage
) -> list[LeakingTerm]:
    """Long code is tested only if it would otherwise be called clean, and where secrets show."""
    is_clean = conclusion.verdict == "none-detected"
    is_short = len(recorder.reference) <= _SHORT_SAMPLES
    if (
        not can_test_wires(recorder)
        or not (is_clean or is_short)
        or conclusion.verdict == "invalid"
    ):
        return []
    tested = conclusion.tested
    # Where the length may vary, code that reads a cycle counter shows it, and that is no leak.
    if (coverage.varied or not is_short) and (public := coverage.exposure.public) is not None:
        tested = tested & ~public
    return screen_wires(recorder, tested, thorough=is_clean)


def wire_finding(wires: Sequence[LeakingTerm]) -> str:
    terms = ", ".join(dict.fromkeys(wire.term for wire in wires))
    return f"single wires of the model depend on the secret, though t does not confirm it: {terms}"


def with_causes(
    result: Tvla,
    recorder: Recorder,
    conclusion: Conclusion,
    wires: Sequence[LeakingTerm],
    *,
    explains: bool,
) -> Tvla:
    """A place that only its wires give away joins the rankings, with no leaking samples."""
    if result.verdict != "leak" or not can_test_wires(recorder):
        return result
    peaks = [line.peak_sample or 0 for line in result.lines] if result.order == 1 else []
    explained = explain(recorder, peaks) if peaks and explains else []
    causes = _causes(recorder, [*explained, *wires]) if explains else ()
    functions, lines = list(result.functions), list(result.lines)
    strongest: dict[int, LeakingTerm] = {}
    for wire in wires:
        strongest.setdefault(int(recorder.reference.pcs[wire.sample]), wire)
    for pc, wire in strongest.items():
        place = place_of(recorder.subject.program, pc)
        is_new = all(leak.function != place.function for leak in functions)
        if is_new or (len(lines) < _MOST_CAUSES and all(at.label != place.label for at in lines)):
            sample = max(wire.sample, recorder.samples.start)
            t = abs(float(conclusion.contrast.t[sample - recorder.samples.start]))
            leak = Leak(**place.model_dump(), max_t=t, leaking_samples=0, peak_sample=sample)
            lines.append(leak)
            functions += [leak] * is_new
    return result.model_copy(
        update={"causes": causes, "functions": tuple(functions), "lines": tuple(lines)}
    )


def _repair(term: str, place: Place, *, is_one_instruction: bool) -> str:
    """The FPU has ports and a result of its own, which no instruction of the core clears."""
    text = place.instruction or ""
    is_fpu = text.startswith("v")
    repair = _CLEAR_THE_FPU if is_fpu and _REPAIRS[term] == _CLEAR_THE_ALU else _REPAIRS[term]
    must_split = is_one_instruction and _MOVES_MANY_WORDS.match(text) and "between" in repair
    return f"split it into single transfers, and {repair}" if must_split else repair


def _causes(recorder: VirtualRecorder, terms: Sequence[LeakingTerm]) -> tuple[LeakCause, ...]:
    """One for each term and pair of instructions, but for those that an unmasked value explains."""
    program, pcs = recorder.subject.program, recorder.reference.pcs
    unmasked = {int(pcs[each.sample]) for each in terms if each.term == "value"}
    samples: dict[tuple[str, int, int | None], int] = {}
    for term, sample, earlier_pc in terms:
        pc = int(pcs[sample])
        if term == "value" or not {pc, earlier_pc} & unmasked:
            samples.setdefault((term, pc, earlier_pc), sample)
    return tuple(
        LeakCause(
            term=term,
            earlier=None if earlier_pc is None else place_of(program, earlier_pc),
            place=place,
            sample=sample,
            repair=_repair(term, place, is_one_instruction=pc == earlier_pc),
        )
        for (term, pc, earlier_pc), sample in list(samples.items())[:_MOST_CAUSES]
        for place in [place_of(program, pc)]
    )
