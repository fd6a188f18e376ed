"""The files that deploy the lab, each checked as far as it can be without Docker or Grafana."""

import json
import os
import re
import subprocess
from datetime import timedelta
from pathlib import Path

import psycopg
import pytest
import yaml

from hopelab.results import gate
from hopelab.results.archive import as_json
from hopelab.results.records import Selection
from hopelab.results.store import Store
from support import records as make
from support.databases import back_to_0003, run_under_way, wait_until
from support.serving import BEARER, TOKEN, served
from support.tools import program

ROOT = Path(__file__).parents[2]
DASHBOARDS = sorted((ROOT / "dashboards/hopelab").glob("*.json"))
M0 = make.subject("m0")
AREA, COPROCESSOR = "Area without the RAM, gate equivalents", {"scheme": "rlwe-p1-cpa"}
SECRETS = (
    "POSTGRES_PASSWORD",
    "HOPELAB_DATABASE_PASSWORD",
    "GRAFANA_DATABASE_PASSWORD",
    "HOPELAB_PASSWORD",
    "GRAFANA_PASSWORD",
    "GRAFANA_SECRET_KEY",
)


@pytest.fixture(scope="module")
def grafana(postgres):
    """A connection as Grafana's role, to a database set up as compose does it."""
    passwords = dict.fromkeys(SECRETS, "it's a password")
    command = [postgres.programs / "psql", "-q", postgres.url("postgres")]
    subprocess.run([*command, "-f", ROOT / "deploy/postgres-init.sql"], env=passwords, check=True)
    with Store(postgres.url("hopelab", "hopelab")) as store:
        good = make.run(*make.good_results(), make.benchmark(M0), nights_ago=2)
        store.add(good)
        back_to_0003(store)  # so that Grafana's role must still read a view that was migrated
    with Store(postgres.url("hopelab", "hopelab")) as store:
        store.add(make.run(make.coprocessor_benchmark(), nights_ago=3))
        finding = make.ct(findings=[make.finding()], variant="clang -O2")
        worse = [*make.good_results(), make.benchmark(M0, stack=9_000), finding]
        comparison = gate.judge(store, make.run(*worse), good.id)
        store.add(make.run(*worse, nights_ago=1, comparison=comparison))
        gadget = make.tvla(make.subject("stm32f407", "masked_and", "z-gadget"), operation="call")
        masked = make.tvla(make.subject(impl="masked"), {})
        store.add(make.run(gadget, masked, suite="tvla", selection=Selection(schemes=["z-gadget"])))
        part = Selection(impls=["rng"])
        store.add(make.run(make.tvla(make.subject(impl="rng")), selection=part))
        store.add(make.run(make.kat(status="failed"), make.tvla(M0), bisecting=True))
        store.add(make.run(make.kat(M0, "failed"), bench="mended", nights_ago=1))
        with served(store, token=TOKEN) as client:
            mended = as_json(make.run(make.kat(M0), bench="mended"))
            client.post("/api/runs", content=mended, headers=BEARER).raise_for_status()
    with psycopg.connect(postgres.url("hopelab", "hopelab_grafana"), autocommit=True) as connection:
        yield connection
    postgres.execute("DROP DATABASE hopelab WITH (FORCE)")
    postgres.execute("DROP ROLE hopelab, hopelab_grafana")


def expanded(sql, variables):
    """As Grafana's PostgreSQL source expands macros."""
    start, end = ((make.NOW + timedelta(days=days)).isoformat() for days in (-90, 1))
    sql = re.sub(r"\$\{(\w+):sqlstring\}", lambda name: f"'{variables[name[1]]}'", sql)
    sql = re.sub(r"\$__time\((\w+)\)", r'\1 AS "time"', sql)
    sql = re.sub(r"\$__timeFilter\((\w+)\)", rf"\1 BETWEEN '{start}' AND '{end}'", sql)
    assert "$" not in sql
    return sql


def rows_of(grafana, title, **variables):
    panels = (panel for path in DASHBOARDS for panel in json.loads(path.read_text())["panels"])
    [sql] = (panel["targets"][0]["rawSql"] for panel in panels if panel["title"] == title)
    return grafana.execute(expanded(sql, {"suite": "nightly", "bench": "bench-a"} | variables))


