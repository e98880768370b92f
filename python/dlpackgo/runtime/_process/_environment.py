"""Passes changes to os.environ on to Go, which works from a copy of its own, except on Windows."""

import functools
import os
import sys
from collections.abc import Callable

from ... import _ext
from .._bind import function
from .._hints import Any

_set = function(":setenv")


def _followed(change: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(change)
    def wrapper(name: Any, /, *value: Any) -> None:
        change(name, *value)
        # A runtime that a forked child has yet to start will read the environment then.
        if _ext.is_go_running():
            _set(os.fsencode(name), os.fsencode(*value) if value else None)

    return wrapper


def follow() -> None:
    """Wrap the two functions through which os.environ changes C's environment."""
    if sys.platform != "win32":
        for name in ("putenv", "unsetenv"):
            setattr(os, name, _followed(getattr(os, name)))
