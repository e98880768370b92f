"""Keeps a build working once another has been imported under its name, as after a reload.

Each has its own extension and its own runtime package. But a module finds another by name, so the earlier
build gets a second name, under which it finds its own.
"""

from __future__ import annotations

import os
import sys
from types import ModuleType

from . import _errors, _modules, _once
from ._bind import PACKAGE
from ._hints import Any
from ._process._shared import shared

_Spec: Any = type(__spec__)

_steps_aside: list[Any] = shared.setdefault(f"builds of {PACKAGE}", [])  # the function of each, in order
_number = len(_steps_aside)

# For what a process registers only once under a name, such as an operator of torch's.
UNIQUE_NAME = f"{PACKAGE}_{_number}" if _number else PACKAGE


def take_over() -> None:
    """Become the build that the package's name stands for."""
    if _steps_aside:
        _steps_aside[-1]()
    _steps_aside.append(_step_aside)


def _step_aside() -> None:
    for finder in _modules.finders():
        sys.meta_path.remove(finder)
    alias = f"_earlier_{_number}_{PACKAGE.replace('.', '_')}"
    top = sys.modules[alias] = ModuleType(alias)
    top.__path__ = [os.path.dirname(os.path.dirname(__file__))]
    __import__(f"{alias}.runtime")
    _errors.top = alias + _errors.top.removeprefix(PACKAGE)
    for key, module in _once.modules.items():
        spec = _Spec(f"{alias}.runtime.{key}", module.__loader__, origin=module.__file__)
        module.__spec__ = spec
        module.__package__ = spec.parent
