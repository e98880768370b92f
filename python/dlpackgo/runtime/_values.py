"""The classes of Go's named numbers, strings and containers, whose instances are Python's own values."""

from collections.abc import Iterator

from .. import _ext
from . import _classes, _errors, _once
from ._hints import Any, cache
from ._objects import GoObject
from ._pickle import OBJECT_VERSION, check_format
from ._records import RecordArray, has_fields, records

ERROR, SET, RECORDS, TIME, DURATION, BIG_INT = range(2, 8)  # as in facts.go


class ValueClass(type):
    """A class has one base, such as list. A value over a tensor or a handle is of a sibling, or form."""

    def __instancecheck__(cls, instance: object) -> bool:
        return cls.__subclasscheck__(type(instance))

    def __subclasscheck__(cls, subclass: type) -> bool:
        return cls in subclass.__mro__ or getattr(subclass, "_form_of", None) is cls


class Value(metaclass=ValueClass):
    """A plain value that has a Go type."""

    __slots__ = ()
    _base: Any
    _make: Any  # converts through Go
    _check: Any = None  # does so and gives nothing, for a container
    _takes_tensors = _is_slice = _grows = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if number := _classes.number_of(cls):
            _ext.numbers[cls] = -number

    def __new__(cls, value: Any = ...) -> Any:
        cls = getattr(cls, "_form_of", cls)
        if value is ...:
            value = None if cls._base in (_ext.Tensor, bytes) else cls._base()
        plain = _over_tensor(cls, value)
        return _dressed(cls, _converted(cls, value) if plain is None else plain)

    def __init__(self, value: Any = ...) -> None:
        pass

    def __reduce_ex__(self, protocol: Any, /) -> tuple[Any, ...]:
        base: Any = next(base for base in type(self).__mro__ if base in _BASES)
        if base is _ext.Tensor:
            build, args = vars(base)["__reduce_ex__"](self, protocol)
        else:
            build, args = base, (self._fields_of() if base is RecordArray else base(self),)  # type: ignore[attr-defined]
        cls = getattr(self, "_form_of", type(self))
        return _restore_value, (OBJECT_VERSION, cls, build, args), getattr(self, "__dict__", None) or None


_BASES: tuple[type, ...] = (int, float, complex, str, bytes, list, dict, set, _ext.Tensor, RecordArray)


def _over_tensor(cls: Any, value: Any) -> Any:
    """Return a plain value over the memory of a tensor or a structured array, or None for another."""
    if not cls._takes_tensors or isinstance(value, list | tuple | GoObject | None):
        return None
    try:
        is_records = has_fields(value) and (hasattr(cls, "_has_fields") or not hasattr(value, "to_records"))
        plain: Any = RecordArray.over(value) if is_records else _ext.from_dlpack(value)
    except _errors.NotATensorError:
        return None
    # Go needs to see no element of a slice, so this copies none.
    (cls._check or cls._make)(plain[:0] if cls._is_slice and getattr(plain, "ndim", 1) else plain)
    has_forms = cls in _classes.numbers  # a class written in Python has only its base
    return plain if has_forms or isinstance(plain, cls._base) else cls._make(plain)


def _converted(cls: Any, value: Any) -> Any:
    if isinstance(value, Iterator):
        value = list(value)
    if cls._base is not _ext.Tensor and isinstance(value, list | tuple | set | dict) and cls._check:
        cls._check(value)
        return cls._base(value)  # with the caller's own items, so that writes reach them
    plain = cls._make(value)
    return plain.tolist() if cls._grows and isinstance(plain, _ext.Tensor) else plain


def _dressed(cls: Any, plain: Any) -> Any:
    """Return a plain value as an instance of a class, in the form that suits it."""
    if cls._base is set and isinstance(plain, list):
        plain = _set_of(plain)
    base = next((base for base in _BASES if isinstance(plain, base)), None)
    if base is None:
        return plain  # an array of the caller's framework
    if hasattr(plain, "_field"):  # the copy of a field, which warns of lost changes
        copy = _new(_form(cls, type(plain)), base, plain)
        copy._field = plain._field
        return copy
    return _new(cls if issubclass(cls, base) else _form(cls, base), base, plain)


