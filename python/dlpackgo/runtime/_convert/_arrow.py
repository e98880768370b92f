"""Arrow's PyCapsule interface, both ways."""

from ... import _ext
from .._bind import function
from .._errors import argument_in
from .._hints import Any

SCHEMA = "arrow_schema"
ARRAY = "arrow_array"
STREAM = "arrow_array_stream"

_export = function(":arrow")


def _exported(value: object, form: str, *names: str) -> Any:
    capsules = tuple(map(_ext.arrow_capsule, names))
    addresses = [_ext.arrow_address(*pair, False) for pair in zip(capsules, names, strict=True)]
    _export(value, form, addresses[0], addresses[1] if len(addresses) > 1 else 0)
    return capsules


# A consumer that asks for another schema casts what it gets.


class Array:
    __slots__ = ()

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        return _exported(self, "array", SCHEMA, ARRAY)


class Stream:
    __slots__ = ()

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return _exported(self, "stream", STREAM)[0]


class Schema:
    __slots__ = ()

    def __arrow_c_schema__(self) -> Any:
        return _exported(self, "schema", SCHEMA)[0]


def structs_of(value: Any, where: str, form: str) -> dict[str, Any] | None:
    """Return the addresses of a value's structs and the capsules that own them, each by capsule name."""
    has_stream = hasattr(value, "__arrow_c_stream__")
    if form == "schema":
        capsules = {SCHEMA: value.__arrow_c_schema__()} if hasattr(value, "__arrow_c_schema__") else {}
    elif form == "stream" and has_stream:
        capsules = {SCHEMA: _ext.arrow_capsule(SCHEMA), STREAM: value.__arrow_c_stream__()}
        _ext.arrow_read(capsules[STREAM], capsules[SCHEMA])
    elif hasattr(value, "__arrow_c_array__"):
        capsules = dict(zip((SCHEMA, ARRAY), value.__arrow_c_array__(), strict=True))
    else:
        capsules = _only_chunk(value.__arrow_c_stream__(), where) if has_stream else {}
    if not capsules:
        return None
    addresses = {name: _ext.arrow_address(capsule, name, True) for name, capsule in capsules.items()}
    return {"addresses": addresses, "capsules": capsules}


def _only_chunk(stream: object, where: str) -> dict[str, object]:
    capsules = {name: _ext.arrow_capsule(name) for name in (SCHEMA, ARRAY)}
    _ext.arrow_read(stream, capsules[SCHEMA])
    if not _ext.arrow_read(stream, capsules[ARRAY]) or _ext.arrow_read(stream, _ext.arrow_capsule(ARRAY)):
        raise ValueError(
            f"{where}: want exactly one chunk; pass {argument_in(where)}.combine_chunks(), or each batch"
        )
    return capsules
