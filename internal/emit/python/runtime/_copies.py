"""What this module holds and copies, and the switch that forbids copies."""

from __future__ import annotations

import collections
import contextlib
import contextvars
from collections.abc import Iterator

from .. import _ext
from . import _once

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NamedTuple

    class Stats(NamedTuple):
        """A snapshot of this module's counters."""

        live_imports: int
        """Foreign tensors held."""
        live_exports: int
        """Go buffers held for Python."""
        copies: int
        """Copies made so far."""
else:
    Stats = collections.namedtuple("Stats", "live_imports live_exports copies")


def stats() -> Stats:
    """Return what this module holds now, and how often it has copied."""
    return Stats(*_ext.counts())


forbidden = contextvars.ContextVar("no_copies", default=False)
_is_forbidden = forbidden.get


@contextlib.contextmanager
def no_copies() -> Iterator[None]:
    """Make an implicit copy raise BufferError, in this thread or task."""
    # Calls do not look at the variable until it has first been used.
    _ext.watch_no_copies(_is_forbidden)
    token = forbidden.set(True)
    try:
        yield
    finally:
        forbidden.reset(token)


_once.keep(globals())
