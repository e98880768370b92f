"""The exchange table of our Tensor, used by apache-tvm-ffi, by another built module and by hand."""

import ctypes as c

import dlpeer
import numpy as np
import pytest
import tvm_ffi
import tvm_ffi.testing
from dlpeer import CPU, CUDA, METAL, READ_ONLY, ROCM, UNMAPPED, Descriptor, Producer, Versioned

import dlpackgo

SET_ERROR = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p, c.c_char_p)
TABLE = dlpeer.table_of(dlpackgo.Tensor)
ALLOCATE = c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, SET_ERROR
from_object = c.PYFUNCTYPE(c.c_int, c.py_object, c.c_void_p)(TABLE.from_object)
to_object = c.PYFUNCTYPE(c.c_int, c.c_void_p, c.c_void_p)(TABLE.to_object)
borrow = c.PYFUNCTYPE(c.c_int, c.py_object, c.c_void_p)(TABLE.borrow)


def prototype(shape=(2, 3), **keywords):
    return c.byref(Producer(shape, data=0, **keywords).source.tensor)


@pytest.fixture
def no_capsules(monkeypatch, tables):
    """Leave the table as the only way out of a Tensor."""
    for module in (dlpackgo, tables.runtime):
        monkeypatch.setattr(module.Tensor, "__dlpack__", None)


def test_the_table_is_complete():
    assert dlpeer.name_of(dlpackgo.Tensor.__dlpack_c_exchange_api__) == "dlpack_exchange_api"
    assert (tuple(TABLE.version), TABLE.prev_api) == ((1, 3), None)
    assert len({getattr(TABLE, function) for function in dlpeer.FUNCTIONS} - {None}) == 5


def test_tvm_takes_and_returns_our_tensors(no_capsules):
    p = Producer((2, 3), (1, 2))
    back = tvm_ffi.get_global_func("testing.echo")(dlpackgo.from_dlpack(p))
    assert (type(back), back.data_ptr, back.strides, p.counts) == (dlpackgo.Tensor, p.data, (1, 2), (1, 0))
    del back
    assert p.counts == (1, 1)


def test_tvm_gives_our_tensors_to_a_callback():
    a, seen = np.arange(3.0), []
    callback = tvm_ffi.convert_func(lambda t: seen.append(t), tensor_cls=dlpackgo.Tensor)
    callback(tvm_ffi.from_dlpack(a))
    t = seen.pop()
    assert (type(t), t.data_ptr, t.tolist()) == (dlpackgo.Tensor, a.ctypes.data, [0, 1, 2])


def test_tvm_allocates_from_us_during_a_call():
    library, handle = c.CDLL(tvm_ffi.libinfo.find_libtvm_ffi()), c.c_void_p()
    allocate = tvm_ffi.convert_func(lambda t: library.TVMFFIEnvTensorAlloc(prototype(), c.byref(handle)))
    argument = dlpackgo.zeros(1)
    before = dlpackgo.stats().live_exports
    assert allocate(argument) == 0
    assert dlpackgo.stats().live_exports == before + 1
    managed = c.POINTER(Versioned)()
    assert library.TVMFFITensorToDLPackVersioned(handle, c.byref(managed)) == 0
    out = managed.contents.tensor.read()
    assert (out.shape, out.strides, out.dtype, out.data % 64) == ((2, 3), (3, 1), (2, 32, 1), 0)
    dlpeer.delete(managed.contents)
    library.TVMFFIObjectDecRef(handle)
    assert dlpackgo.stats().live_exports == before


def test_tvm_works_on_our_stream_after_it_has_been_made_safe(streams, driver):
    device = tvm_ffi.device("cuda:0")
    current = tvm_ffi.convert_func(lambda t: tvm_ffi.get_raw_stream(device))
    t = streams.runtime.from_dlpack(Producer(device=(CUDA, 0), data=UNMAPPED), stream=112)
    with tvm_ffi.use_raw_stream(device, 99):
        assert (current(None), current(t)) == (99, 0)
    assert "cuStreamWaitEvent stream=1 after=112" in driver()


