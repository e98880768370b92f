"""The exceptions that C and Go raise by name."""

from __future__ import annotations

import builtins

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    Tensor: type = object  # the extension supplies it


class _TwoKinds(Exception):
    """Libraries disagree on the class of some errors, so ours are of both kinds."""

    def __init_subclass__(cls) -> None:
        if cls.__module__ == __name__:
            cls.__module__ = Tensor.__module__  # the runtime package, which exports them

    def __reduce__(self) -> str | tuple[Any, ...]:
        if not Tensor.__module__.endswith(".runtime"):  # a hand-written extension exports none
            return type(self).__bases__[1], self.args
        return super().__reduce__()


class ExchangeError(_TwoKinds, BufferError, ValueError):
    """A copy or an ordering is needed, and cannot be had."""


class UnsupportedError(_TwoKinds, BufferError, TypeError):
    """DLPack cannot describe the array."""


class NotATensorError(_TwoKinds, TypeError, AttributeError):
    """The object has none of the protocols."""


class RangeError(_TwoKinds, OverflowError, ValueError):
    """A number does not fit its Go type."""


def error_class(name: str) -> object:
    return globals().get(name) or getattr(builtins, name)


def _name(where: str) -> str:
    """Return the name of the argument that a message is about."""
    return where.split("'")[-2] if "'" in where else "x"


def refuse_non_tensor(value: object, where: str) -> NoReturn:
    raise NotATensorError(
        f"{where}: want an object with __dlpack__, a DLPack capsule or a buffer, "
        f"got {type(value).__name__}; pass numpy.asarray(x)"
    )


def refuse_copy(where: str) -> NoReturn:
    raise ExchangeError(f"{where}: the producer made a copy, which copy=False and no_copies() forbid")
