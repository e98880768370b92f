"""==, != and `in` of a Tensor, which are NumPy's, and equal() for wholes."""

import operator
from collections.abc import Sequence

from .._ext import Tensor, from_dlpack
from ._elements import is_readable
from ._hints import Any
from ._routes import loaded


def _require_readable(tensor: Tensor) -> None:
    if not is_readable(tensor):
        raise TypeError(
            f"cannot compare the elements of a {tensor.dtype} Tensor on device {tensor.device}; "
            "compare them in a framework, or use `is`"
        )


def _for_numpy(value: Any) -> Any:
    """Return a value as NumPy can compare it."""
    if not hasattr(value, "__dlpack__") or hasattr(value, "__array_finalize__"):
        return value
    import numpy

    tensor = from_dlpack(value)
    _require_readable(tensor)
    if tensor.dtype.name == "bfloat16":
        return numpy.array(tensor.tolist(), "float32").reshape(tensor.shape)
    return tensor.numpy()


def _has_elements(value: object) -> bool:
    is_text = isinstance(value, str | bytes)
    return not is_text and (
        isinstance(value, int | float | complex | Sequence)
        or hasattr(value, "__dlpack__")
        or hasattr(value, "__array__")
    )


def _operands(self: Tensor, other: Any) -> tuple[Any, Any]:
    """Return both as arrays of the other's framework, if that is torch or JAX, and otherwise for NumPy."""
    if isinstance(other, loaded("torch", "Tensor")):
        return self.torch(), other
    if isinstance(other, loaded("jax", "Array")):
        return self.jax(), other
    return _for_numpy(self), _for_numpy(other)


def __eq__(self: Tensor, other: object) -> Any:
    return operator.eq(*_operands(self, other)) if _has_elements(other) else NotImplemented


def __ne__(self: Tensor, other: object) -> Any:
    return operator.ne(*_operands(self, other)) if _has_elements(other) else NotImplemented


def __contains__(self: Tensor, value: Any) -> bool:
    return _for_numpy(value) in _for_numpy(self)


def equal(self: Tensor, other: Any, /) -> bool:
    """Report whether another array, or nested lists, have the same shape and equal elements."""
    _require_readable(self)
    if isinstance(other, list | int | float | complex):
        return bool(self.tolist() == other)
    other = from_dlpack(other)
    _require_readable(other)
    return self.shape == other.shape and bool(self.tolist() == other.tolist())


for _method in (__eq__, __ne__, __contains__, equal):
    setattr(Tensor, _method.__name__, _method)
setattr(Tensor, "__hash__", None)  # noqa: B010
