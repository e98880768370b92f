"""Makes every import of the package, in one process, give the same classes and functions.

There is one Go runtime however often Python forgets the package or reloads it, and it raises and returns
one set of classes. So the extension keeps what each module first defined, as CPython does for a C module.
"""

from __future__ import annotations

import sys

from .. import _ext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SET_BY_IMPORT = {*vars(type(sys)("")), "__builtins__", "__cached__", "__file__", "__path__"}
_kept = _ext.kept()  # which refuses a subinterpreter


def _key(namespace: dict[str, Any]) -> str:
    """Return a module's name inside the package, whose own may vary, as in pytest's importlib mode."""
    return str(namespace["__name__"]).removeprefix(namespace["__package__"].removesuffix(".runtime"))


def restore(namespace: dict[str, Any]) -> bool:
    """Give a module's globals what keep() saved, and report whether it had saved any."""
    if _key(namespace) not in _kept:
        return False
    values, submodules = _kept[_key(namespace)]
    namespace.update(values)
    for name in submodules:
        sys.modules[f"{namespace['__name__']}.{name}"] = values[name]
    return True


def keep(namespace: dict[str, Any]) -> None:
    """Save a module's globals at its end. If it has run before, put those of the first run back."""
    if not restore(namespace):
        values = {name: value for name, value in namespace.items() if name not in _SET_BY_IMPORT}
        submodules = [name for name in values if f"{namespace['__name__']}.{name}" in sys.modules]
        _kept[_key(namespace)] = values, submodules
