"""Reads a ``__cuda_array_interface__``."""

from __future__ import annotations

import operator
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _digest(interface: dict[str, Any], where: str) -> tuple[Any, ...]:
    """Return the address, read-only flag, dtype code and bits, and the shape followed by the strides."""
    try:
        typestr, (address, readonly) = interface["typestr"], interface["data"]
        code, size = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}[typestr[1]], int(typestr[2:])
        shape = [operator.index(extent) for extent in interface["shape"]]
        strides = interface.get("strides")
        if strides is None:
            strides = [size] * len(shape)
            for axis in reversed(range(len(shape) - 1)):
                strides[axis] = strides[axis + 1] * max(shape[axis + 1], 1)
        strides = [operator.index(step) for step in strides]
        if not 0 <= operator.index(address) < 2**64 or any(abs(n) >= 2**63 for n in shape + strides):
            raise ValueError("a number is out of range")
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise BufferError(f"{where}: cannot read __cuda_array_interface__ ({error!r})") from None
    foreign_order = ">" if sys.byteorder == "little" else "<"
    if not 0 < size <= 16 or (typestr[0] == foreign_order and size > 1) or interface.get("mask") is not None:
        raise BufferError(f"{where}: DLPack cannot describe a masked array or one of type {typestr!r}")
    stream = interface.get("stream")
    if stream is not None and (type(stream) is not int or stream <= 0):
        raise ValueError(
            f"{where}: __cuda_array_interface__ names stream {stream!r}; want None or an int above 0"
        )
    if len(strides) != len(shape) or any(
        step % size and n > 1 for n, step in zip(shape, strides, strict=True)
    ):
        raise BufferError(
            f"{where}: strides {tuple(strides)} do not fit shape {tuple(shape)} and item size {size}"
        )
    return address, readonly, code, 8 * size, (*shape, *(step // size for step in strides))
