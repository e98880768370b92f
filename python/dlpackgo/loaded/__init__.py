"""The modules that dlpackgo.load has built. Any process that shares the cache can import them by name.

The cache is not this package's path, or a tool that walks the package would load every build in it.
"""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location

from dlpackgo_build import loads


class _Finder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        parent, _, build = name.rpartition(".")
        if parent != __name__:
            return None
        file = loads.directory() / build / "__init__.py"
        return spec_from_file_location(name, file) if file.exists() else None


sys.meta_path.append(_Finder())
