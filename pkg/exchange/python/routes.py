"""Decides, once for each type, how its objects come in."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .errors import _TwoKinds
    from .torch_guards import _describe_torch


SCALAR, TENSOR, NDARRAY, TABLE, TORCH, CAPSULE, NEGOTIATE = range(7)
TABLE_NAME = "__dlpack_c_exchange_api__"
BYPASSED_BY_TABLE = ("__dlpack__", "__dlpack_device__", "__torch_function__", "__torch_dispatch__")


def _loaded(module: str, name: str) -> Any:
    """Return a framework's class, or one that nothing derives from if it is not loaded."""
    return getattr(sys.modules.get(module), name, _TwoKinds)


def _overrides_table(cls: type) -> bool:
    # nn.Parameter's __torch_function__ only switches the hook off.
    harmless = getattr(sys.modules.get("torch._C"), "_disabled_torch_function_impl", None)
    for base in cls.__mro__:
        if TABLE_NAME in vars(base):
            return False
        if any(vars(base).get(name, harmless) is not harmless for name in BYPASSED_BY_TABLE):
            return True
    return False


def classify(cls: Any) -> tuple[Any, ...]:
    """Return the route, the capsule of its functions and, for torch, what its guards need."""
    if cls is _loaded("numpy", "ndarray") and sys.modules["numpy"].__version__[:2] in ("1.", "2."):
        core = sys.modules.get("numpy._core._multiarray_umath") or sys.modules.get(
            "numpy.core._multiarray_umath"
        )
        return NDARRAY, getattr(core, "_ARRAY_API", None)
    if issubclass(cls, _loaded("numpy", "generic")):
        return SCALAR, None
    table = getattr(cls, TABLE_NAME, None)
    direct = table is not None and not _overrides_table(cls)
    base = _loaded("torch", "Tensor")
    if issubclass(cls, base):
        # A subclass with a table of its own, such as ReadOnlyTensorWrapper, has more to say than torch's.
        route = TORCH if table is getattr(base, TABLE_NAME, None) else TABLE
        return route if direct else NEGOTIATE, table, _describe_torch()
    return TABLE if direct else NEGOTIATE, table
