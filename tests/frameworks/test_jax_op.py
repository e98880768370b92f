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
    run(
        [
            *compiler,
            "-fsyntax-only",
            f"-I{jax.ffi.include_dir()}",
            ROOT / "pkg/pycall/internal/wire/testdata/xla_layout.c",
        ]
    )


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


def test_an_errors_text_ends_where_it_should(ops):
    fail = jax.jit(ops.runtime.jax_op(ops.fail), static_argnums=1)
    for how in (*("w" * n for n in range(40, 0, -1)), "so\0 far"):
        with pytest.raises(jax.errors.JaxRuntimeError) as caught:
            fail(jnp.ones(2), how).block_until_ready()
        assert str(caught.value).splitlines()[0].endswith("it went " + how.replace("\0", r"\x00"))


def test_subnormal_numbers_reach_go(ops):
    assert jax.jit(ops.runtime.jax_op(ops.tiny))(jnp.full(2, -720.0)).tolist() == [ops.tiny(-720)] * 2
    assert ops.tiny(-720) == pytest.approx(-720 / np.log(2))


def test_gradients_across_devices(site, ops):
    site.run_python("""
        import jax, jax.numpy as jnp, numpy as np, operators
        from jax.sharding import AxisType

        jax.config.update("jax_num_cpu_devices", 2)
        x, w = np.random.default_rng(0).normal(size=(4, 3)).astype("f4"), np.float32([1, 2, 3]) / 4
        mix, power = map(operators.runtime.jax_op, (operators.mix, operators.power))
        ours = lambda x, w: mix(x, w, 0.5)[:, None] * power(jnp.exp(x), w, 2)
        theirs = lambda x, w: jnp.tanh(0.5 * x @ w)[:, None] * 2 * jnp.exp(x) ** w
        gradient = lambda f: jax.value_and_grad(lambda x, w: f(x, w).sum(), (0, 1))
        want = jax.tree.leaves(gradient(theirs)(x, w))

        for kind in AxisType.Explicit, AxisType.Auto:
            mesh = jax.make_mesh((2,), ("rows",), axis_types=(kind,))
            rows = jax.P("rows")
            mapped = jax.shard_map(ours, mesh=mesh, in_specs=(rows, jax.P()), out_specs=rows)
            with jax.set_mesh(mesh):
                args = jax.device_put(x, rows), jax.device_put(w, jax.P())
                for f in ours, mapped:
                    for run in gradient(f), jax.jit(gradient(f)):
                        for got, wanted in zip(jax.tree.leaves(run(*args)), want, strict=True):
                            np.testing.assert_allclose(got, wanted, rtol=1e-4)
    """)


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
