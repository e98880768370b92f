"""Import modules from a directory, and create a file there if that returns."""

import importlib
import sys

directory, *modules = sys.argv[1:]
sys.path.insert(0, directory)
try:
    for module in modules:
        importlib.import_module(module)
except ImportError as error:
    sys.exit(f"ImportError: {error}")
open(f"{directory}/.imported", "w").close()
