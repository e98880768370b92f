"""A binary file as Go's io package expects one. pycall/file.go calls these methods, from any thread."""

import io
import threading

from ._errors import argument_in
from ._hints import Any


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
    from ._classes import has_own

    return File(value, value is not given) if all(has_own(value, name) for name in needs) else None


class File:
    def __init__(self, file: Any, is_ours: bool) -> None:
        self.file, self.is_ours = file, is_ours
        self.lock = threading.RLock()  # of the position
        # Go expects what has arrived, where read() would wait for more.
        self.read_some = file.read1 if type(file) is io.BufferedReader else getattr(file, "read", None)

    def rewinds(self) -> int:
        """Return 2 if nobody else sees the position, 1 if going back is cheap, and otherwise 0."""
        raw = self.file.raw if type(self.file) in (io.BufferedReader, io.BufferedRandom) else self.file
        return self.is_ours + (type(raw) in (io.BytesIO, io.FileIO) and not raw.closed and raw.seekable())

    def read(self, size: int) -> bytes:
        with self.lock:
            data = (self.read_some or self.file.read)(size)
        if data is None:
            raise BlockingIOError("the file does not block, and has no data")
        if isinstance(data, str):
            raise TypeError("read() returned str; open the file with 'b'")
        data = data if type(data) is bytes else memoryview(data).tobytes()
        if len(data) > size:
            raise ValueError(f"read({size}) returned {len(data)} bytes")
        return data

    def write(self, data: bytes) -> int:
        rest = data
        while rest:
            written = self.file.write(rest)
            if written == 0 or (written is None and isinstance(self.file, io.RawIOBase)):
                raise BlockingIOError("the file took none of the data")
            rest = rest[written:] if type(written) is int else b""
        # Go may hold the file for a moment after the call, and dropping it would otherwise not flush it.
        if isinstance(self.file, io.BufferedWriter | io.BufferedRandom):
            self.file.flush()
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with self.lock:
            position = self.file.seek(offset, whence)
            return int(self.file.tell() if position is None else position)

    def _at(self, offset: int, whence: int, act: Any) -> Any:
        with self.lock:
            position = self.seek(0, io.SEEK_CUR)
            try:
                return act(self.seek(offset, whence))
            finally:
                self.seek(position)

    def read_at(self, offset: int, size: int) -> Any:
        def read_all(_: int) -> bytes:
            parts, left = [], size
            while left and (part := self.read(left)):
                parts.append(part)
                left -= len(part)
            return b"".join(parts)

        return self._at(offset, io.SEEK_SET, read_all)

    def write_at(self, offset: int, data: bytes) -> Any:
        return self._at(offset, io.SEEK_SET, lambda _: self.write(data))

    def size(self) -> Any:
        return self._at(0, io.SEEK_END, int)

    def flush(self) -> int:
        getattr(self.file, "flush", int)()
        return 0

    def close(self) -> int:
        getattr(self.file, "close", int)()
        return 0
