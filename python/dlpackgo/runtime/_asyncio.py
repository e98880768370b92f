"""Runs Go on a thread of the event loop's, and passes a task's cancellation on to it."""

import asyncio
import contextlib
import contextvars
from collections.abc import Callable
from typing import TypeVar

from ._bind import function

_R = TypeVar("_R")

_new, _obey, _cancel = function(":cancellation"), function(":obey"), function(":cancel")


async def run(call: Callable[[], _R]) -> _R:
    cancellation = _new()

    def obeying() -> _R:
        _obey(cancellation)
        try:
            return call()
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
