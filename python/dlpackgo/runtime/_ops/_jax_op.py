"""A Go function as a call through XLA's foreign function interface. xla.go is the other end."""

# A user may check a whole wheel where JAX is not installed.
# mypy: disable-error-code="import-not-found,untyped-decorator,unused-ignore"

import struct
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ... import _ext
from .._bind import function
from .._errors import ExchangeError, RangeError
from .._objects import GoObject
from .._pickle import reduce_operator
from .._succession import UNIQUE_NAME
from . import _fixed
from ._description import Operand
from ._operators import Operator, ShapeUnknownError, describe, dtype_name, maker

TARGET = f"dlpackgo.{UNIQUE_NAME}"
jax.ffi.register_ffi_target(TARGET, _ext.xla_handler(), platform="cpu")

_name = function(":name")
_Output: Any = jax.ShapeDtypeStruct  # which has no annotations


def _constant(where: str, x: Any) -> tuple[str, bytes]:
    """Return a letter of the plan, and an input's bytes. As an array of its own type, JAX could narrow it."""
    match x:
        case None:
            return "n", bytes(16)
        case str():
            return "s", x.encode(errors="surrogateescape")
        case int() if -(2**63) <= x < 2**64:
            return "b" if isinstance(x, bool) else "i" if x < 2**63 else "u", struct.pack("=QQ", x % 2**64, 0)
        case int():
            raise RangeError(f"{where}: the int is out of range for 64 bits")
        case float() | complex():
            return "f" if isinstance(x, float) else "c", struct.pack("=dd", x.real, x.imag)
    raise TypeError(f"{where}: want an array, a number, a str or a fixed Go object, got {type(x).__name__}")


def _whole(where: str, dtype: str) -> Any:
    """Return a dtype, unless JAX would narrow it."""
    if jax.dtypes.canonicalize_dtype(jnp.dtype(dtype)) != jnp.dtype(dtype):
        raise ExchangeError(
            f"{where}: JAX would narrow {dtype} to 32 bits; call jax.config.update('jax_enable_x64', True)"
        )
    return jnp.dtype(dtype)


def _argument(op: Operator, p: Operand, x: Any) -> Any:
    """Return an argument as a JAX array or a constant."""
    where = f"{op.label} argument '{p.name}'"
    if isinstance(x, jax.Array | GoObject) or not hasattr(x, "__array__"):
        if p.is_tensor and not isinstance(x, jax.Array | None):
            raise TypeError(f"{where}: want an array, got {type(x).__name__}")
        return x
    x = np.asarray(x)
    return x.item() if x.ndim == 0 and not p.is_tensor else jnp.asarray(x, _whole(where, dtype_name(x)))


def _lined_up(op: Operator, args: Sequence[Any], rank: int) -> list[Any]:
    """Give an array call's arrays one rank, so that a batch is one more axis. Go converts any left 0-d."""
    k = op.instance(args)
    lined_up = list(args)
    for i, (p, x) in enumerate(zip(op.params, args, strict=True)):
        if isinstance(x, jax.Array) and p.kind != "other" and dtype_name(x) == p.dtypes[k]:
            lined_up[i] = x.reshape((1,) * (rank - x.ndim) + x.shape)
    return lined_up


def _is_in_shard_map() -> bool:
    return bool(jax.sharding.get_abstract_mesh().manual_axes)


def _varying_axes(arrays: Sequence[Any]) -> frozenset[Any]:
    """Return the axes of a shard_map along which any of the arrays differs from device to device."""
    if not _is_in_shard_map():
        return frozenset()
    return frozenset(axis for x in arrays for axis in jax.typeof(x).manual_axis_type.varying)


def _varying(x: Any, axes: frozenset[Any]) -> Any:
    missing = tuple(sorted(axes - _varying_axes([x]), key=str))
    return jax.lax.pcast(x, missing, to="varying") if missing else x


def _alike(arrays: Sequence[Any]) -> list[Any]:
    """Return the arrays as Go sees them: each whole, and all varying along the same axes.

    JAX differentiates these steps, which shards each gradient as its argument is, and sums it over devices.
    """
    axes = _varying_axes(arrays)
    return [_varying(_gathered(x), axes) for x in arrays]


def _gathered(x: Any) -> Any:
    sharding = jax.typeof(x).sharding
    if not any(sharding.spec):
        return x
    return jax.reshard(x, jax.NamedSharding(sharding.mesh, jax.P()))  # type: ignore[no-untyped-call]


