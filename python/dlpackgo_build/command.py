"""Compiles the Go command at first use, and starts it."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple, NoReturn

from . import BuildError, sources

_MIN_GO = (1, 26)
_REMEDY = f"install Go {_MIN_GO[0]}.{_MIN_GO[1]} or later (https://go.dev/dl/)"

# The command runs here, whatever the user's settings say about the user's own builds.
_GO_SETTINGS = {
    "CGO_ENABLED": "0",
    "GO111MODULE": "on",
    "GOARCH": "",
    "GOEXPERIMENT": ",",  # none: an empty value would give way to `go env -w`
    "GOFLAGS": "-mod=readonly -buildvcs=false",
    "GOOS": "",
    "GOWORK": "off",
}


class Package(NamedTuple):
    """A built Python package."""

    tag: str
    files: dict[str, bytes]  # by slash path below site-packages

    def write_to(self, directory: Path) -> None:
        for name, data in self.files.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_bytes(data)


def main() -> NoReturn:
    """Become the Go command."""
    try:
        program = _executable()
        os.execve(program, [str(program), *sys.argv[1:]], _environment())
    except (BuildError, OSError) as error:
        sys.exit(f"dlpackgo: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def build_package(go_package: str, name: str, *flags: str, cwd: Path) -> Package:
    """Run `dlpackgo build` for a caller that packs the files under its own metadata."""
    with tempfile.TemporaryDirectory() as out:
        command = [str(_executable()), "build", "-o", out, "--name", name, *flags, "--", go_package]
        done = subprocess.run(command, cwd=cwd, env=_environment(), stdout=subprocess.PIPE)
        if done.returncode != 0:
            raise BuildError(f"could not build {name}, for the reason above")
        report = done.stdout.decode(errors="replace").splitlines()[:-1]
        sys.stderr.writelines(line + "\n" for line in report)
        (wheel,) = Path(out).glob("*.whl")
        with zipfile.ZipFile(wheel) as archive:
            files = {path: archive.read(path) for path in archive.namelist() if path.startswith(f"{name}/")}
    return Package(tag=wheel.stem.split("-", 2)[2], files=files)


def needed_files(go_package: str, root: Path, *, cwd: Path) -> dict[str, bytes]:
    """Return the local files that building a package needs, by their slash paths in an sdist of root."""
    with tempfile.TemporaryDirectory() as out:
        command = [str(_executable()), "sources", "-o", out, "--root", str(root), "--", go_package]
        if subprocess.run(command, cwd=cwd, env={**_environment(), "PWD": str(cwd)}).returncode != 0:
            raise BuildError("could not make an sdist, for the reason above")
        paths = (path for path in Path(out).rglob("*") if path.is_file())
        return {path.relative_to(out).as_posix(): path.read_bytes() for path in paths}


def _environment() -> dict[str, str]:
    return {**os.environ, "DLPACKGO_PYTHON": sys.executable, "DLPACKGO_SOURCES": str(sources.root())}


def _executable() -> Path:
    # The command type-checks with the go/types that it was compiled with, so a new Go needs a new one.
    digest = hashlib.sha256(_go_version().encode())
    base = sources.root()
    for name in sources.files():
        digest.update(os.fsencode(name) + hashlib.sha256((base / name).read_bytes()).digest())
    directory = _cache() / "bin" / digest.hexdigest()[:24]
    program = directory / "dlpackgo"
    if program.exists():
        return program

    try:
        directory.mkdir(parents=True, exist_ok=True)
        lock = (directory / "lock").open("w")
    except OSError as error:
        raise BuildError(f"{error}: set DLPACKGO_CACHE to a writable directory") from None
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            _compile(program)
    return program


def _compile(program: Path) -> None:
    print("dlpackgo: compiling the Go command, once", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory(dir=program.parent) as work:
        sources.copy_to(Path(work))
        _go("build", "-trimpath", "-ldflags=-s -w", "-o", program.name, "./cmd/dlpackgo", cwd=Path(work))
        Path(work, program.name).replace(program)


def _go_version() -> str:
    if shutil.which("go") is None:
        raise BuildError(f"no go command on PATH: {_REMEDY}")
    # Beside our go.mod, a go command that may fetch a newer toolchain answers with that one's version.
    version = _go("env", "GOVERSION", cwd=sources.root()).strip()
    release = re.match(r"go(\d+)\.(\d+)", version)
    if not version or (release and (int(release[1]), int(release[2])) < _MIN_GO):
        raise BuildError(f"{version or 'this Go'} is too old: {_REMEDY}")
    return version


def _go(*args: str, cwd: Path) -> str:
    env = {**os.environ, **_GO_SETTINGS}
    done = subprocess.run(["go", *args], cwd=cwd, env=env, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise BuildError(f"go {args[0]} failed:\n{done.stderr.strip()}")
    return done.stdout


def _cache() -> Path:
    """Return the directory that the Go command also uses."""
    if chosen := os.environ.get("DLPACKGO_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "dlpackgo").absolute()
