"""Takes apart the arguments that only their Go type tells how to read.

Each as_ function gives None for a value that is not of its kind.
"""

from collections.abc import Iterable, MutableMapping, MutableSequence, MutableSet, Set

from ... import _ext
from .. import _errors
from .._classes import _registry
from .._exchange._routes import loaded
from .._hints import Any
from .._numbers import METHOD_IN_GO, METHOD_IN_PYTHON, METHOD_MISSING
from ._callables import is_async

_FINER_THAN_FLOATS = (
    ("decimal", "Decimal"),
    ("fractions", "Fraction"),
    ("numpy", "longdouble"),
    ("numpy", "clongdouble"),
)


def itself(value: object, where: str, _: str) -> object:
    return value


def as_time(value: Any, where: str, _: str) -> tuple[Any, ...] | None:
    from .._times import parts_of

    return parts_of(value, where)


def as_digits(value: Any, where: str, _: str) -> str:
    return format(int(value), "x")


def is_enum_member(value: Any, where: str, _: str) -> bool:
    return isinstance(value, loaded("enum", "Enum"))


def as_any(value: Any, where: str, _: str) -> object:
    """Return a set's items, or an array or a number as it is. Refuse a number that no float64 holds.

    An object whose class is derived from an interface becomes that interface.
    """
    if hasattr(type(value), "_implements"):
        return next(base for base in type(value).__mro__ if base in _registry.numbers)(value)
    if isinstance(value, Set):
        return tuple(value)
    if any(isinstance(value, loaded(module, name)) for module, name in _FINER_THAN_FLOATS):
        raise TypeError(
            f"{where}: a {type(value).__name__} would lose digits as a float64; pass float() or str() of it"
        )
    return value


def as_file(value: Any, where: str, needs: str) -> object:
    from ._files import adapt

    return adapt(value, where, set(needs.split()))


def as_arrow(value: Any, where: str, form: str) -> dict[str, Any] | None:
    from ._arrow import structs_of

    return structs_of(value, form)


def as_error(value: Any, where: str, _: str) -> dict[str, Any] | None:
    """Describe an exception or its class.

    "error" is its Go error, or else its text. "matches" has the Go errors that it matches, or their names.
    """
    cls = value if isinstance(value, type) else type(value)
    if not issubclass(cls, BaseException):
        return None
    state = {} if cls is value else vars(value)
    if "_in_go" in state:
        return {"error": state["_in_go"]}
    names = [
        name
        for name, matchable in _errors.matchable.items()
        if issubclass(cls, matchable) and not hasattr(matchable, "_inner")
    ]
    parts = [part for part in state.get("_parts", {}).values() if _registry.number_of(type(part))]
    text_of_class = "" if names else cls.__name__
    return {"error": text_of_class if cls is value else str(value), "matches": (*names, *parts)}


def as_items(value: Any, where: str, kind: str) -> tuple[Any, ...] | None:
    """Return the items of any collection for a set, and otherwise of a column that holds no numbers."""
    dtype = getattr(value, "dtype", None)
    if isinstance(value, loaded("numpy.ma", "MaskedArray")) or getattr(value, "ndim", 1) != 1:
        return None
    if kind != "set" and getattr(dtype, "kind", "O") in "biufcV":
        return None
    if isinstance(value, loaded("numpy", "ndarray")) and value.dtype.kind in "mM":
        return tuple(value)  # tolist() would give bare numbers, or times without a zone
    for name in ("to_pylist", "tolist", "to_list"):
        if hasattr(value, name) and not isinstance(
            value, memoryview if kind == "set" else memoryview | _ext.Tensor
        ):
            return tuple(getattr(value, name)())
    return tuple(value) if kind == "set" and isinstance(value, Iterable) else None


def as_pixels(value: Any, where: str, _: str) -> object:
    """Convert a PIL image whose array holds something other than its colours, such as indexes."""
    if not isinstance(value, loaded("PIL.Image", "Image")) or value.mode[0] in "IF":
        return None
    has_alpha = value.mode[-1] in "Aa" or "transparency" in value.info
    mode = "RGBA" if has_alpha else "L" if value.mode in ("1", "L") else "RGB"
    return None if mode == value.mode else value.convert(mode)


def as_steps(value: Any, where: str, _: str) -> object:
    from . import _iterables

    return _iterables.as_steps(value, where)


def as_feed(value: Any, where: str, _: str) -> object:
    from . import _iterables

    return _iterables.as_feed(value)


def methods_of(value: Any, where: str, names: str) -> dict[str, tuple[int, ...]]:
    """Say of each method whether an object lacks it, has Go's, or has its own.

    With that come the numbers of the interfaces from which its class is derived.
    """
    for name in names.split():
        if _registry.has_own(value, name) and is_async(getattr(value, name)):
            raise TypeError(f"{where}: {type(value).__name__}.{name}() is async, and Go cannot await it")
    bases = [base for base in type(value).__mro__ if isinstance(base, _registry.InterfaceClass)]
    return {
        "places": tuple(_place_of(value, name) for name in names.split()),
        "interfaces": tuple(_registry.numbers[base] for base in bases if base in _registry.numbers),
    }


def _place_of(value: Any, method: str) -> int:
    if _registry.has_own(value, method):
        return METHOD_IN_PYTHON
    inherits = not hasattr(type(value), "_implements")
    return METHOD_IN_GO if inherits and callable(getattr(value, method, None)) else METHOD_MISSING


def replace(container: Any, contents: Any, where: str) -> None:
    """Give a list, dict or set what Go has made of it."""
    if isinstance(container, MutableSequence):
        container[:] = contents.tolist() if hasattr(contents, "tolist") else contents or ()
    elif isinstance(container, MutableSet | MutableMapping):
        container.clear()
        container.update(contents)  # type: ignore[union-attr]
    else:
        raise ValueError(
            f"{where}: the function wrote to a {type(container).__name__}, which is read-only; "
            "pass a list, a dict or a set"
        )
