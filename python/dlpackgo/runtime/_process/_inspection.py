"""Shows what Go is doing."""

from __future__ import annotations

import _thread
import os

from .._bind import function
from ._shared import shared

_stacks = function(":goroutines")
_start = function(":start profile")
_stop = function(":stop profile")


def goroutines() -> str:
    """Return the stack of each of this module's goroutines."""
    text: str = _stacks()
    return text


class profile:
    """Write a pprof CPU profile of this module's Go code to path, for the length of a with statement."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = path

    def __enter__(self) -> None:
        self._process = os.getpid()
        # The system has one profiling signal for a process.
        self._turn = shared.setdefault(f"profiling in {self._process}", _thread.allocate_lock())
        if not self._turn.acquire(blocking=False):
            raise RuntimeError("profile(): another is being taken, and a process can take one at a time")
        try:
            self._file = open(self._path, "wb")  # now, so that a wrong path does not lose the run
            try:
                _start()
            except BaseException:
                self._file.close()
                raise
        except BaseException:
            self._turn.release()
            raise

    def __exit__(self, *raised: object) -> None:
        try:
            with self._file:
                if os.getpid() == self._process:  # a forked child may leave the statement too
                    self._file.write(_stop())
        finally:
            self._turn.release()
