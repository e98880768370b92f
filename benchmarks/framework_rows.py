"""Rows for array calls, and for a Go function inside torch and JAX."""

from collections.abc import Callable
from functools import partial
from typing import Any

import builds
import contenders
import jax
import numpy as np
import torch
from timing import OURS, Figures, Row, compare, statement

STEPS = 1000


def array_call(name: str, label: str, other: str) -> Figures:
    x = np.random.default_rng(0).normal(size=1_000_000)
    functions = {OURS: getattr(builds.ours(), name), label: getattr(builds.ours(), other)}
    np.testing.assert_array_equal(functions[OURS](x), functions[label](x), strict=True)
    trials = {key: statement("for _ in range(4): f(x)", f=f, x=x) for key, f in functions.items()}
    return _each(compare(trials, rounds=41), 4)


def _each(figures: Figures, calls: int) -> Figures:
    return Figures(figures.ours / calls, {name: time / calls for name, time in figures.others.items()})


def jitted() -> Figures:
    a, b, _ = map(jax.numpy.asarray, contenders.operands("NumPy"))

    def through_python(a: jax.Array, b: jax.Array) -> Any:
        return jax.pure_callback(lambda a, b: builds.ours().sum(np.asarray(a), np.asarray(b)), a, a, b)

    def looped(f: Callable[..., Any]) -> Any:
        return jax.jit(lambda a, b: jax.lax.fori_loop(0, STEPS, lambda _, total: f(total, b), a))

    loops = {
        OURS: looped(builds.ours().runtime.jax_op(builds.ours().sum)),
        "`pure_callback`": looped(through_python),
    }
    for loop in loops.values():
        np.testing.assert_allclose(loop(a, b), a + STEPS * b, rtol=1e-4)
    trials = {name: statement("f(a, b).block_until_ready()", f=f, a=a, b=b) for name, f in loops.items()}
    return _each(compare(trials, rounds=15), STEPS)


def eager_torch() -> Figures:
    a, b, _ = contenders.operands("torch")
    add = builds.ours().sum
    by_hand = torch.library.custom_op(
        "benchmark::add", lambda a, b: add(a, b), mutates_args=(), schema="(Tensor a, Tensor b) -> Tensor"
    )
    operators = {OURS: builds.ours().runtime.torch_op(add), "`custom_op` by hand": by_hand}
    for operator in operators.values():
        torch.testing.assert_close(operator(a, b), a + b)
    return compare({name: statement("f(a, b)", f=f, a=a, b=b) for name, f in operators.items()}, rounds=101)


TARGETS = [
    Row(
        "Array call: a normal CDF of a million", 1.15, partial(array_call, "cdf", "a loop in Go", "cdf_loop")
    ),
    Row("The same with `parallel`", 0.7, partial(array_call, "cdf_on_all_cores", "without", "cdf")),
    Row("A call in a jitted loop", 0.2, jitted),
    Row("An eager call of a `torch_op`", 1.2, eager_torch),
]

CONTEXT = [
    Row(
        "Array call: twice each of a million",
        None,
        partial(array_call, "double", "a loop in Go", "double_loop"),
    ),
]
