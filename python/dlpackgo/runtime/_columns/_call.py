"""Lines up the columns of one call, and gives its results the kind of the first."""

from ... import _ext
from .._exchange._routes import has_arrow, is_pandas_column, is_table, loaded
from .._hints import Any
from ._arrow_data import ArrowData
from ._frame import Column
from ._numpy import NumPySource, fields_of
from ._pandas import PandasSource
from ._source import PolarsSource, PyArrowSource, Source


class _OtherSource(Source):
    """A column of a library that we do not know, which cannot be asked to make a result."""

    @property
    def may_have_nulls(self) -> bool:
        return not isinstance(self.value, _ext.Tensor)

    def result(self, chunks: Any) -> Column:
        return Column(chunks[0])


def source_for(value: Any) -> Source:
    cls = type(value)
    if is_pandas_column(cls):
        return PandasSource(value)
    if issubclass(cls, loaded("numpy", "ndarray")):
        return NumPySource(value)
    if issubclass(cls, loaded("polars", "Series")):
        return PolarsSource(value)
    if issubclass(cls, loaded("pyarrow", "Array") | loaded("pyarrow", "ChunkedArray")):
        return PyArrowSource(value)
    return _OtherSource(value if has_arrow(cls) else _ext.from_dlpack(value))


class Call:
    """The columns of one call."""

    def __init__(self, where: str, columns: dict[str, Any], errors_to_null: bool) -> None:
        self.sources = [source_for(column) for column in columns.values()]
        _check_shapes(where, dict(zip(columns, self.sources, strict=True)))
        _check_indexes(where, columns)
        # An array beside a Series is only its values, so the Series decides.
        self.leader = min(self.sources, key=lambda source: isinstance(source, NumPySource | _OtherSource))
        self.may_have_nulls = errors_to_null or any(source.may_have_nulls for source in self.sources)

    def results(self, described: list[list[dict[str, Any]]]) -> Any:
        """Return what the function gives, from the chunks of each result."""
        columns = [
            self.leader.result([ArrowData.from_go(chunk, self.may_have_nulls) for chunk in chunks])
            for chunks in described
        ]
        return columns[0] if len(columns) == 1 else tuple(columns) or None


def _check_shapes(where: str, sources: dict[str, Source]) -> None:
    shapes = {name: source.shape for name, source in sources.items() if source.shape is not None}
    if len(set(shapes.values())) > 1:
        sizes = (f"{name!r} has {' x '.join(map(str, shape))} rows" for name, shape in shapes.items())
        raise ValueError(f"{where}: the columns differ in length: {', '.join(sizes)}")


def _check_indexes(where: str, columns: dict[str, Any]) -> None:
    series = [name for name, column in columns.items() if isinstance(column, loaded("pandas", "Series"))]
    for name in series[1:]:
        if not columns[name].index.equals(columns[series[0]].index):
            raise ValueError(
                f"{where}: the indexes of {series[0]!r} and {name!r} differ; "
                f"align them, or pass {name}.array to pair the rows by position"
            )


def open_column(value: Any) -> dict[str, Any] | None:
    cls = type(value)
    is_column = issubclass(cls, loaded("numpy", "ndarray")) or is_pandas_column(cls) or has_arrow(cls)
    return {"source": source_for(value)} if is_column and not is_table(cls) else None


def open_table(value: Any) -> dict[str, Any] | None:
    """Return one "source" of structs, or else the "names", the "sources" and the "length" of its columns."""
    if isinstance(value, loaded("pandas", "DataFrame")):
        columns = [(str(name), source_for(column)) for name, column in value.items()]
    elif isinstance(value, loaded("numpy", "ndarray")) and value.dtype.names:
        columns = list(fields_of(value))
    elif has_arrow(type(value)) and str(getattr(value, "dtype", "")) != "object":  # which may hold Go's own
        return {"source": source_for(value)}
    else:
        return None
    return {
        "names": [name for name, _ in columns],
        "sources": [source for _, source in columns],
        "length": len(value),
    }
