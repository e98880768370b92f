"""Warns when a change is made to a copy of a Go field, as in ``world.particles[0].mass = 5``."""

import sys
import warnings
from collections.abc import Callable

from ._hints import Any, cache


def warn_lost(field: str, stacklevel: int = 2) -> None:
    warnings.warn(
        f"the change is lost, because {field} gives a copy of Go's value: keep that copy in a variable, "
        "change it, and assign it back",
        RuntimeWarning,
        stacklevel,
    )


def warn_if_unnamed(field: str, copy: object, stacklevel: int = 2) -> bool:
    """Warn about a copy that seems to have no other reference, and report whether it did.

    From Python 3.14 a local variable lends its reference, so the count alone does not tell.
    """
    if any(value is copy for value in sys._getframe(stacklevel - 1).f_locals.values()):
        return False
    warn_lost(field, stacklevel + 1)
    return True


# How many references a mutating method sees on a temporary, by whether a statement or a call reaches it.
_Counts = dict[bool, int]


def _watched(method: Callable[..., Any], temporary: _Counts) -> Callable[..., Any]:
    statement = method.__name__.startswith("__")

    def mutate(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        references = sys.getrefcount(self)
        if statement not in temporary:
            temporary[statement] = references
        elif references <= temporary[statement]:
            warn_if_unnamed(getattr(self, "_field", "the field"), self, 3)
        return method(self, *args, **kwargs)

    return mutate


def _copy_class(base: type, methods: str, temporary: _Counts) -> Any:
    def reduce(self: Any, protocol: int) -> tuple[Any, ...]:
        return base, (base(self),)

    members = {name: _watched(getattr(base, name), temporary) for name in methods.split()}
    return type(base.__name__, (base,), {"__slots__": ("_field",), "__reduce_ex__": reduce, **members})


@cache
def _classes() -> dict[type, Any]:
    counts: _Counts = {}
    lists = _copy_class(
        list, "__setitem__ __delitem__ append clear extend insert pop remove reverse sort", counts
    )
    dicts = _copy_class(dict, "__setitem__ __delitem__ clear pop popitem setdefault update", counts)
    # The first change of each kind is not judged, but measured.
    lists([0])[0] = 0
    lists().append(0)
    return {list: lists, dict: dicts}


def copy_of(field: str, container: Any) -> Any:
    copy = _classes()[type(container)](container)
    copy._field = field
    return copy
