"""Finds the Python packages of a project that its wheel will lack, and says how to ship them."""

import os
from collections.abc import Collection
from glob import glob
from pathlib import Path

from .handwritten import is_shipped
from .settings import Settings, read_pyproject

_BACKEND = "dlpackgo_build.backend"
_USUAL_PLACES = ("python", "src")
_NOT_PRODUCTS = ("bench", "benchmarks", "doc", "docs", "examples", "scripts", "test", "tests", "tools")


def warnings(root: Path, name: str, shipped: Collection[Path] | None) -> list[str]:
    """Return a warning for each Python package in the directory root that the wheel of name lacks.

    shipped is the hand-written files that the backend packs. It is None for `dlpackgo build`, which packs
    only bindings.
    """
    pyproject = read_pyproject(root) if (root / "pyproject.toml").exists() else {}
    backend = pyproject.get("build-system", {}).get("build-backend")
    is_plain_build = shipped is None
    if is_plain_build and backend not in (None, _BACKEND):
        return []  # packing the Python is that other backend's job
    python_source = Settings.of(pyproject).python_source
    why = ", since `dlpackgo build` packs only bindings" if is_plain_build else " of the wheel"

    lines = []
    for package in _packages(root, name, python_source):
        if any(path.is_relative_to(root / package) for path in shipped or ()):
            continue
        steps = []
        if backend is None:
            steps.append("add the pyproject.toml and _dlpackgo of a `dlpackgo new` project")
        if not (is_plain_build and _is_in_source(package, name, python_source)):
            steps.append(_how_to_include(package, name, python_source))
        if is_plain_build:
            steps.append(f"run `pip wheel .` in {root}")
        lines.append(f"warning: the Python package {package} is left out{why}: {', then '.join(steps)}")
    return lines


def _is_in_source(package: Path, name: str, python_source: str | None) -> bool:
    """Tell whether the backend would ship a package. From the project's root it takes only name."""
    if python_source is None or package.parent != Path(python_source):
        return False
    return package.parent != Path() or package.name == name


def _how_to_include(package: Path, name: str, python_source: str | None) -> str:
    if python_source not in (None, "."):
        return f"move it into {python_source}"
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
    # A directory with the wheel's own name counts anywhere in the top two levels, even with no __init__.py.
    for place in places | set(os.listdir(root)).difference(_NOT_PRODUCTS):
        if glob("*.py", root_dir=root / place / name):
            found.add(root / place / name)
    return sorted(
        path.relative_to(root)
        for path in found
        if path.parent not in found and is_shipped(path) and (path.parent == root or is_shipped(path.parent))
    )
