"""Gets Go objects into worker processes.

The pickle of a PerProcess is a call of ``_restore_per_process(version, key, make, args, kwargs)``, and that
of one of its methods a call of ``_restore_method(version, owner, name)``.
"""

import os
from _thread import RLock
from collections import deque
from collections.abc import Callable
from weakref import WeakValueDictionary

from .._bind import function
from .._errors import check_version
from .._hints import Any

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any as _Anything  # so that it may be passed for what it stands for
else:
    _Anything = object

VERSION = 1

_inherit = function(":inherit")


def inherit(inherited: Any, where: str) -> None:
    """Give an object that came through a fork its value in this process's Go runtime."""
    heir = _inherit(inherited)
    if heir is None:
        raise RuntimeError(
            f"{where}: this {type(inherited).__name__} was inherited through a fork, which only a struct of "
            "plain data survives; create it in the worker process, or with runtime.PerProcess(make, *args)"
        )
    inherited._swap(heir)


class _Making:
    """One process's object, once that has been made."""

    def __init__(self) -> None:
        self.lock = RLock()
        self.made: list[object] = []


def _forwarded(operation: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, /, *args, **kwargs: operation(made_here(self), *args, **kwargs)


class PerProcess(_Anything):  # type: ignore[misc]
    """Stands for ``make(*args, **kwargs)``, which each process calls when it first uses the object."""

    __slots__ = ("__weakref__", "_by_process", "_key", "_recipe")

    def __init__(self, make: Callable[..., Any], /, *args: Any, **kwargs: Any) -> None:
        if not callable(make):
            raise TypeError(f"PerProcess() argument 'make': want a callable, got {type(make).__name__}")
        self._recipe = make, args, kwargs
        self._by_process: dict[int, _Making] = {}
        self._key = os.urandom(16)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # as libraries ask of any object
            raise AttributeError(name)
        made = made_here(self)
        found = getattr(made, name)
        return _Method(self, name, found.__doc__) if getattr(found, "__self__", None) is made else found

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            raise AttributeError(
                f"other processes would not see {name!r}; set it in the function that makes the object"
            )
        object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        make, args, kwargs = self._recipe
        shown = [getattr(make, "__qualname__", repr(make)), *map(repr, args)]
        return f"PerProcess({', '.join(shown + [f'{name}={value!r}' for name, value in kwargs.items()])})"

    def __reduce__(self) -> tuple[Any, ...]:
        _known.setdefault(self._key, self)
        return _restore_per_process, (VERSION, self._key, *self._recipe)

    __bool__ = _forwarded(bool)
    __len__ = _forwarded(len)
    __iter__ = _forwarded(iter)
    __next__ = _forwarded(next)
    __call__ = _forwarded(lambda made, /, *args, **kwargs: made(*args, **kwargs))
    __contains__ = _forwarded(lambda made, item: item in made)
    __getitem__ = _forwarded(lambda made, key: made[key])
    __enter__ = _forwarded(lambda made: made.__enter__())
    __exit__ = _forwarded(lambda made, *raised: made.__exit__(*raised))


class _Method:
    """A method of whichever object a PerProcess stands for when it is called."""

    def __init__(self, owner: PerProcess, name: str, doc: str | None = None) -> None:
        self.__self__ = owner
        self.__name__ = name
        self.__doc__ = doc

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return getattr(made_here(self.__self__), self.__name__)(*args, **kwargs)

    @property
    def __signature__(self) -> Any:
        import inspect  # loaded by now, and slow to import

        return inspect.signature(getattr(made_here(self.__self__), self.__name__))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_method, (VERSION, self.__self__, self.__name__)


def made_here(stand_in: PerProcess) -> Any:
    """Return the object that a PerProcess stands for in this process."""
    making = stand_in._by_process.get(os.getpid())
    if making is None:
        making = stand_in._by_process.setdefault(os.getpid(), _Making())  # another thread may be first
    with making.lock:
        if not making.made:
            make, args, kwargs = stand_in._recipe
            making.made.append(make(*args, **kwargs))
    return making.made[0]


# A worker unpickles one for each task, and then drops it. The latest are kept, so that tasks share an object.
_known: WeakValueDictionary[bytes, PerProcess] = WeakValueDictionary()
_arrived: deque[PerProcess] = deque(maxlen=64)


def _restore_per_process(version: int, *fields: Any) -> PerProcess:
    check_version("PerProcess", version, VERSION)
    key, make, args, kwargs = fields
    restored = PerProcess(make, *args, **kwargs)
    restored._key = key
    known = _known.setdefault(key, restored)
    if known is restored:
        _arrived.append(restored)
    return known


def _restore_method(version: int, *fields: Any) -> _Method:
    check_version("method", version, VERSION)
    return _Method(*fields)
