"""pandas' Series, indexes and arrays as columns, both ways. Only those that Arrow backs need pyarrow."""

import sys
from collections.abc import Iterator, Sequence
from datetime import timedelta, timezone

from .._hints import Any
from ._arrow_data import NULL, STRINGS, STRUCT, TIMESTAMP, ArrowData
from ._numpy import chunk_from, nulls_of, objects_of, rows_for, values_of
from ._source import OBJECT_ROWS, Chunk, Source, arrow_chunks, chunk_of, chunked_array, slices


class PandasSource(Source):
    @property
    def is_large(self) -> bool:  # type: ignore[override]
        return not _is_arrow_dtype(self.value.dtype)

    @property
    def may_have_nulls(self) -> bool:
        dtype = self.value.dtype
        return not isinstance(dtype, sys.modules["numpy"].dtype) or dtype.kind not in "biu"

    def chunks(self, keeps_nan: bool) -> Iterator[Chunk]:
        if isinstance(self.value, sys.modules["pandas"].MultiIndex):
            return _chunks_of(self.value.to_flat_index().array, keeps_nan)
        return _chunks_of(getattr(self.value, "array", self.value), keeps_nan)

    def cast_to(self, want: str) -> str:
        if want == "bytes":
            return "str.encode('utf-8')"
        if want in ("datetime", "timedelta"):
            return f"pipe(pd.to_{want})"
        if self.may_have_nulls and want.startswith(("int", "uint", "bool")):
            want = "boolean" if want == "bool" else want.capitalize().replace("Uint", "UInt")
        return f"astype({want!r})"

    def result(self, chunks: Sequence[ArrowData]) -> Any:
        pandas = sys.modules["pandas"]
        index = self.value.index if isinstance(self.value, pandas.Series) else None
        if chunks[0].format == STRUCT:
            return to_data_frame(chunks, self.value.dtype, index)
        array = to_array(chunks, self.value.dtype)
        if isinstance(self.value, pandas.Series):
            return pandas.Series(array, index, array.dtype, self.value.name, copy=False)
        if isinstance(self.value, pandas.Index):
            return pandas.Index(array, array.dtype, name=self.value.name, copy=False)
        return pandas.array(array, array.dtype, copy=False)


def _is_arrow_dtype(dtype: Any) -> bool:
    return isinstance(dtype, sys.modules["pandas"].ArrowDtype)


def _is_in_arrow(dtype: Any) -> bool:
    """Report whether Arrow has the memory, as it has for the default strings too if pyarrow is installed."""
    return str(getattr(dtype, "storage", "")).startswith("pyarrow")


def _chunks_of(array: Any, keeps_nan: bool) -> Iterator[Chunk]:
    pandas, dtype = sys.modules["pandas"], array.dtype
    if _is_in_arrow(dtype):
        yield from arrow_chunks(array.__arrow_array__())
    elif isinstance(dtype, pandas.CategoricalDtype):
        categories = array.categories.array
        if isinstance(categories, pandas.arrays.NumpyExtensionArray) and categories.dtype.kind in "biu":
            categories = pandas.array(categories.to_numpy())  # which is nullable, so a null makes no floats
        for rows in slices(len(array), OBJECT_ROWS):
            yield from _chunks_of(categories.take(array.codes[rows], allow_fill=True), keeps_nan)
    else:
        for rows in slices(len(array), rows_for(dtype)):
            yield _chunk_of(array[rows], keeps_nan)


def _chunk_of(array: Any, keeps_nan: bool) -> Chunk:
    """Return a chunk of an array whose memory is NumPy's."""
    pandas, numpy, dtype = sys.modules["pandas"], sys.modules["numpy"], array.dtype
    if isinstance(dtype, pandas.DatetimeTZDtype) and (zone := _name_of(dtype.tz)):
        return chunk_from(numpy.asarray(array.tz_convert(None)), None, keeps_nan, zone)
    if dtype.kind in "biuf" and dtype.na_value is pandas.NA:
        return chunk_from(array.to_numpy(dtype.numpy_dtype, na_value=0), array.isna(), keeps_nan)
    values = numpy.asarray(array)
    if values.dtype.kind != "f" or keeps_nan:
        return chunk_from(values, None, keeps_nan)
    nulls = numpy.isnan(values)
    if nulls.all():  # pandas reads a blank column as floats, whatever it is for
        return chunk_of(*ArrowData(NULL, len(values), [], null_count=len(values)).capsules())
    return chunk_from(values, nulls, keeps_nan)


def _name_of(zone: Any) -> str:
    """Return Arrow's name for a time zone, or "" if it has none. Such times then cross one by one."""
    if not isinstance(zone, timezone):
        return getattr(zone, "key", None) or getattr(zone, "zone", None) or ""
    minutes, rest = divmod(zone.utcoffset(None), timedelta(minutes=1))
    if rest:
        return ""
    return (
        f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}" if minutes else "UTC"
    )


def to_data_frame(chunks: Sequence[ArrowData], like: Any, index: Any) -> Any:
    """Return structs as a DataFrame. The fields of one inside them have names such as at_x."""
    columns = list(_columns_of(chunks, like, ""))
    pandas = sys.modules["pandas"]
    # By their places, since two may have one name. As Series, since pandas would look into arrays of objects.
    series = {
        place: pandas.Series(array, dtype=array.dtype, copy=False) for place, (_, array) in enumerate(columns)
    }
    frame = pandas.DataFrame(series, copy=False)
    frame.columns = [name for name, _ in columns]
    if index is not None:
        frame.index = index
    return frame


def _columns_of(chunks: Sequence[ArrowData], like: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for field in zip(*(chunk.children for chunk in chunks), strict=True):
        if field[0].format == STRUCT:
            yield from _columns_of(field, like, f"{prefix}{field[0].name}_")
        else:
            yield prefix + field[0].name, to_array(field, like)


def to_array(chunks: Sequence[ArrowData], like: Any) -> Any:
    """Return a result as an array of pandas' or NumPy's, whose dtype is of the same family as like."""
    pandas = sys.modules["pandas"]
    if _is_arrow_dtype(like):
        return pandas.arrays.ArrowExtensionArray(chunked_array(chunks))
    (data,) = chunks
    is_like_nullable = getattr(like, "na_value", None) is pandas.NA
    if data.format in STRINGS and isinstance(like, pandas.StringDtype):
        return _strings(data, like)
    if data.format in STRINGS:
        return _strings(data, pandas.StringDtype() if is_like_nullable else pandas.Series(dtype=str).dtype)
    values = values_of(data)
    if data.format.startswith(TIMESTAMP) and data.zone:
        return pandas.array(values, copy=False).tz_localize("UTC").tz_convert(data.zone)
    if values.dtype.kind in "biu" and data.is_nullable:
        masked = pandas.arrays.BooleanArray if values.dtype.kind == "b" else pandas.arrays.IntegerArray
        return masked(values, nulls_of(data))
    if values.dtype.name in ("float32", "float64") and is_like_nullable:
        return pandas.arrays.FloatingArray(values, nulls_of(data))
    return values


def _strings(data: ArrowData, dtype: Any) -> Any:
    if _is_in_arrow(dtype):
        return dtype.__from_arrow__(chunked_array([data]))
    return sys.modules["pandas"].array(objects_of(data), dtype, copy=False)
