"""Rows for the dlpackgo package itself: exchange, copies and import."""

import sys
from functools import partial

import builds
import numpy as np
import torch
from contenders import operands
from timing import OURS, Figures, Row, compare, statement

import dlpackgo


def take(framework: str) -> Figures:
    x = operands(framework)[0]
    assert dlpackgo.from_dlpack(x).data_ptr == np.from_dlpack(x).ctypes.data
    trials = {
        OURS: statement("f(x)", f=dlpackgo.from_dlpack, x=x),
        "`np.from_dlpack`": statement("f(x)", f=np.from_dlpack, x=x),
    }
    return compare(trials, rounds=301)


def give() -> Figures:
    tensor, array = dlpackgo.zeros(16), np.zeros(16, np.float32)
    assert np.from_dlpack(tensor).ctypes.data == tensor.data_ptr
    trials = {
        OURS: statement("f(x)", f=np.from_dlpack, x=tensor),
        "of an ndarray": statement("f(x)", f=np.from_dlpack, x=array),
    }
    return compare(trials, rounds=301)


def round_trip() -> Figures:
    large, small = np.ones(100_000_000, np.float32), np.ones(16, np.float32)
    assert np.from_dlpack(dlpackgo.from_dlpack(large)).ctypes.data == large.ctypes.data
    trip = partial(statement, "give(take(x))", give=np.from_dlpack, take=dlpackgo.from_dlpack)
    return compare({OURS: trip(x=large), "16 elements": trip(x=small)}, rounds=301)


def element() -> Figures:
    array = np.arange(16, dtype=np.float32)
    tensor = dlpackgo.from_dlpack(array)
    assert tensor[3] == array[3]
    return compare({OURS: statement("x[3]", x=tensor), "NumPy": statement("x[3]", x=array)}, rounds=301)


def copy(transposed: bool) -> Figures:
    array = np.random.default_rng(0).random((4096, 4096), dtype=np.float32)
    if transposed:
        array = array.T
    methods = {OURS: dlpackgo.from_dlpack(array).copy, "NumPy": array.copy}
    if transposed:
        methods["torch"] = torch.from_numpy(array).contiguous
    for name, method in methods.items():
        result = np.from_dlpack(method())
        assert result.flags.c_contiguous and not np.may_share_memory(result, array), f"{name} did not copy"
        assert np.array_equal(result, array), f"{name} copied the wrong values"
    del result
    return compare({name: statement("f()", f=method) for name, method in methods.items()}, rounds=15)


def import_time() -> Figures:
    def seconds(module: str) -> float:
        code = f"from time import perf_counter as now; start = now(); import {module}; print(now() - start)"
        return float(builds.output(sys.executable, "-c", code, cwd=builds.SCRATCH))

    return compare({OURS: partial(seconds, "dlpackgo"), "`import numpy`": partial(seconds, "numpy")}, 21)


TARGETS = [
    Row("`dlpackgo.from_dlpack(ndarray)`", 1.0, partial(take, "NumPy")),
    Row("`dlpackgo.from_dlpack(torch tensor)`", 0.5, partial(take, "torch")),
    Row("`np.from_dlpack(our Tensor)`", 1.0, give),
    Row("Exchange of 100 million elements, in and out", 1.1, round_trip),
    Row("`copy()` of a transposed 4096 x 4096", 0.6, partial(copy, transposed=True)),
    Row("`copy()` of 64 MB, contiguous", 1.2, partial(copy, transposed=False)),
    Row("`import dlpackgo`", 0.25, import_time),
]

CONTEXT = [Row("One element of a Tensor, `x[3]`", None, element)]
