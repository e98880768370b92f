"""Tensors, errors and counters of this module's own Go runtime.

These modules import no framework unless asked for one of its tensors: where one exists, it is loaded already.

Stored pickles name _errors, _exceptions, _objects, _records and _times, so those stay outside the folders.
"""

# The checks have to come before the extension is loaded, and the guard before our modules.
# ruff: noqa: E402

import os as _os

# Only a wheel that was built for a newer processor has this library.
_cpu_library = _os.path.join(__path__[0], "_cpu.bin")
if _os.path.exists(_cpu_library):
    from . import _cpu

    _cpu.require(_cpu_library)

from . import _build

_build.load_extension()

from .. import _ext as _ext
from . import _once as _once

_once.guard(__path__[0])

from .._ext import Tensor, from_dlpack
from . import _bind, _errors, _start
from ._classes._values import _restore_value
from ._columns._errors_to_null import _restore_errors_to_null, errors_to_null
from ._columns._frame import Column, Frame
from ._copies import Stats, no_copies, stats
from ._errors import (
    BrokenError,
    ExchangeError,
    GoError,
    GoPanic,
    NotATensorError,
    RangeError,
    UnsupportedError,
    _restore_error,
    _restore_error_class,
)
from ._frameworks import jax_op, to_thread, torch_op
from ._graphs import _restore_graph
from ._pickle import _restore, _restore_object, _restore_operator
from ._process._inspection import goroutines, profile
from ._process._processes import PerProcess, _restore_method, _restore_per_process
from ._process._threads import get_num_threads, set_num_threads
from ._ref import ref
from ._tensor._dtype import DType

__all__ = [
    "BrokenError",
    "Column",
    "DType",
    "ExchangeError",
    "Frame",
    "GoError",
    "GoPanic",
    "NotATensorError",
    "PerProcess",
    "RangeError",
    "Stats",
    "Tensor",
    "UnsupportedError",
    "errors_to_null",
    "from_dlpack",
    "get_num_threads",
    "goroutines",
    "jax_op",
    "no_copies",
    "profile",
    "ref",
    "set_num_threads",
    "stats",
    "to_thread",
    "torch_op",
]

# Pickles and messages name this package as the place of each, so the modules that define them may move.
# All must share one str. Pickle writes a repeated object as a reference, and saved programs digest its bytes.
_place = f"{_bind.PACKAGE}.runtime"
for _public in (
    BrokenError,
    Column,
    DType,
    Frame,
    GoError,
    GoPanic,
    PerProcess,
    Stats,
    Tensor,
    _restore,
    _restore_error,
    _restore_error_class,
    _restore_errors_to_null,
    _restore_graph,
    _restore_method,
    _restore_object,
    _restore_operator,
    _restore_per_process,
    _restore_value,
    get_num_threads,
    ref,
    set_num_threads,
    *_errors.TWO_KINDS.values(),
):
    _public.__module__ = _place

_start.start()
