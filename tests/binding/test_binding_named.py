"""Named numbers, strings, slices, arrays and maps: Python's own values, with Go's methods."""

import copy
import json
import pickle
import re
from collections.abc import MutableSequence

import numpy as np
import pytest
import torch
from binding_layouts import copies, on_host
from numpy.testing import assert_array_equal

from support import ROOT

TRIANGLE = [[0.0, 0.0], [3.0, 0.0], [3.0, 4.0], [0.0, 0.0]]


def test_a_number_has_its_methods_and_stays_a_number(idioms):
    warmest = idioms.warmest([1.5, idioms.Celsius(100)])
    assert (type(warmest), warmest, warmest.fahrenheit(), warmest.string()) == (
        idioms.Celsius,
        100,
        212,
        "100°C",
    )
    assert (isinstance(warmest, float), str(warmest), json.dumps(warmest)) == (True, "100.0", "100.0")
    assert (warmest.real, warmest.real_()) == (100, True)
    assert (idioms.Boiling.fahrenheit(), idioms.Celsius(), idioms.Point().tolist()) == (212, 0, [0, 0])


def test_go_checks_the_plain_value(idioms):
    for cls, value, error in [
        (idioms.Celsius, "1.5", TypeError),
        (idioms.Point, [1, 2, 3], ValueError),
        (idioms.Ring, np.zeros((4, 3)), ValueError),
        (idioms.Ring, np.zeros((4, 2), np.float32), TypeError),
        (idioms.Ring, ["ab"], TypeError),
    ]:
        with pytest.raises(error, match=rf"{cls.__name__}\(\) argument 'value'"):
            cls(value)


def test_enum_results_are_members(idioms):
    assert idioms.Low.next() is idioms.Level.High
    between = idioms.Level.High.next()
    assert (type(between), between, between.next()) == (idioms.Level, 3, 4)
    assert type(pickle.loads(pickle.dumps(between))) is idioms.Level


def test_a_unit_is_made_from_any_integer(idioms):
    assert (idioms.Size(np.int8(100)).kilos(), idioms.Size(1000) is idioms.Kilo) == (0.1, True)
    with pytest.raises(ValueError, match="not a valid"):
        idioms.Size(1.5)


def test_strings_and_bools(idioms):
    assert (idioms.Word("a").upper(), type(idioms.Word("a").upper_())) == ("A", idioms.Word)
    assert idioms.Switch(True).flipped() is False


@pytest.mark.parametrize("make", [np.array, on_host(lambda x: torch.tensor(x, dtype=torch.float64))])
def test_a_slice_over_a_tensor_copies_nothing(idioms, make):
    with copies(idioms, 0):
        ring = idioms.Ring(make(TRIANGLE))
        assert (ring.closed(), ring.length(), idioms.length_of(ring)) == (True, 12, 12)
        assert idioms.Polygon(make([TRIANGLE] * 3)).length() == 36
        assert idioms.length_of(idioms.Polygon([make(TRIANGLE), ring])) == 24
    with copies(idioms, 3):  # Go holds what is in an interface
        assert idioms.length_of(idioms.Collection([ring, idioms.Polygon([make(TRIANGLE)] * 2)])) == 36
    assert (isinstance(ring, idioms.Ring), isinstance(ring, idioms.Geometry), len(ring)) == (True, True, 4)
    assert not isinstance(ring, idioms.Polygon | idioms.Shape)


def test_a_result_is_a_view_and_an_array(idioms):
    tail = idioms.Ring(TRIANGLE).tail()
    assert (type(tail), isinstance(tail, MutableSequence), tail[1].norm()) == (idioms.Ring, True, 5)
    tail[0][1] = 7
    np.asarray(tail)[2] = 9
    assert (tail, tail.shape, np.from_dlpack(tail).tolist()) == ([[3, 7], [3, 4], [9, 9]], (3, 2), tail)


def test_one_over_an_array_writes_that_and_keeps_its_length(idioms):
    x = np.array([3.0, 0, 1.0, 0, 2.0])[::2]
    series = idioms.Series(x)
    series.sort()
    series[-1] = 5
    assert (x.tolist(), series, series[0], list(reversed(series))) == ([1, 2, 5], [1, 2, 5], 1, [5, 2, 1])
    for resize in (lambda: series.append(1), series.pop, series.clear):
        with pytest.raises(ValueError, match="lies over an array"):
            resize()
    with pytest.raises(TypeError, match="want a float"):
        series[0] = "1"


def test_one_over_a_list_of_arrays_shares_them_and_can_be_resized(idioms):
    points = np.array(TRIANGLE)
    polygon = idioms.Polygon([points])
    polygon.append(idioms.Ring(TRIANGLE))
    polygon.reverse()
    points *= 2
    assert (polygon.length(), polygon.pop() is points, copy.deepcopy(polygon).length()) == (36, True, 12)
    with pytest.raises(TypeError, match="want a"):
        polygon[0] = "text"


