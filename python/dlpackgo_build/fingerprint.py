"""A digest of all that the bindings of an editable install, or of a load, are built from."""

import glob
import hashlib
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path

from .staged import Watched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .project import Project  # which a load has no need to import

_SOURCE_SUFFIXES = (".go", ".mod", ".sum", ".work", ".c", ".cc", ".cpp", ".h", ".hpp", ".s", ".S", ".pgo")

# What `go env -w` sets is in a file, which the build lists among those to watch.
_VARIABLES = (
    *("GOFLAGS", "GOEXPERIMENT", "GOAMD64", "GOARM64", "GOTOOLCHAIN", "GOWORK", "GOENV"),
    *("CC", "CXX", "CGO_CFLAGS", "CGO_CPPFLAGS", "CGO_CXXFLAGS", "CGO_LDFLAGS"),
)


def environment() -> list[str]:
    """Return the values of the variables that change what Go compiles."""
    return [os.environ.get(name, "") for name in _VARIABLES]


def of_project(project: "Project") -> str:
    """Cover the settings, the environment and the project's sources."""
    settings = [project.settings.packages, project.name, project.python.api_module, project.flags()]
    sources = [project.root / path for path in project.files() if path.suffix in _SOURCE_SUFFIXES]
    return _digest(json.dumps([settings, environment()]), sources)


def of_watched(watched: Watched, outputs: Path) -> str:
    """Cover what only a build can tell of: embedded files, and the Go code outside the project."""
    return _digest("", _paths(watched, outputs))


def was_edited(watched: Watched, outputs: Path, since: float) -> bool:
    """Tell whether a build that began at some time may have missed a change."""
    now = time.time()
    return any(path.is_file() and since < path.stat().st_mtime <= now for path in _paths(watched, outputs))


def _paths(watched: Watched, outputs: Path) -> list[Path]:
    """List the files, but for those below outputs, which a pattern such as * would take in."""
    paths = set(map(Path, watched["files"]))
    for directory, patterns in watched["patterns"].items():
        for pattern in patterns:
            paths.update(_matches(Path(directory), pattern))
    return sorted(path for path in paths if not path.is_relative_to(outputs))


def _matches(directory: Path, pattern: str) -> Iterator[Path]:
    for name in glob.glob(pattern, root_dir=directory, include_hidden=True):
        yield directory / name
        yield from (path for path in (directory / name).rglob("*") if "__pycache__" not in path.parts)


def _digest(text: str, paths: list[Path]) -> str:
    digest = hashlib.sha256(text.encode())
    for path in paths:
        if path.is_file() and not path.name.endswith("_test.go"):
            digest.update(os.fsencode(path) + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
