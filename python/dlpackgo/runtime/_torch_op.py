"""A Go function as a torch.library operator."""

# A user may check a whole wheel where torch is not installed.
# mypy: disable-error-code="import-not-found,unused-ignore"

import itertools
import numbers
import re
import zlib
from collections.abc import Sequence
from typing import Any

import torch

from .._ext import from_dlpack
from ._once import PACKAGE
from ._operators import Operand, Operator, Shape, dtype_name, maker
from ._tensor import implicit_copy

_NUMBERS: dict[Any, torch.dtype] = {
    bool: torch.bool,
    int: torch.int64,
    float: torch.float64,
    complex: torch.complex128,
}
_serial = itertools.count()


class _Defined(torch.library.CustomOpDef):  # type: ignore[name-defined,misc]
    """A plain custom_op would take a derivative in forward mode for zero, and refuse torch.func."""

    op: Operator
    takes_arrays: dict[str, bool]  # for each parameter
    mutates: bool
    transformable: Any  # a torch.autograd.Function, unless it mutates

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        args = (*map(self._argument, self.takes_arrays, args), *args[len(self.takes_arrays) :])
        kwargs = {name: self._argument(name, x) for name, x in kwargs.items()}
        is_forward_mode = torch.autograd.forward_ad._current_level >= 0
        if self.mutates and is_forward_mode:
            raise NotImplementedError(f"{self.op.label} has no derivative in forward mode")
        is_transformed = not torch.compiler.is_compiling() and torch._C._are_functorch_transforms_active()
        if self.mutates or not (is_forward_mode or is_transformed):
            return self.plain(*args, **kwargs)
        bound = self.op.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return self.transformable.apply(*bound.args)

    def plain(self, /, *args: Any, **kwargs: Any) -> Any:
        return super().__call__(*args, **kwargs)

    def _argument(self, name: str, x: Any) -> Any:
        if not isinstance(x, torch.Tensor):
            return _as_tensor(x) if self.op.elementwise else x
        if x.requires_grad and not self.takes_arrays.get(name, True):
            raise TypeError(f"{self.op.label} has no gradient for '{name}', which is no float tensor")
        return x

    def __deepcopy__(self, memo: object) -> "_Defined":
        return self  # as for a function, so that a model which holds it can be copied


def _as_tensor(x: Any) -> Any:
    """A parameter of an operator has one type, so a number that may be an array must be a 0-d tensor."""
    x = x.item() if isinstance(x, numbers.Number) and hasattr(x, "item") else x
    for kind, dtype in _NUMBERS.items():
        if isinstance(x, kind):
            return torch.full(
                (), x, dtype=torch.uint64 if kind is int and x >= 2**63 else dtype, device="cpu"
            )
    return x


def _schema(op: Operator, mutates: bool) -> tuple[str, list[str]]:
    """Return the operator's schema, and the names of what it mutates."""
    params, mutated = [], []
    for i, p in op.free():
        name = p.name if p.name.isascii() else f"arg{i}_"
        if p.kind == "written" and mutates:
            kind = f"Tensor(a{i}!)"
            mutated.append(name)
        else:
            kind = "Tensor" if op.takes_array(p) else "str" if p.kind == "str" else _number_type(p)
        params.append(f"{kind}{'?' * p.takes_none} {name}{'=None' * p.optional}")
    results = ", ".join(["Tensor"] * len(op.results))
    return f"({', '.join(params)}) -> {results if len(op.results) == 1 else f'({results})'}", mutated


def _number_type(p: Operand) -> str:
    kinds = {re.sub(r"^b(?=f)|^u|\d+", "", dtype).replace("int", "SymInt") for dtype in p.dtypes}
    return kinds.pop() if len(kinds) == 1 else "Scalar"


def _name(op: Operator, schema: str) -> str:
    """Return one that changes with all that torch sees of it, since compiled code is cached by name."""
    backward = op.backward()
    facts = schema, op.params, op.results, backward and (backward.key, backward.params)
    namespace, name = (re.sub(r"\W+", "_", text, flags=re.ASCII) for text in (PACKAGE, op.key))
    return f"go_{namespace}::go_{name}_{zlib.crc32(repr(facts).encode()):08x}_{next(_serial)}"


def _packed(results: Sequence[Any]) -> Any:
    return results[0] if len(results) == 1 else tuple(results) or None


def _unpacked(op: Operator, results: Any) -> Sequence[Any]:
    return [results] if len(op.results) == 1 else results or ()


def _device(args: Sequence[Any]) -> torch.device:
    return next((x.device for x in args if isinstance(x, torch.Tensor)), torch.device("cpu"))


def _owned(op: Operator, result: Any, shape: Shape, dtype: str, device: torch.device) -> torch.Tensor:
    """Return a result as torch expects it: contiguous, and its own to overwrite."""
    if result is None and 0 in shape:
        return torch.empty(shape, dtype=getattr(torch, dtype), device=device)
    if isinstance(result, int | float | complex):
        return torch.tensor(result, dtype=getattr(torch, dtype), device=device).reshape(shape)
    if result is None or isinstance(result, list):
        raise ValueError(f"{op.label}: want a result of shape {shape}, got {type(result).__name__}")
    if not op.elementwise:
        tensor = from_dlpack(result)
        if tensor.size and not (op.gives_new and tensor.is_contiguous and not tensor.readonly):
            tensor = implicit_copy(
                tensor, op.label, "torch may overwrite a result, and Go may not be done with it"
            )
        result = tensor.torch()
    result = result if isinstance(result, torch.Tensor) else result.torch()
    if dtype_name(result) != dtype or result.device != device:
        raise TypeError(
            f"{op.label}: want a result of {dtype} on {device}, got {result.dtype} on {result.device}"
        )
    if result.shape == shape:
        return result  # type: ignore[no-any-return]
    if result.numel() != torch.Size(shape).numel() or (result.numel() and result.ndim != 1):
        raise ValueError(f"{op.label}: want a result of shape {shape}, got {tuple(result.shape)}")
    return result.reshape(shape).detach()  # type: ignore[no-any-return]


