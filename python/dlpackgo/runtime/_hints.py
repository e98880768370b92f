"""What annotations need of typing, which would double the time that an import takes."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn, TypeVar

    _F = TypeVar("_F")

    def cache(user_function: _F, /) -> _F:
        """functools.cache. Its own type hides the function's signature, which stubtest takes for a fault."""
else:
    from functools import cache

    Any = NoReturn = object

__all__ = ["Any", "NoReturn", "cache"]
