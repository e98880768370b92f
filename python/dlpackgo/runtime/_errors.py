"""Our exceptions, and Go's errors and panics as exceptions."""

import builtins

from . import _once
from ._hints import Any, cache


class ExchangeError(BufferError, ValueError):
    """A copy or an ordering is needed, and cannot be had."""


class UnsupportedError(BufferError, TypeError):
    """DLPack cannot describe the array."""


class NotATensorError(TypeError, AttributeError):
    """The object has none of the protocols."""


class RangeError(OverflowError, ValueError):
    """A number does not fit its Go type."""


# Libraries disagree on the class of these errors, so each of ours is of both kinds.
TWO_KINDS = {cls.__name__: cls for cls in (ExchangeError, UnsupportedError, NotATensorError, RangeError)}


def class_named(name: str) -> type[Exception]:
    """Return the class that C or Go names: one of those above, or a built-in one."""
    return TWO_KINDS.get(name) or vars(builtins)[name]


def argument_in(where: str) -> str:
    """Return the name of the argument that a message is about."""
    return where.split("'")[-2] if "'" in where else "x"


class GoError(RuntimeError):
    """An error that a Go function returned."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args, {name: value for name, value in vars(self).items() if name != "_in_go"}


class GoPanic(RuntimeError):
    """A panic in a Go function. Its message ends with the Go stack, which is also in ``stack``."""

    stack: str = ""


sentinels: dict[str, type[GoError]] = {}  # by name, after "submodule:" if they are in one
top = _once.PACKAGE  # the module that has the bindings


def sentinel(key: str, module: str, doc: str) -> type[GoError]:
    """Create the class of the errors that match a Go variable."""
    sentinels[key] = type(key.rpartition(":")[2], (GoError,), {"__module__": module, "__doc__": doc})
    return sentinels[key]


def _sentinel(key: str) -> type[GoError]:
    if key not in sentinels:
        __import__(f"{top}.{key.rpartition(':')[0]}".rstrip("."))
    return sentinels[key]


def build(
    kind: str, message: str, matches: tuple[str, ...] | None, stack: str | None, in_go: object = None
) -> BaseException:
    """Make the exception that Go describes. matches is None if the user's code is not its source."""
    bases: list[type] = []
    if stack is not None:
        bases.append(GoPanic)
    elif matches is not None:
        bases += [_sentinel(key) for key in matches] or [GoError]
    if kind and not (bases and kind == "RuntimeError"):
        bases.append(class_named(kind))
    cls = bases[0] if len(bases) == 1 else _blend(tuple(bases))
    error: BaseException = cls(message if stack is None else f"{message}\n\n{stack}")
    if len(bases) > 1:
        vars(error)["_recipe"] = kind, message, matches, stack
    if in_go is not None:
        vars(error)["_in_go"] = in_go
    if isinstance(error, GoPanic):
        error.stack = stack or ""
    return error


@cache
def _blend(bases: tuple[type, ...]) -> type:
    """Return a class for an error that is several things at once, as errors.Join makes them."""

    def reduce(self: Any) -> tuple[Any, ...]:
        return build, self._recipe

    shown = bases[-1] if bases[0] is GoError else bases[0]
    return type(shown.__name__, bases, {"__module__": shown.__module__, "__reduce__": reduce})


_once.keep(globals())
