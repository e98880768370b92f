"""Tensors, errors and counters of this module's own Go runtime.

These modules import typing for the type checker only: it would double the time that an import takes.
"""

from .._ext import Tensor, from_dlpack
from . import _hooks as _hooks
from . import _signals as _signals
from ._copies import Stats, no_copies, stats
from ._errors import GoError, GoPanic
from ._pickle import _restore as _restore
from ._tensor import DType

__all__ = ["DType", "GoError", "GoPanic", "Stats", "Tensor", "from_dlpack", "no_copies", "stats"]

# Pickles and messages name the public place of each.
for _public in (DType, GoError, GoPanic, Stats, Tensor, _restore):
    _public.__module__ = __name__
