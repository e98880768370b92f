"""The attributes by which other libraries know a Tensor for an array, rather than for any iterable.

pandas' are not public. If one goes, tests/exchange/test_entry_points.py shows what then differs.
"""

from __future__ import annotations

import importlib
import sys

from .._ext import Tensor
from ._tensor import HOST

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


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


setattr(Tensor, "to_numpy", to_numpy)  # noqa: B010
for _getter in (__numpy_dtype__, _typ, _values, _hasna):
    setattr(Tensor, _getter.__name__, property(_getter))
