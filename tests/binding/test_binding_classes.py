"""Structs and interfaces as classes, used well and badly."""

import gc

import numpy as np
import pytest
import torch

from support import run_python


def test_a_constructor_takes_the_fields(keeping):
    model = keeping.Model("m", weights=[1, 2], tags=["a"], origin=keeping.Point(1, y=2))
    model.scale(by=3)
    assert (model.name, model.weights.tolist(), model.tags, str(model.origin)) == (
        "m",
        [3, 6],
        ["a"],
        "(1, 2)",
    )


def test_zero_values(keeping):
    m = keeping.Model()
    assert (m.name, m.tags, m.matrix, m.tensor, m.picture, m.parent, m.shape) == ("", [], *[None] * 5)
    assert (m.weights.tolist(), m.view.size, m.bias.tolist()) == ([], 0, [0, 0])


@pytest.mark.host_only
def test_tensor_fields_share_gos_memory(keeping):
    model = keeping.Model(weights=[1, 2], matrix=np.eye(2), tensor=torch.zeros(2))
    for name in ("weights", "bias", "matrix", "tensor"):
        np.from_dlpack(getattr(model, name))[...] = 7
        assert set(np.asarray(getattr(model, name)).flat) == {7}
    assert model.dot([1, 1]) == 14


def test_a_struct_field_is_the_field_itself(keeping):
    model = keeping.Model()
    model.origin.x = 5
    assert model.origin.x == 5


def test_structs_pass_by_value_and_pointers_by_reference(keeping):
    point, parent = keeping.Point(1, 2), keeping.Model()
    assert (keeping.shifted(point).x, point.x) == (2, 1)
    child = keeping.Model(parent=parent)
    parent.name = "later"
    assert child.parent.name == "later"
    assert child.parent == parent.self() == parent != child
    assert len({parent, parent.self(), child}) == 2


def test_lists_of_structs_go_back(keeping):
    points = [keeping.Point(2, 0), keeping.Point(1, 0)]
    keeping.sort_points(points)
    assert [p.x for p in points] == [1, 2]
    keeping.shift_points(points)
    assert [p.x for p in points] == [2, 3]


def test_interfaces(keeping):
    square, unexported, nothing = keeping.shapes()
    assert (type(square), type(unexported), nothing) == (keeping.Square, keeping.Shape, None)
    assert [keeping.area_of(s) for s in (square, unexported, keeping.Square(2))] == [9, 0.5, 4]
    assert unexported.area() == 0.5


def test_promoted_members(keeping):
    labelled = keeping.Labelled(point=keeping.Point(1, 2))
    labelled.y = 3
    assert (labelled.x, labelled.point.y, labelled.string()) == (1, 3, "(1, 3)")


def test_a_python_subclass_passes_as_its_base(keeping):
    class Named(keeping.Model):
        def __init__(self):
            super().__init__(name="sub")
            self.extra = 1

    assert (keeping.name_of(Named()), Named().extra) == ("sub", 1)


@pytest.mark.host_only
def test_a_type_that_exports_itself(keeping):
    grid = keeping.Grid()
    cells = torch.from_dlpack(grid)
    cells[1, 1] = 9
    assert grid.last() == 9
    del grid
    gc.collect()
    assert cells.tolist() == [[0, 0], [0, 9]]


def test_a_type_that_exports_itself_is_a_tensor_argument(keeping):
    assert keeping.Model(tensor=keeping.Grid()).tensor.shape == (2, 2)


MISUSE = {
    "k.name_of(k.Point())": "TypeError",
    "k.name_of(1)": "TypeError",
    "k.name_of(k.Model)": "TypeError",
    "k.name_of(kinds.Methods())": "TypeError",
    "k.name_of(None)": "GoPanic",
    "k.shifted(None)": "TypeError",
    "k.area_of(k.Point())": "TypeError",
    "k.area_of(None)": "GoPanic",
    "k.sort_points([k.Point(), None])": "TypeError",
    "k.new_model(k.Point())": "NotATensorError",
    "k.Model.scale(None, 1)": "TypeError",
    "k.Model.scale(k.Point(), 1)": "TypeError",
    "k.Model.name.fget(k.Point())": "TypeError",
    "k.Model.__new__(k.Model).name": "TypeError",
    "hash(k.Model.__new__(k.Model))": "TypeError",
    "k.Model.__init__(k.Point(), name='x') or k.Point.x.fget(k.Model())": "TypeError",
    "p = k.Point(); p.__class__ = k.Model; p.name": "TypeError",
    "k.Shape()": "TypeError",
    "k.Model(colour=1)": "TypeError",
    "k.Model(name=1)": "TypeError",
    "k.Model(bias=[1])": "ValueError",
    "k.Model().colour = 1": "AttributeError",
    "del k.Model().name": "AttributeError",
    "copy.copy(k.Model())": "TypeError",
    "copy.deepcopy([k.Model()])": "TypeError",
    "pickle.dumps(k.Model(), 0)": "TypeError",
    "pickle.dumps(k.shapes()[1])": "TypeError",
    "k.Labelled().x": "GoPanic",
    "k.Labelled().x = 1": "GoPanic",
    "str(k.Bomb())": "GoPanic",
    "k.unboxed(k.Point())": "GoPanic",
}


def test_misuse_raises(keeping, kinds):
    done = run_python(
        """
        import copy, pickle, sys
        import keeping as k, kinds
        for statement in sys.argv[1:]:
            try:
                exec(statement)
                print("nothing")
            except Exception as error:
                print(type(error).__name__)
        """,
        args=list(MISUSE),
    )
    assert dict(zip(MISUSE, done.stdout.split(), strict=True)) == MISUSE


def test_parts_outlive_their_parent(keeping):
    done = run_python("""
        import gc, keeping as k
        model = k.Model(weights=[1, 2], bias=[3, 4], origin=k.Point(5, 6), parent=k.Model("p"))
        weights, bias, origin, parent = model.weights, model.bias, model.origin, model.parent
        method = model.dot
        model.__init__(weights=[7])
        del model
        k.keep_in_variable([0])
        for _ in range(3):
            gc.collect()
            k.kept()
            litter = [k.Model(weights=[9, 9], bias=[9, 9], origin=k.Point(9, 9)) for _ in range(500)]
        print(weights.tolist(), bias.tolist(), origin, parent.name, method([2]))
    """)
    assert done.stdout == "[1.0, 2.0] [3.0, 4.0] (5, 6) p 14.0\n"


@pytest.mark.parametrize("name", ["weights", "view", "matrix"])
def test_a_refused_assignment_leaves_the_field(keeping, name):
    model = keeping.Model(**{name: np.ones((1, 1))})
    with pytest.raises(TypeError, match=f"Model.{name}.*want float64"):
        setattr(model, name, np.zeros((1, 1), np.float32))
    assert getattr(model, name).item() == 1


@pytest.mark.parametrize("name", ["matrix", "tensor", "picture", "parent", "shape"])
def test_a_field_that_reads_as_none_can_be_set_to_none(keeping, name):
    values = {"matrix": np.eye(1), "picture": np.eye(1, dtype=np.uint8), "tensor": np.eye(1)}
    model = keeping.Model(**values, parent=keeping.Model(), shape=keeping.Square())
    setattr(model, name, None)
    assert getattr(model, name) is None
