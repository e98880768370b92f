"""What reaches the CUDA driver, and in which order. The stand-in driver's memory is host memory."""

import ctypes
import struct
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import dlpeer
import numpy as np
import pytest
from dlpeer import CPU, CUDA, IS_COPIED, READ_ONLY, UNMAPPED, OldProducer, Producer, peek, with_table

NEW = {"max_version": (1, 3)}


def wait(stream, after):
    return [
        "cuEventCreate flags=2",
        f"cuEventRecord stream={after}",
        f"cuStreamWaitEvent stream={stream} after={after}",
        "cuEventDestroy",
    ]


def hold(stream):
    """The calls that hold tensors for a stream that has already passed them."""
    return [
        "cuEventCreate flags=2",
        f"cuEventRecord stream={stream}",
        f"cuEventQuery after={stream}",
        "cuEventDestroy",
    ]


def interface(**changes):
    fields = {"version": 3, "shape": (2, 3), "typestr": "<f4", "data": (0, False)}
    return SimpleNamespace(__cuda_array_interface__=fields | changes)


@pytest.fixture
def from_dlpack(streams, driver):
    return streams.runtime.from_dlpack


@pytest.fixture(scope="module")
def gokernel(build_module):
    return build_module("./examples/cuda")


def test_go_owned_memory_is_freed_once_after_the_device_is_idle(streams, driver):
    t = streams.zeros(1, 112, 5)
    inside = ["cuMemAlloc bytes=20", "cuMemsetD8Async bytes=20 stream=112"]
    assert driver(contexts=True) == ["cuCtxPushCurrent device=1", *inside, "cuCtxPopCurrent"]
    assert (t.device, streams.stream_of(t), ctypes.string_at(t.data_ptr, 20)) == (
        (CUDA, 1),
        "0x70",
        bytes(20),
    )
    managed = dlpeer.consume(t.__dlpack__(stream=112, **NEW))
    del t
    assert driver() == []
    dlpeer.without_gil.peer_delete_on_new_thread(ctypes.byref(managed))
    inside = ["cuCtxSynchronize", "cuMemFree"]
    assert driver(contexts=True) == ["cuCtxPushCurrent device=1", *inside, "cuCtxPopCurrent"]


@pytest.mark.parametrize(
    ("ready", "wanted", "calls"),
    [
        (None, None, []),
        (1, None, []),
        (None, 1, []),
        (112, 112, []),
        (112, -1, []),
        (112, 128, wait(128, 112)),
        (112, None, wait(1, 112)),
        (None, 128, wait(128, 1)),
        (-1, 128, ["cuCtxSynchronize"]),
    ],
)
def test_the_consumers_stream_waits_for_an_event(from_dlpack, driver, ready, wanted, calls):
    t = from_dlpack(Producer(device=(CUDA, 0), data=UNMAPPED), stream=ready)
    assert (peek(t.__dlpack__(stream=wanted)).data, driver()) == (UNMAPPED, calls)


@pytest.mark.parametrize("call", ["cuEventCreate", "cuEventRecord", "cuStreamWaitEvent"])
def test_a_failed_ordering_hands_nothing_on(from_dlpack, monkeypatch, call):
    monkeypatch.setenv("DLPACKGO_TEST_DRIVER_FAIL", call)
    with pytest.raises(BufferError, match=f"{call} failed with CUDA_ERROR_UNKNOWN"):
        from_dlpack(Producer(device=(CUDA, 0), data=UNMAPPED)).__dlpack__(stream=112)


def test_a_copy_to_the_host_follows_the_tensors_stream(streams, from_dlpack, driver):
    p = Producer((3,), (-2,), device=(CUDA, 0), byte_offset=20)
    t, before = from_dlpack(p, stream=112), streams.runtime.stats().copies
    capsule = t.__dlpack__(dl_device=(CPU, 0), **NEW)
    assert driver() == ["cuMemcpyDtoHAsync bytes=20 stream=112", "cuStreamSynchronize stream=112"]
    assert (peek(capsule).device, peek(capsule).flags) == ((CPU, 0), IS_COPIED)
    assert from_dlpack(capsule).tolist() == np.from_dlpack(t, device="cpu").tolist() == [5, 3, 1]
    assert streams.runtime.stats().copies - before == 2
    with pytest.raises(BufferError, match="copy=False"):
        t.__dlpack__(dl_device=(CPU, 0), copy=False)
    with streams.runtime.no_copies(), pytest.raises(BufferError, match="no_copies"):
        from_dlpack(t, device="cpu")


