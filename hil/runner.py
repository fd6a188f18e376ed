"""The main job: run a plan, store each result as it comes, and hold the run against a baseline.

`python hil/runner.py` is the same as `hopelab run`.
"""

import os
import sys
from pathlib import Path

if __name__ == "__main__":  # this folder is then on the path, and its `secrets` hides Python's
    os.execv(sys.executable, [sys.executable, "-P", "-m", "hopelab", "run", *sys.argv[1:]])

from hopelab import __version__
from hopelab.errors import InputError
from hopelab.hil import suites
from hopelab.hil.lab import Lab
from hopelab.hil.omissions import omissions
from hopelab.hil.plan import SUITES, Plan
from hopelab.results import gate
from hopelab.results.compare import MEASURED_TOLERANCE
from hopelab.results.provenance import source_of
from hopelab.results.records import Run, RunInfo, Selection
from hopelab.results.storage.failures import RunDamaged
from hopelab.results.store import Store, means_latest


def record_run(
    lab: Lab,
    plan: Plan,
    store: Store,
    *,
    name: str,
    command: str = "",
    baseline: str | Path | None = None,
    tolerance: float = MEASURED_TOLERANCE,
    bisecting: bool = False,
) -> Run:
    """`name` is the suite, or the command that made the plan."""
    suites.validate(lab, plan)
    against = None if baseline is None else gate.find_baseline(store, baseline)
    info = RunInfo(
        suite=name,
        seed=lab.seed,
        command=command,
        bisecting=bisecting,
        lab_version=__version__,
        source=source_of(_only_folder(lab, plan) or lab.bench.sources),
        selection=Selection(
            checks=tuple(plan.checks),
            boards=tuple(plan.boards),
            schemes=tuple(scheme.name for scheme in plan.schemes),
            impls=tuple(plan.impls),
            operations=tuple(plan.operations),
        ),
    )
    if against and baseline and means_latest(baseline):
        baseline = against.run  # this run is about to become the latest
    is_suite = name in SUITES
    with store.record(info) as recording:
        try:
            for result in suites.run_plan(lab, plan):
                recording.add(result)
        except KeyboardInterrupt:
            lab.progress(f"interrupted; the finished results are kept as run {info.short_id}")
            raise
        for problem in omissions(lab, plan, recording.run.results, command, every_check=is_suite):
            recording.add(problem)
        comparison = None
        try:
            if is_suite:
                comparison = gate.judge(store, recording.run, baseline, tolerance)
            elif name == "benchmark":  # the one command whose checks pass however slow the code is
                comparison = gate.judge_command(store, recording.run)
        except (RunDamaged, InputError) as error:  # keep the run, which can be the next baseline
            lab.progress(f"error: {error}")
            comparison = gate.unreadable(error)
        return recording.finish(comparison)


def _only_folder(lab: Lab, plan: Plan) -> Path | None:
    """The user's scheme or RTL, if the run checks nothing else. Its commits are the history."""
    boards = map(lab.bench.board, plan.boards or lab.bench.default_boards())
    folders = {scheme.folder or board.rtl_folder for board in boards for scheme in plan.all_schemes}
    return folders.pop() if len(folders) == 1 else None
