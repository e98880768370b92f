"""What a torch operator does with real tensors, with fake ones, and with a batch."""

# A user may check a whole wheel where torch is not installed.
# mypy: disable-error-code="import-not-found,unused-ignore"

from collections.abc import Sequence
from typing import Any

import torch

from ..._ext import from_dlpack
from .._copies import implicit_copy
from ._operators import Operator, Shape, dtype_name


def packed(results: Sequence[Any]) -> Any:
    return results[0] if len(results) == 1 else tuple(results) or None


def unpacked(op: Operator, results: Any) -> Sequence[Any]:
    return [results] if len(op.results) == 1 else results or ()


def _device(args: Sequence[Any]) -> torch.device:
    return next((x.device for x in args if isinstance(x, torch.Tensor)), torch.device("cpu"))


def _owned(op: Operator, result: Any, shape: Shape, dtype: str, device: torch.device) -> torch.Tensor:
    """Return a result as torch expects it: contiguous, and its own to overwrite."""
    if None in shape:  # Go has checked the other extents
        shape = tuple(n or 0 for n in shape) if result is None else tuple(getattr(result, "shape", shape))
    if result is None and 0 in shape:
        return torch.empty(shape, dtype=getattr(torch, dtype), device=device)
    if isinstance(result, int | float | complex):
        return torch.tensor(result, dtype=getattr(torch, dtype), device=device).reshape(shape)
    if result is None:
        raise ValueError(f"{op.label}: want a result of shape {shape}, got None")
    is_its_own = op.elementwise or (op.gives_new and result.is_contiguous and not result.readonly)
    if result.size and not is_its_own:
        result = implicit_copy(
            result, op.label, "torch may overwrite a result, and Go may not be done with it"
        )
    result = result.torch()
    if dtype_name(result) != dtype or result.device != device:
        raise TypeError(
            f"{op.label}: want a result of {dtype} on {device}, got {result.dtype} on {result.device}"
        )
    if result.shape == shape:
        return result  # type: ignore[no-any-return]
    if result.numel() != torch.Size(shape).numel() or (result.numel() and result.ndim != 1):
        raise ValueError(f"{op.label}: want a result of shape {shape}, got {tuple(result.shape)}")
    return result.reshape(shape).detach()  # type: ignore[no-any-return]


def run(op: Operator, mutates: bool, free: Sequence[Any]) -> Any:
    args = op.complete([x.detach() if isinstance(x, torch.Tensor) and x.requires_grad else x for x in free])
    outputs = op.outputs(args, torch.broadcast_shapes)
    given = list(args)
    for i, p in op.free():
        if p.kind == "written" and not mutates and args[i] is not None:
            args[i] = implicit_copy(from_dlpack(args[i]), op.label, f"it may write '{p.name}'").torch()
        elif op.elementwise and args[i].ndim == 0 and dtype_name(args[i]) == p.dtypes[op.instance(given)]:
            args[i] = args[i][None]  # so that its dtype counts
    results = unpacked(op, op.call(*args))
    for i, p in op.free():
        if p.kind == "written" and op.gradients_of is None and args[i] is not given[i]:
            if not torch.allclose(args[i], given[i], 0, 0, equal_nan=True):
                raise ValueError(f"{op.label} wrote to '{p.name}', but has a gradient; let Go work on a copy")
    absent = [args[i] is None for i in op.gradients_of or ()] or [False] * len(outputs)
    return packed(
        [
            _owned(op, None if is_absent else result, shape, dtype, _device(args))
            for result, (shape, dtype), is_absent in zip(results, outputs, absent, strict=True)
        ]
    )


def _fake_extent(extent: Any) -> Any:
    return torch.library.get_ctx().new_dynamic_size() if extent is None else extent


def empty(op: Operator, free: Sequence[Any], batch: Shape = ()) -> Any:
    args = op.complete(free)
    outputs = op.outputs(args, torch.broadcast_shapes)
    return packed(
        [
            torch.empty(
                batch + tuple(map(_fake_extent, shape)), dtype=getattr(torch, dtype), device=_device(args)
            )
            for shape, dtype in outputs
        ]
    )


def batched(op: Operator, call: Any, mutates: bool, size: int, axes: Any, free: Sequence[Any]) -> Any:
    """Return the results for a batch, along their first axis."""
    if op.has_open_shapes:
        raise ValueError(f"{op.label} cannot be mapped over: the shape of a result depends on the data")
    pairs = [
        (x if axis is None else x.movedim(axis, 0), axis is not None)
        for x, axis in zip(free, axes, strict=True)
    ]
    if op.elementwise:
        ranks = [x.ndim - many for x, many in pairs] + [getattr(x, "ndim", 0) for x in op.fixed.values()]
        return call(*(x[:, *[None] * (max(ranks) + 1 - x.ndim)] if many else x for x, many in pairs))
    for (_, p), (x, many) in zip(op.free(), pairs, strict=False):
        if p.kind == "written" and x is not None and not many and mutates:
            raise ValueError(f"{op.label} may write '{p.name}', so vmap must map over it too")
    if size == 0:
        return empty(op, [x.new_empty(x.shape[1:]) if many else x for x, many in pairs], (0,))
    rows = [unpacked(op, call(*(x[i] if many else x for x, many in pairs))) for i in range(size)]
    return packed([torch.stack(column) for column in zip(*rows, strict=True)])
