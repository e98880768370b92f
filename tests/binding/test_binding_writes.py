"""A write reaches its target, or else there is an error."""

import asyncio
import itertools
import operator
import types
import weakref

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
    "w.particles[0].mass = 5": "w.particles[0].mass == 5",
    "w.particles[0].at.x = 5": "w.particles[0].at.x == 5",
    "w.particles[0] = values.Particle(5)": "w.particles[0].mass == 5",
    "for p in w.particles: p.mass = 5": "w.particles[0].mass == 5",
    "w.particles[0].grow()": "w.particles[0].mass == 2",
    "values.nudge(w.particles[0])": "w.particles[0].mass == 2",
    "values.grow_and_reverse(w.particles)": "w.particles[0].mass == 2",
    "w.by_name['a'].mass += 1": "w.by_name['a'].mass == 2",
    "w.by_name['a'].at.x = 5": "w.by_name['a'].at.x == 5",
    "values.nudge(w.by_name['a'])": "w.by_name['a'].mass == 2",
    "values.grow_and_reverse([w.by_name['a']])": "w.by_name['a'].mass == 2",
    "for p in w.by_name.values(): p.grow()": "w.by_name['a'].mass == 2",
    "w.by_name.update(b=values.Particle())": "list(w.by_name) == ['a', 'b']",
    "w.tags.append('b')": "w.tags == ['a', 'b']",
    "del w.tags[0]": "w.tags == []",
    "w.table[0][0] = 'b'": "w.table == [['b']]",
    "w.table[0].append('b')": "w.table == [['a', 'b']]",
    "w.grid.append([3])": "w.grid[2].tolist() == [3]",
    "w.metric.weight = 5": "w.metric.distance(0, 1) == 5",
    "values.tags()[0] = 'b'": "values.tags() == ['b']",
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("statement", CHAINED)
def test_a_chained_write_reaches_go(values, statement):
    run(f"{statement}\nassert {CHAINED[statement]}", values)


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
def test_what_was_read_can_be_assigned(values, statements):
    assert run(statements, values).particles[0].mass == 5


def test_what_go_writes_to_an_any_comes_back(values):
    inner, numbered, tags = [1, [2], 3], {1: "one"}, {"a"}
    document = {
        "old": 0,
        "list": inner,
        "in a tuple": ({"deep": numbered},),
        "numbered": numbered,
        "tags": tags,
    }
    values.stamp(document)
    assert list(document) == ["list", "in a tuple", "numbered", "tags", "stamp"]
    assert (inner, numbered, tags) == ([3, [2], 1], {1: "one", 2: "two"}, {"a", "stamp"})
    assert document["list"] is inner
    for frozen_one in ((1, 2), frozenset("a"), types.MappingProxyType({"a": 1})):
        with pytest.raises(ValueError, match="read-only"):
            values.stamp(frozen_one)


DESTINATIONS = {
    "array": ("count", lambda: np.zeros(2)),
    "with gaps": ("count", lambda: np.zeros(4)[::2]),
    "list": ("count", lambda: [0.0, 0.0]),
    "view": ("count_view", lambda: np.zeros(4)[::-2]),
    "vector": ("count_vector", lambda: np.zeros(2)),
    "dict": ("count_keys", dict),
}


@pytest.mark.parametrize("kind", DESTINATIONS)
@pytest.mark.parametrize("is_async", [False, True])
def test_a_sequence_and_its_caller_see_each_others_writes_to_dst(values, kind, is_async):
    name, make = DESTINATIONS[kind]
    dst, seen = make(), []

    def look():
        seen.append(dst[0])
        dst[0] += 10

    async def loop():
        async for _ in getattr(values, name)(dst, 3):
            look()

    if is_async:
        asyncio.run(loop())
    else:
        for _ in getattr(values, name)(dst, 3):
            look()
    assert seen == [1, 12, 23]


