"""A cache for what must exist only once, such as a class."""

from __future__ import annotations

import functools
from collections.abc import Callable

from ._hints import Any

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    _F = TypeVar("_F", bound=Callable[..., Any])


def cache(function: _F, /) -> _F:
    """Return a function that remembers its results. Threads that race to make one all get the first."""
    results: dict[tuple[Any, ...], Any] = {}

    @functools.cache  # which is quick, but would let each of those threads keep its own
    @functools.wraps(function)
    def first_result(*args: Any) -> Any:
        return results.setdefault(args, function(*args))

    return first_result  # type: ignore[return-value]
