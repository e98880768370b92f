"""A dict in place of a struct."""

from collections.abc import Mapping, MutableMapping, MutableSequence

from .._classes import _registry
from .._classes._views import View
from .._hints import Any
from .._ref import digest


def as_struct(fields: Mapping[Any, Any], where: str, class_number: int) -> object:
    """Return the struct that has some fields, or None if Python can set none of that class."""
    cls = _registry.numbered(class_number)
    if not getattr(cls, "_fields", None):
        return None
    for key in fields:
        if key not in cls._fields:
            raise TypeError(f"{where}: {cls.__name__} has no field {key!r}; {_nearest(key, cls._fields)}")
    return cls(**fields)


def _nearest(key: object, names: tuple[str, ...]) -> str:
    import difflib

    close = difflib.get_close_matches(str(key).lower(), names, n=1)
    return f"did you mean {close[0]!r}?" if close else f"it has {', '.join(names)}"


def update_dict(fields: Mapping[Any, Any], where: str, written: Any) -> None:
    """Give a dict those fields of its struct that Go has changed."""
    cls = type(written)
    unwritten = cls(**fields)
    for name in cls._fields:
        now = getattr(written, name)
        if _digest_of_field(cls, name, now) == _digest_of_field(cls, name, getattr(unwritten, name)):
            continue
        if not isinstance(fields, MutableMapping):
            raise ValueError(
                f"{where}: the function wrote to {name}, but a {type(fields).__name__} is read-only; "
                f"pass a dict or a {cls.__name__}"
            )
        fields[name] = _updated(fields.get(name), where, now)


def _digest_of_field(cls: Any, name: str, value: object) -> object:
    alone = cls.__new__(cls)
    cls._zero(alone)
    setattr(alone, name, value)
    return digest(alone)


def _updated(given: Any, where: str, now: Any) -> object:
    """Return what Go has made of a field. The dicts that stood for structs in it stay dicts."""
    if isinstance(given, Mapping) and getattr(now, "_fields", None):
        update_dict(given, where, now)
        return given
    if isinstance(given, list | tuple) and isinstance(now, MutableSequence) and len(given) == len(now):
        return [_updated(item, where, item_now) for item, item_now in zip(given, now, strict=True)]
    return now._plain() if isinstance(now, View) else now
