"""Each branch of using another type's C exchange table, against a peer that counts calls and deletes."""

import ctypes
import gc
import weakref

import dlpeer
import numpy as np
import pytest
import torch
from dlpeer import CPU, CUDA, READ_ONLY, ROCM, UNMAPPED, Producer, calls, table, with_table

import dlpackgo

VALUES = [0, 1, 2, 3, 4, 5]
FAILURES = [
    (dlpeer.RAISES, LookupError, "the peer's .* failed"),
    (dlpeer.FAILS_SILENTLY, BufferError, "failed with"),
]
NULL_RESULT = (dlpeer.GIVES_NULL, BufferError, "null result")


@pytest.fixture(params=["from_dlpack", "argument", "exchange.Import"])
def take(request, tables):
    return {"from_dlpack": dlpackgo.from_dlpack, "argument": tables.echo, "exchange.Import": tables.take}[
        request.param
    ]


@pytest.mark.parametrize("flags", [0, READ_ONLY])
def test_an_import_owns_one_managed_tensor(take, flags):
    p = with_table()(flags=flags)
    t = take(p)
    assert (t.data_ptr, t.tolist(), t.readonly) == (p.data, VALUES, bool(flags))
    assert (calls(), p.asked, p.counts) == ({"from_object": 1}, [], (1, 0))
    del t
    assert p.counts == (1, 1)


def test_a_plain_argument_is_released_when_the_call_returns(tables):
    p = with_table()()
    assert (tables.sum(p), p.counts, p.asked) == (15, (1, 1), [])
    with pytest.raises(ValueError, match="read-only"):
        tables.clear(with_table()(flags=READ_ONLY))


def test_any_goroutine_may_import(tables):
    p = with_table()()
    assert (tables.take_elsewhere(p), p.counts) == (p.data, (1, 1))


def test_prev_api_is_walked_for_our_major_version(take):
    newer = table((3, 0), table((2, 5), table((1, 9)), null=dlpeer.FUNCTIONS), null=dlpeer.FUNCTIONS)
    p = with_table(newer)()
    assert (take(p).data_ptr, calls(), p.asked) == (p.data, {"from_object": 1}, [])


def circular():
    loop = table((2, 0))
    loop.prev_api = ctypes.addressof(loop)
    return with_table(loop)


UNUSABLE = {
    "no attribute": lambda: Producer,
    "None": lambda: type("Off", (with_table(),), {"__dlpack_c_exchange_api__": None}),
    "an address": lambda: with_table(ctypes.addressof(table())),
    "another capsule": lambda: with_table(dlpeer.capsule_of(table(), b"other")),
    "only newer": lambda: with_table(table((3, 0), table((2, 0)))),
    "only older": lambda: with_table(table((0, 9))),
    "circular": circular,
}


@pytest.mark.parametrize("name", UNUSABLE)
def test_without_a_usable_table_dlpack_is_asked(tables, take, name):
    p = UNUSABLE[name]()()
    assert take(p).data_ptr == p.data
    assert (calls(), p.asked, p.counts) == ({}, [{"max_version": (1, 3)}], (1, 1))
    assert not tables.has_table(p)


def test_the_table_is_the_types_and_not_the_instances(take):
    p = Producer()
    p.__dlpack_c_exchange_api__ = with_table().__dlpack_c_exchange_api__
    assert (take(p).data_ptr, calls(), len(p.asked)) == (p.data, {}, 1)


def looked_up(lookup):
    """Return a class whose table attribute is computed by lookup."""

    class Attribute:
        def __get__(self, instance, owner):
            return lookup()

    return with_table(Attribute())


def test_the_lookup_is_cached(take):
    lookups, capsule = [], with_table().__dlpack_c_exchange_api__
    cls = looked_up(lambda: lookups.append(1) or capsule)
    for _ in range(3):
        take(cls())
    assert (len(lookups), calls()) == (1, {"from_object": 3})


def test_an_exception_from_the_lookup_propagates_and_is_not_cached(take):
    errors = [AttributeError("absent"), KeyError("mine")]

    def lookup():
        raise errors.pop()

    p = looked_up(lookup)()
    with pytest.raises(KeyError, match="mine"):
        take(p)
    assert (take(p).data_ptr, len(p.asked)) == (p.data, 1)


def test_classes_made_in_a_loop_are_not_confused_or_all_kept():
    classes = []
    for i in range(400):
        cls = with_table() if i % 2 else type("Plain", (Producer,), {})
        p = cls()
        dlpackgo.from_dlpack(p)
        assert len(p.asked) == (0 if i % 2 else 1)
        classes.append(weakref.ref(cls))
    gc.collect()
    assert sum(ref() is not None for ref in classes) < 200


