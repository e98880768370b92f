"""Fixtures for every test directory. The tests run against the installed dlpackgo wheel."""

import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType

import pytest

from freshness import changed_files
from support import Built, Recipe, Site

# The workers take whole files, in order. With the long ones first, neither waits long for the other to end.
# The two files of tests/platforms stand apart, or both workers would compile Go's library for each target.
LONGEST_FIRST = [
    "test_emulated.py",
    "libraries",
    "distribution",
    "platforms",
    "docs",
    "examples",
    "processes",
]


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--prebuilt", type=Path, help="build nothing: take one target's wheels from wheels.py")


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    def rank(item: pytest.Item) -> int:
        places = (place for place, name in enumerate(LONGEST_FIRST) if name in item.path.parts[-2:])
        return next(places, len(LONGEST_FIRST))

    items.sort(key=rank)


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
    if not config.getoption("prebuilt") and (changed := changed_files()):
        stale = f"The installed wheel is out of date, in {', '.join(changed[:3])}: run `make quick`."
        terminalreporter.write_line(stale, red=True, bold=True)


@pytest.fixture(scope="session")
def supply(pytestconfig: pytest.Config) -> Callable[[Recipe], Built]:
    """Where the sites get their wheels."""
    if prebuilt := pytestconfig.getoption("prebuilt"):
        return lambda recipe: Built.saved_in(prebuilt / (recipe.name or Path(recipe.arguments[-1]).name))
    import wheel_cache  # it needs the build backend, which the runs on other platforms lack

    return wheel_cache.of_checkout().get


@pytest.fixture(scope="session")
def site(tmp_path_factory: pytest.TempPathFactory, supply: Callable[[Recipe], Built]) -> Iterator[Site]:
    """Where this session's built modules live, importable here and in subprocesses."""
    site = Site(tmp_path_factory.mktemp("site"), supply)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site.path)
        patch.setenv("PYTHONPATH", str(site.path), prepend=os.pathsep)
        yield site


@pytest.fixture(scope="session")
def build_module(site: Site) -> Callable[..., ModuleType]:
    """build_module("./tests/fixtures/kinds", name=None) builds, installs and imports a Go package."""
    return site.load


@pytest.fixture(scope="session")
def unmodified(site: Site) -> ModuleType:
    """Small packages of gonum's and of the standard library, as one wheel."""
    gonum = (f"gonum.org/v1/gonum/{name}" for name in ("floats", "mathext", "stat", "stat/distuv"))
    return site.load([*gonum, "encoding/hex", "math", "sort"], name="unmodified")


@pytest.fixture(scope="session")
def free_threaded_python() -> str:
    """A free-threaded CPython that has NumPy, pytest and pybindgen."""
    python = os.environ.get("DLPACKGO_FREE_THREADED_PYTHON") or shutil.which("python3.14t")
    if not python:
        pytest.fail("no free-threaded CPython: run `make test`, or set DLPACKGO_FREE_THREADED_PYTHON")
    return python


@pytest.fixture(scope="session")
def newest_python() -> str:
    """CPython 3.15, the newest that we support."""
    python = os.environ.get("DLPACKGO_NEWEST_PYTHON") or shutil.which("python3.15")
    if not python:
        pytest.fail("no CPython 3.15: run `make test`, or set DLPACKGO_NEWEST_PYTHON")
    return python


@pytest.fixture(scope="session")
def free_threaded_site(
    tmp_path_factory: pytest.TempPathFactory, supply: Callable[[Recipe], Built], free_threaded_python: str
) -> Site:
    """Builds for the free-threaded interpreter: call its build, then its run_python."""
    return Site(tmp_path_factory.mktemp("free-threaded"), supply, free_threaded_python)
