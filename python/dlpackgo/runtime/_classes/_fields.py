"""Keeps an ndarray that lies over a field from changing when Python assigns to that field.

Go's own objects move to a copy then, as handles/move.go describes. An array moves by being unpickled
in place.
"""

import _thread
import os
import weakref

from ... import _ext
from .._hints import Any

PAGE = 512
MOST_RECENT = 64

_lock = _thread.RLock()  # a collection may drop an array at any time
_by_page: dict[int, dict[int, "_InPlace"]] = {}
_recent: list[weakref.ref[Any]] = []  # most are dropped before it is worth finding their addresses

if hasattr(os, "register_at_fork"):  # or a child could inherit the lock from a thread that it has not got
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


class _InPlace(weakref.ref[Any]):
    __slots__ = ("address",)
    address: int


def _forget(entry: _InPlace) -> None:
    with _lock:
        page = _by_page.get(entry.address // PAGE, {})
        if page.pop(id(entry), None) is not None and not page:
            del _by_page[entry.address // PAGE]


def in_place(array: Any) -> Any:
    """Note an array over a fixed array of Go's, and return it."""
    _recent.append(weakref.ref(array))
    if len(_recent) > MOST_RECENT:
        _file_recent()
    return array


def _file_recent() -> None:
    with _lock:
        while _recent:
            array: Any = _recent.pop()()
            if hasattr(array, "__array_finalize__"):  # it is alive, and of a dtype that NumPy has
                entry = _InPlace(array, _forget)
                entry.address = _ext.from_dlpack(array).data_ptr
                _by_page.setdefault(entry.address // PAGE, {})[id(entry)] = entry


def detach_arrays(_: object, where: str, span: dict[str, int]) -> None:
    """Give the arrays that start in a range of addresses memory of their own."""
    low = span["low"]
    high = span["high"]
    _file_recent()
    with _lock:
        wanted = range(low // PAGE, high // PAGE + 1)
        pages = [page for page in list(_by_page) if page in wanted] if len(_by_page) < len(wanted) else wanted
        entries = [entry for page in pages for entry in list(_by_page.get(page, {}).values())]
    for entry in entries:
        array = entry()
        if array is not None and low <= entry.address < high:
            _forget(entry)
            _detach(array, bool(span["stay_writable"]))


def _detach(array: Any, stays_writable: bool) -> None:
    # Its own views still lie over Go's memory, and count on it to keep that alive.
    weakref.finalize(array, id, array.base).atexit = False
    is_writable = stays_writable and array.flags.writeable
    array.__setstate__(array.__reduce__()[2])
    array.flags.writeable = is_writable
