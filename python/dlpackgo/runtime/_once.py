"""Makes every import of the package, in one process, give the same classes and functions.

There is one Go runtime however often Python forgets the package or reloads it, and it raises and returns
one set of classes. So the extension keeps what each module first defined, as CPython does for a C module.

The runtime's own modules need do nothing for that: once guard() has been called, each runs only once. A
generated module calls restore() and keep(), which also undo what a program has patched in it.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from types import ModuleType

from .. import _ext
from ._build import refuse_if_replaced
from ._hints import Any
from ._process._imports import usual_spec

_SET_BY_IMPORT = {*vars(ModuleType("")), "__builtins__", "__cached__", "__file__", "__path__"}

_kept = _ext.kept()  # which refuses a subinterpreter
_finders: dict[str, _Finder] = _kept.setdefault("finders", {})  # by directory
# These two go by names inside the package, whose own may vary, as in pytest's importlib mode.
modules: dict[str, ModuleType] = _kept.setdefault("modules", {})
_namespaces: dict[str, tuple[dict[str, Any], list[str]]] = _kept.setdefault("namespaces", {})


class _Loader:
    """Runs a module the first time, and from then on gives the module that ran."""

    def __init__(self, usual: Any) -> None:
        self._usual = usual

    def __getattr__(self, name: str) -> Any:
        return getattr(self._usual, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = self._usual
        module.__spec__.loader = self._usual
        key = module.__name__.rpartition(".runtime.")[2]
        if key not in modules:
            self._usual.exec_module(module)
        sys.modules[module.__name__] = modules.setdefault(key, module)


class _Finder:
    """Gives that loader to the modules of one directory and its folders, however they are found."""

    def __init__(self, directory: str) -> None:
        self._directory = directory

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> Any:
        if ".runtime._" not in name or not path:
            return None
        if self._directory not in (path[0], os.path.dirname(path[0])):
            return None  # it is another package's
        spec = usual_spec(self, name, path, target)
        if spec is not None and spec.submodule_search_locations is None:  # a folder has no definitions
            spec.loader = _Loader(spec.loader)
        return spec


def guard(directory: str) -> None:
    """Make each module below a directory run only once, even if it is reloaded or imported much later."""
    finder = _finders.setdefault(directory, _Finder(directory))
    if finder not in sys.meta_path:
        sys.meta_path.insert(0, finder)


def restore(namespace: dict[str, Any], key: str) -> bool:
    """Give a module's globals what keep() saved, and report whether it had saved any."""
    refuse_if_replaced()
    if key not in _namespaces:
        return False
    values, submodules = _namespaces[key]
    namespace.update(values)
    for name in submodules:
        sys.modules[f"{namespace['__name__']}.{name}"] = values[name]
    return True


def keep(namespace: dict[str, Any], key: str) -> None:
    """Save a module's globals at its end. If it has run before, put those of the first run back."""
    if restore(namespace, key):
        return
    values = {name: value for name, value in namespace.items() if name not in _SET_BY_IMPORT}
    submodules = [
        name
        for name, value in values.items()
        if type(value) is ModuleType and f"{namespace['__name__']}.{name}" in sys.modules
    ]
    _namespaces[key] = values, submodules
