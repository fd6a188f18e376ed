"""Compiles one source to one object, which is reused until something that it reads changes."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from hopelab.errors import BenchError, InputError
from hopelab.firmware.cache import cache_dir, cached, cached_texts, digest, is_intact
from hopelab.firmware.toolchain import fingerprint, run_tool
from hopelab.processor import usable_cores

OBJECT = "object.o"
# Beside an object: the files that the compiler read and its key left out, one on each line.
OVERLOOKED = "overlooked"
# The assembler's directives may follow a label, or stand in a string of C.
INCLUDE = re.compile(
    rb'(?:^[ \t]*#[ \t]*include[ \t]*["<]|\.(?i:include|incbin)[ \t]*\\?")([^">\\\n]+)', re.M
)
COMPUTED_INCLUDE = re.compile(rb"^[ \t]*#[ \t]*include[ \t]+[A-Za-z_]", re.M)


@dataclass(frozen=True)
class Unit:
    """A source and all that decides its object."""

    root: Path  # the compiler runs here, and the debug information is relative to it
    name: str  # the source, from root
    command: tuple[str, ...]
    include_dirs: tuple[Path, ...]  # each is absolute, or relative to root
    # Each of these counts only where it is used, so that schemes and boards share objects.
    generated: Mapping[str, str] = field(default_factory=dict)
    defines: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Job:
    unit: Unit
    key: str
    generated: dict[str, str]
    defines: list[str]
    paths: tuple[str, ...]  # of the files that the key covers


def compile_units(units: Sequence[Unit]) -> list[Path]:
    """The objects, in the order of the units."""
    reader = _Reader()
    jobs = [reader.plan(unit) for unit in units]
    if missing := [job for job in jobs if not is_intact(_object_path(job).parent)]:
        with ThreadPoolExecutor(usable_cores()) as pool:
            list(pool.map(_compile, missing))
    if any(_overlooked(job) for job in jobs):
        return compile_units(units)
    return [_object_path(job) for job in jobs]


def files_read(units: Iterable[Unit], computed: bool = True) -> dict[Path, bytes]:
    """The sources, and every file that they may include, with their contents.

    Where a macro names the file, that may be any, unless `computed` is false.
    """
    reader = _Reader(computed)
    return {
        Path(path): text for unit in units for path, (_, text) in reader.follow(unit)[0].items()
    }


def _object_path(job: _Job) -> Path:
    return cache_dir() / "objects" / job.key / OBJECT


def _overlooked(job: _Job) -> list[str]:
    path = _object_path(job).with_name(OVERLOOKED)
    is_there = path.exists() and is_intact(path.parent)
    return os.fsdecode(path.read_bytes()).split("\n") if is_there else []


def _compile(job: _Job) -> None:
    unit = job.unit
    generated = cached_texts(job.generated)
    # Absolute paths would make the ELF differ from one checkout to the next.
    shown = {folder: folder.name for folder in unit.include_dirs if folder.is_absolute()}
    shown |= {unit.root: ".", generated: "generated"}
    longest_last = sorted(shown.items(), key=lambda item: len(item[0].parts))
    flags = [f"-f{kind}-prefix-map={a}={b}" for a, b in longest_last for kind in ("debug", "macro")]
    flags += [f"-I{folder}" for folder in (*unit.include_dirs, generated)]
    source = f"./{unit.name}" if unit.name.startswith(("-", "@")) else unit.name

    def make(folder: Path) -> None:
        rule = folder / "object.d"
        outputs = ["-o", str(folder / OBJECT), "-MMD", "-MF", str(rule), "-MT", OBJECT]
        command = [*unit.command, *flags, *job.defines, "-c", source, *outputs]
        run_tool(command, cwd=unit.root, doing=f"compiling {unit.name}")
        known = (*job.paths, *(generated / name for name in job.generated))
        covered = {os.path.realpath(str(path)) for path in known}
        read = _prerequisites(rule)
        if rest := [name for name in read if os.path.realpath(unit.root / name) not in covered]:
            (folder / OVERLOOKED).write_bytes(os.fsencode("\n".join(rest)))
        rule.unlink(missing_ok=True)
        if _Reader().plan(unit).key != job.key:  # else the old text would name the new object
            raise BenchError(f"{unit.name} or a header of it changed during the build; run again")

    cached("objects", job.key, make)


def _prerequisites(rule: Path) -> list[str]:
    """What the preprocessor read, apart from system headers. A .s file has no rule."""
    text = os.fsdecode(rule.read_bytes()).replace("\\\n", " ") if rule.exists() else ""
    words = re.findall(r"(?:\\ |\S)+", text)[1:]
    return [re.sub(r"\\([ #:])|\$(\$)", r"\1\2", word) for word in words]


class _Reader:
    """Follows a source's includes, conditional or not, and reads each file once."""

    def __init__(self, computed: bool = True) -> None:
        self._follows_computed = computed
        self._texts: dict[str, bytes | None] = {}

    def plan(self, unit: Unit) -> _Job:
        found, generated = self.follow(unit)
        read = found.values()
        defines = [
            f"-D{name}={value}"
            for name, value in unit.defines.items()
            if any(name.encode() in text for _, text in read)
        ]
        contents = [(name, _scan(text)[0]) for name, text in read]
        key = digest(unit.command, fingerprint(unit.command[0]), defines, contents, generated)
        job = _Job(unit, key, generated, defines, tuple(found))
        # No scan follows every include that a compiler does. What it missed leads to a new key.
        while names := _overlooked(job):
            paths = [str(unit.root / name) for name in names]
            key = digest(job.key, paths, unit.include_dirs, [self._read(path) for path in paths])
            job = replace(job, key=key, paths=(*job.paths, *paths))
        return job

    def follow(self, unit: Unit) -> tuple[dict[str, tuple[str, bytes]], dict[str, str]]:
        """Each file's name and contents by its path, and the generated headers that are used."""
        source = str(unit.root / unit.name)
        if (text := self._read(source)) is None:
            raise InputError(f"cannot read {source}")
        search = [str(unit.root / folder) for folder in unit.include_dirs]
        found, generated = {source: (unit.name, text)}, {}
        pending = [source]
        while pending:
            path = pending.pop()
            folders = [path.rpartition("/")[0], *search]
            _, names, computed = _scan(found[path][1])
            any_file = computed and self._follows_computed
            for name in (*names, *(_file_names(folders) if any_file else ())):
                for folder in folders:
                    candidate = _join(folder, name)
                    if (text := self._read(candidate)) is not None:
                        if candidate not in found:
                            found[candidate] = (name, text)
                            pending.append(candidate)
                        break
                else:
                    if name in unit.generated and name not in generated:
                        generated[name] = unit.generated[name]
                        if INCLUDE.search(text := generated[name].encode()):
                            found[stand_in := _join(search[0], name)] = (name, text)
                            pending.append(stand_in)
        return found, generated

    def _read(self, path: str) -> bytes | None:
        if path not in self._texts:
            try:
                self._texts[path] = Path(path).read_bytes()
            except OSError:
                self._texts[path] = None
        return self._texts[path]


def _join(folder: str, name: str) -> str:
    """As the compiler would: ".." leaves a linked folder's target, and a linked file stays put."""
    inner, _, file = (name if name.startswith("/") else f"{folder}/{name}").rpartition("/")
    return f"{os.path.realpath(inner) if './' in name else inner}/{file}"


@lru_cache(maxsize=1024)
def _scan(text: bytes) -> tuple[str, tuple[str, ...], bool]:
    """A file's hash, the names that it includes, and whether a macro names any others."""
    names = tuple(os.fsdecode(name) for name in INCLUDE.findall(text.removeprefix(b"\xef\xbb\xbf")))
    return hashlib.sha256(text).hexdigest(), names, bool(COMPUTED_INCLUDE.search(text))


def _file_names(folders: Iterable[str]) -> list[str]:
    return sorted(
        str(path.relative_to(folder)) for folder in folders for path in Path(folder).rglob("*.*")
    )
