"""Rows that call a function built by each library."""

import importlib
import threading
import time
from collections.abc import Callable
from functools import partial

import builds
import contenders
import numpy as np
from contenders import STYLES, Function, operands
from timing import OURS, Figures, Row, Trial, compare, interleave, statement

LARGE = 100_000


def _time_add(functions: dict[str, Function], framework: str, size: int) -> Figures:
    a, b, out = operands(framework, size)
    trials = {name: statement("f(a, b, out)", f=f, a=a, b=b, out=out) for name, f in functions.items()}
    return compare(trials, rounds=301)


def add(framework: str, style: str, size: int = 16) -> Figures:
    return _time_add(contenders.add(framework, style), framework, size)


def add_vectors() -> Figures:
    a, b, out = operands("NumPy", LARGE)
    builds.vectors().add(a, b, out)
    np.testing.assert_array_equal(out, a + b)
    return _time_add(contenders.add("NumPy", "slices") | {OURS: builds.vectors().add}, "NumPy", LARGE)


def add_new(framework: str, style: str) -> Figures:
    a, b, _ = operands(framework)
    functions = contenders.add_new(framework, style)
    # Longer rounds, so that the median one pays its share of Go's garbage collection.
    trials = {name: statement("f(a, b)", seconds=0.03, f=f, a=a, b=b) for name, f in functions.items()}
    return compare(trials, rounds=41)


def empty() -> Figures:
    return compare({name: statement("f()", f=f) for name, f in contenders.empty().items()}, rounds=301)


def two_threads(size: int, calls: int) -> Figures:
    """The time that two threads take to share some calls, over the time that one takes."""

    def elapsed(function: Function, threads: int) -> float:
        def work(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
            for _ in range(calls // threads):
                function(a, b, out)

        workers = [threading.Thread(target=work, args=operands("NumPy", size)) for _ in range(threads)]
        start = time.perf_counter()
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        return time.perf_counter() - start

    functions = contenders.add("NumPy", "slices")
    trials = {f"{name} {n}": partial(elapsed, f, n) for name, f in functions.items() for n in (1, 2)}
    medians = interleave(trials, rounds=15)
    scaling = {name: medians[f"{name} 2"] / medians[f"{name} 1"] for name in functions}
    return Figures(scaling.pop(OURS), scaling, unit="×")


def gopy_empty() -> Figures:
    trials = {OURS: statement("f()", f=builds.ours().empty), "gopy": statement("f()", f=builds.gopy().Empty)}
    return compare(trials, rounds=301)


def gopy_add(route: Callable[[np.ndarray, np.ndarray], Trial]) -> Figures:
    a, b, out = operands("NumPy")
    ours = statement("f(a, b, out)", f=builds.ours().add, a=a, b=b, out=out)
    return compare({OURS: ours, "gopy": route(a, b)}, rounds=301)


def _gopy_slice() -> Function:
    builds.gopy()
    constructor: Function = importlib.import_module("with_gopy.go").Slice_float32
    return constructor


def _on_go_slices(a: np.ndarray, b: np.ndarray) -> Trial:
    """gopy's best case: the data already lives in Go, and stays there."""
    f, make = builds.gopy().Add, _gopy_slice()
    x, y, out = make(a.tolist()), make(b.tolist()), make([0.0] * len(a))
    f(x, y, out)
    np.testing.assert_array_equal(list(out), a + b)
    return statement("f(x, y, out)", f=f, x=x, y=y, out=out)


def _on_arrays(a: np.ndarray, b: np.ndarray) -> Trial:
    """gopy takes no arrays, so the elements go in and come out one at a time."""
    f, make = builds.gopy().Add, _gopy_slice()
    go_out, out = make([0.0] * len(a)), np.zeros_like(a)

    def call() -> None:
        f(make(a.tolist()), make(b.tolist()), go_out)
        out[:] = list(go_out)

    call()
    np.testing.assert_array_equal(out, a + b)
    return statement("call()", call=call)


TARGETS = [
    Row("Empty call", 1.3, empty),
    *(Row(f"`add(a, b, out)`, NumPy, {style}", 0.95, partial(add, "NumPy", style)) for style in STYLES),
    *(Row(f"`add(a, b, out)`, torch, {style}", 0.95, partial(add, "torch", style)) for style in STYLES),
    *(Row(f"torch in, new tensor out, {style}", 0.85, partial(add_new, "torch", style)) for style in STYLES),
    *(Row(f"NumPy in, new ndarray out, {style}", 0.85, partial(add_new, "NumPy", style)) for style in STYLES),
    Row(f"`add` of {LARGE:,} elements, with `GOEXPERIMENT=simd`", 1.1, add_vectors),
]

CONTEXT = [
    Row(f"`add` of {LARGE:,} elements", None, partial(add, "NumPy", "slices", LARGE)),
    Row("Time on two threads over one, 16 elements", None, partial(two_threads, 16, 20_000)),
    Row(f"Time on two threads over one, {LARGE:,} elements", None, partial(two_threads, LARGE, 1_000)),
]

# gopy's Go runtime takes the preemption signal from those loaded before it, so these rows run last.
GOPY = [
    Row("Stock gopy: empty call", None, gopy_empty),
    Row("Stock gopy: `add` on slices that stay in Go", None, partial(gopy_add, _on_go_slices)),
    Row("Stock gopy: `add` on NumPy arrays", None, partial(gopy_add, _on_arrays)),
]
