"""The classes of Go's named numbers, strings and containers, whose instances are Python's own values.

A container that has methods is a view instead: _containers.py has those.
"""

from collections.abc import Iterator

from ... import _ext
from .. import _errors, _numbers
from .._bind import ZERO_VALUE
from .._cache import cache
from .._columns._frame import frame_from
from .._hints import Any
from .._objects import GoObject
from .._pickle import VALUE_VERSION, check_format
from .._records import array_of, records, without_items
from . import _fields, _registry
from ._views import SequenceView, set_of


class Value:
    """A named value: one of Python's own, whose class stands for a Go type."""

    __slots__ = ()
    _base: Any
    _make: Any  # converts through Go
    _check: Any = None  # does so and gives nothing, for a container
    _is_slice = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        _registry.note_subclass(cls)

    def __new__(cls, value: Any = ZERO_VALUE) -> Any:
        if value is ZERO_VALUE:
            value = None if cls._base in (_ext.Tensor, bytes) else cls._base()
        return _instance_of(cls, _converted(cls, list(value) if isinstance(value, Iterator) else value))

    def __init__(self, value: Any = ZERO_VALUE) -> None:
        pass

    def __reduce_ex__(self, protocol: Any, /) -> tuple[Any, ...]:
        if self._base is _ext.Tensor:
            build, args = vars(_ext.Tensor)["__reduce_ex__"](self, protocol)
        else:
            build = self._base
            args = (self._base(self),)
        return _restore_value, (VALUE_VERSION, type(self), build, args), self.__getstate__()


def _converted(cls: Any, value: Any) -> Any:
    """Return a plain value that Go has accepted, with the caller's own items so that writes reach them."""
    if cls._base in (list, dict, set) and isinstance(value, list | tuple | set | dict):
        cls._check(value)
        return value
    if cls._base is _ext.Tensor and not isinstance(value, list | tuple | GoObject | None):
        array = array_of(value, False)
        if array is not None:
            (cls._check or cls._make)(without_items(array) if cls._is_slice else array)
            return array
    return cls._make(value)


def _instance_of(cls: Any, plain: Any) -> Any:
    """Return a plain value as an instance of a class."""
    base = cls._base
    if base is _ext.Tensor:
        return _ext.from_dlpack(plain)._as(cls)
    if base not in (list, dict, set):
        return base.__new__(cls, plain)
    instance = base.__new__(cls)
    base.__init__(instance, plain)
    return instance


def handle_class(number: int) -> Any:
    """Return the type of the handles of a class."""
    cls = _registry.numbered(number)
    _ext.classes[number] = cls if issubclass(cls, GoObject) else _behind_pointer(cls)
    return _ext.classes[number]


@cache
def _behind_pointer(cls: Any) -> Any:
    """Return a class with the methods of an immutable value's, for one that Go has given a pointer to."""
    members = {name: value for name, value in vars(cls).items() if callable(value) and name[0] != "_"}
    members |= {"__slots__": (), "__module__": cls.__module__, "__doc__": cls.__doc__}
    members["__reduce_ex__"] = lambda self, protocol: cls._make(self).__reduce_ex__(protocol)
    base: Any = SequenceView if cls._base is bytes else GoObject
    handles = type(base)(cls.__name__, (base,), members)
    _registry.numbers[handles] = _registry.numbers[cls]
    return handles


def wrap_named(number: int, plain: Any) -> Any:
    """Return a result as an instance of its class."""
    if number >= _numbers.FIRST_CLASS:
        return _named(_registry.numbered(number), plain)
    if number == _numbers.ERROR_CLASS:
        return _errors.exception_from(plain)
    if number == _numbers.SET_CLASS:
        return set_of(plain)
    if number == _numbers.ARRAY_IN_PLACE_CLASS:
        return _fields.in_place(plain)
    if number == _numbers.RECORDS_CLASS:
        return records(plain)
    if number == _numbers.FRAME_CLASS:
        return frame_from(plain)
    if number == _numbers.BIG_INT_CLASS:
        return int(plain, 16)
    if number == _numbers.TIME_CLASS:
        return _time_classes().time_of(*plain)
    return _time_classes().duration(plain)


@cache
def _time_classes() -> Any:
    from .. import _times  # many packages have times, and few programs use them

    return _times


def _restore_value(version: int, cls: Any, *fields: Any) -> Any:
    check_format(getattr(cls, "__name__", cls), version, VALUE_VERSION)
    plain = fields[0](*fields[1])
    if cls == "time.Duration":
        return wrap_named(_numbers.DURATION_CLASS, plain)
    if issubclass(cls, BaseException):
        return cls._around(_named(cls._inner, plain))
    if issubclass(cls, GoObject):
        view = cls.__new__(cls)
        view._fill(plain)
        return view
    base = getattr(cls, "_base", None)
    if base is list and not isinstance(plain, list):  # it lay over an array
        plain = cls._make(plain)
    if base is bytes:  # it may have been stored as a Tensor or a list
        plain = bytes(plain)
    return _named(cls, plain)


def _named(cls: Any, plain: Any) -> Any:
    if not issubclass(cls, Value):
        return cls(plain)  # an enum, or a view that is to lie over an array
    return _instance_of(cls, set_of(plain) if cls._base is set and isinstance(plain, list) else plain)
