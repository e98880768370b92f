"""The benchmark's three implementations still build, give the same values and refuse the same input."""

import sys

from support import ROOT, run


def test_the_libraries_agree() -> None:
    done = run([sys.executable, ROOT / "benchmarks" / "run.py", "--check"])
    assert done.stdout.splitlines() == [
        "add, NumPy, slices: dlpackgo, nanobind, tvm-ffi agree",
        "add, NumPy, views: dlpackgo, nanobind, tvm-ffi agree",
        "add, torch, slices: dlpackgo, nanobind, tvm-ffi agree",
        "add, torch, views: dlpackgo, nanobind, tvm-ffi agree",
        "add_new, NumPy, slices: dlpackgo, nanobind agree",
        "add_new, NumPy, views: dlpackgo, nanobind agree",
        "add_new, torch, slices: dlpackgo, nanobind, tvm-ffi agree",
        "add_new, torch, views: dlpackgo, nanobind, tvm-ffi agree",
        "objects, lists, callbacks and iterators: dlpackgo, nanobind agree",
    ]
