"""Python's end of the functions that Go has registered."""

import sys
import warnings
from collections.abc import Callable

from .. import _ext
from ._hints import Any
from ._once import PACKAGE

_KEY = "key", "key", "p", False, False, 0, 0
_describe = _ext.function(PACKAGE, "describe", "", 1, "describe()", (_KEY,), False, -1, None, False, None)


def function(key: str, doc: str = "", module: str = PACKAGE) -> Callable[..., Any]:
    """Return the function registered under key. doc may start with a text signature."""
    return _ext.function(module, key.partition(":")[2] or key, doc, *_describe(key))


def greenlet() -> object:
    """Return the current greenlet, or None for a thread's main one."""
    current = getattr(sys.modules.get("greenlet"), "getcurrent", lambda: None)()
    return None if current is None or current.parent is None else current


def variables_lost(writers: set[str]) -> None:
    notes = "; ".join(sorted(writers))
    writers.clear()
    warnings.warn(
        f"{PACKAGE}: Go's package variables start over in a forked process, and what the parent set is "
        f"lost ({notes}); make those calls in the worker too",
        RuntimeWarning,
        stacklevel=2,
    )
