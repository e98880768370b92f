"""Decides how an object comes in: by which route as a tensor, or else as which built-in value."""

import os
import sys
from collections.abc import Mapping, Sequence

from .._hints import Any
from .._numbers import JAX_FORM, NO_FORM, NUMPY_FORM, OTHER_FORM, TENSOR_FORM, TORCH_FORM

TABLE_NAME = "__dlpack_c_exchange_api__"
BYPASSED_BY_TABLE = ("__dlpack__", "__dlpack_device__", "__torch_function__", "__torch_dispatch__")


class _Absent:
    """Stands for a class of a framework that is not loaded."""


def loaded(module: str, name: str) -> Any:
    """Return a framework's class, without importing the framework."""
    return getattr(sys.modules.get(module), name, _Absent)


def _overrides_table(cls: type) -> bool:
    # nn.Parameter's __torch_function__ only switches the hook off.
    harmless = getattr(sys.modules.get("torch._C"), "_disabled_torch_function_impl", None)
    for base in cls.__mro__:
        if TABLE_NAME in vars(base):
            return False
        if any(vars(base).get(name, harmless) is not harmless for name in BYPASSED_BY_TABLE):
            return True
    return False


def _form_of(cls: type, table: object) -> int:
    if issubclass(cls, loaded("torch", "Tensor")):
        return TORCH_FORM
    if issubclass(cls, loaded("numpy", "ndarray")):
        return NUMPY_FORM
    if any(base.__module__.partition(".")[0] in ("jax", "jaxlib") for base in cls.__mro__):
        return JAX_FORM
    if hasattr(cls, "_dlpackgo_origin"):  # another built module's
        return TENSOR_FORM
    has_module = hasattr(cls, "__array_namespace__") or issubclass(cls, loaded("cupy", "ndarray"))
    return OTHER_FORM if table is not None or has_module else NO_FORM


def has_arrow(cls: type) -> bool:
    """Report whether a class has Arrow's PyCapsule interface, and is no array first.

    A PIL image is one, and so is a named container of ours, which lies over one.
    """
    has_interface = hasattr(cls, "__arrow_c_array__") or hasattr(cls, "__arrow_c_stream__")
    return has_interface and not hasattr(cls, "__array_interface__") and not hasattr(cls, "_over")


def is_pandas_column(cls: type) -> bool:
    kinds = ("pandas", "Series"), ("pandas", "Index"), ("pandas.api.extensions", "ExtensionArray")
    return any(issubclass(cls, loaded(*kind)) for kind in kinds)


def is_table(cls: type) -> bool:
    """Report whether a class has named columns, as the frames and the tables of all libraries have."""
    has_names = hasattr(cls, "columns") or issubclass(cls, dict)
    return issubclass(cls, loaded("pandas", "DataFrame")) or (has_arrow(cls) and has_names)


def classify(cls: Any) -> dict[str, object]:
    """Return a type's route, the capsule of its C functions, its form, and whether it may be a column."""
    found = _route_of(cls)
    is_arrow_column = has_arrow(cls) and not is_table(cls)
    return {**found, "may_be_column": found["form"] == NUMPY_FORM or is_arrow_column or is_pandas_column(cls)}


def _route_of(cls: Any) -> dict[str, object]:
    if cls is loaded("numpy", "ndarray") and sys.modules["numpy"].__version__[:2] in ("1.", "2."):
        name = "numpy._core._multiarray_umath"
        module = sys.modules.get(name) or sys.modules.get(name.replace("_core", "core"))
        return {"route": "ndarray", "capsule": getattr(module, "_ARRAY_API", None), "form": NUMPY_FORM}
    if issubclass(cls, loaded("numpy", "generic")):
        return {"route": "scalar", "capsule": None, "form": NO_FORM}
    table = getattr(cls, TABLE_NAME, None)
    form = _form_of(cls, table)
    if table is None or _overrides_table(cls):
        return {"route": "negotiate", "capsule": table, "form": form}
    # A subclass with a table of its own, such as ReadOnlyTensorWrapper, has more to say than torch's.
    is_torchs = form == TORCH_FORM and table is getattr(loaded("torch", "Tensor"), TABLE_NAME, None)
    return {"route": "torch" if is_torchs else "table", "capsule": table, "form": form}


def has_tangent(value: Any) -> bool:
    """Report whether a value is a dual tensor of torch's forward mode."""
    if not isinstance(value, loaded("torch", "Tensor")):
        return False
    torch = sys.modules["torch"]
    if torch.autograd.forward_ad._current_level < 0 or not torch._C._is_fwd_grad_enabled():
        return False
    with torch._C.DisableTorchFunction():
        return torch.autograd.forward_ad.unpack_dual(value).tangent is not None


def builtin_value(value: Any) -> object:
    """Return the bool, number, str, tuple, dict or Go object that a value stands for, or None."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, bytearray | memoryview):
        return tuple(value)
    if hasattr(type(value), "_go_pointer"):
        return value._go_pointer()
    if hasattr(type(value), "item"):
        # A 0-d array converts to int and float whatever its dtype, so ask for the element itself.
        kind = getattr(getattr(value, "dtype", None), "kind", "f")
        if getattr(value, "ndim", None) != 0 or kind in "mMO" or getattr(value, "requires_grad", False):
            return None
        if isinstance(value, loaded("numpy.ma", "MaskedArray")) or has_tangent(value):
            return None
        value = value.item()
    if type(value) in (bool, int, float, complex, str):
        return value
    if hasattr(type(value), "__index__"):
        return int(value)
    if isinstance(value, complex | loaded("numpy", "complexfloating")):
        return complex(value)
    return float(value) if hasattr(type(value), "__float__") else None
