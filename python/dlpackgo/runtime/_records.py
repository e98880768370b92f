"""Structs of numbers in bulk, as NumPy's structured arrays."""

import sys
from collections.abc import Iterator, Sequence
from itertools import groupby

from .. import _ext
from . import _errors
from ._errors import argument_in
from ._exchange._routes import has_arrow, is_table, loaded
from ._hints import Any

# The parts of a RecordArray are a row of bytes for each record, and then a Field for each field: its name,
# dtype and offset, and then its extents. Go gives them so, and pickles store them so.
Field = tuple[Any, ...]


def has_fields(value: Any) -> bool:
    """Report whether a value may have named fields, as structured arrays and Arrow's data may."""
    return _is_structured(value) or is_table(type(value)) or has_arrow(type(value))


def _is_structured(value: Any) -> bool:
    return isinstance(value, RecordArray) or getattr(getattr(value, "dtype", None), "names", None) is not None


class ClassDType:
    """The dtype attribute of a class. Its instances have none, or they would pass for NumPy's scalars."""

    def __init__(self, fields: list[Any]) -> None:
        self._fields = fields

    def __get__(self, instance: object, cls: type) -> Any:
        if instance is not None:
            raise AttributeError(
                f"dtype is an attribute of the class {cls.__name__}, and not of its instances"
            )
        try:
            import numpy
        except ImportError as error:
            raise AttributeError(f"{cls.__name__}.dtype needs NumPy") from error  # so that help() works
        return numpy.dtype(self._fields, align=True)


def _flattened(dtype: Any, prefix: str, start: int) -> Iterator[Field]:
    """Yield each field. One inside another has a name such as "at.x"."""
    for name in dtype.names:
        inner, offset = dtype.fields[name][:2]
        if inner.names:
            yield from _flattened(inner, f"{prefix}{name}.", start + offset)
        else:
            yield prefix + name, str(inner.base), start + offset, *inner.shape


def _outer_name(field: Field) -> str:
    path, *_ = field
    return str(path.partition(".")[0])


def _nested(numpy: Any, fields: Sequence[Field], start: int, size: int | None = None) -> Any:
    """Return the dtype from which _flattened gives those."""
    layout: dict[str, Any] = {"names": [], "formats": [], "offsets": []}
    for name, group in groupby(fields, _outer_name):
        parts = [(path.partition(".")[2], *rest) for path, *rest in group]
        offset = min(at for _, _, at, *_ in parts)
        inner_name, dtype, _, *shape = parts[0]
        layout["names"].append(name)
        layout["formats"].append(_nested(numpy, parts, offset) if inner_name else (dtype, tuple(shape)))
        layout["offsets"].append(offset - start)
    return numpy.dtype(layout if size is None else {**layout, "itemsize": size})


class RecordArray:
    """Structs of numbers in place. np.asarray() reads them as a structured array."""

    __slots__ = ("_bytes", "_fields")
    _is_records = True

    def __init__(self, parts: Any) -> None:
        rows, *fields = parts
        self._bytes = _ext.from_dlpack(rows)
        self._fields = tuple(fields)

    @classmethod
    def over(cls, value: Any, where: str = "argument 'value'", argument: str = "value") -> "RecordArray":
        if isinstance(value, RecordArray):
            return value
        if isinstance(value, loaded("numpy.ma", "MaskedArray")):
            raise _errors.UnsupportedError(
                f"{where}: a masked array would lose its mask; pass {argument}.filled()"
            )
        if value.ndim != 1:
            raise ValueError(f"{where}: want 1 dimension, got shape {value.shape}; pass {argument}.ravel()")
        numpy = sys.modules["numpy"]
        if value.dtype.hasobject:  # whose bytes NumPy does not show
            value = value[[name for name in value.dtype.names if not value.dtype[name].hasobject]]
            value = value.astype([(name, value.dtype[name]) for name in value.dtype.names])
            value.flags.writeable = False
        return cls((numpy.asarray(value)[:, None].view(numpy.uint8), *_flattened(value.dtype, "", 0)))

    def _fields_of(self) -> tuple[Any, ...]:
        return self._bytes, *self._fields

    def __len__(self) -> int:
        return len(self._bytes)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return RecordArray((self._bytes[key], *self._fields))
        return self.numpy()[key]

    def numpy(self) -> Any:
        """Return a structured array over the same memory."""
        import numpy

        dtype = _nested(numpy, self._fields, 0, self._bytes.shape[1])
        return self._bytes.numpy().view(dtype)[:, 0] if len(self) else numpy.empty(0, dtype)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return sys.modules["numpy"].array(self.numpy(), dtype, copy=copy)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}: {dtype}" for name, dtype, *_ in self._fields)
        return f"<{len(self)} records of {fields}>"


def array_of(value: Any, takes_tables: bool) -> Any:
    """Return a Tensor or a RecordArray over the memory of a value, or None if that is no array."""
    if takes_tables and has_fields(value) and not _is_structured(value):
        return None  # Go reads a table by its names, into structs of its own
    try:
        return RecordArray.over(value) if _is_structured(value) else _ext.from_dlpack(value)
    except _errors.NotATensorError:
        return None


def without_items(array: Any) -> Any:
    """Return what Go needs to see of an array to accept it as a slice, which costs no copy."""
    return array[:0] if getattr(array, "ndim", 1) else array


def records(parts: Any) -> Any:
    """Return Go's records as a structured array, unless a directive has asked for no NumPy."""
    found = RecordArray(parts)
    rows, *_ = parts
    return found if isinstance(rows, _ext.Tensor) else found.numpy()


def as_records(value: Any, where: str, _: str) -> dict[str, Any] | None:
    """Return a row of bytes for each record, and the fields."""
    value = getattr(value, "_over", value)  # of a view
    if not _is_structured(value):
        return None
    records = RecordArray.over(value, where, argument_in(where))
    fields = [
        {"name": name, "type": f"{dtype}{tuple(shape) or ''}", "offset": offset}
        for name, dtype, offset, *shape in records._fields
    ]
    return {"rows": records._bytes, "fields": fields}
