"""Builds and loads the benchmark's functions with each binding library."""

import functools
import hashlib
import importlib
import importlib.metadata
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PEERS = ROOT / "benchmarks" / "peers"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "dlpackgo-bench")

GOPY_VERSION = "v0.4.10"
CXX = shlex.split(os.environ.get("CXX", "c++"))
CXXFLAGS = ["-std=c++20", "-O3", "-DNDEBUG", "-fPIC", "-fvisibility=hidden", "-fno-stack-protector"]

_scratch = tempfile.TemporaryDirectory(prefix="dlpackgo-bench-")
SCRATCH = Path(_scratch.name)
SITE = SCRATCH / "site"


def output(*command: str | Path, cwd: Path = ROOT, env: Mapping[str, str] | None = None) -> str:
    """Run a command and return what it printed. If it fails, exit with its messages."""
    args = [str(arg) for arg in command]
    done = subprocess.run(args, cwd=cwd, env={**os.environ, **(env or {})}, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{shlex.join(args)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def dlpackgo_build(*arguments: str, cwd: Path = ROOT, env: Mapping[str, str] | None = None) -> Path:
    """Build a wheel with the installed dlpackgo command."""
    report = output(sys.executable, "-m", "dlpackgo", "build", "-o", SCRATCH, *arguments, cwd=cwd, env=env)
    return Path(report.splitlines()[-1])


def unpack(wheel: Path) -> Path:
    """Return the directory from which a wheel can now be imported."""
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(SITE)
    return SITE


@functools.cache
def ours(with_zig: bool = False) -> ModuleType:
    print("building with dlpackgo", file=sys.stderr)
    name, flags = ("kernels_zig", [f"--target=linux-{os.uname().machine}"]) if with_zig else ("kernels", [])
    return _import(name, unpack(dlpackgo_build("--name", name, *flags, "./benchmarks/kernels")))


@functools.cache
def vectors() -> ModuleType:
    return _import("vectors", unpack(dlpackgo_build("./examples/vectors", env={"GOEXPERIMENT": "simd"})))


@functools.cache
def nanobind() -> ModuleType:
    home = Path(importlib.import_module("nanobind").include_dir()).parent
    includes = [sysconfig.get_path("include"), home / "include", home / "ext" / "robin_map" / "include"]
    # These are the flags of nanobind's own release build, with NOMINSIZE.
    flags = [*CXXFLAGS, "-DNB_COMPACT_ASSERTIONS", *(f"-I{path}" for path in includes)]
    library_flags = ["-fno-strict-aliasing", "-ffunction-sections", "-fdata-sections"]
    if os.uname().machine == "x86_64":
        library_flags.append("-mtls-dialect=gnu2")
    source = PEERS / "with_nanobind.cpp"

    def build(into: Path) -> None:
        output(*CXX, *flags, *library_flags, "-c", home / "src" / "nb_combined.cpp", "-o", "nb.o", cwd=into)
        output(
            *CXX, *flags, "-shared", "-Wl,--gc-sections", source, "nb.o", "-o", "with_nanobind.so", cwd=into
        )

    return _import(
        "with_nanobind", _cached("nanobind", importlib.metadata.version("nanobind"), source, build)
    )


@functools.cache
def tvm_ffi() -> Any:
    library = importlib.import_module("tvm_ffi")
    source = PEERS / "with_tvm_ffi.cpp"

    def config(option: str) -> str:
        return output(sys.executable, "-m", "tvm_ffi.config", option).strip()

    def build(into: Path) -> None:
        includes = [f"-I{config('--includedir')}", f"-I{config('--dlpack-includedir')}"]
        link = [f"-L{config('--libdir')}", "-ltvm_ffi"]
        output(*CXX, *CXXFLAGS, *includes, "-shared", source, *link, "-o", into / "with_tvm_ffi.so")

    built = _cached("tvm-ffi", importlib.metadata.version("apache-tvm-ffi"), source, build)
    return library.load_module(built / "with_tvm_ffi.so")


@functools.cache
def rust() -> ModuleType:
    manifest = PEERS / "rust" / "Cargo.toml"

    def build(into: Path) -> None:
        crate = shutil.copytree(manifest.parent, into / "crate")
        env = {"PYO3_PYTHON": sys.executable, "PYO3_BUILD_EXTENSION_MODULE": "1"}
        output("cargo", "build", "--release", "--target-dir", "target", cwd=crate, env=env)
        shutil.move(crate / "target" / "release" / "libwith_rust.so", into / "with_rust.so")
        shutil.rmtree(crate)

    version = output("rustc", "--version") + manifest.read_text()
    return _import("with_rust", _cached("rust", version, manifest.with_name("with_rust.rs"), build))


@functools.cache
def gopy() -> ModuleType:
    source = PEERS / "stock" / "stock.go"

    def build(into: Path) -> None:
        shutil.copy(source, into)
        # The x/tools that gopy asks for does not compile with a current Go, so it gets ours.
        tools = output("go", "list", "-m", "-f", "{{.Version}}", "golang.org/x/tools").strip()
        commands = {"github.com/go-python/gopy": GOPY_VERSION, "golang.org/x/tools/cmd/goimports": tools}
        output("go", "mod", "init", "stock", cwd=into)
        output("go", "get", *(f"{path}@{version}" for path, version in commands.items()), cwd=into)
        output("go", "build", "-o", "bin/", *commands, cwd=into)
        env = {"PATH": f"{into / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        options = ["-vm", sys.executable, "-output", "with_gopy", "-dynamic-link", "-no-make"]
        output(into / "bin" / "gopy", "build", *options, "stock", cwd=into, env=env)
        shutil.rmtree(into / "bin")

    version = GOPY_VERSION + output("go", "env", "GOVERSION")
    return _import("with_gopy.stock", _cached("gopy", version, source, build))


def _cached(name: str, version: str, source: Path, build: Callable[[Path], None]) -> Path:
    """Return the directory of a peer's build, which is made again only when an input has changed."""
    inputs = [version, sys.version, output(*CXX, "--version"), source.read_text(), Path(__file__).read_text()]
    directory = CACHE / f"{name}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]}"
    if not directory.exists():
        print(f"building with {name}", file=sys.stderr)
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as parent:
            partial = Path(parent, name)
            partial.mkdir()
            build(partial)
            if not directory.exists():  # another run may have finished first
                partial.rename(directory)
    return directory


def _import(name: str, directory: Path) -> ModuleType:
    sys.path.insert(0, str(directory))
    return importlib.import_module(name)
