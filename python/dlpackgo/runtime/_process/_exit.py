"""Ends Go's part when the interpreter exits.

Python's collector cannot see through Go. One function that Go keeps would keep its module's globals, and no
file among those would be flushed.
"""

import atexit
import sys

from ... import _ext
from .._bind import function

_prepare = function(":exit")


class _Last:
    """Acts after every atexit function, whenever that was registered: atexit then drops them all."""

    is_exiting = False  # a worker process may drop them without running them

    def __call__(self) -> None:
        self.is_exiting = True

    def __del__(self) -> None:
        if self.is_exiting and _ext.is_go_running():
            # Goroutines may use these objects until Python stops other threads. It empties sys.modules next.
            sys.modules[f"{__name__}.held"] = _prepare()


def watch() -> None:
    atexit.register(_Last())
