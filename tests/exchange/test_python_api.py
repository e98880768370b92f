"""zeros, arange, matmul, solve, the attributes of Tensor, stats and no_copies."""

import array
import asyncio
import ctypes
import inspect
import io
import mmap
import pickle
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
import torch

import dlpackgo
from support import run_python


def read_only(n=3):
    a = np.arange(n, dtype=np.float32)
    a.flags.writeable = False
    return dlpackgo.from_dlpack(a)


@pytest.mark.parametrize(
    ("shape", "expected"),
    [(3, (3,)), ((2, 3), (2, 3)), ((), ()), (0, (0,)), ((2, 0), (2, 0)), (np.int64(2), (2,))],
)
def test_zeros_shapes(shape, expected):
    t = dlpackgo.zeros(shape)
    assert (t.shape, str(t.dtype), t.readonly, t.data_ptr % 64) == (expected, "float32", False, 0)
    assert t.tolist() == np.zeros(expected).tolist()


@pytest.mark.parametrize(
    ("dtype", "name"),
    [(np.int16, "int16"), (np.dtype("c8"), "complex64"), (ml_dtypes.bfloat16, "bfloat16"), (bool, "bool")],
)
def test_a_dtype_is_a_name_or_numpys(dtype, name):
    assert str(dlpackgo.zeros(1, dtype).dtype) == str(dlpackgo.arange(1, dtype=dtype).dtype) == name
    assert dlpackgo.zeros(1, dlpackgo.zeros(1, name).dtype).dtype == name


@pytest.mark.parametrize(
    ("shape", "dtype", "error", "message"),
    [
        (-1, "int8", ValueError, "'shape'.*negative"),
        (-(2**70), "int8", ValueError, "'shape'"),
        ((1,) * 65, "int8", ValueError, "'shape'.*64"),
        (2.0, "int8", TypeError, "'shape'"),
        ((2, "3"), "int8", TypeError, "'shape'"),
        (2, "float33", TypeError, "'dtype'"),
        (2, "floot", TypeError, "'dtype'.*floot"),
        (2, np.dtype(">f4"), TypeError, "'dtype'"),
        (2, np.longdouble, TypeError, "'dtype'"),
        (2, np.dtype(object), TypeError, "'dtype'"),
        (2, None, TypeError, "'dtype'"),
    ],
)
def test_zeros_refuses(shape, dtype, error, message):
    with pytest.raises(error, match=rf"zeros\(\) argument {message}"):
        dlpackgo.zeros(shape, dtype)


def test_impossible_sizes_and_systems_are_exceptions(isolated):
    lines = isolated("""
        import numpy as np
        import dlpackgo

        wide = np.broadcast_to(1.0, (1, 2**24))
        huge = dlpackgo.from_dlpack(np.broadcast_to(1.0, (2**24, 2**24)))
        for call in [
            lambda: dlpackgo.zeros(2**46),
            lambda: dlpackgo.zeros((2**40, 2**40)),
            lambda: dlpackgo.zeros(2**63 - 1),
            lambda: dlpackgo.zeros(2**70),
            lambda: dlpackgo.arange(2**46),
            lambda: dlpackgo.matmul(wide.T, wide),
            huge.copy,
            huge.tolist,
            dlpackgo.zeros((2**40, 0)).tolist,
            lambda: dlpackgo.solve(huge, huge),
        ]:
            try:
                call()
            except MemoryError:
                print("MemoryError")
    """)
    assert lines == ["MemoryError"] * 10


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int64", "float16", "bfloat16", "float64", "complex64"])
def test_arange(dtype):
    t = dlpackgo.arange(5, dtype)
    assert (t.tolist(), str(t.dtype), t.data_ptr % 64) == ([0, 1, 2, 3, 4], dtype, 0)


def test_arange_limits():
    assert (str(dlpackgo.arange(0).dtype), dlpackgo.arange(0).shape) == ("int64", (0,))
    assert dlpackgo.arange(256, "uint8").tolist()[-1] == 255
    with pytest.raises(ValueError, match="uint8 cannot hold 256"):
        dlpackgo.arange(257, "uint8")
    with pytest.raises(TypeError, match=r"arange\(\) argument 'n'"):
        dlpackgo.arange(2.5)


