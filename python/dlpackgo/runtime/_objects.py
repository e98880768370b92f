"""The bases of generated classes."""

import warnings
from collections.abc import Callable, MutableSequence

from .. import _ext
from ._bind import function
from ._hints import Any
from ._pickle import reduce_object

_identity = function(":identity")
_hash = function(":hash")


class GoObject(_ext.Handle):
    """A Go value. Unless their class says otherwise, objects are equal if they stand for the same one."""

    __slots__ = ("__weakref__",)

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError(f"{type(self).__name__} has no constructor: a Go function returns one")

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return self is other or bool(_identity(self) == _identity(other))

    def __hash__(self) -> int:
        return hash(_hash(self))

    def __repr__(self) -> str:
        return _with_fields(self, 2)

    def __reduce_ex__(self, protocol: Any, /) -> Any:
        if hasattr(self, "_implements"):
            return _made_in_python, (type(self),), self.__getstate__()
        if not hasattr(self, "_save"):
            raise TypeError(
                f"cannot copy or pickle {type(self).__name__}: it is a Go object, which lives in this "
                "process; create it in the worker that uses it, or with runtime.PerProcess(make, *args)"
            )
        return reduce_object(self)


def equality(in_go: Callable[[Any, Any], bool]) -> Callable[[Any, object], Any]:
    """Return the __eq__ of a class whose instances Go compares."""

    def __eq__(self: Any, other: object) -> Any:
        if type(other) is not type(self):
            return NotImplemented
        return self is other or in_go(self, other)

    return __eq__


def hashing(in_go: Callable[[Any], int]) -> Callable[[Any], int]:
    def __hash__(self: Any) -> int:
        return in_go(self)

    return __hash__


def _made_in_python(cls: Any) -> Any:
    return cls.__new__(cls)


def _shown(value: Any, depth: int) -> str:
    """Return a short repr. Objects may point at each other, so only the nearest show their fields."""
    if isinstance(value, MutableSequence) and value and not hasattr(value, "_over"):
        items = [_shown(item, depth) for item in value[:6]]
        if len(value) > 6:
            items.append("...")
        return f"[{', '.join(items)}]"
    if getattr(type(value), "__repr__", None) is not GoObject.__repr__:
        import reprlib

        value = value._plain() if isinstance(value, GoObject) and hasattr(value, "_plain") else value
        return reprlib.repr(value) if isinstance(value, dict | set) else repr(value)
    return _with_fields(value, depth)


def _with_fields(value: Any, depth: int) -> str:
    if not getattr(value, "_fields", None):
        return object.__repr__(value)
    fields = ", ".join(_field(value, name, depth - 1) for name in value._fields) if depth else "..."
    return f"{type(value).__name__}({fields})"


def _field(instance: GoObject, name: str, depth: int) -> str:
    try:
        return f"{name}={_shown(getattr(instance, name), depth)}"
    except Exception:
        return f"{name}=?"


# Each of these gives a class one of Python's protocols. The class says which of its methods is behind that.


class Sized:
    __slots__ = ()

    def __len__(self: Any) -> Any:
        return getattr(self, self._len_method)()


class Iterable:
    __slots__ = ()

    def __iter__(self: Any) -> Any:
        return iter(getattr(self, self._iter_method)() or ())


class Indexed:
    __slots__ = ()

    def __getitem__(self: Any, index: Any, /) -> Any:
        at, size = getattr(self, self._item_method), len(self)
        if isinstance(index, slice):
            return [at(i) for i in range(size)[index]]
        if not hasattr(type(index), "__index__"):
            kind = type(index).__name__
            raise TypeError(f"{type(self).__name__} indices must be integers or slices, not {kind}")
        position = index.__index__()
        if not -size <= position < size:
            raise IndexError(f"{type(self).__name__} index {position} is out of range for length {size}")
        return at(position % size)


class IterableByIndex:
    __slots__ = ()

    def __iter__(self: Any) -> Any:
        return map(getattr(self, self._item_method), range(len(self)))


class Closing:
    __slots__ = ()

    def __enter__(self) -> Any:
        return self

    def __exit__(self: Any, kind: object, error: object, traceback: object, /) -> None:
        getattr(self, self._close_method)()


PROTOCOLS = Sized, Iterable, Indexed, IterableByIndex, Closing


class GoIterator(GoObject, _ext.Steps):
    """A Go sequence. Its goroutine stops when this is exhausted, closed or dropped."""

    __slots__ = ("_prepared",)
    _prepared: Any  # the future that asyncio's tasks wait on, once there is one

    def __aiter__(self) -> "GoIterator":
        return self

    def __anext__(self) -> Any:
        from ._asyncio import next_of

        return next_of(self)

    async def aclose(self) -> None:
        """Stop the sequence, and wait for its deferred calls off the event loop."""
        from ._asyncio import run

        await run(self.close)


def _plain(name: str) -> str:
    """Return what a method's Go and Python names have in common."""
    return name.replace("_", "").lower()


def is_other_modules(argument: object, where: str, _: str) -> bool:
    """Tell whether a refused argument is an object of another Go runtime."""
    namesakes = (cls for cls in type(argument).__mro__ if repr(cls) == repr(_ext.Handle))
    return next(namesakes, _ext.Handle) is not _ext.Handle


def check_overrides(instance: GoObject, where: str, methods: str) -> None:
    """Refuse an object whose Python class replaces one of an interface's methods, which Go would pass over.

    This is for the interfaces that Python cannot implement. An empty one names no methods, and Go may or may
    not look for one, so there it is a warning.
    """
    wanted = {_plain(name) for name in methods.split()}
    generated = next(
        cls for cls in type(instance).__mro__ if GoObject in cls.__bases__ or _ext.numbers.get(cls, 0) > 0
    )
    for name, method in vars(generated).items():
        if name.startswith("_") or not callable(method) or (wanted and _plain(name) not in wanted):
            continue
        if getattr(type(instance), name) is not method or name in getattr(instance, "__dict__", ()):
            problem = (
                f"{where}: {type(instance).__name__} overrides {generated.__name__}.{name}(), "
                "but Go would call its own method; pass a callable to a func parameter instead"
            )
            if wanted:
                raise TypeError(problem)
            warnings.warn(problem, RuntimeWarning, stacklevel=2)
