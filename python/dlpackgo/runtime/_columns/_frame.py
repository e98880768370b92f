"""The columns and the tables that belong to no library."""

import sys
from collections.abc import Iterator

from .._hints import Any, NoReturn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._arrow_data import ArrowData


class Column:
    """An Arrow array that Go has made. pyarrow, Polars, pandas and NumPy all take it."""

    __slots__ = ("_data",)

    def __init__(self, data: "ArrowData") -> None:
        self._data = data

    @property
    def null_count(self) -> int:
        return self._data.null_count

    def tolist(self) -> list[Any]:
        """Return its values, with None for each null."""
        return self._data.tolist(0, len(self))

    def __len__(self) -> int:
        return self._data.length

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __repr__(self) -> str:
        shown = [*map(repr, self._data.tolist(0, min(len(self), 6))), *["..."] * (len(self) > 6)]
        return f"Column([{', '.join(shown)}])"

    def __reduce__(self) -> NoReturn:
        raise TypeError("cannot pickle a Column or a Frame; make it one of pandas, Polars or pyarrow first")

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        return self._data.__arrow_c_array__(requested_schema)

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self._data.__arrow_c_stream__(requested_schema)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        """Return its values. They are objects where no dtype could hold a null, or a zone for pandas."""
        from ._numpy import objects_of, values_of
        from ._pandas import to_array

        if self._data.zone and "pandas" in sys.modules:
            values = to_array([self._data], None)
        else:
            values = values_of(self._data)
        if self._data.is_nullable and values.dtype.kind in "biu":
            values = objects_of(self._data)
        array = sys.modules["numpy"].asarray(values, dtype)
        return array.copy() if copy else array


class Frame(dict[str, Column]):
    """A table that Go has made: a dict of its columns. pandas, Polars and pyarrow all take it."""

    __slots__ = ()

    def to_pandas(self) -> Any:
        """Return it as a DataFrame, with no Python object for each row."""
        import importlib

        from ._pandas import to_data_frame

        importlib.import_module("pandas")
        return to_data_frame([self._as_structs()], None, None)

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self._as_structs().__arrow_c_stream__(requested_schema)

    def _as_structs(self) -> "ArrowData":
        """Return its columns as they are now, since a dict may be changed."""
        from ._arrow_data import STRUCT, ArrowData

        for name, column in self.items():
            if not isinstance(column, Column):
                raise TypeError(f"a Frame holds only Go's columns, and {name!r} is a {type(column).__name__}")
        lengths = {len(column) for column in self.values()}
        if len(lengths) > 1:
            raise ValueError(f"the columns of this Frame have different lengths: {sorted(lengths)}")
        fields = [column._data.named(name) for name, column in self.items()]
        return ArrowData(STRUCT, max(lengths, default=0), [None], children=fields)


def frame_from(fields: dict[str, Any]) -> Frame:
    """Return the Frame for the structs that Go has described."""
    from ._arrow_data import ArrowData

    structs = ArrowData.from_go(fields, may_have_nulls=False)
    return Frame({field.name: Column(field) for field in structs.children})
