"""Finds the Go files that stacks and log records name, and shows Go's frames in a traceback."""

import os
import sys
from collections.abc import Iterator, Sequence
from types import FunctionType, TracebackType

from ._cache import cache
from ._id import BUILD


@cache
def _directories() -> dict[str, str]:
    """Return where each Go module lay, if the build was on this machine. The wheel itself does not tell."""
    import json

    usual = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME")
    usual = os.path.join(usual or os.path.expanduser("~/.cache"), "dlpackgo")
    try:
        with open(os.path.join(os.environ.get("DLPACKGO_CACHE") or usual, "sources", BUILD), "rb") as note:
            return dict(json.load(note))
    except (OSError, ValueError):
        return {}


@cache
def path_of(file: str) -> str:
    """Return the path of a file that Go names as MODULE@VERSION/FILE, or as PACKAGE/FILE if it is its own."""
    if os.path.isabs(file):
        return os.path.realpath(file)  # a build reads through links
    module, at, rest = file.partition("@")
    directory = _directories().get(module if at else "")
    if directory is None or not file:
        return file
    path = os.path.realpath(os.path.join(directory, rest.partition("/")[2] if at else file))
    return path if os.path.exists(path) else file


def _frame_maker() -> Iterator[None]:
    """A generator's frame leads to no caller, so a traceback that has it keeps nothing else alive."""
    yield


# In a code object's table of positions, this puts one instruction on the first line, with no columns.
_WHOLE_LINE = bytes([0b1_1101_000, 0])


def traceback_of(frames: Sequence[tuple[str, int, str]]) -> TracebackType | None:
    """Return a traceback of Go's calls, which come with the innermost first."""
    traceback = None
    template = _frame_maker.__code__
    for file, line, function in frames:
        code = template.replace(
            co_filename=path_of(file),
            co_name=function,
            co_qualname=function,
            co_firstlineno=line,
            co_linetable=_WHOLE_LINE * (len(template.co_code) // 2),
        )
        frame = FunctionType(code, {})().gi_frame
        traceback = TracebackType(traceback, frame, 0, line)
    return traceback
