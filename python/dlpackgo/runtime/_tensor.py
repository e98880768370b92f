"""A Tensor's dtype and copies, and the ways in which other libraries take it."""

import importlib
import sys

from .._ext import Tensor, arrow_capsule, arrow_fill, from_dlpack
from . import _copies
from ._bind import function
from ._dtype import DType, dtype_of
from ._errors import ExchangeError, UnsupportedError
from ._hints import Any
from ._negotiate import CUDA, CUDA_MANAGED, HOST

JAX_ALIGNMENT = 64
ARROW_FORMATS = {"bool": "b", "float16": "e", "float32": "f", "float64": "g"}
ARROW_FORMATS |= {"int8": "c", "int16": "s", "int32": "i", "int64": "l"}
ARROW_FORMATS |= {"uint8": "C", "uint16": "S", "uint32": "I", "uint64": "L"}

_tolist = function(":tolist")


def _is_dense(tensor: Tensor) -> bool:
    """Report whether some order of the axes is row-major without gaps."""
    expected = 1
    for stride, extent in sorted(zip(tensor.strides, tensor.shape, strict=True)):
        if extent > 1 and stride != expected:
            return False
        expected *= extent
    return True


def _elsewhere(tensor: Tensor) -> str:
    return f"the tensor is on device {tensor.device}; from_dlpack(x, device='cpu') copies it to the host"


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


def implicit_copy(self: Tensor, where: str, why: str) -> Tensor:
    if _copies.forbidden.get():
        raise BufferError(f"{where}: a copy is needed because {why}, and no_copies() forbids it")
    return self.copy()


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
            raise UnsupportedError(
                f"Tensor.numpy(): NumPy has no {self.dtype}; use torch() or jax()"
            ) from None
        raise ExchangeError(f"Tensor.numpy(): {_elsewhere(self)}") from None
    return importlib.import_module("numpy").asarray(buffer)


def torch(self: Tensor) -> Any:
    """Return a torch tensor on the same memory, or on a copy if this is read-only or reversed."""
    framework = sys.modules.get("torch") or importlib.import_module("torch")
    converted = self._for_torch(framework.Tensor, "Tensor.torch()")
    return framework.from_dlpack(converted) if type(converted) is Tensor else converted


def jax(self: Tensor) -> Any:
    """Return a JAX array on the same memory, or on a copy if JAX cannot take this one's layout."""
    return to_jax(self, "Tensor.jax()")


def is_narrowed_by_jax(self: Tensor) -> bool:
    is_wide = self.dtype.name in ("float64", "int64", "uint64", "complex128")
    return is_wide and not importlib.import_module("jax").config.jax_enable_x64


def to_jax(self: Tensor, where: str) -> Any:
    framework = importlib.import_module("jax")
    if is_narrowed_by_jax(self):
        raise ExchangeError(
            f"{where}: JAX would narrow {self.dtype} to 32 bits; "
            "call jax.config.update('jax_enable_x64', True)"
        )
    if self.size == 0:
        return framework.numpy.zeros(self.shape, str(self.dtype))
    if not _is_dense(self) or self.data_ptr % JAX_ALIGNMENT:
        self = implicit_copy(self, where, "JAX takes only aligned data without gaps")
    return framework.dlpack.from_dlpack(self)


def __array__(self: Tensor, dtype: Any = None, copy: bool | None = None) -> Any:
    """Return a NumPy array, by the rules of numpy.asarray."""
    array = self.numpy()
    if copy is False and dtype is not None and array.dtype != dtype:
        raise ValueError(f"Tensor.__array__(): converting {self.dtype} to {dtype} needs a copy")
    return array.astype(array.dtype if dtype is None else dtype, copy=bool(copy))


def __arrow_c_array__(self: Tensor, requested_schema: object = None) -> Any:
    """Return the capsules of an Arrow array with no nulls."""
    where, count = "Tensor.__arrow_c_array__()", self.size
    if self.dtype.name not in ARROW_FORMATS:
        raise UnsupportedError(f"{where}: Arrow has no {self.dtype}")
    if self.ndim != 1:
        raise ExchangeError(
            f"{where}: an Arrow array has 1 dimension, not shape {self.shape}; pass each column"
        )
    if self.device[0] not in HOST:
        raise ExchangeError(f"{where}: {_elsewhere(self)}")
    values = self
    if count and self.dtype.kind == "b":
        digits = bytes(implicit_copy(self, where, "Arrow keeps a bool in one bit")).translate(
            b"0" + b"1" * 255
        )
        values = from_dlpack(int(digits[::-1], 2).to_bytes((count + 7) // 8, "little"))
    elif not self.is_contiguous or self.data_ptr % self.dtype.itemsize:
        values = implicit_copy(self, where, "Arrow takes only aligned data without gaps")
    capsules = arrow_capsule("arrow_schema"), arrow_capsule("arrow_array")
    arrow_fill(*capsules, ARROW_FORMATS[self.dtype.name], count, values.__dlpack__(max_version=(1, 0)), where)
    if requested_schema is None or "pyarrow" not in sys.modules:
        return capsules
    # The protocol leaves a cast to the consumer, but pyarrow.array() fails at it.
    array = sys.modules["pyarrow"].Array._import_from_c_capsule(*capsules)
    return array.__arrow_c_array__(requested_schema)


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


# Other libraries know an array from any iterable by the attributes below. pandas' are not public. If one
# goes, tests/exchange/test_entry_points.py shows what then differs.


def to_numpy(self: Tensor) -> Any:
    """Return numpy(). Without this, matplotlib takes each row for a data set, not each column."""
    return self.numpy()


def __numpy_dtype__(self: Tensor) -> Any:
    """NumPy's dtype. JAX asks NumPy for it, and NumPy takes nothing else from the dtype attribute."""
    return importlib.import_module("numpy").dtype(self.dtype.type)


def _typ(self: Tensor) -> str:
    """The class of its own that pandas is to take this for. Otherwise iloc reads a mask as positions."""
    # Before version 3, only a mask that passes for an Index is seen as one.
    is_old = getattr(sys.modules.get("pandas"), "__version__", "").startswith(("1.", "2."))
    return "index" if is_old and self.dtype.kind == "b" else "npy_extension"


def _values(self: Tensor) -> Any:
    # Other code looks for this name on any object, and must not meet an error other than its absence.
    if self.dtype.kind != "b" or self.device[0] not in HOST:
        raise AttributeError("only a mask on the host has _values, which pandas reads of an Index")
    return self.numpy()


def _hasna(self: Tensor) -> bool:
    # An answer would make pandas skip its check that the values fit the column.
    raise AttributeError("pandas stores only an ndarray in an existing column; pass the Tensor's numpy()")


for _method in (copy, tolist, numpy, to_numpy, torch, jax, __array__, __arrow_c_array__):
    setattr(Tensor, _method.__name__, _method)
for _getter in (dtype, nbytes, __array_interface__, __cuda_array_interface__):
    setattr(Tensor, _getter.__name__, property(_getter))
for _sign in (__numpy_dtype__, _typ, _values, _hasna):
    setattr(Tensor, _sign.__name__, property(_sign))
