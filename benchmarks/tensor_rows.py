"""Rows for the dlpackgo package itself: exchange and copies."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from contenders import operands
from timing import OURS, Figures, Row, Trial, compare, statement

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


def _square() -> np.ndarray:
    return np.random.default_rng(0).random((4096, 4096), dtype=np.float32)


def _image(height: int = 1080) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, (height, 1920, 3), np.uint8).transpose(2, 0, 1)


def _copier(library: str, array: np.ndarray) -> Trial:
    methods = {OURS: dlpackgo.from_dlpack(array).copy, "NumPy": array.copy}
    method = torch.from_numpy(array).contiguous if library == "torch" else methods[library]
    result = np.from_dlpack(method())
    assert result.flags.c_contiguous and not np.may_share_memory(result, array), f"{library} did not copy"
    assert np.array_equal(result, array), f"{library} copied the wrong values"
    return statement("f()", seconds=0.05, f=method)


def copy(make: Callable[[], np.ndarray], *peers: str) -> Figures:
    array = make()
    return compare({library: _copier(library, array) for library in (OURS, *peers)}, rounds=15)


def transposing() -> Figures:
    array = _square()
    return compare({OURS: _copier(OURS, array.T), "contiguous": _copier(OURS, array)}, rounds=31)


def image_growth() -> Figures:
    large, small = _copier(OURS, _image(10_800)), _copier(OURS, _image())
    return compare({OURS: large, "ten of 1080": lambda: 10 * small()}, rounds=15)


TARGETS = [
    Row("`dlpackgo.from_dlpack(ndarray)`", 1.0, partial(take, "NumPy")),
    Row("`dlpackgo.from_dlpack(torch tensor)`", 0.5, partial(take, "torch")),
    Row("`np.from_dlpack(our Tensor)`", 1.0, give),
    Row("Exchange of 100 million elements, in and out", 1.1, round_trip),
    Row("`copy()` of a 1080 x 1920 RGB image, channels first", 0.6, partial(copy, _image, "NumPy", "torch")),
    Row("`copy()` of a transposed 4096 x 4096", 0.6, partial(copy, lambda: _square().T, "NumPy", "torch")),
    Row("The transposed `copy()`, over our own contiguous one", 2.0, transposing),
    Row("`copy()` of every other column of it", 0.8, partial(copy, lambda: _square()[:, ::2], "NumPy")),
    Row("`copy()` of 64 MB, contiguous", 1.2, partial(copy, _square, "NumPy")),
]

CONTEXT = [
    Row("One element of a Tensor, `x[3]`", None, element),
    Row("Growth: `copy()` of an image of 10,800 rows", None, image_growth),
]