def test_solve_reads_numpy_and_torch_in_place():
    rng = np.random.default_rng(1)
    a, b = rng.random((64, 64)), torch.from_numpy(rng.random((64, 8)))
    before = a.copy(), b.clone(), dlpackgo.stats().copies
    x = dlpackgo.solve(a, b)
    assert torch.from_dlpack(x).data_ptr() == np.from_dlpack(x).ctypes.data == x.data_ptr
    np.testing.assert_allclose(x, np.linalg.solve(a, b.numpy()), atol=1e-9)
    assert ((a == before[0]).all(), b.equal(before[1]), dlpackgo.stats().copies) == (True, True, before[2])


@pytest.mark.parametrize(
    ("view", "copies"),
    [
        (lambda m: m, 0),
        (lambda m: m.T, 0),
        (lambda m: m[1:5, 2:6], 0),
        (lambda m: m[::2, :3].T, 0),
        (lambda m: np.broadcast_to(m, m.shape), 0),  # read-only
        (lambda m: m[:1, :1], 0),
        (lambda m: m[::2, ::2], 2),
        (lambda m: m[::-1], 2),
    ],
)
@pytest.mark.parametrize(("ours", "numpys"), [("matmul", np.matmul), ("solve", np.linalg.solve)])
def test_matrix_layouts(view, copies, ours, numpys):
    rng = np.random.default_rng(2)
    a, b = view(rng.random((6, 6))), view(rng.random((6, 6)))
    before = dlpackgo.stats().copies
    np.testing.assert_allclose(getattr(dlpackgo, ours)(a, b), numpys(a, b), atol=1e-10)
    assert dlpackgo.stats().copies - before == copies


def test_a_matrix_with_itself():
    a = np.random.default_rng(3).random((4, 4))
    np.testing.assert_allclose(dlpackgo.matmul(a, a.T), a @ a.T)
    np.testing.assert_allclose(dlpackgo.solve(a, a), np.eye(4), atol=1e-12)


@pytest.mark.parametrize(("n", "k", "m"), [(0, 2, 3), (2, 0, 3), (2, 3, 0), (0, 0, 0)])
def test_empty_products(n, k, m):
    product = dlpackgo.matmul(np.ones((n, k)).__dlpack__(), np.ones((k, m)))
    assert (product.shape, product.tolist()) == ((n, m), np.zeros((n, m)).tolist())


@pytest.mark.parametrize(
    ("a", "b", "error", "message"),
    [
        (np.ones((2, 2)), np.ones((2, 1)), dlpackgo.GoError, "singular"),
        (np.ones((2, 3)), np.ones((2, 1)), ValueError, r"solve\(\) argument 'a'.*\(2, 3\)"),
        (np.eye(2), np.ones((3, 1)), ValueError, r"solve\(\) argument 'b'.*\(3, 1\)"),
        (np.eye(2), np.ones(2), ValueError, r"solve\(\) argument 'b'.*\(2,\)"),
        (np.eye(2), torch.ones(2, 1), TypeError, "'b': want float64, got torch.Tensor of float32; pass b.to"),
        (None, np.eye(2), TypeError, r"solve\(\) argument 'a'"),
        ("a", np.eye(2), TypeError, r"solve\(\) argument 'a'"),
    ],
)
def test_solve_refuses(a, b, error, message):
    with pytest.raises(error, match=message) as caught:
        dlpackgo.solve(a, b)
    assert not isinstance(caught.value, dlpackgo.GoPanic)


def test_tensor_attributes():
    a = np.arange(24, dtype=np.int16).reshape(4, 6)[1:, ::2]
    t = dlpackgo.from_dlpack(a)
    assert (t.shape, t.strides, t.ndim, t.size, t.nbytes, len(t)) == ((3, 3), (6, 2), 2, 9, 18, 3)
    assert (t.device, t.__dlpack_device__(), t.data_ptr) == ((1, 0), (1, 0), a.ctypes.data)
    assert (t.readonly, t.is_contiguous) == (False, False)
    assert not hasattr(t, "__cuda_array_interface__")
    with pytest.raises(AttributeError):
        t.shape = (9,)
    with pytest.raises(TypeError, match="0-d"):
        len(dlpackgo.zeros(()))
    with pytest.raises(TypeError):
        dlpackgo.Tensor()


