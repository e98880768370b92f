"""Wheels of the fixtures, kept on disk under a digest of all that they are built from.

Each is then built once, however many of pytest's workers and runs ask for it.
"""

import functools
import hashlib
import importlib.metadata
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import freshness
from dlpackgo_build.system import locked
from support import DEV, ROOT, Built, Recipe, build_wheel, run

_GO_SETTINGS = [
    *("GOVERSION", "GOFLAGS", "GOEXPERIMENT", "GOOS", "GOARCH", "GOAMD64", "GOARM64"),
    *("CC", "CGO_CFLAGS", "CGO_CPPFLAGS", "CGO_LDFLAGS"),
]


class WheelCache:
    """The wheels that one state of dlpackgo and its tools builds from the packages of one Go module."""

    def __init__(self, directory: Path, module: Path, builder: str) -> None:
        """builder identifies that state. The wheels of any other are deleted, as most never come back."""
        self._module = module
        self._directory = directory / builder
        with locked(directory / "lock"):
            for other in directory.iterdir():
                if other.is_dir() and other != self._directory:
                    shutil.rmtree(other)

    def get(self, recipe: Recipe) -> Built:
        """Return a wheel, which is built now unless it was before."""
        __tracebackhide__ = True
        entry = self.entry_of(recipe)
        with locked(entry.with_suffix(".lock")):
            if not entry.exists():
                self._build(recipe, entry)
        return Built.saved_in(entry)

    def entry_of(self, recipe: Recipe) -> Path:
        """Return the directory for a wheel, which any change to its Go code makes another."""
        sources = (
            (path.relative_to(self._module).as_posix(), path.read_bytes()) for path in self._files(recipe)
        )
        return self._directory / _digest([repr(recipe), _version_of(recipe.python), *sources])

    def _files(self, recipe: Recipe) -> list[Path]:
        """List the module's files that the packages may use. go.sum, or a version, stands for all others."""
        local = [word for word in recipe.arguments if word.startswith("./")]
        if not local:
            return []
        in_module = "{{if and .Module .Module.Main}}{{.Dir}}{{end}}"
        listing = run(["go", "list", "-e", "-deps", "-f", in_module, *local], cwd=self._module).stdout
        nested = [self._module / word for word in local if (self._module / word / "go.mod").exists()]
        found = {
            path for directory in [*map(Path, listing.splitlines()), *nested] for path in directory.rglob("*")
        }
        return sorted(path for path in found if path.is_file() and "__pycache__" not in path.parts)

    def _build(self, recipe: Recipe, entry: Path) -> None:
        __tracebackhide__ = True
        # The entry appears whole or not at all, whenever the run is interrupted.
        with tempfile.TemporaryDirectory(dir=self._directory) as scratch:
            out = Path(scratch, "entry")
            built = build_wheel(
                recipe.arguments, out, name=recipe.name, python=recipe.python, cwd=self._module
            )
            built.save_in(out)
            out.rename(entry)


@functools.cache
def of_checkout() -> WheelCache:
    """Return the cache for the checkout's packages, as the installed dlpackgo builds them."""
    settings = run(["go", "env", *_GO_SETTINGS], cwd=ROOT).stdout
    compiler = run(["sh", "-c", "$(go env CC) --version"]).stdout
    tools = [settings, compiler, sys.version, importlib.metadata.version("ziglang")]
    versions = [(ROOT / name).read_bytes() for name in ("go.mod", "go.sum")]
    return WheelCache(
        DEV / "wheels", ROOT, _digest([*tools, *versions, *freshness.installed_sources().items()])
    )


@functools.cache
def _version_of(python: str) -> str:
    return run([python, "-VV"]).stdout


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:24]
