"""Runs a program that was linked with libFuzzer."""

import subprocess


def run_fuzzer(*command, cwd=None):
    # A child inherits pytest's peak memory, and libFuzzer would hold that against its own limit.
    # `timeout` forks, so the count starts again.
    command = ["timeout", "1h", *command]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
