"""Frees the cycles that run through Go, such as a widget whose Go button has the widget's method.

Neither collector sees the other's references, so they are asked in turn, around each full collection:

1. The Go objects that only Go's callables keep alive are found, by subtracting references as Python does.
2. Go says which callables it can reach without those objects. What these keep alive is no garbage.
3. The other callables are lent to the objects, so that Python's collector sees a plain cycle. If it agrees,
   it clears weak references and runs finalisers, while all in Go still works. The loan then saves the cycle.
4. A finaliser may have put any of it back in use, so 1 and 2 are done again. Only then does Go let go.
"""

import gc
import os
import sys
import time
from collections.abc import Iterable
from types import FunctionType, ModuleType
from weakref import ref

from ... import _ext
from .._bind import function
from .._hints import Any

_begin = function(":search")
_probe = function(":probe")
_lend = function(":lend")
_release = function(":release")

_OLDEST = 2
_MOST_PROBES = 8  # each is one of Go's collections, and follows one more crossing from Go to Python and back
_SLOW = 0.25  # seconds; a search that takes longer puts the next one off
_SHARE = 20  # so that searches take one part in this many of the time


class _Graph:
    """What some callables lead to, by id. Modules and classes are taken to be alive, and are not entered."""

    def __init__(self, callables: list[object]) -> None:
        self.starts = [id(each) for each in callables]
        self.edges: dict[int, list[int]] = {}
        self.objects: dict[int, object] = {}
        self._explore(callables)
        self.alive: set[int] = set()
        self.keep_alive(self._held_from_outside())

    def _explore(self, callables: list[object]) -> None:
        due = list(callables)
        while due:
            node = due.pop()
            if (
                id(node) in self.objects
                or not gc.is_tracked(node)
                or issubclass(type(node), type | ModuleType)
            ):
                continue
            found = gc.get_referents(node)
            if type(node) is FunctionType:
                shared = id(node.__globals__), id(getattr(node, "__builtins__", None))
                found = [x for x in found if id(x) not in shared]
            self.objects[id(node)] = node
            self.edges[id(node)] = [id(x) for x in found]
            due += found

    def _held_from_outside(self) -> list[int]:
        self.objects[0] = []  # which shows how many references this class has to each
        outside = {key: sys.getrefcount(node) for key, node in self.objects.items()}
        own = outside.pop(0)
        del self.objects[0]
        # Go has one reference to each callable, and the list of them has another.
        for targets in (self.starts, self.starts, *self.edges.values()):
            for target in targets:
                if target in outside:
                    outside[target] -= 1
        return [key for key, count in outside.items() if count > own]

    def keep_alive(self, keys: Iterable[int]) -> None:
        due = list(keys)
        while due:
            key = due.pop()
            if key in self.edges and key not in self.alive:
                self.alive.add(key)
                due += self.edges[key]

    def unused_handles(self) -> list[Any]:
        unused = (node for key, node in self.objects.items() if key not in self.alive)
        return [node for node in unused if issubclass(type(node), _ext.Handle)]


def _find(earlier: object = None) -> tuple[object, list[Any], list[object]] | None:
    """Return Go's search, and the objects and the callables that keep only each other alive.

    With an earlier search, it looks only at the callables that this has found.
    """
    search, callables = _begin(earlier)
    graph = _Graph(callables)
    handles = graph.unused_handles()
    for _ in range(_MOST_PROBES):
        if not handles:
            break
        reached = _probe(search, *handles)
        graph.keep_alive(key for key, is_reached in zip(graph.starts, reached, strict=True) if is_reached)
        fewer = graph.unused_handles()
        if len(fewer) == len(handles):
            return (
                search,
                handles,
                [x for x, is_reached in zip(callables, reached, strict=True) if not is_reached],
            )
        handles = fewer
    return None


class _Loan:
    """Callables that Go has lent. It is part of their cycles, and saves them from being cleared."""

    def __init__(self, callables: list[object], saved: list[list[object]]) -> None:
        self.callables = callables
        self.saved = saved

    def __del__(self) -> None:
        self.saved.append(self.callables)


class _Collector:
    def __init__(self) -> None:
        self.not_before = 0.0
        self.search: object = None  # whose callables are on loan
        self.process = 0  # that has the search
        self.loan: Any = None  # a weak reference
        self.saved: list[list[object]] = []

    def __call__(self, phase: str, details: dict[str, int]) -> None:
        if self.search is not None:
            self._end_loan()
        if phase == "start" and details["generation"] == _OLDEST:
            found = self.find()
            if found:
                self._lend(*found)

    def find(self) -> tuple[object, list[Any], list[object]] | None:
        start = time.monotonic()
        if start < self.not_before or sys.is_finalizing() or not _ext.is_go_running():
            return None
        used_before = time.process_time()
        found = _find()
        # Waiting for a busy machine is no cost of the search, and would put the next one off for minutes.
        took = min(time.monotonic() - start, time.process_time() - used_before)
        self.not_before = start + _SHARE * took if took > _SLOW else 0.0
        return found

    def _lend(self, search: object, handles: list[Any], callables: list[object]) -> None:
        self.saved = []
        loan = _Loan(callables, self.saved)
        for handle in handles:
            earlier = handle._held
            handle._held = (earlier[0] if isinstance(earlier, tuple) else earlier), loan
        self.search = search
        self.process = os.getpid()
        self.loan = ref(loan)
        _lend(search, True)

    def _end_loan(self) -> None:
        search = self.search
        self.search = None
        if self.process != os.getpid():
            return
        _lend(search, False)
        is_garbage = bool(self.saved)
        loan = self.loan()
        for callables in [*self.saved, loan.callables if loan else []]:
            callables.clear()
        found = _find(search) if is_garbage else None
        if found:
            _release(found[0])


_collector = _Collector()


def watch_kept(callable: object, where: str, _: str) -> None:
    """Hear that Go keeps its first callable, or twice as many. Full collections are too rare to wait for."""
    if _collector not in gc.callbacks:
        gc.callbacks.append(_collector)
    elif gc.isenabled() and _collector.search is None and _collector.find() is not None:
        _collector.not_before = 0.0
        gc.collect()
