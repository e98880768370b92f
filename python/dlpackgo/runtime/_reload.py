"""Puts a new build of an editable install in this one's place, for importlib.reload.

That function runs new code in the old module's namespace. But the old classes' methods find their Go
functions there, and the old objects must go on working. So the package is imported afresh, and each module
object that the program may hold then shows the namespace of its successor. The old code keeps its own.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

from . import _modules
from ._bind import PACKAGE


def replace(reloading: str) -> ModuleSpec:
    """Import the package again, and return a spec with which reload has nothing more to do.

    If that fails, the modules stay as they were.
    """
    finders = _modules.finders()
    earlier = _remove_package()
    for finder in finders:
        sys.meta_path.remove(finder)
    public = {name: module for name, module in earlier.items() if _is_public(name, module)}
    try:
        importlib.import_module(reloading)
        successors = {name: _successor(name) for name in sorted(public)}
    except BaseException:
        _remove_package()
        sys.modules.update(earlier)
        sys.meta_path[:0] = finders
        raise

    _keep_apart(list(public.values()))
    for name, module in public.items():
        _forward(module, successors[name])
        parent, _, child = name.rpartition(".")
        if sys.modules.get(name) is successors[name]:
            sys.modules[name] = module
            if parent:
                setattr(successors[parent], child, module)
    return ModuleSpec(reloading, _AlreadyRun(successors[reloading]))  # type: ignore[arg-type]


def _remove_package() -> dict[str, ModuleType]:
    names = [name for name in list(sys.modules) if f"{name}.".startswith(f"{PACKAGE}.")]
    return {name: sys.modules.pop(name) for name in names}


def _is_public(name: str, module: object) -> bool:
    is_ours = name.startswith(f"{PACKAGE}.runtime.") or name == f"{PACKAGE}._ext"
    return isinstance(module, ModuleType) and not is_ours


def _successor(name: str) -> ModuleType:
    """Import a module. One that the new build lacks becomes empty."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
    return ModuleType(name)


def _keep_apart(modules: list[ModuleType]) -> None:
    """Where the old code refers to one of its modules, give it a copy, which will not be forwarded."""
    copies = {id(module): ModuleType(module.__name__) for module in modules}
    for module in modules:
        namespace = vars(module)
        namespace.update({name: copies[id(x)] for name, x in namespace.items() if id(x) in copies})
        vars(copies[id(module)]).update(namespace)


def _forward(module: ModuleType, successor: ModuleType) -> None:
    methods = {
        "__getattribute__": lambda _, name: getattr(successor, name),
        "__setattr__": lambda _, name, value: setattr(successor, name, value),
        "__delattr__": lambda _, name: delattr(successor, name),
        "__repr__": lambda _: repr(successor),
    }
    object.__setattr__(module, "__class__", type("module", (ModuleType,), methods))


class _AlreadyRun:
    """A loader that only undoes what reload does to a module's attributes."""

    def __init__(self, module: ModuleType) -> None:
        self._attributes = {name: vars(module)[name] for name in ("__loader__", "__package__", "__spec__")}

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(self._attributes)
