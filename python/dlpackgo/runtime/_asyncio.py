"""Lets asyncio's tasks wait for Go's calls and iterators, and passes their cancellation on."""

import asyncio
import contextlib
import contextvars
from collections.abc import Callable
from typing import TypeVar

from ._bind import function
from ._hints import Any

_R = TypeVar("_R")

_new = function(":cancellation")
_obey = function(":obey")
_cancel = function(":cancel")
_poll = function(":poll")
_prepare = function(":prepare")


async def run(call: Callable[[], _R]) -> _R:
    cancellation = _new()

    def obeying() -> _R:
        _obey(cancellation)
        try:
            return call()
        except StopIteration as end:
            # A future refuses this exception, and would never be done.
            raise RuntimeError("to_thread(): the function raised StopIteration; use async for") from end
        finally:
            _obey(None)

    running = asyncio.get_running_loop().run_in_executor(None, contextvars.copy_context().run, obeying)
    try:
        await asyncio.wait([running])  # which, unlike a bare await, leaves it running if this is cancelled
    except asyncio.CancelledError:
        if _cancel(cancellation):
            with contextlib.suppress(Exception):
                await running  # Go is about to stop, and is using the caller's arrays until then
        running.cancel()
        raise
    return running.result()


async def next_of(iterator: Any) -> Any:
    """Return the next item of a Go iterator. A task that is cancelled leaves it for the next reader."""
    if iterator._runs_ahead:
        await asyncio.sleep(0)  # or an endless sequence would starve the other tasks
        for item in iterator:
            return item
        raise StopAsyncIteration
    while True:
        try:
            found = _poll(iterator)
        except (StopIteration, StopAsyncIteration) as stray:
            raise RuntimeError(f"a callable raised {type(stray).__name__} inside a Go sequence") from stray
        if found is None:
            raise StopAsyncIteration
        if found:
            return found[0]
        await asyncio.wait([_when_prepared(iterator)])


def _when_prepared(iterator: Any) -> "asyncio.Future[None]":
    """Return a future for an iterator's next step. Waits share it, so those that time out do not pile up."""
    loop = asyncio.get_running_loop()
    earlier: asyncio.Future[None] | None = getattr(iterator, "_prepared", None)
    if earlier is not None and not earlier.done() and earlier.get_loop() is loop:
        return earlier
    future = loop.create_future()
    iterator._prepared = future
    _prepare(iterator, lambda: loop.call_soon_threadsafe(future.set_result, None))
    return future
