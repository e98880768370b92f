"""Python's end of the functions that Go has registered."""

import sys

from .._ext import function as function


def greenlet() -> object:
    """Return the current greenlet, or None for a thread's main one."""
    current = getattr(sys.modules.get("greenlet"), "getcurrent", lambda: None)()
    return None if current is None or current.parent is None else current