def test_signatures():
    assert str(inspect.signature(dlpackgo.from_dlpack)) == "(x, /, *, device=None, copy=None, stream=None)"
    expected = "(*, stream=None, max_version=None, dl_device=None, copy=None)"
    assert str(inspect.signature(dlpackgo.zeros(1).__dlpack__)) == expected
    assert issubclass(dlpackgo.GoError, RuntimeError) and issubclass(dlpackgo.GoPanic, RuntimeError)


@pytest.mark.parametrize(
    ("name", "bases", "cause"),
    [
        ("ExchangeError", (BufferError, ValueError), lambda: read_only().__dlpack__(copy=False)),
        ("UnsupportedError", (BufferError, TypeError), lambda: dlpackgo.from_dlpack(np.array(["a"]))),
        ("NotATensorError", (TypeError, AttributeError), lambda: dlpackgo.from_dlpack(1)),
        ("RangeError", (OverflowError, ValueError), lambda: dlpackgo.arange(2**70)),
    ],
)
def test_errors_of_two_kinds_are_public(name, bases, cause):
    cls = getattr(dlpackgo, name)
    with pytest.raises(cls) as caught:
        cause()
    caught.value.add_note("a note")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), copy.args, copy.__notes__) == (cls, caught.value.args, ["a note"])
    assert all(issubclass(cls, base) for base in bases)
    assert repr(cls) == f"<class 'dlpackgo.runtime.{name}'>"
    for module in dlpackgo, dlpackgo.runtime:
        assert getattr(module, name) is cls and name in module.__all__ and name in dir(module)
        assert not hasattr(module, "ValueError")


def test_copy_is_row_major_writable_and_apart():
    a = np.arange(6.0).reshape(2, 3).T
    a.flags.writeable = False
    copy = dlpackgo.from_dlpack(a).copy()
    assert (copy.strides, copy.readonly, copy.tolist()) == ((2, 1), False, a.tolist())
    assert not np.shares_memory(a, copy.numpy())


def test_array_protocol():
    t = dlpackgo.arange(3)
    assert t.__array__().ctypes.data == t.__array__(np.int64, copy=False).ctypes.data == t.data_ptr
    assert t.__array__(copy=True).ctypes.data != t.data_ptr
    assert repr(t.__array__(np.float32)) == "array([0., 1., 2.], dtype=float32)"
    with pytest.raises(ValueError, match="needs a copy"):
        t.__array__(np.float32, copy=False)


def test_tensor_as_a_buffer():
    t = dlpackgo.zeros((2, 2), "uint8")
    assert io.BytesIO(b"abcd").readinto(t) == 4
    assert t.tolist() == [[97, 98], [99, 100]]
    view = memoryview(dlpackgo.from_dlpack(np.arange(6, dtype=np.int32)[::-2]))
    assert (view.format, view.strides, view.tolist(), view.readonly) == ("i", (-8,), [5, 3, 1], False)
    assert (memoryview(read_only()).readonly, read_only().numpy().flags.writeable) == (True, False)
    with pytest.raises(BufferError, match="not contiguous"):
        io.BytesIO().write(view.obj)
    with pytest.raises(TypeError, match="read-write"):
        io.BytesIO(b"abcd").readinto(read_only())


@pytest.mark.parametrize(
    ("make", "dtype", "values", "readonly"),
    [
        (lambda: b"ab", "uint8", [97, 98], True),
        (lambda: b"", "uint8", [], True),
        (lambda: bytearray(b"ab"), "uint8", [97, 98], False),
        (lambda: array.array("d", [1.5]), "float64", [1.5], False),
        (lambda: array.array("q"), "int64", [], False),
        (lambda: memoryview(b"abcd")[::-2], "uint8", [100, 98], True),
        (lambda: (ctypes.c_long * 2 * 2)((1, 2), (3, 4)), "int64", [[1, 2], [3, 4]], False),
        (lambda: ctypes.c_float(2), "float32", 2, False),
        (lambda: np.float32(2), "float32", 2, True),
        (lambda: mmap.mmap(-1, 2), "uint8", [0, 0], False),
    ],
)
def test_buffers_come_in(make, dtype, values, readonly):
    t = dlpackgo.from_dlpack(make())
    assert (str(t.dtype), t.tolist(), t.readonly) == (dtype, values, readonly)


