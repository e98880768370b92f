"""Live views of the slices, maps and sets that Go holds. Every read and write goes to Go's own container."""

from __future__ import annotations

import operator
import sys
from collections.abc import (
    Callable,
    ItemsView,
    Iterable,
    Iterator,
    Mapping,
    MutableMapping,
    MutableSequence,
    MutableSet,
    Set,
    ValuesView,
)
from itertools import chain, islice

from ... import _ext
from .._bind import function
from .._hints import Any
from .._objects import GoObject

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar, overload

    _K = TypeVar("_K")
    _T = TypeVar("_T")

_length = function(":length")
_item = function(":item")
_slice = function(":slice")
_pop = function(":pop")
_set_item = function(":set item")
_set_slice = function(":set slice")
_select = function(":select")
_contains = function(":contains")
_look_up = function(":look up")
_keys = function(":keys")
_entries = function(":entries")
_store = function(":store")
_clear = function(":clear")
_remove = function(":remove")
_remove_any = function(":remove any")

END = sys.maxsize
READ_AHEAD = 128  # items, which then stay in the processor's cache until they are used
_NO_DEFAULT: Any = object()


class View(GoObject):
    """A container of Go's. It prints, compares, copies and pickles as the plain one does."""

    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]

    def _plain(self) -> Any:
        """Return a list, a dict or a set of the same items."""
        raise NotImplementedError

    def __len__(self) -> int:
        return _length(self)  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return repr(self._plain())

    def __reduce_ex__(self, protocol: Any, /) -> Any:
        plain = self._plain()
        return type(plain), (plain,)

    def __eq__(self, other: object) -> Any:
        return self._plain() == _plain_of(other)

    def __lt__(self, other: Any) -> Any:
        return self._plain() < _plain_of(other)

    def __le__(self, other: Any) -> Any:
        return self._plain() <= _plain_of(other)

    def __gt__(self, other: Any) -> Any:
        return self._plain() > _plain_of(other)

    def __ge__(self, other: Any) -> Any:
        return self._plain() >= _plain_of(other)


def _plain_of(value: Any) -> Any:
    return value._plain() if isinstance(value, View) else value


def as_plain(view: Any, where: str, _: str) -> Any:
    """Return what a view is to a parameter of another Go type."""
    return view._argument() if hasattr(view, "_argument") else view._plain()


def _bounds(key: slice) -> tuple[int, int, int]:
    """Return those of a slice as integers that Go can hold, without knowing the length."""
    step = 1 if key.step is None else _clamped(key.step)
    if step == 0:
        raise ValueError("slice step cannot be zero")
    first, last = (0, END) if step > 0 else (END, -END)
    start = first if key.start is None else _clamped(key.start)
    return start, last if key.stop is None else _clamped(key.stop), step


def _clamped(index: Any) -> int:
    return max(min(operator.index(index), END), -END)


