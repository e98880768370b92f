"""Arrow's PyCapsule interface, both ways."""

from collections.abc import Iterator

from ... import _ext
from .._bind import function
from .._exchange._arrow_names import ARRAY, SCHEMA, STREAM
from .._hints import Any

_export = function(":arrow")


def _exported(value: object, form: str, *names: str) -> Any:
    capsules = tuple(map(_ext.arrow_capsule, names))
    addresses = [_ext.arrow_address(*pair, False) for pair in zip(capsules, names, strict=True)]
    _export(value, form, addresses[0], addresses[1] if len(addresses) > 1 else 0)
    return capsules


# A consumer that asks for another schema casts what it gets.


class Batch:
    __slots__ = ()

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        return _exported(self, "array", SCHEMA, ARRAY)


class Array(Batch):
    """pandas takes whatever it cannot iterate over for one value, which it puts in every row."""

    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        yield from _in_pyarrow(self).to_pylist()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        """Return its values. They are objects where NumPy would lose a null or a zone."""
        import numpy

        array = _in_pyarrow(self)
        if array.null_count or getattr(array.type, "tz", None) or array.type.num_fields:
            return numpy.fromiter(array.to_pylist(), object).astype(dtype or object, copy=False)
        return numpy.asarray(array.to_numpy(zero_copy_only=False, writable=bool(copy)), dtype)


def _in_pyarrow(array: Array) -> Any:
    """Only pyarrow has Python's values for all of Arrow's types."""
    return __import__("pyarrow").array(array)


class Stream:
    __slots__ = ()

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return _exported(self, "stream", STREAM)[0]


class Schema:
    __slots__ = ()

    def __arrow_c_schema__(self) -> Any:
        return _exported(self, "schema", SCHEMA)[0]


def structs_of(value: Any, form: str) -> dict[str, Any] | None:
    """Return the addresses of a value's structs and the capsules that own them, each by capsule name."""
    has_stream = hasattr(value, "__arrow_c_stream__")
    if form == "schema":
        capsules = {SCHEMA: value.__arrow_c_schema__()} if hasattr(value, "__arrow_c_schema__") else {}
    elif has_stream and (form == "stream" or not hasattr(value, "__arrow_c_array__")):
        capsules = {SCHEMA: _ext.arrow_capsule(SCHEMA), STREAM: value.__arrow_c_stream__()}
        _ext.arrow_read(capsules[STREAM], capsules[SCHEMA])
    elif hasattr(value, "__arrow_c_array__"):
        capsules = dict(zip((SCHEMA, ARRAY), value.__arrow_c_array__(), strict=True))
    else:
        capsules = {}
    if not capsules:
        return None
    addresses = {name: _ext.arrow_address(capsule, name, True) for name, capsule in capsules.items()}
    return {"addresses": addresses, "capsules": capsules}
