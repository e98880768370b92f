"""Tensors shared between Go and NumPy, PyTorch or JAX, without copying."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Sequence

from . import _builtin, runtime
from .runtime import (
    BrokenError,
    Column,
    ExchangeError,
    Frame,
    GoError,
    GoPanic,
    NotATensorError,
    PerProcess,
    RangeError,
    Tensor,
    UnsupportedError,
    errors_to_null,
    from_dlpack,
    get_num_threads,
    goroutines,
    jax_op,
    no_copies,
    profile,
    ref,
    set_num_threads,
    stats,
    to_thread,
    torch_op,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from os import PathLike
    from types import ModuleType
    from typing import SupportsIndex

    from ._ext import _TensorLike

__all__ = [
    "BrokenError",
    "Column",
    "ExchangeError",
    "Frame",
    "GoError",
    "GoPanic",
    "NotATensorError",
    "PerProcess",
    "RangeError",
    "Tensor",
    "UnsupportedError",
    "arange",
    "errors_to_null",
    "from_dlpack",
    "get_num_threads",
    "goroutines",
    "jax_op",
    "load",
    "load_ipython_extension",
    "matmul",
    "no_copies",
    "profile",
    "ref",
    "runtime",
    "set_num_threads",
    "solve",
    "stats",
    "to_thread",
    "torch_op",
    "zeros",
]


def load(
    source: str | PathLike[str],
    *,
    imports: Sequence[str] = (),
    only: Sequence[str] = (),
    directives: Sequence[str] = (),
    debug: bool = False,
) -> ModuleType:
    """Build Go text, a Go file, a directory or an import path, and return its module.

    Builds are cached by their content. The keywords are the flags of `dlpackgo build`. A failure raises
    ImportError.
    """
    from dlpackgo_build.loads import Request

    from . import _load

    return _load.load(Request.of(source, _load.flags_for(debug, imports, only, directives)))


def load_ipython_extension(shell: object) -> None:
    """Add the cell magic %%go. IPython calls this for `%load_ext dlpackgo`."""
    from ._magic import Magic

    Magic(shell).register()


def zeros(shape: SupportsIndex | Sequence[SupportsIndex], dtype: object = "float32") -> Tensor:
    """Return a tensor of zeros in Go memory. dtype is a name or a NumPy dtype."""
    try:
        extents = [operator.index(n) for n in (shape if isinstance(shape, Sequence) else [shape])]
    except TypeError:
        raise TypeError(f"zeros() argument 'shape': want an int or a tuple of ints, got {shape!r}") from None
    if any(n > sys.maxsize for n in extents):
        raise MemoryError(f"zeros() argument 'shape': cannot allocate {shape}")
    return _builtin.zeros(_name(dtype, "zeros"), *extents)


def arange(n: SupportsIndex, dtype: object = "int64") -> Tensor:
    """Return 0, 1, ... n-1 in Go memory. dtype is a name or a NumPy dtype."""
    return _builtin.arange(n, _name(dtype, "arange"))


def matmul(a: _TensorLike, b: _TensorLike) -> Tensor:
    """Return the product of two float64 matrices, computed by gonum."""
    return _apply(_builtin.matmul, a, b)


def solve(a: _TensorLike, b: _TensorLike) -> Tensor:
    """Return x such that a @ x == b, for float64 matrices, computed by gonum.

    Raises GoError if a is singular, or too close to it.
    """
    return _apply(_builtin.solve, a, b)


def _apply(function: Callable[..., Tensor | None], a: _TensorLike, b: _TensorLike) -> Tensor:
    # To gonum every empty matrix is 0 x 0, so the shape of such a result is worked out here. A capsule
    # could not be read a second time.
    a, b = (from_dlpack(x) if type(x).__name__ == "PyCapsule" else x for x in (a, b))
    result = function(a, b)
    if result is not None:
        return result
    return zeros((from_dlpack(a).shape[0], from_dlpack(b).shape[1]), "float64")


def _name(dtype: object, function: str) -> str:
    if isinstance(dtype, str):
        return dtype
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(dtype, numpy.dtype | type) and numpy.dtype(dtype).isnative:
        return str(numpy.dtype(dtype).name)
    raise TypeError(
        f"{function}() argument 'dtype': want a name such as 'float32' or a NumPy dtype, got {dtype!r}"
    )
