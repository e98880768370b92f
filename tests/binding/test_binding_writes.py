"""A write reaches its target, or else there is an error or a warning."""

import copy
import gc
import operator
import pickle
import warnings

import numpy as np
import pytest
import torch
from binding_layouts import copies, frozen

OVERLAPS = {
    "one in place": lambda x: (x[0], x[:, 0]),
    "the other in place": lambda x: (x[:, 0], x[0]),
    "both copied": lambda x: (x[:, 0], x[::-1, 0]),
    "transposed": lambda x: (x, x.T),
}


@pytest.mark.parametrize("cut", OVERLAPS)
def test_writing_an_element_through_a_copy_and_another_argument_is_refused(values, cut):
    x = np.arange(9.0).reshape(3, 3)
    with pytest.raises(ValueError, match="overlaps another argument"):
        values.both(*OVERLAPS[cut](x))
    assert x.ravel().tolist() == list(range(9))


@pytest.mark.parametrize(("shape", "dtype"), [((2, 2), "uint16"), ((2, 2, 3), "uint8")])
def test_so_is_writing_a_pixel_through_two_converted_images(values, shape, dtype):
    x = np.zeros(shape, dtype)
    with pytest.raises(ValueError, match="overlaps another argument"):
        values.both_images(x, x[:1])
    assert not x.any()
    values.both_images(x[:1], x[1:])
    assert x[:, 0].all() and not x[:, 1].any()


def test_an_argument_that_is_passed_twice_is_one_slice(values):
    x, numbers = np.zeros(4), [0.0]
    with copies(values, 1):
        values.both(x[::2], x[::2])
    values.both(numbers, numbers)
    assert (x.tolist(), numbers) == ([11, 0, 11, 0], [11])


def test_arguments_may_interleave_or_overlap_where_one_is_only_read(values):
    x = np.arange(4.0).reshape(2, 2)
    values.both(x[:, 0], x[:, 1])
    assert x.tolist() == [[1, 11], [3, 13]]
    values.assign(x[0], x[::-1, 0])
    assert x.tolist() == [[3, 1], [3, 13]]


CONTAINERS = {
    "arrays": lambda a, b: ([a, b],),
    "variadic": lambda a, b: (a, b),
    "nested": lambda a, b: ([[a], (b,)],),
    "named_arrays": lambda a, b: ({"a": a, "b": b},),
    "slices": lambda a, b: ([a, b],),
    "views": lambda a, b: ((a, b),),
    "tensors": lambda a, b: ([a, b],),
    "vectors": lambda a, b: ([a, b],),
    "interfaces": lambda a, b: ([a, b],),
}


@pytest.mark.host_only
@pytest.mark.parametrize("name", CONTAINERS)
def test_writes_reach_the_arrays_inside_a_container(values, name):
    base, tensor = np.array([1.0, 0, 2, 0]), torch.tensor([2.0, 2.0], dtype=torch.float64)
    getattr(values, f"bump_{name}")(*CONTAINERS[name](base[::2], tensor))
    assert (base.tolist(), tensor.tolist(), tensor._version) == ([2, 0, 2, 0], [3, 2], 1)


def test_an_item_that_cannot_take_its_new_value_is_replaced(values):
    inner, twice = [1.0, 2.0], np.zeros(2)
    items = [inner, (3, 4), frozen(np.array([5.0, 6.0])), twice, twice]
    values.bump_arrays(items)
    assert [list(item) for item in items] == [[2, 2], [4, 4], [6, 6], [1, 0], [1, 0]]
    assert items[0] is inner


def test_reordering_moves_the_objects_and_leaves_their_values(values):
    a, b = np.array([2.0, 0]), np.array([1.0, 0])
    items = [a, b]
    values.sort_arrays(items)
    assert (items[0] is b, items[1] is a, a[0], b[0]) == (True, True, 2, 1)


