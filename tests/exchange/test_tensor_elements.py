"""Indexing, iterating, comparing and printing a Tensor."""

import operator
import pickle
import random
import weakref

import dlpeer
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from dlpeer import Producer, peek
from numpy.testing import assert_array_equal

import dlpackgo

UNMAPPED = 0x7000_0000


def tensor(values, dtype=None):
    return dlpackgo.from_dlpack(np.array(values, dtype))


def on_device(kind=dlpeer.OPENCL, shape=(2, 3), strides=(3, 1), **keywords):
    return dlpackgo.from_dlpack(Producer(shape, strides, device=(kind, 0), data=UNMAPPED, **keywords))


def random_key(rng):
    def bound():
        return rng.choice([None, None, rng.randint(-6, 6), 2**70, -(2**70)])

    def part():
        cut = slice(bound(), bound(), rng.choice([None, 1, -1, 2, -3, 2**70, -(2**70)]))
        return rng.choice([cut, cut, cut, rng.randint(-4, 4), np.int8(rng.randint(-1, 1)), None, ...])

    return part() if rng.random() < 0.3 else tuple(part() for _ in range(rng.randint(0, 4)))


def test_basic_indexing_is_numpys():
    rng, base = random.Random(0), np.arange(120, dtype=np.int16).reshape(4, 5, 6)
    for _ in range(3000):
        a = rng.choice([base, base.T, base[::-1, :, ::-2], base[0, 0], base[:0], base[1, 2, 3, ...]])
        t = dlpackgo.from_dlpack(a)
        while isinstance(a, np.ndarray) and rng.random() < 0.8:
            key = random_key(rng)
            try:
                a = a[key]
            except IndexError:
                with pytest.raises(IndexError):
                    t[key]
                continue
            t = t[key]
            if isinstance(a, np.ndarray):
                assert (t.shape, t.tolist(), t.data_ptr) == (a.shape, a.tolist(), a.size and a.ctypes.data)
            else:
                assert (type(t), t) == (int, a)


@pytest.mark.parametrize("dtype", [*"?bBhHiIqQefdFD"])
def test_a_full_index_gives_a_python_number(dtype):
    a = np.array([[0, 1, -2], [3, -128, 127]]).astype(dtype)[:, ::-1]
    misaligned = np.frombuffer(b"\0" + a.tobytes(), dtype, offset=1).reshape(a.shape)
    for t in dlpackgo.from_dlpack(a), dlpackgo.from_dlpack(misaligned):
        assert repr([list(row) for row in t]) == repr(a.tolist())
        assert repr([t[-1, 1], t[1, 1, ...].item(), *reversed(t[0])]) == repr(
            [a.item(1, 1)] * 2 + a[0, ::-1].tolist()
        )


def test_dtypes_that_numpy_lacks():
    t = dlpackgo.arange(4, "bfloat16")
    assert (list(t[::-2]), 3 in t, (t == 2).tolist()) == ([3.0, 1.0], True, [False, False, True, False])
    packed = dlpackgo.zeros((4, 3), "int4")
    assert (packed[2].shape, packed[2].data_ptr - packed.data_ptr) == ((3,), 3)
    with pytest.raises(IndexError, match="whole byte"):
        packed[1]
    with pytest.raises(TypeError, match="no number for int4"):
        packed[0, 0]


@pytest.mark.parametrize(
    ("key", "error"),
    [(1.0, IndexError), ("a", IndexError), (2**70, IndexError), ((None,) * 64, IndexError)]
    + [(slice(None, None, 0), ValueError), (slice(1.5), TypeError)],
)
def test_bad_indices(key, error):
    with pytest.raises(error):
        dlpackgo.arange(3)[key]


