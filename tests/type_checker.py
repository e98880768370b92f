"""Runs mypy with one lasting cache. With none, it spends half a minute on torch's and JAX's annotations."""

import sys

from dlpackgo_build.system import locked
from support import DEV, Completed, Env, StrPath, run


def mypy_strict(*args: StrPath, cwd: StrPath, env: Env | None = None, check: bool = True) -> Completed:
    """Run `mypy --strict` by the rules of run. Runs take turns, since each rewrites the cache."""
    __tracebackhide__ = True
    command: list[StrPath] = [sys.executable, "-m", "mypy", "--strict", "--cache-dir", DEV / "mypy", *args]
    with locked(DEV / "mypy.lock"):
        return run(command, cwd=cwd, env=env, check=check)
