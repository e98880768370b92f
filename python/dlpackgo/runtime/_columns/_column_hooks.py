"""What C and Go ask about columns. The modules that know the answers load when a program first passes one."""

from collections.abc import Iterator

from .._exchange._routes import loaded
from .._hints import Any
from ._errors_to_null import start_column_call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._call import Call
    from ._source import Chunk, Source


def is_column(value: Any, takes_tensors: bool, takes_bytes: bool) -> bool:
    """Report whether an argument is one, given that its class may be. A tensor is one value to a []byte."""
    if takes_bytes and _is_of_uint8(value):
        return False
    if not isinstance(value, loaded("numpy", "ndarray")):
        return True
    # An array call has no nulls, so it cannot serve a masked array or errors_to_null.
    needs_nulls = hasattr(value, "mask") or hasattr(value, "_is_column")
    is_tensor = takes_tensors and value.dtype.kind not in "OSTUmM" and not needs_nulls
    return value.ndim > 0 and not is_tensor


def _is_of_uint8(value: Any) -> bool:
    kind = value.dtype if hasattr(value, "dtype") else getattr(value, "type", None)
    return str(kind).lower().startswith("uint8")


def open_columns(_: object, where: str, columns: dict[str, Any]) -> dict[str, Any]:
    """Start a column call, given its columns by the names of their parameters."""
    from ._call import Call

    errors_to_null = start_column_call()
    call = Call(where, columns, errors_to_null)
    return {
        "call": call,
        "sources": call.sources,
        "is_large": call.leader.is_large,
        "errors_to_null": errors_to_null,
    }


def give_columns(call: "Call", where: str, results: list[list[dict[str, Any]]]) -> Any:
    return call.results(results)


def open_rows(value: Any, where: str, wanted: dict[str, bool]) -> dict[str, Any] | None:
    """Start on an argument that is to be a slice. Return None if it is no column, or no table for structs."""
    is_array = isinstance(value, loaded("numpy", "ndarray"))
    if is_array and (wanted["has_records"] or value.ndim != 1):
        return None
    from ._call import open_column, open_table

    return open_table(value) if wanted["wants_table"] else open_column(value)


def open_chunks(source: "Source", where: str, keeps_nan: bool) -> "Iterator[Chunk]":
    return source.chunks(keeps_nan)


def next_chunk(chunks: "Iterator[Chunk]", where: str, _: str) -> "Chunk | None":
    return next(chunks, None)


def first_chunk(value: Any, where: str, _: str) -> "Chunk":
    """Return what shows a column's type, by which a generic function chooses its instance."""
    from ._call import source_for

    return next(source_for(value).chunks(keeps_nan=True))


def describe_column(source: "Source", where: str, want: str) -> dict[str, str]:
    """Return the words for a column that is not of the type that Go wants."""
    cast = "" if want == "struct" or want.startswith("list") else source.cast_to(want)
    return {"type": source.type_name(), "cast": cast}
