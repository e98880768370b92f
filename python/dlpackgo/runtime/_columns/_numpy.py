"""NumPy's arrays as columns, both ways.

A null is None, NaN or NaT, and is masked where the dtype has no such value.
"""

import sys
from collections.abc import Iterator, Sequence

from ... import _ext
from .._hints import Any
from ._arrow_data import (
    BOOL,
    DURATION,
    FORMATS,
    LARGE_BYTES,
    LARGE_STRING,
    STRINGS,
    STRUCT,
    TIMESTAMP,
    ArrowData,
)
from ._source import NUMBER_ROWS, OBJECT_ROWS, Chunk, Source, chunk_of, slices

_ARROW_UNITS = {"s": "s", "ms": "m", "us": "u", "ns": "n"}
_WHOLE_SECONDS = "W", "D", "h", "m"


class NumPySource(Source):
    """An array of any shape, in row-major order."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.value.shape)

    @property
    def may_have_nulls(self) -> bool:
        dtype = self.value.dtype
        return dtype.kind in "OmM" or hasattr(dtype, "na_object") or hasattr(self.value, "mask")

    def chunks(self, keeps_nan: bool) -> Iterator[Chunk]:
        numpy = sys.modules["numpy"]
        values, mask = numpy.asarray(self.value), getattr(self.value, "mask", None)
        mask = None if mask is None else numpy.broadcast_to(mask, values.shape)
        for rows in slices(values.size, rows_for(values.dtype)):
            yield chunk_from(_flat(values, rows), None if mask is None else _flat(mask, rows), keeps_nan)

    def cast_to(self, want: str) -> str:
        names = {"datetime": "datetime64[us]", "timedelta": "timedelta64[us]"}
        return f"astype({names.get(want, want)!r})"

    def result(self, chunks: Sequence[ArrowData]) -> Any:
        (data,) = chunks
        if data.format in STRINGS and self.value.dtype.kind != "O" and _has_string_dtype():
            return _strings_of(data).reshape(self.shape)
        return to_numpy(data).reshape(self.shape)


class CellSource(NumPySource):
    """A field of a structured array that has an array in each row."""

    def chunks(self, keeps_nan: bool) -> Iterator[Chunk]:
        return ({"objects": self.value[rows].tolist()} for rows in slices(len(self.value), OBJECT_ROWS))


def fields_of(records: Any, prefix: str = "") -> Iterator[tuple[str, Source]]:
    """Yield the fields of a structured array. One inside another has a name such as "at.x"."""
    for name in records.dtype.names:
        field = records[name]
        if field.ndim > 1:
            yield prefix + name, CellSource(field)
        elif field.dtype.names:
            yield from fields_of(field, f"{prefix}{name}.")
        else:
            yield prefix + name, NumPySource(field)


def _flat(array: Any, rows: slice) -> Any:
    """Return some elements in row-major order. It copies no others, as ravel() would."""
    numpy = sys.modules["numpy"]
    if array.ndim == 1 or array.size == 0:
        return array.reshape(-1)[rows]
    return array[numpy.unravel_index(numpy.arange(rows.start, rows.stop), array.shape)]


def rows_for(dtype: Any) -> int:
    return NUMBER_ROWS if dtype.kind in "biufmM" else OBJECT_ROWS


def chunk_from(values: Any, nulls: Any, keeps_nan: bool, zone: str = "") -> Chunk:
    """Return a vector as a chunk. nulls is None, or marks more than those that its values show."""
    numpy = sys.modules["numpy"]
    if values.dtype.kind == "S":
        return _chunk_of_bytes(values, nulls)
    if values.dtype.kind in "UT" and _has_string_dtype():
        return _chunk_of_strings(values, nulls)
    if values.dtype.kind in "mM":
        nulls = numpy.isnat(values) | (False if nulls is None else nulls)
        if numpy.datetime_data(values.dtype)[0] in _WHOLE_SECONDS:
            values = values.astype(f"{values.dtype.kind}8[s]")
    format = format_of(values.dtype, zone)
    if not format:
        return {"objects": _objects_from(values, nulls, keeps_nan)}

    length = len(values)
    values = numpy.require(values, values.dtype.newbyteorder("="), ["C", "A"])
    if format == BOOL:
        values = numpy.packbits(values, bitorder="little")
    return _arrow_chunk(format, length, nulls, values.view("u1"))


def _arrow_chunk(format: str, length: int, nulls: Any, *buffers: Any) -> Chunk:
    numpy = sys.modules["numpy"]
    null_count = 0 if nulls is None else int(numpy.count_nonzero(nulls))
    validity = _ext.from_dlpack(numpy.packbits(~nulls, bitorder="little")) if null_count else None
    data = ArrowData(format, length, [validity, *map(_ext.from_dlpack, buffers)], null_count=null_count)
    return chunk_of(*data.capsules())


def _has_string_dtype() -> bool:
    """Report whether NumPy has that, with the C functions that we know."""
    return bool(sys.modules["numpy"].__version__.startswith("2."))


def _chunk_of_strings(values: Any, nulls: Any) -> Chunk:
    numpy = sys.modules["numpy"]
    if values.dtype.kind == "U":
        values = numpy.require(values, values.dtype.newbyteorder("="), ["A"])
        values = values.astype(numpy.dtypes.StringDType())
    offsets, text, own_nulls = _ext.unpack_strings(values)
    nulls = numpy.frombuffer(own_nulls, bool) | (False if nulls is None else nulls)
    return _arrow_chunk(LARGE_STRING, len(values), nulls, offsets, text)


def _chunk_of_bytes(values: Any, nulls: Any) -> Chunk:
    """Return bytes of one width without the zeros that pad them."""
    numpy = sys.modules["numpy"]
    lengths = numpy.char.str_len(values)
    padded = numpy.ascontiguousarray(values).view("u1").reshape(len(values), values.itemsize)
    text = padded[numpy.arange(values.itemsize) < lengths[:, None]]
    offsets = numpy.concatenate([[0], numpy.cumsum(lengths)], dtype="int64")
    return _arrow_chunk(LARGE_BYTES, len(values), nulls, offsets, text)


def format_of(dtype: Any, zone: str = "") -> str:
    """Return Arrow's format for the same values, or "" if it has none."""
    if dtype.kind not in "mM":
        return FORMATS.get(dtype.name, "")
    unit, step = sys.modules["numpy"].datetime_data(dtype)
    if unit not in _ARROW_UNITS or step != 1:
        return ""
    return f"{TIMESTAMP}{_ARROW_UNITS[unit]}:{zone}" if dtype.kind == "M" else DURATION + _ARROW_UNITS[unit]


