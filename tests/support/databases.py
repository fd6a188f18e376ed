"""Fixtures: an empty database of each kind, on a real PostgreSQL that the tests start."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg
import pytest

from hopelab.results.store import Store
from support.records import kat
from support.tools import program


@dataclass
class Cluster:
    """It has no TCP port: only a socket in its own folder."""

    folder: Path
    programs: Path

    def url(self, database, user="postgres"):
        return f"postgresql://{user}@/{database}?host={self.folder}"

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)


@pytest.fixture(scope="session")
def postgres():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    programs = program("initdb", *debian).resolve().parent
    folder = Path(tempfile.mkdtemp(prefix="hopelab-pg-"))  # short: a socket's path is limited
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    if user:
        shutil.chown(folder, user)

    def control(name, *arguments):
        command = [programs / name, "-D", folder / "data", *arguments]
        subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    control(
        "initdb",
        "--username=postgres",
        "--auth=trust",
        "--no-sync",
        "--encoding=UTF8",
        "--no-locale",
    )
    options = f"-c listen_addresses= -k {folder} -c fsync=off -c timezone=Asia/Tokyo"
    control("pg_ctl", "start", "--wait", "--log", folder / "log", "--options", options)
    yield Cluster(folder, programs)
    control("pg_ctl", "stop", "--mode=immediate")
    shutil.rmtree(folder)


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/results.sqlite"
    cluster = request.getfixturevalue("postgres")
    cluster.execute("DROP SCHEMA IF EXISTS public, report CASCADE; CREATE SCHEMA public")
    return cluster.url("postgres")


@pytest.fixture
def store(database_url):
    with Store(database_url) as opened:
        yield opened


def back_to_0003(store):
    with store.database.begin() as connection:
        views_too = " CASCADE" * (connection.dialect.name == "postgresql")
        for statement in (
            "DROP INDEX ix_costs_history",
            f"ALTER TABLE costs DROP COLUMN area_ge{views_too}",
            "CREATE INDEX ix_costs_history ON costs (series, run)",
            "UPDATE hopelab_version SET version_num = '0003'",
        ):
            connection.exec_driver_sql(statement)


def back_to_0002(store):
    back_to_0003(store)
    with store.database.begin() as connection:
        views_too = " CASCADE" * (connection.dialect.name == "postgresql")
        connection.exec_driver_sql(f"DROP TABLE failures{views_too}")
        for column in ("bisecting", "recorded_here", "sources", "dismissed"):
            connection.exec_driver_sql(f"ALTER TABLE runs DROP COLUMN {column}{views_too}")
        connection.exec_driver_sql("UPDATE hopelab_version SET version_num = '0002'")


_RECORD_AND_WAIT = """
import sys
from hopelab.results.records import KnownAnswers, RunInfo
from hopelab.results.store import Store
with Store(sys.argv[1]).record(RunInfo(suite="nightly")) as recording:
    recording.add(KnownAnswers.model_validate_json(sys.argv[2]))
    print(recording.run.id, flush=True)
    input()
"""


@contextmanager
def run_under_way(url):
    """Yields the id of a run that another process is recording, and then kills that process."""
    command = [sys.executable, "-c", _RECORD_AND_WAIT, url, kat().model_dump_json()]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            yield child.stdout.readline().strip()
        finally:
            child.kill()


def wait_until(holds):
    """PostgreSQL takes a moment to notice that a client has died."""
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)