def test_changed_structs_are_updated_in_place(values):
    first, second = particles = [values.Particle(1), values.Particle(5)]
    values.grow_and_reverse(particles)
    assert ([p.mass for p in particles], first.mass, second.mass) == ([5, 2], 5, 2)


def test_a_callables_changes_to_a_list_reach_go(values):
    assert values.edit_words(lambda words: operator.setitem(words, 0, "x")) == "xac"
    assert values.edit_words(lambda words: words.sort()) == "abc"
    assert values.edit_words_or_fail(lambda words: words.reverse() or 1 / 0) == "cab"


def test_a_callables_changes_to_a_dict_reach_go(values):
    def edit(counts):
        counts["a"] += 10
        counts["c"] = counts.pop("b")

    assert values.edit_counts(edit) == {"a": 11, "c": 2}
    assert values.edit_counts(dict.clear) == {}


def test_a_callables_changes_inside_containers_reach_go(values):
    def edit_table(table):
        table[1][0], table[2] = "x", ["y", "z"]

    def edit_columns(columns):
        columns["a"][0], columns["b"] = 7, np.array([8.0, 9.0])

    def edit_particles(particles):
        particles[0].mass = 5
        particles.reverse()

    def edit_any(document):
        document["words"][0], document["n"] = "x", [None]

    assert values.edit_table(edit_table) == {1: ["x"], 2: ["y", "z"]}
    assert [x.tolist() for x in values.edit_columns(edit_columns).values()] == [[7], [8, 9]]
    assert [p.mass for p in values.edit_particles(edit_particles)] == [2, 5]
    assert values.edit_arrays(lambda arrays: arrays[0].fill(7))[0].tolist() == [7, 7]
    assert values.edit_any(edit_any) == {"n": [None], "words": ["x"]}


def test_a_callables_change_that_go_cannot_take_is_an_error(values):
    with pytest.raises(ValueError, match="callback 'f'.*changed its length from 3 to 4"):
        values.edit_words(lambda words: words.append("d"))
    with pytest.raises(TypeError, match="callback 'f'.*want a str, got int"):
        values.edit_words(lambda words: operator.setitem(words, 0, 1))
    with pytest.raises(ValueError, match="Go's map is nil"):
        values.edit_nil(lambda counts: counts.update(a=1))


def run(statements, values):
    """Run statements in a function, where a world w is at hand."""
    scope = {"values": values}
    exec("def f(w):\n " + statements.replace("\n", "\n "), scope)
    world = values.new_world()
    scope["f"](world)
    return world


