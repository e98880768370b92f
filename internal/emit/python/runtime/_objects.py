"""The bases of generated classes."""

from __future__ import annotations

import warnings

from .. import _ext
from ._bind import function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

_identity, _next, _close = function(":identity"), function(":next"), function(":close")


class GoObject(_ext.Handle):
    """A Go value. Objects are equal if they stand for the same one."""

    __slots__ = ("__weakref__",)

    def __init__(self) -> None:
        raise TypeError(f"{type(self).__name__} has no constructor: a Go function returns one")

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return self is other or bool(_identity(self) == _identity(other))

    def __hash__(self) -> int:
        return hash(_identity(self))

    def __reduce_ex__(self, protocol: Any, /) -> NoReturn:
        raise TypeError(
            f"cannot copy or pickle {type(self).__name__}: it is a Go object, which lives in this process; "
            "create it in the worker that uses it"
        )


class GoIterator(GoObject):
    """A Go sequence. Its goroutine stops when this is exhausted, closed or dropped."""

    __slots__ = ("_like",)

    def __iter__(self) -> GoIterator:
        return self

    def __next__(self) -> Any:
        step = _next(self, getattr(self, "_like", None))
        if step is None:
            raise StopIteration
        return step[0]

    def close(self) -> None:
        """Stop the sequence now."""
        _close(self)


def register(*classes: type[GoObject]) -> None:
    """Number the classes as Go does."""
    _ext.classes[:] = GoIterator, GoObject, *classes


def _plain(name: str) -> str:
    """Return what a method's Go and Python names have in common."""
    return name.replace("_", "").lower()


def check_overrides(instance: GoObject, where: str, methods: str) -> None:
    """Refuse an object whose Python class replaces one of an interface's methods, which Go would pass over.

    An empty interface names none, and Go may or may not look for one, so there it is a warning.
    """
    wanted = {_plain(name) for name in methods.split()}
    generated = next(cls for cls in type(instance).__mro__ if GoObject in cls.__bases__)
    for name, method in vars(generated).items():
        if name.startswith("_") or not callable(method) or (wanted and _plain(name) not in wanted):
            continue
        if getattr(type(instance), name) is not method or name in getattr(instance, "__dict__", ()):
            problem = (
                f"{where}: {type(instance).__name__} overrides {generated.__name__}.{name}(), "
                "but Go would call its own method; pass a callable to a func parameter instead"
            )
            if wanted:
                raise TypeError(problem)
            warnings.warn(problem, RuntimeWarning, stacklevel=2)


_partners: dict[int, tuple[object, GoObject]] = {}


def pair(tensor: object, value: GoObject) -> object:
    """Return a tensor that came out of an ``any``, and remember its Go value for as long as it lives."""
    import weakref

    key = id(tensor)
    _partners[key] = weakref.ref(tensor, lambda _: _partners.pop(key)), value
    return tensor


def partner(tensor: object) -> GoObject | None:
    """Return the Go value that pair() has remembered."""
    return _partners[id(tensor)][1] if id(tensor) in _partners else None
