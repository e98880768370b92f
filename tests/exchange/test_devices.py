"""Device tensors pass through and are never read: their address is one that nothing is mapped at."""

import pickle

import dlpeer as d
import numpy as np
import pytest
from dlpeer import UNMAPPED, Producer, peek

import dlpackgo

ADDRESSES = [d.CUDA, d.ROCM, d.CUDA_MANAGED, d.ONEAPI]
HANDLES = [d.OPENCL, d.VULKAN, d.METAL, d.VPI, d.EXTENSION, d.WEBGPU, d.HEXAGON, d.MAIA, d.TRAINIUM]
HANDLES += [d.TPU, d.TPU_HOST, d.ASCEND, 99]


@pytest.mark.parametrize("device", ADDRESSES + HANDLES)
def test_address_offset_and_id_stay_intact(streams, device):
    p = Producer((2, 3), (1, 2), device=(device, 5), data=UNMAPPED, byte_offset=24)
    assert streams.place(p) == (UNMAPPED, 24, device, 5)
    place = (UNMAPPED + 24, 0) if device in ADDRESSES else (UNMAPPED, 24)
    for t in (dlpackgo.from_dlpack(p), streams.echo(p), streams.echo(dlpackgo.from_dlpack(p))):
        out = peek(t.__dlpack__(max_version=(1, 3), dl_device=(device, 5), copy=False))
        assert (out.data, out.byte_offset, out.device, out.strides) == (*place, (device, 5), (1, 2))
        assert (t.device, t.__dlpack_device__(), t.data_ptr) == ((device, 5), (device, 5), UNMAPPED + 24)
        assert repr(t).startswith("Tensor(shape=(2, 3), dtype=float32, device=")
    del t
    assert p.counts == (4, 4)


def test_a_handle_may_be_a_small_number(streams):
    assert streams.place(Producer(device=(d.OPENCL, 0), data=3)) == (3, 0, d.OPENCL, 0)


@pytest.mark.parametrize("device", ADDRESSES + HANDLES)
def test_nothing_reads_a_device_from_the_host(streams, device):
    t = streams.runtime.from_dlpack(Producer(device=(device, 0), data=UNMAPPED))
    for read in (memoryview, bytes, np.asarray, type(t).numpy, type(t).tolist, pickle.dumps):
        with pytest.raises(BufferError, match="device='cpu'"):
            read(t)
    for read in (streams.slice_len, streams.view_len):
        with pytest.raises(ValueError, match="argument 'x': .*want host memory"):
            read(t)
    with pytest.raises(ValueError, match="host"):
        streams.view_inside(t)
    matrix = Producer((1, 1), dtype=(2, 64, 1), device=(device, 0), data=UNMAPPED)
    with pytest.raises(ValueError, match="want host memory"):
        dlpackgo.matmul(matrix, matrix)


@pytest.mark.parametrize("device", [d.ROCM, d.METAL])
def test_a_copy_needs_a_back_end(device):
    p = Producer(device=(device, 0), data=UNMAPPED)
    t = dlpackgo.from_dlpack(p)
    for copy in (
        t.copy,
        lambda: t.__dlpack__(dl_device=(1, 0)),
        lambda: dlpackgo.from_dlpack(p, device="cpu"),
    ):
        with pytest.raises(BufferError, match="no back end"):
            copy()
    assert p.counts == (2, 1)


@pytest.mark.parametrize("device", [d.CUDA_HOST, d.ROCM_HOST])
def test_page_locked_memory_is_host_memory(streams, device):
    p = Producer(device=(device, 0))
    t = dlpackgo.from_dlpack(p)
    assert (t.device, t.tolist(), t.numpy().ctypes.data) == ((device, 0), [0, 1, 2, 3, 4, 5], p.data)
    assert (streams.slice_len(p), t.copy().device) == (6, (d.CPU, 0))
    capsule = t.__dlpack__(dl_device=(d.CPU, 0), copy=False)
    assert (peek(capsule).device, peek(capsule).data) == ((d.CPU, 0), p.data)


def test_the_device_directive(streams):
    def on(*device, **keywords):
        return Producer(device=device, data=UNMAPPED, **keywords)

    assert (streams.on_cuda(on(d.CUDA, 3)), streams.on_second(on(d.CUDA, 1))) == ("cuda:3", "cuda:1")
    assert streams.on_cuda(on(d.CUDA_MANAGED, 0)) == "cuda_managed:0"
    for function, x, message in [
        (streams.on_cuda, np.ones(1), "want a tensor on cuda, got one on cpu"),
        (streams.on_cuda, on(d.ROCM, 0), "want a tensor on cuda, got one on rocm:0"),
        (streams.on_second, on(d.CUDA, 0), "want a tensor on cuda:1, got one on cuda:0"),
        (streams.on_cuda, on(d.CUDA, 0, strides=(2,)), "want a contiguous tensor"),
    ]:
        with pytest.raises(ValueError, match=f"argument 'x': .*{message}"):
            function(x)
