"""Imports what dlpackgo_build.loads has built.

Each build is a module of its own, whose name has a digest of its sources. A program gets a front, which is a
copy of that module's namespace. So importlib.reload can point a front at a new build, and the old one's code
is not disturbed.
"""

import importlib
import itertools
import sys
import threading
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from dlpackgo_build import BuildError, loads

from . import loaded

_fronts: dict[str, ModuleType] = {}  # by the name of the build that each shows
_requests: dict[str, loads.Request] = {}  # by the name of each build that has been imported
_numbers = itertools.count(1)
_lock = threading.RLock()


class CompileError(ImportError):
    """A build has failed."""

    def _render_traceback_(self) -> list[str]:
        """Have IPython show the message alone, since the fault is in no Python frame."""
        return str(self).splitlines()


def flags_for(
    debug: bool, imports: Sequence[str], only: Sequence[str], directives: Sequence[str]
) -> list[str]:
    """Return those of the Go command."""
    flags = ["--debug"] if debug else []
    for flag, values in (("import", imports), ("only", only), ("directive", directives)):
        flags += [f"--{flag}={value}" for value in ([values] if isinstance(values, str) else values)]
    return flags


def load(request: loads.Request) -> ModuleType:
    built = _import(request)
    with _lock:
        if built.__name__ not in _fronts:
            if _FINDER not in sys.meta_path:
                sys.meta_path.insert(0, _FINDER)
            loader: Any = _Refresher(request)
            spec = ModuleSpec(f"{built.__name__}._front{next(_numbers)}", loader, origin=request.operand)
            front = sys.modules[spec.name] = ModuleType(spec.name)
            front.__spec__ = spec
            _show(built, front)
        return _fronts[built.__name__]


def _import(request: loads.Request) -> ModuleType:
    try:
        name = loads.find(request) or loads.build(request)
    except BuildError as error:
        raise CompileError(str(error)) from None
    built = importlib.import_module(f"{loaded.__name__}.{name}")
    _requests[built.__name__] = request
    return built


def _show(built: ModuleType, front: ModuleType) -> None:
    for name in [name for name, other in _fronts.items() if other is front]:
        del _fronts[name]
    _fronts.setdefault(built.__name__, front)
    namespace = vars(built) | {"__spec__": front.__spec__}
    vars(front).update(namespace)
    for name in vars(front).keys() - namespace.keys():
        delattr(front, name)


class _Refresher:
    """The loader of a front."""

    def __init__(self, request: loads.Request) -> None:
        self._request = request

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, front: ModuleType) -> None:
        built = _import(self._request)
        with _lock:
            _show(built, front)


class _Finder:
    def find_spec(
        self, name: str, path: object = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Serve importlib.reload, which alone passes a target."""
        if target is None or not name.startswith(f"{loaded.__name__}."):
            return None
        if target.__spec__ and isinstance(target.__spec__.loader, _Refresher):
            return target.__spec__
        built = ".".join(name.split(".")[:3])
        if built in _requests and f"{loaded.__name__}.{loads.find(_requests[built])}" != built:
            raise ImportError(
                f"{name} is out of date: reload the module that dlpackgo.load returned", name=name
            )
        return None


_FINDER = _Finder()
