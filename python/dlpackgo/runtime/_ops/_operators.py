"""What torch_op and jax_op have in common: a Go function's operands, and its results before it has run."""

import functools
import inspect
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any, TypeVar

from .._bind import function, keys
from .._numbers import TENSOR_FORM
from .._objects import GoObject
from . import _fixed, _functions
from ._description import Operand

_T = TypeVar("_T")
Shape = tuple[Any, ...]  # whose extents may be a framework's symbols, or None if they depend on the data

_dtype_names: dict[Any, str] = {}


def dtype_name(x: Any) -> str:
    name = _dtype_names.get(x.dtype)
    if name is None:
        name = str(x.dtype).rpartition(".")[2]
        _dtype_names[x.dtype] = name
    return name


def _family(dtype: str) -> str:
    """Return the Python type of a dtype's numbers."""
    return dtype.lstrip("u").replace("bfloat", "float").rstrip("0123456789")


def _underlying(f: Any) -> tuple[Any, tuple[Any, ...], dict[str, Any]]:
    """Return the function behind a method or a partial, and the arguments that those supply."""
    if isinstance(f, functools.partial):
        inner, args, keywords = _underlying(f.func)
        return inner, args + f.args, keywords | f.keywords
    if isinstance(f, MethodType):
        return _underlying(f.__func__)[0], (f.__self__,), {}
    if callable(f) and issubclass(type(f), GoObject):
        return _underlying(f.__call__)
    return f, (), {}