def test_a_view_shares_keeps_and_stays_read_only():
    a = np.arange(6.0)
    alive, copies = weakref.ref(a), dlpackgo.stats().copies
    t = dlpackgo.from_dlpack(a)
    t[::-2].numpy()[0] = 9
    a.flags.writeable = False
    view = dlpackgo.from_dlpack(a)[1:][::2]
    del a, t
    assert (view.tolist(), view.readonly, view.numpy().flags.writeable) == ([1, 3, 9], True, False)
    assert (alive() is None, dlpackgo.stats().copies) == (False, copies)
    del view
    assert alive() is None


def test_memory_that_torch_has_moved_is_not_read():
    x = torch.arange(4)
    t = dlpackgo.from_dlpack(x)
    view = t[1:]
    x.share_memory_()
    for read in operator.itemgetter(0), list, memoryview, np.asarray, dlpackgo.Tensor.numpy, lambda t: t == 0:
        for stale in t, view:
            with pytest.raises(BufferError, match="torch has moved"):
                read(stale)
    assert repr(view) == "Tensor(shape=(3,), dtype=int64)"


def test_iteration_is_lazy_and_sees_writes():
    huge = dlpackgo.from_dlpack(np.broadcast_to(7, (2**40, 2)))
    assert (next(iter(huge)).tolist(), next(reversed(huge[:, 0]))) == ([7, 7], 7)
    a = np.ones(4)
    for i, x in enumerate(dlpackgo.from_dlpack(a)[:-1]):
        a[i + 1] += x
    assert a.tolist() == [1, 2, 3, 4]


def test_a_device_tensor_has_views_but_no_values():
    t = on_device()
    out = peek(t[::-1][1, 1:].__dlpack__(max_version=(1, 3)))
    assert (out.data, out.byte_offset, out.shape) == (UNMAPPED, 4, (2,))  # its data is a handle
    assert repr(t) == "Tensor(shape=(2, 3), dtype=float32, device=(4, 0))"
    for read in (
        lambda: t[0, 0],
        lambda: list(t[0]),
        lambda: t.equal(t),
        lambda: bool(t[0, :1]),
        lambda: t == 0,
        lambda: 0 in t,
    ):
        with pytest.raises((BufferError, TypeError), match="device|is on"):
            read()


def test_the_bytes_are_the_elements():
    assert bytes(tensor(3, "u1")) == tensor(3, "u1").tobytes() == b"\3"
    assert bytes(tensor([[1, 2], [3, 4]], "u1")[::-1, 1]) == b"\4\2"


def test_equal_compares_wholes():
    t, nan = tensor([1, 2]), tensor([np.nan, 1])
    assert all(map(t.equal, [t, tensor([1.0, 2.0]), [1, 2], np.array([2, 1])[::-1], torch.tensor([1, 2])]))
    assert not any(map(t.equal, [tensor([1, 3]), tensor([1, 2, 3]), tensor([[1, 2]]), [], [[1], [2, 3]], 1]))
    assert not nan.equal(nan) and not dlpackgo.zeros((0, 2)).equal(dlpackgo.zeros((0, 3)))


def test_a_comparison_is_numpys():
    t = tensor([1, 2])
    assert (type(t == 1), (t == 1).tolist(), (t != t).tolist(), t == "a") == (
        np.ndarray,
        [True, False],
        [False] * 2,
        False,
    )
    with pytest.raises(ValueError, match="ambiguous"):
        bool(t == t)


def test_comparing_with_a_frameworks_array_gives_its_mask():
    t = tensor([0, 1], "f4")
    for zeros in np.zeros(2), torch.zeros(2), jnp.zeros(2):
        for mask in t == zeros, zeros == t, ~(t != zeros), ~(zeros != t):
            assert (type(mask), mask.tolist()) == (type(zeros), [True, False])


def test_there_is_no_hash_so_pandas_takes_no_mask_for_a_label():
    mask, frame = tensor([False, True]), pd.DataFrame({"a": [5, 6]})
    with pytest.raises(TypeError, match="unhashable"):
        hash(mask)
    with pytest.raises(TypeError, match="unhashable"):
        frame[mask] = 0
    frame.loc[mask] = 0
    assert frame.to_dict("list") == {"a": [5, 0]}


