"""Secret tracking in a harness's function."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np
from numpy.typing import NDArray

from hopelab.chips.stm32 import FLASH_START
from hopelab.emulator.program import Function
from hopelab.emulator.secrets import Origin
from hopelab.hil.checks.constant_time.cases import Stimulus
from hopelab.hil.checks.constant_time.findings import identity
from hopelab.hil.checks.constant_time.harness_controls import CONTROLS, judged, planted_call
from hopelab.hil.checks.constant_time.tracking import TrackedSubject
from hopelab.hil.checks.constant_time.unreached import unreached_code
from hopelab.hil.secrets.arguments import ArgumentClasses
from hopelab.hil.secrets.classes import Inputs
from hopelab.hil.secrets.marks import Marks
from hopelab.hil.secrets.regions import Region
from hopelab.hil.subjects.harnessed import Harnessed
from hopelab.results.records import ConstantTime, Control, Finding
from hopelab.results.records.base import CALL


def track_harness(harnessed: Harnessed, classes: ArgumentClasses) -> ConstantTime:
    """What a lone function leaves in registers and on the stack is its caller's to wipe."""
    secrets = harnessed.call.secrets
    masks = [Region(name, Origin.MASK) for name in harnessed.harness.buffers("random")]
    secrets = replace(secrets, regions=[*secrets.regions, *masks], generator=Origin.MASK)
    call = replace(harnessed.call, secrets=secrets, guards={})  # a forced loop may overrun
    fixed, random = classes.inputs([0, 1], [0, 1])
    cases = [Stimulus("", fixed), Stimulus("random secrets", random)]
    cases += (_filled(harnessed, random, byte) for byte in (0, 0xFF) if _open_public(harnessed))
    sweep = (_filled(harnessed, random, byte) for byte in range(1, 0xFF))
    remasked = (classes.inputs([number], [1])[0] for number in count(2))
    tracked = TrackedSubject(call, harnessed.marks, CALL)
    passes = list(tracked.passes(cases, sweep, remasked, lambda pc: True, _open_public(harnessed)))

    findings: dict[object, Finding] = {}
    for each in passes:
        for finding in (finding for finding in each.findings if finding.kind != "residue"):
            detail = ", with ".join(filter(None, (finding.detail, each.case.name)))
            findings.setdefault(identity(finding), finding.model_copy(update={"detail": detail}))
    reached = np.logical_or.reduce([each.reached for each in passes])
    entered = list(_entered(call.program.functions, reached))
    unforced = "" if entered else f"the code is not at {FLASH_START:#010x}, so no branch was forced"
    controls = tuple(_tracking_control(harnessed, classes, name) for name in CONTROLS)
    status, message = judged(list(findings.values()), controls, classes, unforced)
    return ConstantTime(
        subject=harnessed.subject,
        status=status,
        message=message,
        operations=(CALL,),
        findings=tuple(findings.values()),
        controls=controls,
        declassified=tuple({d: None for each in passes for d in each.declassified}),
        unreached=tuple(unreached_code(call.machine, reached, is_folder=False, functions=entered)),
    )


def _open_public(harnessed: Harnessed) -> list[str]:
    """Public bytes that may hold anything."""
    public = harnessed.harness.buffers("public")
    return [name for name, each in public.items() if each.hex is None and not each.modulus]


def _filled(harnessed: Harnessed, inputs: Inputs, byte: int) -> Stimulus:
    filled = {name: bytes([byte]) * len(inputs[name]) for name in _open_public(harnessed)}
    return Stimulus(f"public bytes that are all {byte:#04x}", inputs | filled)


def _entered(functions: Sequence[Function], reached: NDArray[np.bool_]) -> Iterator[Function]:
    for function in functions:
        start = (function.address - FLASH_START) // 2
        if start >= 0 and reached[start:][: function.size // 2].any():
            yield function


def _tracking_control(harnessed: Harnessed, classes: ArgumentClasses, name: str) -> Control:
    (control, _), (kind, _) = planted_call(harnessed, name), CONTROLS[name]
    found = TrackedSubject(control, Marks(), CALL).track(Stimulus("", classes.usual))
    kinds = {finding.kind for finding in found.findings} - {"residue"}
    return Control(name=name, should_leak=bool(kind), leaked=kind in kinds if kind else bool(kinds))
