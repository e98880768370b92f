"""Each stream value, as we send it to a producer and as we honour it for a consumer."""

from concurrent.futures import ThreadPoolExecutor

import dlpeer
import pytest
from dlpeer import CUDA, CUDA_MANAGED, METAL, ONEAPI, ROCM, UNMAPPED, OldProducer, Producer, peek, with_table

import dlpackgo

NEW = {"max_version": (1, 3)}
BIG = 0x7F12_3456_7890


def on(device, kind=Producer):
    return kind(device=(device, 0), data=UNMAPPED)


@pytest.fixture
def recorded(streams):
    """Give ROCm and Metal a back end written in Go. Calling the fixture returns what that was asked."""
    for device in (ROCM, METAL):
        streams.record(device, True)
    yield streams.recorded
    for device in (ROCM, METAL):
        streams.record(device, False)
    streams.recorded()


@pytest.mark.parametrize(
    ("device", "stream", "sent"),
    [
        *((CUDA, stream, 1) for stream in (None, 0, 1)),
        *((CUDA, stream, stream) for stream in (-1, 2, 3, BIG)),
        (CUDA_MANAGED, None, 1),
        (ROCM, None, 0),
        *((ROCM, stream, stream) for stream in (-1, 0, 3, BIG)),
        (ONEAPI, BIG, BIG),
    ],
)
def test_the_stream_that_is_sent(device, stream, sent):
    new, old = on(device), on(device, OldProducer)
    for p in (new, old):
        assert dlpackgo.from_dlpack(p, stream=stream).data_ptr == UNMAPPED
    assert new.asked == [{"stream": sent, **NEW}]
    assert old.asked == [{"stream": sent, **NEW}, {"stream": sent}]


@pytest.mark.parametrize("device", [dlpeer.CPU, dlpeer.CUDA_HOST, dlpeer.ROCM_HOST, METAL, ONEAPI])
def test_no_stream_is_sent_where_none_has_a_number(device):
    p = Producer(device=(device, 0))
    dlpackgo.from_dlpack(p)
    assert p.asked == [NEW]


BAD = [(ROCM, 1), (ROCM, 2), (ROCM, -2), (CUDA, -2), (CUDA, 2**64), (CUDA, 1.0), (CUDA, True), (ROCM, "a")]


@pytest.mark.parametrize(("device", "stream"), BAD)
def test_a_bad_stream_is_not_sent(device, stream):
    p = on(device)
    with pytest.raises(ValueError, match="stream"):
        dlpackgo.from_dlpack(p, stream=stream)
    assert p.asked == []


@pytest.mark.parametrize(("device", "stream"), [*BAD, (CUDA, 0), (CUDA_MANAGED, 0)])
def test_a_bad_stream_is_not_honoured(device, stream):
    with pytest.raises(ValueError, match="stream"):
        dlpackgo.from_dlpack(on(device)).__dlpack__(stream=stream)


@pytest.mark.parametrize("make", [object, list], ids=["hashable", "unhashable"])
def test_a_back_ends_own_object_is_sent_untouched(tables, make):
    p, queue = on(METAL), make()
    t = dlpackgo.from_dlpack(p, stream=queue)
    assert tables.take_on_object(p, queue) is queue
    assert [asked["stream"] is queue for asked in p.asked] == [True, True]
    assert peek(t.__dlpack__(stream=queue)).data == UNMAPPED
    for other in (None, make()):
        with pytest.raises(BufferError, match="no back end"):
            t.__dlpack__(stream=other)


def test_all_three_requests_reach_the_producer():
    p = Producer(device=(CUDA, 1), data=UNMAPPED, flags=dlpeer.IS_COPIED)
    assert dlpackgo.from_dlpack(p, device="cuda:1", stream=7, copy=True).device == (CUDA, 1)
    assert p.asked == [{"stream": 7, "dl_device": (CUDA, 1), "copy": True, **NEW}]


@pytest.mark.parametrize(
    ("device", "handle", "sent", "name"),
    [(CUDA, 0, 1, "default"), (CUDA, 2, 2, "0x2"), (CUDA, -1, -1, "no-sync"), (ROCM, 0x70, 0x70, "0x70")],
)
def test_go_names_the_stream(tables, device, handle, sent, name):
    p = on(device)
    assert tables.take_on(p, handle)[1] == name
    assert p.asked == [{"stream": sent, **NEW}]