def _run(op: Operator, mutates: bool, free: Sequence[Any]) -> Any:
    args = [x.detach() if isinstance(x, torch.Tensor) and x.requires_grad else x for x in op.complete(free)]
    outputs, given = op.outputs(args, torch.broadcast_shapes), list(args)
    for i, p in op.free():
        if p.kind == "written" and not mutates and args[i] is not None:
            args[i] = implicit_copy(from_dlpack(args[i]), op.label, f"it may write '{p.name}'").torch()
        elif op.elementwise and args[i].ndim == 0 and dtype_name(args[i]) == p.dtypes[op.instance(given)]:
            args[i] = args[i][None]  # so that its dtype counts
    results = _unpacked(op, op.call(*args))
    for i, p in op.free():
        if p.kind == "written" and op.gradients_of is None and args[i] is not given[i]:
            if not torch.allclose(args[i], given[i], 0, 0, equal_nan=True):
                raise ValueError(f"{op.label} wrote to '{p.name}', but has a gradient; let Go work on a copy")
    absent = [args[i] is None for i in op.gradients_of or ()] or [False] * len(outputs)
    return _packed(
        [
            _owned(op, None if is_absent else result, shape, dtype, _device(args))
            for result, (shape, dtype), is_absent in zip(results, outputs, absent, strict=True)
        ]
    )


def _empty(op: Operator, free: Sequence[Any], batch: Shape = ()) -> Any:
    args = op.complete(free)
    outputs = op.outputs(args, torch.broadcast_shapes)
    return _packed(
        [
            torch.empty(batch + shape, dtype=getattr(torch, dtype), device=_device(args))
            for shape, dtype in outputs
        ]
    )


def _batched(op: Operator, call: Any, mutates: bool, size: int, axes: Any, free: Sequence[Any]) -> Any:
    """Return the results for a batch, along their first axis."""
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
        return _empty(op, [x.new_empty(x.shape[1:]) if many else x for x, many in pairs], (0,))
    rows = [_unpacked(op, call(*(x[i] if many else x for x, many in pairs))) for i in range(size)]
    return _packed([torch.stack(column) for column in zip(*rows, strict=True)])


def _vmap_rule(op: Operator, call: Any, mutates: bool) -> Any:
    first = _packed([0] * len(op.results))
    return lambda info, axes, *free: (_batched(op, call, mutates, info.batch_size, axes, free), first)


def _add_gradient(op: Operator, defined: _Defined, backward: Operator | None) -> None:
    defined_backward: Any = backward and _define(backward)

    def save(ctx: Any, inputs: Sequence[Any], output: Any) -> None:
        ctx.others = [None if isinstance(x, torch.Tensor) else x for x in inputs]
        ctx.save_for_backward(*(x if isinstance(x, torch.Tensor) else None for x in inputs))

    def differentiate(ctx: Any, *grads: torch.Tensor) -> tuple[Any, ...]:
        if backward is None:
            raise op.no_gradient()
        free = [other if x is None else x for x, other in zip(ctx.saved_tensors, ctx.others, strict=True)]
        results = defined_backward(*free, *(grads[i] for i in op.gradient_takers(backward)))
        found = dict(zip(backward.gradients_of or (), _unpacked(backward, results), strict=True))
        # Autograd sums over the axes that were broadcast.
        needs = zip(op.free(), ctx.needs_input_grad, strict=False)
        return tuple(found.get(i) if is_needed else None for (i, _), is_needed in needs)

    defined.register_autograd(differentiate, setup_context=save)
    rule = _vmap_rule(op, defined, mutates=False)
    steps = {"forward": defined.plain, "setup_context": save, "backward": differentiate, "vmap": rule}
    members = {name: staticmethod(step) for name, step in steps.items()}
    defined.transformable = type("GoFunction", (torch.autograd.Function,), members)


def _define(op: Operator) -> Any:
    backward = op.backward() if op.gradients_of is None else None
    # Autograd takes only operators that do not.
    mutates = not backward and op.gradients_of is None and any(p.kind == "written" for _, p in op.free())
    schema, mutated = _schema(op, mutates)
    defined: Any = torch.library.custom_op(
        _name(op, schema), lambda *free: _run(op, mutates, free), mutates_args=mutated, schema=schema
    )
    defined.__class__, defined.op, defined.mutates = _Defined, op, mutates
    defined.takes_arrays = {p.name: op.takes_array(p) for _, p in op.free()}
    defined.register_fake(lambda *free: _empty(op, free))
    defined.register_vmap(_vmap_rule(op, defined.plain, mutates))
    if not mutates:
        _add_gradient(op, defined, backward)
    return defined


operator_for = maker("torch_op()", _define)
