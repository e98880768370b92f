"""How many threads run Go's code at once. pkg/internal/process reads what the environment says of that."""

from __future__ import annotations

import functools
import operator
import os
from types import SimpleNamespace

from ... import _ext
from .._bind import function
from .._hints import Any
from ._imports import when_imported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import SupportsIndex

_MOST = 10_000  # Go ends a process that has more threads

_ask_go = function(":threads")
_library = os.path.realpath(_ext.__file__)


def get_num_threads() -> int:
    """Return how many threads may run this module's Go code at once: its GOMAXPROCS."""
    count: int = _ask_go()
    return count


def set_num_threads(n: SupportsIndex, /) -> None:
    """Set how many threads may run this module's Go code at once: its GOMAXPROCS."""
    count = operator.index(n)
    if not 1 <= count <= _MOST:
        raise ValueError(f"set_num_threads() argument 'n': want 1 to {_MOST}, got {count}")
    _ext.ask_for_threads(count, False)


def follow() -> None:
    """Take up the limits that the program sets through torch and threadpoolctl."""
    when_imported("torch", _follow_torch)
    when_imported("threadpoolctl", _join_threadpoolctl)


def _follow_torch(torch: Any) -> None:
    """Wrap the function that each of a DataLoader's workers calls, and catch up with any earlier call."""
    usual = getattr(torch, "set_num_threads", None)
    if usual is None:
        return  # it is a stand-in, as under a documentation builder

    @functools.wraps(usual)
    def wrapper(count: Any, /) -> None:
        usual(count)
        _ext.ask_for_threads(min(int(count), _MOST), True)

    torch.set_num_threads = wrapper
    if _was_limited(torch):
        _ext.ask_for_threads(torch.get_num_threads(), True)


def _was_limited(torch: Any) -> bool:
    """Tell a limit from torch's default, which is one thread for each core, where Go's is for each CPU."""
    if torch.utils.data.get_worker_info() is not None:
        return True
    cpus = get_num_threads()
    cores = min(cpus, max(cpus // 2, torch.get_num_interop_threads()))
    return bool(torch.get_num_threads() < cores)


def _join_threadpoolctl(threadpoolctl: Any) -> None:
    if not hasattr(threadpoolctl, "register"):  # before 3.2
        return

    class GoController(threadpoolctl.LibController):  # type: ignore[misc]
        user_api = "go"
        internal_api = "dlpackgo"
        filename_prefixes = ("_ext.",)
        check_symbols = ("is_this_module",)

        def set_additional_attributes(self) -> None:
            # Each module has a class, and their libraries have the same name and the same symbols.
            is_ours = os.path.normcase(self.filepath) == os.path.normcase(_library)
            self.dynlib = SimpleNamespace(is_this_module=True) if is_ours else None

        def get_num_threads(self) -> int:
            return get_num_threads()

        def set_num_threads(self, num_threads: int) -> None:
            _ext.ask_for_threads(min(num_threads, _MOST), False)

        def get_version(self) -> None:
            return None

    threadpoolctl.register(GoController)
