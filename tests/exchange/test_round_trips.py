"""Go, NumPy and torch see one memory, in every dtype and layout that they share."""

import random

import numpy as np
import pytest
import torch

import dlpackgo

DTYPES = [
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64", "complex64", "complex128"),
]
LAYOUTS = {
    "C": lambda a: a,
    "Fortran": np.asfortranarray,
    "permuted": lambda a: a.transpose(1, 2, 0),
    "sliced": lambda a: a[1:, ::2, 1::2],
    "reversed": lambda a: a[::-1, :, ::-2],
    "broadcast": lambda a: np.lib.stride_tricks.as_strided(a, (3, 4), (0, a.itemsize)),
    "0-d": lambda a: a[1, 1, 1, ...],
    "empty": lambda a: a[:, :0],
}
NUMPY_CASES = [(dtype, layout) for dtype in DTYPES for layout in LAYOUTS]
TORCH_CASES = [case for case in NUMPY_CASES if case[1] != "reversed"]


def make(dtype, layout):
    values = np.arange(1, 25).reshape(2, 3, 4)
    return LAYOUTS[layout]((values * (1 - 2j) if "complex" in dtype else values).astype(dtype))


def geometry(shape, strides, address):
    """Leave out what means nothing: the stride of a size-1 axis, and where an empty tensor lies."""
    shape = tuple(shape)
    return (
        shape if 0 in shape else (shape, [s for s, n in zip(strides, shape, strict=True) if n > 1], address)
    )


def seen(x):
    if isinstance(x, np.ndarray):
        place = geometry(x.shape, [s // x.itemsize for s in x.strides], x.ctypes.data)
    elif isinstance(x, torch.Tensor):
        place = geometry(x.shape, x.stride(), x.data_ptr())
    else:
        place = geometry(x.shape, x.strides, x.data_ptr)
    return place, str(x.dtype).removeprefix("torch."), x.tolist()


def check_go_sees(tables, x, a):
    same, shape, strides, values = tables.look(x)
    assert geometry(shape.tolist(), strides.tolist(), same.data_ptr) == seen(a)[0]
    assert values.tolist() == a.ravel().tolist()


@pytest.mark.parametrize(("dtype", "layout"), NUMPY_CASES)
def test_numpy_to_go_and_back(tables, dtype, layout):
    a = make(dtype, layout)
    with dlpackgo.no_copies(), tables.runtime.no_copies():
        t = dlpackgo.from_dlpack(a)
        views = [t, np.from_dlpack(t), np.asarray(t), t.numpy(), tables.echo(a)]
        views += [dlpackgo.from_dlpack(route) for route in (a.__dlpack__(max_version=(1, 0)), memoryview(a))]
        check_go_sees(tables, a, a)
        assert [seen(view) for view in views] == [seen(a)] * len(views)
        assert (t.ndim, t.size, t.nbytes, t.is_contiguous) == (a.ndim, a.size, a.nbytes, a.flags.c_contiguous)
        tables.clear(a[0] if layout == "broadcast" else t)  # Go never writes overlapping elements
    assert np.count_nonzero(a) == 0
    views[1][...] = 1
    assert np.count_nonzero(a) == a.size


@pytest.mark.parametrize(("dtype", "layout"), TORCH_CASES)
def test_torch_to_go_and_back(tables, dtype, layout):
    a = make(dtype, layout)
    x = torch.from_numpy(a)
    with dlpackgo.no_copies(), tables.runtime.no_copies():
        t = dlpackgo.from_dlpack(x)
        views = [t, torch.from_dlpack(t), t.torch(), np.from_dlpack(t), tables.echo_like(x, x)]
        views += [dlpackgo.from_dlpack(x, copy=False), dlpackgo.from_dlpack(a).torch()]
        check_go_sees(tables, x, a)
        assert [seen(view) for view in views] == [seen(a)] * len(views)
        tables.clear(x[0] if layout == "broadcast" else x)
    assert np.count_nonzero(a) == 0
    a[...] = 1
    assert seen(views[2]) == seen(a)


@pytest.mark.parametrize("dtype", DTYPES)
def test_go_memory_is_shared(tables, dtype):
    t = dlpackgo.zeros((2, 3), dtype)
    a, x = np.from_dlpack(t), torch.from_dlpack(t)
    assert seen(a) == seen(x) == seen(t) == (((2, 3), [3, 1], t.data_ptr), dtype, [[0] * 3] * 2)
    a[0, 1] = 1
    x[1, 2] = 1
    assert t.tolist() == a.tolist() == x.tolist() == [[0, 1, 0], [0, 0, 1]]
    check_go_sees(tables, t, a)


@pytest.mark.parametrize(
    "name",
    [
        *("bfloat16", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu"),
        "float4_e2m1fn_x2",
    ],
)
def test_dtypes_that_numpy_lacks_pass_through(tables, name):
    raw = torch.arange(24, dtype=torch.uint8).reshape(4, 6)
    x = raw.view(getattr(torch, name))[::2]
    t = tables.echo(x)
    assert (str(t.dtype), t.nbytes) == (name, 12)
    for back in (torch.from_dlpack(t), t.torch()):
        assert (back.dtype, back.data_ptr(), back.stride()) == (x.dtype, x.data_ptr(), x.stride())
    assert t.copy().torch().view(torch.uint8).tolist() == raw[::2].tolist()
    with pytest.raises(BufferError, match=f"NumPy has no {name}"):
        t.numpy()


def test_random_views_agree_with_numpy():
    rng = random.Random(20)
    for _ in range(300):
        shape = [rng.randint(1, 5) for _ in range(rng.randint(1, 5))]
        a = np.arange(np.prod(shape)).astype(rng.choice(DTYPES)).reshape(shape)
        cuts = [slice(rng.choice([None, None, 1]), None, rng.choice([1, 1, 2, -1, -3])) for _ in shape]
        a = a[tuple(cuts)].transpose(rng.sample(range(a.ndim), a.ndim))
        t = dlpackgo.from_dlpack(a)
        assert seen(t) == seen(np.from_dlpack(t)) == seen(t.numpy()) == seen(a)
        assert t.is_contiguous == a.flags.c_contiguous
        assert bytes(t.copy()) == bytes(t) == a.tobytes()
        assert t.torch().tolist() == a.tolist()


def test_rank_64():
    a = np.arange(2.0).reshape((1,) * 63 + (2,))
    assert seen(np.from_dlpack(dlpackgo.from_dlpack(a))) == seen(a)
