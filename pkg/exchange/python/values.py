"""Arguments that are not tensors, and not of a built-in type either."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .routes import _loaded


def builtin_value(value: Any) -> object:
    """Return the bool, int, float, complex, str, tuple or dict that a value stands for, or None."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, bytearray | memoryview):
        return tuple(value)
    if hasattr(type(value), "item"):
        # A 0-d array converts to int and float whatever its dtype, so ask for the element itself.
        kind = getattr(getattr(value, "dtype", None), "kind", "f")
        if getattr(value, "ndim", None) != 0 or kind in "mMO" or getattr(value, "requires_grad", False):
            return None
        if isinstance(value, _loaded("numpy.ma", "MaskedArray")):
            return None
        value = value.item()
    if type(value) in (bool, int, float, complex):
        return value
    if hasattr(type(value), "__index__"):
        return int(value)
    if isinstance(value, complex | _loaded("numpy", "complexfloating")):
        return complex(value)
    return float(value) if hasattr(type(value), "__float__") else None
