"""Unmodified packages: gonum's floats and stat against NumPy and SciPy, and some of the standard library."""

import numpy as np
import pytest
import scipy.special
import scipy.stats
import torch
from binding_layouts import copies, jax64
from numpy.testing import assert_allclose, assert_array_equal

import dlpackgo

pytestmark = pytest.mark.host_only

X, Y, W = np.random.default_rng(0).uniform(0.1, 2, (3, 37))
DATA = np.random.default_rng(1).normal(size=(20, 3))


@pytest.fixture(params=[np.array, torch.tensor, jax64], ids=["numpy", "torch", "jax"])
def make(request):
    return request.param


@pytest.mark.parametrize(
    ("name", "arrays", "rest", "want"),
    [
        ("sum", [X], [], X.sum()),
        ("prod", [X], [], X.prod()),
        ("dot", [X, Y], [], X @ Y),
        ("max", [X], [], X.max()),
        ("min_idx", [X], [], X.argmin()),
        ("norm", [X], [2], np.linalg.norm(X)),
        ("norm", [X], [np.inf], np.abs(X).max()),
        ("distance", [X, Y], [1], np.abs(X - Y).sum()),
        ("log_sum_exp", [X], [], scipy.special.logsumexp(X)),
        ("has_nan", [X], [], False),
    ],
)
def test_floats_agrees_without_a_copy(floats, make, name, arrays, rest, want):
    with copies(floats, 0):
        assert_allclose(getattr(floats, name)(*map(make, arrays), *rest), want, rtol=1e-12)


@pytest.mark.parametrize("step", [1, 2])
@pytest.mark.parametrize("make", [np.array, torch.tensor])
def test_scale_in_place(floats, make, step):
    x, want = make(X), X.copy()
    want[::step] *= 2
    with copies(floats, step - 1):
        floats.scale(2, x[::step])
    assert_array_equal(x, want)


def test_scale_leaves_a_jax_array(floats):
    x = jax64(X)
    with pytest.raises(ValueError, match="'dst'.*read-only"):
        floats.scale(2, x)
    assert_array_equal(x, X)


def test_adding_an_array_to_its_reverse(floats):
    x, y = X.copy(), X.copy()
    floats.add(x, x[::-1])
    floats.add(y[::-1], y)
    assert_array_equal([x, y], [X + X[::-1]] * 2)


def test_a_destination_is_returned(floats, make):
    dst = np.zeros(37)
    with copies(floats, 0):
        assert floats.cum_sum(dst, make(X)).ctypes.data == dst.ctypes.data
    assert_allclose(dst, X.cumsum())


def test_argsort_writes_both_arguments(floats):
    x, order = X.copy(), np.zeros(37, np.int64)
    floats.argsort(x, order)
    assert_array_equal([x, order], [np.sort(X), X.argsort()])


def test_gonums_own_checks_are_panics(floats):
    with pytest.raises(floats.runtime.GoPanic, match="lengths do not match"):
        floats.dot(X, Y[1:])


@pytest.mark.parametrize(
    ("name", "arrays", "want"),
    [
        ("mean", [X, None], X.mean()),
        ("mean", [X, W], np.average(X, weights=W)),
        ("mean_std_dev", [X, None], (X.mean(), X.std(ddof=1))),
        ("geometric_mean", [X, W], scipy.stats.gmean(X, weights=W)),
        ("harmonic_mean", [X, None], scipy.stats.hmean(X)),
        ("skew", [X, None], scipy.stats.skew(X, bias=False)),
        ("ex_kurtosis", [X, None], scipy.stats.kurtosis(X, bias=False)),
        ("correlation", [X, Y, None], scipy.stats.pearsonr(X, Y).statistic),
        ("kendall", [X, Y, None], scipy.stats.kendalltau(X, Y).statistic),
        ("entropy", [X / X.sum()], scipy.stats.entropy(X)),
        ("kolmogorov_smirnov", [np.sort(X), None, np.sort(Y), None], scipy.stats.ks_2samp(X, Y).statistic),
    ],
)
def test_stat_agrees_without_a_copy(stat, make, name, arrays, want):
    with copies(stat, 0):
        assert_allclose(getattr(stat, name)(*(a if a is None else make(a) for a in arrays)), want, rtol=1e-10)


def test_regression_and_quantiles(stat, make):
    fit = scipy.stats.linregress(X, Y)
    assert_allclose(stat.linear_regression(make(X), make(Y), None, origin=False), (fit.intercept, fit.slope))
    assert stat.quantile(0.5, stat.Empirical, make(np.sort(X)), None) == np.median(X)


def test_a_covariance_matrix(stat, make):
    out = np.zeros((3, 3))
    with copies(stat, 0):
        stat.covariance_matrix(out, make(DATA), None)
    assert_allclose(out, np.cov(DATA.T))


def test_principal_components(stat, make):
    pc, vectors = stat.PC(), np.zeros((3, 3))
    assert pc.principal_components(make(DATA), None) is True
    pc.vectors_to(vectors)
    variances, axes = np.linalg.eigh(np.cov(DATA.T))
    assert_allclose(pc.vars_to(None), variances[::-1])
    assert_allclose(np.abs(vectors), np.abs(axes[:, ::-1]))


def test_sort(unmodified):
    sort = unmodified.sort
    x, want, words = X.copy(), X.copy(), ["b", "c", "a"]
    want[::2].sort()
    sort.float64s(x[::2])
    assert_array_equal(x, want)
    with copies(sort, 0):
        sort.float64s(x)
    assert sort.search_float64s(x, np.median(X)) == 18
    sort.strings(words)
    assert words == ["a", "b", "c"]


def test_hex(unmodified):
    codec = unmodified.encoding.hex
    assert codec.encode_to_string(b"\x01\xff") == "01ff"
    assert bytes(codec.decode_string("01ff")) == b"\x01\xff"
    with pytest.raises(codec.ErrLength):
        codec.decode_string("abc")


def test_dlpackgos_own_functions_make_no_copy():
    a, b = DATA[:3].copy(), torch.tensor(DATA[3:5]).T
    with copies(dlpackgo, 0):
        assert_allclose(dlpackgo.matmul(jax64(a), b), a @ b.numpy())
        assert_allclose(dlpackgo.solve(a.T, b), np.linalg.solve(a.T, b))
