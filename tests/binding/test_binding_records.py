"""Slices of arrays and of structs of numbers, and tensors of higher rank."""

import numpy as np
import pandas as pd
import pytest
import torch
from binding_layouts import copies, on_host
from numpy.testing import assert_array_equal

FIELDS = [("id", "i4"), ("alive", "?"), ("rest_mass", "f8"), ("at", "f4", 2)]
GO = np.dtype(FIELDS, align=True)


def particles(dtype, n=6):
    x = np.zeros(n, dtype)
    for name, values in zip(FIELDS, (np.arange(n), np.arange(n) % 2, 0.5, (1, 2)), strict=True):
        x[next(own for own in x.dtype.names if own.lower().replace("_", "") == name[0].replace("_", ""))] = (
            values
        )
    return x


@pytest.mark.parametrize("make", [np.array, on_host(torch.tensor)])
def test_a_tensor_of_rows(idioms, make):
    points = make(np.float32([[1, 2], [3, 4]]))
    with copies(idioms, 0):
        idioms.shift(points, 10)
        assert (idioms.sum_of_y(points), idioms.sum_of_y(points[:0])) == (6, 0)
    with copies(idioms, 1):
        idioms.shift(points.T, 100)
    assert points.tolist() == [[111, 102], [13, 4]]


@pytest.mark.parametrize(
    ("dtype", "step", "count"),
    [
        (GO, 1, 0),
        (GO, -1, 1),
        (FIELDS, 1, 1),
        (FIELDS[::-1], 2, 1),
        ([("note", "U3"), *FIELDS], 1, 1),
        (np.dtype([("ID", "i4"), ("Alive", "?"), ("RestMass", "f8"), ("At", "f4", 2)], align=True), 1, 0),
    ],
)
def test_a_structured_array_by_name(idioms, dtype, step, count):
    whole = particles(dtype)
    x = whole[::step]
    alive, ids = (next(name for name in x.dtype.names if name.lower() == want) for want in ("alive", "id"))
    want = whole.copy()
    want[::step][alive], want[::step][ids] = False, -x[ids]
    with copies(idioms, 2 * count):
        assert idioms.live_mass(x) == 2.5 * x[alive].sum()
        idioms.kill(x)
    assert_array_equal(whole, want)


@pytest.mark.host_only
def test_a_data_frame_by_name(idioms):
    frame = pd.DataFrame({"y": np.float32([1, 2]), "label": ["a", "b"], "x": np.float32([10, 20])})
    assert idioms.sum_of_y(frame) == idioms.Steps(frame).length() == 3
    assert np.isnan(idioms.sum_of_y(frame.assign(y=np.float32(np.nan))))
    with pytest.raises(ValueError, match="'points'.*read-only"):
        idioms.shift(frame, 1)


def test_a_class_of_numbers_has_a_dtype(idioms):
    assert (idioms.Particle.dtype, idioms.Tagged.dtype) == (GO, idioms.weigh([]).dtype)
    with copies(idioms, 0):
        assert idioms.live_mass(np.ones(3, idioms.Particle.dtype)) == 6
    assert not hasattr(idioms.Particle(), "dtype")


def test_structs_inside_structs(idioms):
    body = [("at", [("x", "f4"), ("y", "f4")]), ("mass", "f4")]
    rows = np.float32([[1, 2, 3]])
    for bodies in (rows, rows.view(body)[:, 0]):
        with copies(idioms, 0):
            tagged = np.asarray(idioms.weigh(bodies))
    assert (rows.tolist(), tagged.tolist()) == ([[1, 4, 3]], [(0, ((1, 3), 6))])
    assert tagged.dtype == np.dtype([("tag", "i1"), ("body", body)], align=True)
    flat = np.array([(3, 2, 1)], [("mass", "f4"), ("at_y", "f4"), ("at_x", "f4")])
    assert (idioms.weigh(flat)["body"].tolist(), flat.tolist()) == ([((1, 2), 6)], [(3, 3, 1)])


def test_wrong_records(idioms):
    frozen = particles(GO)
    frozen.flags.writeable = False
    for call, x, error, message in [
        (idioms.sum_of_y, np.zeros((2, 3), "f4"), ValueError, r"want shape \(n, 2\), got \(2, 3\)"),
        (idioms.sum_of_y, np.zeros(4, "f4"), ValueError, r"want shape \(n, 2\), got \(4,\)"),
        (idioms.sum_of_y, np.zeros((2, 2)), TypeError, "want float32"),
        (idioms.sum_of_y, np.zeros(2, [("x", "f4")]), TypeError, "no field 'y'"),
        (
            idioms.sum_of_y,
            np.zeros(2, [("x", "f4"), ("y", ">f4")]),
            TypeError,
            "want float32 for its field 'y', got >f4",
        ),
        (idioms.sum_of_y, np.zeros((2, 2), [("x", "f4"), ("y", "f4")]), ValueError, "want 1 dimension"),
        (idioms.live_mass, np.zeros((2, 5)), TypeError, "structured array with the fields {id: int32"),
        (idioms.kill, frozen, ValueError, "read-only"),
    ]:
        with pytest.raises(error, match=f"argument '.*{message}"):
            call(x)


def test_a_list_of_objects_is_updated(idioms):
    points = [idioms.XY(1, 2), idioms.XY(3, 4)]
    first = points[0]
    idioms.shift(points, 1)
    assert (points[0] is first, first.x) == (True, 2)


def test_results(idioms):
    x = np.arange(6.0).reshape(3, 2)
    assert idioms.rest(x).tolist() == x[1:].tolist()
    with copies(idioms, 0):
        assert (idioms.rest_array(x).ctypes.data, idioms.rest_array(x).shape) == (x[1:].ctypes.data, (2, 2))
        assert (idioms.diagonal(2).tolist(), idioms.diagonal(0).shape) == ([[0, 0], [1, -1]], (0, 2))
        array = idioms.spawn(3)
        assert (array.dtype, array["id"].tolist(), idioms.live_mass(array)) == (GO, [0, 1, 2], 4.5)
        idioms.kill(array)
    assert (array["alive"].any(), idioms.spawn(0).shape) == (False, (0,))


def test_arrays_of_arrays(idioms):
    m = np.arange(6, dtype="i4").reshape(2, 3)
    for given in (m, np.asfortranarray(m), m.tolist()):
        assert_array_equal(idioms.transpose(given), m.T)
    with pytest.raises(ValueError, match=r"want shape \(2, 3\), got \(3, 2\)"):
        idioms.transpose(m.T)
    frame = idioms.Frame(np.eye(2))
    frame.rotation[0, 1] = 5
    assert frame.rotation.tolist() == [[1, 5], [0, 1]]


@pytest.mark.parametrize(
    "view", [lambda x: x, np.transpose, lambda x: x[::-1, :, ::2], lambda x: x[:, :0], lambda x: x[:0]]
)
def test_three_slices_deep(idioms, view):
    cube = view(np.zeros((2, 3, 4)))
    result = idioms.number(cube)
    assert_array_equal(cube, np.arange(cube.size).reshape(cube.shape))
    assert np.asarray(result).ravel().tolist() == cube.ravel().tolist()


def test_a_broadcast_cube_is_not_written(idioms):
    plane = np.zeros((2, 2))
    with pytest.raises(ValueError, match="'cube'.*pass a writable copy"):
        idioms.number(np.lib.stride_tricks.as_strided(plane, (3, 2, 2), (0, 16, 8)))
    assert not plane.any()
