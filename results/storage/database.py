"""Connects to SQLite or PostgreSQL, migrates it, and turns its failures into plain messages."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from hopelab.errors import InputError
from hopelab.results.storage import locks, schema
from hopelab.results.storage.failures import DatabaseDamaged, DatabaseUnavailable
from hopelab.results.storage.sqlite_file import SqliteFile

_SQLITE_WAIT_S = 60
_CONNECT_WAIT_S = 10
_BINARY_FORMAT = 1  # of results, in PostgreSQL's protocol
_FULL_DISK = "\n  its disk is full; run `hopelab prune`, and if that fails too, free 1 MB first"


class Database:
    def __init__(self, url: str | sa.URL, *, as_found: bool = False) -> None:
        """`as_found` neither migrates nor sets space aside, so it also opens on a full disk."""
        parsed = _parse(url)
        self.file = sqlite_file_of(parsed)
        self.locks: locks.Locks
        if self.file:
            self.name = str(parsed.database)
            self.engine = _sqlite_engine(parsed)
            self.locks = locks.FileLocks(self.file.path)
        else:
            self.name = parsed.set(query={}).render_as_string(hide_password=True)
            self.engine = _postgresql_engine(parsed)
            self.locks = locks.AdvisoryLocks(self.engine)
        try:
            with self.explained():
                self._prepare(as_found)
        except BaseException:
            self.engine.dispose()
            raise

    @contextmanager
    def begin(self) -> Iterator[sa.Connection]:
        """One transaction."""
        with self.explained(), self.engine.begin() as connection:
            yield connection

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.IntegrityError:
            raise
        except UnicodeDecodeError as error:  # SQLite's message quotes the bytes that it cannot read
            raise DatabaseDamaged(self.name, "it is malformed") from error
        except (sa.exc.DBAPIError, OSError) as error:
            cause = error.orig if isinstance(error, sa.exc.DBAPIError) else error
            advice = _FULL_DISK if self.file and self.file.disk_is_full() else ""
            raise DatabaseUnavailable(
                f"cannot use the results database {self.name}: {str(cause).strip()}{advice}"
            ) from error

    def _prepare(self, as_found: bool) -> None:
        found = self._inspect_file(self.file) if self.file else self._inspect_server()
        if found is None or (found != schema.REVISION and not as_found):
            with self.locks.hold(locks.MIGRATION):
                _migrate(self.engine)
        if self.file and not as_found:
            self.file.keep_reserve()

    def _inspect_server(self) -> str | None:
        """The revision, or None if the tables are still to be made."""
        with self.engine.connect() as connection:
            tables = set(sa.inspect(connection).get_table_names())
            ours = tables & {schema.VERSION_TABLE, *schema.metadata.tables}
            return self._revision(connection, tables) if ours else None

    def _inspect_file(self, file: SqliteFile) -> str:
        """The revision. A file that is not there is made, and one that is there must be whole."""
        if not file.path.exists():
            self._create(file)
        with _sqlite_alone(file.url_to_inspect()) as engine, engine.connect() as connection:
            file.require_every_page(connection)
            revision = self._revision(connection, set(sa.inspect(connection).get_table_names()))
            file.require_the_baselines(connection)
            return revision

    def _create(self, file: SqliteFile) -> None:
        with self.locks.hold(locks.MIGRATION):
            if file.path.exists():  # another process was first
                return
            with file.drafted() as draft, _sqlite_alone(draft) as engine:
                with engine.connect() as connection:
                    connection.exec_driver_sql("PRAGMA auto_vacuum = INCREMENTAL")  # for pruning
                _migrate(engine)
                with engine.connect() as connection:  # last, so that no table is in the log alone
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")  # readers never wait

    def _revision(self, connection: sa.Connection, tables: set[str]) -> str:
        query = sa.text(f"SELECT version_num FROM {schema.VERSION_TABLE}")
        found: str | None = connection.scalar(query) if schema.VERSION_TABLE in tables else None
        if found is None:
            raise DatabaseDamaged(self.name, "it is another program's, or has lost its version")
        if found != schema.REVISION:
            from hopelab.results.storage import migrations  # Alembic is slow to import

            if found not in migrations.known_revisions():
                raise InputError(
                    f"the results database {self.name} is from a newer hopelab\n"
                    f"  it is at version {found}, and this one knows up to {schema.REVISION}\n"
                    "  nothing was changed; upgrade hopelab, or choose another --data folder"
                )
        known = schema.metadata.tables.values()
        if lost := sorted({t.name for t in known if t.info.get("since", "") <= found} - tables):
            raise DatabaseDamaged(self.name, f"it has lost the table {', '.join(lost)}")
        return found


def sqlite_file_of(url: str | sa.URL) -> SqliteFile | None:
    parsed = _parse(url)
    return SqliteFile(str(parsed.database)) if parsed.get_backend_name() == "sqlite" else None


def _migrate(engine: sa.Engine) -> None:
    from hopelab.results.storage import migrations

    with engine.begin() as connection:
        if engine.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN IMMEDIATE")  # the driver would not, for DDL
        migrations.upgrade(connection)


def _sqlite_engine(url: sa.URL) -> sa.Engine:
    return sa.create_engine(url, connect_args={"timeout": _SQLITE_WAIT_S}, max_overflow=-1)


@contextmanager
def _sqlite_alone(url: sa.URL) -> Iterator[sa.Engine]:
    engine = _sqlite_engine(url)
    try:
        yield engine
    finally:
        engine.dispose()


def _parse(url: str | sa.URL) -> sa.URL:
    expected = "expected postgresql://user:password@host/database or sqlite:///path/to/file"
    try:
        parsed = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(f"the database URL cannot be read; {expected}") from None
    backend = parsed.get_backend_name()
    if backend in ("postgresql", "postgres"):
        return parsed.set(drivername="postgresql+psycopg")
    if backend == "sqlite" and parsed.database not in (None, "", ":memory:"):
        return parsed.set(drivername="sqlite")
    raise InputError(f"results cannot be kept at this {backend} URL; {expected}")


def _postgresql_engine(url: sa.URL) -> sa.Engine:
    try:
        engine = sa.create_engine(
            url,
            pool_pre_ping=True,
            pool_size=10,
            max_overflow=35,
            connect_args={"connect_timeout": _CONNECT_WAIT_S},
        )
    except ImportError as error:
        raise InputError("PostgreSQL needs its driver: pip install 'hopelab[postgres]'") from error

    @sa.event.listens_for(engine, "before_cursor_execute", named=True)
    def choose_format(cursor: Any, context: Any, **_: object) -> None:
        """By default bytes travel as hex, which takes most of the time for a long t curve."""
        if context.execution_options.get("large_bytes"):
            cursor.format = _BINARY_FORMAT

    return engine
