"""torch, CuPy, JAX and Go share device memory."""

from types import SimpleNamespace

import pytest

VALUES = [[0, 1, 2], [3, 4, 5]]


def interface_only(x):
    return SimpleNamespace(__cuda_array_interface__=x.__cuda_array_interface__, owner=x)


@pytest.mark.parametrize("dtype", ["float32", "int64", "bfloat16"])
@pytest.mark.parametrize("view", [lambda x: x, lambda x: x.T, lambda x: x[1:, ::2]])
def test_torch(dlpackgo, torch, dtype, view):
    x = view(torch.tensor(VALUES, dtype=getattr(torch, dtype), device="cuda:0"))
    for t in (dlpackgo.from_dlpack(x), dlpackgo.from_dlpack(x, stream=1)):
        assert (t.device, t.data_ptr, t.shape, str(t.dtype)) == ((2, 0), x.data_ptr(), tuple(x.shape), dtype)
        assert dlpackgo.from_dlpack(t, device="cpu").tolist() == t.copy().torch().tolist() == x.tolist()
        for back in (t.torch(), torch.from_dlpack(t)):
            assert (back.data_ptr(), back.device, back.tolist()) == (x.data_ptr(), x.device, x.tolist())


def test_cupy(dlpackgo, cupy):
    x = cupy.asarray(VALUES, "float32")
    for t in (dlpackgo.from_dlpack(x), dlpackgo.from_dlpack(interface_only(x))):
        assert (t.device, t.data_ptr) == ((2, 0), x.data.ptr)
        for back in (cupy.from_dlpack(t), cupy.asarray(interface_only(t))):
            assert (back.data.ptr, back.tolist()) == (x.data.ptr, VALUES)


def test_jax(dlpackgo, jax):
    x = jax.numpy.asarray(VALUES, "float32")
    t = dlpackgo.from_dlpack(x)
    assert (t.device, t.data_ptr, t.readonly) == ((2, 0), x.unsafe_buffer_pointer(), True)
    for back in (t.jax(), jax.dlpack.from_dlpack(t)):
        assert (back.unsafe_buffer_pointer(), back.tolist()) == (t.data_ptr, VALUES)


def test_go_owned_memory_needs_no_framework(dlpackgo, gokernel):
    before = dlpackgo.stats().live_exports
    x = dlpackgo.from_dlpack(dlpackgo.arange(1000, "float32"), device="cuda:0")
    y = x.copy()
    gokernel.axpy(2, x, y)
    assert dlpackgo.from_dlpack(y, device="cpu").tolist() == list(range(0, 3000, 3))
    assert dlpackgo.stats().live_exports == before + 2
    del x, y
    assert dlpackgo.stats().live_exports == before


@pytest.mark.parametrize("n", [0, 1, 257, 100_000])
def test_the_kernel_on_torch_tensors(gokernel, torch, n):
    x, padded = torch.arange(n, dtype=torch.float32, device="cuda:0"), torch.ones(n + 1, device="cuda:0")
    gokernel.axpy(2, x, padded[:n])
    assert padded.tolist() == [*range(1, 2 * n, 2), 1]

    before = gokernel.runtime.stats().live_exports
    y = gokernel.scaled(3, x)
    assert (type(y), y.device, y.tolist()) == (torch.Tensor, x.device, list(range(0, 3 * n, 3)))
    del y
    assert gokernel.runtime.stats().live_exports == before


def test_the_kernel_answers_cupy_in_kind(gokernel, cupy):
    y = gokernel.scaled(2, cupy.asarray([1, 2], "float32"))
    assert (type(y), y.tolist()) == (cupy.ndarray, [2, 4])


def test_the_kernel_answers_jax_in_kind(gokernel, jax):
    y = gokernel.scaled(2, jax.numpy.asarray([1, 2], "float32"))
    assert (isinstance(y, jax.Array), y.tolist()) == (True, [2, 4])
