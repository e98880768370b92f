"""Fixtures for every test directory. The tests run against the installed dlpackgo wheel."""

import os
import shutil
from collections.abc import Callable, Iterator
from types import ModuleType

import pytest

from freshness import changed_files
from support import Site


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    if changed := changed_files():
        stale = f"The installed wheel is out of date, in {', '.join(changed[:3])}: run `make quick`."
        terminalreporter.write_line(stale, red=True, bold=True)


@pytest.fixture(scope="session")
def site(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Site]:
    """Where this session's built modules live, importable here and in subprocesses."""
    site = Site(tmp_path_factory.mktemp("site"))
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site.path)
        patch.setenv("PYTHONPATH", str(site.path), prepend=os.pathsep)
        yield site


@pytest.fixture(scope="session")
def build_module(site: Site) -> Callable[..., ModuleType]:
    """build_module("./tests/fixtures/kinds", name=None) builds, installs and imports a Go package."""
    return site.load


@pytest.fixture(scope="session")
def free_threaded_python() -> str:
    """A free-threaded CPython that has NumPy, pytest and pybindgen."""
    python = os.environ.get("DLPACKGO_FREE_THREADED_PYTHON") or shutil.which("python3.14t")
    if not python:
        pytest.fail("no free-threaded CPython: run `make test`, or set DLPACKGO_FREE_THREADED_PYTHON")
    return python


@pytest.fixture(scope="session")
def free_threaded_site(tmp_path_factory: pytest.TempPathFactory, free_threaded_python: str) -> Site:
    """Builds for the free-threaded interpreter: call its build, then its run_python."""
    return Site(tmp_path_factory.mktemp("free-threaded"), free_threaded_python)
