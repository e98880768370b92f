"""DLPack's rules for a consumer, and malformed tensors by every route in."""

import ctypes
import pickle

import dlpeer
import numpy as np
import pytest
from dlpeer import IS_COPIED, PADDED, READ_ONLY, OldProducer, Producer

import dlpackgo

VALUES = [0, 1, 2, 3, 4, 5]


def test_asks_with_max_version_and_deletes_after_the_last_holder():
    p = Producer()
    t = dlpackgo.from_dlpack(p)
    assert (p.asked, t.data_ptr, t.tolist(), t.readonly) == ([{"max_version": (1, 3)}], p.data, VALUES, False)
    holders = [np.from_dlpack(t), memoryview(t), t.__dlpack__(), dlpackgo.from_dlpack(t)]
    del t
    while holders:
        assert p.counts == (1, 0)
        holders.pop()
    assert p.counts == (1, 1)


def test_asks_an_old_producer_again_and_takes_its_data_as_read_only():
    p = OldProducer()
    t = dlpackgo.from_dlpack(p)
    assert (p.asked, t.data_ptr, t.readonly) == ([{"max_version": (1, 3)}, {}], p.data, True)
    del t
    assert p.counts == (1, 1)


@pytest.mark.parametrize("versioned", [False, True])
def test_goes_by_the_name_of_the_capsule(versioned):
    class Contrary(Producer):
        def __dlpack__(self, **keywords):
            if versioned and keywords:
                raise TypeError
            return self.capsule(versioned)

    t = dlpackgo.from_dlpack(Contrary())
    assert (t.tolist(), t.readonly) == (VALUES, not versioned)


@pytest.mark.parametrize(("versioned", "used"), [(False, "used_dltensor"), (True, "used_dltensor_versioned")])
def test_a_capsule_is_consumed_once(versioned, used):
    p = Producer()
    capsule = p.capsule(versioned)
    t = dlpackgo.from_dlpack(capsule)
    assert dlpeer.name_of(capsule) == used
    with pytest.raises(ValueError, match="already used"):
        dlpackgo.from_dlpack(capsule)
    del capsule
    assert (t.tolist(), p.counts) == (VALUES, (1, 0))
    del t
    assert p.counts == (1, 1)


def test_another_kind_of_capsule_is_left_alone():
    capsule = dlpeer.capsule_of(ctypes.c_int(), b"other")
    with pytest.raises(ValueError, match="got 'other'"):
        dlpackgo.from_dlpack(capsule)
    assert dlpeer.name_of(capsule) == "other"


@pytest.mark.parametrize("versioned", [False, True])
def test_the_deleter_may_be_null(versioned):
    t = dlpackgo.from_dlpack(Producer(has_deleter=False).capsule(versioned))
    assert (t.tolist(), dlpeer.peek(t.__dlpack__()).has_deleter) == (VALUES, True)


def test_a_newer_minor_version_and_its_flags_are_fine():
    t = dlpackgo.from_dlpack(Producer(version=(1, 99), flags=READ_ONLY | 1 << 40))
    out = dlpeer.peek(t.__dlpack__(max_version=(1, 99)))
    assert (t.tolist(), out.version, out.flags) == (VALUES, (1, 3), READ_ONLY)


def test_null_strides_are_row_major_and_the_offset_counts():
    p = Producer((2, 3), byte_offset=8, version=(1, 0))
    t = dlpackgo.from_dlpack(p)
    assert (t.strides, t.data_ptr, t.tolist()) == ((3, 1), p.data + 8, [[2, 3, 4], [5, 6, 7]])


def test_null_pointers_where_they_are_allowed():
    assert dlpackgo.from_dlpack(Producer(None, ndim=0, byte_offset=4)).tolist() == 1
    assert dlpackgo.from_dlpack(Producer((2, 0), data=0)).tolist() == [[], []]


def test_shape_and_strides_are_copied():
    p = Producer((2, 3), (3, 1))
    t = dlpackgo.from_dlpack(p)
    p.source.tensor.shape[0] = p.source.tensor.strides[0] = 1000
    assert (t.shape, t.strides) == ((2, 3), (3, 1))


