"""A damaged database is refused as it is, and a damaged run is named."""

import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest
import sqlalchemy as sa

from hopelab.errors import LabError
from hopelab.results import baseline, gate, queries
from hopelab.results.storage import schema
from hopelab.results.storage.failures import DatabaseDamaged, DatabaseUnavailable, RunDamaged
from hopelab.results.storage.rows import without_curve
from hopelab.results.store import Store
from hopelab.results.upload import UploadFailed, upload_pending
from support import records as make
from support.cli import hopelab
from support.databases import back_to_0002, run_under_way
from support.serving import TOKEN, served

DATA = Path("hopelab-data")
FILE = DATA / "results.sqlite"
RUN = make.run(*make.good_results(), nights_ago=1)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    with Store(f"sqlite:///{folder}/{FILE.name}") as store:
        store.add(RUN)
        baseline.accept(store, RUN.id, "good")
    return folder


@pytest.fixture
def data(sound):
    shutil.copytree(sound, DATA)


def execute(script):
    with closing(sqlite3.connect(FILE)) as connection:
        connection.executescript(script)


def cut(size):
    FILE.write_bytes(FILE.read_bytes()[:size])


def files():
    return {path.name: path.read_bytes() for path in DATA.iterdir()}


def flip(table, column, where="true"):
    """One bit, in the middle of the value."""
    with closing(sqlite3.connect(FILE)) as connection, connection:
        query = f"SELECT rowid, {column} FROM {table} WHERE {where}"
        row, value = connection.execute(query).fetchone()
        if isinstance(value, int):
            flipped = value ^ 64
        else:
            flipped = bytearray(value.encode() if isinstance(value, str) else value)
            flipped[len(flipped) // 2 & ~1] ^= 1
            flipped = flipped.decode() if isinstance(value, str) else flipped
        connection.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (flipped, row))


def page_of(name):
    with closing(sqlite3.connect(FILE)) as connection:
        query = "SELECT rootpage FROM sqlite_master WHERE name = ?"
        (page,) = connection.execute(query, [name]).fetchone()
    return slice((page - 1) * 4096, page * 4096)


def forget_the_rows(table):
    damaged = bytearray(FILE.read_bytes())
    damaged[page_of(table).start + 4] = 0  # the low byte of the count of cells
    FILE.write_bytes(damaged)