def test_we_move_what_an_old_producer_cannot(from_dlpack):
    p = OldProducer(device=(CUDA, 0))
    assert from_dlpack(p, device="cpu").tolist() == [0, 1, 2, 3, 4, 5]
    assert (p.asked[-1], p.counts) == ({"stream": 1}, (1, 1))


def test_to_a_device_and_back(streams, from_dlpack, driver):
    t = from_dlpack(memoryview(np.arange(6.0)[::2]), device="cuda:1", stream=112)
    upload = ["cuMemAlloc bytes=24", "cuMemcpyHtoDAsync bytes=24 stream=1", "cuStreamSynchronize stream=1"]
    assert (t.device, streams.stream_of(t), driver()) == ((CUDA, 1), "0x70", upload + wait(112, 1))
    for moved in (t, t.copy(), from_dlpack(t, device="cuda:0")):
        assert from_dlpack(moved, device="cpu").tolist() == [0, 2, 4]


@pytest.mark.parametrize("stream", [None, 112])
@pytest.mark.parametrize("framework", ["numpy", "torch"])
def test_a_host_array_moves_to_a_device(from_dlpack, framework, stream):
    t = from_dlpack(__import__(framework).arange(3), device="cuda:0", stream=stream)
    assert (t.device, from_dlpack(t, device="cpu").tolist()) == ((CUDA, 0), [0, 1, 2])


def test_driver_errors(streams, driver):
    with pytest.raises(MemoryError, match="CUDA_ERROR_OUT_OF_MEMORY"):
        streams.zeros(0, 0, 1 << 30)
    with pytest.raises(ValueError, match="no CUDA device 2"):
        streams.zeros(2, 0, 1)


def test_every_thread_has_a_context_when_it_needs_one(streams, from_dlpack, driver):
    def work(i):
        return from_dlpack(streams.zeros(i % 2, 112 + i, 2), device="cpu").tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(40))) == [[0, 0]] * 40
    assert driver().count("cuMemFree") == 40


def test_our_table_allocates_on_a_device(streams, tables, driver):
    t, stream = tables.allocate(streams.echo(b"a"), "int8", CUDA, 1, 3)
    assert (t.device, stream) == ((CUDA, 1), "default")
    assert driver() == ["cuMemAlloc bytes=3", "cuMemsetD8Async bytes=3 stream=1"]


@pytest.mark.parametrize(("stream", "named"), [(None, 1), (2, 2), (112, 112), (-1, 1)])
def test_we_give_the_cuda_array_interface(from_dlpack, driver, stream, named):
    p = Producer((2, 3), (1, 2), dtype=(0, 16, 1), device=(CUDA, 0), data=UNMAPPED, flags=READ_ONLY)
    expected = interface(typestr="<i2", data=(UNMAPPED, True), strides=(2, 4), stream=named)
    assert from_dlpack(p, stream=stream).__cuda_array_interface__ == expected.__cuda_array_interface__
    assert driver() == (["cuCtxSynchronize"] if stream == -1 else [])


@pytest.mark.parametrize(
    "keywords", [{"device": (dlpeer.ROCM, 0)}, {"device": (CUDA, 0), "dtype": (4, 16, 1)}]
)
def test_only_what_it_can_describe_has_the_interface(from_dlpack, keywords):
    assert not hasattr(from_dlpack(Producer(data=UNMAPPED, **keywords)), "__cuda_array_interface__")


