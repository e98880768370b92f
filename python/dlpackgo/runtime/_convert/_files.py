"""A binary file as Go's io package expects one. pycallback/file.go calls these methods, from any thread."""

import io
import os
import stat
import sys
import threading
from contextlib import nullcontext

from .._errors import argument_in
from .._hints import Any
from .._numbers import REWINDS_CHEAPLY, REWINDS_POORLY, REWINDS_UNSEEN


def adapt(value: Any, where: str, needs: set[str]) -> "File | None":
    """Return the adapter of a file that has the methods needed, or of bytes that are only to be read."""
    if isinstance(value, io.TextIOBase):
        raise TypeError(
            f"{where}: want a binary file, got a text one; "
            f"open it with 'b', or pass {argument_in(where)}.buffer"
        )
    given = value
    if not hasattr(value, "read") and needs & {"read", "seek"} and "write" not in needs:
        try:
            with memoryview(value) as memory:
                if memory.itemsize == 1:
                    value = io.BytesIO(value if type(value) is bytes else memory.tobytes())
        except (TypeError, ValueError):
            pass
    from .._classes._registry import has_own

    # A subclass of one of Go's files may leave some of the methods to Go.
    inherits = any(has_own(value, name) for name in needs) and not hasattr(type(value), "_implements")
    serves = all(has_own(value, name) or (inherits and hasattr(value, name)) for name in needs)
    return File(value, value is not given) if serves else None


_APPENDS = "Go writes at a position, but the file only appends; open it with 'r+b' or 'wb'"
_BUFFERED_READERS = io.BufferedReader, io.BufferedRandom, io.BufferedRWPair
_BUFFERED_WRITERS = io.BufferedWriter, io.BufferedRandom, io.BufferedRWPair


def _has_read1(cls: type) -> bool:
    """Report whether a class has a read1() that gives what its read() would."""
    owner = next((base for base in cls.__mro__ if {"read", "read1"} & vars(base).keys()), None)
    return owner is not None and "read1" in vars(owner) and owner is not io.BufferedIOBase.__base__


def _raw_of(file: Any) -> Any:
    return file.raw if isinstance(file, io.BufferedReader | io.BufferedWriter | io.BufferedRandom) else file


def _is_stream(file: Any) -> bool:
    """Report whether a file is a pipe, a socket or a terminal. On Windows, those claim to be seekable."""
    raw = _raw_of(file)
    if not isinstance(raw, io.FileIO) or raw.closed:
        return False
    return stat.S_IFMT(os.fstat(raw.fileno()).st_mode) in (stat.S_IFIFO, stat.S_IFSOCK) or raw.isatty()


def _appends(file: Any) -> bool:
    raw = _raw_of(file)
    if sys.platform != "win32" and isinstance(raw, io.FileIO):
        import fcntl

        return bool(fcntl.fcntl(raw, fcntl.F_GETFL) & os.O_APPEND)
    return "a" in str(getattr(file, "mode", ""))


class File:
    def __init__(self, file: Any, is_ours: bool) -> None:
        self.file = file
        self.is_ours = is_ours
        self.lock = threading.RLock()  # of the position
        self.is_stream = _is_stream(file)
        self.has_moved = False  # Go has asked for a position
        self.has_sought = False  # and has not read or written since
        # Go expects what has arrived, where read() would wait for more.
        self.reads_some = _has_read1(type(file)) and "read" not in getattr(file, "__dict__", ())

    def rewinds(self) -> int:
        """Say whether Go may read ahead, and give back what it does not use."""
        if self.is_ours:
            return REWINDS_UNSEEN
        raw = self.file.raw if type(self.file) in (io.BufferedReader, io.BufferedRandom) else self.file
        is_plain = type(raw) in (io.BytesIO, io.FileIO) and not raw.closed
        is_cheap = is_plain and not self.is_stream and raw.seekable()
        return REWINDS_CHEAPLY if is_cheap else REWINDS_POORLY

    def read(self, size: int) -> bytes:
        with self.lock:
            self.has_sought = False
            data = self.file.read1(size) if self.reads_some else self.file.read(size)
            # Only read() tells the end from a file that has nothing yet. A terminal ends just once.
            if data == b"" and size and isinstance(self.file, _BUFFERED_READERS) and not self.file.isatty():
                data = self.file.read(1)
        if data is None:
            raise BlockingIOError("the file does not block, and has no data")
        if isinstance(data, str):
            raise TypeError("read() returned str; open the file with 'b'")
        data = data if type(data) is bytes else memoryview(data).tobytes()
        if len(data) > size:
            raise ValueError(f"read({size}) returned {len(data)} bytes")
        return data

    def unread(self, size: int) -> int:
        return self._move(-size, io.SEEK_CUR)

    def write(self, data: bytes) -> int:
        # A socket has no position, and a read that waits must not hold up a write.
        with self.lock if self.has_moved else nullcontext():
            if self.has_sought and _appends(self.file) and self._move(0, io.SEEK_CUR) != self.size():
                raise io.UnsupportedOperation(_APPENDS)
            self.has_sought = False
            self._write_all(data)
        # Go may hold the file for a moment after the call, and dropping it would otherwise not flush it.
        if isinstance(self.file, _BUFFERED_WRITERS):
            self.file.flush()
        return len(data)

    def _write_all(self, data: bytes) -> None:
        done = 0
        room = len(data)
        while done < len(data):
            written = self.file.write(data[done : done + room])
            if written == 0 or (written is None and isinstance(self.file, io.RawIOBase)):
                raise BlockingIOError("the file took none of the data")
            if type(written) is not int:
                written = room
            elif written < 0:
                raise ValueError(f"write() returned {written}")
            done += min(written, room)
            room = 2 * written  # each offer is a copy, so it is kept close to what the file takes

    def seek(self, offset: int, whence: int) -> int:
        position = self._move(offset, whence)
        self.has_sought = self.has_sought or (offset, whence) != (0, io.SEEK_CUR)
        return position

    def _move(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if self.is_stream:
            raise io.UnsupportedOperation("the file is a pipe or a terminal, and cannot seek")
        with self.lock:
            position = self.file.seek(offset, whence)
            self.has_moved = True
            return int(self.file.tell() if position is None else position)

    def _at(self, offset: int, whence: int, act: Any) -> Any:
        with self.lock:
            position = self._move(0, io.SEEK_CUR)
            has_sought = self.has_sought
            try:
                return act(self._move(offset, whence))
            finally:
                self._move(position)
                self.has_sought = has_sought

    def read_at(self, offset: int, size: int) -> Any:
        def read_all(_: int) -> bytes:
            parts = []
            left = size
            while left:
                part = self.read(left)
                if not part:
                    break
                parts.append(part)
                left -= len(part)
            return b"".join(parts)

        return self._at(offset, io.SEEK_SET, read_all)

    def write_at(self, offset: int, data: bytes) -> Any:
        if _appends(self.file):
            raise io.UnsupportedOperation(_APPENDS)
        return self._at(offset, io.SEEK_SET, lambda _: self.write(data))

    def size(self) -> Any:
        return self._at(0, io.SEEK_END, int)

    def flush(self) -> int:
        if hasattr(self.file, "flush"):
            self.file.flush()
        return 0

    def close(self) -> int:
        if hasattr(self.file, "close"):
            self.file.close()
        return 0
