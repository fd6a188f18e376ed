"""Asks git about sources: the commit that they are at, and whether it tracks them."""

import subprocess
from pathlib import Path

from hopelab.results.records import Source


def source_of(folder: Path) -> Source:
    """An empty Source if git does not track the folder, as in an installed package."""
    if not _git(folder, "ls-files", "--", "."):
        return Source()
    head = _git(folder, "log", "-1", "--no-show-signature", "--format=%H %ct %s")
    if not head:
        return Source()
    commit, seconds, title = f"{head} ".split(" ", 2)
    depth = _git(folder, "rev-list", "--count", "HEAD")
    order = (int(seconds), int(depth)) if seconds.isdigit() and depth else None
    changes = _git(folder, "status", "--porcelain", "--untracked-files=normal", "--", ".")
    return Source(commit=commit, dirty=changes != "", title=title.strip(), order=order)


def tracked_as(path: Path, folder: Path) -> Path | None:
    """From the top of the checkout that holds `folder`, if that checkout tracks `path`."""
    top, path = _git(folder, "rev-parse", "--show-toplevel"), path.resolve()
    if top and _git(Path(top), "--literal-pathspecs", "ls-files", "--", str(path)):
        return path.relative_to(top) if path.is_relative_to(top) else None
    return None


def is_being_bisected(folder: Path) -> bool:
    return _git(folder, "bisect", "log") is not None


def _git(folder: Path, *arguments: str) -> str | None:
    command = ["git", "--no-optional-locks", "-C", str(folder.resolve()), *arguments]
    try:
        done = subprocess.run(command, capture_output=True, check=True, timeout=60)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace").strip()
