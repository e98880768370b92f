"""The exception classes of Go's error types.

An exception cannot also be a handle or a number, and one error may wrap several types. So each type has an
ordinary generated class, which stays out of sight, and its exception class passes fields and methods on to a
*part*: the instance of that class which errors.As finds in the error.
"""

import functools
from collections.abc import Callable
from types import FunctionType, SimpleNamespace

from . import _errors
from ._bind import function
from ._classes import _registry
from ._errors import GoError
from ._hints import Any
from ._objects import GoObject

_error_as = function(":as error")


class TypedError(GoError):
    """The base of those classes."""

    _inner: Any  # the generated class

    @classmethod
    def _around(cls, part: Any) -> BaseException:
        """Return the exception for an error that Python has made."""
        error = _errors.blank(cls, ())
        _hold(error, cls, part)
        return error

    def __str__(self) -> str:
        if self.args or "_own" not in vars(self):
            return BaseException.__str__(self)
        return str(vars(self)["_in_go"].error())  # its fields may have changed since it was made

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        restore, (version, cls, args, *rest) = super().__reduce__()
        return restore, (version, cls, args or (str(self),), *rest)

    def _stored_state(self) -> dict[str, Any]:
        classes = [cls for cls in type(self).__mro__ if "_inner" in vars(cls)]
        state = super()._stored_state()
        state.pop("_own", None)
        state["_parts"] = {cls: _stored(self, cls) for cls in classes}
        return state


def _hold(error: BaseException, cls: type, part: Any) -> None:
    vars(error).update(_in_go=part, _parts={cls: part}, _own=True)


def _part(error: BaseException, cls: Any) -> Any:
    parts = vars(error).setdefault("_parts", {})
    if cls not in parts:
        if "_in_go" not in vars(error):
            raise AttributeError(
                f"the fields and methods of this {cls.__name__} cannot be used: it has no Go value, "
                "or one that may refer to memory which Go had only for the length of a call"
            )
        parts[cls] = _error_as(vars(error)["_in_go"], _registry.numbers[cls._inner])
    return parts[cls]


class _StoredPart:
    """Pickles a part, whose own class has no name by which to find it."""

    def __init__(self, cls: type, part: Any) -> None:
        self.cls = cls
        self.part = part

    def __reduce__(self) -> tuple[Any, ...]:
        restore, (version, _, *fields) = self.part.__reduce_ex__(4)[:2]
        return _restore_part, (restore, version, self.cls, *fields)


def _restore_part(restore: Callable[..., Any], *fields: Any) -> Any:
    return restore(*fields)._in_go


def _stored(error: BaseException, cls: Any) -> object:
    """Return a part in a form that can be pickled: whole, or else as those of its fields that can."""
    try:
        part = _part(error, cls)
    except AttributeError:
        return SimpleNamespace()
    if isinstance(part, SimpleNamespace):
        return part
    whole = _StoredPart(cls, part)
    if _errors.can_be_pickled(whole):
        return whole
    names = [name for name, member in vars(cls._inner).items() if isinstance(member, property)]
    fields = {name: getattr(part, name) for name in names}
    return SimpleNamespace(**{name: x for name, x in fields.items() if _errors.can_be_pickled(x)})


def _field(cls: type, name: str, inner: property, by_value: bool) -> property:
    def set_field(self: BaseException, value: Any) -> None:
        if by_value and "_own" not in vars(self):
            raise AttributeError(f"Go has this {cls.__name__} as a value, so a change would not reach it")
        setattr(_part(self, cls), name, value)

    setter = set_field if inner.fset else None
    return property(lambda self: getattr(_part(self, cls), name), setter, doc=inner.__doc__)


def _method(cls: type, inner: FunctionType) -> Callable[..., Any]:
    @functools.wraps(inner)
    def method(self: BaseException, /, *args: Any, **kwargs: Any) -> Any:
        return getattr(_part(self, cls), inner.__name__)(*args, **kwargs)

    return method


def _constructor(cls: Any) -> Callable[..., None]:
    @functools.wraps(cls._inner.__init__)
    def __init__(self: BaseException, /, *args: Any, **kwargs: Any) -> None:
        self.args = ()
        _hold(self, cls, cls._inner(*args, **kwargs))

    return __init__


def exception_class(inner: Any, key: str, *, by_value: bool) -> type:
    """Return the exception class for a generated one."""
    namespace = {"__module__": inner.__module__, "__doc__": inner.__doc__, "_inner": inner}
    cls: Any = type(inner.__name__, (TypedError,), namespace)
    for name, member in vars(inner).items():
        if isinstance(member, property):
            setattr(cls, name, _field(cls, name, member, by_value))
        elif isinstance(member, FunctionType) and not name.startswith("_"):
            setattr(cls, name, _method(cls, member))
    if not isinstance(inner, _registry.InterfaceClass):
        cls.__init__ = _constructor(cls)
    if not issubclass(inner, GoObject):
        cls.value = property(lambda self: inner._base(_part(self, cls)), doc="The error as a plain value.")
    inner._exception = cls
    _errors.matchable[key] = cls
    return cls  # type: ignore[no-any-return]
