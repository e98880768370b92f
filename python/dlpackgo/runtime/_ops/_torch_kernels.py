"""What a torch operator does with fake tensors, and with a batch."""

# A user may check a whole wheel where torch is not installed.
# mypy: disable-error-code="import-not-found,unused-ignore"

from collections.abc import Sequence
from typing import Any

import torch

from ._operators import Operator, Shape


def packed(results: Sequence[Any]) -> Any:
    return results[0] if len(results) == 1 else tuple(results) or None


def unpacked(op: Operator, results: Any) -> Sequence[Any]:
    return [results] if len(op.results) == 1 else results or ()


def device_of(args: Sequence[Any]) -> torch.device:
    return next((x.device for x in args if isinstance(x, torch.Tensor)), torch.device("cpu"))


def _fake_extent(extent: Any) -> Any:
    return torch.library.get_ctx().new_dynamic_size() if extent is None else extent


def empty(op: Operator, free: Sequence[Any], batch: Shape = ()) -> Any:
    args = op.complete(free)
    outputs = op.outputs(args, torch.broadcast_shapes)
    return packed(
        [
            torch.empty(
                batch + tuple(map(_fake_extent, shape)), dtype=getattr(torch, dtype), device=device_of(args)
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