@pytest.mark.parametrize(
    ("dtype", "flags", "name", "nbytes"),
    [
        ((17, 4, 1), 0, "float4_e2m1fn", 3),
        ((17, 4, 1), PADDED, "float4_e2m1fn", 5),
        ((17, 4, 2), 0, "float4_e2m1fn_x2", 5),
        ((15, 6, 1), 0, "float6_e2m3fn", 4),
        ((0, 1, 1), 0, "int1", 1),
        ((2, 32, 4), 0, "float32_x4", 80),
        ((3, 64, 1), 0, "opaque64", 40),
        ((99, 8, 1), 0, "code99_bits8", 5),
    ],
)
def test_any_well_formed_dtype_passes_through(tables, dtype, flags, name, nbytes):
    p = Producer((5,), dtype=dtype, flags=flags, byte_offset=6)
    for t in (dlpackgo.from_dlpack(p), tables.echo(p)):
        out = dlpeer.peek(t.__dlpack__(max_version=(1, 3)))
        assert (str(t.dtype), t.nbytes) == (name, nbytes)
        assert (out.dtype, out.flags, out.data) == (dtype, flags, p.data + 6)
    copy = t.copy()
    whole = nbytes - (5 * dtype[1] * dtype[2] % 8 != 0 and not flags)
    assert ctypes.string_at(copy.data_ptr, whole) == ctypes.string_at(p.data + 6, whole)


MALFORMED = {
    "negative rank -1": {"ndim": -1},
    "rank 65": {"shape": (1,) * 65},
    "rank 2147483647": {"ndim": 2**31 - 1},
    "null shape": {"shape": None, "ndim": 2},
    "negative extent -3 on axis 1": {"shape": (2, -3)},
    "negative extent -1 on axis 0": {"shape": (-1, 0)},
    "size of shape .* overflows": {"shape": (2**32, 2**32), "strides": (0, 0)},
    r"size of shape \(4611686018427387904,\)": {"shape": (2**62,)},
    "span of shape .* overflows": {"shape": (3,), "strides": (2**62,)},
    r"strides \(-9223372036854775808,\) overflows": {"shape": (2,), "strides": (-(2**63),)},
    "byte offset 18446744073709551612": {"byte_offset": 2**64 - 4},
    "null data with 6 elements": {"data": 0},
    "null data": {"data": 0, "byte_offset": 2**20},
    "first page": {"data": 16},
    "zero bits": {"dtype": (2, 0, 1)},
    "zero lanes": {"dtype": (2, 32, 0)},
    "float6_e2m3fn must have 6 bits": {"dtype": (15, 8, 1)},
    "float6_e3m2fn must have 6 bits": {"dtype": (16, 4, 1)},
    "float4_e2m1fn must have 4 bits": {"dtype": (17, 8, 1)},
    "version 2.0": {"version": (2, 0), "shape": None, "ndim": 3, "data": 0},
    "version 0.8": {"version": (0, 8)},
}
ROUTES = {
    "__dlpack__": lambda tables, p: dlpackgo.from_dlpack(p, copy=True),
    "capsule": lambda tables, p: dlpackgo.from_dlpack(p.capsule()),
    "table": lambda tables, p: dlpackgo.from_dlpack(p),
    "slice argument": lambda tables, p: tables.sum(p),
    "generic argument": lambda tables, p: tables.look(p),
    "tensor argument": lambda tables, p: tables.echo(p),
    "exchange.Import": lambda tables, p: tables.take(p),
    "capsule.Consume": lambda tables, p: tables.consume(p.capsule(), False),
}


@pytest.mark.parametrize("fault", MALFORMED)
def test_a_malformed_tensor_is_named_and_deleted_once(tables, fault):
    for route, take in ROUTES.items():
        p = dlpeer.with_table()(**MALFORMED[fault])
        with pytest.raises(BufferError, match=fault):
            take(tables, p)
        assert (p.counts, p.source.deletes_with_exception) == ((1, 1), 0), route


def test_a_malformed_legacy_tensor_is_deleted_once():
    p = OldProducer((-1,))
    with pytest.raises(BufferError, match=r"from_dlpack\(\) argument 'x': .*negative extent"):
        dlpackgo.from_dlpack(p)
    assert p.counts == (1, 1)


def test_arguments_already_taken_are_released_when_a_later_one_fails():
    good, bad = Producer((1, 1), dtype=(2, 64, 1)), Producer(version=(2, 0))
    with pytest.raises(BufferError, match=r"matmul\(\) argument 'b'"):
        dlpackgo.matmul(good, bad)
    assert good.counts == bad.counts == (1, 1)


@pytest.mark.parametrize("method", ["__dlpack__", "__dlpack_device__"])
@pytest.mark.parametrize("kind", [BufferError, KeyError, AttributeError, TypeError, KeyboardInterrupt])
def test_the_producers_exception_comes_through(tables, method, kind):
    def fail(self, **keywords):
        raise kind("mine")

    for take in (dlpackgo.from_dlpack, tables.sum, tables.take, tables.take_wrapped):
        with pytest.raises(kind) as caught:
            take(type("Failing", (Producer,), {method: fail})())
        assert (type(caught.value), caught.value.args) == (kind, ("mine",))