def test_a_subclass_takes_the_table_unless_it_overrides_dlpack(take):
    base = with_table()
    quiet = type("Quiet", (base,), {})()
    loud = type("Loud", (base,), {"__dlpack__": lambda self, **k: Producer.__dlpack__(self, **k)})()
    take(quiet), take(loud)
    assert (len(quiet.asked), len(loud.asked), calls()) == (0, 1, {"from_object": 1})


@pytest.mark.parametrize(("behaviour", "error", "message"), [*FAILURES, NULL_RESULT])
def test_a_failing_import(take, peer, behaviour, error, message):
    p, peer.behaviour = with_table()(), behaviour
    with pytest.raises(error, match=message):
        take(p)
    assert (calls(), p.asked, p.counts) == ({"from_object": 1}, [], (0, 0))


@pytest.mark.parametrize(
    ("function", "call"),
    [
        ("from_object", lambda tables, p: tables.take(p)),
        ("from_object", lambda tables, p: dlpackgo.from_dlpack(p)),
        ("to_object", lambda tables, p: tables.give_like(p, b"a")),
        ("to_object", lambda tables, p: tables.echo_like(p, b"a")),
        ("allocate", lambda tables, p: tables.allocate(p, "int8", CPU, 0, 1)),
        ("current_stream", lambda tables, p: tables.current_stream(p, CUDA, 0)),
    ],
)
def test_a_null_function_is_an_error(tables, function, call):
    p = with_table(table(null=[function]))()
    with pytest.raises(BufferError, match="exchange table's .* is null"):
        call(tables, p)
    assert p.source.exports == p.source.deletes


def test_a_device_tensor_is_released_if_its_stream_cannot_be_had(take):
    p = with_table(table(null=["current_stream"]))(device=(CUDA, 0), data=UNMAPPED)
    with pytest.raises(BufferError, match="current-work-stream"):
        take(p)
    assert (p.counts, p.source.deletes_with_exception) == ((1, 1), 0)


def test_a_borrow_makes_no_managed_tensor_and_ends_with_the_callback(tables):
    p = with_table()((2, 3))
    text = "Tensor(shape=(2, 3), dtype=float32, device=cpu, read-only)"
    assert tables.borrow(p) == (p.data, text, "default", True)
    assert (calls(), p.counts) == ({"borrow": 1}, (0, 0))


def test_a_borrow_on_a_device_learns_the_stream(tables, peer):
    peer.stream = 0x70
    address, _, stream, _ = tables.borrow(with_table()(device=(CUDA, 1), data=UNMAPPED))
    assert (address, stream, tuple(peer.stream_device)) == (UNMAPPED, "0x70", (CUDA, 1))


@pytest.mark.parametrize("make", [lambda: with_table(table(null=["borrow"])), lambda: Producer])
def test_a_borrow_falls_back_to_an_import(tables, make):
    p = make()()
    assert (tables.borrow(p)[0], p.counts) == (p.data, (1, 1))
    with pytest.raises(tables.ErrRefused):
        tables.borrow_and_fail(p, False)
    with pytest.raises(tables.runtime.GoPanic, match="the callback panicked"):
        tables.borrow_and_fail(p, True)
    assert p.counts == (3, 3)


@pytest.mark.parametrize(
    ("behaviour", "error", "message"), [*FAILURES, (dlpeer.GIVES_NULL, BufferError, "malformed")]
)
def test_a_failing_borrow(tables, peer, behaviour, error, message):
    peer.behaviour = behaviour
    with pytest.raises(error, match=message):
        tables.borrow(with_table()())
    assert (peer.borrow, peer.from_object) == (1, 0)


@pytest.mark.parametrize("give", ["give_like", "echo_like"])
def test_an_export_goes_straight_to_the_table(tables, give):
    p = Producer((2, 3), flags=READ_ONLY)
    managed = dlpeer.Versioned.from_address(getattr(tables, give)(with_table()(), p))
    out, flags, counts = managed.tensor.read(), managed.flags, p.counts
    dlpeer.delete(managed)
    assert (out.data, out.shape, out.strides, flags) == (p.data, (2, 3), (3, 1), READ_ONLY)
    assert (dlpeer.state.to_object, counts, p.counts) == (1, (1, 0), (1, 1))


@pytest.mark.parametrize(
    ("behaviour", "error", "message"),
    [
        *FAILURES,
        NULL_RESULT,
        (dlpeer.DELETES_AND_RAISES, LookupError, "to_object failed"),
        (dlpeer.KEEPS_AND_RAISES, LookupError, "to_object failed"),
    ],
)
def test_a_failing_export_releases_once_whatever_the_callee_does(tables, peer, behaviour, error, message):
    p, peer.behaviour = Producer(), behaviour
    t = tables.runtime.from_dlpack(p)
    with pytest.raises(error, match=message):
        tables.give_like(with_table()(), t)
    if peer.received:
        dlpeer.delete(dlpeer.Versioned.from_address(peer.received))
    assert (t.tolist(), p.counts) == (VALUES, (1, 0))
    del t
    assert (p.counts, p.source.deletes_with_exception) == ((1, 1), 0)


