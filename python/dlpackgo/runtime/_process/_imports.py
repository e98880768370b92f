"""Acts once another module has been imported, without importing it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from types import ModuleType

from .._hints import Any
from ._shared import shared


def usual_spec(own_finder: object, name: str, path: Sequence[str] | None, target: Any = None) -> Any:
    """Return what the finders other than one's own make of a module."""
    for finder in list(sys.meta_path):
        if finder is not own_finder and hasattr(finder, "find_spec"):
            if spec := finder.find_spec(name, path, target):
                return spec
    return None


def after_import(spec: Any, action: Callable[[ModuleType], object]) -> None:
    """Call action with a module once that has run. The only sign of it is a flag that importlib clears."""
    usual = type(spec)

    def set_attribute(self: Any, name: str, value: object) -> None:
        if name != "_initializing" or value:
            object.__setattr__(self, name, value)
            return
        self.__class__ = usual
        setattr(self, name, value)  # which runs any action that was added before this one
        if self.name in sys.modules:  # or else it has failed
            action(sys.modules[self.name])

    spec.__class__ = type(usual.__name__, (usual,), {"__setattr__": set_attribute})


def when_imported(name: str, action: Callable[[ModuleType], object]) -> None:
    """Call action with a module: now if that has been imported, and otherwise as soon as it is."""
    module = sys.modules.get(name)
    if module is None:
        # There is one for the process, since a finder that asks the others would else be asked by them.
        waiter = shared.setdefault("waiter", _Waiter())
        waiter.actions.setdefault(name, []).append(action)
        if waiter not in sys.meta_path:
            sys.meta_path.insert(0, waiter)
    elif getattr(getattr(module, "__spec__", None), "_initializing", False):
        after_import(module.__spec__, action)
    else:
        action(module)


class _Waiter:
    def __init__(self) -> None:
        self.actions: dict[str, list[Callable[[ModuleType], object]]] = {}  # by the name of a module
        self._finding: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> Any:
        if name not in self.actions or name in self._finding:
            return None
        self._finding.add(name)  # another library's finder may ask the others too
        try:
            spec = usual_spec(self, name, path, target)
        finally:
            self._finding.discard(name)
        if spec is not None:
            after_import(spec, lambda module: self._act(name, module))
        return spec

    def _act(self, name: str, module: ModuleType) -> None:
        for action in self.actions.pop(name, ()):
            action(module)
