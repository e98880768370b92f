"""Go functions as torch.library operators."""

import copy
import functools
import itertools
import pickle

import numpy as np
import pytest
import torch
from torch.autograd import forward_ad
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode


def randn(*shape, dtype=torch.float64, grad=False):
    return torch.randn(
        shape, dtype=dtype, generator=torch.Generator().manual_seed(sum(shape))
    ).requires_grad_(grad)


def mix(x, w, gain):
    return torch.tanh(gain * x @ w)


def test_opcheck(ops):
    x, single = randn(3, 4, grad=True), randn(4, dtype=torch.float32)
    for f, args in [
        (ops.mix, (x, randn(4, grad=True), 0.5)),
        (ops.mix, (randn(4, 3, dtype=torch.float32).T, single, 2)),
        (ops.peak, (x,)),
        (ops.power, (x.detach().exp().requires_grad_(), randn(4, grad=True), torch.tensor(2))),
        (ops.scale, (single, 2.0)),
        (ops.shared, (single,)),
        (ops.transposed, (single.view(2, 2),)),
        (ops.pairs, (3, 0, 1.0)),
        (functools.partial(ops.pairs, 3), (0, 1.0)),
        (ops.Layer(7).apply, (randn(4, dtype=torch.float32, grad=True),)),
        (ops.positives, (randn(5, dtype=torch.float32, grad=True),)),
    ]:
        torch.library.opcheck(ops.runtime.torch_op(f), args)


def test_the_profiler_sees_each_eager_call_once(ops):
    op, w = ops.runtime.torch_op(ops.mix), randn(4)
    with torch.profiler.profile() as profile:
        op(randn(3, 4), w, 0.5)
        result = op(randn(3, 4, grad=True), w, 0.5)
    assert_close(result, mix(randn(3, 4), w, 0.5))
    assert [event.name for event in profile.events() if event.cpu_parent is None].count(op._qualname) == 2