def _objects_from(values: Any, nulls: Any, keeps_nan: bool) -> list[Any]:
    numpy = sys.modules["numpy"]
    # A cast would make bare numbers of some times.
    objects = numpy.fromiter(values, object) if values.dtype.kind in "mM" else values.astype(object)
    if values.dtype.kind == "O" and not keeps_nan:
        # Only pandas knows its own nulls, which get into arrays too.
        objects[sys.modules["pandas"].isna(objects) if "pandas" in sys.modules else objects != objects] = None
    if nulls is not None:
        objects[nulls] = None
    cells: list[Any] = objects.tolist()
    return cells


def to_numpy(data: ArrowData) -> Any:
    """Return a result as an array. It is masked if it may have nulls for which its dtype has no value."""
    numpy = sys.modules["numpy"]
    if data.format != STRUCT:
        values = values_of(data)
        is_masked = data.is_nullable and values.dtype.kind in "biu"
        return numpy.ma.MaskedArray(values, nulls_of(data)) if is_masked else values
    fields = {child.name: to_numpy(child) for child in data.children}
    records = numpy.empty(data.length, [(name, field.dtype) for name, field in fields.items()])
    if data.is_nullable or any(hasattr(field, "mask") for field in fields.values()):
        records = numpy.ma.MaskedArray(records)
    for name, field in fields.items():
        records[name] = field
    if data.is_nullable:
        records[nulls_of(data)] = numpy.ma.masked
    return records


def values_of(data: ArrowData) -> Any:
    """Return an array's values, in place if they are numbers or times. Go has put NaN or NaT for a null."""
    if data.format == BOOL:
        return _bools(data.buffers[1], data.length)
    if data.format.startswith(TIMESTAMP):
        return data.buffers[1].numpy().view("datetime64[ns]")
    if data.format.startswith(DURATION):
        return data.buffers[1].numpy().view("timedelta64[ns]")
    return data.buffers[1].numpy() if data.format in FORMATS.values() else objects_of(data)


def _strings_of(data: ArrowData) -> Any:
    numpy = sys.modules["numpy"]
    dtype = numpy.dtypes.StringDType(na_object=None) if data.is_nullable else numpy.dtypes.StringDType()
    strings = numpy.empty(data.length, dtype)
    _, offsets, text = data.buffers
    _ext.pack_strings(strings, offsets, text)
    if data.null_count:
        strings[nulls_of(data)] = None
    return strings


def objects_of(data: ArrowData) -> Any:
    numpy = sys.modules["numpy"]
    objects = numpy.empty(data.length, object)
    for rows in slices(data.length, OBJECT_ROWS):
        objects[rows] = numpy.fromiter(data.tolist(rows.start, rows.stop), object)  # so lists stay whole
    return objects


def nulls_of(data: ArrowData) -> Any:
    numpy = sys.modules["numpy"]
    if not data.null_count:
        return numpy.zeros(data.length, bool)
    validity = _bools(data.buffers[0], data.length)
    return numpy.logical_not(validity, out=validity)


def _bools(bits: Any, count: int) -> Any:
    return sys.modules["numpy"].unpackbits(bits.numpy(), count=count, bitorder="little").view(bool)
