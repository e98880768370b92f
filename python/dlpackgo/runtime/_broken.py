"""Keeps the exceptions that have broken objects, and reports those that no call can raise."""

import _thread
import sys
from weakref import ref

from ._hints import Any


class _Incident:
    """An exception, for as long as an object that it has damaged is alive."""

    __slots__ = ("__weakref__", "exception")

    def __init__(self, exception: BaseException) -> None:
        self.exception = exception


_incidents: "dict[int, ref[_Incident]]" = {}  # by the number that Go has for each


def note_incident(exception: BaseException, damage: dict[str, Any]) -> None:
    """Have some objects keep an exception. Go cannot, since its traceback may lead back to them."""
    number = damage["incident"]
    incident = _Incident(exception)
    _incidents[number] = ref(incident, lambda _: _incidents.pop(number, None))
    for damaged in damage["objects"]:
        damaged._held = incident


def exception_of(number: int) -> BaseException | None:
    reference = _incidents.get(number)
    incident = None if reference is None else reference()
    return None if incident is None else incident.exception


def report_unclaimed(exception: BaseException) -> None:
    """Treat a goroutine's failure as a thread's. To import threading here would make this its main thread."""
    threads: Any = _thread
    hook = getattr(sys.modules.get("threading"), "excepthook", threads._excepthook)
    hook(threads._ExceptHookArgs((type(exception), exception, exception.__traceback__, None)))
