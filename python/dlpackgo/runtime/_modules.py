"""Gives modules, classes and functions the names under which users find them.

A package with an __init__.py of its own has the generated modules below a private one, such as proj._go. Only
running that file shows what it re-exports, and pickle refuses a name that leads to some other object. So each
thing gets its public name once a hand-written module has been imported, and is seen to have it.

Every name that a generated module may have had can still be imported, since stored pickles have those.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from types import FunctionType, ModuleType

from ._classes import _registry
from ._hints import Any
from ._process._imports import after_import, usual_spec

_PRIVATE = "_go"  # where a project with an __init__.py has its bindings

_Spec: Any = type(__spec__)


class _Names:
    """What is known of one import of the package. Generated modules go by their names below the top one."""

    def __init__(self, package: str, top: str, homes: dict[str, str]) -> None:
        self.package = package
        self.top = top
        self.homes = homes  # each generated module, by its own name and by any that it had before
        self.loaded: dict[str, ModuleType] = {}
        self.aliases: dict[str, str] = {}  # the full public name of each that has been re-exported as a whole
        self.folders: dict[str, list[str]] = {}  # by such a name, the hand-written folders that have it too

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> Any:
        if not name.startswith(self.package + "."):
            return None
        parent, _, child = name.rpartition(".")
        below = name.removeprefix(self.package + ".")
        below = "" if below == _PRIVATE else below.removeprefix(_PRIVATE + ".")
        for home, module in list(self.loaded.items()):
            # In that module's own path, the usual finders would run a child's file a second time.
            if _is_imported_as(module, parent) and module.__name__ != parent:
                path = self.folders.get(parent, [])
                below = _join(home, child) if _join(home, child) in self.homes else below
        is_above_one = any(other.startswith(below + ".") for other in self.homes)
        if below not in self.homes and not is_above_one and parent not in self.folders:
            return None

        spec = usual_spec(self, name, path, target)
        if spec is not None and target is not None:  # it is being reloaded
            return spec
        if spec is not None and spec.origin is not None:
            if self.top != self.package and name == _join(self.package, below):
                after_import(spec, self.publish)
            return spec
        if below in self.homes:
            return _Spec(name, _Alias(_join(self.top, self.homes[below])))
        return spec or (_Spec(name, None, is_package=True) if is_above_one else None)

    def add(self, below: str, module: ModuleType) -> None:
        """Note a generated module that has run."""
        self.loaded[below] = module
        if self.top == self.package:
            return
        parent, _, child = below.rpartition(".")
        if below and parent in self.aliases:
            self._alias(below, f"{self.aliases[parent]}.{child}")
        twin = sys.modules.get(_join(self.package, below))
        if twin is None or _is_imported_as(module, _join(self.package, below)):
            return
        if getattr(twin.__spec__, "_initializing", False):
            after_import(twin.__spec__, self.publish)
        else:
            self.publish(twin)

    def publish(self, public: ModuleType) -> None:
        """Name after a hand-written module whatever that has re-exported."""
        own = vars(public)
        if public.__name__ == self.package and "" in self.loaded:
            own.setdefault("__version__", self.loaded[""].__version__)
        for module in list(self.loaded.values()):
            listed = {name: x for name, x in vars(module).items() if name in own and own[name] is x}
            if _rename(listed, module, public.__name__):
                _offer(public, module)
        for name, value in list(own.items()):
            for below, module in list(self.loaded.items()):
                if value is module and not name.startswith("_"):
                    self._alias(below, f"{public.__name__}.{name}")

    def _alias(self, below: str, name: str) -> None:
        """Make a generated module the public one of some name, unless a hand-written one has that."""
        module = self.loaded[below]
        above = name.rpartition(".")[0]
        path = self.folders.get(above, getattr(sys.modules.get(above), "__path__", []))
        rival = usual_spec(self, name, path)
        if rival is not None and rival.origin is not None:
            return
        self.folders[name] = [] if rival is None else list(rival.submodule_search_locations)
        sys.modules[name] = module
        self.aliases.setdefault(below, name)
        _rename(_definitions(module), module, name)
        for other in list(self.loaded):
            parent, _, child = other.rpartition(".")
            if other and parent == below:
                self._alias(other, f"{name}.{child}")


class _Alias:
    """A loader that gives another module in place of the one that is being imported."""

    def __init__(self, real: str) -> None:
        self._real = real

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        __import__(self._real)
        sys.modules[module.__name__] = sys.modules[self._real]


def _join(parent: str, child: str) -> str:
    return f"{parent}.{child}".strip(".")


def _is_imported_as(module: ModuleType, name: str) -> bool:
    """After a reload, sys.modules has an earlier module that only shows this one's namespace."""
    return getattr(sys.modules.get(name), "__dict__", None) is vars(module)


def _definitions(module: ModuleType) -> dict[str, Any]:
    """Return what a generated module has, also under names that are no identifiers."""
    unlisted = _registry.unlisted.items()
    return vars(module) | {name: x for (home, name), x in unlisted if home == module.__name__}


def _rename(things: dict[str, Any], module: ModuleType, public: str) -> dict[str, Any]:
    """Move those of a module's things that are its own classes and functions, and return them."""
    homes = module.__name__, public  # the second if the package is being imported again
    moved = {
        name: thing
        for name, thing in things.items()
        if getattr(thing, "__module__", None) in homes and getattr(thing, "__name__", None) == name
    }
    for thing in moved.values():
        thing.__module__ = public
        for member in vars(thing).values() if isinstance(thing, type) else ():
            if isinstance(member, FunctionType) and member.__module__ == module.__name__:
                member.__module__ = public
    return moved


def _offer(public: ModuleType, module: ModuleType) -> None:
    """Let a hand-written module have what no import of * brings, such as Stack[int], without showing it."""
    own = vars(public)
    unlisted = {
        name: thing
        for name, thing in _definitions(module).items()
        if name not in module.__all__ and name not in own and not name.startswith("_")
    }
    offered = _rename(unlisted, module, public.__name__)
    if not offered:
        return
    earlier = own.get("__getattr__")

    def __getattr__(name: str) -> object:
        if name in offered:
            return offered[name]
        if earlier is None:
            raise AttributeError(f"module {public.__name__!r} has no attribute {name!r}", name=name)
        return earlier(name)

    own["__getattr__"] = __getattr__


_names: dict[str, _Names] = {}  # by the name of the package, which may vary, as in pytest's importlib mode


def add(runtime: str, name: str, below: str, homes: dict[str, str] | None = None) -> None:
    """End each import of a generated module. The top one, which is the first, tells of all that there are."""
    package = runtime.rpartition(".")[0]
    if homes is not None and package not in _names:
        _names[package] = _Names(package, name, homes)
    if package not in _names or name not in sys.modules:
        return  # it was run without being imported
    if _names[package] not in sys.meta_path:
        sys.meta_path.insert(0, _names[package])
    _names[package].add(below, sys.modules[name])


def finders() -> list[_Names]:
    """Return those that this module has put in sys.meta_path."""
    return [names for names in _names.values() if names in sys.meta_path]
