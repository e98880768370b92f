"""A Tensor as a sequence and as a number. Basic indexing is in C."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from .._ext import Tensor
from ._tensor import HOST

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def is_bytes(tensor: Tensor) -> bool:
    """Report whether a tensor is what a Go []byte gives."""
    return tensor.ndim == 1 and tensor.dtype.name == "uint8"


def _select(self: Tensor, key: object) -> Any:
    """Index by what basic indexing lacks: lists, arrays and masks."""
    if "numpy" not in sys.modules:
        raise IndexError("a Tensor takes ints, slices, ... and None as indices; for others, use numpy()")
    return self.numpy()[key]


def _first_axis(self: Tensor) -> range:
    if self.ndim == 0:
        raise TypeError("iteration over a 0-d Tensor")
    return range(len(self))


def __iter__(self: Tensor) -> Iterator[Any]:
    return map(self.__getitem__, _first_axis(self))


def __reversed__(self: Tensor) -> Iterator[Any]:
    return map(self.__getitem__, reversed(_first_axis(self)))


def item(self: Tensor) -> Any:
    """Return the only element, as a Python number."""
    if self.size != 1:
        raise ValueError(f"Tensor.item(): want one element, got shape {self.shape}")
    return self[(0,) * self.ndim]


def tobytes(self: Tensor) -> bytes:
    """Return a copy of the elements' bytes, in row-major order."""
    return memoryview(self).tobytes()


def __bytes__(self: Tensor) -> bytes:
    # Without this, bytes() would take a 0-d integer for a count.
    return self.tobytes()


def _number(self: Tensor) -> Any:
    # Without these conversions, float() and int() would parse the buffer as text.
    if self.ndim != 0:
        raise TypeError(f"only a 0-d Tensor converts to a number, not one of shape {self.shape}; use item()")
    return self.item()


def __float__(self: Tensor) -> float:
    return float(_number(self))


def __int__(self: Tensor) -> int:
    return int(_number(self))


def __complex__(self: Tensor) -> complex:
    return complex(_number(self))


def __index__(self: Tensor) -> int:
    if self.ndim != 0 or self.dtype.kind not in "iu":
        raise TypeError(f"only a 0-d Tensor of integers is an index, not {self.dtype} of shape {self.shape}")
    return int(self.item())


def __bool__(self: Tensor) -> bool:
    return bool(self.item()) if self.ndim == 0 else len(self) > 0


def is_readable(tensor: Tensor) -> bool:
    """Report whether the elements have Python numbers, and lie where the host can read them."""
    return tensor.device[0] in HOST and (tensor.dtype.kind != "V" or tensor.dtype.name == "bfloat16")


for _method in (_select, __iter__, __reversed__, item, tobytes):
    setattr(Tensor, _method.__name__, _method)
for _conversion in (__bytes__, __float__, __int__, __complex__, __index__, __bool__):
    setattr(Tensor, _conversion.__name__, _conversion)
