"""The methods of Tensor that are written in Python. pkg/exchange/tensor.c has the type, and the others."""

import importlib
import operator
import sys
from collections.abc import Iterator
from types import FunctionType

from ... import _ext
from ..._ext import from_dlpack
from .._errors import ExchangeError, UnsupportedError
from .._exchange._negotiate import CUDA, CUDA_MANAGED, HOST
from .._hints import Any
from .._pickle import reduce_tensor
from . import _arrays, _elements
from ._dtype import DType, dtype_of
from ._printing import to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..._ext import Tensor as _Base  # so that the methods are checked against the stub
else:
    _Base = object


class Tensor(_Base):
    """Has no instances: install() gives its members to the extension's type of the same name."""

    @property
    def dtype(self) -> DType:
        """The element type."""
        return dtype_of(self._element[:3])

    @property
    def nbytes(self) -> int:
        """The size of the elements in bytes, not counting gaps."""
        _, bits, lanes, padded = self._element
        return self.size * ((bits * lanes + 7) // 8) if padded else (self.size * bits * lanes + 7) // 8

    def copy(self) -> _ext.Tensor:
        """Return a writable row-major copy on the same device."""
        return from_dlpack(self, copy=True)

    def tolist(self) -> Any:
        """Return the elements as nested lists of Python numbers."""
        return _elements.tolist(self)

    def item(self) -> Any:
        """Return the only element, as a Python number."""
        if self.size != 1:
            raise ValueError(f"Tensor.item(): want one element, got shape {self.shape}")
        return self[(0,) * self.ndim]

    def tobytes(self) -> bytes:
        """Return a copy of the elements' bytes, in row-major order."""
        return memoryview(self).tobytes()

    def __bytes__(self) -> bytes:
        # Without this, bytes() would take a 0-d integer for a count.
        return self.tobytes()

    def __repr__(self) -> str:
        return to_text(self)

    def __reduce_ex__(self, protocol: Any, /) -> tuple[Any, ...]:
        return reduce_tensor(self, protocol)

    # As a sequence. Basic indexing is in C.

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, _first_axis(self))

    def __reversed__(self) -> Iterator[Any]:
        return map(self.__getitem__, reversed(_first_axis(self)))

    def __contains__(self, value: Any) -> bool:
        return _elements.for_numpy(value) in _elements.for_numpy(self)

    # As a number. Without these, float() and int() would parse the buffer as text.

    def __float__(self) -> float:
        return float(_number(self))

    def __int__(self) -> int:
        return int(_number(self))

    def __complex__(self) -> complex:
        return complex(_number(self))

    def __index__(self) -> int:
        if self.ndim != 0 or self.dtype.kind not in "iu":
            raise TypeError(
                f"only a 0-d Tensor of integers is an index, not {self.dtype} of shape {self.shape}"
            )
        return int(self.item())

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(
                f"the truth value of a Tensor of shape {self.shape} is ambiguous; "
                "use its size, equal(), or any() or all() of its numpy()"
            )
        return bool(self.item())

    # Comparisons are NumPy's, but for equal().

    def __eq__(self, other: object) -> Any:
        if not _elements.has_elements(other):
            return NotImplemented
        return operator.eq(*_elements.operands(self, other))

    def __ne__(self, other: object) -> Any:
        if not _elements.has_elements(other):
            return NotImplemented
        return operator.ne(*_elements.operands(self, other))

    def equal(self, other: Any, /) -> bool:
        """Report whether another array, or nested lists, have the same shape and equal elements."""
        _elements.require_readable(self)
        if isinstance(other, list | int | float | complex):
            return bool(self.tolist() == other)
        other = from_dlpack(other)
        _elements.require_readable(other)
        return self.shape == other.shape and bool(self.tolist() == other.tolist())

    # The ways in which other libraries take it.

    def numpy(self) -> Any:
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
            raise ExchangeError(f"Tensor.numpy(): {_arrays.elsewhere(self)}") from None
        return importlib.import_module("numpy").asarray(buffer)

    def torch(self) -> Any:
        """Return a torch tensor on the same memory, or on a copy if this is read-only or reversed."""
        framework = sys.modules.get("torch") or importlib.import_module("torch")
        converted = self._for_torch(framework.Tensor, "Tensor.torch()")
        return framework.from_dlpack(converted) if type(converted) is _ext.Tensor else converted

    def jax(self) -> Any:
        """Return a JAX array on the same memory, or on a copy if JAX cannot take this one's layout."""
        return _arrays.to_jax(self, "Tensor.jax()")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        """Return a NumPy array, by the rules of numpy.asarray."""
        array = self.numpy()
        if copy is False and dtype is not None and array.dtype != dtype:
            raise ValueError(f"Tensor.__array__(): converting {self.dtype} to {dtype} needs a copy")
        return array.astype(array.dtype if dtype is None else dtype, copy=bool(copy))

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        """Return the capsules of an Arrow array with no nulls."""
        return _arrays.to_arrow(self, requested_schema)

    @property
    def __array_interface__(self) -> dict[str, Any]:
        """The tensor in NumPy's older terms, which Pillow reads. Only a host tensor has this attribute."""
        if self.device[0] not in HOST or self.dtype.kind == "V":
            raise AttributeError(f"a {self.dtype} Tensor on device {self.device} has no __array_interface__")
        with memoryview(self) as buffer:  # which knows if torch has since moved or shared the memory
            return {**_arrays.interface(self), "data": (self.data_ptr, buffer.readonly)}

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """The tensor in Numba's and CuPy's terms. Only a CUDA tensor has this attribute."""
        if self.device[0] not in (CUDA, CUDA_MANAGED) or self.dtype.kind == "V":
            raise AttributeError(
                f"a {self.dtype} Tensor on device {self.device} has no __cuda_array_interface__"
            )
        stream = self._stream
        if stream == -1:
            stream = from_dlpack(self, stream=1)._stream
        return {**_arrays.interface(self), "stream": stream or 1}

    # Other libraries know an array from any iterable by the attributes below. pandas' are not public. If
    # one goes, tests/exchange/test_entry_points.py shows what then differs.

    def to_numpy(self) -> Any:
        """Return numpy(). Without this, matplotlib takes each row for a data set, not each column."""
        return self.numpy()

    @property
    def __numpy_dtype__(self) -> Any:
        """NumPy's dtype. JAX asks NumPy for it, and NumPy takes nothing else from the dtype attribute."""
        return importlib.import_module("numpy").dtype(self.dtype.type)

    @property
    def _typ(self) -> str:
        """The class of its own that pandas is to take this for. Otherwise iloc reads a mask as positions."""
        # Before version 3, only a mask that passes for an Index is seen as one.
        is_old = getattr(sys.modules.get("pandas"), "__version__", "").startswith(("1.", "2."))
        return "index" if is_old and self.dtype.kind == "b" else "npy_extension"

    @property
    def _values(self) -> Any:
        # Other code looks for this name on any object, and must not meet an error other than its absence.
        if self.dtype.kind != "b" or self.device[0] not in HOST:
            raise AttributeError("only a mask on the host has _values, which pandas reads of an Index")
        return self.numpy()

    @property
    def _hasna(self) -> bool:
        # An answer would make pandas skip its check that the values fit the column.
        raise AttributeError("pandas stores only an ndarray in an existing column; pass the Tensor's numpy()")


def _first_axis(tensor: _ext.Tensor) -> range:
    if tensor.ndim == 0:
        raise TypeError("iteration over a 0-d Tensor")
    return range(len(tensor))


def _number(tensor: _ext.Tensor) -> Any:
    if tensor.ndim != 0:
        raise TypeError(
            f"only a 0-d Tensor converts to a number, not one of shape {tensor.shape}; use item()"
        )
    return tensor.item()


def install() -> None:
    """Give the extension's type the members above. C makes every instance, so a subclass would not do."""
    for name, member in vars(Tensor).items():
        # Python has set __hash__ to None, since the class has an __eq__.
        if isinstance(member, FunctionType | property) or name == "__hash__":
            setattr(_ext.Tensor, name, member)
