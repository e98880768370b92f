"""The bases of the classes of Go's named slices, arrays and maps that have methods, which are views."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ... import _ext
from .._bind import function
from .._hints import Any
from .._objects import GoObject
from .._pickle import VALUE_VERSION
from .._records import RecordArray, array_of, without_items
from . import _registry
from ._values import _restore_value
from ._views import SequenceView, View

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    _T = TypeVar("_T")

_array = function(":array")


class Named(View):
    """A view that has a Go type of its own."""

    __slots__ = ()
    _base: Any  # the plain type
    _make: Any  # gives a view of a copy

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        _registry.note_subclass(cls)

    def __init__(self, value: Any = None) -> None:
        self._fill(value)

    def _fill(self, value: Any) -> None:
        if value is None and self._base is not _ext.Tensor:
            value = self._base()
        self._swap(type(self)._make(list(value) if isinstance(value, Iterator) else value))

    def _stored(self, protocol: Any) -> tuple[Any, Any]:
        """Return a function and the arguments that make its plain value."""
        return View.__reduce_ex__(self, protocol)  # type: ignore[no-any-return]

    def __reduce_ex__(self, protocol: Any, /) -> Any:
        return _restore_value, (VALUE_VERSION, type(self), *self._stored(protocol)), self.__getstate__()


class Rows(Named, SequenceView["_T"]):
    """One that can be made from an array, or from a list of them. It then lies over the caller's memory."""

    __slots__ = ("_over",)
    _over: Any  # a Tensor, a RecordArray or a list. It is not set if Go holds the items
    _check: Any  # refuses what _make would
    _is_slice = False
    _has_fields = False

    def __init__(self, value: Any = None) -> None:
        over = None if isinstance(value, GoObject | None) else self._under(value)
        if over is None:
            super().__init__(value)
            return
        is_sliced = self._is_slice and not isinstance(over, list)
        type(self)._check(without_items(over) if is_sliced else over)
        self._swap(GoObject.__new__(GoObject))
        self._over = over

    def _under(self, value: Any) -> Any:
        """Return what it is to lie over, or None."""
        if not isinstance(value, list | tuple):
            return array_of(value, self._has_fields)
        first = value
        while isinstance(first, list | tuple) and first:
            first = first[0]
        is_callers = hasattr(first, "_over" if isinstance(first, GoObject) else "__dlpack__")
        return list(value) if is_callers and self._is_slice else None

    def _fill(self, value: Any) -> None:
        super()._fill(value)
        if hasattr(self, "_over"):
            del self._over

    def __getstate__(self) -> Any:
        """Return what a subclass has added. What it lies over is stored as its items."""
        state = super().__getstate__()
        if not isinstance(state, tuple):
            return state
        slots = {name: value for name, value in state[1].items() if name != "_over"}
        return (state[0], slots) if slots else state[0]

    def _plain(self) -> Any:
        if not hasattr(self, "_over"):
            return super()._plain()
        if isinstance(self._over, list):
            return self._over.copy()
        return (self._over.numpy() if isinstance(self._over, RecordArray) else self._over).tolist()

    def __len__(self) -> int:
        return len(self._over) if hasattr(self, "_over") else super().__len__()

    def _at(self, key: Any) -> Any:
        return self._over[key] if hasattr(self, "_over") else super()._at(key)

    if not TYPE_CHECKING:
        __getitem__ = _at

    def _runs(self, at: int, step: int) -> Iterator[Iterable[Any]]:
        if not hasattr(self, "_over"):
            yield from super()._runs(at, step)
            return
        while 0 <= at < len(self._over):
            yield (self._over[at],)
            at += step

    def _put(self, index: int, value: Any) -> None:
        if not hasattr(self, "_over"):
            return super()._put(index, value)
        at = range(len(self))[index]
        self._splice(at, at + 1, 1, [value])

    def _take(self, index: int) -> Any:
        if not hasattr(self, "_over"):
            return super()._take(index)
        if not isinstance(self._over, list):
            raise self._cannot_resize()
        return self._over.pop(index)

    def _splice(self, start: int, stop: int, step: int, items: list[Any]) -> None:
        if not hasattr(self, "_over"):
            super()._splice(start, stop, step, items)
        elif isinstance(self._over, list):
            type(self)._check(items)
            self._over[start:stop:step] = items
        elif len(range(len(self))[start:stop:step]) != len(items):
            raise self._cannot_resize()
        elif items:
            self._over.numpy()[start:stop:step] = self._as_rows(items)

    def _as_rows(self, items: list[Any]) -> Any:
        """Return what NumPy is to store for some items."""
        return items

    def _rearrange(self, length: int, indexes: list[int]) -> None:
        if not hasattr(self, "_over"):
            super()._rearrange(length, indexes)
        elif isinstance(self._over, list):
            self._over[:] = [self._over[index] for index in indexes]
        elif len(indexes) < length:
            raise self._cannot_resize()
        else:
            array = self._over.numpy()
            array[:] = array[indexes]

    def _cannot_resize(self) -> ValueError:
        return ValueError(
            f"this {type(self).__name__} lies over an array, which cannot be resized; make it from a list"
        )


class _OfArray:
    """An attribute that a view of numbers has from its array."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, view: Any, owner: type | None = None) -> Any:
        return self if view is None else getattr(view._array(), self.name)


class Numbers(Rows["_T"]):
    """One that holds only numbers. It is also an array, with the attributes of a Tensor."""

    __slots__ = ()

    __array__ = _OfArray()
    __arrow_c_array__ = _OfArray()
    __dlpack__ = _OfArray()
    __dlpack_device__ = _OfArray()
    __numpy_dtype__ = _OfArray()
    data_ptr = _OfArray()
    device = _OfArray()
    dtype = _OfArray()
    equal = _OfArray()
    is_contiguous = _OfArray()
    item = _OfArray()
    jax = _OfArray()
    nbytes = _OfArray()
    ndim = _OfArray()
    numpy = _OfArray()
    readonly = _OfArray()
    shape = _OfArray()
    size = _OfArray()
    strides = _OfArray()
    to_numpy = _OfArray()
    tobytes = _OfArray()
    tolist = _OfArray()
    torch = _OfArray()

    def _under(self, value: Any) -> Any:
        return None if isinstance(value, list | tuple) else super()._under(value)

    def _array(self) -> Any:
        return self._over if hasattr(self, "_over") else _array(self)

    def _argument(self) -> Any:
        array = self._array()
        return array if isinstance(array, _ext.Tensor) else self._plain()

    def _as_rows(self, items: list[Any]) -> Any:
        return type(self)._make(items).numpy() if self._is_slice else items

    def _stored(self, protocol: Any) -> tuple[Any, Any]:
        array = self._array()
        if isinstance(array, RecordArray):
            return RecordArray, (array._fields_of(),)
        return array.__reduce_ex__(protocol)  # type: ignore[no-any-return]

    def __buffer__(self, flags: int, /) -> memoryview:
        return memoryview(self._array())