def test_a_function_learns_its_stream(streams, peer):
    plain, tabled, peer.stream = on(CUDA), on(CUDA, with_table()), 0x70
    assert (streams.stream_of(plain), plain.asked) == ("default", [{"stream": 1, **NEW}])
    assert (streams.stream_of(tabled), tabled.asked) == ("0x70", [])
    assert streams.stream_of(streams.runtime.from_dlpack(plain, stream=0x80)) == "0x80"
    assert streams.stream_of(streams.echo(tabled)) == "0x70"
    assert streams.stream_of(b"host") == "default"


def test_arguments_meet_on_the_frameworks_current_stream(streams, recorded, peer):
    ours, peer.stream = streams.runtime.from_dlpack(on(ROCM), stream=0x80), 0x70
    assert streams.streams_of(ours, on(ROCM, with_table())) == ("0x70", "0x70")
    assert recorded() == ["rocm:0: 0x80 -> 0x70", "rocm:0: 0x70 -> 0x80"]


def test_arguments_that_cannot_meet_are_refused(streams):
    a, b = (streams.runtime.from_dlpack(on(ROCM), stream=stream) for stream in (0x70, 0x80))
    with pytest.raises(BufferError, match="argument 'b'.*no back end"):
        streams.streams_of(a, b)


@pytest.mark.parametrize(
    ("ready", "wanted", "order"),
    [
        (None, None, None),
        (None, 0, None),
        (0x70, 0x70, None),
        (0x70, -1, None),
        (-1, -1, None),
        (None, 0x70, "default -> 0x70"),
        (0x70, None, "0x70 -> default"),
        (0x70, 0x80, "0x70 -> 0x80"),
        (-1, None, "no-sync -> default"),
    ],
)
def test_an_export_is_ordered_or_refused(streams, recorded, ready, wanted, order):
    with_backend = streams.runtime.from_dlpack(on(ROCM), stream=ready)
    assert peek(with_backend.__dlpack__(stream=wanted)).data == UNMAPPED
    assert recorded() == ([f"rocm:0: {order}"] if order else [])

    without = dlpackgo.from_dlpack(on(ROCM), stream=ready)
    if order:
        with pytest.raises(BufferError, match="no back end"):
            without.__dlpack__(stream=wanted)
    else:
        assert peek(without.__dlpack__(stream=wanted)).data == UNMAPPED


def test_every_way_out_is_ordered(streams, tables, recorded, peer):
    t, peer.stream = streams.runtime.from_dlpack(on(ROCM), stream=0x70), 0x90
    assert streams.stream_of(streams.runtime.from_dlpack(t)) == "0x70"
    assert streams.stream_of(streams.runtime.from_dlpack(t, stream=0x80)) == "0x80"
    assert dlpackgo.from_dlpack(t).data_ptr == UNMAPPED
    assert tables.borrow(t)[2] == "default"
    assert recorded() == ["rocm:0: 0x70 -> 0x80", "rocm:0: 0x70 -> default", "rocm:0: 0x70 -> default"]
    dlpeer.delete(dlpeer.Versioned.from_address(streams.echo_like(with_table()(), t)))
    assert recorded() == ["rocm:0: 0x70 -> 0x90"]


def test_a_bare_capsule_is_ready_on_the_stream_that_the_caller_names(streams, recorded):
    t = streams.runtime.from_dlpack(on(ROCM).capsule(), stream=0x70)
    assert (streams.stream_of(t), recorded()) == ("0x70", [])


@pytest.mark.parametrize(("stream", "error"), [(13, BufferError), (14, RuntimeError)])
def test_a_failing_back_end_hands_nothing_on(streams, recorded, stream, error):
    p = on(ROCM)
    with pytest.raises(error, match=f"stream {stream} is"):
        streams.runtime.from_dlpack(p).__dlpack__(stream=stream)
    assert p.counts == (1, 1)


def test_a_back_end_sees_stream_objects_and_makes_copies(streams, recorded):
    t = streams.runtime.from_dlpack(on(METAL), stream="queue")
    t.__dlpack__(stream="other queue")
    assert streams.runtime.from_dlpack(t, device="cpu").tolist() == [7] * 6
    stream = "object(*capsule.Object)"
    assert recorded() == [f"metal:0: {stream} -> {stream}", f"copy metal:0 on {stream} to cpu"]


def test_the_per_thread_stream_is_another_one_on_another_thread(streams, driver):
    t = streams.runtime.from_dlpack(on(CUDA), stream=2)
    t.__dlpack__(stream=2)
    assert driver() == []
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: peek(t.__dlpack__(stream=2))).result()
    assert driver() == ["cuCtxSynchronize"]
