"""Runs the tests that need only NumPy on this interpreter's platform: portable.py WHEELS [PYTEST ARGUMENT]...

WHEELS is one target's directory from wheels.py. Nothing is built here, so there need be no Go.
"""

import inspect
import os
import platform
import re
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path
from unittest import mock

import pytest

TESTS = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(TESTS))

import freshness  # noqa: E402
import support  # noqa: E402

FILES = [
    "exchange/test_round_trips.py",
    *(
        path
        for path in sorted(TESTS.glob("binding/test_*.py"))
        if not path.stem.endswith(("analysis", "stubs"))
    ),
    *(f"processes/test_{name}.py" for name in ("callbacks", "contexts", "exit", "iterators", "sharing")),
    *(f"processes/test_{name}.py" for name in ("systems", "threads", "two_modules", "unwinding")),
]
ABSENT = ["jax", "jax.numpy", "pandas", "PIL", "pyarrow", "scipy", "scipy.special", "scipy.stats", "torch"]

# A test is left out if it has one of these fixtures, which build something else, or one of these words.
FIXTURES = {"floats", "stat", "free_threaded_site"}
WORDS = "MagicMock build_module cwd distributed free-threaded gevent greenlet jax jax64 mypy torch".split()
if sys.platform != "linux" or "DLPACKGO_TEST_QEMU" in os.environ:
    WORDS += ["fork", "in_child"]  # QEMU cannot start a thread in a forked child
else:
    FILES += ["processes/test_fork.py", "processes/test_signals.py"]
if sys.platform != "linux":
    WORDS += ["proc/self", "resident"]
if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
    FIXTURES.add("twin")
WORD = re.compile(rf"\b({'|'.join(WORDS)})\b")


def text_of(thing, scope, seen):
    """Return the names and strings in a test's function or parameter, and in what it uses of its module."""
    if id(thing) in seen:
        return ""
    seen.add(id(thing))
    if inspect.isfunction(thing):
        return text_of(thing.__code__, scope, seen) if thing.__globals__ is scope else thing.__name__
    if not inspect.iscode(thing):
        return "" if inspect.ismodule(thing) else repr(thing)
    used = *thing.co_consts, *(scope.get(name) for name in thing.co_names)
    return " ".join([*thing.co_names, *thing.co_varnames, *(text_of(x, scope, seen) for x in used)])


class Selection:
    """The test files import the frameworks, so stand-ins serve to collect them. No test may use one."""

    def __init__(self):
        self.absent = mock.MagicMock(Tensor=type("Tensor", (), {}))
        sys.modules.update(dict.fromkeys(ABSENT, self.absent))

    def pytest_collection_modifyitems(self, config, items):
        for name in ABSENT:
            del sys.modules[name]
        left_out = [item for item in items if self.needs_more(item)]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]
        for item in items:
            item.fixturenames = [name for name in item.fixturenames if name not in ("peer", "peer_library")]

    def needs_more(self, item):
        params = item.callspec.params.values() if hasattr(item, "callspec") else ()
        text = " ".join(text_of(x, vars(item.module), set()) for x in (item.function, *params))
        is_timed = "_ms" in item.originalname  # which would measure the emulator
        return is_timed or not FIXTURES.isdisjoint(item.fixturenames) or WORD.search(text)

    @pytest.fixture(autouse=True)
    def no_stand_in_is_used(self):
        self.absent.reset_mock()
        yield
        assert not self.absent.mock_calls


def main(wheels, arguments):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as installed:
        for wheel in wheels.glob("*/*.whl"):
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(installed)
        shutil.copy(TESTS.parent / "python/dlpackgo/__init__.py", Path(installed, "dlpackgo"))
        sys.path.insert(0, installed)
        os.environ["PYTHONPATH"] = installed

        def prebuilt(site, package, *, name=None):
            site.path, directory = Path(installed), wheels / (name or Path(package).name)
            (wheel,) = directory.glob("*.whl")
            return support.Built(
                directory.name, wheel, (directory / "report.txt").read_text(encoding="utf-8")
            )

        support.Site.build, freshness.changed_files = prebuilt, list
        files = [str(TESTS / name) for name in FILES]
        return pytest.main([*files, "-q", "-p", "no:cacheprovider", *arguments], [Selection()])


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
