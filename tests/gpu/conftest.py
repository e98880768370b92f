"""Tests on real hardware. They need pytest, the frameworks and two built wheels.

A test skips if what it needs is missing, but a run in which none has passed fails.
"""

import ctypes
import importlib
import importlib.util
import os
import sys
import zipfile
from pathlib import Path

import pytest

DIST = Path(__file__).resolve().parents[2] / "dist"

# JAX would otherwise take three quarters of the device's memory from the other frameworks.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.exitstatus == pytest.ExitCode.OK and not reporter.stats.get("passed"):
        reporter.write_line("\nno GPU test ran, so nothing was checked", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session", autouse=True)
def gpu():
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        pytest.skip("no CUDA driver")
    count = ctypes.c_int()
    if driver.cuInit(0) != 0 or driver.cuDeviceGetCount(ctypes.byref(count)) != 0 or count.value == 0:
        pytest.skip("no CUDA device")


def _load(name, directory):
    """Import an installed module, or else its newest wheel in dist/."""
    if importlib.util.find_spec(name) is None:
        wheels = sorted(DIST.glob(f"{name}-*-abi3-*.whl"), key=os.path.getmtime)
        if not wheels:
            pytest.fail(f"{name} is neither installed nor in {DIST}; run `make gpu-wheels` where Go is")
        with zipfile.ZipFile(wheels[-1]) as wheel:
            wheel.extractall(directory)
        sys.path.insert(0, str(directory))
    return importlib.import_module(name)


@pytest.fixture(scope="session")
def dlpackgo(gpu, tmp_path_factory):
    return _load("dlpackgo", tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="session")
def gokernel(gpu, tmp_path_factory):
    return _load("gokernel", tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="session")
def torch(gpu):
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("this torch cannot use the GPU")
    return torch


@pytest.fixture(scope="session")
def cupy(gpu):
    return pytest.importorskip("cupy")


@pytest.fixture(scope="session")
def jax(gpu):
    jax = pytest.importorskip("jax")
    if jax.default_backend() != "gpu":
        pytest.skip("this JAX cannot use the GPU")
    return jax
