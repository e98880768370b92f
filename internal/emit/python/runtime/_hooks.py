"""What the extension asks of Python in the course of a call."""

import sys
import warnings

from .. import _ext
from . import _errors, _fields, _objects, _tensor
from ._bind import PACKAGE

exception = _errors.build
copy_of, warn_if_unnamed, warn_lost = _fields.copy_of, _fields.warn_if_unnamed, _fields.warn_lost
CopyWatcher = _fields.CopyWatcher
check_overrides, pair, partner = _objects.check_overrides, _objects.pair, _objects.partner


def greenlet() -> object:
    """Return the current greenlet, or None for a thread's main one."""
    current = getattr(sys.modules.get("greenlet"), "getcurrent", lambda: None)()
    return None if current is None or current.parent is None else current


def like(model: object, tensor: _ext.Tensor, where: str) -> object:
    """Give a result in the framework of an argument whose type has no exchange table."""
    for cls in type(model).__mro__:
        framework = cls.__module__.partition(".")[0]
        if framework == "numpy":
            return tensor.numpy()
        if framework in ("jax", "jaxlib"):
            return _tensor.to_jax(tensor, where)
        if framework == "torch":
            return tensor.torch()
        if framework == "cupy":
            return sys.modules[framework].from_dlpack(tensor)
    namespace = getattr(model, "__array_namespace__", None)
    return namespace().from_dlpack(tensor) if namespace else tensor


def variables_lost(writers: set[str]) -> None:
    notes = "; ".join(sorted(writers))
    writers.clear()
    warnings.warn(
        f"{PACKAGE}: Go's package variables start over in a forked process, and what the parent set is "
        f"lost ({notes}); make those calls in the worker too",
        RuntimeWarning,
        stacklevel=2,
    )


_ext.connect(sys.modules[__name__])