@pytest.mark.parametrize("kind", ["array", "with gaps", "list"])
@pytest.mark.parametrize("end", [list, lambda steps: steps.close(), id], ids=["ends", "closed", "dropped"])
def test_dst_gets_what_a_sequence_defers(values, kind, end):
    dst = DESTINATIONS[kind][1]()
    steps = values.count_and_sign(dst, 1)
    next(steps)
    dst[0] += 10
    end(steps)
    del steps
    assert dst[0] == 111


def test_an_exception_in_the_loop_comes_through_the_end_of_its_sequence(values):
    dst = [0.0]
    with pytest.raises(ZeroDivisionError):
        for i in values.count_and_sign(dst, 3):
            dst[0] /= i
    assert dst == [101]


@pytest.mark.host_only
def test_a_sequence_with_a_dst_may_be_left_to_a_fork_and_to_the_exit(site, values):
    done = site.run_python(
        """
        import os, values

        dst = [0.0]
        steps = values.count_and_sign(dst, 3)
        next(steps)
        if os.fork() == 0:
            del steps
            os._exit(dst != [1])
        assert os.wait()[1] == 0
        """
    )
    assert "Exception ignored" not in done.stderr


def test_a_sequence_borrows_a_packed_dst_until_it_ends(values):
    dst = np.zeros(2)
    alive = weakref.ref(dst)
    with copies(values, 0):
        steps = values.count(dst, 3)
        del dst
        assert (next(steps), alive()[0]) == (0, 1)
    steps.close()
    assert alive() is None


def test_a_refused_write_ends_the_sequence(values):
    for steps in values.count(frozen(np.zeros(2)), 5), values.lowered(b"Aaaaa"):
        with pytest.raises(ValueError, match="read-only"):
            next(steps)
        assert list(steps) == []
        steps.close()  # which must not report it again


def test_a_dst_that_cannot_follow_is_an_error(values):
    with pytest.raises(ValueError, match="'dst'.*read-only"):
        next(values.count(frozen(np.zeros(2)), 3))
    with pytest.raises(ValueError, match="'text'.*read-only"):
        list(values.lowered(b"aaaaA"))
    assert list(values.lowered(b"aaaaa")) == [97] * 5
    dst = [0.0]
    steps = values.count(dst, 3)
    dst.append(0.0)
    with pytest.raises(ValueError, match="length has changed from 1 to 2"):
        next(steps)
    steps = values.lowered(b"aaA")
    assert list(itertools.islice(steps, 3)) == [97] * 3
    with pytest.raises(ValueError, match="'text'.*read-only"):
        steps.close()


def test_a_job_that_go_yields_and_keeps_is_its_own(values):
    queue = values.Queue()
    jobs = list(queue.run(2))
    jobs[0].priority = 5
    assert ([job.priority for job in queue.jobs], [job.done for job in jobs]) == ([5, 0], [True, True])


def test_a_write_to_a_job_that_go_refills_reaches_it_before_it_goes_on(values):
    queue, copied = values.Queue(), []
    for i, job in enumerate(queue.reuse(5), 1):
        job.priority = job.weights[0] = i
        copied.append(job)
        if i == 3:
            break
    for jobs in (queue.jobs, copied):
        assert [(job.priority, job.weights[0]) for job in jobs] == [(1, 1), (2, 2), (3, 3)]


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
@pytest.mark.parametrize("stride", [1, 2], ids=["borrowed", "copied"])
@pytest.mark.parametrize("go_on", [next, lambda steps: steps.close()], ids=["next", "close"])
def test_autograd_notices_each_step_of_a_sequence(values, stride, go_on):
    w, dst = torch.ones(2, requires_grad=True), torch.zeros(2 * stride, dtype=torch.float64)[::stride]
    steps = values.count_and_sign(dst, 3)
    next(steps)
    (w * dst).sum().backward()
    assert w.grad.tolist() == [1, 0]
    loss = (w * dst).sum()
    go_on(steps)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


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
