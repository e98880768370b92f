"""What has a faster way takes it, and has the value that it has by the general one."""

import random
import re

import numpy as np
import pytest

from support import run_python

EXTREMES = {
    "on": [True, False],
    **{f"int{bits}": [-(2 ** (bits - 1)), 2 ** (bits - 1) - 1] for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": [2**bits - 1, 1] for bits in (8, 16, 32, 64)},
    "float32": [-0.15625, float("inf")],
    "float64": [0.1, 5e-324],
    "half": [65504.0, -(2.0**-24)],
    "brain": [2.0**127, -1.5],
}


@pytest.mark.parametrize("which", [0, 1])
def test_each_kind_of_number_is_read_from_its_field(keeping, which):
    wanted = {name: values[which] for name, values in EXTREMES.items()}
    gauges = keeping.Gauges(**wanted)
    assert repr({name: getattr(gauges, name) for name in wanted}) == repr(wanted)


def test_a_field_is_not_read_from_an_object_of_another_class(keeping):
    for other in keeping.Point(1, 2), keeping.Gauges.__new__(keeping.Gauges), 7:
        with pytest.raises(TypeError, match="argument 'self'"):
            keeping.Gauges.float64.fget(other)


def test_a_field_follows_an_object_that_is_initialised_again(keeping):
    point = keeping.Point(1, 2)
    point.__init__(y=3)
    assert (point.x, point.y) == (0, 3)


def test_every_new_object_starts_as_zero_and_apart_from_the_others(keeping):
    points = []
    for i in range(200):
        point = keeping.Point()
        assert (point.x, point.y) == (0, 0)
        point.x = point.y = i
        points += [point] * (i % 2)
    assert [str(point) for point in points] == [f"({i}, {i})" for i in range(1, 200, 2)]


def test_objects_keep_their_values_while_others_come_and_go(keeping):
    rng, alive = random.Random(0), {}
    for turn in range(30):
        alive |= {(turn, i): keeping.shifted(keeping.Point(turn, i)) for i in range(rng.randrange(1500))}
        for key in rng.sample(sorted(alive), len(alive) // 2):
            del alive[key]
    step = keeping.shifted(keeping.Point())
    assert all(str(p) == f"({x + step.x}, {y + step.y})" for (x, y), p in alive.items())


def test_go_collects_more_objects_than_wait_to_be_released(keeping):
    models = [keeping.tracked(False) for _ in range(5000)]
    del models[1:]
    assert keeping.alive() == 1
    del models
    assert keeping.alive() == 0


def test_a_list_of_structs_is_copied(keeping):
    class Marked(keeping.Point):
        pass

    points = [keeping.Point(i, -i) for i in range(1000)]
    for given in points, points[:1], [], [Marked(1, 2)] * 2, [*points, Marked(1, 2)]:
        same = keeping.same_points(given)
        assert list(map(str, same)) == list(map(str, given))
    same[0].x = 7
    assert points[0].x == 0


def test_each_object_in_a_list_is_checked(keeping):
    blank, point, gauges = keeping.Point.__new__(keeping.Point), keeping.Point(), keeping.Gauges()
    for wrong, message in (
        (blank, "__init__ has not run"),
        (gauges, "want Point, got keeping.Gauges"),
        (1.5, "got float"),
    ):
        for points in [wrong], [point, wrong], [wrong, point]:
            with pytest.raises(TypeError, match=message):
                keeping.same_points(points)


@pytest.mark.parametrize(
    "numbers",
    [[0.5, -2.0], [1, -2], [0.5, 2], [1, 2.5], [1, True], [1, 2**63], [2**70, 1], [0.5, np.float32(2)], [3]],
    ids=repr,
)
def test_a_list_of_numbers_gives_what_a_tuple_does(kinds, numbers):
    for function in kinds.read, kinds.whole, kinds.ints, kinds.bytes:
        try:
            wanted = memoryview(function(tuple(numbers))).tolist()
        except (TypeError, OverflowError, ValueError) as refusal:
            with pytest.raises(type(refusal), match=f"^{re.escape(str(refusal))}$"):
                function(numbers)
        else:
            assert memoryview(function(numbers)).tolist() == wanted


def test_a_list_of_numbers_outlives_the_call(kinds, keeping):
    lists = [[float(i)] * 300 for i in range(20)]
    results, models = [kinds.tail(x) for x in lists], [keeping.new_model(x) for x in lists]
    assert [result.tolist() for result in results] == [x[1:] for x in lists]
    assert [model.weights.tolist() for model in models] == lists


def test_strings_that_go_keeps_stay_whole(keeping):
    rng = random.Random(0)
    lists = [["".join(rng.choices("aé𝄞\udcff", k=rng.randrange(40))) for _ in range(30)] for _ in range(30)]
    models = [keeping.Model(tags=words) for words in lists]
    assert [model.tags for model in models] == lists


def allocated(keeping, function, make_argument):
    """Return the objects and bytes that Go allocates for a call: the least of five, as timers add some."""

    def once():
        argument = make_argument()
        before = keeping.allocated()
        function(argument)
        return np.subtract(keeping.allocated(), before)

    return np.min([once() for _ in range(5)], axis=0)


def test_go_reads_a_list_of_floats_where_c_packed_it(keeping):
    _, for_list = allocated(keeping, keeping.first_number, lambda: [0.5] * 1000)
    _, for_tuple = allocated(keeping, keeping.first_number, lambda: (0.5,) * 1000)
    assert for_list < 1000 and for_tuple >= 8000


def test_a_list_of_structs_crosses_with_no_state_for_each(keeping):
    def points():
        return [keeping.Point(0, 0) for _ in range(1000)]

    for_list, _ = allocated(keeping, keeping.sum_of_x, lambda: keeping.same_points(points()))
    for_tuple, _ = allocated(keeping, keeping.sum_of_x, lambda: tuple(keeping.same_points(points())))
    assert for_list < 100 and for_tuple >= 1000


def test_short_strings_share_blocks(keeping):
    def keep(words):
        keeping.Model(tags=words)

    for_short, _ = allocated(keeping, keep, lambda: ["a" * 16] * 1000)
    for_long, _ = allocated(keeping, keep, lambda: ["a" * 40] * 1000)
    assert for_short < 200 and for_long >= 1000


def test_zero_structs_are_made_several_at_a_time(keeping):
    points, counts = [], []
    for _ in range(100):
        points.append(keeping.Point())
        counts.append(keeping.allocated()[0])
    assert np.count_nonzero(np.diff(counts)) < 20


@pytest.mark.linux
def test_reading_a_number_and_dropping_an_object_stay_out_of_go(keeping):
    done = run_python("""
        import threading, keeping

        def enters_go(function):
            before, ran, end = keeping.goroutines(), threading.Event(), threading.Event()
            threading.Thread(target=lambda: (function(), ran.set(), end.wait()), daemon=True).start()
            ran.wait()
            return keeping.goroutines() > before

        def dropping_enters_go():
            points = [keeping.Point(), keeping.Point()]
            points.pop()  # for a moment after this, C only lists the handles that are dropped
            return enters_go(points.pop)

        point, model = keeping.Point(1, 2), keeping.Model("name")
        point.x, model.name  # the first use of each asks Go for its signature
        print(enters_go(lambda: model.name), enters_go(lambda: point.x))
        print(all(dropping_enters_go() for _ in range(20)))
    """)
    assert done.stdout == "True False\nFalse\n"


@pytest.mark.parametrize(
    "words",
    [
        ["", "a", "", "bc", "d" * 32, ""],
        ["a", "b", "é", "c", "日本"],
        ["a", "b", "\udcc3", "\udca9", "c"],  # which would be one character together
        ["a", "\udcff", "b", "\0", "c"],
        ["a", "b" * 33, "c", "d" * 300, "e"],
        [f"word{i}" for i in range(1000)],
        [""] * 5,
    ],
)
def test_a_list_of_strings_comes_back_as_it_went(build_module, words):
    assert build_module("./tests/fixtures/pipeline").echo_words(words) == words
