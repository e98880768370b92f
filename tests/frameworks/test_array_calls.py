"""Functions of numbers, called on tensors."""

from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
import scipy.special
import scipy.stats
import torch
from numpy.testing import assert_allclose, assert_array_equal


@pytest.mark.parametrize("make", [np.asarray, torch.from_numpy, jnp.asarray])
def test_real_libraries_agree_with_scipy(special, make):
    _, math, mathext, distuv = special
    column, row = np.linspace(0.1, 0.9, 5)[:, None], np.linspace(0.5, 3, 4)
    with jax.enable_x64():
        x, a = make(column), make(row)
        for got, want in [
            (math.erf(x), scipy.special.erf(column)),
            (math.atan2(x, a), np.arctan2(column, row)),
            (math.lgamma(a)[0], scipy.special.gammaln(row)),
            (mathext.reg_inc_beta(a, 2, x), scipy.special.betainc(row, 2, column)),
            (distuv.Normal(mu=1, sigma=2).cdf(x), scipy.stats.norm(1, 2).cdf(column)),
            (distuv.Gamma(alpha=2, beta=3).quantile(x), scipy.stats.gamma(2, scale=1 / 3).ppf(column)),
        ]:
            assert type(got) is type(x)
            assert_allclose(got, want, rtol=1e-10, strict=True)


def scrambled(rng, shape):
    """Return digits that broadcast to a shape, in any layout."""
    shape = [n if rng.random() < 0.7 else 1 for n in shape[rng.integers(len(shape)) :]]
    order, steps = rng.permutation(len(shape)), rng.choice([1, 1, 2, -1], len(shape))
    whole = rng.integers(0, 10, [shape[axis] * abs(steps[axis]) for axis in order])
    return whole.transpose(np.argsort(order))[tuple(slice(None, None, step) for step in steps)]


@pytest.mark.parametrize("seed", range(5))
def test_any_layout_broadcasts_without_a_copy(ops, seed):
    rng = np.random.default_rng(seed)
    for _ in range(200):
        shape = rng.choice([0, 1, 2, 3, 4], rng.integers(1, 5), p=[0.04, 0.24, 0.24, 0.24, 0.24])
        a, b, c = (scrambled(rng, shape) for _ in range(3))
        with ops.runtime.no_copies():
            assert_array_equal(ops.digits(a, b, c=c), 100 * a + 10 * b + c, strict=True)
        assert_array_equal(ops.quotient(a * 7, b + 1), a * 7 // (b + 1), strict=True)


def test_numbers_mix_with_tensors_and_stay_numbers(ops):
    assert ops.digits(np.array(1), torch.tensor([2, 3]), np.int8(4)).tolist() == [124, 134]
    for zero_d in (
        np.array(1),
        np.int8(1),
        torch.tensor(1),
        jnp.array(1),
        ops.runtime.from_dlpack(np.array(1)),
    ):
        assert repr(ops.digits(zero_d, 2, 3)) == "123"


def test_results_come_in_the_framework_of_the_first_tensor(ops):
    x = np.arange(2)
    assert [type(ops.digits(0, a, b)) for a, b in [(x, torch.tensor(x)), (torch.tensor(x), x)]] == [
        np.ndarray,
        torch.Tensor,
    ]
    for other in (pd.DataFrame(x).T, memoryview(x)):
        result = ops.digits(0, other, 1).ravel()
        assert (type(result), result.tolist()) == (np.ndarray, [1, 11])
    assert type(ops.digits(0, ops.runtime.from_dlpack(x), 1)) is ops.runtime.Tensor


def test_other_signatures(ops):
    whole, is_odd = ops.split(np.float32([1.5, 2.5]))
    assert (whole.tolist(), whole.dtype, is_odd.tolist()) == ([1, 2], np.int32, [True, False])
    assert ops.pick(np.array([True, False]), 1j, np.complex64([2, 3])).tolist() == [1j, 3]
    for dtype in ("i4", "f4", "f8"):
        assert_array_equal(ops.clamp(2, np.array([1, 3], dtype)), np.array([1, 2], dtype), strict=True)
    x = np.arange(2.0)
    assert [f(x).tolist() for f in (ops.Celsius(5).plus, ops.scaler(3))] == [[5, 6], [0, 3]]


def test_what_go_cannot_read_in_place_is_copied_without_expanding(ops):
    crooked = np.zeros(17, "u1")[1:].view("i8")
    crooked[:] = 1, 2
    before = ops.runtime.stats().copies
    assert ops.digits(np.broadcast_to(crooked, (2, 2)), 0, 0).tolist() == [[100, 200]] * 2
    assert ops.pick(np.uint8([2, 0]).view(bool), 1, 2).tolist() == [1, 2]
    assert ops.runtime.stats().copies == before + 2


def test_wrong_arguments(ops):
    x, wide = np.arange(3), np.broadcast_to(1, 2**40)
    for args, error, message in [
        ((x.astype("i4"), 0, 0), TypeError, "'a': want int64, got numpy.ndarray of int32"),
        ((x, 0.5, 0), TypeError, "'b': want an int, got float"),
        ((x, [1, 2, 3], 0), TypeError, "'b': want an int, got list"),
        ((x, 0, 2**63), OverflowError, "'c'"),
        ((x, 0, x[:2]), ValueError, r"do not broadcast together: 'a' \(3,\) 'c' \(2,\)"),
        ((np.ma.array(x), x[:, None], 0), ValueError, "columns differ in length"),
        ((wide, wide[:, None], 0), MemoryError, "too many"),
    ]:
        with pytest.raises(error, match=message):
            ops.digits(*args)


def test_a_failure_names_the_first_index(ops):
    with pytest.raises(ops.ErrNegative, match=r"^at index \(1, 0\): negative$"):
        ops.root(np.array([[1.0, -1], [4, -1]]).T)
    divisors = np.ones((300, 1000), int)
    divisors[100:, 7] = 0
    for _ in range(20):
        with pytest.raises(ops.runtime.GoPanic, match=r"at index \(100, 7\): .*divide by zero"):
            ops.quotient(1, divisors)


def test_a_method_runs_in_row_major_order_and_takes_its_turn(ops):
    tally, ones = ops.Tally(), np.broadcast_to(1, 200_000)
    assert tally.add(np.array([[1, 2], [3, 4]]).T).tolist() == [[1, 4], [6, 10]]
    assert (tally.drop(np.array([4, 6])), tally.total) == (None, 0)
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(tally.add, [ones] * 8))
    assert_array_equal(np.concatenate(sorted(runs, key=lambda run: run[0])), np.arange(1, 1_600_001))


def test_parallel_uses_several_cores(site, ops, monkeypatch):
    monkeypatch.setenv("GOMAXPROCS", "2")
    site.run_python("import operators, numpy; assert operators.meet(numpy.full(2, 20.0)).all()")


@pytest.mark.parametrize("name", ["nap", "nap_together", "nap_until_done"])
def test_ctrl_c_interrupts_a_loop_that_has_become_slow(check_ctrl_c, name):
    check_ctrl_c(f"operators.{name}(np.repeat([0, 0.01], [5000, 100_000]))", after=5010, before=6000)