def test_bytes_behind_a_pointer_are_gos_own(idioms):
    blob = idioms.blob_pointer()
    blob.append(3)
    assert (bytes(blob), copy.copy(blob), type(copy.copy(blob))) == (b"\1\2\3", b"\1\2\3", idioms.Blob)


@pytest.mark.parametrize("write", [lambda m, ring: ring.reverse_(), lambda m, ring: m.flip(ring)])
def test_writes_reach_the_caller(idioms, write):
    for order in "CF":
        points = np.array(TRIANGLE[:3], order=order)
        write(idioms, idioms.Ring(points))
        assert points.tolist() == TRIANGLE[2::-1]
    ring = idioms.Ring(TRIANGLE[:3])
    write(idioms, ring)
    assert ring == TRIANGLE[2::-1]
    points.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        write(idioms, idioms.Ring(points))


def test_an_interface_of_another_package_writes_in_place(idioms):
    x = np.array([3.0, 1.0, 2.0])
    with copies(idioms, 0):
        idioms.sort(idioms.Series(x))
    assert_array_equal(x, [1, 2, 3])


def test_what_go_keeps_is_a_copy(idioms):
    shelf, points = idioms.Shelf(), np.array(TRIANGLE)
    with copies(idioms, 2):
        shelf.put(idioms.Ring(points))
        same = idioms.same(idioms.Ring(points))
    points[:] = 0
    assert (shelf.length(), same.length(), same.closed(), len(same)) == (12, 12, True, 4)
    assert isinstance(same, idioms.Ring) and np.asarray(same).tolist() == TRIANGLE
    assert [point.tolist() for point in same] == TRIANGLE


def test_a_plain_value_must_say_which_type_it_is(idioms):
    with pytest.raises(
        TypeError, match="'g': want Geometry, got numpy.ndarray.*Collection, Point, Polygon, Ring"
    ):
        idioms.length_of(np.zeros((2, 2)))
    with pytest.raises(TypeError, match="'g': want Geometry, got .*Celsius$"):
        idioms.length_of(idioms.Celsius(1))


def test_pointer_methods(idioms):
    for stack in (idioms.Stack(), idioms.new_stack()):
        for x in range(5):
            stack.push(x)
        assert (stack.pop(), list(stack), isinstance(stack, idioms.Stack)) == (4, [0, 1, 2, 3], True)
    with pytest.raises(ValueError, match="resized.*pass a list"):
        idioms.Stack(np.arange(3)).push(1)
    with pytest.raises(ValueError, match="cannot change"):
        idioms.Celsius(1).warm()


def test_a_map_keeps_a_copy(idioms):
    shared, own, x = idioms.new_bag(), idioms.Bag(), np.ones(4, np.float32)
    shared.put("x", x)
    own.put("x", x)
    x[0] = 2
    assert (shared.first("x"), own.first("x")) == (1, 1)


def test_any_keeps_the_type(idioms):
    values = [
        idioms.Celsius(1),
        idioms.Level.Low,
        idioms.Point([1, 2]),
        idioms.Ring(TRIANGLE),
        idioms.Word(""),
    ]
    assert [idioms.type_of(idioms.echo(x)) for x in values] == [f"idioms.{type(x).__name__}" for x in values]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_they_pickle(idioms, clone):
    for ring in (idioms.Ring(TRIANGLE), idioms.Ring(np.array(TRIANGLE)), idioms.same(idioms.Ring(TRIANGLE))):
        assert (isinstance(clone(ring), idioms.Ring), clone(ring).length()) == (True, 12)
    assert (clone(idioms.Celsius(5)).fahrenheit(), clone(idioms.Point([3, 4])).norm()) == (41, 5)


def test_a_subclass_overrides(idioms):
    class Long(idioms.Ring):
        def length(self):
            return 2 * super().length()

    assert idioms.length_of(Long(np.array(TRIANGLE))) == 24


@pytest.mark.host_only
def test_one_of_numbers_is_a_tensor_to_frameworks(idioms):
    point = idioms.Point([3, 4])
    assert torch.from_dlpack(point).data_ptr() == np.asarray(point).ctypes.data == point.data_ptr
    assert (point.torch().tolist(), point[1], point.jax is not None) == ([3, 4], 4, True)


def test_the_build_knows_every_name_that_a_method_must_not_hide(idioms):
    known = set(re.findall(r"\w+", (ROOT / "internal/analyse/names.go").read_text()))
    for base in (int, float, complex, str, bytes, list, dict, set, idioms.runtime.Tensor):
        assert {name for name in dir(base) if not name.startswith("_")} <= known


def test_a_slice_of_structs_over_a_structured_array(idioms):
    points = np.array([(1, 2), (3, 4)], [("x", "f4"), ("y", "f4")])
    with copies(idioms, 0):
        assert idioms.length_of(idioms.Steps(points)) == idioms.Steps(points.view(("f4", 2))).length() == 6
    assert copy.deepcopy(idioms.Steps(points)).length() == 6