def test_the_producer_allocates(tables, peer):
    memory = Producer((2, 3))
    peer.allocation = memory.source_address
    t, stream = tables.allocate(with_table()(), "float32", CPU, 0, 2, 3)
    asked = peer.prototype.read()
    assert (asked.dtype, asked.shape, asked.device) == ((2, 32, 1), (2, 3), (CPU, 0))
    assert (t.data_ptr, stream, calls(), memory.counts) == (memory.data, "default", {"allocate": 1}, (1, 0))
    del t
    assert memory.counts == (1, 1)


def test_device_memory_is_allocated_for_the_current_stream(tables, peer):
    memory = Producer((), device=(ROCM, 1), data=UNMAPPED)
    peer.allocation, peer.stream = memory.source_address, 0x70
    t, stream = tables.allocate(with_table()(), "float32", ROCM, 1)
    assert (t.device, t.shape, stream) == ((ROCM, 1), (), "0x70")


@pytest.mark.parametrize(("behaviour", "error", "message"), [*FAILURES, NULL_RESULT])
def test_a_failing_allocator(tables, peer, behaviour, error, message):
    peer.behaviour = behaviour
    with pytest.raises(error, match=message):
        tables.allocate(with_table()(), "float32", CPU, 0, 6)
    assert calls() == {"allocate": 1}


@pytest.mark.parametrize(
    "wrong", [{"shape": (5,)}, {"dtype": (0, 32, 1)}, {"device": (CUDA, 0)}, {"data": 0}, {"version": (2, 0)}]
)
def test_a_wrong_allocation_is_released_once(tables, peer, wrong):
    memory = Producer(**wrong)
    peer.allocation = memory.source_address
    with pytest.raises(BufferError):
        tables.allocate(with_table()(), "float32", CPU, 0, 6)
    assert memory.counts == (1, 1)


@pytest.mark.parametrize("shape", [(-1,), (1,) * 65])
def test_a_bad_shape_never_reaches_the_allocator(tables, shape):
    with pytest.raises(ValueError, match="cannot allocate"):
        tables.allocate(with_table()(), "float32", CPU, 0, *shape)
    assert calls() == {}


@pytest.mark.parametrize(
    ("device", "handle", "name"),
    [(CPU, 0, "default"), (CUDA, 0, "default"), (CUDA, 1, "default"), (CUDA, 2, "0x2"), (ROCM, 0x70, "0x70")],
)
def test_the_current_stream(tables, peer, device, handle, name):
    peer.stream = handle
    assert tables.current_stream(with_table()(), device, 3) == name
    assert (calls(), tuple(peer.stream_device)) == ({"current_stream": 1}, (device, 3))


@pytest.mark.parametrize(("behaviour", "error", "message"), FAILURES)
def test_a_failing_current_stream(tables, peer, behaviour, error, message):
    peer.behaviour = behaviour
    with pytest.raises(error, match=message):
        tables.current_stream(with_table()(), CUDA, 0)


def test_what_needs_a_table_says_so(tables):
    a = np.ones(1)
    for call in (
        lambda: tables.give_like(a, a),
        lambda: tables.allocate(a, "int8", CPU, 0, 1),
        lambda: tables.current_stream(a, CPU, 0),
    ):
        with pytest.raises(TypeError, match="numpy.ndarray: the type has no usable C exchange table"):
            call()


def test_all_five_functions_of_torchs_table(tables, monkeypatch):
    for owner, name in [(torch.Tensor, "__dlpack__"), (torch, "from_dlpack")]:
        monkeypatch.setattr(owner, name, None)
    x, ours = torch.ones(2, 3), dlpackgo.arange(3)
    assert tables.take(x).data_ptr == x.data_ptr()
    assert tables.borrow(x)[:2] == (x.data_ptr(), "Tensor(shape=(2, 3), dtype=float32, device=cpu)")
    for y in (tables.give_like(x, ours), tables.echo_like(x, ours), ours.torch()):
        assert (type(y), y.data_ptr()) == (torch.Tensor, ours.data_ptr)
    t, _ = tables.allocate(x, "bfloat16", CPU, 0, 4, 2)
    assert (t.shape, str(t.dtype), t.torch().fill_(3).sum().item()) == ((4, 2), "bfloat16", 24)
    assert tables.current_stream(x, CPU, 0) == "default"
    with pytest.raises((MemoryError, RuntimeError), match="allocate"):
        tables.allocate(x, "int8", CPU, 0, 2**60)
