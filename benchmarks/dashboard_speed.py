"""Times every page's data with ten years of nightly runs stored, then loads the server.

    hopelab run --suite nightly && hopelab export -o night.json
    python benchmarks/dashboard_speed.py night.json --data build/ten-years

The database is that one real run, stored for each night with a new commit and, now and then, other
cycle counts. The last nights keep their t curves, as after `hopelab prune`. It is filled once and
kept. Set HOPELAB_DATABASE_URL to an empty database to measure PostgreSQL.
"""

import argparse
import hashlib
import json
import os
import random
import secrets
import statistics
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import sqlalchemy as sa

from hopelab.results import documents, queries
from hopelab.results.archive import Archive
from hopelab.results.records import Benchmark, Result, Run, Source, Spread, Tvla
from hopelab.results.snapshot import RunSnapshot
from hopelab.results.storage import rows, schema
from hopelab.results.store import Store

TARGET_MS = 200
REPEATS = 7
NIGHTS_WITH_CURVES = 10
NIGHTS_BETWEEN_CHANGES = 40
READERS, UPLOADERS = 20, 2


def scaled(result: Result, factor: float) -> Result:
    if not isinstance(result, Benchmark):
        return result
    costs = [
        cost.model_copy(update={"cycles": Spread.of([round(cost.cycles.mean * factor)])})
        for cost in result.operations
    ]
    return result.model_copy(update={"operations": tuple(costs)})


