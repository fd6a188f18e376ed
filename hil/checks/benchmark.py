"""Cycles, stack and code size over a fixed set of seeds, with a profile from the emulator."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

from hopelab.emulator import Profiler
from hopelab.errors import FirmwareError
from hopelab.hil.checks import profile
from hopelab.hil.device import Outcome
from hopelab.hil.judge import mismatches
from hopelab.hil.lab import Endpoint, Lab, in_case
from hopelab.hil.plan import Plan
from hopelab.hil.target import Target
from hopelab.hil.vectors.built_in import fixed_coins
from hopelab.results.records import Benchmark, OperationCost, Result, Spread
from hopelab.results.requests import BENCHMARK_SEEDS, BenchmarkRequest
from hopelab.results.wording import count
from hopelab.schemes.kinds import Operation, Values
from hopelab.schemes.model import fixed_bytes
from hopelab.schemes.scheme import Scheme

# Other seeds give other means, so any change to them needs a new name.
SEED_SET = "v1"


def check_benchmark(lab: Lab, endpoint: Endpoint, plan: Plan) -> Iterator[Result]:
    return attempt_benchmark(lab, endpoint, plan, _check(lab, endpoint, plan))


def attempt_benchmark(
    lab: Lab, endpoint: Endpoint, plan: Plan, check: Iterator[Result]
) -> Iterator[Result]:
    repeat = lab.request(
        BenchmarkRequest, [endpoint], operations=plan.operations, seeds=plan.seeds, seed=None
    )
    return lab.attempt("benchmark", [endpoint], repeat, check)


def require_right(operation: Operation, board: str, expected: Values, outputs: Values) -> None:
    if wrong := mismatches(operation, board, expected, outputs):
        raise FirmwareError(f"wrong results have no cycle count; {wrong[0].label}")


def exchanges(
    scheme: Scheme, run: Callable[[Operation, Values], Values], seeds: int = BENCHMARK_SEEDS
) -> None:
    def with_coins(seed: int, operation: Operation, inputs: Values) -> Values:
        label = f"benchmark {SEED_SET} {operation} {seed}"
        return run(operation, inputs | fixed_coins(scheme, operation, label))

    for seed in range(seeds):
        message = fixed_bytes(f"benchmark {SEED_SET} message {seed}", 32)
        with in_case(f"seed {seed}"):
            scheme.exchange(partial(with_coins, seed), message=message)


def _check(lab: Lab, endpoint: Endpoint, plan: Plan) -> Iterator[Result]:
    lab.progress(f"{endpoint}: cycles over {count(plan.seeds, 'seed')}")
    scheme, target = endpoint.scheme, lab.target(endpoint)
    outcomes: dict[Operation, list[Outcome]] = {operation: [] for operation in scheme.operations}
    profilers: dict[Operation, Profiler] = {}

    def on_the_board(operation: Operation, inputs: Values) -> Values:
        with _profiled(target, operation, profilers):
            outcome = lab.run(endpoint, operation, **inputs)
        outcomes[operation].append(outcome)
        if not endpoint.implementation.chip_noise:
            expected = lab.judge(scheme).expected(operation, inputs)
            require_right(operation, endpoint.board, expected, outcome.outputs)
        return outcome.outputs

    exchanges(scheme, on_the_board, plan.seeds)
    if target.image.facts and not target.machine:
        profilers = _profile_on_a_twin(lab, target, plan.seeds)

    costs = {op: profile.function_costs(found, plan.seeds) for op, found in profilers.items()}
    hashing = profile.hashing_cycles(target.image, profilers, plan.seeds) if costs else {}
    row = scheme.build.published if target.image.facts else None
    published = dict(zip(scheme.operations, row.cycles, strict=True)) if row else {}
    judge = lab.judge(scheme)
    yield Benchmark(
        subject=lab.subject(endpoint),
        status=judge.status(is_wrong=False),
        message=judge.recognition.note,
        seed_set=SEED_SET,
        executions=plan.seeds,
        published_in=f"{row.file}, {count(row.executions, 'execution')}" if row else "",
        operations=tuple(
            OperationCost(
                operation=operation,
                cycles=Spread.of([outcome.cycles for outcome in seen]),
                stack_bytes=max(outcome.stack_bytes or 0 for outcome in seen) or None,
                heap_bytes=max(o.heap_bytes or 0 for o in seen) if target.image.has_heap else None,
                published=Spread(**vars(published[operation])) if published else None,
                hashing_cycles=hashing.get(operation),
                randombytes_cycles=profile.generator_cycles(costs[operation]) if costs else None,
                profile=costs.get(operation, ()),
            )
            for operation, seen in outcomes.items()
            if operation in plan.operations_of(scheme, endpoint.impl)
        ),
        kernels=profile.kernel_costs(scheme, costs) if costs else (),
        code_bytes=target.image.code_bytes if target.image.facts else None,
        data_bytes=target.image.data_bytes if target.image.facts else None,
        bss_bytes=target.image.bss_bytes if target.image.facts else None,
    )


def _profiled(
    target: Target, operation: Operation, profilers: dict[Operation, Profiler]
) -> ExitStack:
    watching = ExitStack()
    if (machine := target.machine) and machine.program:
        if operation not in profilers:
            profilers[operation] = Profiler(machine.program)
        watching.enter_context(machine.observe(profilers[operation], function=f"lab_{operation}"))
    return watching


def _profile_on_a_twin(lab: Lab, target: Target, seeds: int) -> dict[Operation, Profiler]:
    profilers: dict[Operation, Profiler] = {}
    with lab.bench.twin(target) as twin:

        def on_the_twin(operation: Operation, inputs: Values) -> Values:
            with _profiled(twin, operation, profilers):
                return twin.run(operation, **inputs).outputs

        exchanges(target.scheme, on_the_twin, seeds)
    return profilers
