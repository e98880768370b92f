"""Rows that need no Python caller: Go's own benchmarks."""

import functools
import re
import sys
import sysconfig
from functools import partial
from pathlib import Path

import builds
from timing import OURS, Figures, Row, compare, interleave

# As in the Makefile: in a test binary, nothing defines Python's symbols.
WITH_CGO = {
    "CGO_CFLAGS": f"-O2 -g '-I{sysconfig.get_path('include')}'",
    "CGO_LDFLAGS": "-Wl,--unresolved-symbols=ignore-in-object-files",
}


@functools.cache
def _test_binary(package: str) -> Path:
    binary = builds.SCRATCH / f"{Path(package).name}.test"
    builds.output("go", "test", "-c", "-o", binary, f"./pkg/{package}", env=WITH_CGO)
    return binary


def _benchmark(package: str, name: str, benchtime: str, unit: str) -> float:
    """Run a Go benchmark and return its figure in a unit: the worst, if it has sub-benchmarks."""
    pattern = "/".join(f"^{part}$" for part in name.split("/"))
    flags = ["-test.run=^$", f"-test.bench={pattern}", f"-test.benchtime={benchtime}", "-test.benchmem"]
    printed = builds.output(_test_binary(package), *flags, cwd=builds.ROOT / "pkg" / package)
    figures = re.findall(rf"([\d.]+) {unit}", printed)
    if not figures:
        sys.exit(f"pkg/{package} has no {name}")
    return max(map(float, figures))


def _seconds(name: str, benchtime: str) -> float:
    return _benchmark("dlpack", name, benchtime, "ns/op") / 1e9


def allocations() -> Figures:
    return Figures(
        _benchmark("pycall/pytensor", "BenchmarkBorrowedSlices", "100000x", "allocs/op"), unit="allocations"
    )


def sum_view() -> Figures:
    trials = {
        OURS: partial(_seconds, "BenchmarkSum/Data", "100x"),
        "a slice": partial(_seconds, "BenchmarkSum/slice", "100x"),
    }
    return compare(trials, rounds=51)


def copy_growth() -> Figures:
    trials = {
        size: partial(_seconds, f"BenchmarkCloneGrowth/{size}x4096", "3x") for size in ("4096", "40960")
    }
    medians = interleave(trials, rounds=3)
    return Figures(medians["40960"], {"ten of 4096 x 4096": 10 * medians["4096"]})


TARGETS = [
    Row("Go allocations in a call with borrowed slices", 0, allocations),
    Row("Sum of a contiguous view in Go, through `Data`", 1.1, sum_view),
]

CONTEXT = [Row("Growth of the strided copy: a transposed 40960 x 4096", None, copy_growth)]
