"""The functions that each library built, handed out only once they have been checked."""

from collections.abc import Callable
from functools import partial
from typing import Any

import builds
import numpy as np
import torch
from timing import OURS

Function = Callable[..., Any]

FRAMEWORKS = ("NumPy", "torch")
STYLES = ("slices", "views")


def array(framework: str, values: np.ndarray) -> Any:
    """Return a copy of values that the framework allocated."""
    return values.copy() if framework == "NumPy" else torch.tensor(values)


def operands(framework: str, size: int = 16) -> tuple[Any, Any, Any]:
    """Return a, b and out."""
    a, b = np.random.default_rng(0).random((2, size), dtype=np.float32)
    return array(framework, a), array(framework, b), array(framework, np.zeros_like(a))


def empty() -> dict[str, Function]:
    return {OURS: builds.ours().empty, "nanobind": builds.nanobind().empty, "tvm-ffi": builds.tvm_ffi().empty}


def add(framework: str, style: str, with_rust: bool = True) -> dict[str, Function]:
    """Return each library's add(a, b, out)."""
    functions = {
        OURS: builds.ours().add if style == "slices" else builds.ours().add_views,
        "nanobind": builds.nanobind().add,
        "tvm-ffi": builds.tvm_ffi().add,
    }
    if with_rust and framework == "NumPy":
        functions["rust-numpy"] = builds.rust().add_numpy
    elif with_rust:
        functions["dlpark"] = builds.rust().add_torch
    for name, function in functions.items():
        a, b, out = operands(framework)
        function(a, b, out)
        np.testing.assert_array_equal(out.tolist(), (a + b).tolist(), err_msg=name)
        _check_guards(name, function, framework, out)
    return functions


def add_new(framework: str, style: str) -> dict[str, Function]:
    """Return each library's add_new(a, b). tvm-ffi has no way to return an ndarray."""
    functions = {OURS: builds.ours().add_new if style == "slices" else builds.ours().add_new_views}
    if framework == "NumPy":
        functions["nanobind"] = builds.nanobind().add_new_numpy
    else:
        functions["nanobind"] = builds.nanobind().add_new_torch
        functions["tvm-ffi"] = builds.tvm_ffi().add_new
    for name, function in functions.items():
        a, b, _ = operands(framework)
        result = function(a, b)
        assert type(result) is type(a), f"{name} returned {type(result)} for {type(a)}"
        assert result.dtype == a.dtype, f"{name} returned {result.dtype}"
        np.testing.assert_array_equal(result.tolist(), (a + b).tolist(), err_msg=name)
        _check_guards(name, function, framework)
    return functions


def _check_guards(name: str, function: Function, framework: str, *out: Any) -> None:
    """Check that no library is fast because it trusts its arguments."""
    a, b, _ = operands(framework)
    wide = array(framework, np.ones(16, np.float64))
    assert _attempt(function, a, wide, *out) is REFUSED, f"{name} accepted float64"
    assert _attempt(function, a, b[:8], *out) is REFUSED, f"{name} accepted unequal lengths"
    gaps = operands(framework, 32)[0][::2]
    result = _attempt(function, a, gaps, *out)
    if result is not REFUSED:
        got = out[0] if out else result
        np.testing.assert_array_equal(got.tolist(), (a + gaps).tolist(), err_msg=f"{name} ignored strides")


REFUSED = object()


def _attempt(function: Function, *args: Any) -> Any:
    try:
        return function(*args)
    except (TypeError, ValueError, RuntimeError):
        return REFUSED


def check_all() -> list[str]:
    """Check every function but Rust's, whose compiler the tests do not need, and return a line for each."""
    return [
        f"{name}, {framework}, {style}: {', '.join(maker(framework, style))} agree"
        for name, maker in {"add": partial(add, with_rust=False), "add_new": add_new}.items()
        for framework in FRAMEWORKS
        for style in STYLES
    ]
