"""Spreads a run's tasks over processes, and gives the results that one process would, in its order.

This process works through the tasks from the first, and the others take those ahead of it. They
join once they have started, so a short run never waits for them.
"""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

from hopelab.errors import BenchError, LabError
from hopelab.hil.lab import Endpoint, Experience, Lab
from hopelab.processor import collect_garbage_seldom
from hopelab.results.records import Result

_ORPHAN_POLL_S = 0.5


@dataclass(frozen=True)
class Task:
    endpoints: Sequence[Endpoint]
    checks: Callable[[Lab], Iterator[Result]]
    by_the_clock: bool = False  # it measures wall time, so nothing may run beside it


@dataclass(frozen=True)
class _Done:
    results: list[Result]
    experience: Experience
    unshown_progress: list[str] = field(default_factory=list)


def in_order(lab: Lab, tasks: Sequence[Task], processes: int) -> Iterator[Result]:
    movable = [n for n, task in enumerate(tasks) if _is_movable(lab, task)]
    if processes == 1 or len(tasks) == 1 or not movable:
        for task in tasks:
            yield from task.checks(lab)
        return

    ahead: dict[int, Future[_Done]] = {}  # by their number: on offer, under way or done
    try:
        for number in (n for n in movable if tasks[n].by_the_clock):
            ahead[number] = _done_here(lab, tasks[number])
        with _workers(lab, min(processes - 1, len(movable))) as offer:
            ahead = {number: ahead.get(number) or offer(tasks[number]) for number in movable}
            for number, task in enumerate(tasks):
                taken = ahead.pop(number, None)
                if taken and not taken.cancel():
                    for later, offered in ahead.items():  # rather than wait
                        if not taken.done() and offered.cancel():
                            ahead[later] = _done_here(lab, tasks[later])
                    yield from _in_its_turn(lab, task, taken.result())
                else:
                    yield from task.checks(lab)
    except KeyboardInterrupt:
        for future in ahead.values():
            if future.done() and not future.cancelled() and not future.exception():
                yield from future.result().results
        raise


def _is_movable(lab: Lab, task: Task) -> bool:
    return bool(task.endpoints) and all(map(lab.is_private, task.endpoints))


def _in_its_turn(lab: Lab, task: Task, done: _Done) -> Iterator[Result]:
    if any(map(lab.has_given_up, task.endpoints)):  # the task could not know that
        yield from task.checks(lab)
        return
    lab.learn(done.experience)
    for line in done.unshown_progress:
        lab.progress(line)
    yield from done.results


def _done_here(lab: Lab, task: Task) -> Future[_Done]:
    future: Future[_Done] = Future()
    with lab.twin(lab.progress) as twin:
        try:
            future.set_result(_Done(list(task.checks(twin)), twin.experience))
        except LabError as error:  # it ends the run in its turn, after the results before it
            future.set_exception(error)
    return future


def _done_by_a_worker(lab: Lab, task: Task) -> _Done:
    lines: list[str] = []
    with lab.twin(lines.append) as twin:
        return _Done(list(task.checks(twin)), twin.experience, lines)


@contextmanager
def _workers(lab: Lab, count: int) -> Iterator[Callable[[Task], Future[_Done]]]:
    """Gives the function that offers them a task. Cancelling its future takes the offer back."""
    # Unlike multiprocessing, loky neither forks threads nor runs the user's script again.
    from loky import ProcessPoolExecutor

    # It replaces a worker that a long power test has made large, which is no cause for alarm.
    warnings.filterwarnings("ignore", category=UserWarning, module="loky.process_executor")
    processes = ProcessPoolExecutor(count, initializer=_start_worker, initargs=(os.getpid(),))
    settings = lab.twin()
    spawning = threading.Lock()

    def wait_for_a_worker() -> None:
        # The workers inherit this, so Ctrl-C reaches only the process that keeps the results.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            with spawning:
                started = processes.submit(os.getpid)
            started.result()
        except RuntimeError:  # the run has ended, or the first task will say what broke
            pass

    def hand_over(task: Task) -> _Done:
        try:
            done: _Done = processes.submit(_done_by_a_worker, settings, task).result()
        except BrokenExecutor as error:
            raise BenchError(
                f"the process that was checking {task.endpoints[0]} died, perhaps out of memory\n"
                "  --jobs 1 checks one image at a time"
            ) from error
        return done

    # The process pool would take tasks before it has a worker free, so threads hold them back.
    threads = ThreadPoolExecutor(count, "tasks", initializer=wait_for_a_worker)
    try:
        yield lambda task: threads.submit(hand_over, task)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        with spawning:
            processes.shutdown(kill_workers=True)


def _start_worker(parent: int) -> None:
    """A run that is killed must leave no worker behind."""
    collect_garbage_seldom()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_ORPHAN_POLL_S)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
