"""What the launcher and the backend do differently on Windows."""

import contextlib
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NoReturn

if sys.platform == "win32":
    import errno
    import msvcrt
    import subprocess

    PROGRAM_SUFFIX = ".exe"
    CACHE_VARIABLE = "LOCALAPPDATA"
    link = os.link  # a hard link, since making a symbolic one takes a privilege

    def _lock(descriptor: int) -> None:
        while True:
            try:
                return msvcrt.locking(descriptor, msvcrt.LK_LOCK, 1)
            except OSError as error:
                if error.errno != errno.EDEADLOCK:  # which only means that ten seconds have passed
                    raise

    def is_held(path: Path) -> bool:
        try:
            path.rename(path)  # which fails while any process has it open
        except PermissionError:
            return True
        return False

    def is_link(path: Path, generated: set[Path]) -> bool:
        # A hard link looks like any file, so whatever the build and Python did not write counts as one.
        return path not in generated and path.parent.name != "__pycache__"

    def become(command: Sequence[str], env: Mapping[str, str]) -> NoReturn:
        sys.exit(subprocess.call(command, env=env))

else:
    import fcntl

    PROGRAM_SUFFIX = ""
    CACHE_VARIABLE = "XDG_CACHE_HOME"
    link = os.symlink

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX)

    def is_held(path: Path) -> bool:
        with path.open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def is_link(path: Path, generated: set[Path]) -> bool:
        return path.is_symlink()

    def become(command: Sequence[str], env: Mapping[str, str]) -> NoReturn:
        os.execve(command[0], list(command), env)


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a lock that the system drops if the process dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        _lock(file.fileno())
        yield