class SequenceView(View, MutableSequence["_T"]):
    """A slice or an array that Go holds. It works as a list does."""

    __slots__ = ()

    # A named slice of numbers may have Go's own methods under list's names. So none of these calls another
    # by its name.

    def _plain(self) -> Any:
        return _slice(self, 0, END, 1)

    def _put(self, index: int, value: Any) -> None:
        _set_item(self, index, [value])

    def _take(self, index: int) -> Any:
        return _pop(self, index)

    def _splice(self, start: int, stop: int, step: int, items: list[Any]) -> None:
        _set_slice(self, start, stop, step, items)

    def _rearrange(self, length: int, indexes: list[int]) -> None:
        _select(self, length, indexes)

    def _at(self, key: Any) -> Any:
        if type(key) is int and -END <= key <= END:
            return _item(self, key)
        return _slice(self, *_bounds(key)) if isinstance(key, slice) else _item(self, _clamped(key))

    if TYPE_CHECKING:

        @overload
        def __getitem__(self, key: int) -> _T: ...
        @overload
        def __getitem__(self, key: slice) -> list[_T]: ...
        def __getitem__(self, key: Any) -> Any: ...
    else:
        __getitem__ = _at

    def __setitem__(self, key: Any, value: Any) -> None:
        if isinstance(key, slice):
            self._splice(*_bounds(key), list(value))
        else:
            self._put(_clamped(key), value)

    def __delitem__(self, key: Any) -> None:
        if not isinstance(key, slice):
            self._take(_clamped(key))
        elif key.step in (None, 1):
            self._splice(*_bounds(key), [])
        else:
            indexes = list(range(len(self)))
            length = len(indexes)
            del indexes[key]
            self._rearrange(length, indexes)

    def __iter__(self) -> Iterator[_T]:
        return chain.from_iterable(self._runs(0, 1))

    def __reversed__(self) -> Iterator[_T]:
        return chain.from_iterable(self._runs(len(self) - 1, -1))

    def _runs(self, at: int, step: int) -> Iterator[Iterable[Any]]:
        """Yield the items from an index on. It reads ahead for as long as the loop changes nothing."""
        ahead = READ_AHEAD
        while at >= 0:
            stop = at + ahead * step
            items = _slice(self, at, stop if stop >= 0 else -END, step)
            run = _ext.Run(items)
            yield run
            if not items or (len(items) < ahead and run.is_current):
                return
            at += run.taken * step
            ahead = min(4 * ahead, READ_AHEAD) if run.is_current else 1

    def __contains__(self, value: object) -> bool:
        return any(item is value or item == value for item in self)

    def __add__(self, other: Iterable[_T]) -> list[_T]:
        return self._plain() + _plain_of(other)  # type: ignore[no-any-return]

    def __radd__(self, other: Iterable[_T]) -> list[_T]:
        return other + self._plain()  # type: ignore[no-any-return]

    def __mul__(self, times: int) -> list[_T]:
        return self._plain() * times  # type: ignore[no-any-return]

    __rmul__ = __mul__

    def __iadd__(self, values: Iterable[_T]) -> Any:  # type: ignore[misc, unused-ignore]
        self._splice(END, END, 1, list(values))
        return self

    def __imul__(self, times: int) -> Any:
        if times < 1:
            self._splice(0, END, 1, [])
        else:
            self._splice(END, END, 1, self._plain() * (times - 1))
        return self

    def append(self, value: _T) -> None:
        self._splice(END, END, 1, [value])

    def extend(self, values: Iterable[_T]) -> None:
        self._splice(END, END, 1, list(values))

    def insert(self, index: int, value: _T) -> None:
        self._splice(_clamped(index), _clamped(index), 1, [value])

    def pop(self, index: int = -1) -> _T:
        return self._take(_clamped(index))  # type: ignore[no-any-return]

    def remove(self, value: _T) -> None:
        del self[SequenceView.index(self, value)]

    def clear(self) -> None:
        self._splice(0, END, 1, [])

    def index(self, value: Any, start: int = 0, stop: int = END) -> int:
        start, stop, _ = slice(start, stop).indices(len(self))
        for at, item in zip(range(start, stop), self[start:stop] if start else self, strict=False):
            if item is value or item == value:
                return at
        raise ValueError(f"{value!r} is not in the sequence")

    def count(self, value: Any) -> int:
        return operator.countOf(iter(self), value)

    def reverse(self) -> None:
        length = len(self)
        self._rearrange(length, list(reversed(range(length))))

    def sort(self, *, key: Callable[[_T], Any] | None = None, reverse: bool = False) -> None:
        keys = self._plain() if key is None else list(map(key, self._plain()))
        self._rearrange(len(keys), sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse))

    def copy(self) -> list[_T]:
        """Return a list of the same items."""
        return self._plain()  # type: ignore[no-any-return]


def _read_at_once(items: list[Any], keys: Iterable[Any], again: Callable[[Any], Any]) -> Iterator[Any]:
    """Return the items for some keys. After a change, again gives each as it is now in a tuple, or None."""
    run = _ext.Run(items)

    def runs() -> Iterator[Iterable[Any]]:
        yield run
        if run.taken < len(items):
            yield from filter(None, map(again, islice(keys, run.taken, None)))

    return chain.from_iterable(runs())


class _Keyed(View):
    """What a map and a set have in common. A loop is over the keys that were there when it began."""

    __slots__ = ()

    def __contains__(self, key: object) -> bool:
        return _contains(self, (key,))  # type: ignore[no-any-return]

    def _over_keys(self, keys: list[Any]) -> Iterator[Any]:
        return _read_at_once(keys, keys, lambda key: (key,) if key in self else None)

    def clear(self) -> None:
        _clear(self)