def test_arrow_casts_it_on_request():
    assert pa.array(tensor([1, 2]), type=pa.float32()).equals(pa.array([1, 2], pa.float32()))


def test_truth():
    assert [bool(tensor(x)) for x in (2, [2], [[2]], 0, [0])] == [True, True, True, False, False]
    for ambiguous in ([0, 0], []):
        with pytest.raises(ValueError, match="ambiguous"):
            bool(tensor(ambiguous))


@pytest.mark.parametrize("convert", [float, int, complex, operator.index])
def test_only_a_0d_tensor_is_a_number(convert):
    assert convert(tensor(49, "u1")) == 49
    with pytest.raises(TypeError, match="0-d"):
        convert(dlpackgo.from_dlpack(b"1"))


@pytest.mark.parametrize("name", ["bool", "uint8", "int32", "float16", "bfloat16", "float32", "complex64"])
def test_a_dtype_equals_each_frameworks(name):
    dtype = dlpackgo.zeros(1, name).dtype
    for same in name, getattr(torch, name), getattr(jnp, name), np.dtype(name), np.dtype(name).type:
        assert (dtype == same, same == dtype, dtype != same, same != dtype) == (True, True, False, False)
    for other in "int8", "i1", "a", torch.int8, jnp.int8, np.int8, np.dtype("i1"), np.generic, str, None, 1:
        assert (dtype == other, dtype != other) == (False, True)
    assert ({name: 1}[dtype], np.dtype(dtype), type(dtype.name)) == (1, np.dtype(name), str)
    copy = pickle.loads(pickle.dumps(dtype))
    assert (copy, copy.bits, copy.itemsize) == (name, dtype.bits, np.dtype(name).itemsize)


@pytest.mark.parametrize(
    ("make", "text"),
    [
        (lambda: tensor([0.1, 2, np.inf], "f4"), "Tensor([0.1, 2.0, inf], dtype=float32)"),
        (lambda: tensor(0.1 + 2j, "c8"), "Tensor((0.1+2j), dtype=complex64)"),
        (lambda: tensor([[1, 2], [3, 4]]), "Tensor([[1, 2],\n        [3, 4]], dtype=int64)"),
        (lambda: dlpackgo.from_dlpack(b"a"), "Tensor([97], dtype=uint8, readonly)"),
        (lambda: dlpackgo.arange(999), "Tensor([0, 1, 2, ..., 996, 997, 998], shape=(999,), dtype=int64)"),
        (lambda: dlpackgo.zeros((2**40, 0)), f"Tensor(shape=({2**40}, 0), dtype=float32)"),
        (lambda: dlpackgo.zeros(2, "int4"), "Tensor(shape=(2,), dtype=int4)"),
        (lambda: dlpackgo.zeros((2,) * 20), f"Tensor(shape={(2,) * 20}, dtype=float32)"),
    ],
)
def test_repr(make, text):
    assert repr(make()) == text


def test_another_modules_tensor_is_compared_by_value(tables):
    assert_array_equal(tensor([1, 2]) == tables.runtime.from_dlpack(np.array([1, 3])), [True, False])


def test_only_comparing_elements_imports_numpy(isolated):
    lines = isolated("""
        import sys
        import dlpackgo

        t, m = dlpackgo.arange(3), dlpackgo.zeros((2, 2))
        print(t[1:], list(t), t.dtype == int, t.dtype != float)
        print(t.equal(t.copy()), m.equal([[0, 0], [0, 0]]), t.equal(t[::-1]), bool(t[1:2]))
        try:
            t[[0, 1]]
        except IndexError as error:
            print("numpy()" in str(error), "numpy" in sys.modules)
    """)
    assert lines == [
        "Tensor([1, 2], dtype=int64) [0, 1, 2] True True",
        "True True False True",
        "True False",
    ]
