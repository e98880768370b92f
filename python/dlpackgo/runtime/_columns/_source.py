"""What Go needs of a column, whichever library it is from."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from ... import _ext
from .._exchange._arrow_names import ARRAY, SCHEMA
from .._hints import Any
from ._arrow_data import ArrowData

# A chunk is some rows, for pycolumn/reader.go. It has "objects", which is a list with None for each null.
# Or it has the addresses "schema" and "array", and their "capsules". An array of 0 stands for no rows.
Chunk = dict[str, Any]

# How many rows go into a chunk that has to be made.
OBJECT_ROWS = 1 << 13
NUMBER_ROWS = 1 << 16


class Source(ABC):
    """A column of some library. By default it is read through Arrow's PyCapsule interface."""

    # Whether its library's strings and lists always have 64-bit offsets. If not, a result may be several
    # chunks.
    is_large = True

    def __init__(self, value: Any) -> None:
        self.value = value

    @property
    def shape(self) -> tuple[int, ...] | None:
        """None if only reading it tells."""
        return (len(self.value),) if hasattr(self.value, "__len__") else None

    @property
    def may_have_nulls(self) -> bool:
        """Whether its type allows for them. The data has no say in the type of a result."""
        return True

    def chunks(self, keeps_nan: bool) -> Iterator[Chunk]:
        """Yield at least one. With keeps_nan, a NaN is no null even if the library has it as one."""
        return arrow_chunks(self.value)

    def type_name(self) -> str:
        kind = self.value.dtype if hasattr(self.value, "dtype") else getattr(self.value, "type", None)
        return type(self.value).__name__ + ("" if kind is None else f" of {kind}")

    def cast_to(self, want: str) -> str:
        """Return the method call that makes it a column of what Go wants, or "" if none is known."""
        return ""

    @abstractmethod
    def result(self, chunks: Sequence[ArrowData]) -> Any:
        """Return one of Go's results as the same kind of column."""


def chunk_of(schema: object, array: object | None) -> Chunk:
    """Return the chunk for the capsules of those structs."""
    return {
        "schema": _ext.arrow_address(schema, SCHEMA, True),
        "array": 0 if array is None else _ext.arrow_address(array, ARRAY, True),
        "capsules": (schema, array),
    }


def arrow_chunks(value: Any) -> Iterator[Chunk]:
    if hasattr(value, "__arrow_c_array__"):
        yield chunk_of(*value.__arrow_c_array__())
        return
    stream, schema = value.__arrow_c_stream__(), _ext.arrow_capsule(SCHEMA)
    _ext.arrow_read(stream, schema)
    yield chunk_of(schema, None)  # so that the type is checked even if there are no rows
    while _ext.arrow_read(stream, array := _ext.arrow_capsule(ARRAY)):
        yield chunk_of(schema, array)


def slices(length: int, rows: int) -> Iterator[slice]:
    """Yield at least one, so that an empty column has a chunk too."""
    return (slice(start, min(start + rows, length)) for start in range(0, max(length, 1), rows))


class PyArrowSource(Source):
    is_large = False

    def cast_to(self, want: str) -> str:
        names = {"str": "string", "bytes": "binary", "datetime": "timestamp[us]", "timedelta": "duration[us]"}
        return f"cast({names.get(want, want)!r})"

    def result(self, chunks: Sequence[ArrowData]) -> Any:
        pyarrow = sys.modules["pyarrow"]
        if isinstance(self.value, pyarrow.Array) and len(chunks) == 1:
            return pyarrow.array(chunks[0])
        return chunked_array(chunks)


def chunked_array(chunks: Sequence[ArrowData]) -> Any:
    pyarrow = sys.modules["pyarrow"]
    return pyarrow.chunked_array([pyarrow.array(chunk) for chunk in chunks])


class PolarsSource(Source):
    def chunks(self, keeps_nan: bool) -> Iterator[Chunk]:
        if self.value.dtype != sys.modules["polars"].Object:
            return arrow_chunks(self.value)
        # Arrow would get the addresses of the objects, as bytes.
        return ({"objects": self.value[rows].to_list()} for rows in slices(len(self.value), OBJECT_ROWS))

    def cast_to(self, want: str) -> str:
        names = {"str": "String", "bytes": "Binary", "bool": "Boolean", "timedelta": "Duration"}
        return f"cast(pl.{names.get(want, want.capitalize().replace('Uint', 'UInt'))})"

    def result(self, chunks: Sequence[ArrowData]) -> Any:
        return sys.modules["polars"].Series(chunks[0]).alias(self.value.name)
