"""Each way to install gives a working lab outside the checkout. Only committed files take part."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from support.shared import REPOSITORY
from support.tools import program

pytestmark = pytest.mark.full


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packaging") / "a clone"
    run("git", "clone", "--quiet", REPOSITORY, folder)
    return folder


@pytest.fixture(scope="module")
def sdist(clone):
    run(sys.executable, "-m", "build", "--sdist", "--outdir", clone.parent / "dist", clone)
    return next((clone.parent / "dist").glob("*.tar.gz"))


def new_environment(folder, version):
    python = shutil.which(f"python{version}")
    if not python or subprocess.run([python, "-c", ""], capture_output=True).returncode:
        pytest.skip(f"python{version} is not on the PATH")
    run(python, "-m", "venv", folder / "venv")
    return folder / "venv" / "bin"


def check_the_main_job(programs):
    assert json.loads(run(programs / "hopelab", "run", "--json"))["passed"]
    run(programs / "hopelab", "export", "--format", "html")


@pytest.mark.parametrize("version", ["3.11", "3.13"])
def test_a_wheel(clone, tmp_path, version):
    programs = new_environment(tmp_path, version)
    run(programs / "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, clone)
    (wheel,) = tmp_path.glob("*.whl")
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"hopelab"}
    run(programs / "pip", "install", wheel)
    check_the_main_job(programs)
    program("verilator")
    run(programs / "hopelab", "run", "--board", "asic", "--scheme", "rlwe-p1-cpa")


@pytest.mark.parametrize(("version", "extras"), [("3.11", "[hardware]"), ("3.13", "")])
def test_the_source_distribution(sdist, tmp_path, version, extras):
    programs = new_environment(tmp_path, version)
    run(programs / "pip", "install", f"{sdist}{extras}")
    check_the_main_job(programs)


@pytest.mark.parametrize("version", ["3.11", "3.13"])
def test_a_git_url(tmp_path, version):
    programs = new_environment(tmp_path, version)
    run(programs / "pip", "install", f"git+{REPOSITORY.as_uri()}")
    check_the_main_job(programs)
