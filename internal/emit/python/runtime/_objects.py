"""The bases of generated classes."""

from __future__ import annotations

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
