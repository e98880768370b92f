"""Runs the tests that need only NumPy on this interpreter's platform: portable.py WHEELS [MARKER]

WHEELS is one target's directory from wheels.py. Nothing is built here, so there need be no Go.
With a MARKER, only the tests that have it run. pyproject.toml describes the markers.
"""

import os
import platform
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path
from unittest import mock

import pytest

TESTS = Path(__file__).resolve().parent.parent
DIRECTORIES = [TESTS / "binding", TESTS / "processes"]
ABSENT = [
    *("jax", "jax.numpy", "pandas", "PIL", "pyarrow", "scipy", "scipy.special", "scipy.stats", "torch"),
    "type_checker",
]


def impossible_here():
    """Return the markers of the tests that cannot run on this platform."""
    markers = ["host_only"]
    if sys.platform != "linux":
        markers += ["linux", "forks"]
    if "DLPACKGO_TEST_QEMU" in os.environ:
        markers.append("forks")  # QEMU cannot start a thread in a forked child
    if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
        markers.append("two_modules")
    return markers


class StandIns:
    """The test files import the frameworks, so stand-ins serve to collect them. No test may use one."""

    def __init__(self):
        self.absent = mock.MagicMock(Tensor=type("Tensor", (), {}))
        sys.modules.update(dict.fromkeys(ABSENT, self.absent))

    def pytest_collection_finish(self):
        for name in ABSENT:
            del sys.modules[name]

    @pytest.fixture(autouse=True)
    def no_stand_in_is_used(self):
        self.absent.reset_mock()
        yield
        assert not self.absent.mock_calls, "a test that needs a framework must be marked host_only"


def main(wheels, wanted):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as installed:
        # The tests install the fixtures that they use, but take dlpackgo itself for granted.
        (wheel,) = wheels.glob("dlpackgo/*.whl")
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(installed)
        shutil.copy(TESTS.parent / "python/dlpackgo/__init__.py", Path(installed, "dlpackgo"))
        sys.path.insert(0, installed)
        os.environ["PYTHONPATH"] = installed

        selection = " and ".join([*wanted, *(f"not {marker}" for marker in impossible_here())])
        options = ["-q", "-p", "no:cacheprovider", f"--prebuilt={wheels}", "-m", selection]
        return pytest.main([*map(str, DIRECTORIES), *options], [StandIns()])


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
