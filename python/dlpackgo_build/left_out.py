"""Finds the Python packages of a project that its wheel will lack, and says how to ship them."""

import os
import sys
from collections.abc import Collection
from glob import glob
from pathlib import Path

from . import BuildError
from .handwritten import is_shipped
from .settings import Settings, read_pyproject

_BACKEND = "dlpackgo_build.backend"
_USUAL_PLACES = ("python", "src")
_NOT_PRODUCTS = ("bench", "benchmarks", "doc", "docs", "examples", "scripts", "test", "tests", "tools")


def from_project_wheel(root: Path, settings: Settings, shipped: Collection[Path]) -> list[str]:
    """Return the warnings for a wheel that the backend writes."""
    warnings = []
    for package in _packages(root, settings.name, None):
        if not any(path.is_relative_to(root / package) for path in shipped):
            if settings.python_source in (None, "."):
                remedy = _setting_for(package, settings.name)
            else:
                remedy = f"move it into {settings.python_source}"
            warnings.append(f"warning: the Python package {package} is left out of the wheel: {remedy}")
    return warnings


def from_plain_wheel(root: Path, name: str) -> list[str]:
    """Return the warnings for a wheel of `dlpackgo build`, which has only bindings."""
    pyproject = read_pyproject(root) if (root / "pyproject.toml").exists() else {}
    backend = pyproject.get("build-system", {}).get("build-backend")
    if backend not in (None, _BACKEND):  # packing the Python is that backend's job
        return []
    source = Settings.of(pyproject).python_source
    warnings = []
    for package in _packages(root, name, source):
        steps = [] if backend else ["add the pyproject.toml and _dlpackgo of a `dlpackgo new` project"]
        if source is None or package.parent != Path(source):
            steps.append(_setting_for(package, name))
        remedy = ", then ".join([*steps, f"run `pip wheel .` in {root}"])
        warnings.append(
            f"warning: the Python package {package} is left out, since `dlpackgo build` packs only bindings: "
            + remedy
        )
    return warnings


def _setting_for(package: Path, name: str) -> str:
    if package.parent == Path() and package.name != name:
        return 'move it into python/ and set python-source = "python" in [tool.dlpackgo]'
    return f'set python-source = "{package.parent}" in [tool.dlpackgo]'


def _packages(root: Path, name: str, python_source: str | None) -> list[Path]:
    """List the directories, relative to root, that look like Python meant for users."""
    places = {".", *_USUAL_PLACES, python_source or "."}
    # Unlike Path.glob, this glob passes over a directory that cannot be read.
    found = {
        (root / place / init).parent
        for place in places
        for init in glob("*/__init__.py", root_dir=root / place)
    }
    found = {path for path in found if path.name not in _NOT_PRODUCTS}
    # One of the wheel's own name counts anywhere near the top, and with no __init__.py.
    for place in places | set(os.listdir(root)).difference(_NOT_PRODUCTS):
        if glob("*.py", root_dir=root / place / name):
            found.add(root / place / name)
    return sorted(
        path.relative_to(root)
        for path in found
        if path.parent not in found and is_shipped(path) and (path.parent == root or is_shipped(path.parent))
    )


if __name__ == "__main__":  # for the Go command, which sends a name and directories
    for directory in sys.argv[2:]:
        try:
            sys.stdout.writelines(line + "\n" for line in from_plain_wheel(Path(directory), sys.argv[1]))
        except BuildError as error:
            sys.exit(str(error))
