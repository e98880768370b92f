"""Imports part of the runtime package from memory, for a hand-written extension on pkg/exchange."""

import importlib
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType


def load(extension: ModuleType, sources: dict[str, str]) -> dict[str, object]:
    """Import sources, given by file name, in a package of their own, and return its globals."""
    top = ModuleType(f"_dlpackgo_{id(extension):x}")
    runtime, directory = ModuleType(f"{top.__name__}.runtime"), f"/{top.__name__}/runtime"

    class Importer(SourceFileLoader):
        def get_data(self, path: str) -> bytes:
            return sources[path.rpartition("/")[2]].encode()

        @classmethod
        def find_spec(cls, name: str, target: object = None) -> ModuleSpec:
            path = f"{directory}/{name.rpartition('.')[2]}.py"
            return ModuleSpec(name, cls(name, path), origin=path)

    vars(top)["_ext"], runtime.__path__ = extension, [directory]
    sys.modules.update({top.__name__: top, runtime.__name__: runtime})
    sys.path_importer_cache[directory] = Importer
    for file in sources:
        importlib.import_module(f"{runtime.__name__}.{file.removesuffix('.py')}")
    # No other process has this package, so an error pickles as its first built-in base.
    for cls in runtime._errors.TWO_KINDS.values():
        cls.__module__, cls.__reduce__ = "dlpackgo", lambda self: (type(self).__bases__[0], self.args)
    return vars(runtime)
