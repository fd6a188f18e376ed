"""Keeps a coprocessor's area beside its cycles, and shows Grafana what is open."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_HISTORY = ["series", "run", "conditions", "cycles_mean", "stack_bytes", "code_bytes", "area_ge"]
_BENCHMARKS = """
    CREATE OR REPLACE VIEW report.benchmarks AS
    SELECT r.id AS run_id, r.started, r.suite, r.bench, r.narrowed,
        CASE WHEN r.sources -> c.scheme IS NULL THEN r.commit_id
            ELSE r.sources -> c.scheme ->> 'commit' END AS commit_id,
        c.key AS check_name, c.board, c.scheme, c.impl, c.origin, p.conditions, p.operation,
        p.cycles_min, p.cycles_mean, p.cycles_max, p.stack_bytes, p.code_bytes, p.area_ge
    FROM results c JOIN runs r ON r.number = c.run
    JOIN costs p ON p.run = c.run AND p.position = c.position"""
_OPEN_FAILURES = """
    CREATE OR REPLACE VIEW report.open_failures AS
    SELECT r.id AS run_id, r.started, r.suite, r.bench, f.key AS check_name,
        f.position IS NULL AS regressed
    FROM failures f JOIN runs r ON r.number = f.run
    WHERE NOT f.closed AND NOT r.bisecting AND r.dismissed IS NULL"""
_BISECTION_STEPS = """
    CREATE OR REPLACE VIEW report.bisection_steps AS
    SELECT id AS run_id FROM runs WHERE bisecting"""


def upgrade() -> None:
    op.add_column("costs", sa.Column("area_ge", sa.Double))
    op.drop_index("ix_costs_history")
    op.create_index("ix_costs_history", "costs", _HISTORY)
    if op.get_bind().dialect.name == "postgresql":
        for view in (_BENCHMARKS, _OPEN_FAILURES, _BISECTION_STEPS):
            op.execute(view)
