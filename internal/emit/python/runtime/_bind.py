"""Python's end of the functions that Go has registered."""

from __future__ import annotations

from collections.abc import Callable

from .. import _ext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PACKAGE = __name__.rsplit(".", 2)[0]

_describe = _ext.function(
    PACKAGE, "describe", "", 1, "describe()", (("key", "key", "p", False),), False, -1, None
)


def function(key: str, doc: str = "") -> Callable[..., Any]:
    """Return the function registered under key. doc may start with a text signature."""
    return _ext.function(PACKAGE, key, doc, *_describe(key))
