"""Connects the extension to this package, and both to the process."""

from .. import _ext
from . import _bind, _broken, _copies, _errors, _objects, _records, _succession
from ._cache import cache
from ._classes import _fields, _values, _views
from ._columns import _column_hooks
from ._convert import _callables, _converters, _structs
from ._exchange import _negotiate, _routes, _torch
from ._process import _cycles, _environment, _exit, _logs, _processes, _signals, _threads
from ._tensor import _arrays, _elements, _methods

# The modules that pkg/exchange/hooks.h names.
_WITH_HOOKS = (
    _arrays,
    _bind,
    _broken,
    _callables,
    _column_hooks,
    _converters,
    _copies,
    _cycles,
    _elements,
    _errors,
    _fields,
    _logs,
    _negotiate,
    _objects,
    _processes,
    _records,
    _routes,
    _structs,
    _torch,
    _values,
    _views,
)


def start() -> None:
    """Do what is due at an import of the package."""
    _connect()
    _signals.wrap_faulthandler()


@cache
def _connect() -> None:
    """Do what is due only at the first."""
    _succession.take_over()
    _methods.install()
    modules = {module.__name__.rpartition(".")[2]: module for module in _WITH_HOOKS}
    _ext.connect({**modules, "PerProcess": _processes.PerProcess})
    _environment.follow()
    _exit.watch()
    _threads.follow()
