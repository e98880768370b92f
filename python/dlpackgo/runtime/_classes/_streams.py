"""Gives the class of whatever is an io.Reader or an io.Writer the methods of a binary file."""

import io
from abc import ABCMeta
from collections.abc import Callable, Iterable, Iterator
from weakref import WeakValueDictionary

from .._errors import GoError
from .._hints import Any
from .._numbers import READ_FULLY, READ_LINE, READ_ONCE
from .._objects import Closing, GoObject

Members = dict[str, Any]

# By id. A slot for this would make every Go object slower to drop.
_closed: WeakValueDictionary[int, GoObject] = WeakValueDictionary()


@io.BufferedIOBase.register
class _GoFile(metaclass=ABCMeta):  # noqa: B024
    """Makes those classes pass for buffered files.

    None is registered itself: an interface's counts whatever has its methods among its subclasses.
    """

    @classmethod
    def __subclasshook__(cls, subclass: type) -> bool:
        return issubclass(subclass, GoObject) and hasattr(subclass, "_is_file")


def _named(*functions: Callable[..., Any]) -> Members:
    return {function.__name__: function for function in functions}


def _as_bytes(buffer: Any) -> Any:
    """Return a buffer's memory as bytes. Go's conversion is left to take, or to refuse, anything else."""
    try:
        view = memoryview(buffer)
    except TypeError:
        return buffer
    if view.format == "B" or not view.nbytes:
        return buffer if view.nbytes else bytearray()
    return view.cast("B") if view.c_contiguous else view.tobytes()


def _reading(up_to: Callable[..., bytes], into: Callable[..., int]) -> Members:
    def read(self: Any, size: int | None = -1, /) -> bytes:
        """Return size bytes, or all that are left. Fewer come only at the end."""
        return up_to(self, -1 if size is None else size, READ_FULLY)

    def read1(self: Any, size: int | None = -1, /) -> bytes:
        """Return up to size bytes, without waiting for more than have arrived."""
        return up_to(self, -1 if size is None else size, READ_ONCE)

    def readline(self: Any, size: int | None = -1, /) -> bytes:
        """Return the next line, with its newline."""
        return up_to(self, -1 if size is None else size, READ_LINE)

    def readlines(self: Any, hint: int | None = -1, /) -> list[bytes]:
        """Return the lines that are left, or those that it takes to pass hint bytes."""
        lines = []
        size = 0
        for line in iter(self.readline, b""):
            lines.append(line)
            size += len(line)
            if hint is not None and 0 < hint < size:
                break
        return lines

    def readinto(self: Any, buffer: Any, /) -> int:
        """Fill a buffer, and return how many bytes there were."""
        return into(self, _as_bytes(buffer), READ_FULLY)

    def readinto1(self: Any, buffer: Any, /) -> int:
        """Put what has arrived in a buffer, and return how many bytes that was."""
        return into(self, _as_bytes(buffer), READ_ONCE)

    def __iter__(self: Any) -> Iterator[bytes]:
        return iter(self.readline, b"")

    return _named(read, read1, readline, readlines, readinto, readinto1, __iter__)


def _writing(in_go: Callable[..., int]) -> Members:
    def write(self: Any, data: Any, /) -> int:
        """Write bytes, or the memory of any buffer, and return how many."""
        return in_go(self, data if type(data) is bytes else _as_bytes(data))

    def writelines(self: Any, lines: Iterable[Any], /) -> None:
        """Write each of some lines, which must bring their own newlines."""
        for line in lines:
            self.write(line)

    return _named(write, writelines)


def _seeking(in_go: Callable[..., int]) -> Members:
    def seek(self: Any, offset: int, whence: int = 0, /) -> int:
        """Move to a position, and return it as counted from the start."""
        return in_go(self, offset, whence)

    def tell(self: Any) -> int:
        """Return the position."""
        return in_go(self, 0, io.SEEK_CUR)

    return _named(seek, tell)


def _closing(in_go: Callable[[Any], Any] | None) -> Members:
    def close(self: Any) -> None:
        """Close the file. To do so again is no error."""
        was_closed = is_closed(self)
        _closed[id(self)] = self
        try:
            # Go is asked each time, since it may have reset the object for further use.
            (in_go or type(self).flush)(self)
        except GoError:
            if not was_closed:
                raise

    def is_closed(self: Any) -> bool:
        return id(self) in _closed

    return _named(close, Closing.__enter__, Closing.__exit__) | {
        "closed": property(is_closed, doc="Whether close() was called.")
    }


def make_file(cls: Any, **in_go: Callable[..., Any]) -> None:
    """Add the methods that Go's allow. They go in the class itself, where has_own() takes them for Go's."""
    members: Members = {
        "readable": lambda self: "read" in in_go,
        "writable": lambda self: "write" in in_go,
        "seekable": lambda self: "seek" in in_go,
        "isatty": lambda self: False,
        "flush": lambda self: None,
        "_close_method": "close",
    }
    if "read" in in_go:
        members |= _reading(in_go["read"], in_go["readinto"])
    if "write" in in_go:
        members |= _writing(in_go["write"])
    if "seek" in in_go:
        members |= _seeking(in_go["seek"])
    for name, member in (members | _closing(in_go.get("close"))).items():
        if not hasattr(cls, name):
            setattr(cls, name, member)
    cls._is_file = True