@pytest.mark.parametrize("result", [None, 7, b"abc"])
def test_a_producer_must_return_a_capsule(result):
    class Wrong(Producer):
        def __dlpack__(self, **keywords):
            return result

    with pytest.raises(BufferError, match=f"returned {type(result).__name__}, not a capsule"):
        dlpackgo.from_dlpack(Wrong())


@pytest.mark.parametrize("value", [None, 1.5, "abc", [1, 2], object(), np.ndarray])
def test_no_protocol_is_a_type_error_and_an_attribute_error(value):
    with pytest.raises(TypeError, match=f"got {type(value).__name__}") as caught:
        dlpackgo.from_dlpack(value)
    assert isinstance(caught.value, AttributeError)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    ("keywords", "sent"),
    [
        ({"copy": False}, {"copy": False}),
        ({"copy": True}, {"copy": True}),
        ({"device": "cpu"}, {"dl_device": (1, 0)}),
        ({"device": (1, 0), "copy": None, "stream": None}, {"dl_device": (1, 0)}),
    ],
)
def test_requests_reach_the_producer_even_if_it_has_a_table(keywords, sent):
    p = dlpeer.with_table()()
    assert dlpackgo.from_dlpack(p, **keywords).tolist() == VALUES
    assert (p.asked, dlpeer.calls()) == ([{"max_version": (1, 3), **sent}], {})


@pytest.mark.parametrize(
    ("kind", "flags", "we_copy"), [(Producer, IS_COPIED, False), (Producer, 0, True), (OldProducer, 0, True)]
)
def test_we_make_the_copy_that_the_producer_did_not(kind, flags, we_copy):
    p, before = kind(flags=flags), dlpackgo.stats().copies
    t = dlpackgo.from_dlpack(p, copy=True)
    assert (t.data_ptr != p.data, p.counts) == (we_copy, (1, we_copy))
    assert (t.tolist(), t.readonly, dlpackgo.stats().copies - before) == (VALUES, False, 1)
    assert dlpeer.peek(t.__dlpack__(max_version=(1, 3))).flags == 0


def test_a_copy_by_the_producer_is_refused_where_copies_are(tables):
    p = Producer(flags=IS_COPIED)
    with pytest.raises(BufferError, match="copy=False") as caught:
        dlpackgo.from_dlpack(p, copy=False)
    assert isinstance(caught.value, ValueError)
    with dlpackgo.no_copies(), pytest.raises(BufferError, match="no_copies"):
        dlpackgo.from_dlpack(p)
    with tables.runtime.no_copies(), pytest.raises(BufferError, match="no_copies"):
        tables.sum(p)
    assert p.counts == (3, 3)


def test_a_move_by_the_producer_is_a_copy_even_if_it_cannot_say_so():
    class Mover(Producer):
        """Like JAX, it takes every keyword and gives legacy capsules, which have no is-copied flag."""

        def __dlpack__(self, *, copy=None, **keywords):
            if copy is False:
                raise BufferError("the move needs a copy")
            return self.capsule(versioned=False)

        def __dlpack_device__(self):
            return dlpeer.CUDA, 0

    before = dlpackgo.stats().copies
    assert dlpackgo.from_dlpack(Mover(), device="cpu").device == (1, 0)
    assert dlpackgo.stats().copies - before == 1
    with dlpackgo.no_copies(), pytest.raises(BufferError):
        dlpackgo.from_dlpack(Mover(), device="cpu")


def test_writes_to_a_producers_copy_are_not_lost_silently(tables):
    with pytest.raises(ValueError, match="read-only"):
        tables.clear(Producer(flags=IS_COPIED))


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"device": "gpu"}, ValueError, "want device 'cpu', 'cuda:N'"),
        ({"device": "cuda:-1"}, ValueError, "want device"),
        ({"device": 1}, TypeError, "pair of ints"),
        ({"device": (1, 0, 0)}, TypeError, "pair of ints"),
        ({"copy": "no"}, TypeError, "want copy"),
        ({"max_version": (1, 0)}, TypeError, "unexpected keyword argument 'max_version'"),
    ],
)
def test_bad_keywords_leave_a_capsule_unused(keywords, error, message):
    capsule = Producer().capsule()
    with pytest.raises(error, match=message):
        dlpackgo.from_dlpack(capsule, **keywords)
    assert dlpeer.name_of(capsule) == "dltensor_versioned"
