"""Go functions inside jax.jit, through XLA's foreign function interface."""

import functools
import os
import shlex

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads
from numpy.testing import assert_allclose

from support import ROOT, run


@pytest.fixture
def x64():
    jax.config.update("jax_enable_x64", True)
    yield
    jax.config.update("jax_enable_x64", False)


def normal(*shape):
    return jnp.asarray(np.random.default_rng(shape).normal(size=shape))


def mix(x, w, gain):
    return jnp.tanh(gain * x @ w)


def test_our_declarations_agree_with_jaxlibs():
    compiler = shlex.split(os.environ.get("CC", "cc"))
    run([*compiler, "-fsyntax-only", f"-I{jax.ffi.include_dir()}", ROOT / "pkg/pycall/testdata/xla_layout.c"])


def test_eager_compiled_and_batched_agree(ops):
    op, x, w = ops.runtime.jax_op(ops.mix), normal(3, 4), normal(4)
    want = np.asarray(ops.mix(x, w, 0.5))
    assert_allclose(want, mix(x, w, 0.5), rtol=1e-5)
    for got in (op(x, w, 0.5), jax.jit(op)(x, w, gain=0.5), jax.jit(lambda x: op(x, np.asarray(w), 0.5))(x)):
        assert (got.dtype, got.tolist()) == (np.float32, want.tolist())
    for size in (2, 0):
        many = normal(3, size, 4)
        assert_allclose(
            jax.vmap(op, (1, None, None))(many, w, 0.5), mix(many.swapaxes(0, 1), w, 0.5), rtol=1e-5
        )
    assert "callback" not in jax.jit(op).lower(x, w, 0.5).as_text()


def test_check_grads(ops, x64):
    op, x, w = ops.runtime.jax_op, normal(3, 4), normal(4)
    for f in (
        lambda x, w: op(ops.mix)(x, w, 0.5),
        jax.jit(jax.vmap(lambda x, w: op(ops.mix)(x[None], w, 0.5), (0, None))),
        lambda x, w: op(ops.power)(jnp.exp(x), w, 3) + op(ops.power)(2, w[0], 1),
        lambda x, w: op(ops.peak)(x[0], w)[0] + op(ops.peak)(x)[0],
    ):
        check_grads(f, (x, w), order=1, modes=["rev"])


def test_a_function_of_numbers(ops, special, x64):
    power, x, y = ops.runtime.jax_op(ops.power), jnp.exp(normal(2, 3)), normal(5)
    assert_allclose(jax.vmap(lambda y: power(x, y, 2))(y), 2 * x ** y[:, None, None])
    assert_allclose(
        jax.vmap(jax.vmap(power, (0, None, None)), (None, 0, None))(x[0], y, 1), x[0] ** y[:, None]
    )
    assert (power(2, 3, 1).shape, power(2.0, 3, 1), power(jnp.float32(2), 3, 1).dtype) == ((), 8, np.float32)
    runtime, _, _, distuv = special
    assert_allclose(jax.jit(runtime.jax_op(distuv.Normal(mu=0, sigma=1).cdf))(y), jax.scipy.special.ndtr(y))


def test_a_python_number_is_not_narrowed(ops):
    assert ops.runtime.jax_op(ops.mix)(jnp.full((1, 1), 1e-30), jnp.full(1, 1e-7), 1e300) == 1


def test_xlas_buffer_is_read_in_place(ops):
    x, before = normal(1000), ops.runtime.stats().copies
    is_at = jax.jit(ops.runtime.jax_op(ops.is_at), static_argnums=1)
    assert [is_at(y, hex(x.unsafe_buffer_pointer())) for y in (x, x + 1)] == [True, False]
    assert ops.runtime.stats().copies == before


def test_what_go_writes_or_keeps_is_a_copy(ops):
    op, x = ops.runtime.jax_op, jnp.float32([3, 1, 2])
    assert (jax.jit(op(ops.median))(x), jax.jit(op(ops.scale))(x, 2.0).tolist()) == (2, [6, 2, 4])
    assert x.tolist() == [3, 1, 2]
    keep = jax.jit(lambda x: op(ops.keep)(2 * x), donate_argnums=0)
    assert [keep(x + i).tolist() for i in range(3)] == [[6, 2, 4], [6, 2, 4], [8, 4, 6]]
    ops.forget()


def test_other_operands(ops):
    op, layer, x = ops.runtime.jax_op, ops.Layer(1), jnp.ones(2)
    assert (jax.grad(lambda x: op(layer.apply)(x).sum())(x).tolist(), op(layer.apply)(x).tolist()) == (
        [2, 2],
        [3, 3],
    )
    assert op(functools.partial(ops.sum_with, l=layer))(x) == 6
    assert op(ops.transposed)(normal(2, 3)).tolist() == normal(2, 3).T.tolist()
    assert [result.tolist() for result in op(ops.shared)(x[:0])] == [[], [1, 2]]
    assert jax.jit(op(ops.pairs), static_argnums=0)(2, 0, 7.0).tolist() == [[7, 7]] * 2


def test_gos_failures_become_jaxs(ops):
    op, x = ops.runtime.jax_op, jnp.ones(2)
    for call, message in [
        (lambda: op(ops.fail)(x, "wrong"), r"fail\(\): it went wrong"),
        (lambda: op(ops.fail)(x, "panic"), r"panic: out of luck\s+goroutine"),
        (lambda: op(ops.pairs)(2, 1, 0), "want a result of shape"),
        (lambda: op(ops.pairs)(2, 0.5, 0), "'extra': want an int, got float"),
        (lambda: op(ops.mix)(x[None], x[:1], 1), "m = 2 as in 'x'"),
        (lambda: jax.grad(op(ops.least))(x), r"least_grad\(\).*want a result of shape \(2,\), got \(1,\)"),
    ]:
        with pytest.raises(jax.errors.JaxRuntimeError, match=message):
            jax.block_until_ready(jax.jit(call)())


def test_what_tracing_refuses(ops):
    op, x = ops.runtime.jax_op, jnp.ones(2)
    for call, error, message in [
        (lambda: op(ops.root)(1.0), ValueError, "jax_enable_x64"),
        (lambda: op(ops.shared)(np.ones(2)), ValueError, "jax_enable_x64"),
        (lambda: op(ops.shared)(x.astype(int)), TypeError, "'x': want float32, got int32"),
        (lambda: op(ops.shared)([1.0]), TypeError, "'x': want an array, got list"),
        (lambda: jax.jit(op(ops.pairs))(2, 0, 0), TypeError, "needs row_count.*Python int"),
        (lambda: jax.grad(op(ops.median))(x), TypeError, "//dlpackgo:backward"),
        (
            lambda: jax.grad(lambda gain: op(ops.mix)(x[None], x, gain)[0])(1.0),
            TypeError,
            "no gradient for 'gain'",
        ),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_a_compiled_call_needs_no_gil(site, ops):
    site.run_python("""
        import ctypes, jax, operators

        jax.config.update("jax_enable_x64", True)
        nap = operators.runtime.jax_op(operators.nap)
        # Work that large is dispatched to XLA's threads.
        run = jax.jit(lambda x: nap((x @ x)[0, :6]))
        x = jax.numpy.full((300, 300), (0.04 / 300) ** 0.5)
        run(x).block_until_ready()
        before, pending = operators.naps(), run(x)
        assert not pending.is_ready()
        ctypes.PyDLL(None).sleep(3)  # with the GIL
        assert pending.is_ready() and operators.naps() == before + 6
    """)