def _call(op: Operator, args: Sequence[Any]) -> list[Any]:
    """Return the results, and then the new value of each tensor that the function may write."""
    shapes = [
        _Output(shape, _whole(op.label, dtype)) for shape, dtype in op.outputs(args, jnp.broadcast_shapes)
    ]
    outputs = list(shapes)
    batching = "sequential"
    if op.elementwise:
        args = _lined_up(op, args, max(len(shapes[0].shape), 1))
        ranks = [x.ndim for x in args if isinstance(x, jax.Array)]
        if any(ranks):
            outputs = [_Output(s.shape or (1,), s.dtype) for s in shapes]
            batching = "expand_dims" if all(ranks) else batching
    letters = ""
    inputs: list[Any] = []
    for i, (p, x) in enumerate(zip(op.params, args, strict=True)):
        if i in op.references:
            letter = "o"
            x = np.frombuffer(op.references[i].encode(), np.uint8)
        elif not isinstance(x, jax.Array):
            letter, data = _constant(f"{op.label} argument '{p.name}'", x)
            x = np.frombuffer(data, np.uint8)
        elif p.kind == "written":
            letter = "w"
            outputs.append(_Output(x.shape, x.dtype))
        else:
            letter = "t"
        letters += letter
        inputs.append(x)
    wanted = "".join("-" if args[i] is None else "r" for i in op.gradients_of or ()) or "r" * len(shapes)
    results = jax.ffi.ffi_call(TARGET, outputs, vmap_method=batching)(
        *inputs, plan=f"{letters} {wanted} {op.key}"
    )
    axes = _varying_axes(inputs)
    results = [_varying(x, axes) for x in results]
    return [x.reshape(s.shape) for x, s in zip(results, shapes, strict=False)] + list(results[len(shapes) :])


def _summed(gradient: Any, x: Any) -> Any:
    """Return a gradient with respect to x, given that with respect to x as it was broadcast."""
    shape = (1,) * (gradient.ndim - x.ndim) + x.shape
    axes = tuple(axis for axis, n in enumerate(shape) if n != gradient.shape[axis])
    return gradient.sum(axes).reshape(x.shape).astype(x.dtype)


def _differentiable(op: Operator, backward: Operator | None, args: Sequence[Any]) -> Any:
    """Call op under a rule for jax.grad. Without one, JAX would take some gradients for zero."""
    places = [i for i, x in enumerate(args) if isinstance(x, jax.Array)]
    constants = [None if i in places else x for i, x in enumerate(args)]

    def merged(arrays: Sequence[Any]) -> list[Any]:
        return [jnp.asarray(arrays[places.index(i)]) if i in places else x for i, x in enumerate(constants)]

    @jax.custom_vjp
    def call(*arrays: Any) -> list[Any]:
        return _call(op, merged(arrays))[: len(op.results) or None]

    def forward(*primals: Any) -> tuple[list[Any], list[Any]]:
        for i, primal in zip(places, primals, strict=True):
            if not primal.perturbed or not jnp.issubdtype(primal.value.dtype, jnp.inexact):
                continue
            if backward is None:
                raise op.no_gradient()
            if i not in (backward.gradients_of or ()):
                raise TypeError(
                    f"{op.label} has no gradient for '{op.params[i].name}', which is no float tensor"
                )
        arrays = [primal.value for primal in primals]
        return call(*arrays), arrays

    def reverse(arrays: list[Any], grads: list[Any]) -> tuple[Any, ...]:
        assert backward is not None
        given = merged(arrays)
        whole = []
        outputs = op.outputs(given, jnp.broadcast_shapes)
        for i in op.gradient_takers(backward):
            is_zero = (
                isinstance(grads[i], jax.custom_derivatives.SymbolicZero)
                or grads[i].dtype == jax.dtypes.float0
            )
            whole.append(jnp.zeros(*outputs[i]) if is_zero else jnp.asarray(grads[i]))
        found = dict(zip(backward.gradients_of or (), _call(backward, given + whole), strict=False))
        is_float = [jnp.issubdtype(x.dtype, jnp.floating) for x in arrays]
        return tuple(
            _summed(found[i], x) if i in found and wanted else None
            for i, x, wanted in zip(places, arrays, is_float, strict=True)
        )

    call.defvjp(forward, reverse, symbolic_zeros=True)
    # A shard_map that is not compiled takes no such rule, but for one inside a compiled function.
    run = jax.jit(call) if _is_in_shard_map() else call
    return run(*_alike([args[i] for i in places]))


class _JaxOperator:
    def __init__(self, op: Operator, name: str | None) -> None:
        if op.has_open_shapes:
            raise ShapeUnknownError(
                f"{op.where}: XLA needs every extent in advance, so //dlpackgo:returns shape= may have no _"
            )
        for i, x in op.fixed.items():
            if isinstance(x, GoObject):
                texts = _fixed.new_token(), _fixed.name_of({f"{op.key} {op.params[i].name}": x}, name)
                for text in texts:
                    _name(x, text)
                op.references[i] = " ".join(texts)
        self._op = op
        self._backward = op.backward()
        self._source: tuple[Any, str | None] | None = None  # what jax_op was given
        self.__name__ = op.call.__name__
        self.__doc__ = op.call.__doc__
        self.__signature__ = op.signature()

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        op = self._op
        bound = self.__signature__.bind(*args, **kwargs)
        bound.apply_defaults()
        given = [_argument(op, p, x) for p, x in zip(op.params, op.complete(bound.args), strict=True)]
        results = _differentiable(op, self._backward, given)
        return results[0] if len(results) == 1 else tuple(results)

    def __deepcopy__(self, memo: object) -> "_JaxOperator":
        return self  # as for a function

    def __reduce__(self) -> tuple[Any, ...]:
        return reduce_operator("jax", *self._source or ())


_made_once = maker(_JaxOperator)


def operator_for(f: Any, name: str | None) -> Callable[..., Any]:
    made = _made_once(describe("jax_op()", f), name)
    made._source = made._source or (f, name)
    return made
