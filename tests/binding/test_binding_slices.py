"""Slices, slices of slices and arrays, beyond their layouts."""

import array

import jax.numpy as jnp
import numpy as np
import pytest
import torch
from binding_layouts import copies


@pytest.mark.host_only
def test_none_is_nil_and_empty_is_not(kinds):
    assert [kinds.is_nil(x) for x in (None, [], np.zeros(0), torch.zeros(0).double())] == [True] + 3 * [False]


@pytest.mark.host_only
def test_a_nil_result_is_an_empty_array(kinds):
    out = kinds.nothing()
    assert (type(out), out.shape, str(out.dtype)) == (np.ndarray, (0,), "int32")
    assert torch.from_dlpack(out).tolist() == []


@pytest.mark.parametrize(
    "x",
    [[0, 1.0, np.float32(2)], (0, 1, 2), range(3), array.array("d", [0, 1, 2])],
    ids=lambda x: type(x).__name__,
)
def test_sequences(kinds, x):
    assert kinds.read(x).tolist() == [0.0, 1.0, 2.0]


def test_list_items_are_checked(kinds):
    with pytest.raises(TypeError, match="'x': want an int, got float"):
        kinds.ints([1, 2.5])
    with pytest.raises(OverflowError, match="256 is out of range for uint8"):
        kinds.bytes([256])
    with pytest.raises(TypeError, match="'x': want a float, got list"):
        kinds.read([[1.0]])


@pytest.mark.host_only
def test_a_list_of_0d_tensors_holds_numbers(kinds):
    assert kinds.read(list(torch.arange(3.0))).tolist() == [0.0, 1.0, 2.0]


@pytest.mark.host_only
def test_int_is_int64(kinds):
    assert kinds.ints(np.array([-(2**63), 2**63 - 1])).tolist() == [-(2**63), 2**63 - 1]
    with pytest.raises(TypeError, match="want int64, got torch.Tensor of int32"):
        kinds.ints(torch.zeros(1, dtype=torch.int32))


@pytest.mark.host_only
def test_named_slices_and_elements(kinds):
    x = torch.tensor([1.0, 2.0])
    assert kinds.louder(x).data_ptr() == x.data_ptr()
    assert x.tolist() == [2.0, 4.0]
    assert kinds.warmest(np.array([3.0, 9.5, -1.0])) == 9.5


@pytest.mark.parametrize("make", [bytes, bytearray, memoryview, list, lambda b: np.frombuffer(b, np.uint8)])
def test_bytes(kinds, make):
    assert bytes(kinds.bytes(make(b"a\0\xff"))) == b"a\0\xff"


def test_bytes_are_never_written(kinds):
    text, buffer = b"abc", bytearray(b"abc")
    kinds.upper(buffer)
    with pytest.raises(ValueError, match="read-only"):
        kinds.upper(text)
    assert (list(text), buffer) == ([97, 98, 99], b"ABC")


@pytest.mark.host_only
def test_bool_bytes_above_one_are_true(kinds):
    raw = np.array([0, 1, 2, 255], np.uint8)
    with copies(kinds, 1):
        assert list(kinds.not_(raw.view(bool)).view(np.uint8)) == [1, 0, 0, 0]
    with copies(kinds, 0):
        assert kinds.not_(np.array([True, False])).tolist() == [False, True]
    assert list(raw) == [0, 1, 2, 255]


@pytest.mark.host_only
def test_half_floats(kinds):
    assert kinds.widen(np.float16([1.5]), torch.tensor([2.5]).bfloat16()).tolist() == [1.5, 2.5]
    assert kinds.widen([0.25], [-3]).tolist() == [0.25, -3.0]
    with pytest.raises(TypeError, match="want float16, got numpy.ndarray of uint16"):
        kinds.widen(np.uint16([1]), [1])


def test_append_leaves_the_neighbours_alone(kinds):
    x = np.arange(4.0)
    assert kinds.grow(x[:2]).tolist() == [0, 1, -1]
    assert x.tolist() == [0, 1, 2, 3]


def test_arrays(kinds):
    assert kinds.cross(np.eye(3)[:, 0], [0, 1, 0]).tolist() == [0, 0, 1]
    with pytest.raises(ValueError, match="'b'.*want 3 elements, got 2"):
        kinds.cross([1, 2, 3], [1, 2])


def test_rows_from_lists(kinds):
    out = kinds.read_rows([[1, 2], np.array([3.0, 4.0])])
    assert [row.tolist() for row in out] == [[1, 2], [3, 4]]


def test_ragged_rows_give_a_list_of_arrays(kinds):
    rows = kinds.read_rows([[1], [], [2, 3]])
    assert [(type(row), row.tolist()) for row in rows] == [(np.ndarray, r) for r in ([1], [], [2, 3])]


def test_three_levels(kinds):
    cube = np.arange(8, dtype=np.int32).reshape(2, 2, 2)
    assert kinds.cube(cube.tolist()) == kinds.cube(list(cube)) == 5


@pytest.mark.host_only
@pytest.mark.parametrize("dtype", ["float64", "float32", "bfloat16", "float8_e4m3fn", "complex64", "bool"])
def test_a_handle_takes_any_dtype(kinds, dtype):
    x = torch.zeros(2, 3, dtype=getattr(torch, dtype)).T
    name, shape, strides, read_only = kinds.describe(x)
    assert (name, shape.tolist(), strides.tolist(), read_only) == (dtype, [3, 2], [1, 3], False)
    assert kinds.same(x).data_ptr() == x.data_ptr()


@pytest.mark.host_only
def test_tensors_in_containers(kinds):
    a, b = np.full(4, 9.0), torch.full((2,), 9.0).double()
    kinds.fill_each([a[::2], b])
    assert (a.tolist(), b.tolist()) == ([0, 9, 0, 9], [1, 1])
    assert kinds.sizes({"a": a, "b": b, "c": jnp.zeros(3)}) == {"a": 4, "b": 2, "c": 3}
    assert [t.ctypes.data for t in kinds.backwards(a, b)] == [b.data_ptr(), a.ctypes.data]
    assert kinds.concat(a[:2], b, [5], None).tolist() == [0, 9, 1, 1, 5]
    assert kinds.traces([np.eye(2), np.eye(3)[::-1]]).tolist() == [2, 1]


def test_nil_results_are_none(kinds):
    assert (kinds.no_tensor(), kinds.no_dense(), kinds.dot("nothing")) == (None, None, None)
