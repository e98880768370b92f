"""Rows for building a wheel, and for importing it."""

import functools
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import builds
from timing import OURS, Figures, Row, compare

PARQUET = "github.com/parquet-go/parquet-go@v0.32.1"
ARROW = "github.com/apache/arrow-go/v18/arrow/array@v18.9.0"

# Runs a command, and prints the peak resident memory of its largest process, in kilobytes.
LARGEST_PROCESS = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Usage:
    """What one build took."""

    seconds: float
    gigabytes: float


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _plain_module(package: str) -> Path:
    """Return a module that links a package into a shared library. What it needs has been downloaded."""
    path = package.partition("@")[0]
    module = builds.SCRATCH / f"plain-{Path(path).name}"
    module.mkdir()
    (module / "main.go").write_text(f'package main\n\nimport "C"\nimport _ "{path}"\n\nfunc main() {{}}\n')
    for command in ["mod", "init", "plain"], ["get", package], ["mod", "tidy"]:
        builds.output("go", *command, cwd=module)
    return module


def _measure(*command: str | Path, cwd: Path, env: dict[str, str]) -> Usage:
    start = time.perf_counter()
    kilobytes = int(builds.output(sys.executable, "-c", LARGEST_PROCESS, *command, cwd=cwd, env=env))
    return Usage(time.perf_counter() - start, kilobytes * 1024 / 1e9)


def _builders(package: str) -> dict[str, Callable[..., Usage]]:
    ours = sys.executable, "-m", "dlpackgo", "build", "-o", builds.SCRATCH, package
    plain = partial(_measure, "go", "build", "-buildmode=c-shared", cwd=_plain_module(package))
    return {OURS: partial(_measure, *ours, cwd=builds.SCRATCH), "`go build`": plain}


def _settings_for(caches: Path) -> dict[str, str]:
    return {"GOCACHE": str(caches / "go"), "DLPACKGO_CACHE": str(caches / "dlpackgo")}


@functools.cache
def _used_caches() -> Path:
    """Return Go's cache and ours, in which each has built one small package."""
    caches = builds.SCRATCH / "used-caches"
    for build in _builders("unicode/utf16").values():
        build(env=_settings_for(caches))
    return caches


@functools.cache
def _first_builds(package: str) -> dict[str, Usage]:
    def trial(build: Callable[..., Usage]) -> Usage:
        caches = shutil.copytree(_used_caches(), builds.SCRATCH / "caches", symlinks=True)
        usage = build(env=_settings_for(caches))
        shutil.rmtree(caches)
        return usage

    return {name: trial(build) for name, build in _builders(package).items()}


def first_build(package: str) -> Figures:
    seconds = {name: usage.seconds for name, usage in _first_builds(package).items()}
    return Figures(seconds.pop(OURS), seconds)


def first_build_memory(package: str) -> Figures:
    gigabytes = {name: usage.gigabytes for name, usage in _first_builds(package).items()}
    return Figures(gigabytes.pop(OURS), gigabytes, unit="GB")


def rebuild() -> Figures:
    project = builds.SCRATCH / "rebuilt"
    builds.output(sys.executable, "-m", "dlpackgo", "new", project)

    def edit_and_build() -> float:
        # A value that no earlier run has used, so that Go's build cache cannot have the answer.
        line = f"func Revision() int64 {{ return {time.time_ns()} }}"
        (project / "revision.go").write_text(f"package {project.name}\n\n{line}\n")
        return _seconds(partial(builds.dlpackgo_build, ".", cwd=project))

    edit_and_build()
    return Figures(statistics.median(edit_and_build() for _ in range(3)))


def import_time(name: str) -> Figures:
    def seconds(module: str) -> float:
        code = f"from time import perf_counter as now; start = now(); import {module}; print(now() - start)"
        return float(builds.output(sys.executable, "-c", code, cwd=builds.SITE))

    builds.SITE.mkdir(exist_ok=True)
    builds.output(sys.executable, "-m", "compileall", builds.SITE)  # as pip does
    return compare({OURS: partial(seconds, name), "`import numpy`": partial(seconds, "numpy")}, 21)


def large_import() -> Figures:
    first_build(ARROW)
    (wheel,) = builds.SCRATCH.glob("*array-*.whl")
    (package,) = builds.unpack(wheel).glob("*array")
    return import_time(package.name)


TARGETS = [
    Row("Rebuild after a one-line change", 10, rebuild),
    Row("First build of parquet-go", 1.6, partial(first_build, PARQUET)),
    Row(
        "First build of parquet-go: largest process",
        2,
        partial(first_build_memory, PARQUET),
        is_absolute=True,
    ),
    Row("First build of arrow-go's `array`", 2.5, partial(first_build, ARROW)),
    Row("Importing that, with over 3,000 names", 0.5, large_import),
    Row("`import dlpackgo`", 0.25, partial(import_time, "dlpackgo")),
]
