"""A Tensor as a sequence, as a number and as text. Basic indexing is in C."""

import contextlib
import sys
from collections.abc import Iterator

from .._ext import Tensor
from ._hints import Any
from ._negotiate import CPU, CUDA, HOST

# A tensor of more than WHOLE elements shows EDGE at both ends of each axis, and none if that is still more
# than MOST, as it may be at a high rank.
WHOLE, EDGE, MOST = 100, 3, 1500
DIGITS = {"float16": 4, "bfloat16": 3, "float32": 7, "complex64": 7}


def select(self: Tensor, key: object) -> Any:
    """Index by what basic indexing lacks: lists, arrays and masks."""
    if "numpy" not in sys.modules:
        raise IndexError("a Tensor takes ints, slices, ... and None as indices; for others, use numpy()")
    return self.numpy()[key]  # type: ignore[call-overload]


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
    if self.size != 1:
        raise ValueError(
            f"the truth value of a Tensor of shape {self.shape} is ambiguous; "
            "use its size, equal(), or any() or all() of its numpy()"
        )
    return bool(self.item())


def is_readable(tensor: Tensor) -> bool:
    """Report whether the elements have Python numbers, and lie where the host can read them."""
    return tensor.device[0] in HOST and (tensor.dtype.kind != "V" or tensor.dtype.name == "bfloat16")


def _shown(value: complex, digits: int | None) -> str:
    """Leave out the digits that widening to a Python number has made up."""
    return repr(value if digits is None else type(value)(format(value, f".{digits}g")))


def _values(tensor: Tensor, cut: bool, indent: int) -> str:
    if tensor.ndim == 0:
        return _shown(tensor.item(), DIGITS.get(tensor.dtype.name))
    n = len(tensor)
    shown = [*range(EDGE), None, *range(n - EDGE, n)] if cut and n > 2 * EDGE else list(range(n))
    parts = ("..." if i is None else _values(tensor[i, ...], cut, indent + 1) for i in shown)
    gap = " " if tensor.ndim == 1 else "\n" * (tensor.ndim - 1) + " " * (indent + 1)
    return f"[{f',{gap}'.join(parts)}]"


def __repr__(self: Tensor) -> str:
    kind, index = self.device
    count = 1
    for extent in self.shape:
        count *= min(extent, 2 * EDGE)
    fields = []
    if 0 < count <= MOST and is_readable(self):
        with contextlib.suppress(BufferError):  # torch has moved the memory
            fields.append(_values(self, self.size > WHOLE, len("Tensor(")))
    if not fields or self.size > WHOLE:
        fields.append(f"shape={self.shape}")
    fields.append(f"dtype={self.dtype}")
    if kind != CPU:
        fields.append(f"device={f'cuda:{index}' if kind == CUDA else self.device}")
    return f"Tensor({', '.join(fields)}{', readonly' * self.readonly})"


for _method in (__iter__, __reversed__, item, tobytes, __repr__):
    setattr(Tensor, _method.__name__, _method)
for _conversion in (__bytes__, __float__, __int__, __complex__, __index__, __bool__):
    setattr(Tensor, _conversion.__name__, _conversion)
