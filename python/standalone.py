"""Imports part of the runtime package from memory, for a hand-written extension on pkg/exchange."""

import importlib
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType


def load(extension: ModuleType, sources: dict[str, str]) -> dict[str, ModuleType]:
    """Import sources, given by path, in a package of their own. Return the modules as hooks.h names them."""
    top = ModuleType(f"_dlpackgo_{id(extension):x}")
    runtime = ModuleType(f"{top.__name__}.runtime")
    directory = f"/{top.__name__}/runtime"
    files = {f"{directory}/{path}": text for path, text in sources.items()}
    paths = {_module_name(runtime.__name__, path): f"{directory}/{path}" for path in sources}

    class Importer(SourceFileLoader):
        def get_data(self, path: str) -> bytes:
            return files[path].encode()

        @classmethod
        def find_spec(cls, name: str, target: object = None) -> ModuleSpec:
            path = paths[name]
            spec = ModuleSpec(name, cls(name, path), origin=path)
            if path.endswith("/__init__.py"):
                spec.submodule_search_locations = [directory]  # so that this importer is asked again
            return spec

    vars(top)["_ext"] = extension
    runtime.__path__ = [directory]
    sys.modules.update({top.__name__: top, runtime.__name__: runtime})
    sys.path_importer_cache[directory] = Importer
    modules = {name.rpartition(".")[2]: importlib.import_module(name) for name in paths}
    # No other process has this package, so an error pickles as its first built-in base.
    for cls in modules["_errors"].TWO_KINDS.values():
        cls.__module__ = "dlpackgo"
        cls.__reduce__ = lambda self: (type(self).__bases__[0], self.args)
    return modules


def _module_name(package: str, path: str) -> str:
    return f"{package}/{path}".removesuffix(".py").removesuffix("/__init__").replace("/", ".")
