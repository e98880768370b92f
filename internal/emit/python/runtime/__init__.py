"""Tensors, errors and counters of this module's own Go runtime.

These modules import typing for the type checker only: it would double the time that an import takes.
"""

from . import _once as _once

__all__ = [
    "DType",
    "ExchangeError",
    "GoError",
    "GoPanic",
    "NotATensorError",
    "RangeError",
    "Stats",
    "Tensor",
    "UnsupportedError",
    "from_dlpack",
    "no_copies",
    "stats",
]

if not _once.restore(globals()):
    from .._ext import Tensor, from_dlpack

    Tensor.__module__ = __name__  # first, since the extension's exceptions take theirs from it

    from . import _compare as _compare
    from . import _errors as _errors
    from . import _hooks as _hooks
    from . import _libraries as _libraries
    from . import _objects as _objects
    from . import _repr as _repr
    from . import _signals as _signals
    from ._copies import Stats, no_copies, stats
    from ._dtype import DType
    from ._errors import GoError, GoPanic
    from ._pickle import _restore as _restore

    # Pickles and messages name the public place of each.
    for _public in (DType, GoError, GoPanic, Stats, _restore):
        _public.__module__ = __name__
    _once.keep(globals())

_signals.wrap_faulthandler()

TYPE_CHECKING = False
if TYPE_CHECKING:

    class ExchangeError(BufferError, ValueError):
        """A copy or an ordering is needed, and cannot be had."""

    class UnsupportedError(BufferError, TypeError):
        """DLPack cannot describe the array."""

    class NotATensorError(TypeError, AttributeError):
        """The object has none of the protocols."""

    class RangeError(OverflowError, ValueError):
        """A number does not fit its Go type."""

else:
    __getattr__, __dir__ = _errors.exported_by(globals())
