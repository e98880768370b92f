"""Subprocesses with a time limit, and Go packages built the way a user builds them."""

import contextlib
import importlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).resolve().parent.parent

# Where the Makefile installs its tools, and the tests keep what outlasts a run.
DEV = Path(os.environ.get("DLPACKGO_DEV") or Path.home() / ".cache/dlpackgo-dev")

# With an empty Go cache, a build compiles the generator and the standard library first.
BUILD_TIMEOUT = 900.0

# Go's compiler and our analysis take a fifth less time with this. It is only for builds: it would
# change what the tests of memory see.
LESS_COLLECTING = {"GOGC": "400", "GOMEMLIMIT": "4GiB"}

StrPath = str | os.PathLike[str]
Completed = subprocess.CompletedProcess[str]
Env = Mapping[str, str | None]


def run(
    command: Sequence[StrPath],
    *,
    timeout: float = BUILD_TIMEOUT,
    cwd: StrPath | None = None,
    env: Env | None = None,
    check: bool = True,
) -> Completed:
    """Run a command and return its output. Whatever it started is killed when it ends.

    env is laid over this process's environment, and None unsets a variable. A timeout fails the
    test and shows the output; so does a non-zero exit status, unless check is false.
    """
    __tracebackhide__ = True
    args = [os.fspath(arg) for arg in command]
    environment = {key: value for key, value in {**os.environ, **(env or {})}.items() if value is not None}
    problem = None
    # Files rather than pipes: a stuck grandchild would hold a pipe open for ever.
    with (
        tempfile.TemporaryFile("w+", errors="replace") as out,
        tempfile.TemporaryFile("w+", errors="replace") as err,
    ):
        process = subprocess.Popen(
            args,
            cwd=cwd,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
        try:
            process.wait(timeout)
        except subprocess.TimeoutExpired:
            problem = f"still ran after {timeout:g} s"
        finally:
            with contextlib.suppress(ProcessLookupError):
                process.kill() if sys.platform == "win32" else os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        out.seek(0)
        err.seek(0)
        done = subprocess.CompletedProcess(args, process.returncode, out.read(), err.read())

    if problem is None and check and done.returncode != 0:
        problem = f"exited with status {done.returncode}"
    if problem is not None:
        raise AssertionError(
            f"{shlex.join(args)} {problem}\n--- stdout\n{done.stdout}\n--- stderr\n{done.stderr}"
        )
    return done


def run_python(
    code: str,
    *,
    timeout: float = 120.0,
    python: StrPath = sys.executable,
    args: Sequence[StrPath] = (),
    cwd: StrPath | None = None,
    env: Env | None = None,
    check: bool = True,
) -> Completed:
    """Run a snippet in a new interpreter, by the rules of run.

    The snippet is dedented and saved as a script, so that multiprocessing can import it again.
    It can import every module that the build_module fixture has built.
    """
    __tracebackhide__ = True
    with tempfile.TemporaryDirectory() as directory:
        script = Path(directory, "snippet.py")
        script.write_text(textwrap.dedent(code), encoding="utf-8")
        return run([python, script, *args], timeout=timeout, cwd=cwd or directory, env=env, check=check)


def dlpackgo(*args: StrPath, cwd: StrPath = ROOT, env: Env | None = None, check: bool = True) -> Completed:
    """Run the installed dlpackgo command."""
    __tracebackhide__ = True
    command = [sys.executable, "-m", "dlpackgo", *args]
    done = run(command, cwd=cwd, env={**LESS_COLLECTING, **(env or {})}, check=check)
    assert "Faults in dlpackgo's analysis" not in done.stdout, done.stdout
    return done


@dataclass(frozen=True)
class Built:
    """What one `dlpackgo build` gave."""

    name: str
    wheel: Path
    report: str

    def save_in(self, directory: Path) -> None:
        """Make a directory hold the wheel and its report."""
        directory.mkdir(parents=True, exist_ok=True)
        if self.wheel.parent != directory:
            shutil.copy(self.wheel, directory)
        (directory / "report.txt").write_text(self.report, encoding="utf-8")

    @classmethod
    def saved_in(cls, directory: Path) -> "Built":
        (wheel,) = directory.glob("*.whl")
        return cls(_package_in(wheel), wheel, (directory / "report.txt").read_text(encoding="utf-8"))


def build_wheel(
    package: StrPath | Sequence[str],
    out: Path,
    *,
    name: str | None = None,
    python: StrPath | None = None,
    cwd: StrPath = ROOT,
    env: Env | None = None,
) -> Built:
    """Build a Go package, or a list of them and of flags, into out, for this interpreter or for python."""
    __tracebackhide__ = True
    flags: list[StrPath] = ["-o", out]
    if name is not None:
        flags += ["--name", name]
    if python is not None:
        flags += ["--python", python]
    *report, wheel = dlpackgo("build", *flags, *_words(package), cwd=cwd, env=env).stdout.splitlines()
    return Built(_package_in(Path(wheel)), Path(wheel), "\n".join(report))


def _words(package: StrPath | Sequence[str]) -> tuple[str, ...]:
    return (os.fspath(package),) if isinstance(package, str | os.PathLike) else tuple(package)


def _package_in(wheel: Path) -> str:
    with zipfile.ZipFile(wheel) as archive:
        return archive.namelist()[0].partition("/")[0]


def install_wheel(wheel: Path, target: Path, *, python: StrPath = sys.executable) -> None:
    """Install a wheel into a directory with python's pip, which checks the wheel's tags."""
    __tracebackhide__ = True
    run([python, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps", "--target", target, wheel])


def unpack_wheel(wheel: Path, target: Path, *, python: StrPath = sys.executable) -> None:
    """Do what install_wheel does, in a fraction of the time and with no checks."""
    __tracebackhide__ = True
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(target)
    # Otherwise each subprocess would compile it again, where Python may not write bytecode.
    run([python, "-m", "compileall", "-q", target / _package_in(wheel)])


@dataclass(frozen=True)
class Recipe:
    """How to build a wheel in the checkout's root."""

    arguments: tuple[str, ...]  # packages and flags, as on the command line
    name: str | None = None
    python: str = sys.executable


class Site:
    """A directory outside the checkout in which each Go package is installed once."""

    def __init__(
        self, directory: Path, supply: Callable[[Recipe], Built], python: str = sys.executable
    ) -> None:
        self.python = python
        self.path = directory
        self._supply = supply
        self._built: dict[Recipe, Built | AssertionError] = {}

    def build(self, package: str | Sequence[str], *, name: str | None = None) -> Built:
        """Build and install a package, given as on the command line in the checkout's root."""
        __tracebackhide__ = True
        recipe = Recipe(_words(package), name, self.python)
        if recipe not in self._built:
            try:
                built = self._supply(recipe)
                assert not (self.path / built.name).exists(), f"two packages are named {built.name}"
                unpack_wheel(built.wheel, self.path, python=self.python)
                self._built[recipe] = built
            except AssertionError as failure:
                self._built[recipe] = failure
        outcome = self._built[recipe]
        if isinstance(outcome, AssertionError):
            raise AssertionError(*outcome.args)
        return outcome

    def load(self, package: str | Sequence[str], *, name: str | None = None) -> ModuleType:
        """Build a package and import it into this process."""
        __tracebackhide__ = True
        built = self.build(package, name=name)
        importlib.invalidate_caches()
        return importlib.import_module(built.name)

    def run_python(self, code: str, *, timeout: float = 120.0, check: bool = True) -> Completed:
        """Run a snippet in this site's interpreter, with this site's packages and no other's."""
        __tracebackhide__ = True
        env = {"PYTHONPATH": str(self.path)}
        return run_python(code, timeout=timeout, python=self.python, env=env, check=check)
