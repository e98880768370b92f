"""examples/isotonic, against SciPy and finite differences."""

import runpy

import numpy as np
import pytest
import torch
from scipy.optimize import isotonic_regression

from support import ROOT


@pytest.fixture(scope="module")
def isotonic(build_module):
    return build_module("./examples/isotonic")


@pytest.fixture(scope="module")
def demo(isotonic):
    return runpy.run_path(str(ROOT / "examples/isotonic/demo.py"))


def noisy(count, dtype=np.float64):
    return (np.linspace(0, 5, count) + np.random.default_rng(count).normal(size=count)).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_fit_matches_scipy(isotonic, dtype):
    y = noisy(500, dtype)
    want = isotonic_regression(y)
    fit, ends = isotonic.fit(y)
    assert fit.dtype == dtype
    np.testing.assert_allclose(fit, want.x, rtol=4 * np.finfo(dtype).eps, atol=1e-12)
    np.testing.assert_array_equal(ends, want.blocks[1:])


@pytest.mark.parametrize("count", [1, 7, 60])
def test_gradcheck(demo, count):
    assert torch.autograd.gradcheck(demo["Isotonic"].apply, torch.tensor(noisy(count), requires_grad=True))


def test_neither_pass_copies(isotonic, demo):
    y = torch.tensor(noisy(50), requires_grad=True)
    before = isotonic.runtime.stats().copies
    fit = demo["Isotonic"].apply(y)
    fit.square().sum().backward()
    assert isotonic.runtime.stats().copies == before
    torch.testing.assert_close(y.grad, 2 * fit.detach())


def test_a_broadcast_gradient(demo):
    y = torch.tensor(noisy(50), requires_grad=True)
    demo["Isotonic"].apply(y).sum().backward()
    assert y.grad.tolist() == [1.0] * 50


def test_demo(demo, capsys):
    demo["main"]()
    assert capsys.readouterr().out.splitlines() == [
        "fit      [0.0, 3.0, 3.0, 3.0, 7.0]",
        "gradient [0.0, 1.0, 1.0, 1.0, 0.0]",
        "gradcheck True",
    ]
