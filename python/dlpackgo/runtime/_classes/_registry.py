"""Finds a class by the number that Go has for it, and loads the submodule that defines it."""

import sys
from abc import ABCMeta
from collections.abc import Callable

from ... import _ext
from .. import _errors, _numbers
from .._bind import function
from .._hints import Any
from .._objects import GoIterator, GoObject
from ._views import MappingView, SequenceView, SetView, View

_implements = function(":implements")
_as_interface = function(":as interface")
_by_number: dict[int, type] = {_numbers.ITERATOR_CLASS: GoIterator, _numbers.OPAQUE_CLASS: GoObject}
numbers: dict[type, int] = {}  # of the generated classes
_homes: list[str] = []
unlisted: dict[tuple[str, str], object] = {}  # for pickle, by module and name: what is called "Graph[str]"


def expect(top: str, homes: list[str]) -> None:
    """Note the module of each class, by its name below the top level."""
    _errors.top = top
    _homes[:] = homes
    _ext.classes[:] = [None] * (_numbers.FIRST_CLASS + len(homes))
    _ext.classes[_numbers.ITERATOR_CLASS] = GoIterator
    _ext.classes[_numbers.OPAQUE_CLASS] = GoObject
    _ext.classes[_numbers.SEQUENCE_VIEW_CLASS] = SequenceView
    _ext.classes[_numbers.MAPPING_VIEW_CLASS] = MappingView
    _ext.classes[_numbers.SET_VIEW_CLASS] = SetView


def register(*classes: tuple[int, str, Any]) -> None:
    for number, name, cls in classes:
        _by_number[number] = cls
        numbers[cls] = number
        if issubclass(cls, GoObject):
            _ext.classes[number] = cls
        if issubclass(cls, View) or not issubclass(cls, GoObject):
            _ext.numbers[cls] = number
        if cls.__name__ != name:
            cls.__name__ = cls.__qualname__ = name
            unlisted[cls.__module__, name] = cls


def numbered(number: int) -> Any:
    if number not in _by_number:
        __import__(f"{_errors.top}.{_homes[number - _numbers.FIRST_CLASS]}".rstrip("."))
    return _by_number[number]


def getter(parent: str, names: list[str], retired: dict[str, str]) -> Callable[[str], object]:
    """Return the __getattr__ of a module whose submodules load on first use.

    retired has the stand-ins that _pickle.py describes.
    """
    unlisted.update({(parent, name): go_name for name, go_name in retired.items()})

    def load(name: str) -> object:
        if (parent, name) in unlisted:
            return unlisted[parent, name]
        if name not in names:
            raise AttributeError(f"module {parent!r} has no attribute {name!r}", name=name)
        __import__(f"{parent}.{name}")
        return sys.modules[f"{parent}.{name}"]

    return load


def lister(namespace: dict[str, Any], *hidden: str) -> Callable[[], list[str]]:
    """Return the __dir__ of a module, which leaves out its private names and some classes."""

    def is_shown(name: str) -> bool:
        return name not in hidden and (name.startswith("__") or not name.startswith("_"))

    return lambda: sorted({*filter(is_shown, namespace), *namespace["__all__"]})


def number_of(cls: type) -> int:
    """Return that of the nearest generated class, or 0."""
    return next((found for base in cls.__mro__ if (found := numbers.get(base))), 0)


def note_subclass(cls: type) -> None:
    """Tell C of a class that Python has derived from that of a named value or a view."""
    if number := number_of(cls):
        _ext.numbers[cls] = -number


def has_own(subject: object, name: str) -> bool:
    """Report whether an object or a class has a method of that name that is not one of Go's."""
    cls = subject if isinstance(subject, type) else type(subject)
    owner = next((base for base in cls.__mro__ if name in vars(base)), None)
    is_overridden = cls is not subject and name in getattr(subject, "__dict__", ())
    return (is_overridden or owner not in numbers) and callable(getattr(subject, name, None))


class InterfaceClass(ABCMeta):
    """Makes isinstance follow Go, and a class that Python derives from an interface an ordinary one."""

    _methods: tuple[str, ...] | None  # None if only Go can implement them

    def __init__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **options: Any) -> None:
        super().__init__(name, bases, namespace, **options)
        generated = [base for base in cls.__mro__ if base in numbers]
        if "_methods" in namespace or not all(isinstance(base, InterfaceClass) for base in generated):
            return
        cls._implements = True
        for attribute in ("__init__", "__eq__", "__hash__", "__repr__", "__str__"):
            owner = next(base for base in cls.__mro__ if attribute in vars(base))
            if owner is GoObject or owner in numbers:
                setattr(cls, attribute, getattr(object, attribute))

    def __call__(cls, /, *args: Any, **keywords: Any) -> Any:
        if cls not in numbers:
            return super().__call__(*args, **keywords)
        if len(args) != 1 or keywords or args[0] is None:
            raise TypeError(f"{cls.__name__} is an interface, so it takes one object that has its methods")
        is_gos = type(args[0]) in numbers and isinstance(args[0], cls)
        return args[0] if is_gos else _as_interface(args[0], numbers[cls])

    def __instancecheck__(cls, instance: object) -> bool:
        if cls not in numbers or cls in type(instance).__mro__:
            return cls in type(instance).__mro__
        has_handle = not hasattr(instance, "_implements") and not hasattr(instance, "_over")
        if isinstance(instance, GoObject) and has_handle:
            return bool(_implements(instance, numbers[cls])) or cls._is_implemented_by(instance)
        return cls._is_implemented_by(instance)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return cls in subclass.__mro__ or (cls in numbers and cls._is_implemented_by(subclass))

    def _is_implemented_by(cls, subject: object) -> bool:
        kind = subject if isinstance(subject, type) else type(subject)
        if (
            not hasattr(kind, "_implements")
            and number_of(kind)
            and _implements(number_of(kind), numbers[cls])
        ):
            return True
        if cls._methods is None or kind in numbers:
            return False
        inherits = not hasattr(kind, "_implements")
        return all(has_own(subject, name) or (inherits and hasattr(subject, name)) for name in cls._methods)
