"""Makes every import of the package, in one process, give the same classes and functions.

There is one Go runtime however often Python forgets the package or reloads it, and it raises and returns
one set of classes. So the extension keeps what each module first defined, as CPython does for a C module.
"""

import sys

from .. import _ext
from ._hints import Any

PACKAGE = __name__.rsplit(".", 2)[0]
_SET_BY_IMPORT = {*vars(type(sys)("")), "__builtins__", "__cached__", "__file__", "__path__"}
_kept = _ext.kept()  # which refuses a subinterpreter


def _key(namespace: dict[str, Any]) -> str:
    """Return a module's name inside the package, whose own may vary, as in pytest's importlib mode."""
    return str(namespace["__name__"]).removeprefix(namespace["__package__"].removesuffix(".runtime"))


def restore(namespace: dict[str, Any], key: str = "") -> bool:
    """Give a module's globals what keep() saved, and report whether it had saved any."""
    key = key or _key(namespace)
    if key not in _kept:
        return False
    values, submodules = _kept[key]
    namespace.update(values)
    for name in submodules:
        sys.modules[f"{namespace['__name__']}.{name}"] = values[name]
    return True


def keep(namespace: dict[str, Any], key: str = "") -> None:
    """Save a module's globals at its end. If it has run before, put those of the first run back."""
    if not restore(namespace, key):
        values = {name: value for name, value in namespace.items() if name not in _SET_BY_IMPORT}
        submodules = [
            name
            for name, value in values.items()
            if type(value) is type(sys) and f"{namespace['__name__']}.{name}" in sys.modules
        ]
        _kept[key or _key(namespace)] = values, submodules
