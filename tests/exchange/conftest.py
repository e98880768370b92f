"""The C peer, the stand-in CUDA driver, and a leak check around every test."""

import contextlib
import ctypes
import gc
import os
import shlex
import sys
import sysconfig
from pathlib import Path

import dlpeer
import pytest

from support import ROOT, run, run_python

HERE = Path(__file__).parent


def _compile(source, directory):
    library = directory / f"lib{source.stem}.so"
    flags = ["-shared", "-fPIC", "-pthread", f"-I{sysconfig.get_path('include')}"]
    run([*shlex.split(os.environ.get("CC", "cc")), *flags, "-o", library, source])
    return library


@pytest.fixture(scope="session")
def peer_library(tmp_path_factory):
    library = _compile(HERE / "peer.c", tmp_path_factory.mktemp("peer"))
    dlpeer.load(library)
    return library


@pytest.fixture(autouse=True)
def peer(peer_library):
    """The state of the peer's table, cleared."""
    ctypes.memset(ctypes.byref(dlpeer.state), 0, ctypes.sizeof(dlpeer.state))
    return dlpeer.state


@pytest.fixture(autouse=True)
def nothing_leaks():
    """Every module ends a test holding what it held before."""

    def live():
        modules = (sys.modules.get(name) for name in ("dlpackgo", "tables", "streams", "gokernel"))
        counts = {module.__name__: module.runtime.stats()[:2] for module in modules if module}
        return {name: pair for name, pair in counts.items() if pair != (0, 0)}

    before = live()
    yield
    if live() != before:
        gc.collect()  # a caught exception's traceback is in a cycle
    assert all(
        now <= then
        for name, pair in live().items()
        for now, then in zip(pair, before.get(name, (0, 0)), strict=True)
    ), f"{before} became {live()}"


@pytest.fixture(scope="session")
def tables(build_module):
    return build_module("./tests/fixtures/tables")


@pytest.fixture(scope="session")
def streams(build_module):
    return build_module("./tests/fixtures/streams")


@pytest.fixture
def isolated(peer_library):
    """Run a snippet that can import dlpeer in a new interpreter, and return the lines that it prints."""

    def run_snippet(code, **env):
        path = os.pathsep.join(filter(None, [str(HERE), os.environ.get("PYTHONPATH")]))
        done = run_python(code, env={"PYTHONPATH": path, "DLPACKGO_TEST_PEER": str(peer_library), **env})
        assert done.stderr == ""
        return done.stdout.splitlines()

    return run_snippet


@pytest.fixture(scope="session")
def driver_library(tmp_path_factory):
    return _compile(ROOT / "pkg/dlpack/dlcuda/testdata/driver.c", tmp_path_factory.mktemp("driver"))


@pytest.fixture
def driver(driver_library, tmp_path, monkeypatch):
    """Select the stand-in driver. Calling the fixture returns the driver's calls since the last time.

    Calls that only set up and enter a context are left out, unless contexts is true. So are those about
    graph captures. The function's scene is the stand-in's: see driver.c.
    """
    log = tmp_path / "driver.log"
    log.touch()
    monkeypatch.setenv("DLPACKGO_CUDA_DRIVER", str(driver_library))
    monkeypatch.setenv("DLPACKGO_TEST_DRIVER_LOG", str(log))

    def calls(contexts=False):
        lines = log.read_text().replace("_v2", "").splitlines()
        log.write_text("")
        hidden = ("cuInit", "cuDevice", "cuStreamIsCapturing", "cuThreadExchangeStreamCaptureMode")
        hidden += () if contexts else ("cuCtxPush", "cuCtxPop")
        return [line for line in lines if not line.startswith(hidden)]

    @contextlib.contextmanager
    def scene(*names):
        paths = [Path(f"{log}.{name}") for name in names]
        for path in paths:
            path.touch()
        try:
            yield
        finally:
            for path in paths:
                path.unlink()

    calls.scene = scene
    return calls
