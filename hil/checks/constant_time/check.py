"""Secret tracking as one of a run's checks: one result for each compiler and level."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from hopelab.firmware.build import DoesNotFit, build_image, default_toolchain
from hopelab.firmware.image import Image
from hopelab.firmware.toolchain import MATRIX, CompileError, Toolchain
from hopelab.hil.checks.constant_time.controls import tracking_controls
from hopelab.hil.checks.constant_time.image import TrackedImage
from hopelab.hil.checks.constant_time.norm_check import probe_norm_check, unexamined
from hopelab.hil.lab import Endpoint, Lab, emulated_subject
from hopelab.hil.plan import Plan
from hopelab.hil.secrets.marks import StandardMarks
from hopelab.processor import usable_cores
from hopelab.results.records import ConstantTime, Problem, Result, Status
from hopelab.results.requests import CtRequest
from hopelab.schemes.kinds import PROTOTYPES, Operation

_AMPLE_FLASH_BYTES, _AMPLE_RAM_BYTES = 2 << 20, 1 << 20
_SLOWER_UNOPTIMISED = 10


def check_constant_time(lab: Lab, endpoint: Endpoint, plan: Plan) -> Iterator[Result]:
    """A real board's image is tracked in the emulator too. The host's cannot be."""
    scheme = endpoint.scheme
    chosen = plan.operations_of(scheme, endpoint.impl)
    has_a_secret = any(PROTOTYPES[operation].secret_output for operation in chosen)
    if lab.bench.board(endpoint.board).facts is None or not has_a_secret:
        return
    toolchains = plan.toolchains or (MATRIX if plan.suite.thorough else [default_toolchain(scheme)])
    pool = ThreadPoolExecutor(usable_cores())  # compiles ahead, while this thread tracks
    try:
        builds = {each: pool.submit(_build, lab, endpoint, each) for each in toolchains}
        for toolchain, build in builds.items():
            repeat = lab.request(
                CtRequest,
                [endpoint],
                only="tracking",
                compilers=toolchain.compiler,
                levels=toolchain.optimisation[1:],
                operations=chosen if plan.operations else (),
            )
            check = _check(lab, endpoint, toolchain, build.result, chosen)
            for result in lab.attempt("ct", [endpoint], repeat, check):
                yield result.model_copy(update={"variant": str(toolchain)})
    finally:
        pool.shutdown(cancel_futures=True)


def _build(lab: Lab, endpoint: Endpoint, toolchain: Toolchain) -> Image:
    """Only the board's usual build has to fit it; another may borrow memory from the emulator."""
    try:
        return lab.bench.build(endpoint.board, endpoint.scheme, endpoint.impl, toolchain)
    except DoesNotFit:
        facts = lab.bench.board(endpoint.board).facts
        if facts is None or toolchain == default_toolchain(endpoint.scheme):
            raise
    ram = _AMPLE_RAM_BYTES
    chip = replace(facts.chip, flash_bytes=_AMPLE_FLASH_BYTES, ram_bytes=ram, linked_ram_bytes=ram)
    roomy = replace(facts, chip=chip)
    return build_image(roomy, endpoint.scheme, endpoint.impl, toolchain, lab.bench.sources)


def _check(
    lab: Lab,
    endpoint: Endpoint,
    toolchain: Toolchain,
    build: Callable[[], Image],
    operations: Sequence[Operation],
) -> Iterator[ConstantTime | Problem]:
    scheme, board = endpoint.scheme, lab.bench.board(endpoint.board)
    marks = lab.marks(scheme)
    lab.progress(f"{endpoint}: tracking secrets, {toolchain}")
    try:
        image = build()
    except CompileError as error:
        if scheme.folder is None or toolchain == default_toolchain(scheme):
            raise
        lab.bench.build(endpoint.board, scheme, endpoint.impl)  # raises if the folder is broken
        # A folder's inline assembly may need one compiler, or the registers that -O0 takes.
        yield Problem(
            subject=lab.subject(endpoint),
            stage="build",
            status="not-measured",
            message=str(error),
        )
        return

    limit = lab.bench.cycle_limit(endpoint.board, image)
    limit *= _SLOWER_UNOPTIMISED if toolchain.optimisation == "-O0" else 1
    tracked_image = TrackedImage(image, marks, lab.seed, limit)
    controls = tuple(tracking_controls(tracked_image))
    tracked = tracked_image.track(operations)

    untried = ""
    if isinstance(marks, StandardMarks) and "sign" in operations:
        tracked.findings, untried = probe_norm_check(tracked_image.calls["sign"], tracked.findings)

    doubts = [f"the control {c.name} misbehaved" for c in controls if not c.behaved]
    if tracked.follows_from_seed:
        doubts.append(
            "the whole public key follows from the 32 bytes at an end of it, "
            "so keypair has published the seed of its secret"
        )
    status: Status = (
        "failed" if doubts or any(not f.accepted for f in tracked.findings) else "passed"
    )
    if tracked.lost:
        status = "inconclusive" if status == "passed" else status
        doubts.append(f"no secret reached the output of {' or '.join(tracked.lost)}")
    if untried:
        status = "inconclusive" if status == "passed" else status
        doubts.append(untried)
    if status == "failed":
        unmatched = marks.unmatched([function.name for function in tracked_image.program.functions])
        doubts += [f"no function matches the mark for {each}; is it inlined?" for each in unmatched]
    if isinstance(marks, StandardMarks):
        doubts.append(f"the built-in marks for {marks.recognised_as} apply")
        doubts += unexamined(tracked.findings)
    if image.facts != board.facts:
        doubts.append("this build does not fit the chip, and was linked for one with more memory")
    yield ConstantTime(
        subject=emulated_subject(endpoint.board, image),
        status=status,
        message="; ".join(doubts),
        seed=lab.seed,
        operations=tuple(operations),
        findings=tuple(tracked.findings),
        controls=controls,
        declassified=tuple(tracked.declassified),
        unreached=tuple(tracked.unreached),
    )
