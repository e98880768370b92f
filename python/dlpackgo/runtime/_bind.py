"""Python's end of the functions that Go has registered."""

import sys
import warnings

from .._ext import function as function
from ._once import PACKAGE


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
