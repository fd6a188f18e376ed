"""The coprocessor's cycles by step, its switching activity, and its area."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from hopelab.hardware import synthesis
from hopelab.hil.checks.benchmark import SEED_SET, attempt_benchmark, exchanges, require_right
from hopelab.hil.coprocessor_target import CoprocessorTarget
from hopelab.hil.lab import Endpoint, Lab
from hopelab.hil.plan import Plan
from hopelab.results.records import Area, Benchmark, FunctionCost, OperationCost, Result, Spread
from hopelab.results.wording import count
from hopelab.schemes.kinds import Operation, Values


def check_benchmark(lab: Lab, endpoint: Endpoint, plan: Plan) -> Iterator[Result]:
    if plan.operations_of(endpoint.scheme, endpoint.impl):
        yield from attempt_benchmark(lab, endpoint, plan, _check(lab, endpoint, plan))


class _Meter:
    """Adds up the runs of one operation."""

    def __init__(self, target: CoprocessorTarget, operation: Operation) -> None:
        self._target, self._operation = target, operation
        self._cycles: list[int] = []
        self._steps: Counter[str] = Counter()
        self._toggles: Counter[str] = Counter()

    def run(self, inputs: Values) -> Values:
        simulation = self._target.simulation
        with self._target.chip.probed() as seen:
            outcome = self._target.run(self._operation, **inputs)
        self._cycles.append(outcome.cycles)
        for code, cycles in zip(*np.unique(seen.steps, return_counts=True), strict=True):
            self._steps[simulation.name_of_step(code)] += int(cycles)
        for module, toggles in zip(simulation.signals.modules, seen.toggles, strict=True):
            self._toggles[module] += int(toggles.sum())
        return outcome.outputs

    def cost(self) -> OperationCost:
        runs = len(self._cycles)
        return OperationCost(
            operation=self._operation,
            cycles=Spread.of(self._cycles),
            stack_bytes=None,
            profile=tuple(
                FunctionCost(function=step, own_cycles=cycles / runs)
                for step, cycles in self._steps.most_common()
            ),
            toggles={module: toggles / runs for module, toggles in self._toggles.items()},
        )


def _check(lab: Lab, endpoint: Endpoint, plan: Plan) -> Iterator[Result]:
    lab.progress(f"{endpoint}: cycles over {count(plan.seeds, 'seed')}, and area")
    scheme, target = endpoint.scheme, lab.device(endpoint)
    assert isinstance(target, CoprocessorTarget)
    meters = {op: _Meter(target, op) for op in plan.operations_of(scheme, endpoint.impl)}

    def run(operation: Operation, inputs: Values) -> Values:
        expected = lab.judge(scheme).expected(operation, inputs)
        outputs = meters[operation].run(inputs) if operation in meters else expected
        require_right(operation, endpoint.board, expected, outputs)
        return outputs

    exchanges(scheme, run, plan.seeds)
    area, why_not = None, synthesis.why_not()
    if not why_not:
        netlist = synthesis.synthesise(target.design)
        area = Area(
            flow=synthesis.flow(),
            modules=netlist.gate_equivalents,
            longest_path_ns=round(netlist.longest_path_ns, 2),
        )
    yield Benchmark(
        subject=target.subject,
        status="passed",
        message=why_not or "",
        seed_set=SEED_SET,
        executions=plan.seeds,
        operations=tuple(meter.cost() for meter in meters.values()),
        area=area,
        signal_bits=target.simulation.signals.bits,
    )
