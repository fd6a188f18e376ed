"""The tables. A record is kept whole in `document`; other columns are copies to search by."""

from datetime import UTC, datetime

import sqlalchemy as sa

REVISION = "0004"  # the migration that gives these tables
VERSION_TABLE = "hopelab_version"


class UtcTime(sa.TypeDecorator[datetime]):
    """SQLite drops the time zone, and PostgreSQL answers in the session's."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


metadata = sa.MetaData()


def _run_reference(*, primary_key: bool = False) -> sa.Column[int]:
    return sa.Column(
        "run", sa.Integer, sa.ForeignKey("runs.number"), primary_key=primary_key, nullable=False
    )


def _part_of_result(name: str, *columns: sa.schema.SchemaItem) -> sa.Table:
    return sa.Table(
        name,
        metadata,
        sa.Column("run", sa.Integer, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        *columns,
        sa.ForeignKeyConstraint(["run", "position"], ["results.run", "results.position"]),
    )


runs = sa.Table(
    "runs",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("suite", sa.Text, nullable=False),
    sa.Column("bench", sa.Text, nullable=False),
    sa.Column("narrowed", sa.Boolean, nullable=False),  # see RunInfo.is_part
    sa.Column("status", sa.Text, nullable=False, index=True),
    sa.Column("gate", sa.Text),
    sa.Column("started", UtcTime, nullable=False, index=True),
    sa.Column("finished", UtcTime),
    sa.Column("commit_id", sa.Text),
    sa.Column("commit_title", sa.Text, nullable=False),
    sa.Column("dirty", sa.Boolean, nullable=False),
    sa.Column("kinds", sa.Text, nullable=False),  # of its results, separated by spaces
    sa.Column("origins", sa.Text, nullable=False),  # likewise
    sa.Column("counts", sa.JSON, nullable=False),  # results by status
    sa.Column("bisecting", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("recorded_here", sa.Boolean, nullable=False, server_default=sa.false()),  # no copy
    sa.Column("sources", sa.JSON, nullable=False, server_default="{}"),  # of its folders, by scheme
    sa.Column("dismissed", sa.Text),  # the reason
)

# Apart from `runs`, so that listing ten years of them reads no large value.
run_documents = sa.Table(
    "run_documents",
    metadata,
    _run_reference(primary_key=True),
    sa.Column("document", sa.LargeBinary, nullable=False),
    sa.Column("snapshot", sa.LargeBinary),  # once the run has finished
)

results = sa.Table(
    "results",
    metadata,
    _run_reference(primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("key", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("board", sa.Text, nullable=False),
    sa.Column("scheme", sa.Text, nullable=False),
    sa.Column("impl", sa.Text, nullable=False),
    sa.Column("origin", sa.Text),
    sa.Column("document", sa.LargeBinary, nullable=False),
    sa.Column("curve_crc", sa.BigInteger),  # of curves.packed_t; a document has zlib's own check
)

costs = _part_of_result(
    "costs",
    sa.Column("operation", sa.Text, primary_key=True),
    sa.Column("series", sa.Text, nullable=False),  # a digest of the check's key and the operation
    sa.Column("conditions", sa.Text, nullable=False),  # a digest
    sa.Column("cycles_min", sa.BigInteger, nullable=False),
    sa.Column("cycles_mean", sa.Double, nullable=False),
    sa.Column("cycles_max", sa.BigInteger, nullable=False),
    sa.Column("stack_bytes", sa.BigInteger),
    sa.Column("code_bytes", sa.BigInteger),
    sa.Column("area_ge", sa.Double),
    # Covers the history of one series, which would otherwise touch a page for every night.
    sa.Index(
        "ix_costs_history",
        "series",
        "run",
        "conditions",
        "cycles_mean",
        "stack_bytes",
        "code_bytes",
        "area_ge",
    ),
)

power_verdicts = _part_of_result(
    "power_verdicts",
    sa.Column("verdict", sa.Text, nullable=False),
    sa.Column("traces", sa.BigInteger, nullable=False),
    sa.Column("max_t", sa.Double),
    sa.Column("traces_to_detect", sa.BigInteger),
    sa.Column("controls_behaved", sa.Boolean, nullable=False),
)

findings = _part_of_result(
    "findings",
    sa.Column("rank", sa.Integer, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),  # a kind of timing finding, or "power"
    sa.Column("function", sa.Text, nullable=False),
    sa.Column("file", sa.Text),
    sa.Column("line", sa.BigInteger),
    sa.Column("max_t", sa.Double),
)

curves = _part_of_result(
    "curves",
    sa.Column("document", sa.LargeBinary, nullable=False),  # with packed_t left empty
    sa.Column("packed_t", sa.LargeBinary, nullable=False),
)

baselines = sa.Table(
    "baselines",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),
    _run_reference(),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("accepted", UtcTime, nullable=False),
    sa.Column("run_id", sa.Text),  # says `run` again, so that damage cannot pick another baseline
)

failures = sa.Table(
    "failures",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),
    _run_reference(),
    sa.Column("position", sa.Integer),  # of the failed result; none for a regression
    sa.Column("key", sa.Text, nullable=False),
    sa.Column("closed", sa.Boolean, nullable=False, server_default=sa.false()),  # see standing.py
    info={"since": "0003"},
)

uploads = sa.Table(
    "uploads",
    metadata,
    _run_reference(primary_key=True),
    sa.Column("server", sa.Text, primary_key=True),
)
