"""A scheme folder in a repository of its own: bisected, and gated by the nightly jobs."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.cli import hopelab, hopelab_json

ROOT = Path(__file__).parents[2]
HASH = "    sha3_256(ss, message, sizeof message);\n    return 0;"
BRANCH = '    if (sk[0] & 1)\n        __asm__ volatile("nop");\n'
ONE_CHECK = "--scheme ./toy --check benchmark --board m4 --operation decaps"


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    return subprocess.check_output(["git", *identity, *arguments], text=True).strip()


def commit(title):
    git("add", ".")
    git("commit", "--quiet", "--allow-empty", "--message", title)
    return git("rev-parse", "HEAD")


def shell(script, status=0, **variables):
    """`hopelab` is the real command. `make` is not, for it would install the lab again."""
    command, env = ["bash", "-e", "-c", script], os.environ | variables
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    programs = tmp_path / "bin"
    programs.mkdir()
    for name, line in {"hopelab": f'"{sys.executable}" -m hopelab "$@"', "make": "true"}.items():
        (programs / name).write_text(f"#!/bin/sh\nexec {line}\n")
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    shutil.copytree(ROOT / "examples/toy-lwe", tmp_path / "mine/toy")
    monkeypatch.chdir(tmp_path / "mine")
    Path(".gitignore").write_text("hopelab-data/\n")
    git("init", "--quiet")


def test_a_secret_branch_is_found_though_the_files_that_judge_it_were_renamed():
    Path("lab").mkdir()
    shutil.copytree("toy", "lab/old")
    shutil.copy(ROOT / "examples/toy-lwe.ct.toml", "lab/old.toml")
    Path("lab/old-bench.toml").write_text('[boards.m4]\nmodel = "m4"\n')
    good = commit("As it was")

    def night(name, *more, status):
        files = f"--marks lab/{name}.toml --bench lab/{name}-bench.toml --reference lab/{name}"
        options = f"--scheme ./toy --check ct --operation decaps {files}"
        return hopelab_json("run", *options.split(), *more, status=status)

    night("old", status=0)
    hopelab("baseline", "accept", "--reason", "good", "--file", "baseline.json")
    source = Path("toy/kem.c")
    source.write_text(source.read_text().replace(HASH, BRANCH + HASH))
    culprit = commit("Branch on the key")
    for ending in ("", ".toml", "-bench.toml"):
        git("mv", f"lab/old{ending}", f"lab/new{ending}")
    commit("Rename")
    failed = night("new", "--baseline", "baseline.json", status=1)

    assert f"{culprit} is the first bad commit" in shell(failed["comparison"]["bisect"])
    git("bisect", "reset")
    assert git("status", "--porcelain") == ""

    own = shlex.split(failed["results"][0]["reproduce"])[1:]
    assert own[0] == "ct"
    assert hopelab_json(*own, "--bisect", status=1)["bisecting"]
    assert hopelab_json("export")["run"]["id"] == failed["run"]
    mistyped = shell(f"git bisect start HEAD {good}; git bisect run hopelab ct --bisct || true")
    assert "the bisection stops here" in mistyped
    assert "first bad commit" not in mistyped


@pytest.mark.parametrize("command", ["run", "kat", "interop", "benchmark", "ct", "tvla"])
def test_only_a_verdict_marks_a_commit(command):
    hopelab(command, "--scheme", "./not-there-yet", "--bisect", status=125)
    hopelab(command, "--no-such-option", "--bisect", status=128)


@pytest.mark.full
def test_the_workflow_gates_the_folder_against_the_committed_baseline(tmp_path):
    head = commit("As it was")
    steps = yaml.safe_load((ROOT / "deploy/github-nightly.yml").read_text())["jobs"]["lab"]["steps"]
    install, run, report = (step["run"] for step in steps if "run" in step)
    lab = {"LAB_URL": str(Path.cwd()), "LAB_COMMIT": head, "RUNNER_TEMP": str(tmp_path)}
    shell(install, GITHUB_PATH="../path", **lab)
    assert Path("../path").read_text() == f"{tmp_path}/hopelab/.venv/bin\n"
    assert "No baseline.json" in shell(run, status=3, OPTIONS=ONE_CHECK)
    shell(report, GITHUB_STEP_SUMMARY="../summary.md")
    hopelab("import", "build/nightly/run.json", "--data", "build/github")
    accept = "baseline accept --data build/github --reason first --file baseline.json"
    hopelab(*accept.split())
    assert "No regression in 1 check" in shell(run, OPTIONS=ONE_CHECK)


def test_the_service_tests_the_newest_commit_on_virtual_boards(tmp_path):
    commit("As it was")
    git("clone", "--quiet", ".", tmp_path / "clone")
    newest = commit("Today's")
    unit = (ROOT / "deploy/hopelab-nightly.service").read_text()
    assert "\nWorkingDirectory=/opt/hopelab\n" not in unit
    lines = re.findall(r"^ExecStart\w*=(?:/opt/hopelab/.venv/bin/)?(.*)", unit, re.MULTILINE)
    shell("\n".join(["cd ../clone", *lines]), OPTIONS=ONE_CHECK)
    assert hopelab_json("export", cwd=tmp_path / "clone")["run"]["source"]["commit"] == newest