class MappingView(_Keyed, MutableMapping["_K", "_T"]):
    """A map that Go holds. It works as a dict does, but its keys are sorted."""

    __slots__ = ()

    def _plain(self) -> Any:
        return _entries(self)

    def __iter__(self) -> Iterator[_K]:
        return self._over_keys(_keys(self))

    def __reversed__(self) -> Iterator[_K]:
        return reversed(list(self))

    def __getitem__(self, key: _K) -> _T:
        found = _look_up(self, (key,))
        if found is None:
            raise KeyError(key)
        return found[0]  # type: ignore[no-any-return]

    def __setitem__(self, key: _K, value: _T) -> None:
        _store(self, (key,), (value,))

    def __delitem__(self, key: _K) -> None:
        self.pop(key)

    def __or__(self, other: Mapping[_K, _T]) -> dict[_K, _T]:
        return self._plain() | _plain_of(other)  # type: ignore[no-any-return]

    def __ror__(self, other: Mapping[_K, _T]) -> dict[_K, _T]:
        return other | self._plain()  # type: ignore[no-any-return]

    def __ior__(self, other: Any) -> Any:  # type: ignore[misc]
        self.update(other)
        return self

    if not TYPE_CHECKING:  # a checker is to see the base's overloads

        def pop(self, key: _K, default: Any = _NO_DEFAULT, /) -> Any:
            found = _remove(self, (key,))
            if found is None and default is _NO_DEFAULT:
                raise KeyError(key)
            return default if found is None else found[0]

    def popitem(self) -> tuple[_K, _T]:
        return _remove_any(self)  # type: ignore[no-any-return]

    def setdefault(self, key: _K, default: Any = None) -> _T:
        if key not in self:
            self[key] = default
        return self[key]  # and not default, of which Go has only a copy

    def update(self, other: Any = (), /, **more: Any) -> None:
        entries = dict(_plain_of(other), **more)
        _store(self, list(entries), list(entries.values()))

    def items(self) -> ItemsView[_K, _T]:
        return _Items(self)

    def values(self) -> ValuesView[_T]:
        return _Values(self)

    def copy(self) -> dict[_K, _T]:
        """Return a dict of the same items."""
        return self._plain()  # type: ignore[no-any-return]


class _Items(ItemsView[Any, Any]):
    __slots__ = ()
    _mapping: MappingView[Any, Any]

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        view = self._mapping

        def again(key: Any) -> Any:
            found = _look_up(view, (key,))
            return found and ((key, found[0]),)

        entries = _entries(view)
        return _read_at_once(list(entries.items()), entries, again)


class _Values(ValuesView[Any]):
    __slots__ = ()
    _mapping: MappingView[Any, Any]

    def __iter__(self) -> Iterator[Any]:
        view = self._mapping
        entries = _entries(self._mapping)
        return _read_at_once(list(entries.values()), entries, lambda key: _look_up(view, (key,)))


class SetView(_Keyed, MutableSet["_T"]):
    """A map[K]struct{} that Go holds. It works as a set does."""

    __slots__ = ()

    def _plain(self) -> Any:
        return set_of(_keys(self))

    @classmethod
    def _from_iterable(cls, values: Iterable[Any]) -> Any:
        """Make the results of Set's operators plain."""
        return set(values)

    def __iter__(self) -> Iterator[_T]:
        return self._over_keys(list(self._plain()))

    def __ior__(self, other: Set[Any]) -> Any:  # type: ignore[misc]
        self.update(other)
        return self

    def __iand__(self, other: Set[Any]) -> Any:
        self.intersection_update(other)
        return self

    def __isub__(self, other: Set[Any]) -> Any:
        self.difference_update(other)
        return self

    def __ixor__(self, other: Set[Any]) -> Any:  # type: ignore[misc]
        self.symmetric_difference_update(other)
        return self

    def add(self, value: _T) -> None:
        _store(self, (value,), ())

    def discard(self, value: _T) -> None:
        _remove(self, (value,))

    def pop(self) -> _T:
        return _remove_any(self)[0]  # type: ignore[no-any-return]

    def update(self, *others: Iterable[_T]) -> None:
        _store(self, list(chain(*others)), ())

    def difference_update(self, *others: Iterable[Any]) -> None:
        for value in list(chain(*others)):
            self.discard(value)

    def intersection_update(self, *others: Iterable[Any]) -> None:
        plain = self._plain()
        self.difference_update(plain - plain.intersection(*others))

    def symmetric_difference_update(self, other: Iterable[_T]) -> None:
        values = set(other)
        common = [value for value in values if value in self]
        self.update(values)
        self.difference_update(common)

    def union(self, *others: Iterable[Any]) -> set[Any]:
        return self.copy().union(*others)

    def intersection(self, *others: Iterable[Any]) -> set[_T]:
        return self.copy().intersection(*others)

    def difference(self, *others: Iterable[Any]) -> set[_T]:
        return self.copy().difference(*others)

    def symmetric_difference(self, other: Iterable[_T]) -> set[_T]:
        return self.copy().symmetric_difference(other)

    def issubset(self, other: Iterable[Any]) -> bool:
        return self.copy().issubset(other)

    def issuperset(self, other: Iterable[Any]) -> bool:
        return all(value in self for value in other)

    def copy(self) -> set[_T]:
        """Return a set of the same items."""
        return self._plain()  # type: ignore[no-any-return]


def set_of(keys: list[Any]) -> set[Any]:
    distinct = set(keys)
    if len(distinct) < len(keys):
        raise ValueError("a set has keys that differ in Go but are equal in Python, so some would be lost")
    return distinct
