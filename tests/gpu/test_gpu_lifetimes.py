"""Arguments last until Go's kernel has run, and holding them disturbs neither the host nor a capture."""

import time

import pytest

N = 1 << 20
DELAY = 2_000_000_000  # GPU cycles: about a second


@pytest.fixture
def out(gokernel, torch):
    """Zeros, after a first launch: loading the kernel can wait for the whole device."""
    zeros = torch.zeros(N, device="cuda")
    gokernel.axpy(1, zeros, zeros)
    torch.cuda.synchronize()
    return zeros


def await_imports(gokernel, count):
    deadline = time.monotonic() + 30
    while gokernel.runtime.stats().live_imports > count:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_xla_does_not_reuse_a_temporary_under_a_queued_kernel(gokernel, torch, jax, out):
    def filled(value):
        return jax.numpy.full(N, value, "float32").block_until_ready()

    filled(0)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(DELAY)
        gokernel.axpy(1, filled(1), out)
        litter = [filled(7) for _ in range(8)]
    torch.cuda.synchronize()
    assert out.unique().tolist() == [1] and len(litter) == 8


def test_arguments_are_held_without_a_wait_and_released_without_a_call(gokernel, torch, out):
    x, stream = torch.ones(N, device="cuda"), torch.cuda.Stream()
    torch.cuda.synchronize()
    await_imports(gokernel, 0)
    with torch.cuda.stream(stream):
        torch.cuda._sleep(DELAY)
        gokernel.axpy(1, x, out)
    assert (gokernel.runtime.stats().live_imports, stream.query()) == (2, False)
    await_imports(gokernel, 0)
    assert stream.query()


def test_a_call_is_captured_while_earlier_arguments_are_held(gokernel, torch, out):
    x, other = torch.ones(N, device="cuda"), torch.zeros(N, device="cuda")
    graph, busy, capturing = torch.cuda.CUDAGraph(), torch.cuda.Stream(), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(busy):
        torch.cuda._sleep(DELAY)
        gokernel.axpy(1, x, other)
    with torch.cuda.stream(capturing):
        graph.capture_begin()
        gokernel.axpy(2, x, out)
        time.sleep(0.1)  # the held arguments are polled meanwhile
        graph.capture_end()
    graph.replay()
    graph.replay()
    torch.cuda.synchronize()
    assert out.unique().tolist() == [4]


def test_managed_memory_has_device_id_0(gokernel, cupy):
    with cupy.cuda.Device(cupy.cuda.runtime.getDeviceCount() - 1):
        x = cupy.ndarray((4,), "float32", cupy.cuda.malloc_managed(16))
        with cupy.cuda.Stream(non_blocking=True) as stream:
            x.fill(3)
            interface = type("Interface", (), {"__cuda_array_interface__": x.__cuda_array_interface__})()
            t = gokernel.runtime.from_dlpack(interface)
            assert t.device == (13, 0)
            assert gokernel.runtime.from_dlpack(t, device="cpu").tolist() == [3] * 4
            stream.synchronize()


def test_we_copy_for_cupy(dlpackgo, cupy):
    x = cupy.arange(4)
    t = dlpackgo.from_dlpack(x, copy=True)
    assert t.data_ptr != x.data.ptr and cupy.from_dlpack(t).tolist() == [0, 1, 2, 3]
