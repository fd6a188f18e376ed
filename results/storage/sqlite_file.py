"""The file of a SQLite database: its companions, making it whole, and checking that it still is."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from hopelab.results.storage.failures import DatabaseDamaged

_RESERVE_BYTES = 2**20  # logs the deletion of the longest curve
_COMPANIONS = ("-wal", "-shm", "-journal", "-reserve")


class SqliteFile:
    def __init__(self, name: str) -> None:
        self._name = name
        self.path = Path(name).resolve()
        self._log = Path(f"{self.path}-wal")
        self._reserve = Path(f"{self.path}-reserve")

    def owns(self, path: Path) -> bool:
        """Whether this is the name of the database, or of a file that belongs beside it."""
        folder, name = os.path.split(path.resolve())
        own = self.path.name
        return Path(folder) == self.path.parent and (
            name in (own + suffix for suffix in ("", *_COMPANIONS)) or name.startswith(f".{own}.")
        )

    @contextmanager
    def drafted(self) -> Iterator[sa.URL]:
        """Where to make the database, which takes its name only once it is whole."""
        if Path(self._name).is_symlink():
            raise DatabaseDamaged(self._name, f"it is a link to {self.path}, which is not there")
        if _size(self._log):
            raise DatabaseDamaged(self._name, f"it is gone, though its log {self._log} is there")
        draft = self.path.with_name(f".{self.path.name}.new")
        _remove(draft)
        try:
            yield sa.URL.create("sqlite", database=str(draft))
            draft.rename(self.path)
        finally:
            _remove(draft)

    def url_to_inspect(self) -> sa.URL:
        """Opens the file without changing it, whatever it is."""
        if not _size(self.path):  # SQLite would take it for a new database, and delete its log
            raise DatabaseDamaged(self._name, "the file is empty")
        # A writer would fold an old log into the file, and a reader would leave a new one behind.
        mode = "ro" if self._log.exists() or Path(f"{self.path}-journal").exists() else "rw"
        return sa.URL.create(
            "sqlite", database=self.path.as_uri(), query={"uri": "true", "mode": mode}
        )

    def require_every_page(self, connection: sa.Connection) -> None:
        """SQLite reads the missing end of a page as zeros."""
        connection.exec_driver_sql("BEGIN")  # so that nobody shrinks the file meanwhile
        count, size = (
            connection.exec_driver_sql(f"PRAGMA page_{what}").scalar_one()
            for what in ("count", "size")
        )
        if _size(self._log) + _size(self.path) < count * size:
            raise DatabaseDamaged(self._name, f"it is cut short of its {count * size:,} bytes")

    def require_the_baselines(self, connection: sa.Connection) -> None:
        """Their table can read as empty without any error, and then nothing would be gated."""
        shared_root = "SELECT count() > count(DISTINCT rootpage) FROM sqlite_master WHERE rootpage"
        if (
            connection.exec_driver_sql(shared_root).scalar()
            or connection.exec_driver_sql("PRAGMA quick_check(baselines)").scalar() != "ok"
        ):
            raise DatabaseDamaged(self._name, "its tables are not where it says")

    def disk_is_full(self) -> bool:
        """SQLite often says only "disk I/O error"."""
        with suppress(OSError):
            return shutil.disk_usage(self.path.parent).free < _RESERVE_BYTES
        return False

    def keep_reserve(self, leaving: int = _RESERVE_BYTES) -> None:
        """Set space aside if there is some: even to delete, SQLite must first write its log."""
        with suppress(OSError):
            lacking = _size(self._reserve) < _RESERVE_BYTES
            if lacking and shutil.disk_usage(self.path.parent).free >= _RESERVE_BYTES + leaving:
                # No file system can compress these bytes, or leave a hole for them.
                self._reserve.write_bytes(hashlib.shake_128().digest(_RESERVE_BYTES))

    @contextmanager
    def reserve_spent(self) -> Iterator[None]:
        was_kept = self._reserve.exists()
        self._reserve.unlink(missing_ok=True)
        try:
            yield
        finally:
            if was_kept:
                self.keep_reserve(leaving=0)


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def _remove(database: Path) -> None:
    for suffix in ("", *_COMPANIONS):
        Path(f"{database}{suffix}").unlink(missing_ok=True)
