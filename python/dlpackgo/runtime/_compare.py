"""==, != and `in` of a Tensor.

A list looks for a Tensor with ==, and a weak dict compares one with itself, so a comparison must have a
truth value: whether the two are equal as wholes. Array code expects a mask, so where NumPy is loaded it is
that too. The hash stays by identity.
"""

import _weakref
import sys
from collections.abc import Sequence
from types import ModuleType

from .._ext import Tensor, from_dlpack
from ._elements import is_bytes, is_readable
from ._hints import Any, cache
from ._tensor import like

NUMBERS = int, float, complex


class _Mask:
    """What the elementwise result of a comparison adds to ndarray. Arrays computed from it are ordinary."""

    truth: bool | None = None

    def __bool__(self) -> bool:
        return bool(_plain(self)) if self.truth is None else self.truth

    def __array_wrap__(self, array: Any, *unused: object) -> Any:
        return _plain(array)[()]

    def __reduce_ex__(self, protocol: Any, /) -> Any:
        return _plain(self).__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(_plain(self))


def _plain(array: Any) -> Any:
    return array.__array__()


@cache
def _mask_class(ndarray: type) -> type:
    return type("Mask", (_Mask, ndarray), {})


def _with_truth(mask: Any, truth: bool) -> Any:
    mask = mask.view(_mask_class(mask.__class__))
    mask.truth = truth
    return mask


def _to_array(numpy: ModuleType, value: Any) -> Any:
    if not isinstance(value, Tensor):
        return value
    if value.dtype.name == "bfloat16":
        return numpy.array(value.tolist(), "float32").reshape(value.shape)
    return value.numpy()


def _is_array(value: object) -> bool:
    return isinstance(value, Tensor | Sequence) and not isinstance(value, str | bytes)


def _equal_without_numpy(a: Any, b: Any) -> bool:
    a, b = (x.item() if isinstance(x, Tensor) and x.ndim == 0 else x for x in (a, b))
    tensor, number = (a, b) if isinstance(a, Tensor) else (b, a)
    if isinstance(tensor, Tensor) and isinstance(number, NUMBERS):
        return tensor.size > 0 and all(_equal_without_numpy(x, number) for x in tensor)
    return _same_nesting(a, b)


def _same_nesting(a: Any, b: Any) -> bool:
    if not isinstance(a, Tensor):
        return not (_is_array(b) and getattr(b, "ndim", 1) != 0) and bool(a == b)
    if not _is_array(b) or getattr(b, "shape", a.shape) != a.shape:
        return False
    return len(a) == len(b) and all(map(_same_nesting, a, b))


def _compare(self: Tensor, other: Any, equal: bool) -> Any:
    if other is self and (_weakref.getweakrefcount(self) or not is_readable(self)):
        return equal  # so that a look-up in a weak dict reads no elements
    if isinstance(other, bytes | bytearray):
        return (is_bytes(self) and len(self) == len(other) and self.tobytes() == other) == equal
    if hasattr(type(other), "__dlpack__") and not isinstance(other, Tensor):
        same = like(other, self, "Tensor ==")
        if same is not self:
            return same == other if equal else same != other
        other = from_dlpack(other)  # of another built module, say
    elif isinstance(other, memoryview) or not (_is_array(other) or isinstance(other, NUMBERS)):
        return NotImplemented
    return _compare_elements(self, other, equal)


def _compare_elements(self: Tensor, other: Any, equal: bool) -> Any:
    for tensor in (self, other):
        if isinstance(tensor, Tensor) and not is_readable(tensor):
            if isinstance(other, Tensor) and self.shape != other.shape:
                return not equal
            raise TypeError(
                f"cannot compare the elements of a {tensor.dtype} Tensor on device {tensor.device}; "
                "compare them in a framework, or use `is`"
            )
    numpy = sys.modules.get("numpy")
    if numpy is None:
        return (other is self or _equal_without_numpy(self, other)) == equal
    a, b = _to_array(numpy, self), _to_array(numpy, other)
    try:
        b = b if isinstance(b, NUMBERS) else numpy.asarray(b)
        mask = a == b if equal else a != b
    except ValueError:  # the shapes do not broadcast, or the lists are ragged
        return not equal
    if not isinstance(mask, numpy.ndarray):
        return equal if other is self else bool(mask)
    fits = mask.size > 0 if 0 in (a.ndim, numpy.ndim(b)) else a.shape == numpy.shape(b)
    same = other is self or (fits and bool(mask.all() if equal else not mask.any()))
    return _with_truth(mask, same == equal)


def __eq__(self: Tensor, other: object) -> Any:
    return _compare(self, other, True)


def __ne__(self: Tensor, other: object) -> Any:
    return _compare(self, other, False)


def __contains__(self: Tensor, value: Any) -> bool:
    if isinstance(value, bytes | bytearray) and is_bytes(self):
        return value in self.tobytes()
    numpy = sys.modules.get("numpy")
    if numpy:
        return _to_array(numpy, value) in _to_array(numpy, self)
    if not isinstance(value, NUMBERS):
        raise TypeError(f"`in` of a Tensor wants a number, got {type(value).__name__}; use numpy()")
    if self.ndim == 0:
        return bool(self.item() == value)
    return value in iter(self) if self.ndim == 1 else any(value in row for row in self)


for _method in (__eq__, __ne__, __contains__):
    setattr(Tensor, _method.__name__, _method)