HARMS = {
    "empty": lambda: cut(0),
    "one byte": lambda: cut(1),
    "header alone": lambda: cut(100),
    "half": lambda: cut(FILE.stat().st_size // 2),
    "a page short": lambda: cut(-4096),
    "a byte short": lambda: cut(-1),
    "foreign": lambda: (FILE.unlink(), execute("CREATE TABLE notes (text)")),
    "no table": lambda: (FILE.unlink(), execute("PRAGMA journal_mode = WAL")),
    "no baselines": lambda: execute("DROP TABLE baselines"),
    "baselines uncounted": lambda: forget_the_rows("baselines"),
    "baselines on an empty table's page": lambda: execute(
        "PRAGMA writable_schema = ON; UPDATE sqlite_master SET rootpage ="
        " (SELECT rootpage FROM sqlite_master WHERE name = 'failures') WHERE name = 'baselines'"
    ),
    "no version": lambda: execute("DELETE FROM hopelab_version"),
}


@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_file_is_refused_and_left_untouched(data, harm):
    HARMS[harm]()
    before = files()
    for opening in (Store.open, Store.open_to_prune):
        with pytest.raises(DatabaseUnavailable, match=r"results\.sqlite"), opening(DATA):
            pass
    assert files() == before


def test_a_run_does_not_start_afresh_on_an_emptied_file(data):
    cut(0)
    assert "the file is empty" in hopelab("run", "--check", "kat", status=3).stderr
    assert FILE.read_bytes() == b""


def test_a_killed_runs_log_outlives_the_loss_of_the_file(data):
    with run_under_way(f"sqlite:///{FILE}"):
        pass
    log = files()["results.sqlite-wal"]
    for lose in (lambda: cut(0), FILE.unlink):
        lose()
        with pytest.raises(DatabaseDamaged):
            Store.open(DATA)
        assert files()["results.sqlite-wal"] == log != b""


def test_a_link_to_a_disk_that_is_not_mounted_is_no_new_database():
    DATA.mkdir()
    FILE.symlink_to("../results.sqlite")
    with pytest.raises(DatabaseDamaged, match="is a link"):
        Store.open(DATA)


def test_a_lost_table_is_refused_on_either_kind(store, database_url):
    with store.database.begin() as connection:
        schema.baselines.drop(connection)
    with pytest.raises(DatabaseDamaged, match="lost the table baselines"):
        Store(database_url)


def test_a_first_run_that_is_killed_leaves_no_half_made_database():
    script = """
import os, pathlib, hopelab.results.storage.migrations as m, hopelab.results.store as s
upgrade = m.upgrade
m.upgrade = lambda connection: (upgrade(connection), os._exit(9))
s.Store.open(pathlib.Path("hopelab-data"))"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert not FILE.exists()
    with Store.open(DATA) as store:
        assert store.add(RUN)
    assert set(files()) == {"results.sqlite", "results.sqlite-reserve"}


@pytest.mark.parametrize(
    ("table", "column"),
    [
        *(("results", column) for column in ("document", "status", "kind", "position", "run")),
        *(("runs", column) for column in ("status", "suite", "bench", "started", "counts")),
        *(("run_documents", column) for column in ("document", "snapshot", "run")),
        ("baselines", "run"),
    ],
)
def test_a_flipped_bit_in_a_baseline_is_named_and_never_hides_it(data, table, column):
    flip(table, column)
    with Store.open(DATA) as store, pytest.raises(RunDamaged, match=RUN.id):
        gate.judge(store, make.run(*make.good_results()))


@pytest.mark.parametrize("column", ["document", "packed_t"])
def test_a_flipped_bit_in_a_curve_is_named_though_it_parses(data, column):
    flip("curves", column)
    with Store.open(DATA) as store, pytest.raises(RunDamaged, match=RUN.id):
        store.load(RUN.id)


@pytest.mark.parametrize(("position", "run"), [("2 - position", "-run"), ("position", "3 + run")])
def test_an_index_that_leads_to_another_result_is_named(data, position, run):
    with Store.open(DATA) as store:
        store.add(make.run(*make.good_results()))
    index = page_of("sqlite_autoindex_results_1")
    before = FILE.read_bytes()[index]
    execute(
        f"UPDATE results SET run = -run, position = {position} WHERE position IN (0, 2);"
        f"UPDATE results SET run = {run} WHERE run < 0"
    )
    swapped = bytearray(FILE.read_bytes())
    swapped[index] = before
    FILE.write_bytes(swapped)
    with Store.open(DATA) as store, pytest.raises(RunDamaged, match="where the index has it"):
        store.load(RUN.id)


def test_every_reader_names_the_damaged_run(data, monkeypatch):
    flip("results", "document", "kind = 'benchmark'")
    for reader in (["export"], ["compare"], ["baseline", "accept", "--reason", "again"]):
        assert f"run {RUN.id} is damaged" in hopelab(*reader, status=3).stderr
    one_check = ("run", "--check", "kat", "--board", "host")
    assert f"run {RUN.id} is damaged" in hopelab(*one_check, status=3).stdout

    monkeypatch.setenv("HOPELAB_UPLOAD_TOKEN", TOKEN)
    with Store.open(DATA) as store, Store.open(Path("server")) as central:
        with served(store) as client:
            for path in (f"/runs/{RUN.id}/benchmarks", f"/api/runs/{RUN.id}/export/json"):
                reply = client.get(path)
                assert (reply.status_code, f"run {RUN.id} is damaged" in reply.text) == (500, True)
        with served(central, token=TOKEN) as client, pytest.raises(UploadFailed, match=RUN.id):
            upload_pending(store, str(client.base_url))
        [newer] = queries.list_runs(central).items

        baseline.accept(store, newer.id, "the old one is damaged")
        assert gate.judge(store, store.load(newer.id)).verdict != "incomplete"


@pytest.mark.parametrize("flips", [60, pytest.param(5_000, marks=pytest.mark.full)])
def test_no_flipped_bit_in_the_file_crashes_or_passes_a_slower_run(data, flips):
    whole = FILE.read_bytes()
    used = [offset for offset, byte in enumerate(whole) if byte]
    slower = make.run(*make.good_results()[:2], make.benchmark(worst=1), *make.good_results()[3:])
    pruned = RUN.model_copy(update={"results": tuple(map(without_curve, RUN.results))})
    chance = random.Random(1)
    for _ in range(flips):
        flipped = bytearray(whole)
        flipped[chance.choice(used)] ^= 1 << chance.randrange(8)
        FILE.write_bytes(flipped)
        with suppress(LabError), Store.open(DATA) as store:
            with suppress(LabError):
                assert gate.judge(store, slower).verdict == "regression"
            assert store.load(store.resolve("latest")) in (RUN, pruned)


def test_the_migration_guards_what_was_stored_before_it(database_url, store):
    store.add(RUN)
    baseline.accept(store, RUN.id, "good")
    back_to_0002(store)
    with store.database.begin() as connection:
        for statement in (
            "ALTER TABLE results DROP COLUMN curve_crc",
            "ALTER TABLE baselines DROP COLUMN run_id",
            "UPDATE hopelab_version SET version_num = '0001'",
        ):
            connection.execute(sa.text(statement))
    with Store(database_url) as migrated:
        assert migrated.load(RUN.id) == RUN
        with migrated.database.begin() as connection:
            assert connection.scalar(sa.select(schema.baselines.c.run_id)) == RUN.id
            connection.execute(schema.curves.update().values(packed_t=make.curve().packed_t))
        with pytest.raises(RunDamaged, match="checksum"):
            migrated.load(RUN.id)
