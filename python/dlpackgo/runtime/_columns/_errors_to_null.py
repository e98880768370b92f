"""Turns the errors of a function's rows into nulls.

The pickle of such a function is a call of ``_restore_errors_to_null(version, f)``.
"""

import contextvars
from collections.abc import Callable

from .._cache import cache
from .._errors import GoError, check_version
from .._exchange._routes import loaded
from .._hints import Any

VERSION = 1

# While such a function runs, this is a list in which each column call that it makes leaves a mark.
_column_calls: contextvars.ContextVar[list[None] | None] = contextvars.ContextVar(
    "column calls", default=None
)


def errors_to_null(f: Callable[..., Any]) -> Callable[..., Any]:
    """Return a function like f, which gives a null for each row for which Go returns an error.

    Called on single values, it returns None in place of raising that error.
    """
    if not callable(f):
        raise TypeError(f"errors_to_null() argument 'f': want a callable, got {type(f).__name__}")
    return _ErrorsToNull(f)


class _ErrorsToNull:
    def __init__(self, f: Callable[..., Any]) -> None:
        self.__wrapped__ = f
        self.__name__ = getattr(f, "__name__", type(f).__name__)
        self.__doc__ = f.__doc__

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        column_calls: list[None] = []
        token = _column_calls.set(column_calls)
        try:
            return self.__wrapped__(*map(_marked, args), **{name: _marked(x) for name, x in kwargs.items()})
        except GoError:
            # None cannot stand for all the rows of a column, or for all the elements of an array.
            if column_calls or any(getattr(x, "ndim", 0) for x in (*args, *kwargs.values())):
                raise
            return None
        finally:
            _column_calls.reset(token)

    def __repr__(self) -> str:
        return f"errors_to_null({self.__wrapped__!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_errors_to_null, (VERSION, self.__wrapped__)


def _restore_errors_to_null(version: int, *fields: Any) -> Callable[..., Any]:
    check_version("errors_to_null", version, VERSION)
    return errors_to_null(*fields)


def start_column_call() -> bool:
    """Report whether the column call that is starting is to give nulls for its errors."""
    column_calls = _column_calls.get()
    if column_calls is None:
        return False
    column_calls.append(None)
    return True


@cache
def _marking_class() -> Any:
    return type("ndarray", (loaded("numpy", "ndarray"),), {"_is_column": True})


def _marked(value: Any) -> Any:
    """Make an array count as a column, since an array call has no nulls."""
    return value.view(_marking_class()) if type(value) is loaded("numpy", "ndarray") else value
