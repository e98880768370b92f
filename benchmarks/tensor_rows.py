"""Rows for the dlpackgo package itself: exchange, copies and conversions."""

import statistics
import timeit
from collections.abc import Callable
from functools import partial

import builds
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


def _copy_method(library: str, array: np.ndarray) -> Callable[[], object]:
    methods = {OURS: dlpackgo.from_dlpack(array).copy, "NumPy": array.copy}
    method = torch.from_numpy(array).contiguous if library == "torch" else methods[library]
    result = np.from_dlpack(method())
    assert result.flags.c_contiguous and not np.may_share_memory(result, array), f"{library} did not copy"
    assert np.array_equal(result, array), f"{library} copied the wrong values"
    return method


def _copier(library: str, array: np.ndarray) -> Trial:
    return statement("f()", seconds=0.05, f=_copy_method(library, array))


def copy(make: Callable[[], np.ndarray], *peers: str) -> Figures:
    array = make()
    return compare({library: _copier(library, array) for library in (OURS, *peers)}, rounds=15)


def copy_in_turns() -> Figures:
    """Each copy finds the caches, the allocators and the other threads as another library has left them."""
    array = _image()
    timers = {library: timeit.Timer(_copy_method(library, array)) for library in (OURS, "NumPy", "torch")}
    turns = [{library: timer.timeit(1) for library, timer in timers.items()} for _ in range(601)]
    medians = {library: statistics.median(turn[library] for turn in turns) for library in timers}
    return Figures(medians.pop(OURS), medians)


def transposing() -> Figures:
    array = _square()
    return compare({OURS: _copier(OURS, array.T), "contiguous": _copier(OURS, array)}, rounds=31)


def image_growth() -> Figures:
    large, small = _copier(OURS, _image(10_800)), _copier(OURS, _image())
    return compare({OURS: large, "ten of 1080": lambda: 10 * small()}, rounds=15)


def convert(source: torch.dtype, target: torch.dtype) -> Figures:
    x = torch.randn(1_000_000, generator=torch.Generator().manual_seed(0)).to(source)
    out = torch.zeros_like(x, dtype=target)
    ours = builds.ours().to_float32 if target == torch.float32 else builds.ours().from_float32
    ours(out, x)
    assert out.equal(x.to(target)), "dlpackgo converted to the wrong values"
    threads = torch.get_num_threads()
    torch._C.set_num_threads(1)  # the public function would set Go's count too
    try:
        functions = {OURS: ours, "torch on one thread": torch.Tensor.copy_}
        return compare(
            {name: statement("f(out, x)", f=f, out=out, x=x) for name, f in functions.items()}, rounds=301
        )
    finally:
        torch._C.set_num_threads(threads)


TARGETS = [
    Row("`dlpackgo.from_dlpack(ndarray)`", 1.0, partial(take, "NumPy")),
    Row("`dlpackgo.from_dlpack(torch tensor)`", 0.5, partial(take, "torch")),
    Row("`np.from_dlpack(our Tensor)`", 1.0, give),
    Row("Exchange of 100 million elements, in and out", 1.1, round_trip),
    Row("`copy()` of a 1080 x 1920 RGB image, channels first", 0.6, partial(copy, _image, "NumPy", "torch")),
    Row("That image's `copy()`, in turns with the others'", 0.6, copy_in_turns),
    Row("`copy()` of a transposed 4096 x 4096", 0.6, partial(copy, lambda: _square().T, "NumPy", "torch")),
    Row("The transposed `copy()`, over our own contiguous one", 2.0, transposing),
    Row("`copy()` of every other column of it", 0.8, partial(copy, lambda: _square()[:, ::2], "NumPy")),
    Row("`copy()` of 64 MB, contiguous", 1.2, partial(copy, _square, "NumPy")),
    Row("Converting a million float16 to float32", 1.2, partial(convert, torch.float16, torch.float32)),
    Row("Converting a million float32 to float16", 1.2, partial(convert, torch.float32, torch.float16)),
    Row("Converting a million bfloat16 to float32", 1.2, partial(convert, torch.bfloat16, torch.float32)),
    Row("Converting a million float32 to bfloat16", 1.2, partial(convert, torch.float32, torch.bfloat16)),
]

CONTEXT = [
    Row("One element of a Tensor, `x[3]`", None, element),
    Row("Growth: `copy()` of an image of 10,800 rows", None, image_growth),
]