def night(template: Run, age: int, bench: str) -> Run:
    factor = random.Random(age // NIGHTS_BETWEEN_CHANGES).uniform(1, 1.1)
    results = [scaled(result, factor) for result in template.results]
    started = datetime.now(UTC) - timedelta(days=age)
    commit = hashlib.sha1(str(age).encode()).hexdigest()
    return template.model_copy(
        update={
            "id": uuid.uuid4().hex,
            "suite": "nightly",
            "bench": bench,
            "started": started,
            "finished": started + timedelta(minutes=15),
            "source": Source(commit=commit, title=f"The commit of {started:%Y-%m-%d}"),
            "results": tuple(
                results if age < NIGHTS_WITH_CURVES else map(rows.without_curve, results)
            ),
        }
    )


def fill(store: Store, template: Run, nights: int) -> None:
    stored = queries.list_runs(store, *queries.matching(bench="bench")).total
    original = None
    for age in reversed(range(nights - stored)):
        run = night(template, age, "bench")
        if original is None or age < NIGHTS_WITH_CURVES or (age + 1) % NIGHTS_BETWEEN_CHANGES == 0:
            store.add(run)
            original = store.snapshot(run.id)
        else:
            copy_night(store, original, run)
        if age % 365 == 0:
            print(f"{age:,} nights to go", file=sys.stderr)


def copy_night(store: Store, original: RunSnapshot, run: Run) -> None:
    """Store `run` by copying the rows of an equal one inside the database, which is much faster."""
    snapshot = original.model_copy(update={"run": run.id, "source": run.source})
    runs = schema.runs
    with store.database.begin() as connection:
        source = connection.scalar(sa.select(runs.c.number).where(runs.c.id == original.run))
        insert = runs.insert().values(rows.run_row(run.info, list(run.results)))
        number = connection.scalar(insert.returning(runs.c.number))
        packed = {"document": rows.pack(run.info), "snapshot": rows.pack(snapshot)}
        connection.execute(schema.run_documents.insert().values(run=number, **packed))
        for table in (schema.results, schema.costs, schema.power_verdicts, schema.findings):
            columns = [sa.literal(number) if c.name == "run" else c for c in table.columns]
            copied = sa.select(*columns).where(table.c.run == source)
            connection.execute(table.insert().from_select(table.columns.keys(), copied))


def addresses(template: Run, run: str, old_run: str) -> dict[str, str]:
    """Every page, and every request that a page's script makes."""
    placed = list(enumerate(template.results))
    benchmark = next(at for at, r in placed if isinstance(r, Benchmark) and r.subject.impl == "opt")
    samples, power = max((r.samples, at) for at, r in placed if isinstance(r, Tvla) and r.curve)
    results, chart = f"/api/runs/{run}/results", f"/runs/{run}/results/{power}/chart"
    return {
        "overview": "/",
        "runs": "/runs",
        "runs, a late page": "/runs?offset=3000",
        "runs, searched": "/runs?search=commit+of+20&origin=simulated",
        "one run": f"/runs/{run}",
        "one result": f"/runs/{run}/results/0",
        "compare": f"/compare?baseline={old_run}&run={run}",
        "interop": f"/runs/{run}/interop",
        "benchmarks": f"/runs/{run}/benchmarks",
        "benchmarks: history": f"{results}/{benchmark}/history?operation=keypair",
        f"leakage: curve of {samples:,}": f"/runs/{run}/leakage?show={power}",
        "leakage: zoom": f"{chart}?start={samples // 3}&stop={samples // 2}",
        "leakage: one sample": f"{results}/{power}/curve/{samples // 2}",
        "schemes": "/schemes",
        "API reference": "/docs",
    }


@contextmanager
def server(data: Path, token: str) -> Iterator[tuple[str, int]]:
    command = [sys.executable, "-m", "hopelab", "serve", "--port=0", f"--data={data}", "--json"]
    environment = os.environ | {"HOPELAB_UPLOAD_TOKEN": token, "HOPELAB_PASSWORD": ""}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield (
                json.loads("".join(iter(process.stdout.readline, "}\n")) + "}")["url"],
                process.pid,
            )
        finally:
            process.terminate()


def connect(url: str) -> httpx.Client:
    return httpx.Client(base_url=url, trust_env=False, follow_redirects=True, timeout=300)


def timed(client: httpx.Client, address: str) -> float:
    started = time.perf_counter()
    client.get(address).raise_for_status()
    return 1000 * (time.perf_counter() - started)


def processor_ms(pid: int) -> float:
    """The server's own, which other work on the machine does not inflate. Not PostgreSQL's."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return 1000 * (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def time_pages(url: str, pid: int, template: Run, runs: list[str], old_run: str) -> bool:
    """Each repeat asks about another run, so that no curve comes from the server's cache."""
    times: dict[str, list[float]] = {}
    work: dict[str, list[float]] = {}
    with connect(url) as client:
        client.get("/api/health").raise_for_status()
        for run in runs:
            for name, address in addresses(template, run, old_run).items():
                before = processor_ms(pid)
                times.setdefault(name, []).append(timed(client, address))
                work.setdefault(name, []).append(processor_ms(pid) - before)
    print(f"{'ms':32}{'median':>8}{'worst':>8}{'worst CPU':>11}")
    for name, taken in times.items():
        print(f"{name:32}{statistics.median(taken):8.0f}{max(taken):8.0f}{max(work[name]):11.0f}")
    return all(max(taken) <= TARGET_MS for taken in times.values())


def load(url: str, token: str, template: Run, pages: list[str], seconds: float) -> None:
    """Any error ends the benchmark with its traceback."""
    done = threading.Event()

    def read(seed: int) -> list[float]:
        choose, taken = random.Random(seed).choice, []
        with connect(url) as client:
            while not done.is_set():
                taken.append(timed(client, choose(pages)))
        return taken

    def upload(bench: int) -> int:
        sent = 0
        with connect(url) as client:
            while not done.is_set():
                body = Archive(run=night(template, 1, f"remote-{bench}")).model_dump_json()
                headers = {"Authorization": f"Bearer {token}"}
                client.post("/api/runs", content=body, headers=headers).raise_for_status()
                sent += 1
        return sent

    with ThreadPoolExecutor(READERS + UPLOADERS) as pool:
        readers, uploaders = pool.map(read, range(READERS)), pool.map(upload, range(UPLOADERS))
        time.sleep(seconds)
        done.set()
        taken = [ms for reader in readers for ms in reader]
        print(
            f"{READERS} readers beside {UPLOADERS} benches for {seconds:g} s: {len(taken):,} reads "
            f"(median {statistics.median(taken):,.0f} ms), {sum(uploaders)} uploads, no error"
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("run", type=Path, help="a nightly run, exported as JSON")
    parser.add_argument("--data", type=Path, required=True, help="a folder for the database")
    parser.add_argument("--nights", type=int, default=3653)
    parser.add_argument("--seconds", type=float, default=30, help="how long the load lasts")
    arguments = parser.parse_args()

    template = documents.read(Archive, arguments.run).run
    with Store.open(arguments.data) as store:
        fill(store, template, arguments.nights)
        nights = queries.list_runs(store, *queries.matching(bench="bench"), limit=arguments.nights)
        dialect = store.database.engine.dialect.name
    print(f"{dialect}: {nights.total:,} nights of {len(template.results)} results each")
    recent, oldest = [run.id for run in nights.items[:REPEATS]], nights.items[-1].id
    token = secrets.token_hex(16)
    with server(arguments.data, token) as (url, pid):
        in_time = time_pages(url, pid, template, recent, oldest)
        pages = list(addresses(template, recent[0], oldest).values())
        if arguments.seconds:
            load(url, token, template, pages, arguments.seconds)
    sys.exit(0 if in_time else f"a request took more than {TARGET_MS} ms")


if __name__ == "__main__":
    main()
