"""Arrow arrays over the memory of Tensors."""

import sys
from collections.abc import Sequence
from itertools import pairwise

from ... import _ext
from .._exchange._arrow_names import ARRAY, SCHEMA, STREAM
from .._hints import Any

# The format strings of Arrow's C data interface.
FORMATS = {"bool": "b", "float16": "e", "float32": "f", "float64": "g"}
FORMATS |= {"int8": "c", "int16": "s", "int32": "i", "int64": "l"}
FORMATS |= {"uint8": "C", "uint16": "S", "uint32": "I", "uint64": "L"}
BOOL = FORMATS["bool"]
NULL = "n"
STRUCT = "+s"
LARGE_STRING = "U"
LARGE_BYTES = "Z"
STRINGS = "u", LARGE_STRING
BYTES = "z", LARGE_BYTES
LISTS = "+l", "+L"
TIMESTAMP = "ts"  # which goes on with a unit, a colon and a zone
DURATION = "tD"  # which goes on with a unit


class ArrowData:
    """One array. Its first buffer has a bit for each row that is not null, or is None."""

    def __init__(
        self,
        format: str,
        length: int,
        buffers: Sequence[Any],
        *,
        name: str = "",
        null_count: int = 0,
        children: Sequence["ArrowData"] = (),
        is_nullable: bool = False,
    ) -> None:
        self.format = format
        self.length = length
        self.buffers = buffers
        self.name = name
        self.null_count = null_count
        self.children = children
        self.is_nullable = is_nullable  # the types allow for nulls, whether or not it has any

    @classmethod
    def from_go(cls, fields: dict[str, Any], may_have_nulls: bool) -> "ArrowData":
        """Return the array that pycolumn/give.go has described.

        may_have_nulls says that a row may be a null whatever its Go type is, as when its struct is one.
        """
        is_nullable = may_have_nulls or fields["is_nullable"]
        children = [cls.from_go(child, is_nullable) for child in fields["children"]]
        return cls(**{**fields, "is_nullable": is_nullable, "children": children})

    @property
    def zone(self) -> str:
        return self.format.partition(":")[2]

    def named(self, name: str) -> "ArrowData":
        """Return the same array as a field of a table."""
        return ArrowData(**{**vars(self), "name": name})

    def capsules(self) -> tuple[Any, Any]:
        """Export the schema and the array."""
        schema, array = _ext.arrow_capsule(SCHEMA), _ext.arrow_capsule(ARRAY)
        buffers = tuple(None if b is None else b.__dlpack__(max_version=(1, 0)) for b in self.buffers)
        children = tuple(child.capsules() for child in self.children)
        _ext.arrow_fill(
            schema, array, self.format, self.name, self.length, self.null_count, buffers, children
        )
        return schema, array

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        if requested_schema is None or "pyarrow" not in sys.modules:
            return self.capsules()
        # The protocol leaves a cast to the consumer, but pyarrow.array() fails at it.
        return sys.modules["pyarrow"].array(self).__arrow_c_array__(requested_schema)

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        stream = _ext.arrow_capsule(STREAM)
        _ext.arrow_fill_stream(stream, *self.capsules())
        return stream

    def tolist(self, start: int, stop: int) -> list[Any]:
        """Return some rows as Python's values. A struct is a dict, and a null is None."""
        values = self._values(start, stop)
        if self.null_count:
            validity = _bits(self.buffers[0], start, stop)
            return [value if is_valid else None for value, is_valid in zip(values, validity, strict=True)]
        return values

    def _values(self, start: int, stop: int) -> list[Any]:
        if self.format == STRUCT:
            names = [child.name for child in self.children]
            rows = zip(*(child.tolist(start, stop) for child in self.children), strict=True)
            return [dict(zip(names, row, strict=True)) for row in rows]
        if self.format == BOOL:
            return _bits(self.buffers[1], start, stop)
        if self.format in STRINGS + BYTES + LISTS:
            return self._spans(start, stop)
        numbers: list[Any] = self.buffers[1][start:stop].tolist()
        if not self.format.startswith((TIMESTAMP, DURATION)):
            return numbers
        from .._times import SECOND, duration, time_of

        if self.format.startswith(DURATION):
            return list(map(duration, numbers))
        return [time_of(number // SECOND, number % SECOND, 0, "UTC", "") for number in numbers]

    def _spans(self, start: int, stop: int) -> list[Any]:
        """Return rows that each have a range of bytes or of items."""
        offsets = self.buffers[1][start : stop + 1].tolist()
        first, last = offsets[0], offsets[-1]
        items: Any = (
            self.children[0].tolist(first, last) if self.children else self.buffers[2][first:last].tobytes()
        )
        spans = [items[begin - first : end - first] for begin, end in pairwise(offsets)]
        return list(map(bytes.decode, spans)) if self.format in STRINGS else spans


def _bits(buffer: Any, start: int, stop: int) -> list[bool]:
    packed = buffer[start // 8 : (stop + 7) // 8].tobytes()
    first = start % 8
    return [packed[i >> 3] >> (i & 7) & 1 == 1 for i in range(first, first + stop - start)]
