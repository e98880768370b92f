"""What a torch operator does with real tensors."""

# A user may check a whole wheel where torch is not installed.
# mypy: disable-error-code="import-not-found,unused-ignore"

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ..._ext import from_dlpack
from .._copies import implicit_copy
from ._operators import Operator, Shape, dtype_name
from ._torch_kernels import device_of, packed, unpacked

_MOST_PLANS = 256  # of one kernel
_NUMBERS = int, float, complex


@dataclass(frozen=True, slots=True, kw_only=True)
class _Plan:
    """What follows from the kinds of a call's arguments, whatever their extents and values."""

    # Positions among all of the arguments.
    tracked: list[int]  # they require grad, which Go would refuse
    copied: list[int]  # Go may write to them, and torch has been told that it does not
    lifted: list[int]  # they get an axis, without which their dtype would not count in an array call

    # Of the results.
    dtypes: list[torch.dtype]
    device: torch.device


class Kernel:
    """Calls an operator's Go function, and gives torch the results that it was told to expect."""

    def __init__(self, op: Operator, mutates: bool) -> None:
        self.op = op
        self._mutates = mutates
        self._plans: dict[Hashable, _Plan] = {}
        # Go checks the shapes that directives give. These two have theirs from the arguments instead.
        self._checks_shapes = op.elementwise or op.gradients_of is not None

    def run(self, *free: Any) -> Any:
        op = self.op
        key: tuple[Any, ...] = ()  # all that a plan depends on
        for x in free:
            key += (x.dtype, x.ndim, x.device, x.requires_grad) if isinstance(x, Tensor) else (type(x),)
        args = free if len(free) == len(op.params) else op.complete(free)
        plan = self._plans.get(key) or self._add_plan(key, args)
        if plan.tracked:
            args = [x.detach() if i in plan.tracked else x for i, x in enumerate(args)]
        shapes = op.shapes(args, _broadcast) if self._checks_shapes else None
        results = self._call_on_stand_ins(plan, args) if plan.copied or plan.lifted else op.call(*args)
        if len(plan.dtypes) == 1:
            return self._owned(plan, args, shapes, 0, results)
        return packed([self._owned(plan, args, shapes, *each) for each in enumerate(unpacked(op, results))])

    def _add_plan(self, key: Hashable, args: Sequence[Any]) -> _Plan:
        """Return the plan for some arguments, or raise if their dtypes or ranks are wrong."""
        op = self.op
        outputs = op.outputs(args, _broadcast)
        instance = op.instance(args)
        tensors = [(i, p, args[i]) for i, p in op.free() if isinstance(args[i], Tensor)]
        plan = _Plan(
            tracked=[i for i, _, x in tensors if x.requires_grad],
            copied=[i for i, p, _ in tensors if p.kind == "written" and not self._mutates],
            lifted=[
                i
                for i, p, x in tensors
                if op.elementwise and x.ndim == 0 and dtype_name(x) == p.dtypes[instance]
            ],
            dtypes=[getattr(torch, dtype) for _, dtype in outputs],
            device=device_of(args),
        )
        if len(self._plans) >= _MOST_PLANS:
            self._plans.clear()
        self._plans[key] = plan
        return plan

    def _call_on_stand_ins(self, plan: _Plan, given: Sequence[Any]) -> Any:
        op = self.op
        args = list(given)
        for i in plan.lifted:
            args[i] = given[i][None]
        for i in plan.copied:
            why = f"it may write '{op.params[i].name}'"
            args[i] = implicit_copy(from_dlpack(given[i]), op.label, why).torch()
        results = op.call(*args)
        for i in plan.copied:
            if op.gradients_of is None and not torch.allclose(args[i], given[i], 0, 0, equal_nan=True):
                raise ValueError(
                    f"{op.label} wrote to '{op.params[i].name}', but has a gradient; let Go work on a copy"
                )
        return results

    def _owned(
        self, plan: _Plan, args: Sequence[Any], shapes: Sequence[Shape] | None, k: int, result: Any
    ) -> Any:
        """Return result k as torch expects it: contiguous, and its own to overwrite."""
        op = self.op
        dtype = plan.dtypes[k]
        if result is None or (op.gradients_of and args[op.gradients_of[k]] is None):
            return _absent(op, op.shapes(args, _broadcast)[k], dtype, plan.device)
        if isinstance(result, _NUMBERS):
            return torch.tensor(result, dtype=dtype, device=plan.device)
        is_its_own = op.elementwise or (op.gives_new and result.is_contiguous and not result.readonly)
        if not is_its_own and result.size:
            result = implicit_copy(
                result, op.label, "torch may overwrite a result, and Go may not be done with it"
            )
        tensor = result._for_torch(Tensor, op.label)  # as in torch(), which must first look for that class
        if not isinstance(tensor, Tensor):  # this torch has no exchange table
            tensor = result.torch()
        if tensor.dtype != dtype or tensor.device != plan.device:
            raise TypeError(
                f"{op.label}: want a result of {str(dtype).removeprefix('torch.')} on {plan.device}, "
                f"got {tensor.dtype} on {tensor.device}"
            )
        return tensor if shapes is None else _reshaped(op, tensor, shapes[k])


def _broadcast(*shapes: Shape) -> Shape:
    # torch's function costs as much as the rest of a call, and has nothing to do unless two arrays differ.
    distinct = set(shapes) - {()}
    if len(distinct) > 1:
        return tuple(torch.broadcast_shapes(*shapes))  # type: ignore[no-untyped-call]
    return distinct.pop() if distinct else ()


def _absent(op: Operator, shape: Shape, dtype: torch.dtype, device: torch.device) -> Tensor:
    """Return the empty tensor that nil stands for."""
    shape = tuple(n or 0 for n in shape)
    if 0 not in shape:
        raise ValueError(f"{op.label}: want a result of shape {shape}, got None")
    return torch.empty(shape, dtype=dtype, device=device)


def _reshaped(op: Operator, result: Tensor, shape: Shape) -> Tensor:
    """Return a result in its shape, which a slice may lack."""
    if result.shape == shape:
        return result
    if result.numel() != torch.Size(shape).numel() or (result.numel() and result.ndim != 1):
        raise ValueError(f"{op.label}: want a result of shape {shape}, got {tuple(result.shape)}")
    return result.reshape(shape).detach()
