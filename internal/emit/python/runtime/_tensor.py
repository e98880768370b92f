"""The methods of Tensor that are not worth writing in C."""

from __future__ import annotations

import importlib
import sys

from .. import _ext
from .._ext import Tensor, from_dlpack
from . import _copies
from ._bind import function
from ._dtype import DType, dtype_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CPU, CUDA, CUDA_MANAGED = 1, 2, 13
HOST = CPU, 3, 11
JAX_ALIGNMENT = 64

_tolist = function(":tolist")


def _implicit_copy(tensor: Tensor, where: str, why: str) -> Tensor:
    if _copies.forbidden.get():
        raise BufferError(f"{where}: a copy is needed because {why}, and no_copies() forbids it")
    return tensor.copy()


def _is_dense(tensor: Tensor) -> bool:
    """Report whether some order of the axes is row-major without gaps."""
    expected = 1
    for stride, extent in sorted(zip(tensor.strides, tensor.shape, strict=True)):
        if extent > 1 and stride != expected:
            return False
        expected *= extent
    return True


def dtype(self: Tensor) -> DType:
    """The element type."""
    return dtype_of(self._element[:3])


def nbytes(self: Tensor) -> int:
    """The size of the elements in bytes, not counting gaps."""
    _, bits, lanes, padded = self._element
    return self.size * ((bits * lanes + 7) // 8) if padded else (self.size * bits * lanes + 7) // 8


def copy(self: Tensor) -> Tensor:
    """Return a writable row-major copy on the same device."""
    return from_dlpack(self, copy=True)


def tolist(self: Tensor) -> Any:
    """Return the elements as nested lists of Python numbers."""
    return _tolist(self)


def numpy(self: Tensor) -> Any:
    """Return a NumPy array on the same memory."""
    try:
        buffer = memoryview(self)
    except BufferError:
        if self.device[0] in HOST and self.dtype.kind != "V":
            raise
        if self.device[0] in HOST:
            raise _ext.error_class("UnsupportedError")(
                f"Tensor.numpy(): NumPy has no {self.dtype}; use torch() or jax()"
            ) from None
        raise _ext.error_class("ExchangeError")(
            f"Tensor.numpy(): the tensor is on device {self.device}; "
            "from_dlpack(x, device='cpu') copies it to the host"
        ) from None
    return importlib.import_module("numpy").asarray(buffer)


def torch(self: Tensor) -> Any:
    """Return a torch tensor on the same memory, or on a copy if this is read-only or reversed."""
    framework = sys.modules.get("torch") or importlib.import_module("torch")
    converted = self._as_type(framework.Tensor, "Tensor.torch()")
    if converted is not None:
        return converted
    if self.readonly or any(stride < 0 for stride in self.strides):
        self = _implicit_copy(self, "Tensor.torch()", "torch has no read-only or reversed tensors")
    return framework.from_dlpack(self)


def jax(self: Tensor) -> Any:
    """Return a JAX array on the same memory, or on a copy if JAX cannot take this one's layout."""
    return to_jax(self, "Tensor.jax()")


def to_jax(self: Tensor, where: str) -> Any:
    framework = importlib.import_module("jax")
    if (
        self.dtype.name in ("float64", "int64", "uint64", "complex128")
        and not framework.config.jax_enable_x64
    ):
        raise _ext.error_class("ExchangeError")(
            f"{where}: JAX would narrow {self.dtype} to 32 bits; "
            "call jax.config.update('jax_enable_x64', True)"
        )
    if self.size == 0:
        return framework.numpy.zeros(self.shape, str(self.dtype))
    if not _is_dense(self) or self.data_ptr % JAX_ALIGNMENT:
        self = _implicit_copy(self, where, "JAX takes only aligned data without gaps")
    return framework.dlpack.from_dlpack(self)


def __array__(self: Tensor, dtype: Any = None, copy: bool | None = None) -> Any:
    """Return a NumPy array, by the rules of numpy.asarray."""
    array = self.numpy()
    if copy is False and dtype is not None and array.dtype != dtype:
        raise ValueError(f"Tensor.__array__(): converting {self.dtype} to {dtype} needs a copy")
    return array.astype(array.dtype if dtype is None else dtype, copy=bool(copy))


def _interface(self: Tensor) -> dict[str, Any]:
    """Return what NumPy's and CUDA's array interfaces have in common."""
    size = self.dtype.itemsize
    order = "|" if size == 1 else "<" if sys.byteorder == "little" else ">"
    return {
        "version": 3,
        "shape": self.shape,
        "typestr": f"{order}{self.dtype.kind}{size}",
        "data": (self.data_ptr, self.readonly),
        "strides": None if self.is_contiguous else tuple(stride * size for stride in self.strides),
    }


def __array_interface__(self: Tensor) -> dict[str, Any]:
    """The tensor in NumPy's older terms, which Pillow reads. Only a host tensor has this attribute."""
    if self.device[0] not in HOST or self.dtype.kind == "V":
        raise AttributeError(f"a {self.dtype} Tensor on device {self.device} has no __array_interface__")
    with memoryview(self) as buffer:  # which knows if torch has since moved or shared the memory
        return {**_interface(self), "data": (self.data_ptr, buffer.readonly)}


def __cuda_array_interface__(self: Tensor) -> dict[str, Any]:
    """The tensor in Numba's and CuPy's terms. Only a CUDA tensor has this attribute."""
    if self.device[0] not in (CUDA, CUDA_MANAGED) or self.dtype.kind == "V":
        raise AttributeError(f"a {self.dtype} Tensor on device {self.device} has no __cuda_array_interface__")
    stream = self._stream
    if stream == -1:
        stream = from_dlpack(self, stream=1)._stream
    return {**_interface(self), "stream": stream or 1}


for _method in (copy, tolist, numpy, torch, jax, __array__):
    setattr(Tensor, _method.__name__, _method)
for _getter in (dtype, nbytes, __array_interface__, __cuda_array_interface__):
    setattr(Tensor, _getter.__name__, property(_getter))
