"""Reads a Tensor's elements, and prepares them for comparing."""

import sys
from collections.abc import Sequence

from ..._ext import Tensor, from_dlpack
from .._bind import function
from .._exchange._negotiate import HOST
from .._exchange._routes import loaded
from .._hints import Any

tolist = function(":tolist")


def select(tensor: Tensor, key: object) -> Any:
    """Index by what basic indexing lacks: lists, arrays and masks."""
    if "numpy" not in sys.modules:
        raise IndexError("a Tensor takes ints, slices, ... and None as indices; for others, use numpy()")
    return tensor.numpy()[key]  # type: ignore[call-overload]


def is_readable(tensor: Tensor) -> bool:
    """Report whether the elements have Python numbers, and lie where the host can read them."""
    return tensor.device[0] in HOST and (tensor.dtype.kind != "V" or tensor.dtype.name == "bfloat16")


def require_readable(tensor: Tensor) -> None:
    if not is_readable(tensor):
        raise TypeError(
            f"cannot compare the elements of a {tensor.dtype} Tensor on device {tensor.device}; "
            "compare them in a framework, or use `is`"
        )


def for_numpy(value: Any) -> Any:
    """Return a value as NumPy can compare it."""
    if not hasattr(value, "__dlpack__") or hasattr(value, "__array_finalize__"):
        return value
    import numpy

    tensor = from_dlpack(value)
    require_readable(tensor)
    if tensor.dtype.name == "bfloat16":
        return numpy.array(tensor.tolist(), "float32").reshape(tensor.shape)
    return tensor.numpy()


def has_elements(value: object) -> bool:
    is_text = isinstance(value, str | bytes)
    return not is_text and (
        isinstance(value, int | float | complex | Sequence)
        or hasattr(value, "__dlpack__")
        or hasattr(value, "__array__")
    )


def operands(tensor: Tensor, other: Any) -> tuple[Any, Any]:
    """Return both as arrays of the other's framework, if that is torch or JAX, and otherwise for NumPy."""
    if isinstance(other, loaded("torch", "Tensor")):
        return tensor.torch(), other
    if isinstance(other, loaded("jax", "Array")):
        return tensor.jax(), other
    return for_numpy(tensor), for_numpy(other)