def test_modes_and_subclasses_see_each_eager_call(ops):
    op, x, w = ops.runtime.torch_op(ops.mix), randn(3, 4), randn(4)
    seen = []

    def note(watcher, func):
        if func is op._opoverload:
            seen.append((watcher, torch._C._dispatch_tls_is_dispatch_key_excluded("AutogradFunctionality")))

    class Functions(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            note("function mode", func)
            return func(*args, **kwargs or {})

    class Dispatches(TorchDispatchMode):
        def __torch_dispatch__(self, func, types, args=(), kwargs=None):
            with torch.overrides.enable_reentrant_dispatch():
                note("dispatch mode", func)
            return func(*args, **kwargs or {})

    class Subclass(torch.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            note("subclass", func)
            return super().__torch_function__(func, types, args, kwargs)

    for mode in (Functions, Dispatches):
        with mode():
            result = op(x, w, 0.5)
        assert_close(result, mix(x, w, 0.5))
    assert type(op(x.as_subclass(Subclass), w, 0.5)) is Subclass
    assert seen == [("function mode", False), ("dispatch mode", False), ("subclass", False)]


def test_a_plain_call_is_dispatched(ops):
    op, x = ops.runtime.torch_op(ops.Layer(1234).apply), torch.ones(2)
    assert op(x._neg_view()).tolist() == [1232, 1232]
    assert (op(x.to("meta")).device.type, op(x.to("meta")).shape) == ("meta", (2,))
    op.register_kernel("cpu", lambda x, token: -x)
    assert op(x).tolist() == [-1, -1]
    ops.runtime.torch_op(ops.scale)(x, 2.0)
    assert (x.tolist(), x._version > 0) == ([2, 2], True)


def test_a_call_does_not_depend_on_those_before(ops):
    op, power, scale = map(ops.runtime.torch_op, (ops.mix, ops.power, ops.scale))
    for n, dtype, grad in 2 * list(itertools.product((3, 0), (torch.float32, torch.float64), (False, True))):
        x, w = randn(n, 4, dtype=dtype), randn(4, dtype=dtype, grad=grad)
        result = op(x, w, 0.5)
        assert_close(result, mix(x, w, 0.5))
        assert result.requires_grad == grad
        with torch.no_grad():
            assert not op(x, w, 0.5).requires_grad
        assert_close(power(x.exp(), w, 1), x.exp() ** w)
        assert_close(power(w[0].exp(), w[1], 1), w[0].exp() ** w[1])
        for call, error, message in [
            (functools.partial(op, w, w, 0.5), ValueError, r"'x': want shape \(n, m\), got \(4,\)"),
            (functools.partial(op, x, w[:3], 0.5), ValueError, r"'w': .*want shape \(m,\) with m = 4"),
            (functools.partial(op, x, w.half(), 0.5), TypeError, "'w': want float.., got float16"),
            (functools.partial(power, x, w[:3], 1), RuntimeError, "broadcast"),
            (functools.partial(scale, x.int(), 2.0), TypeError, "'x': want float32, got int32"),
        ]:
            with pytest.raises(error, match=message):
                call()


def test_plans_are_bounded(ops):
    op = ops.runtime.torch_op(ops.power)
    for first, second in itertools.product(range(1, 18), repeat=2):
        result = op(torch.full((1,) * first, 2.0), torch.full((1,) * second, 3.0), 1)
        assert (result.ndim, result.item()) == (max(first, second), 8)
    assert len(op.variants.first._plans) <= 256


def test_gradcheck(ops):
    op, x, w = ops.runtime.torch_op, randn(3, 4, grad=True), randn(4, grad=True)
    assert torch.autograd.gradcheck(op(ops.mix), (x, w, 0.5))
    assert torch.autograd.gradcheck(lambda x, w: op(ops.power)(x.exp(), w, times=3), (x, w))
    assert torch.autograd.gradcheck(lambda w: op(ops.power)(2.0, w, 1), (w,))
    assert torch.autograd.gradcheck(lambda x, w: op(ops.peak)(x[0], w)[0] + op(ops.peak)(x)[0], (x, w))


def test_eager_compiled_and_batched_agree(ops):
    op, power, w = ops.runtime.torch_op(ops.mix), ops.runtime.torch_op(ops.power), randn(4, grad=True)
    compiled = torch.compile(lambda x, w: power(op(x, w, gain=0.5) + 2, 2.0, 3), fullgraph=True, dynamic=True)
    for n in (3, 5, 7):
        x = randn(n, 4)
        with torch.compiler.set_stance("default" if n == 3 else "fail_on_recompile"):
            got, want = compiled(x, w), 3 * (mix(x, w, 0.5) + 2) ** 2
        assert_close((got, *torch.autograd.grad(got.sum(), w)), (want, *torch.autograd.grad(want.sum(), w)))
        assert_close(op(x, w, 0.5), ops.mix(x, w.detach(), 0.5))
    for size in (2, 0):
        x = randn(3, size, 4)
        assert_close(torch.vmap(op, (1, None, None))(x, w, 0.5), mix(x.movedim(1, 0), w, 0.5))


def test_a_function_of_numbers_under_vmap(ops):
    power, x, y = ops.runtime.torch_op(ops.power), randn(2, 3).exp(), randn(5)
    assert_close(torch.vmap(lambda y: power(x, y, 2))(y), 2 * x ** y[:, None, None])
    assert_close(torch.vmap(lambda x: power(x, y[:2], 1), 1)(x), x.T ** y[:2])
    assert_close(power(torch.tensor(2.0), 3, 1), torch.tensor(8.0))
    assert_close(power(np.float32(2), torch.tensor([3.0]), np.int64(1)), torch.tensor([8.0]))
    assert_close(power(y.abs(), 0, 1) * 2**63, power(2**63, torch.ones_like(y), 1))
    whole, is_odd = torch.vmap(ops.runtime.torch_op(ops.split))(torch.tensor([1.5, 2.5]))
    assert (whole.tolist(), is_odd.tolist()) == ([1, 2], [True, False])


def test_torch_func(ops):
    op, x, w = ops.runtime.torch_op(ops.mix), randn(2, 3, 4), randn(4)
    for transform in (
        lambda f: torch.func.jacrev(f, (0, 1))(x[0], w, 0.5),
        lambda f: torch.vmap(torch.func.grad(lambda w, x: f(x, w, gain=0.5).sum()), (None, 0))(w, x),
        lambda f: torch.func.grad(lambda w: torch.vmap(f, (0, None, None))(x, w, 0.5).sum())(w),
        lambda f: torch.compile(torch.vmap(f, (0, None, None)), fullgraph=True, backend="aot_eager")(
            x, w, 0.5
        ),
    ):
        assert_close(transform(op), transform(mix))


def test_a_derivative_that_go_lacks_is_no_zero(ops):
    op, x = ops.runtime.torch_op, torch.ones(2)
    mixed, shared, scale = op(ops.mix), op(ops.shared), op(ops.scale)
    for f in (lambda x: mixed(x[None], x, 1.0), lambda x: shared(x)[0], lambda x: scale(x, 2.0) or x):
        with pytest.raises(NotImplementedError, match="forward mode"):
            torch.func.jvp(f, (x.clone(),), (x,))
        with pytest.raises(NotImplementedError, match="forward mode"), forward_ad.dual_level():
            f(forward_ad.make_dual(x.clone(), x))
    with pytest.raises(TypeError, match="it is one itself"):
        torch.func.jacrev(torch.func.grad(lambda x: mixed(x[None], x, 1.0).sum()))(x)


def test_a_plain_call_loses_no_tangent(ops):
    x = torch.ones(2)
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(x, x)
        for call in (lambda: ops.shared(dual), lambda: ops.shared(2 * dual[:1]), lambda: ops.split(dual)):
            with pytest.raises(BufferError, match="has a tangent"):
                call()
        with pytest.raises(TypeError, match="'x': want a float"):
            ops.split(dual[0])
        assert ops.shared(dual.detach())[0].tolist() == ops.shared(x[:])[0].tolist() == [1, 1]
        assert ops.runtime.torch_op(ops.shared)(x[:])[0].tolist() == [1, 1]


def test_a_write_that_autograd_would_miss_is_refused(ops):
    scale, add_into = map(ops.runtime.torch_op, (ops.scale, ops.add_into))
    x = torch.ones(2, requires_grad=True)
    for f in (
        lambda x: scale(x * 1, 2.0),
        lambda x: add_into(torch.zeros(2), x),
        torch.func.grad(lambda x: torch.vmap(lambda row: scale(row, 2.0) or row)(x[None] * 1).sum()),
        torch.compile(lambda x: scale(x * 1, 2.0), backend="aot_eager"),
    ):
        with pytest.raises(TypeError, match="has no gradient, but 'x' requires one"):
            f(x)
    with torch.no_grad():
        scale(x, 2.0)
    assert x.tolist() == [2, 2]


class Model(torch.nn.Module):
    def __init__(self, ops):
        super().__init__()
        self.w = torch.nn.Parameter(randn(4))
        self.op = ops.runtime.torch_op(functools.partial(ops.mix, w=self.w))

    def forward(self, x):
        return self.op(x, 0.5)


@pytest.mark.parametrize(
    "prepare",
    [
        lambda model: model,
        lambda model: torch.compile(model, fullgraph=True, backend="aot_eager"),
        copy.deepcopy,
        lambda model: pickle.loads(pickle.dumps(model)),
    ],
    ids=["eager", "compiled", "copied", "pickled"],
)
def test_a_fixed_parameter_gets_its_gradient(ops, prepare):
    model, x, w = prepare(Model(ops)), randn(3, 4), randn(4, grad=True)
    model(x).sum().backward()
    assert_close([p.grad for p in model.parameters()], torch.autograd.grad(mix(x, w, 0.5).sum(), w))


def test_a_fixed_number_that_requires_a_gradient_is_refused(ops):
    op = ops.runtime.torch_op(functools.partial(ops.mix, gain=torch.nn.Parameter(torch.tensor(1.0))))
    with pytest.raises(TypeError, match="'gain'"):
        op(randn(3, 4), randn(4))


def test_autocast(ops):
    op, scale = ops.runtime.torch_op(ops.Layer(1).apply), ops.runtime.torch_op(ops.scale)

    def f(w):
        with torch.autocast("cpu"):
            return op((w @ w).flatten())

    for run in (f, torch.compile(f, fullgraph=True, backend="aot_eager")):
        w = torch.eye(2, requires_grad=True)
        result = run(w)
        result.sum().backward()
        assert (result.dtype, result.tolist(), w.grad.tolist()) == (torch.float32, [3, 1, 1, 3], [[4, 4]] * 2)
    with torch.autocast("cpu"), pytest.raises(TypeError, match="want float32, got bfloat16"):
        scale(torch.ones(2, dtype=torch.bfloat16), 2.0)
    with torch.autocast("cpu"):
        assert op(torch.ones(4, device="meta")).is_meta


def test_a_size_that_depends_on_the_data(ops):
    positives, evens = map(ops.runtime.torch_op, (ops.positives, ops.evens))
    assert evens(torch.arange(8, dtype=torch.int32)).tolist() == [[0, 2], [4, 6]]
    assert evens(torch.ones(1, dtype=torch.int32)).shape == (0, 2)
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        for f in (positives, torch.compile(lambda x: positives(x), fullgraph=True, backend="aot_eager")):
            for values, kept in (([1.0, -2, 3], [1, 3]), ([-1.0, -2, -3], [])):
                x = torch.tensor(values, requires_grad=True)
                result = f(x)
                result.sum().backward()
                assert (result.tolist(), x.grad.tolist()) == (kept, [v > 0 for v in values])
    with pytest.raises(ValueError, match="depends on the data"):
        torch.vmap(positives)(torch.ones(2, 2))
    with pytest.raises(TypeError, match="may have no _"):
        ops.runtime.jax_op(ops.evens)


def test_writes_are_declared(ops):
    scale, x = ops.runtime.torch_op(ops.scale), torch.ones(2, 2)
    torch.compile(lambda x: scale(x[:, 0], 3.0), fullgraph=True, backend="aot_eager")(x)
    torch.vmap(lambda row: scale(row, 2.0) or row)(x)
    assert (x.tolist(), str(scale._opoverload._schema).count("!")) == ([[6, 2], [6, 2]], 1)
    assert "!" not in str(ops.runtime.torch_op(ops.mix)._opoverload._schema)


def test_a_result_is_torchs_to_overwrite(ops):
    op, x = ops.runtime.torch_op, torch.ones(2)
    same, constant = op(ops.shared)(x)
    first, second = op(ops.twins)()
    for result in (same, constant, first):
        result += 5
    assert (x.tolist(), ops.shared(x)[1].tolist(), second.tolist()) == ([1, 1], [1, 2], [0, 0])
    with ops.runtime.no_copies():
        op(ops.mix)(x[None], x, 1.0)
        with pytest.raises(BufferError, match="torch may overwrite"):
            op(ops.shared)(x)


def test_methods_matrices_and_fixed_arguments(ops, special):
    op, layer, x = ops.runtime.torch_op, ops.Layer(1), torch.ones(2, requires_grad=True)
    assert op(layer.apply) is op(layer.apply) is not op(ops.Layer(2).apply)
    assert copy.deepcopy([op(layer.apply)]) == [op(layer.apply)]
    layer.bias = 3
    op(layer.apply)(x).sum().backward()
    assert (op(layer.apply)(x).tolist(), x.grad.tolist()) == ([5, 5], [2, 2])
    assert op(functools.partial(ops.sum_with, l=layer))(x) == 10
    a, b = randn(2, 3), randn(4, 3).T
    assert_close(op(ops.product)(a, b), a @ b)
    runtime, _, _, distuv = special
    assert_close(runtime.torch_op(distuv.Normal(mu=0, sigma=1).cdf)(a), torch.special.ndtr(a))


@pytest.mark.parametrize("adapter", ["torch_op", "jax_op"])
def test_what_cannot_be_an_operator(ops, adapter):
    for f, message in [
        (ops.unshaped, "//dlpackgo:returns shape="),
        (ops.sum_with, "'l' is no tensor.*functools.partial"),
        (ops.Tally().drop, "returns nothing"),
        (ops.naps, "has no tensor"),
        (lambda x: ops.root(x), "want a function or a method of this module"),
        (functools.wraps(ops.Tally.add)(lambda self, x: x), "want a function or a method of this module"),
        (len, "want a function or a method of this module"),
    ]:
        with pytest.raises(TypeError, match=message):
            getattr(ops.runtime, adapter)(f)


def test_failures(ops):
    op, x = ops.runtime.torch_op, torch.tensor([1.0, 2.0], requires_grad=True)
    for call, error, message in [
        (lambda: op(ops.fail)(x, "wrong"), ops.runtime.GoError, "it went wrong"),
        (lambda: op(ops.pairs)(2, 1, 0.0), ValueError, "want a result of shape"),
        (lambda: op(ops.least)(x).backward(), ValueError, r"least_grad\(\): want a result of shape \(2,\)"),
        (lambda: op(ops.least)(x.flip(0)), ValueError, "wrote to 'x'"),
        (lambda: op(ops.mix)(x[None], x.double(), 1.0), TypeError, "'w': want float32, got float64"),
        (lambda: op(ops.mix)(x, x, 1.0), ValueError, r"'x': want shape \(n, m\)"),
        (lambda: op(ops.shared)(x)[0].sum().backward(), TypeError, "//dlpackgo:backward"),
        (lambda: op(ops.mix)(x[None], x, gain=x[0]), TypeError, "no gradient for 'gain'"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_no_framework_is_imported_until_it_is_asked_for(site, ops):
    site.run_python("""
        import sys, operators

        assert not {"torch", "jax", "numpy", "asyncio"} & set(sys.modules)
        operators.runtime.torch_op(operators.mix)
        assert "jax" not in sys.modules
    """)
