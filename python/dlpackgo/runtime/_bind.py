"""Python's end of the functions that Go has registered."""

import sys

from .._ext import function as function
from ._hints import Any

PACKAGE = __name__.rsplit(".", 2)[0]  # the name under which the built package was first imported

# The key under which Go has registered each public function and method. Generated modules fill this in.
keys: dict[object, str] = {}


class Shown(Any):  # type: ignore[misc]
    """An annotation or a default that is only there for help(). The real one would need imports."""

    __slots__ = ("_text",)

    def __init__(self, text: str) -> None:
        self._text = text

    def __repr__(self) -> str:
        return self._text


ZERO_VALUE: Any = Shown("<zero value>")


def signature_of(function: Any, annotations: dict[str, Any]) -> Any:
    """Return the signature of a bound function with annotations, which are by name as in __annotations__."""
    import inspect  # loaded by now, and slow to import

    plain = inspect.signature(function)
    annotated = [p.replace(annotation=annotations.get(p.name, p.empty)) for p in plain.parameters.values()]
    return plain.replace(parameters=annotated, return_annotation=annotations["return"])


def greenlet() -> object:
    """Return the current greenlet, or None for a thread's main one."""
    get_current = getattr(sys.modules.get("greenlet"), "getcurrent", None)
    if get_current is None:
        return None
    current = get_current()
    return None if current is None or current.parent is None else current
