"""Python's iterables as Go's sequences and channels, for package pyiter to read on any thread."""

import gc
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Mapping, MappingView, Sequence, Set

from .._bind import function
from .._errors import argument_in
from .._hints import Any
from .._objects import GoIterator

_restart = function(":restart")

# A step is a tuple of an item, None at the end, or the exception that asking for an item raised.
Step = tuple[Any] | None | BaseException


def _is_iterable(value: object) -> bool:
    return hasattr(type(value), "__iter__") or hasattr(type(value), "__getitem__")


def _is_container(value: object) -> bool:
    """Report whether iterating over a value is sure to use nothing up."""
    return isinstance(value, Sequence | Set | Mapping | MappingView) or hasattr(type(value), "__array__")


def _outcome(step: Step) -> tuple[Any] | None:
    if isinstance(step, BaseException):
        raise step
    return step


class _Cursor:
    """An iterator, with the steps that were read from it for a receiver that had given up by then."""

    def __init__(self, iterator: Iterator[Any]) -> None:
        self.iterator = iterator
        self.unread: deque[Step] = deque()
        self.lock = threading.RLock()  # held while a step is read, and until it is clear who gets it

    def read(self) -> Step:
        if self.unread:
            step = self.unread.popleft()
            if not self.unread:
                _waiting.discard(self)
            return step
        try:
            return (next(self.iterator),)
        except StopIteration:
            return None
        except BaseException as error:
            return error

    def put_back(self, step: Step) -> None:
        if step is not None:
            self.unread.appendleft(step)
            _waiting.add(self)
            if _forget_abandoned not in gc.callbacks:
                gc.callbacks.append(_forget_abandoned)

    def __iter__(self) -> Iterator[Any]:
        while True:
            with self.lock:
                step = _outcome(self.read())
            if step is None:
                return
            yield step[0]

    def references(self) -> int:
        return sys.getrefcount(self.iterator)


_cursors: "weakref.WeakValueDictionary[int, _Cursor]" = weakref.WeakValueDictionary()  # by the iterator's id
_waiting: set[_Cursor] = set()  # those that have unread steps, which must outlast their call


def _forget_abandoned(phase: str, _: object) -> None:
    """Let go of the iterators that nobody else has. Most kinds cannot be referred to weakly."""
    if _waiting and phase == "stop":
        alone = _Cursor(iter([])).references()
        _waiting.difference_update([cursor for cursor in _waiting.copy() if cursor.references() <= alone])


class _Feed:
    """The steps of an iterable, for one channel."""

    def __init__(self, iterable: Any) -> None:
        self.is_shared = isinstance(iterable, Iterator)
        self.cursor = _Cursor(iterable if self.is_shared else _lazily(iterable))
        if self.is_shared:
            self.cursor = _cursors.setdefault(id(iterable), self.cursor)
        self.lock = threading.Lock()  # of the rest
        self.given = 0
        self.last: Step = None
        self.is_over = False

    def __call__(self, taken: int | None = None) -> tuple[Any] | None:
        if taken is not None:
            self._end(taken)
            return None
        with self.cursor.lock:
            step = None if self.is_over else self.cursor.read()
            with self.lock:
                if self.is_over:
                    self._put_back(step)
                    return None
                self.given += 1
                self.last = step
        return _outcome(step)

    def _end(self, taken: int) -> None:
        with self.lock:
            self.is_over = True
            if self.given > taken:
                self._put_back(self.last)

    def _put_back(self, step: Step) -> None:
        if self.is_shared:
            self.cursor.put_back(step)


def _lazily(iterable: Any) -> Iterator[Any]:
    yield from iterable


def as_feed(value: Any) -> dict[str, object] | None:
    """Return the source of a channel, and whether reading it ahead loses nothing.

    The source gives the next item in a tuple, or None. Given how many steps Go has had, it ends instead.
    """
    return {"source": _Feed(value), "is_container": _is_container(value)} if _is_iterable(value) else None


class _Runs:
    """The runs of Go's loops over one iterable, by number."""

    def __init__(self, iterable: Any, where: str) -> None:
        # This one stays at the start of Go's sequence, whatever the caller goes on to do with theirs.
        self.sequence = _restart(iterable) if isinstance(iterable, GoIterator) else None
        self.iterable: Any = iterable if self.sequence is None else None
        self.where = where
        self.runs: dict[int, Iterator[Any]] = {}
        self.has_given = False

    def __call__(self, run: int) -> tuple[Any] | None:
        if run < 0:
            del self.runs[-run]
            return None
        is_new = run not in self.runs
        if is_new:
            self.runs[run] = self._start()
        try:
            item = next(self.runs[run])
        except StopIteration:
            del self.runs[run]
            # A wrapper around an iterator, such as a progress bar, shows what it is only now.
            if is_new and self.has_given and self.sequence is None and not _is_container(self.iterable):
                raise self._used_up() from None
            return None
        except BaseException:
            del self.runs[run]
            raise
        self.has_given = True
        return (item,)

    def _start(self) -> Any:
        if self.sequence is not None:
            return _restart(self.sequence)
        if self.has_given and isinstance(self.iterable, Iterator):
            raise self._used_up()
        return iter(_cursors.get(id(self.iterable), self.iterable))

    def _used_up(self) -> Exception:
        return ValueError(
            f"{self.where}: Go ranges over it more than once, but this {type(self.iterable).__name__} "
            f"gives its items only once; pass list({argument_in(self.where)})"
        )


def as_steps(value: Any, where: str) -> Callable[[int], tuple[Any] | None] | None:
    """Return a function that gives the next item of the run with some number, in a tuple, or None at its end.

    The negated number ends that run early.
    """
    return _Runs(value, where) if _is_iterable(value) else None
