"""Builds Go for a running interpreter, and caches the builds by their content.

The cache has a package for each build. For each request it also has a note of the files that its last build
read, whose digest then names the package. So finding an unchanged build takes no work of the Go command's.
"""

import contextlib
import hashlib
import json
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypedDict

from . import BuildError, command, fingerprint, kept, staged

_MOST_BUILDS = 100  # of about 10 MB each
_LIFETIME = 30 * 24 * 60 * 60  # seconds for which a note or a text is kept after its last use
_QUIET = 3  # seconds for which a build shows no progress
_REMINDER = 15  # seconds after which a step that goes on is shown again


def directory() -> Path:
    """Return the one that has the packages."""
    return command.cache() / "loaded"


class Request(NamedTuple):
    """What to build."""

    operand: str  # a package as on the command line, or the absolute path of a file
    flags: Sequence[str]
    cwd: Path  # whose Go module, if any, supplies what an import path or a file needs
    text: str | None = None  # of a file that is ours to write

    @classmethod
    def of(cls, source: str | os.PathLike[str], flags: Sequence[str]) -> "Request":
        word = os.fspath(source)
        if word.endswith(".go") and os.path.isfile(word):
            return cls(os.path.abspath(word), ["--snippet", *flags], Path(word).absolute().parent)
        # Any other word is read as on the command line. A missing file would pass for a host's name there.
        if not isinstance(source, str) or re.fullmatch(r"[^/\s]+\.go", word):
            return cls(os.path.abspath(word), flags, Path.cwd())
        if os.path.isdir(word) or re.fullmatch(r"\S+", word):
            return cls(word, flags, Path.cwd())
        return cls.of_text(word, flags)

    @classmethod
    def of_text(cls, text: str, flags: Sequence[str]) -> "Request":
        return cls(str(directory() / f"{_digest(text)}.go"), ["--snippet", *flags], Path.cwd(), text)

    def key(self) -> str:
        """Return a digest of all that the build depends on, but for the user's files."""
        above = (self.cwd, *self.cwd.parents)
        modules = [
            str(file) for at in above for file in (at / "go.mod", at / "go.work") if os.path.isfile(file)
        ]
        abi = sysconfig.get_config_var("EXT_SUFFIX")
        # The same text is the same build anywhere, but a relative path is not.
        is_relative = not os.path.isabs(self.operand) or any(x.startswith("--import=.") for x in self.flags)
        place = [str(self.cwd) if is_relative else "", *modules]
        return _digest(self.operand, self.flags, place, abi, fingerprint.environment(), command.identity())


class _Note(TypedDict):
    name: str  # of the Go package, as Python has it
    watched: staged.Watched


def find(request: Request) -> str | None:
    """Return the name of the package that is built from the sources as they are now, if there is one."""
    key = request.key()
    with contextlib.suppress(FileNotFoundError, ValueError):
        name = _package_name(key, json.loads((directory() / f"{key}.json").read_bytes()))
        if kept.use(directory() / name):
            (directory() / f"{key}.json").touch()
            _save_text(request)
            return name
    return None


def build(request: Request) -> str:
    """Build a package, and return its name."""
    key = request.key()
    _save_text(request)
    while True:
        start = time.time()
        package = _stage(request)
        if request.text is None and "--snippet" in request.flags:
            package.watched["files"].append(request.operand)
        note: _Note = {"name": package.name, "watched": package.watched}
        name = _package_name(key, note)
        # Otherwise the build would be stored as that of sources which it has not seen.
        if not fingerprint.was_edited(package.watched, directory(), start):
            break
    kept.add(directory() / name, package.own_files(), kept.latest(directory()))
    _write(directory() / f"{key}.json", json.dumps(note))
    _sweep()
    if len(package.report.splitlines()) > 1:  # it has more than its totals
        print(f"dlpackgo: {package.report}", end="", file=sys.stderr)
    return name


def _package_name(key: str, note: _Note) -> str:
    return f"{note['name']}_{_digest(key, fingerprint.of_watched(note['watched'], directory()))}"


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def _save_text(request: Request) -> None:
    """Put the text where the compiler, and later a traceback, will read it."""
    if request.text is not None:
        _write(Path(request.operand), request.text)


def _write(path: Path, text: str) -> None:
    """Replace a file at once, since another process may be reading it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(8).hex()}")
    partial.write_bytes(text.encode())
    partial.replace(path)


def _sweep() -> None:
    kept.sweep(directory(), spare=_MOST_BUILDS)
    for file in (*directory().glob("*.json"), *directory().glob("*.go")):
        with contextlib.suppress(FileNotFoundError):
            if file.stat().st_mtime < time.time() - _LIFETIME:
                file.unlink()


def _stage(request: Request) -> staged.Package:
    """Run the Go command. Its output goes through files, since a notebook shows only what Python prints."""
    with tempfile.TemporaryDirectory() as work:
        steps, report, failure = (Path(work, name) for name in ("steps", "report", "failure"))
        steps.touch()
        flags = ["--local", f"--steps={steps}", *request.flags]
        words = command.stage_command(Path(work), flags, [request.operand])
        with report.open("wb") as stdout, failure.open("wb") as stderr:
            process = subprocess.Popen(
                words, cwd=request.cwd, env=command.environment(), stdout=stdout, stderr=stderr
            )
        try:
            for line in _progress(process, steps):
                print(line, file=sys.stderr, flush=True)
        finally:
            process.kill()  # if the user has interrupted
            process.wait()
        for line in _read(steps).splitlines():
            if line.startswith("dlpackgo: warning:"):
                print(line, file=sys.stderr)
        if process.returncode != 0:
            raise BuildError(_explain(_read(failure).strip().removeprefix("dlpackgo: "), request))
        return staged.read(Path(work))._replace(report=_read(report))


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def _progress(process: "subprocess.Popen[bytes]", steps: Path) -> Iterator[str]:
    """Wait for a build, and give a line now and then if it is long."""
    start = time.monotonic()
    shown, shown_at = "", 0.0
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.2)
            return
        elapsed = time.monotonic() - start
        step = _read(steps).rstrip().rpartition("\n")[2]
        if step and elapsed > _QUIET and (step != shown or elapsed > shown_at + _REMINDER):
            shown, shown_at = step, elapsed
            yield f"{step} ({elapsed:.0f} s)"


def _explain(message: str, request: Request) -> str:
    """Name a place in the user's text by its line alone, and show that line."""
    if request.text is None:
        return message
    lines = request.text.split("\n")

    def located(match: re.Match[str]) -> str:
        source = "".join(lines[int(match["line"]) - 1 :][:1]).strip()
        return f"cell:{match['line']}{match['rest']}\n    {source}"

    place = rf"^.*{re.escape(os.path.basename(request.operand))}:(?P<line>\d+)(?P<rest>.*)"
    return re.sub(place, located, message, flags=re.MULTILINE)
