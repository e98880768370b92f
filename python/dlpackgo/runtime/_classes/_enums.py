"""The bases of the classes of Go's named integers and strings that have constants.

They are open, since a Go variable may hold any value of its type: one that no constant has is a member too.
"""

import enum
import operator
from collections.abc import Callable

from .._hints import Any


def _unlisted(cls: Any, base: Any, value: Any) -> Any:
    member = base.__new__(cls, value)
    member._name_ = None
    member._value_ = value
    return member


def _repr(self: Any) -> str:
    name = "" if self._name_ is None else f".{self._name_}"
    return f"<{type(self).__name__}{name}: {self._value_!r}>"


def _reduce(self: Any, proto: object) -> tuple[Any, ...]:
    return type(self), (self._value_,)


def _hash(self: Any) -> int:
    return hash(self._value_)


class IntEnum(enum.IntEnum):
    __repr__ = _repr
    __reduce_ex__ = _reduce
    __hash__ = _hash

    @classmethod
    def _missing_(cls, value: Any) -> Any:
        return _unlisted(cls, int, operator.index(value)) if hasattr(value, "__index__") else None


class StrEnum(enum.StrEnum):
    __repr__ = _repr
    __reduce_ex__ = _reduce
    __hash__ = _hash

    @classmethod
    def _missing_(cls, value: Any) -> Any:
        return _unlisted(cls, str, str(value)) if isinstance(value, str) else None


class IntFlag(enum.IntFlag):
    __reduce_ex__ = _reduce
    __hash__ = _hash

    @classmethod
    def _missing_(cls, value: Any) -> Any:
        if not hasattr(value, "__index__"):
            return None
        bits = operator.index(value)
        # The base would make a negative value a positive one, which is another number to Go.
        return _unlisted(cls, int, bits) if bits < 0 else super()._missing_(bits)


def complement(all_bits: int) -> Callable[[Any], Any]:
    """Return Go's ^x as a flag's __invert__. The base's drops the bits that have no constant."""
    return lambda self: type(self)(self._value_ ^ all_bits)
