"""Tensors, errors and counters of this module's own Go runtime.

These modules import no framework unless asked for one of its tensors: where one exists, it is loaded already.
"""

from .. import _ext
from . import _once as _once

__all__ = [
    "BrokenError",
    "DType",
    "ExchangeError",
    "GoError",
    "GoPanic",
    "NotATensorError",
    "PerProcess",
    "RangeError",
    "Stats",
    "Tensor",
    "UnsupportedError",
    "from_dlpack",
    "jax_op",
    "no_copies",
    "stats",
    "to_thread",
    "torch_op",
]

if not _once.restore(globals()):
    from .._ext import Tensor, from_dlpack
    from . import (  # noqa: F401
        _arrays,
        _broken,
        _callables,
        _classes,
        _compare,
        _cycles,
        _environment,
        _errors,
        _exit,
        _fields,
        _forms,
        _negotiate,
        _objects,
        _processes,
        _records,
        _signals,
        _values,
        _views,
    )
    from ._copies import Stats, no_copies, stats
    from ._dtype import DType
    from ._errors import (
        BrokenError,
        ExchangeError,
        GoError,
        GoPanic,
        NotATensorError,
        RangeError,
        UnsupportedError,
    )
    from ._errors import _restore_error as _restore_error
    from ._errors import _restore_error_class as _restore_error_class
    from ._frameworks import jax_op, to_thread, torch_op
    from ._graphs import _restore_graph as _restore_graph
    from ._pickle import _restore as _restore
    from ._pickle import _restore_object as _restore_object
    from ._pickle import _restore_operator as _restore_operator
    from ._processes import PerProcess
    from ._processes import _restore_method as _restore_method
    from ._processes import _restore_per_process as _restore_per_process
    from ._values import _restore_value as _restore_value

    # Pickles and messages name the public place of each.
    for _public in (
        BrokenError,
        DType,
        GoError,
        GoPanic,
        PerProcess,
        Stats,
        Tensor,
        _restore,
        _restore_error,
        _restore_error_class,
        _restore_graph,
        _restore_object,
        _restore_operator,
        _restore_method,
        _restore_per_process,
        _restore_value,
        *_errors.TWO_KINDS.values(),
    ):
        _public.__module__ = __name__
    _ext.connect(globals())
    _environment.follow()
    _exit.watch()
    _once.keep(globals())

_signals.wrap_faulthandler()
