"""Keeps Go's faults as panics when faulthandler is switched on or off."""

import functools
from collections.abc import Callable

from ... import _ext
from .._hints import Any

# An attribute of this module's wrappers, which functools.wraps passes on to any that wraps them in turn.
_MARK = f"_dlpackgo_{id(_ext.Tensor)}"


def _aside(switch: Callable[..., Any]) -> Callable[..., Any]:
    # faulthandler saves and restores the handlers that it finds, so it must not find ours.
    @functools.wraps(switch)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return _ext.signals_aside(switch, args, kwargs)

    vars(wrapper)[_MARK] = True
    return wrapper


def wrap_faulthandler() -> None:
    """Wrap the switches, unless that is done. Each import of the package may meet another faulthandler."""
    import faulthandler

    for name in ("enable", "disable"):
        switch = getattr(faulthandler, name)
        if not hasattr(switch, _MARK):
            setattr(faulthandler, name, _aside(switch))
