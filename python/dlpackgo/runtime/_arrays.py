"""Makes Go's arrays in the forms that C cannot: those of JAX, and of frameworks that we do not know."""

import sys
from collections.abc import Callable
from itertools import count

from .._ext import Tensor
from . import _once
from ._hints import Any
from ._routes import JAX_FORM, NUMPY_FORM, OTHER_FORM, TABLE_NAME, TORCH_FORM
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
    has_namespace = hasattr(cls, "__array_namespace__")
    key = table or (array.__array_namespace__() if has_namespace else sys.modules["cupy"])

    def make(tensor: Tensor, where: str) -> object:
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
    if not is_narrowed_by_jax(tensor):
        return to_jax(tensor, where)
    return tensor.numpy() if hasattr(tensor, "__array_interface__") else tensor


_once.keep(globals())
