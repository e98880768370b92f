"""Makes a Tensor into the arrays that C cannot: JAX's, Arrow's, and those of frameworks unknown to us."""

import importlib
import sys
from collections.abc import Callable
from itertools import count

from ..._ext import Tensor, from_dlpack
from .._copies import implicit_copy
from .._errors import ExchangeError, UnsupportedError
from .._exchange._negotiate import HOST
from .._exchange._routes import TABLE_NAME, loaded
from .._hints import Any
from .._numbers import JAX_FORM, NUMPY_FORM, OTHER_FORM, TORCH_FORM

JAX_ALIGNMENT = 64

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


def elsewhere(tensor: Tensor) -> str:
    return f"the tensor is on device {tensor.device}; from_dlpack(x, device='cpu') copies it to the host"


def _is_dense(tensor: Tensor) -> bool:
    """Report whether some order of the axes is row-major without gaps."""
    expected = 1
    for stride, extent in sorted(zip(tensor.strides, tensor.shape, strict=True)):
        if extent > 1 and stride != expected:
            return False
        expected *= extent
    return True


def is_narrowed_by_jax(tensor: Tensor) -> bool:
    is_wide = tensor.dtype.name in ("float64", "int64", "uint64", "complex128")
    return is_wide and not importlib.import_module("jax").config.jax_enable_x64


def to_jax(tensor: Tensor, where: str) -> Any:
    framework = importlib.import_module("jax")
    if is_narrowed_by_jax(tensor):
        raise ExchangeError(
            f"{where}: JAX would narrow {tensor.dtype} to 32 bits; "
            "call jax.config.update('jax_enable_x64', True)"
        )
    if tensor.size == 0:
        return framework.numpy.zeros(tensor.shape, str(tensor.dtype))
    if not _is_dense(tensor) or tensor.data_ptr % JAX_ALIGNMENT:
        tensor = implicit_copy(tensor, where, "JAX takes only aligned data without gaps")
    return framework.dlpack.from_dlpack(tensor)


def to_arrow(tensor: Tensor, requested_schema: object) -> Any:
    """Return the capsules of an Arrow array with no nulls."""
    from .._columns._arrow_data import FORMATS, ArrowData

    where = "Tensor.__arrow_c_array__()"
    count = tensor.size
    if tensor.dtype.name not in FORMATS:
        raise UnsupportedError(f"{where}: Arrow has no {tensor.dtype}")
    if tensor.ndim != 1:
        raise ExchangeError(
            f"{where}: an Arrow array has 1 dimension, not shape {tensor.shape}; pass each column"
        )
    if tensor.device[0] not in HOST:
        raise ExchangeError(f"{where}: {elsewhere(tensor)}")
    values = tensor
    if count and tensor.dtype.kind == "b":
        digits = bytes(implicit_copy(tensor, where, "Arrow keeps a bool in one bit")).translate(
            b"0" + b"1" * 255
        )
        values = from_dlpack(int(digits[::-1], 2).to_bytes((count + 7) // 8, "little"))
    elif not tensor.is_contiguous or tensor.data_ptr % tensor.dtype.itemsize:
        values = implicit_copy(tensor, where, "Arrow takes only aligned data without gaps")
    return ArrowData(FORMATS[tensor.dtype.name], count, [None, values]).__arrow_c_array__(requested_schema)


def interface(tensor: Tensor) -> dict[str, Any]:
    """Return what NumPy's and CUDA's array interfaces have in common."""
    size = tensor.dtype.itemsize
    order = "|" if size == 1 else "<" if sys.byteorder == "little" else ">"
    return {
        "version": 3,
        "shape": tensor.shape,
        "typestr": f"{order}{tensor.dtype.kind}{size}",
        "data": (tensor.data_ptr, tensor.readonly),
        "strides": None if tensor.is_contiguous else tuple(stride * size for stride in tensor.strides),
    }