def test_a_held_buffer_cannot_move():
    data = bytearray(b"ab")
    t = dlpackgo.from_dlpack(data)
    with pytest.raises(BufferError):
        data.extend(bytes(1000))
    del t
    data.extend(b"c")
    assert data == b"abc"


def test_stats_follow_each_holder():
    start = dlpackgo.stats()

    def change():
        return tuple(now - then for now, then in zip(dlpackgo.stats(), start, strict=True))

    ours, theirs = dlpackgo.zeros(4), dlpackgo.from_dlpack(np.ones(4))
    assert change() == (1, 1, 0)
    views = [np.from_dlpack(ours), ours.torch(), dlpackgo.from_dlpack(theirs), memoryview(theirs)]
    del ours, theirs
    assert change() == (1, 1, 0)
    views.append(views[2].copy())
    assert change() == (1, 2, 1)
    views.clear()
    assert change() == (0, 0, 1)
    assert start._fields == ("live_imports", "live_exports", "copies")


IMPLICIT = {
    "gaps": lambda: dlpackgo.matmul(np.ones((2, 4))[:, ::2], np.eye(2)),
    "legacy capsule": lambda: read_only().__dlpack__(),
    "torch": lambda: read_only().torch(),
}
EXPLICIT = {
    "copy": lambda: read_only().copy(),
    "from_dlpack of numpy": lambda: dlpackgo.from_dlpack(np.ones(2), copy=True),
    "from_dlpack of torch": lambda: dlpackgo.from_dlpack(torch.ones(2), copy=True),
    "from_dlpack of bytes": lambda: dlpackgo.from_dlpack(b"ab", copy=True),
    "__dlpack__": lambda: read_only().__dlpack__(copy=True),
}


def copies_made_by(call):
    before = dlpackgo.stats().copies
    call()
    return dlpackgo.stats().copies - before


@pytest.mark.parametrize("name", IMPLICIT)
def test_no_copies_forbids_implicit_copies(name):
    with dlpackgo.no_copies():
        with dlpackgo.no_copies():
            pass
        with pytest.raises(BufferError, match="no_copies"):
            IMPLICIT[name]()
    assert copies_made_by(IMPLICIT[name]) == 1


@pytest.mark.parametrize("name", EXPLICIT)
def test_no_copies_allows_explicit_copies(name):
    with dlpackgo.no_copies():
        assert copies_made_by(EXPLICIT[name]) == 1


def test_no_copies_is_per_thread_and_task():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        with dlpackgo.no_copies():
            assert pool.submit(copies_made_by, IMPLICIT["gaps"]).result() == 1

    async def main():
        async def other():
            return copies_made_by(IMPLICIT["gaps"])

        task = asyncio.create_task(other())
        with dlpackgo.no_copies():
            return await task

    assert asyncio.run(main()) == 1


def test_no_framework_is_imported(isolated):
    lines = isolated("""
        import sys
        import dlpackgo

        t = dlpackgo.from_dlpack(dlpackgo.arange(2).__dlpack__(), copy=True)
        print(t.tolist(), dlpackgo.from_dlpack(b"a").tolist(), {"numpy", "torch", "jax"} & sys.modules.keys())
        print(type(t.numpy()).__name__, {"numpy", "torch", "jax"} & sys.modules.keys())
    """)
    assert lines == ["[0, 1] [97] set()", "ndarray {'numpy'}"]


def test_the_first_exchange_imports_nothing():
    done = run_python("""
        import sys, dlpackgo

        before = set(sys.modules)
        print(dlpackgo.from_dlpack(b"ab").tolist(), sorted(set(sys.modules) - before))
    """)
    assert done.stdout == "[97, 98] []\n"
