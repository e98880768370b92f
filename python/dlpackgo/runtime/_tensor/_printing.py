"""A Tensor as text."""

from ..._ext import Tensor
from .._exchange._negotiate import CPU, CUDA
from ._elements import is_readable

# A tensor of more than WHOLE elements shows EDGE at both ends of each axis, and none if that is still more
# than MOST, as it may be at a high rank.
WHOLE = 100
EDGE = 3
MOST = 1500
DIGITS = {"float16": 4, "bfloat16": 3, "float32": 7, "complex64": 7}


def _shown(value: complex, digits: int | None) -> str:
    """Leave out the digits that widening to a Python number has made up."""
    return repr(value if digits is None else type(value)(format(value, f".{digits}g")))


def _values(tensor: Tensor, cut: bool, indent: int) -> str:
    if tensor.ndim == 0:
        return _shown(tensor.item(), DIGITS.get(tensor.dtype.name))
    n = len(tensor)
    shown = [*range(EDGE), None, *range(n - EDGE, n)] if cut and n > 2 * EDGE else list(range(n))
    parts = ("..." if i is None else _values(tensor[i, ...], cut, indent + 1) for i in shown)
    gap = " " if tensor.ndim == 1 else "\n" * (tensor.ndim - 1) + " " * (indent + 1)
    return f"[{f',{gap}'.join(parts)}]"


def to_text(tensor: Tensor) -> str:
    kind, index = tensor.device
    count = 1
    for extent in tensor.shape:
        count *= min(extent, 2 * EDGE)
    fields = []
    if 0 < count <= MOST and is_readable(tensor):
        try:
            fields.append(_values(tensor, tensor.size > WHOLE, len("Tensor(")))
        except BufferError:
            pass  # torch has moved the memory
    if not fields or tensor.size > WHOLE:
        fields.append(f"shape={tensor.shape}")
    fields.append(f"dtype={tensor.dtype}")
    if kind != CPU:
        fields.append(f"device={f'cuda:{index}' if kind == CUDA else tensor.device}")
    if tensor.readonly:
        fields.append("readonly")
    return f"Tensor({', '.join(fields)})"
