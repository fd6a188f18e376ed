"""Several processes must give what one gives."""

import os
import signal
import subprocess
import sys
import time

import pytest

from hopelab.errors import BenchError, InputError
from hopelab.hil import suites
from hopelab.hil.bench import Bench
from hopelab.hil.lab import Endpoint, Lab
from hopelab.hil.plan import Plan
from hopelab.hil.side_by_side import Task, in_order
from hopelab.schemes import BUILT_IN
from support.cli import hopelab
from support.planted import planted

M4 = [Endpoint("m4", BUILT_IN["newhope"], "opt")]


def wait_for(path):
    deadline = time.monotonic() + 120
    while not path.exists():
        assert time.monotonic() < deadline, "no worker came"
        time.sleep(0.02)


def after(path, then=lambda: ()):
    """A first task that keeps this process busy, so that the others fall to a worker."""

    def checks(_):
        wait_for(path)
        yield from then()

    return Task(M4, checks)


def touching(path, results=lambda: ()):
    def checks(_):
        path.touch()
        return results()

    return Task(M4, checks)


@pytest.mark.parametrize("fault", [None, ("m4/ring/ntt.S", ".syntax unified", "no assembly")])
def test_a_worker_gives_the_same_results_in_the_same_order(tmp_path, monkeypatch, fault):
    bench = Bench.default(fault and planted(tmp_path / "firmware", fault))
    plan = Plan(checks=["kat", "timing", "interop"], boards=["m4", "m0"], impls=["opt"])
    monkeypatch.setattr("hopelab.hil.suites.in_order", lambda lab, tasks, jobs: tasks)

    def run(jobs, around):
        lines = []
        with Lab(bench, seed=1, progress=lines.append) as lab:
            results = in_order(lab, around(suites.run_plan(lab, plan)), jobs)
            return [result.model_dump(exclude={"seconds"}) for result in results], lines

    alone = run(1, list)
    ended = tmp_path / "ended"
    assert run(2, lambda tasks: [after(ended), *tasks, touching(ended)]) == alone
    failures = [result["stage"] for result in alone[0] if result["status"] == "failed"]
    assert failures == (["build"] if fault else [])


def test_an_interrupted_run_keeps_what_the_workers_finished(tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    began = tmp_path / "third"
    tasks = [
        after(began, interrupt),
        Task(M4, lambda _: ["finished"]),
        touching(began, lambda: time.sleep(600)),
    ]
    kept = []
    with Lab(Bench.default(), seed=1) as lab, pytest.raises(KeyboardInterrupt):
        kept.extend(in_order(lab, tasks, 2))
    assert kept == ["finished"]


def test_an_error_out_of_turn_loses_no_result_before_it():
    def refuse(_):
        raise InputError("no such thing")

    tasks, kept = [Task((), lambda _: ["first"]), Task(M4, refuse, by_the_clock=True)], []
    with Lab(Bench.default(), seed=1) as lab, pytest.raises(InputError, match="no such thing"):
        kept.extend(in_order(lab, tasks, 2))
    assert kept == ["first"]


def test_a_worker_that_dies_is_a_bench_failure(tmp_path):
    began = tmp_path / "began"
    tasks = [after(began), touching(began, lambda: os.kill(os.getpid(), signal.SIGKILL))]
    with Lab(Bench.default(), seed=1) as lab, pytest.raises(BenchError, match="m4 newhope opt"):
        list(in_order(lab, tasks, 2))


def test_a_script_needs_no_guard_and_leaves_no_worker_when_it_is_killed(tmp_path):
    (tmp_path / "script.py").write_text("""
import os, time
from hopelab.hil.bench import Bench
from hopelab.hil.lab import Endpoint, Lab
from hopelab.hil.side_by_side import Task, in_order
from hopelab.schemes import BUILT_IN

def stay(_):
    print(os.getpid(), flush=True)
    time.sleep(600)

print("began", flush=True)
task = Task([Endpoint("m4", BUILT_IN["newhope"], "opt")], stay)
list(in_order(Lab(Bench.default(), 1), [task, task], 2))
""")
    with subprocess.Popen([sys.executable, "script.py"], stdout=subprocess.PIPE) as script:
        try:
            first, *pids = (script.stdout.readline() for _ in range(3))
        finally:
            script.kill()
        assert first == b"began\n" and len(set(map(int, pids))) == 2
        assert script.communicate(timeout=60)[0] == b""  # the pipe ends with its last writer


@pytest.mark.parametrize(
    ("arguments", "env", "named"),
    [(["--jobs", "0"], {}, "--jobs"), ([], {"HOPELAB_JOBS": "many"}, "HOPELAB_JOBS")],
)
def test_a_wrong_number_of_jobs_is_named(arguments, env, named):
    assert named in hopelab("kat", *arguments, env=env, status=2).stderr


def test_a_worker_that_is_replaced_for_its_memory_alarms_nobody():
    env = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1"}
    narrowed = "--check", "benchmark", "--check", "timing", "--board", "m0", "--board", "m4"
    said = hopelab("run", *narrowed, "--jobs", 2, env=env).stderr
    assert not any(word in said for word in ("nanobind", "Warning"))
