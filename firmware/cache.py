"""The build cache: files named by a hash of all that went into them. It is safe to delete."""

import hashlib
import os
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from filelock import FileLock

from hopelab.errors import BenchError

_SEAL = ".seal"  # in each folder: a hash of its key and of its other files


def cache_dir() -> Path:
    if chosen := os.environ.get("HOPELAB_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "hopelab"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def cached(kind: str, key: str, make: Callable[[Path], object]) -> Path:
    """The folder for `key`, which `make` fills if it is not there yet, or not as it was made.

    One process makes it while others wait, and it appears whole or not at all. The lock is the
    kernel's, so a killed build leaves none behind.
    """
    folder = cache_dir() / kind / key
    if is_intact(folder):
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock"), fallback_to_soft=False):
            if not is_intact(folder):
                _make_whole(folder, make)
    except OSError as error:
        raise BenchError(
            f"cannot write to the build cache {cache_dir()}: {error.strerror}\n"
            "  set HOPELAB_CACHE to a writable folder with some free space"
        ) from error
    return folder


def is_intact(folder: Path) -> bool:
    """Whether the folder holds exactly the files that were made for its key."""
    try:
        return (folder / _SEAL).read_bytes() == _seal(folder, folder.name)
    except OSError:
        return False


def _seal(folder: Path, key: str) -> bytes:
    files = [
        (path.name, os.access(path, os.X_OK), hashlib.sha256(path.read_bytes()).digest())
        for path in sorted(folder.iterdir())
        if path.name != _SEAL and path.is_file()
    ]
    return digest(key, files).encode()


def _make_whole(folder: Path, make: Callable[[Path], object]) -> None:
    partial = folder.with_suffix(".partial")
    _remove(partial)
    partial.mkdir()
    try:
        make(partial)
        (partial / _SEAL).write_bytes(_seal(partial, folder.name))
        _remove(folder)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def cached_texts(texts: Mapping[str, str]) -> Path:
    """A folder that holds exactly these files."""

    def write(folder: Path) -> None:
        for name, text in texts.items():
            (folder / name).write_text(text, "utf-8")

    return cached("generated", digest(sorted(texts.items())), write)
