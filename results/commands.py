"""The commands that repeat a regression, and that find its commit."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from hopelab.results.records import SUITE_NAMES
from hopelab.results.requests import RunRequest
from hopelab.results.snapshot import Entry, RunSnapshot
from hopelab.results.views import VIEWS

_COMMIT = re.compile(r"[0-9a-f]{40,64}")
_COMMIT_DIGITS = 12
_UNSEEDED = ("kat", "benchmark", "tvla")  # in a suite, these have fixed seeds


@dataclass(frozen=True)
class Terms:
    """How a run is held against its baseline, which a command must say again."""

    file: str | None = None  # that holds the baseline; without one, it is a stored run
    data: Path | None = None  # the folder in which that run is stored
    tolerance: float | None = None  # for measured cycles, if not the usual one
    other_bench: str | None = None  # that the baseline was accepted on, if not the run's
    reason: str = ""  # for which it was accepted
    # As in provenance. Only the machine that made the run has the files to look at.
    tracked_as: Callable[[Path, Path], Path | None] = lambda path, folder: None


class _Copy(NamedTuple):
    """Both are shell text."""

    making: str
    path: str


def repeat(baseline: RunSnapshot, run: RunSnapshot, key: str, terms: Terms) -> str:
    """Runs this check alone, and exits 1 if it has regressed."""
    if own := _entry(baseline, run, key).reproduce:
        return own
    place = {"baseline": terms.file or baseline.run[:8]}
    return _request(baseline, run, key, terms).model_copy(update=place).command_line()


def bisect(baseline: RunSnapshot, run: RunSnapshot, key: str, terms: Terms) -> str:
    """Shell lines that find where this check regressed; none if there is no range of commits."""
    good, bad = (_commit(snapshot, _entry(baseline, run, key)) for snapshot in (baseline, run))
    if not (good and bad) or good == bad:
        return ""
    if _entry(baseline, run, key).reproduce:  # the lab cannot rebuild a harness's ELF
        return ""
    copies = _copies(_entry(baseline, run, key), terms)
    originals = {"baseline": baseline.run[:8]} | dict.fromkeys(copies)
    request = _request(baseline, run, key, terms).model_copy(update=originals)
    options = (f"--{option} {copy.path}" for option, copy in copies.items())
    command = " ".join((request.command_line(), *options))
    # --bisect skips the commits that do not build, which may be the very ones to find.
    unbuilt = any(e.kind == "build" and e.status == "failed" for e in run.checks.values())
    steps = [
        *(["kept=$(mktemp -d)"] if copies.keys() - {"bench"} else []),
        *(copy.making for copy in copies.values()),
        f"git bisect start {bad} {good}",
        f"git bisect run {command} {'--bisect-build' if unbuilt else '--bisect'}",
        *(['rm -- "$bench"'] if "bench" in copies else []),
    ]
    return " &&\n".join(steps)


def _copies(entry: Entry, terms: Terms) -> dict[str, _Copy]:
    """Of what judges the code, by option. An older commit has another version of it, or none."""
    copies = {}
    files = (("marks", entry.paths.get("--marks"), "toml"), ("baseline", terms.file, "json"))
    for option, file, ending in files:
        if file:
            path = f'"$kept/{option}.{ending}"'
            copies[option] = _Copy(f"cp -- {shlex.quote(file)} {path}", path)
    code = Path(entry.paths.get("--scheme", "."))
    reference, bench = entry.paths.get("--reference"), entry.paths.get("--bench")
    if reference and (inside := terms.tracked_as(Path(reference), code)):
        # The whole tree, for a folder has a build file beside it, and links to its neighbours.
        making = 'git checkout-index --all --prefix="$kept/tree/"'
        copies["reference"] = _Copy(making, f'"$kept/tree/"{shlex.quote(str(inside))}')
    if bench and terms.tracked_as(Path(bench), code):
        # Beside the original, since the paths in it count from its folder.
        name, original = shlex.quote(f"{bench}.XXXXXX"), shlex.quote(bench)
        making = f'bench=$(mktemp -- {name}) && cp -- {original} "$bench"'
        copies["bench"] = _Copy(making, '"$bench"')
    return copies


def _entry(baseline: RunSnapshot, run: RunSnapshot, key: str) -> Entry:
    return run.checks.get(key) or baseline.checks[key]


def _commit(snapshot: RunSnapshot, entry: Entry) -> str | None:
    commit = snapshot.commit_of(entry.scheme)
    return commit[:_COMMIT_DIGITS] if commit and _COMMIT.fullmatch(commit) else None


def _request(baseline: RunSnapshot, run: RunSnapshot, key: str, terms: Terms) -> RunRequest:
    """Less its baseline."""
    entry = _entry(baseline, run, key)
    files: dict[str, Any] = {
        n: entry.paths.get(f"--{n}") for n in ("bench", "reference", "marks", "pqm4")
    }
    return RunRequest.model_construct(  # a stored run's text is shown, whatever it holds
        suite=run.suite if run.suite in SUITE_NAMES else "quick",
        checks=(entry.kind,) * (entry.kind in VIEWS),  # a problem's stage may be "build"
        boards=tuple(dict.fromkeys((run if key in run.checks else baseline).boards_of(entry))),
        schemes=(entry.paths.get("--scheme", entry.scheme),),
        impls=entry.impls[:1] if len(set(entry.impls)) == 1 else (),
        seed=None if entry.kind in _UNSEEDED else run.seed,
        tolerance=None if terms.tolerance is None else round(100 * terms.tolerance, 10),
        data=terms.data.resolve() if terms.data and not terms.file else None,
        **files,
    )
