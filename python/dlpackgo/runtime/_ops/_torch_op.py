"""A Go function as a torch.library operator."""

# A user may check a whole wheel where torch is not installed.
# mypy: disable-error-code="import-not-found,unused-ignore"

import copy
import numbers
import re
import threading
from collections.abc import Sequence
from typing import Any

import torch

from .._pickle import reduce_operator
from .._succession import UNIQUE_NAME
from . import _fixed
from . import _torch_kernels as kernels
from ._description import Operand
from ._operators import Operator, describe, maker
from ._torch_eager import Kernel
from ._torch_unwatched import BelowAutograd, is_unwatched

_NUMBERS: dict[Any, torch.dtype] = {
    bool: torch.bool,
    int: torch.int64,
    float: torch.float64,
    complex: torch.complex128,
}
_HALVES = {"float16": torch.float16, "bfloat16": torch.bfloat16}


class _Defined(torch.library.CustomOpDef):  # type: ignore[name-defined,misc]
    """A plain custom_op would take a derivative in forward mode for zero, and refuse torch.func.

    Those with equal fixed arguments are one operator to torch, and differ in the token that they pass it.
    A fixed tensor is passed too, so that autograd and the compilers see it.
    """

    op: Operator  # as torch has it
    parameters: list[Operand]  # of that
    scalars: list[int]  # the positions of those that take no array
    mutates: bool
    variants: "_Variants"
    backward: "_Defined | None"
    transformable: Any  # a torch.autograd.Function, unless it mutates

    source: tuple[Any, str | None] | None = None  # what torch_op was given
    signature: Any  # as the caller has it
    tensors: dict[str, torch.Tensor]  # that are fixed
    token: tuple[str, ...] = ()

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if kwargs or self.tensors or len(args) != len(self.parameters):
            given = {**self.signature.bind(*args, **kwargs).arguments, **self.tensors}
            args = tuple(given.get(p.name) for p in self.parameters)
        if self.scalars or self.op.elementwise:
            args = self._with_numbers(args)
        if is_unwatched(args):  # a short cut: _dispatch() would have nothing to do, and nor would autograd
            with BelowAutograd():
                return self._opoverload._op(*(args + self.token))
        return self._dispatch(args, self.token)

    def apply(self, free: Sequence[Any], token: Sequence[str]) -> Any:
        """Call it on behalf of a gradient or of vmap, which have every argument and the token."""
        return self._dispatch(self._with_numbers(tuple(free)), token)

    def _with_numbers(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        """Return the arguments with each number as the operator takes it."""
        for i in self.scalars:
            if isinstance(args[i], torch.Tensor) and args[i].requires_grad:
                name = self.parameters[i].name
                raise TypeError(f"{self.op.label} has no gradient for '{name}', which is no float tensor")
        return tuple(map(_as_tensor, args)) if self.op.elementwise else args

    def _dispatch(self, free: Sequence[Any], token: Sequence[str]) -> Any:
        if torch._C._is_any_autocast_enabled():
            free = list(map(self._cast, self.parameters, free))
        is_forward_mode = torch.autograd.forward_ad._current_level >= 0
        if self.mutates and is_forward_mode:
            raise NotImplementedError(f"{self.op.label} has no derivative in forward mode")
        is_transformed = not torch.compiler.is_compiling() and torch._C._are_functorch_transforms_active()
        if self.mutates or not (is_forward_mode or is_transformed):
            return self.plain(*free, *token)
        return self.transformable.apply(*free, *token)

    def plain(self, /, *args: Any) -> Any:
        # Autograd would not see the writes, and would go on as if the tensors were what they had been.
        if self.mutates and torch.is_grad_enabled():
            for p, x in zip(self.parameters, args, strict=False):
                if isinstance(x, torch.Tensor) and x.requires_grad:
                    raise TypeError(
                        f"{self.op.label} may write to a tensor and has no gradient, but '{p.name}' requires "
                        "one; detach it, use torch.no_grad(), or return a result and name a backward"
                    )
        if not torch.compiler.is_compiling() and torch._C._autograd._profiler_enabled():
            # torch dispatches a Python operator by a short cut, which passes its profiler by.
            return self._opoverload.overloadpacket(*args)
        return self._opoverload(*args)

    def _cast(self, p: Operand, x: Any) -> Any:
        if self.mutates and p.kind == "written":
            return x  # a cast would take the writes
        return _autocast(p, x) if isinstance(x, torch.Tensor) else x

    def varied(self, **attributes: Any) -> "_Defined":
        twin = object.__new__(_Defined)
        twin.__dict__ = {**vars(self), **attributes}
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        """A copy of a model must use its own parameters. Anything else is shared, as by a function."""
        if not self.tensors or self.source is None:
            return self
        f, name = self.source
        copies = {id(x): x for x in self.op.fixed.values()}
        copies |= {id(x): copy.deepcopy(x, memo) for x in self.tensors.values()}
        return operator_for(copy.deepcopy(f, copies), name)

    def __reduce__(self) -> tuple[Any, ...]:
        return reduce_operator("torch", *self.source or ())


class _Variants:
    """The kernels of the operators that torch knows under one name, by token."""

    def __init__(self, first: Kernel) -> None:
        self.first = first
        self.count = len(first.op.free())
        self.by_token: dict[str, Kernel] = {}

    def split(self, args: Sequence[Any]) -> tuple[Kernel, Sequence[Any], Sequence[str]]:
        """Return the kernel that torch's arguments are for, its own among them, and the token if any."""
        free = args[: self.count]
        token = args[self.count :]
        if not any(token):
            return self.first, free, token
        if token[0] not in self.by_token and len(self.by_token) > 1:
            raise LookupError(
                f"{self.first.op.where}: this saved program may mean any of several equal objects; "
                "give each a name, as in torch_op(f, name=...)"
            )
        return self.by_token.get(token[0], self.first), free, token

    def run(self, *args: Any) -> Any:
        kernel, free, _ = self.split(args)
        return kernel.run(*free)


def _autocast(p: Operand, x: torch.Tensor) -> torch.Tensor:
    """Return a tensor whose precision is autocast's to choose in one that Go takes."""
    if x.dtype not in (torch.float32, torch.float16, torch.bfloat16):
        return x
    # The meta device has no autocast. torch 2.11 cannot compile is_autocast_available(), which would say so.
    if x.is_meta or not torch.is_autocast_enabled(x.device.type):
        return x
    halves = [dtype for name, dtype in _HALVES.items() if name in p.dtypes]
    if "float32" in p.dtypes or not halves:
        return x.float()
    preferred = torch.get_autocast_dtype(x.device.type)
    return x.to(preferred if preferred in halves else halves[0])


def _as_tensor(x: Any) -> Any:
    """A parameter of an operator has one type, so a number that may be an array must be a 0-d tensor."""
    if isinstance(x, torch.Tensor):
        return x
    x = x.item() if isinstance(x, numbers.Number) and hasattr(x, "item") else x
    for kind, dtype in _NUMBERS.items():
        if isinstance(x, kind):
            return torch.full(
                (), x, dtype=torch.uint64 if kind is int and x >= 2**63 else dtype, device="cpu"
            )
    return x


def _schema(op: Operator, mutates: bool, has_token: bool) -> tuple[str, list[str]]:
    """Return the operator's schema, and the names of what it mutates."""
    params = []
    mutated = []
    for i, p in op.free():
        name = p.name if p.name.isascii() else f"arg{i}_"
        if p.kind == "written" and mutates:
            kind = f"Tensor(a{i}!)"
            mutated.append(name)
        else:
            kind = "Tensor" if op.takes_array(p) else "str" if p.kind == "str" else _number_type(p)
        if p.takes_none:
            kind += "?"
        params.append(f"{kind} {name}=None" if p.optional else f"{kind} {name}")
    if has_token:
        params.append('str _token=""')
    results = ", ".join(["Tensor"] * len(op.results))
    return f"({', '.join(params)}) -> {results if len(op.results) == 1 else f'({results})'}", mutated


def _number_type(p: Operand) -> str:
    kinds = {re.sub(r"^b(?=f)|^u|\d+", "", dtype).replace("int", "SymInt") for dtype in p.dtypes}
    return kinds.pop() if len(kinds) == 1 else "Scalar"


def _stored_shape(operand: Operand) -> tuple[str, ...] | None:
    """Return a shape as the names in saved programs have digested it."""
    return (f"*{operand.shape_of}",) if operand.shape_of else operand.shape


def _name(op: Operator, schema: str, fixed: str) -> str:
    """Return one that changes with just what torch sees, since programs are cached and saved by it."""
    backward = op.backward()
    operands = [*op.params, *op.results, *(backward.params if backward else ())]
    facts = [op.key, schema, fixed, backward.key if backward else ""]
    facts += [f"{o.kind} {' '.join(o.dtypes)} {_stored_shape(o)}" for o in operands]
    namespace, name = (re.sub(r"\W+", "_", text, flags=re.ASCII) for text in (UNIQUE_NAME, op.key))
    return f"go_{namespace}::go_{name}_{_fixed.digest('|'.join(facts))}"


def _vmap_rule(defined: _Defined, call: Any) -> Any:
    def rule(info: Any, axes: Sequence[Any], *args: Any) -> Any:
        kernel, free, token = defined.variants.split(args)
        results = kernels.batched(
            kernel.op,
            lambda *row: call(*row, *token),
            defined.mutates,
            info.batch_size,
            axes[: len(free)],
            free,
        )
        return results, kernels.packed([0] * len(kernel.op.results))

    return rule


def _add_gradient(defined: _Defined) -> None:
    op = defined.op

    def save(ctx: Any, inputs: Sequence[Any], output: Any) -> None:
        ctx.others = [None if isinstance(x, torch.Tensor) else x for x in inputs]
        ctx.save_for_backward(*(x if isinstance(x, torch.Tensor) else None for x in inputs))

    def differentiate(ctx: Any, *grads: torch.Tensor) -> tuple[Any, ...]:
        if defined.backward is None:
            raise op.no_gradient()
        backward = defined.backward.op
        args = [other if x is None else x for x, other in zip(ctx.saved_tensors, ctx.others, strict=True)]
        _, free, token = defined.variants.split(args)
        results = defined.backward.apply([*free, *(grads[i] for i in op.gradient_takers(backward))], token)
        found = dict(zip(backward.gradients_of or (), kernels.unpacked(backward, results), strict=True))
        # Autograd sums over the axes that were broadcast.
        gradients = [*(found.get(i) for i, _ in op.free()), None]
        return tuple(
            g if needed else None for g, needed in zip(gradients, ctx.needs_input_grad, strict=False)
        )

    defined.register_autograd(differentiate, setup_context=save)
    rule = _vmap_rule(defined, lambda *args: defined.apply(*defined.variants.split(args)[1:]))
    steps = {"forward": defined.plain, "setup_context": save, "backward": differentiate, "vmap": rule}
    members = {name: staticmethod(step) for name, step in steps.items()}
    defined.transformable = type("GoFunction", (torch.autograd.Function,), members)


def _register(
    kernel: Kernel, name: str, schema: str, mutated: list[str], has_token: bool, backward: _Defined | None
) -> _Defined:
    op = kernel.op
    variants = _Variants(kernel)
    run = variants.run if has_token else kernel.run
    defined: Any = torch.library.custom_op(name, run, mutates_args=mutated, schema=schema)
    defined.__class__ = _Defined
    defined.op = op
    defined.parameters = [p for _, p in op.free()]
    defined.scalars = [i for i, p in enumerate(defined.parameters) if not op.takes_array(p)]
    defined.mutates = bool(mutated)
    defined.variants = variants
    defined.backward = backward
    defined.register_fake(lambda *args: kernels.empty(op, args[: variants.count]))
    defined.register_vmap(_vmap_rule(defined, defined.plain))
    if not mutated:
        _add_gradient(defined)
    return defined  # type: ignore[no-any-return]


_registered: dict[str, _Defined] = {}  # by name
_registering = threading.Lock()


def _add_variant(op: Operator, fixed: str, token: tuple[str, ...]) -> _Defined:
    backward_op = op.backward() if op.gradients_of is None else None
    backward = _add_variant(backward_op, fixed, token) if backward_op else None
    # Autograd takes only operators that do not mutate.
    schema, mutated = _schema(op, mutates=not backward and op.gradients_of is None, has_token=bool(token))
    name = _name(op, schema, fixed)
    kernel = Kernel(op, bool(mutated))
    if name not in _registered:
        _registered[name] = _register(kernel, name, schema, mutated, bool(token), backward)
    _registered[name].variants.by_token.update(dict.fromkeys(token, kernel))
    return _registered[name]


def _define(op: Operator, name: str | None) -> _Defined:
    fixed = {op.params[i].name: x for i, x in op.fixed.items()}
    token = () if all(map(_fixed.is_constant, fixed.values())) else (_fixed.new_token(),)
    named = _fixed.name_of(fixed, name)
    with _registering:
        defined = _add_variant(op, named, token)
    return defined.varied(op=op, signature=op.signature(), tensors={}, token=token)


_defined_once = maker(_define)


def operator_for(f: Any, name: str | None) -> Any:
    op = describe("torch_op()", f)
    signature = op.signature()
    tensors = {}
    for i, x in list(op.fixed.items()):
        if isinstance(x, torch.Tensor) and op.takes_array(op.params[i]):
            tensors[op.params[i].name] = op.fixed.pop(i)
    defined = _defined_once(op, name)
    if tensors:
        return defined.varied(source=(f, name), signature=signature, tensors=tensors)
    defined.source = defined.source or (f, name)
    return defined
