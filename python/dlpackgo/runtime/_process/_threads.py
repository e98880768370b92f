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


class _Known:
    """The number that Go has or is about to get. To ask a forked child's Go would start its runtime."""

    count = 0


def _ask_for(count: int, *, is_implied: bool) -> None:
    _Known.count = min(count, _MOST)
    _ext.ask_for_threads(_Known.count, is_implied)


def _current() -> int:
    if _ext.is_go_running():
        _Known.count = get_num_threads()
    return _Known.count


def get_num_threads() -> int:
    """Return how many threads may run this module's Go code at once: its GOMAXPROCS."""
    count: int = _ask_go()
    return count


def set_num_threads(n: SupportsIndex, /) -> None:
    """Set how many threads may run this module's Go code at once: its GOMAXPROCS."""
    count = operator.index(n)
    if not 1 <= count <= _MOST:
        raise ValueError(f"set_num_threads() argument 'n': want 1 to {_MOST}, got {count}")
    _ask_for(count, is_implied=False)


def follow() -> None:
    """Take up the limits that the program sets through torch and threadpoolctl."""
    _current()
    when_imported("torch", _follow_torch)
    when_imported("threadpoolctl", _join_threadpoolctl)


def _follow_torch(torch: Any) -> None:
    """Wrap the function that each of a DataLoader's workers calls, and catch up with any earlier call."""
    if not hasattr(torch, "get_num_threads") or not isinstance(torch.get_num_threads(), int):
        return  # it is a mock, as in tests or under a documentation builder
    usual = torch.set_num_threads

    @functools.wraps(usual)
    def wrapper(count: Any, /) -> None:
        usual(count)
        _ask_for(int(count), is_implied=True)

    torch.set_num_threads = wrapper
    if _was_limited(torch):
        _ask_for(torch.get_num_threads(), is_implied=True)


def _was_limited(torch: Any) -> bool:
    """Tell a limit from torch's default, which is one thread for each core, where Go's is for each CPU."""
    if torch.utils.data.get_worker_info() is not None:
        return True
    cpus = _current()
    cores = min(cpus, max(cpus // 2, torch.get_num_interop_threads()))
    return bool(torch.get_num_threads() < cores)


class _Controller:
    """What a class of threadpoolctl's needs in order to control this module."""

    user_api = "go"
    internal_api = "dlpackgo"
    filename_prefixes = ("_ext.",)
    check_symbols = ("is_this_module",)
    filepath: str

    def set_additional_attributes(self) -> None:
        # Each module has a class, and their libraries have the same name and the same symbols.
        is_ours = os.path.normcase(self.filepath) == os.path.normcase(_library)
        self.dynlib = SimpleNamespace(is_this_module=True) if is_ours else None

    def get_num_threads(self) -> int:
        return _current()

    def set_num_threads(self, num_threads: int) -> None:
        _ask_for(num_threads, is_implied=False)

    def get_version(self) -> None:
        return None


def _join_threadpoolctl(threadpoolctl: Any) -> None:
    base = getattr(threadpoolctl, "LibController", None)
    if isinstance(base, type) and hasattr(threadpoolctl, "register"):  # as it has from 3.2 on
        threadpoolctl.register(type("GoController", (_Controller, base), {}))
