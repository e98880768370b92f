"""Pickling of Tensor.

A pickle is the call ``<package>.runtime._restore(version, *fields)``. That name, and every version
ever written, must go on working. The fields of version 1 are the dtype's (code, bits, lanes), DLPack's
read-only and padded flags, the shape, the byte order, and the elements in row-major order.
"""

from __future__ import annotations

import sys

from .._ext import Tensor
from . import _once
from ._bind import function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VERSION = 1
READ_ONLY, PADDED = 1, 4

_to_bytes, _from_bytes = function(":bytes"), function(":restore")


def _reduce(self: Tensor, protocol: int, /) -> tuple[Any, ...]:
    import pickle  # loaded by now, and slow to import

    code, bits, lanes, padded = self._element
    data = _to_bytes(self)
    data = pickle.PickleBuffer(data) if protocol >= 5 else bytes(data)
    flags = READ_ONLY * self.readonly | PADDED * padded
    return _restore, (VERSION, (code, bits, lanes), flags, self.shape, sys.byteorder, data)


def _restore(version: int, *fields: Any) -> Tensor:
    if version != VERSION:
        raise ValueError(
            f"this Tensor was pickled in format {version}; rebuild with a newer dlpackgo to read it"
        )
    dtype, flags, shape, byteorder, data = fields
    if byteorder != sys.byteorder:
        raise ValueError(f"this Tensor was pickled on a {byteorder}-endian machine")
    view = memoryview(data)
    tensor: Tensor = _from_bytes(*dtype, flags, view.cast("B") if view.nbytes else b"", *shape)
    return tensor


setattr(Tensor, "__reduce_ex__", _reduce)  # noqa: B010
_once.keep(globals())