@pytest.mark.parametrize("path", DASHBOARDS, ids=lambda path: path.stem)
def test_every_panel_finds_rows_as_grafanas_role(grafana, path):
    dashboard = json.loads(path.read_text())
    provisioned = yaml.safe_load(
        (ROOT / "dashboards/provisioning/datasources/hopelab.yaml").read_text()
    )
    [source] = provisioned["datasources"]
    assert source["user"] == grafana.info.user
    variables = {}
    for variable in dashboard["templating"]["list"]:
        [variables[variable["name"]]] = grafana.execute(
            expanded(variable["query"], variables)
        ).fetchone()
    for panel in dashboard["panels"]:
        [target] = panel["targets"]
        assert target["datasource"] == {"type": source["type"], "uid": source["uid"]}
        chosen = variables | (COPROCESSOR if panel["title"] == AREA else {})
        cursor = grafana.execute(expanded(target["rawSql"], chosen))
        rows = cursor.fetchall()
        assert rows, panel["title"]
        if target["format"] == "time_series":
            assert cursor.description[0].name == "time"
            assert [row[0] for row in rows] == sorted(row[0] for row in rows)


@pytest.mark.parametrize(
    ("title", "row"),
    [
        ("The newest verdict of each check", "tvla stm32f407 z-gadget masked_and call"),
        ("The newest verdict of each check", "tvla m4 newhope masked decaps"),
        ("The newest verdict of each check", "tvla m4 newhope rng decaps"),
        ("To look at in the last run", "benchmark m0 newhope opt"),
    ],
)
def test_grafana_shows_harnesses_masked_code_and_regressions(grafana, title, row):
    assert any(name.startswith(row) for name, *_ in rows_of(grafana, title))


def test_grafana_lists_what_is_open_and_no_step_of_a_bisection(grafana):
    assert [row[:2] for row in rows_of(grafana, "What is open, on all benches")] == [
        ("benchmark m0 newhope opt", "regression"),
        ("ct m4 newhope opt clang -O2", "failed"),
    ]
    verdicts = rows_of(grafana, "The newest verdict of each check")
    assert not any(name.startswith("tvla m0") for name, *_ in verdicts)


def test_grafana_shows_a_coprocessors_area_once_for_each_run(grafana):
    [(_, series, area)] = rows_of(grafana, AREA, **COPROCESSOR)
    assert series.startswith("asic rtl (simulated)") and area == 7_500


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT * FROM public.run_documents",
        "DELETE FROM report.runs",
        "CREATE TABLE report.mine ()",
        "CREATE TEMPORARY TABLE mine ()",
    ],
)
def test_grafanas_role_can_only_read_the_views(grafana, statement):
    with pytest.raises(psycopg.errors.InsufficientPrivilege), grafana.transaction():
        grafana.execute("SET TRANSACTION READ WRITE")
        grafana.execute(statement)


def test_grafana_sees_a_killed_run_as_interrupted_before_hopelab_does(grafana, postgres):
    def status():
        return grafana.execute(
            "SELECT status FROM report.runs WHERE run_id = %s", [run_id]
        ).fetchone()

    with run_under_way(postgres.url("hopelab", "hopelab")) as run_id:
        assert status() == ("running",)
    wait_until(lambda: status() == ("interrupted",))


def compose_config(secrets):
    no_secrets = Path("empty.env").resolve()  # in place of a developer's own .env
    no_secrets.touch()
    command = [program("docker-compose"), "--env-file", no_secrets, "config"]
    environment = {"PATH": os.environ["PATH"]} | dict.fromkeys(secrets, "x" * 24)
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


def test_compose_is_valid_and_publishes_on_loopback_only():
    done = compose_config(SECRETS)
    assert done.returncode == 0, done.stderr
    services = yaml.safe_load(done.stdout)["services"]
    assert "ports" not in services["database"]
    assert all(
        "127.0.0.1" in str(port) for each in services.values() for port in each.get("ports", ())
    )
    written = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"].values()
    mounted = [volume.partition(":")[0] for each in written for volume in each.get("volumes", ())]
    assert all((ROOT / path).exists() for path in mounted if path.startswith("."))


@pytest.mark.parametrize("left_out", SECRETS)
def test_compose_has_no_default_password(left_out):
    done = compose_config(set(SECRETS) - {left_out})
    assert done.returncode != 0
    assert left_out in done.stderr


def test_the_workflow_passes_actionlint():
    subprocess.run([program("actionlint"), ROOT / "deploy/github-nightly.yml"], check=True)


def test_systemd_accepts_the_timer_and_its_service(tmp_path):
    for unit in (ROOT / "deploy").glob("hopelab-nightly.*"):
        text = unit.read_text().replace("/opt/hopelab/.venv/bin/hopelab", str(program("true")))
        (tmp_path / unit.name).write_text(text)
    command = [program("systemd-analyze"), "verify", *tmp_path.glob("hopelab-nightly.*")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "hopelab" not in done.stderr  # an unknown key is only a warning
