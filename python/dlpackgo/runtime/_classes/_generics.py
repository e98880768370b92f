"""Generic types and functions, whose subscript picks one of the instances that the build has compiled."""

import sys
from collections.abc import Callable
from itertools import product
from types import FunctionType

from ... import _ext
from .. import _objects
from .._errors import GoError, GoPanic
from .._hints import Any
from . import _registry

Key = tuple[str, ...]

# The Go types that each of Python's may stand for, best first.
_SIZES = ("64", "", "32", "16", "8")
_NAMES: dict[object, tuple[str, ...]] = {
    int: tuple(f"{sign}int{size}" for sign in ("", "u") for size in _SIZES),
    float: ("float64", "float32"),
    complex: ("complex128", "complex64"),
}


def _names(argument: Any) -> tuple[str, ...]:
    if isinstance(argument, str):
        return ({"string": "str", "any": "object"}.get(argument, argument),)
    if argument is getattr(sys.modules.get("typing"), "Any", object):
        return ("object",)
    name = getattr(argument, "__name__", None) or str(argument).rpartition(".")[2]  # or a dtype
    return _NAMES.get(argument) or (name.rstrip("_"), name)


def _member(name: str, members: dict[Key, Any], subscript: Any) -> Any:
    arguments = subscript if isinstance(subscript, tuple) else (subscript,)
    if len(arguments) == len(next(iter(members))):
        for key in product(*map(_names, arguments)):
            if key in members:
                return members[key]
    raise TypeError(
        f"{name}[{', '.join(_names(argument)[0] for argument in arguments)}] was not compiled; there are "
        f"{_listed(name, members)}. For another, name it in a package of your own, and bind both"
    )


def _listed(name: str, members: dict[Key, Any]) -> str:
    return ", ".join(f"{name}[{', '.join(key)}]" for key in members)


def generic_type(name: str, module: str, doc: str, numbers: dict[Key, int]) -> Any:
    """Return the base of a generic type's classes."""

    def subscript(cls: type, key: Any) -> Any:
        return _registry.numbered(_member(name, numbers, key))

    def refuse(cls: type, *args: object, **kwargs: object) -> None:
        raise TypeError(f"{name} needs its type arguments: call one of {_listed(name, numbers)}")

    members = {"__class_getitem__": classmethod(subscript), "__new__": refuse}
    return type(name, (), {"__slots__": (), "__module__": module, "__doc__": doc, **members})


def describe(generic: type, member: type) -> None:
    """Give a generic type the attributes of one of its classes, for help() and completion."""
    for base in reversed(member.__mro__):
        if base is member or base in _objects.PROTOCOLS:
            for name, value in vars(base).items():
                if isinstance(value, property | FunctionType):
                    setattr(generic, name, value)


class Refusal:
    """Why a function does not take some arguments."""

    __slots__ = ("reason",)

    def __init__(self, error: TypeError) -> None:
        if isinstance(error, GoError | GoPanic):  # the package's own code has failed during a conversion
            raise error
        self.reason = str(error)


class GenericFunction:
    def __init__(
        self, name: str, module: str, doc: str, inferred: bool, members: dict[Key, Callable[..., Any]]
    ) -> None:
        self.__name__ = name
        self.__qualname__ = name
        self.__module__ = module
        self.__doc__ = doc
        self._inferred = inferred
        self._members = members
        for member in members.values():
            _registry.unlisted[module, member.__name__] = member

    def __getitem__(self, key: Any, /) -> Any:
        return _member(self.__name__, self._members, key)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Call the first instance that takes the arguments."""
        if not self._inferred:
            raise TypeError(
                f"no argument decides the type of {self.__name__}(): "
                f"call one of {_listed(self.__name__, self._members)}"
            )
        refusals = []
        for member in self._members.values():
            outcome = _ext.attempt(member, Refusal, *args, **kwargs)
            if type(outcome) is not Refusal:
                return outcome
            refusals.append(outcome.reason)
        raise TypeError(
            f"no instance of {self.__name__}() takes these arguments:\n  " + "\n  ".join(refusals)
        )

    def __reduce__(self) -> str:
        return self.__name__

    def __repr__(self) -> str:
        return f"<generic function {self.__name__}>"