def _new(cls: Any, base: Any, plain: Any) -> Any:
    if base is _ext.Tensor:
        return plain._as(cls)
    if base in (int, float, complex, str, bytes):
        return base.__new__(cls, plain)
    instance = base.__new__(cls)
    base.__init__(instance, plain._fields_of() if base is RecordArray else plain)
    return instance


def _sibling(cls: Any, bases: tuple[type, ...], **more: Any) -> Any:
    """Return a class with the Go methods of another, on other bases."""
    names = {name: value for name, value in vars(cls).items() if callable(value) and not name.startswith("_")}
    mixins = tuple(base for base in cls.__bases__ if base is not Value and not issubclass(base, _BASES))
    names |= {"__slots__": (), "__module__": cls.__module__, "__doc__": cls.__doc__, "_form_of": cls}
    form = type(bases[0])(cls.__name__, bases + mixins, names | more)
    _classes.numbers[form] = _classes.number_of(cls)
    return form


@cache
def _form(cls: Any, base: type) -> Any:
    form = _sibling(cls, (Value, base))
    _ext.numbers[form] = _ext.numbers[cls]
    return form


def handle_class(number: int) -> Any:
    """Return the type of the handles of a class."""
    cls = _classes.numbered(number)
    _ext.classes[number] = cls if issubclass(cls, GoObject) else _handle_form(cls)
    return _ext.classes[number]


@cache
def _handle_form(cls: Any) -> Any:
    """Return the form of a value that stays in Go, behind a pointer or an interface. Reading copies it."""
    if not issubclass(cls, Value):
        return _sibling(cls, (GoObject,))
    plain = cls._make
    array = getattr(cls, "_array", plain)

    def as_array(self: Any, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy

        return numpy.array(array(self), dtype, copy=copy)

    def item(self: Any, key: Any) -> Any:
        return plain(self)[key]

    readers: dict[str, Any] = {"__repr__": lambda self: repr(plain(self))}
    readers["__reduce_ex__"] = lambda self, protocol: plain(self).__reduce_ex__(protocol)
    if cls._base is bytes:
        readers["__bytes__"] = lambda self: bytes(plain(self))
    if cls._check or cls._base in (_ext.Tensor, bytes):
        readers |= {"__len__": lambda self: len(array(self)), "__iter__": lambda self: iter(plain(self))}
        readers |= {"__getitem__": item}
    if cls._takes_tensors:
        readers["__array__"] = as_array
    return _sibling(cls, (GoObject,), **readers)


def dress(number: int, plain: Any) -> Any:
    """Return a result as an instance of its class."""
    if number >= _classes.FIRST:
        return _as(_classes.numbered(number), plain)
    if number == ERROR:
        return _errors.build(*plain)
    if number == SET:
        return _set_of(plain)
    if number == RECORDS:
        return records(plain)
    if number == BIG_INT:
        return int(plain, 16)
    return _time_classes().time_of(*plain) if number == TIME else _time_classes().duration(plain)


@cache
def _time_classes() -> Any:
    from . import _times  # many packages have times, and few programs use them

    return _times


def _set_of(keys: list[Any]) -> set[Any]:
    distinct = set(keys)
    if len(distinct) < len(keys):
        raise ValueError("a set has keys that differ in Go but are equal in Python, so some would be lost")
    return distinct


def _restore_value(version: int, cls: Any, *fields: Any) -> Any:
    check_format(getattr(cls, "__name__", cls), version, OBJECT_VERSION)
    plain = fields[0](*fields[1])
    if cls == "time.Duration":
        return dress(DURATION, plain)
    if issubclass(cls, BaseException):
        return cls._around(_as(cls._inner, plain))
    is_bytes = getattr(cls, "_base", None) is bytes  # which may have been stored as a Tensor or a list
    return _as(cls, bytes(plain) if is_bytes else plain)


def _as(cls: Any, plain: Any) -> Any:
    return _dressed(cls, plain) if issubclass(cls, Value) else cls(plain)


_once.keep(globals())
