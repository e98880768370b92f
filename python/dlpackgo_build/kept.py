"""Keeps local builds side by side, so that a new one never changes the files of a running program.

A process that has loaded a build holds the file runtime/.held of its package: see runtime/_build.py. The time
of that file says when the build was last asked for.
"""

import contextlib
import py_compile
import shutil
import tempfile
import time
from collections.abc import Mapping
from importlib.util import cache_from_source
from pathlib import Path

from . import staged, system

HELD = "runtime/.held"
_GRACE = 60  # seconds that a process has to load a build, once it has asked for it


def add(package: Path, files: Mapping[str, bytes], earlier: Path | None) -> None:
    """Make a package of files, which go by their paths inside it. It appears whole or not at all.

    Its modules are compiled, unless an earlier package has the bytecode of the same source.
    """
    package.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=package.parent, prefix=".", ignore_cleanup_errors=True) as work:
        staging = Path(work, "package")
        staged.write_files(staging, {**files, HELD: b""})
        for name, source in files.items():
            if name.endswith(".py") and not (earlier and _reuse(earlier / name, staging / name, source)):
                mode = py_compile.PycInvalidationMode.CHECKED_HASH
                py_compile.compile(str(staging / name), doraise=True, invalidation_mode=mode)
        try:
            staging.rename(package)
        except OSError:
            if not (package / HELD).exists():  # or else another process has added the same
                raise


def _reuse(earlier: Path, new: Path, source: bytes) -> bool:
    with contextlib.suppress(FileNotFoundError):
        if earlier.read_bytes() == source:
            bytecode = Path(cache_from_source(new))
            bytecode.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(cache_from_source(earlier), bytecode)
            return True
    return False


def use(package: Path) -> bool:
    """Note that a package is about to be loaded, and return whether it is there."""
    try:
        (package / HELD).touch()
    except FileNotFoundError:
        return False
    return True


def latest(directory: Path, inside: str = ".") -> Path | None:
    """Return the package that was last asked for. inside is its path in each of the directory's entries."""
    times = _last_uses(directory, inside)
    return max(times, key=times.__getitem__) / inside if times else None


def sweep(directory: Path, inside: str = ".", *, spare: int = 0) -> None:
    """Delete the entries that no process holds, but for so many of the latest."""
    times = _last_uses(directory, inside)
    for entry in sorted(times, key=times.__getitem__, reverse=True)[spare:]:
        with contextlib.suppress(FileNotFoundError):  # another process may be sweeping too
            if times[entry] < time.time() - _GRACE and not system.is_held(entry / inside / HELD):
                doomed = entry.rename(entry.with_name(f".{entry.name}"))  # so that none is found half deleted
                shutil.rmtree(doomed, ignore_errors=True)


def _last_uses(directory: Path, inside: str) -> dict[Path, float]:
    times = {}
    for entry in directory.glob("[!.]*"):
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            times[entry] = (entry / inside / HELD).stat().st_mtime
    return times