@pytest.mark.parametrize(("stream", "name"), [(None, "default"), (1, "default"), (112, "0x70")])
def test_we_take_the_cuda_array_interface(streams, from_dlpack, driver, stream, name):
    memory = streams.zeros(1, 0, 6)
    address = memory.data_ptr
    x = interface(data=(address, True), strides=(4, 8), stream=stream)
    x.owner = memory
    assert (streams.on_second(x), streams.stream_of(x)) == ("cuda:1", name)
    t = from_dlpack(x)
    assert (t.device, t.data_ptr, t.strides, t.readonly) == ((CUDA, 1), address, (1, 2), True)
    driver()
    from_dlpack(x, stream=128)
    del x, memory
    assert driver() == ["cuPointerGetAttributes", *wait(128, stream or 1)]
    del t
    assert driver() == ["cuCtxSynchronize", "cuMemFree"]


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "complex128"])
def test_the_interface_round_trips(from_dlpack, dtype):
    t = from_dlpack(memoryview(np.ones((2, 3), dtype)), device="cuda:0")
    fields = t.__cuda_array_interface__
    assert (fields["typestr"], fields["strides"]) == (np.dtype(dtype).str, None)
    back = from_dlpack(interface(**fields))
    assert (back.data_ptr, back.strides, str(back.dtype)) == (t.data_ptr, (3, 1), dtype)


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"stream": 0}, ValueError),
        ({"stream": "a", "shape": (0,)}, ValueError),
        ({"stream": -7, "shape": (0,)}, ValueError),
        ({"data": (UNMAPPED, False)}, ValueError),
        ({}, BufferError),
        ({"mask": object()}, BufferError),
        ({"typestr": ">f4"}, BufferError),
        ({"typestr": "|V8"}, BufferError),
        ({"strides": (12, 3)}, BufferError),
        ({"strides": (4,)}, BufferError),
        ({"shape": (-1,)}, BufferError),
        ({"shape": (2**64,)}, BufferError),
        ({"shape": ("a",)}, BufferError),
        ({"shape": (1,) * 65}, BufferError),
        ({"data": None}, BufferError),
        ({"data": ("a", False)}, BufferError),
    ],
)
def test_a_bad_interface_is_refused(from_dlpack, changes, error):
    with pytest.raises(error, match=r"from_dlpack\(\) argument 'x'"):
        from_dlpack(interface(**changes))


def launch(a, x, y, n, stream):
    args = ",".join(map(hex, [struct.unpack("I", struct.pack("f", a))[0], x, y, n]))
    return (
        f"cuLaunchKernel name=axpy grid={-(-n // 256)},1,1 block=256,1,1 shared=0 stream={stream} args={args}"
    )


def without_loading(calls):
    return [call for call in calls if not call.startswith("cuModule")]


def test_the_example_launches_on_the_frameworks_current_stream(gokernel, driver, peer):
    framework, peer.stream = with_table(), 112
    x, y = (framework((300,), device=(CUDA, 0), data=UNMAPPED + offset) for offset in (0, 4096))
    gokernel.axpy(2, x, y)
    assert without_loading(driver()) == [launch(2, x.data, y.data, 300, 112), *hold(112) * 2]

    gokernel.axpy(2, gokernel.runtime.from_dlpack(x, stream=128), y)
    assert driver() == [
        *wait(112, 128),
        launch(2, x.data, y.data, 300, 112),
        *hold(112),
        *wait(128, 112),
        *hold(112),
    ]


def test_the_example_returns_go_memory_to_the_framework(gokernel, driver, peer):
    x, peer.stream = with_table()((3,), device=(CUDA, 0), data=UNMAPPED), 112
    managed = dlpeer.Versioned.from_address(gokernel.scaled(0.5, x))
    fill = ["cuMemAlloc bytes=12", "cuMemsetD8Async bytes=12 stream=112"]
    assert without_loading(driver()) == [
        *fill,
        launch(0.5, UNMAPPED, managed.tensor.data, 3, 112),
        *hold(112) * 2,
    ]
    dlpeer.delete(managed)
    assert driver() == ["cuCtxSynchronize", "cuMemFree"]


def test_without_a_driver_cuda_is_refused_and_the_rest_works(gokernel, isolated):
    code = """
        import dlpeer, gokernel

        dlpeer.load()
        x = gokernel.runtime.from_dlpack(dlpeer.Producer(device=(2, 0), data=dlpeer.UNMAPPED))
        print(x, dlpeer.peek(x.__dlpack__(stream=1)).device)
        for kind, call in [
            (ValueError, lambda: gokernel.axpy(1, x, x)),
            (BufferError, lambda: x.__dlpack__(stream=112)),
            (BufferError, x.copy),
        ]:
            try:
                call()
            except kind as error:
                print("cannot load the CUDA driver" in str(error))
    """
    lines = isolated(code, DLPACKGO_CUDA_DRIVER="./absent.so")
    assert lines == ["Tensor(shape=(6,), dtype=float32, device=cuda:0) (2, 0)", "True", "True", "True"]
