"""Makes Go's arrays in the forms that C cannot: those of JAX, and of frameworks that we do not know."""

import sys
from collections.abc import Callable
from itertools import count

from .._ext import Tensor
from ._hints import Any
from ._negotiate import HOST
from ._routes import JAX_FORM, NUMPY_FORM, OTHER_FORM, TABLE_NAME, TORCH_FORM, loaded
from ._tensor import is_narrowed_by_jax, to_jax

_numbers = count(OTHER_FORM + 1)
_forms: dict[object, int] = {}  # by a framework's exchange table, or else its namespace
_makers: dict[int, Callable[[Tensor, str], object]] = {}


def array_type(form: int) -> Any:
    """Return NumPy's or torch's. This is the first that a built package needs of either."""
    return __import__("numpy").ndarray if form == NUMPY_FORM else __import__("torch").Tensor


def other_form(array: Any, where: str, _: str) -> int:
    """Return the number of an array's framework."""
    cls = type(array)
    table = getattr(cls, TABLE_NAME, None)
    is_cupy = isinstance(array, loaded("cupy", "ndarray"))
    key: Any = table or (sys.modules["cupy"] if is_cupy else array.__array_namespace__())

    def make(tensor: Tensor, where: str) -> object:
        if is_cupy and tensor.device[0] in HOST:
            return _as_ndarray(tensor)  # CuPy has no arrays there
        return tensor._for_torch(cls, where) if table else key.from_dlpack(tensor)

    if key not in _forms:
        number = next(_numbers)
        _makers[number] = make
        _forms[key] = number
    return _forms[key]


def in_form(form: int, tensor: Tensor, where: str) -> object:
    if form == TORCH_FORM:
        return tensor.torch()
    if form != JAX_FORM:
        return _makers[form](tensor, where)
    return _as_ndarray(tensor) if is_narrowed_by_jax(tensor) else to_jax(tensor, where)


def _as_ndarray(tensor: Tensor) -> object:
    return tensor.numpy() if hasattr(tensor, "__array_interface__") else tensor
