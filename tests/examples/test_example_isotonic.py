"""examples/isotonic, against SciPy and finite differences."""

import runpy

import jax
import numpy as np
import pytest
import torch
from jax.test_util import check_grads
from scipy.optimize import isotonic_regression

from support import ROOT


@pytest.fixture(scope="module")
def isotonic(build_module):
    return build_module("./examples/isotonic")


@pytest.fixture(scope="module")
def project(isotonic):
    return isotonic.runtime.torch_op(isotonic.project)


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
def test_gradcheck(isotonic, project, count):
    assert torch.autograd.gradcheck(project, torch.tensor(noisy(count), requires_grad=True))
    with jax.enable_x64():
        check_grads(isotonic.runtime.jax_op(isotonic.project), (noisy(count),), order=1, modes=["rev"])


def test_neither_pass_copies(isotonic, project):
    y = torch.tensor(noisy(50), requires_grad=True)
    before = isotonic.runtime.stats().copies
    fit = project(y)
    fit.square().sum().backward()
    assert isotonic.runtime.stats().copies == before
    torch.testing.assert_close(y.grad, 2 * fit.detach())


def test_a_broadcast_gradient(project):
    y = torch.tensor(noisy(50), requires_grad=True)
    project(y).sum().backward()
    assert y.grad.tolist() == [1.0] * 50


def test_the_demo_learns_the_same_in_both_frameworks(isotonic, capsys):
    demo = runpy.run_path(str(ROOT / "examples/isotonic/demo.py"))
    np.testing.assert_allclose(demo["train_in_torch"](), demo["train_in_jax"](), atol=1e-6)
    demo["main"]()
    assert capsys.readouterr().out.splitlines() == ["torch loss 0.553 -> 0.000", "JAX   loss 0.553 -> 0.000"]