class Operator:
    """A Go function, with some arguments fixed. A list of arguments has one for every parameter."""

    def __init__(self, where: str, key: str, args: Sequence[Any], keywords: dict[str, Any]) -> None:
        description = _functions.BY_KEY[key]
        self.key = key
        self.label = description.label
        self.where = f"{where} of {self.label}"
        if not description.params and not description.results:
            raise TypeError(f"{self.where}: it has no tensor, and is no function of numbers")
        self.call = function(key, "", "", TENSOR_FORM)  # only a Tensor tells if it is read-only
        self.params = list(description.params)
        self.results = list(description.results)
        self.elementwise = description.elementwise
        self.gives_new = description.gives_new
        self._backward = description.backward
        self.has_open_shapes = any("_" in (r.shape or ()) for r in self.results)
        self.references: dict[int, str] = {}  # by which XLA's calls name the fixed Go objects
        self.gradients_of: list[int] | None = None  # of a backward: the parameter that each result is for
        self._instances: dict[tuple[Any, ...], int] = {}

        named = [inspect.Parameter(p.name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for p in self.params]
        given = inspect.Signature(named).bind_partial(*args, **keywords).arguments
        self.fixed = {i: given[p.name] for i, p in enumerate(self.params) if p.name in given}
        self.fixed = {
            i: None for i, p in enumerate(self.params) if p.kind == "other" and p.optional
        } | self.fixed

    def signature(self) -> inspect.Signature:
        """Return that of the parameters which are not fixed."""
        either = inspect.Parameter.POSITIONAL_OR_KEYWORD
        return inspect.Signature(
            [
                inspect.Parameter(p.name, either, default=None if p.optional else inspect.Parameter.empty)
                for _, p in self.free()
            ]
        )

    def free(self) -> list[tuple[int, Operand]]:
        """Return the parameters that the operator has, with their positions."""
        return [(i, p) for i, p in enumerate(self.params) if i not in self.fixed]

    def complete(self, free: Sequence[Any]) -> list[Any]:
        """Return all of the arguments, given those that are not fixed. The last may be left out."""
        rest = iter(free)
        return [self.fixed[i] if i in self.fixed else next(rest, None) for i in range(len(self.params))]

    def takes_array(self, p: Operand) -> bool:
        return p.is_tensor or (self.elementwise and p.kind == "number")

    def check(self) -> None:
        """Refuse a function that cannot be an operator."""
        for _, p in self.free():
            if p.kind == "other":
                raise TypeError(
                    f"{self.where}: '{p.name}' is no tensor, number or string; "
                    "take the method from an object, or fix that argument with functools.partial"
                )
        if not self.results and not any(p.kind == "written" for p in self.params):
            raise TypeError(
                f"{self.where}: it returns nothing and writes no tensor, so a compiler would drop it"
            )
        for r in self.results:
            if not r.is_tensor and r.kind != "number":
                raise TypeError(f"{self.where}: each result must be a tensor or a number")
            if r.is_tensor and r.shape is None and not r.shape_of:
                raise ShapeUnknownError(
                    f"{self.where}: the shape of a result is not known; give each one a directive such as "
                    "//dlpackgo:returns shape=x, for that of the argument x"
                )

    def backward(self) -> "Operator | None":
        """Return that which takes the arguments and the gradients of gradient_takers(), if there is one."""
        if not self._backward:
            return None
        op = Operator(self.where.partition(" ")[0], self._backward, (), {})
        op.fixed = dict(self.fixed)
        op.references = self.references
        count = len(self.params)
        op.params = [
            replace(p, optional=False, kind="tensor" if i >= count and p.kind == "number" else p.kind)
            for i, p in enumerate(op.params)
        ]
        op.has_open_shapes = False
        op.gradients_of = [i for i, p in enumerate(self.params) if self.takes_array(p) and p.is_float]
        return op

    def no_gradient(self) -> TypeError:
        why = "name one with //dlpackgo:backward" if self.gradients_of is None else "it is one itself"
        return TypeError(f"{self.label} has no gradient; {why}")

    def gradient_takers(self, backward: "Operator") -> list[int]:
        """Return the results for which a backward takes a gradient."""
        takes_all = len(backward.params) == len(self.params) + len(self.results)
        return [i for i, r in enumerate(self.results) if takes_all or r.is_float]

    def instance(self, args: Sequence[Any]) -> int:
        """Return that which suits the arguments, as Go picks it."""
        types = tuple((dtype_name(x), len(x.shape) > 0) if hasattr(x, "dtype") else type(x) for x in args)
        if types not in self._instances:
            self._instances[types] = self._choose(types)
        return self._instances[types]

    def _choose(self, types: Sequence[tuple[str, bool] | type]) -> int:
        """Choose by the dtypes that must agree, then by those of 0-d arrays, then by the kinds of numbers."""
        pairs = list(zip(self.params, types, strict=True))
        arrays = [(p, *t) for p, t in pairs if isinstance(t, tuple) and self.takes_array(p)]
        binding = [(p, dtype) for p, dtype, has_axes in arrays if has_axes or p.is_tensor]
        kinds = [
            (p, _family(t[0]) if isinstance(t, tuple) else t.__name__.removeprefix("Sym").lower())
            for p, t in pairs
        ]

        def fit(k: int) -> list[int]:
            exact = [p.dtypes[k] in ("", dtype) for p, dtype in binding + [array[:2] for array in arrays]]
            return [*exact, sum(_family(p.dtypes[k]) == kind for p, kind in kinds)]

        chosen = max(range(len((self.results or self.params)[0].dtypes)), key=fit)
        for p, dtype in binding:
            if p.dtypes[chosen] not in ("", dtype):
                raise TypeError(f"{self.label} argument '{p.name}': want {p.dtypes[chosen]}, got {dtype}")
        return chosen

    def outputs(self, args: Sequence[Any], broadcast: Callable[..., Any]) -> list[tuple[Shape, str]]:
        """Return each result's shape and dtype. A *dlpack.Tensor has the dtype of the first tensor."""
        k = self.instance(args)
        arrays = self._arrays(args)
        shapes = self.shapes(args, broadcast)
        if not arrays and not all(r.dtypes[k] for r in self.results):
            raise TypeError(f"{self.where}: no tensor argument tells the dtype of its *dlpack.Tensor")
        models = [args[i] for i in self.gradients_of or []] or [None] * len(shapes)
        return [
            (shape, r.dtypes[k] or dtype_name(arrays[0] if model is None else model))
            for shape, r, model in zip(shapes, self.results, models, strict=True)
        ]

    def shapes(self, args: Sequence[Any], broadcast: Callable[..., Any]) -> list[Shape]:
        """Return each result's shape."""
        if self.elementwise:
            return [tuple(broadcast(*(x.shape for x in self._arrays(args))))] * len(self.results)
        if self.gradients_of is not None:
            return [tuple(getattr(args[i], "shape", (0,))) for i in self.gradients_of]
        extents = self._extents(args)
        return [self._shape(r, args, extents) for r in self.results]

    def _arrays(self, args: Sequence[Any]) -> list[Any]:
        return [
            x for p, x in zip(self.params, args, strict=True) if self.takes_array(p) and hasattr(x, "shape")
        ]

    def _extents(self, args: Sequence[Any]) -> dict[str, Any]:
        """Return what the names in shapes stand for. Go checks that the arguments agree on them."""
        extents: dict[str, Any] = {}
        for p, x in zip(self.params, args, strict=True):
            if p.shape is not None and x is not None:
                if len(x.shape) != len(p.shape):
                    want = f"({p.shape[0]},)" if len(p.shape) == 1 else f"({', '.join(p.shape)})"
                    raise ValueError(
                        f"{self.label} argument '{p.name}': want shape {want}, got {tuple(x.shape)}"
                    )
                extents = dict(zip(p.shape, x.shape, strict=True)) | extents
        return {p.name: x for p, x in zip(self.params, args, strict=True) if p.kind == "number"} | extents

    def _shape(self, result: Operand, args: Sequence[Any], extents: dict[str, Any]) -> Shape:
        if result.shape_of:
            model = next(x for p, x in zip(self.params, args, strict=True) if p.name == result.shape_of)
            return (0,) if model is None else tuple(model.shape)
        return tuple(self._extent(name, extents) for name in result.shape or ())

    def _extent(self, name: str, extents: dict[str, Any]) -> Any:
        if name == "_":
            return None
        extent = int(name) if name.isdecimal() else extents.get(name)
        if extent is None or hasattr(extent, "shape"):
            raise ShapeUnknownError(
                f"{self.where}: a result's shape needs {name}, as a tensor's extent or a Python int"
            )
        return extent


class ShapeUnknownError(TypeError, ValueError):
    """An operator's result has a shape that cannot be known before it runs."""


def describe(where: str, f: Any) -> Operator:
    """Return a bound function, a method or a partial of one as an operator, if it can be one."""
    call, args, keywords = _underlying(f)
    if not isinstance(call, BuiltinFunctionType | FunctionType) or call not in keys:
        raise TypeError(f"{where}: want a function or a method of this module's Go, got {call!r}")
    op = Operator(where, keys[call], args, keywords)
    op.check()
    return op


def maker(build: Callable[[Operator, str | None], _T]) -> Callable[[Operator, str | None], _T]:
    """Return a function that builds each operator once. A compiled program may use one at any later time."""
    made: dict[Hashable, tuple[_T, Operator]] = {}

    def once(op: Operator, name: str | None) -> _T:
        key = op.key, name, frozenset((i, _fixed.identity(x)) for i, x in op.fixed.items())
        if key not in made:
            made.setdefault(key, (build(op, name), op))
        return made[key][0]

    return once
