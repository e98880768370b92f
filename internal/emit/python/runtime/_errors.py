"""Go's errors and panics, as exceptions."""

from __future__ import annotations

from .. import _ext
from . import _once
from ._bind import PACKAGE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class GoError(RuntimeError):
    """An error that a Go function returned."""


class GoPanic(RuntimeError):
    """A panic in a Go function. Its message ends with the Go stack, which is also in ``stack``."""

    stack: str = ""


_sentinels: dict[str, type[GoError]] = {}
_blends: dict[tuple[type, ...], type[BaseException]] = {}


def sentinel(name: str, doc: str) -> type[GoError]:
    """Create the class of the errors that match a Go variable."""
    _sentinels[name] = type(name, (GoError,), {"__module__": PACKAGE, "__doc__": doc})
    return _sentinels[name]


def build(kind: str, message: str, sentinels: tuple[str, ...] | None, stack: str | None) -> BaseException:
    """Make the exception that Go describes. sentinels is None if the user's code is not its source."""
    bases: list[type[BaseException]] = []
    if stack is not None:
        bases.append(GoPanic)
    elif sentinels is not None:
        bases += [_sentinels[name] for name in sentinels] or [GoError]
    if kind and not (bases and kind == "RuntimeError"):
        bases.append(_ext.error_class(kind))
    cls = bases[0] if len(bases) == 1 else _blend(tuple(bases))
    error = cls(message if stack is None else f"{message}\n\n{stack}")
    if len(bases) > 1:
        vars(error)["_recipe"] = kind, message, sentinels, stack
    if isinstance(error, GoPanic):
        error.stack = stack or ""
    return error


def _blend(bases: tuple[type[BaseException], ...]) -> type[BaseException]:
    """Return a class for an error that is several things at once, as errors.Join makes them."""

    def reduce(self: Any) -> tuple[Any, ...]:
        return build, self._recipe

    if bases not in _blends:
        shown = bases[-1] if bases[0] is GoError else bases[0]
        _blends[bases] = type(shown.__name__, bases, {"__module__": shown.__module__, "__reduce__": reduce})
    return _blends[bases]


def exported_by(namespace: dict[str, Any]) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """Return the __getattr__ and __dir__ of a module whose __all__ names exceptions of the extension.

    Those are made when first wanted, since making them compiles all of the extension's Python.
    """

    def get(name: str) -> object:
        if name not in namespace["__all__"]:
            raise AttributeError(f"module {namespace['__name__']!r} has no attribute {name!r}")
        return _ext.error_class(name)

    return get, lambda: sorted({*namespace, *namespace["__all__"]})


_once.keep(globals())
