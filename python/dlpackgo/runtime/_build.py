"""Guards the process, and the files on disk, for the build that this package is.

It runs before the extension is loaded, since a Go runtime that cannot start ends the process.
"""

import os
import sys

from ._id import BUILD, HAS_RACE_DETECTOR
from ._process._shared import shared

_DIRECTORY = os.path.dirname(__file__)
_PACKAGE = __name__.rsplit(".", 2)[0]

# A library cannot be unloaded, and each takes 16 bytes of the 1,664 that glibc reserves for thread-local
# variables. This leaves some for other libraries, and for the copies that forked workers load.
MOST_RUNTIMES = 80

_loaded: dict[str, tuple[str, bool]] = shared.setdefault("builds", {})  # by directory


def load_extension() -> None:
    """Load it, or say why this process cannot."""
    if _DIRECTORY in _loaded:
        refuse_if_replaced()
    elif len(_loaded) >= MOST_RUNTIMES:
        raise _refusal(f"this process has loaded {len(_loaded)} Go modules, which is the most that it can")
    elif HAS_RACE_DETECTOR and any(has_detector for _, has_detector in _loaded.values()):
        raise _refusal("it has Go's race detector, and this process has loaded a module that has it too")
    try:
        __import__(f"{_PACKAGE}._ext")
    except ImportError as error:
        if "static TLS" not in str(error) or not _loaded:
            raise
        raise _refusal(f"this process has no room for one more than its {len(_loaded)} Go modules") from error
    if _DIRECTORY not in _loaded:
        _loaded[_DIRECTORY] = BUILD, HAS_RACE_DETECTOR
        _hold()


def _refusal(reason: str) -> ImportError:
    return ImportError(
        f"cannot load {_PACKAGE}: {reason}. None can be unloaded, so restart Python or the kernel",
        name=_PACKAGE,
    )


def refuse_if_replaced() -> None:
    """Raise if an installer has put another build in this one's place, whose Python does not fit our Go."""
    try:
        with open(os.path.join(_DIRECTORY, "_id.py"), encoding="utf-8") as file:
            on_disk = file.read()
    except OSError:  # as in a frozen program
        return
    if _loaded[_DIRECTORY][0] not in on_disk:
        raise ImportError(
            f"{_PACKAGE} has been reinstalled since this process loaded it, and its old Go code cannot be "
            "unloaded. Restart Python, or install it as editable, which can be reloaded",
            name=_PACKAGE,
        )


def _hold() -> None:
    """Keep a build that lies in a cache from being deleted. dlpackgo_build/kept.py is the other side."""
    try:
        descriptor = os.open(os.path.join(_DIRECTORY, ".held"), os.O_RDONLY)
    except FileNotFoundError:
        return
    if sys.platform != "win32":  # where it is enough to have the file open
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_SH)