CHAINED = {
    "w.particles[0].mass = 5": "World.particles",
    "w.particles[0].at.x = 5": "World.particles",
    "w.particles[0] = values.Particle()": "World.particles",
    "w.by_name['a'].mass += 1": "World.by_name",
    "w.by_name['b'] = values.Particle()": "World.by_name",
    "w.by_name.update(b=values.Particle())": "World.by_name",
    "w.tags.append('b')": "World.tags",
    "del w.tags[0]": "World.tags",
    "w.table[0][0] = 'b'": "World.table",
    "w.metric.weight = 5": "World.metric",
    "values.tags().clear()": r"tags\(\)",
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("statement", CHAINED)
def test_chained_assignment_to_a_copy_warns_at_once(values, statement):
    with pytest.raises(RuntimeWarning, match=f"lost, because {CHAINED[statement]} gives a copy"):
        run(statement, values)


@pytest.mark.parametrize("statement", ["for p in w.particles: p.mass = 5", "w.particles[0].grow()"])
def test_a_changed_copy_that_is_dropped_unused_warns(values, statement):
    with pytest.warns(RuntimeWarning, match="World.particles gives a copy") as caught:
        run(statement, values)
    assert len(caught) == 1


@pytest.mark.parametrize("field", ["boxed", "picture", "spread"])
def test_a_field_that_has_to_be_a_copy_is_read_only(values, field):
    with pytest.raises(ValueError, match="read-only"):
        run(f"w.{field}.fill(255)", values)
    world = run(f"x = w.{field}.copy(); x.fill(255); w.{field} = x", values)
    assert getattr(world, field).min() == 255


def test_the_rows_of_a_field_are_gos_own(values):
    world = run("w.grid[0].fill(255)", values)
    assert world.grid[0].min() == 255


@pytest.mark.parametrize(
    "statements",
    [
        "ps = w.particles; ps[0].mass = 5; w.particles = ps",
        "p = w.particles[0]; p.at.x = 1; p.mass = 5; w.particles = [p]",
        "ps = w.particles; ps.insert(0, values.Particle(5)); w.particles = ps",
        "w.particles += [values.Particle(5)]; w.particles = w.particles[1:]",
        "w.pointers[0].mass = 5; w.particles = w.pointers",
        "p = w.particles[0]; w.pointers = [p]; p.mass = 5; del p; w.particles = w.pointers",
        "p = w.particles[0]; p.mass = 4; w.particles = [values.Particle(p.mass + 1)]",
    ],
)
def test_a_change_that_is_used_does_not_warn(values, statements):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        world = run(statements, values)
        gc.collect()
    assert (world.particles[0].mass, caught) == (5, [])


def test_a_fields_list_copies_and_pickles_as_a_list(values):
    tags = values.new_world().tags
    assert [(type(t), t) for t in (copy.deepcopy(tags), pickle.loads(pickle.dumps(tags)))] == [
        (list, ["a"])
    ] * 2


def gradient_after(change, cut=lambda x: x):
    w, x = torch.ones(4, dtype=torch.float64, requires_grad=True), torch.arange(4.0, dtype=torch.float64)
    y = (w * x).sum()
    change(cut(x))
    y.backward()
    return w.grad.tolist()


@pytest.mark.host_only
@pytest.mark.parametrize(
    "cut", [lambda x: x, lambda x: x[::2], lambda x: x[1]], ids=["whole", "copied", "0-d"]
)
def test_autograd_notices_a_write(values, cut):
    def fail_late(x):
        with pytest.raises(values.runtime.GoPanic):
            values.add_then_fail(x)

    for change in (
        lambda x: values.add(x, 1),
        fail_late,
        lambda x: values.add(values.runtime.from_dlpack(x), 1),
    ):
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            gradient_after(change, cut)


@pytest.mark.host_only
def test_autograd_goes_on_after_a_call_that_wrote_nothing(values):
    def refused(x):
        with pytest.raises(TypeError):
            values.add(x, "one")

    for change in (
        values.sum,
        refused,
        lambda x: values.assign(np.zeros(4), x),
        lambda x: values.add_if(x[::2], False),
    ):
        assert gradient_after(change) == [0, 1, 2, 3]


def test_advice_for_a_wrong_dtype_destroys_no_data(values):
    with pytest.raises(TypeError, match=r"raw bytes pass data.view\('uint8'\)") as caught:
        values.length(np.ones(2, np.float32))
    assert "astype" not in str(caught.value)
    assert values.length(np.ones(2, np.float32).view("uint8")) == 8
    with pytest.raises(TypeError, match=r"pass x.astype\('int32'\) if its values fit$"):
        values.first(np.ones(2))
    with pytest.raises(TypeError, match=r"pass x.astype\('int32'\)$"):
        values.first(np.ones(2, np.int16))


def test_many_results_each_find_their_argument(values):
    base = np.arange(400.0)
    arrays = {str(i): base[i : i + 3] if i % 2 else frozen(np.arange(3.0)) for i in range(300)}
    arrays["whole"] = frozen(base[:])
    echoed = values.echo(arrays)
    assert {name: (t.ctypes.data, t.flags.writeable) for name, t in echoed.items()} == {
        name: (x.ctypes.data, x.flags.writeable) for name, x in arrays.items()
    }