def test_all_five_functions_between_two_modules(tables, no_capsules):
    assert tables.runtime.Tensor is not dlpackgo.Tensor
    ours, start = dlpackgo.arange(3), dlpackgo.stats()
    theirs = tables.take(ours)
    back = tables.give_like(ours, theirs)
    assert (type(theirs), type(back)) == (tables.runtime.Tensor, dlpackgo.Tensor)
    assert theirs.data_ptr == back.data_ptr == tables.borrow(ours)[0] == ours.data_ptr
    assert tables.current_stream(ours, CUDA, 0) == "default"
    fresh, _ = tables.allocate(ours, "int16", CPU, 0, 2, 2)
    assert (fresh.tolist(), dlpackgo.stats().live_exports) == ([[0, 0], [0, 0]], start.live_exports + 1)
    del fresh, theirs, ours
    assert back.tolist() == [0, 1, 2]
    del back
    assert dlpackgo.stats().live_exports == start.live_exports - 1


def test_read_only_survives_another_module(tables, no_capsules):
    assert dlpackgo.from_dlpack(tables.echo(dlpackgo.from_dlpack(b"ab"))).readonly


def test_from_object_and_borrow_agree():
    p = Producer((2, 3), byte_offset=4, flags=READ_ONLY)
    t, managed, lent = dlpackgo.from_dlpack(p), c.POINTER(Versioned)(), Descriptor()
    assert (from_object(t, c.byref(managed)), borrow(t, c.byref(lent))) == (0, 0)
    assert managed.contents.tensor.read() == lent.read()
    assert (lent.data, lent.read().strides, managed.contents.flags) == (p.data + 4, (3, 1), READ_ONLY)
    del t
    assert p.counts == (1, 0)
    dlpeer.delete(managed.contents)
    assert p.counts == (1, 1)


@pytest.mark.parametrize("function", [from_object, borrow])
def test_the_table_refuses_other_types_and_unsafe_data(tables, function):
    for other in (np.ones(1), None, tables.echo(b"a")):
        with pytest.raises(TypeError, match="this exchange table is for"):
            function(other, c.byref(Descriptor()))
    elsewhere = dlpackgo.from_dlpack(Producer(device=(ROCM, 0), data=UNMAPPED), stream=112)
    with pytest.raises(BufferError, match="ready on stream 0x70"):
        function(elsewhere, c.byref(Descriptor()))


@pytest.mark.parametrize("fault", [{"shape": (-1,)}, {"ndim": 65}, {"data": 0}, {"version": (2, 0)}])
def test_to_object_leaves_a_refused_tensor_with_the_caller(fault):
    p = Producer(**fault)
    managed = dlpeer.consume(p.capsule())
    with pytest.raises(BufferError):
        to_object(c.byref(managed), c.byref(c.c_void_p()))
    assert p.counts == (1, 0)
    dlpeer.delete(managed)


@pytest.mark.parametrize("convention", [c.PYFUNCTYPE, c.CFUNCTYPE], ids=["with the GIL", "without"])
@pytest.mark.parametrize(
    ("wanted", "kind"),
    [
        ({"shape": (2, 3)}, None),
        ({"shape": None, "ndim": 0}, None),
        ({"shape": (0,)}, None),
        ({"shape": (2**50,)}, b"MemoryError"),
        ({"shape": (-1,)}, b"ValueError"),
        ({"shape": None, "ndim": 1}, b"BufferError"),
        ({"ndim": -1}, b"BufferError"),
        ({"dtype": (2, 0, 1)}, b"TypeError"),
        ({"device": (METAL, 0)}, b"ValueError"),
    ],
)
def test_the_allocator_reports_failure_once(convention, wanted, kind):
    errors, managed = [], c.POINTER(Versioned)()
    set_error = SET_ERROR(lambda context, kind, message: errors.append((context, kind)))
    status = convention(*ALLOCATE)(TABLE.allocate)(prototype(**wanted), c.byref(managed), 42, set_error)
    assert (status, errors, bool(managed)) == ((-1, [(42, kind)], False) if kind else (0, [], True))
    if managed:
        assert managed.contents.tensor.read().shape == (wanted["shape"] or ())
        dlpeer.delete(managed.contents)
