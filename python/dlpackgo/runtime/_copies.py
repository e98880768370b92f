"""What this module keeps alive and copies, and the switch that forbids copies."""

import collections
import contextvars
from collections.abc import Callable, Iterator

from .. import _ext
from ._bind import function
from ._cache import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import _GeneratorContextManager
    from typing import NamedTuple, final

    class _Counts(NamedTuple):
        live_imports: int
        """Foreign tensors kept alive."""
        live_exports: int
        """Go buffers pinned for Python."""
        copies: int
        """Copies made so far."""

    @final
    class Stats(_Counts):
        """A snapshot of this module's counters."""

        heap_bytes: int = 0
        """The size of the objects in Go's heap, with any garbage that it has yet to collect."""
else:

    class Stats(collections.namedtuple("Stats", "live_imports live_exports copies")):
        """A snapshot of this module's counters. heap_bytes is not in the tuple, so that two can be equal."""

        heap_bytes = 0


_heap_bytes = function(":heap")


def stats() -> Stats:
    """Return what this module keeps alive now, and how often it has copied."""
    now = Stats(*_ext.counts())
    if _ext.is_go_running():
        now.heap_bytes = _heap_bytes()
    return now


forbidden = contextvars.ContextVar("no_copies", default=False)
is_forbidden = forbidden.get


def no_copies() -> "_GeneratorContextManager[None]":
    """Make an implicit copy raise BufferError, in this thread or task."""
    return _context_manager()()


@cache
def _context_manager() -> "Callable[[], _GeneratorContextManager[None]]":
    import contextlib  # which is slow to import

    return contextlib.contextmanager(_forbid)


def _forbid() -> Iterator[None]:
    # Calls do not look at the variable until it has first been used.
    _ext.watch_no_copies()
    token = forbidden.set(True)
    try:
        yield
    finally:
        forbidden.reset(token)


def implicit_copy(tensor: _ext.Tensor, where: str, why: str) -> _ext.Tensor:
    """Return a copy that the caller did not ask for, unless no_copies() forbids that."""
    if forbidden.get():
        raise BufferError(f"{where}: a copy is needed because {why}, and no_copies() forbids it")
    return tensor.copy()
