"""The element type of a Tensor."""

import builtins
import importlib
import sys

from .._bind import function
from .._cache import cache
from .._hints import Any

_name_of = function(":dtype")

KINDS = {
    "bool": "b",
    **{f"int{bits}": "i" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": "u" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": "f" for bits in (16, 32, 64)},
    **{f"complex{bits}": "c" for bits in (64, 128)},
}
SPELLINGS = {*"bBhHiIlLqQuefdFDc?", "int", "uint", "float", "complex", "half", "single", "double"}
BUILTIN_NAMES: dict[object, str] = {bool: "bool", int: "int64", float: "float64", complex: "complex128"}


class DType(str):
    """An element type: its name, such as "float32", with DLPack's three numbers.

    It also equals the same type of NumPy, PyTorch or JAX, and hashes as its name.
    """

    code: int
    bits: int
    lanes: int

    @property
    def name(self) -> str:
        """The name, as a plain str."""
        return str.__str__(self)

    @property
    def kind(self) -> str:
        """NumPy's letter for the kind of number, or "V" where it has none."""
        return KINDS.get(self.name, "V")

    @property
    def itemsize(self) -> int:
        """The size of one element in bytes, rounded up."""
        return (self.bits * self.lanes + 7) // 8

    @property
    def type(self) -> builtins.type[Any]:
        """NumPy's scalar type."""
        try:
            scalar: builtins.type[Any] = importlib.import_module("numpy").dtype(self.name).type
        except (ImportError, TypeError):
            raise AttributeError(f"NumPy has no {self}, or is not installed") from None
        return scalar

    def __eq__(self, other: object) -> bool:
        same = str.__eq__(self, other)
        name = None if same is True else _name_in_framework(other)
        return same if name is None else self.name == name

    def __ne__(self, other: object) -> bool:
        same = self.__eq__(other)
        return same if same is NotImplemented else not same

    def __hash__(self) -> int:
        return str.__hash__(self)


def _name_in_framework(dtype: Any) -> str | None:
    """Return our name for another library's dtype, or None if it is not one."""
    numpy = sys.modules.get("numpy")
    torch = sys.modules.get("torch")
    if isinstance(dtype, getattr(torch, "dtype", ())):
        return str(dtype).removeprefix("torch.")
    if type(dtype) is type and dtype in BUILTIN_NAMES:
        return BUILTIN_NAMES[dtype]
    if numpy is None or not isinstance(dtype, str | type | numpy.dtype):
        return None
    # Our own names need no translation, and of NumPy's other spellings some warn.
    if isinstance(dtype, str) and (
        dtype in KINDS or dtype.lstrip("<>=|").rstrip("0123456789") not in SPELLINGS
    ):
        return None
    try:
        found = numpy.dtype(dtype)
    except (TypeError, ValueError):
        return None
    return str(found.name) if found.isnative else None


@cache
def dtype_of(numbers: tuple[int, ...]) -> DType:
    """Return the dtype with DLPack's code, bits and lanes."""
    named = DType(_name_of(*numbers))
    named.code, named.bits, named.lanes = numbers
    return named
