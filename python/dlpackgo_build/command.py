"""Compiles the Go command at first use, and starts it."""

import functools
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from . import BuildError, sources, staged, system

_MIN_GO = (1, 26)
ZIG = "ziglang==0.17.*"
_REMEDY = f"install Go {_MIN_GO[0]}.{_MIN_GO[1]} or later (https://go.dev/dl/)"

# The command must run on this machine, so these override the user's settings while it is compiled.
_GO_SETTINGS = {
    "CGO_ENABLED": "0",
    "GO111MODULE": "on",
    "GOAMD64": "v1",
    "GOARCH": "",
    "GOARM64": "v8.0",
    "GOEXPERIMENT": ",",  # this means none; an empty value would be replaced by that of `go env -w`
    "GOFLAGS": "-mod=readonly -buildvcs=false",
    "GOOS": "",
    "GOWORK": "off",
}


def main() -> NoReturn:
    """Replace this process with the Go command. --version is answered here, so that it needs no Go."""
    if sys.argv[1:2] == ["--version"]:
        import importlib.metadata  # too slow for every import of an editable install

        print("dlpackgo", importlib.metadata.version("dlpackgo"))
        sys.exit()
    try:
        system.become([str(_executable()), *sys.argv[1:]], environment())
    except (BuildError, OSError) as error:
        sys.exit(f"dlpackgo: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def requirements(target: str | None = None) -> list[str]:
    """Return the requirement on Zig if the build is for a target or this machine has no C compiler."""
    compiler = "clang" if sys.platform == "darwin" else "gcc"  # Go's default
    has_compiler = os.environ.get("CC") or shutil.which(compiler)
    return [ZIG] if target or not has_compiler else []


def build_package(
    go_packages: Sequence[str],
    name: str,
    api_module: str,
    *,
    flags: Sequence[str] = (),
    target: str | None = None,
    is_local: bool = False,
    cwd: Path,
) -> staged.Package:
    """Build Go packages for a caller that packs the files under its own metadata."""
    flags = ["--name", name, "--api-module", api_module, *flags]
    if target:
        flags.append(f"--target={target}")
    if is_local:
        flags.append("--local")
    with tempfile.TemporaryDirectory() as staging:
        command = stage_command(Path(staging), flags, go_packages)
        done = subprocess.run(command, cwd=cwd, env=environment(), stdout=subprocess.PIPE)
        if done.returncode != 0:
            raise BuildError(f"could not build {name}, for the reason above")
        report = done.stdout.decode(errors="replace")
        sys.stderr.write(report)
        return staged.read(Path(staging))._replace(report=report)


def stage_command(staging: Path, flags: Sequence[str], go_packages: Sequence[str]) -> list[str]:
    """Return the command that leaves a build in a staging directory, and prints its report."""
    return [str(_executable()), "stage", "-o", str(staging), *flags, *_operands(go_packages)]


def needed_files(
    go_packages: Sequence[str], imports: Sequence[str], root: Path, *, cwd: Path
) -> dict[str, bytes]:
    """Return the local files that building packages needs, by their slash paths in an sdist of root."""
    with tempfile.TemporaryDirectory() as out:
        flags = ["-o", out, "--root", str(root), *(f"--import={path}" for path in imports)]
        command = [str(_executable()), "sources", *flags, *_operands(go_packages)]
        if subprocess.run(command, cwd=cwd, env={**environment(), "PWD": str(cwd)}).returncode != 0:
            raise BuildError("could not make an sdist, for the reason above")
        paths = (path for path in Path(out).rglob("*") if path.is_file())
        return {path.relative_to(out).as_posix(): path.read_bytes() for path in paths}


def _operands(go_packages: Sequence[str]) -> list[str]:
    # The command looks for flags again after each operand, so each needs a -- of its own.
    return [word for package in go_packages for word in ("--", package)]


def environment() -> dict[str, str]:
    """Return the one in which the Go command runs."""
    ours = {"PYTHON": sys.executable, "SOURCES": sources.root(), "CACHE": cache()}
    return {**os.environ, **{f"DLPACKGO_{name}": str(value) for name, value in ours.items()}}


def identity() -> str:
    """Return a digest of the Go command."""
    # The command type-checks with the go/types that it was compiled with, so each Go version gets its own.
    return hashlib.sha256(_go_version().encode() + _sources_digest()).hexdigest()[:24]


@functools.cache
def _sources_digest() -> bytes:
    digest = hashlib.sha256()
    base = sources.root()
    for name in sources.files():
        digest.update(os.fsencode(name) + hashlib.sha256((base / name).read_bytes()).digest())
    return digest.digest()


def _executable() -> Path:
    directory = cache() / "bin" / identity()
    program = directory / f"dlpackgo{system.PROGRAM_SUFFIX}"
    if program.exists():
        return program

    try:
        with system.locked(directory / "lock"):
            if not program.exists():
                _compile(program)
    except OSError as error:
        raise BuildError(f"{error}: set DLPACKGO_CACHE to a writable directory") from None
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
    done = subprocess.run(
        ["go", *args], cwd=cwd, env=env, capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode != 0:
        raise BuildError(f"go {args[0]} failed:\n{done.stderr.strip()}")
    return done.stdout


def cache() -> Path:
    """Return dlpackgo's directory for all that it can make again."""
    if chosen := os.environ.get("DLPACKGO_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get(system.CACHE_VARIABLE) or Path.home() / ".cache", "dlpackgo").absolute()
