"""The bases of the classes of Go's named slices, arrays and maps that have methods, which are views."""

import operator
from collections.abc import Callable, Iterator

from .. import _ext
from . import _classes, _once
from ._bind import function
from ._hints import Any, Item
from ._objects import GoObject
from ._pickle import VALUE_VERSION
from ._records import RecordArray, array_of, without_items
from ._views import SequenceView, View

TYPE_CHECKING = False
_array = function(":array")


class Named(View):
    """A view that has a Go type of its own."""

    __slots__ = ()
    _base: Any  # the plain type
    _make: Any  # gives a view of a copy

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        _classes.note_subclass(cls)

    def __init__(self, value: Any = ...) -> None:
        self._fill(None if value is ... else value)

    def _fill(self, value: Any) -> None:
        if value is None and self._base is not _ext.Tensor:
            value = self._base()
        self._swap(type(self)._make(list(value) if isinstance(value, Iterator) else value))

    def _stored(self, protocol: Any) -> tuple[Any, Any]:
        """Return a function and the arguments that make its plain value."""
        return View.__reduce_ex__(self, protocol)  # type: ignore[no-any-return]

    def __reduce_ex__(self, protocol: Any, /) -> Any:
        from . import _restore_value

        return _restore_value, (VALUE_VERSION, type(self), *self._stored(protocol)), self.__getstate__()


class Rows(Named, SequenceView[Item]):
    """One that can be made from an array. It then lies over that, and cannot be resized."""

    __slots__ = ("_over",)
    _over: Any  # a Tensor or a RecordArray. It is not set if Go holds the items
    _check: Any  # refuses what _make would
    _is_slice = _has_fields = False

    def __init__(self, value: Any = ...) -> None:
        over = (
            None
            if isinstance(value, list | tuple | GoObject | None) or value is ...
            else array_of(value, self._has_fields)
        )
        if over is None:
            super().__init__(value)
            return
        type(self)._check(without_items(over) if self._is_slice else over)
        self._swap(GoObject.__new__(GoObject))
        self._over = over

    def _fill(self, value: Any) -> None:
        super()._fill(value)
        if hasattr(self, "_over"):
            del self._over

    def __getstate__(self) -> Any:
        """Return what a subclass has added. The array is stored as its items."""
        state = super().__getstate__()
        if not isinstance(state, tuple):
            return state
        slots = {name: value for name, value in state[1].items() if name != "_over"}
        return (state[0], slots) if slots else state[0]

    def _plain(self) -> Any:
        if not hasattr(self, "_over"):
            return super()._plain()
        return (self._over.numpy() if isinstance(self._over, RecordArray) else self._over).tolist()

    def __len__(self) -> int:
        return len(self._over) if hasattr(self, "_over") else super().__len__()

    def _at(self, key: Any) -> Any:
        return self._over[key] if hasattr(self, "_over") else super()._at(key)

    if not TYPE_CHECKING:
        __getitem__ = _at

    def __iter__(self) -> Iterator[Item]:
        return map(self._over.__getitem__, range(len(self))) if hasattr(self, "_over") else super().__iter__()

    def __reversed__(self) -> Iterator[Item]:
        return map(self.__getitem__, reversed(range(len(self))))

    def __setitem__(self, key: Any, value: Any) -> None:
        if hasattr(self, "_over") and not isinstance(key, slice):
            at = range(len(self))[operator.index(key)]
            self._splice(at, at + 1, 1, [value])
        else:
            super().__setitem__(key, value)

    def __delitem__(self, key: Any) -> None:
        if hasattr(self, "_over"):
            raise self._cannot_resize()
        super().__delitem__(key)

    def pop(self, index: int = -1) -> Item:
        if hasattr(self, "_over"):
            raise self._cannot_resize()
        return super().pop(index)

    def _splice(self, start: int, stop: int, step: int, items: list[Any]) -> None:
        if not hasattr(self, "_over"):
            return super()._splice(start, stop, step, items)
        array = self._over.numpy()
        if len(range(len(self))[start:stop:step]) != len(items):
            raise self._cannot_resize()
        if items:
            array[start:stop:step] = self._as_rows(items)

    def _as_rows(self, items: list[Any]) -> Any:
        """Return what NumPy is to store for some items."""
        return items

    def _rearrange(self, length: int, indexes: list[int]) -> None:
        if not hasattr(self, "_over"):
            return super()._rearrange(length, indexes)
        array = self._over.numpy()
        array[:] = array[indexes]

    def _cannot_resize(self) -> ValueError:
        return ValueError(
            f"this {type(self).__name__} lies over an array, which cannot be resized; make it from a list"
        )


class Numbers(Rows[Item]):
    """One that holds only numbers. It is also an array, with the attributes of a Tensor."""

    __slots__ = ()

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

    if TYPE_CHECKING:  # those of the attributes below that most programs use

        @property
        def __array__(self) -> Callable[..., Any]: ...
        @property
        def __dlpack__(self) -> Callable[..., Any]: ...
        @property
        def shape(self) -> tuple[int, ...]: ...
        @property
        def numpy(self) -> Callable[[], _ext.NDArray[Any]]: ...
        @property
        def torch(self) -> Callable[[], Any]: ...
        @property
        def jax(self) -> Callable[[], Any]: ...
        @property
        def tolist(self) -> Callable[[], Any]: ...

    def __buffer__(self, flags: int, /) -> memoryview:
        return memoryview(self._array())


_OF_ARRAYS = """__array__ __arrow_c_array__ __dlpack__ __dlpack_device__ __numpy_dtype__ data_ptr device
    dtype equal is_contiguous item jax nbytes ndim numpy readonly shape size strides to_numpy tobytes tolist
    torch"""


def _of_array(name: str) -> property:
    return property(lambda self: getattr(self._array(), name), doc=getattr(_ext.Tensor, name).__doc__)


for _name in _OF_ARRAYS.split():
    setattr(Numbers, _name, _of_array(_name))

_once.keep(globals())
