"""Hands Go's log records to logging. pkg/pycall/pylog says when, and why they wait in a queue."""

from __future__ import annotations

import _thread
import atexit
import os
import sys
from collections import deque

from ... import _ext
from .._bind import PACKAGE, function
from .._broken import report_unclaimed
from .._hints import Any
from ._imports import when_imported

TYPE_CHECKING = False
if TYPE_CHECKING:
    import logging

_WARNING = 30
_PATIENCE = 1.0  # seconds for which a thread waits for another that is handling records, and may wait for it
_SET_BY_FORMATTERS = ("message", "asctime")

_take = function(":take logs")
_note_handled = function(":logs handled")


def _shared_level(level: int) -> tuple[Any, int]:
    """Return a number that Go can read without the GIL, and its address."""
    import array

    cell = array.array("i", [level])
    return cell, cell.buffer_info()[0]


class _Watch:
    """A logger, with its level where Go can read that, so that a disabled record costs next to nothing."""

    def __init__(self, logger: logging.Logger) -> None:
        self.logger = logger
        self.level, self.address = _shared_level(0)


class _WatchedCache(dict):  # type: ignore[type-arg]
    """Takes the place of a logger's cache, which logging clears whenever any level changes."""

    def __init__(self, watch: _Watch) -> None:
        self.watch = watch

    def clear(self) -> None:
        super().clear()
        logger = self.watch.logger
        self.watch.level[0] = min(max(logger.getEffectiveLevel(), logger.manager.disable + 1), 2**31 - 1)


def _watch(logger: Any) -> _Watch:
    """Return a logger's watch, which the modules of a process share."""
    new = _Watch(logger)
    # Nothing clears the cache of a logger that getLogger has not made, so Go passes on all of its records.
    is_registered = logger is logger.root or logger.manager.loggerDict.get(logger.name) is logger
    if not is_registered or not hasattr(logger, "_cache"):
        return new
    watch: _Watch = vars(logger).setdefault("_watch_for_go", new)
    if watch is new:
        logger._cache = _WatchedCache(watch)
        logger._cache.clear()
    return watch


def as_logger(logger: object, where: str, _: str) -> tuple[_Watch, int]:
    """Return what Go needs of an argument for a *slog.Logger."""
    if not isinstance(logger, getattr(sys.modules.get("logging"), "Logger", ())):
        raise TypeError(f"{where}: want a logging.Logger, got {type(logger).__name__}")
    watch = _watch(logger)
    return watch, watch.address


class _Delivery:
    """The records that this process has taken from Go, and the threads that are handling them."""

    def __init__(self) -> None:
        self.records: deque[tuple[Any, ...]] = deque()
        self.threads: set[int] = set()
        self.turn = _thread.allocate_lock()


class _Module:
    """The module's own logger. Until logging has been imported, it has the defaults of that."""

    watch: _Watch | None = None
    level: Any = None
    address = 0
    delivery = _Delivery()


def follow() -> None:
    """Start to take records. A generated module calls this if its program has the package log."""
    _Module.level, _Module.address = _shared_level(_WARNING)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: setattr(_Module, "delivery", _Delivery()))
    when_imported("logging", _connect)
    deliver_logs()


def _connect(logging: Any) -> None:
    _Module.watch = _watch(logging.getLogger(PACKAGE))
    _Module.address = _Module.watch.address
    _Module.level[0] = 0  # for as long as Go still reads this one
    atexit.register(deliver_logs)  # which then runs before logging closes its handlers


def deliver_logs() -> None:
    """Handle the records that Go has, in their order."""
    delivery, thread = _Module.delivery, _thread.get_ident()
    if thread in delivery.threads or not _Module.address or not _ext.is_go_running():
        return  # a handler has called Go, or there is nothing to take yet
    has_turn = False
    try:
        delivery.threads.add(thread)
        has_turn = _await_turn(delivery)
        delivery.records.extend(_take(_Module.address))
        while record := _next(delivery.records):
            try:
                _handle(*record)
            except Exception as error:  # of a filter, say. The call that has just ended is not to blame
                report_unclaimed(error)
        _note_handled()
    finally:
        if has_turn:
            delivery.turn.release()
        delivery.threads.discard(thread)


def _await_turn(delivery: _Delivery) -> bool:
    """Wait for the thread that is handling records, unless it is stuck in one, perhaps on this thread."""
    while True:
        left = len(delivery.records)
        if delivery.turn.acquire(timeout=_PATIENCE):
            return True
        if len(delivery.records) == left:
            return False


def _next(records: deque[tuple[Any, ...]]) -> tuple[Any, ...] | None:
    try:
        return records.popleft()
    except IndexError:
        return None


def _handle(
    given: _Watch | None,
    level: int,
    nanoseconds: int,
    message: str,
    file: str,
    line: int,
    function: str,
    attributes: dict[str, object],
) -> None:
    watch = given or _Module.watch
    if watch is None:
        # To import logging here could make a thread of Go's the main one.
        if level >= _WARNING:
            print(_spelled_out(message, attributes), file=sys.stderr)
        return
    from .._sources import path_of

    logger = watch.logger
    if not logger.isEnabledFor(level):
        return
    if not logger.hasHandlers():  # so that nothing could show the attributes
        message = _spelled_out(message, attributes)
    record = logger.makeRecord(logger.name, level, path_of(file), line, message, (), None, function)
    record.relativeCreated += (nanoseconds / 1e9 - record.created) * 1000
    record.created = nanoseconds / 1e9
    record.msecs = float(nanoseconds // 1_000_000 % 1000)
    for name, value in attributes.items():
        is_taken = hasattr(record, name) or name in _SET_BY_FORMATTERS
        setattr(record, f"{name}_" if is_taken else name, value)
    logger.handle(record)


def _spelled_out(message: str, attributes: dict[str, object]) -> str:
    return " ".join([message, *(f"{name}={value!r}" for name, value in attributes.items())])
