"""The tutorial's commands, as they stand in the page, give the output that it shows."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from hopelab.results.store import Store
from support.cli import hopelab
from support.serving import served
from support.shared import REPOSITORY

PAGE = (REPOSITORY / "docs/tutorial.md").read_text()
# Each step is a command, and the lines of output below it.
(MAKE_RUN, ACTIVATE, *STEPS) = [
    step.split("\n", 1)
    for block in re.findall(r"```console\n(.*?)```", PAGE, re.S)
    for step in re.split(r"^\$ ", block, flags=re.M)[1:]
]


def assert_shows(output, quoted):
    """The quoted pieces come in their order, whatever the widths of a table's columns."""
    rest = " ".join(output.split())
    for piece in re.split(r"\.\.\.|\n", quoted):
        if piece := " ".join(piece.split()):
            assert piece in rest, output
            rest = rest.split(piece, 1)[1]


def type_in(command):
    program, *arguments = shlex.split(command, comments=True)
    if program == "cd":
        os.chdir(*arguments)
        return ""
    if program == "hopelab":
        status = re.search(r"# exits (\d)$", command)
        done = hopelab(*arguments, status=int(status[1]) if status else 0)
        return done.stdout + done.stderr
    return subprocess.check_output(command, shell=True, text=True)


@pytest.mark.full
def test_the_first_step(tmp_path):
    (make_run, quoted), (activate, _) = MAKE_RUN, ACTIVATE
    # The tests already run in what set-up installs, and must not change it.
    settings = {"MAKEFLAGS": "", "ARGS": "", "HOPELAB_DATA": str(tmp_path)}
    script = f"{make_run} --assume-old=setup && {activate} && hopelab --version"
    output = subprocess.check_output(
        script, shell=True, text=True, cwd=REPOSITORY, env=os.environ | settings
    )
    assert_shows(output, quoted)


def test_from_a_folder_to_a_report():
    Path("examples").symlink_to(REPOSITORY / "examples")
    for command, quoted in STEPS:
        assert_shows(type_in(command), quoted)

    report = Path("gadget.html").read_text()
    for promised in ("none detected", "<svg", "secrets with no masks", "masked-and/repaired.toml"):
        assert promised in report
    with Store.open(Path("hopelab-data")) as store, served(store) as client:
        overview = client.get("/").text
    assert "<h1>Failed</h1>" in overview
    assert "and_leaky" in overview
