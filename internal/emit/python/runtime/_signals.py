"""Keeps Go's faults as panics when faulthandler is switched on or off."""

from __future__ import annotations

import faulthandler
import functools
from collections.abc import Callable

from .. import _ext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _aside(switch: Callable[..., Any]) -> Callable[..., Any]:
    # faulthandler saves and restores the handlers that it finds, so it must not find ours.
    @functools.wraps(switch)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return _ext.signals_aside(switch, args, kwargs)

    return wrapper


faulthandler.enable = _aside(faulthandler.enable)
faulthandler.disable = _aside(faulthandler.disable)
