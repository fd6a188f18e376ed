"""This computer's processor."""

import gc
import os

_MOST_CORES = 16  # more threads would only wait for the one that feeds them


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_CORES)


def collect_garbage_seldom() -> None:
    """For the lab's own processes. Python's default walks their many live objects for nothing."""
    gc.set_threshold(50_000)
