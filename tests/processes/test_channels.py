"""Channels and sequences that go from one call to another, and Python's iterables in their place."""

import gc
import itertools
import threading
import weakref

import pytest
from process_tools import eventually, raised

SQUARES = [i * i for i in range(1000)]


def test_a_pipeline_of_channels_is_whole(pipeline):
    generate = pipeline.Probe().generate
    assert list(pipeline.square(generate(1000))) == SQUARES
    assert list(pipeline.square(pipeline.square(generate(1000)))) == [i * i for i in SQUARES]
    assert list(pipeline.square(pipeline.square(range(1000)))) == [i * i for i in SQUARES]
    assert pipeline.total(pipeline.square(iter(range(1000)))) == sum(SQUARES)


def test_dropping_the_end_of_a_pipeline_stops_its_start(pipeline):
    probe = pipeline.Probe()
    squares = pipeline.square(pipeline.square(probe.generate(-1)))
    assert (list(itertools.islice(squares, 3)), probe.counts()[2]) == ([0, 1, 16], 0)
    del squares
    assert eventually(lambda: probe.counts()[2] == 1)


def test_a_channel_goes_on_for_whoever_still_has_it(pipeline):
    probe = pipeline.Probe()
    numbers = probe.generate(1000)
    assert list(pipeline.first_n(numbers, 2)) == [0, 1]
    assert pipeline.take_n(numbers, 2, 0).tolist() == [2, 3]
    assert type(raised(pipeline.first_n, numbers, "two")) is TypeError
    assert next(numbers) == 4
    numbers.close()
    assert eventually(lambda: probe.counts()[2] == 1)
    assert pipeline.total(numbers) == 0


def test_a_failure_at_the_start_of_a_pipeline_comes_out_of_its_end(pipeline):
    error = KeyError("five")

    def fail_at_five(i):
        if i == 5:
            raise error
        return i

    for consume in (pipeline.total, lambda numbers: list(pipeline.square(pipeline.square(numbers)))):
        assert raised(consume, pipeline.Probe().generate_with(10, fail_at_five)) is error
        assert raised(consume, pipeline.square(map(fail_at_five, range(10)))) is error


def test_one_result_does_not_cancel_another(pipeline):
    probe = pipeline.Probe()
    assert list(probe.fetch(1000)[0]) == list(range(1000))
    numbers, errors = probe.fetch(1000)
    assert (list(errors), list(numbers)) == ([], list(range(1000)))
    numbers, errors = probe.fetch(-1)
    del numbers, errors
    assert eventually(lambda: probe.counts()[2] == 3)


def test_an_object_keeps_the_context_that_it_came_with(pipeline):
    session, greetings = pipeline.open()
    assert (list(greetings), session.alive()) == (["hello"], True)
    del greetings
    assert session.alive()
    context = session.context()
    del session

    def is_cancelled():
        try:
            context.err()
        except pipeline.runtime.GoError:
            return True

    assert eventually(is_cancelled)


@pytest.mark.parametrize("make", [itertools.count, lambda: iter(range(9)), lambda: (i for i in range(9))])
def test_no_item_is_read_that_go_does_not_receive(pipeline, make):
    items = make()
    assert [pipeline.take_n(items, 2, pause).tolist() for pause in (0, 20)] == [[0, 1], [2, 3]]
    assert next(items) == 4
    assert (list(pipeline.first_n(items, 2)), next(items)) == ([5, 6], 7)


def test_a_channel_that_go_keeps_is_read_on_demand_and_then_let_go(pipeline):
    words = (word for word in "abc")
    inbox, alive = pipeline.new_inbox(words), weakref.ref(words)
    assert (inbox.receive(), next(words), inbox.receive()) == ("a", "b", "c")
    del inbox, words
    assert eventually(lambda: pipeline.collect() or alive() is None)


@pytest.mark.parametrize("fails", [False, True])
def test_a_step_that_comes_too_late_goes_to_the_next_call(pipeline, fails):
    asked, given_up = threading.Event(), threading.Event()

    def slow():
        asked.set()
        given_up.wait(60)
        if fails:
            raise KeyError("late")
        yield from range(4)

    items = slow()
    assert pipeline.take_unless(items, lambda: asked.wait(60) and None) == (0, False)
    given_up.set()
    if fails:
        assert raised(pipeline.total, items).args == ("late",)
    else:
        assert pipeline.take_n(items, 3, 0).tolist() == [0, 1, 2]


def test_a_receive_that_never_waits_gets_every_item_too(pipeline):
    items = (i for i in range(9))
    assert [pipeline.poll_n(items, 2).tolist() for _ in range(3)] == [[0, 1], [2, 3], [4, 5]]
    assert list(itertools.islice(pipeline.cycle(items), 1)) == [6]


def test_an_item_that_nobody_can_ask_for_is_let_go(pipeline):
    items = (i for i in range(9))
    alive = weakref.ref(items)
    pipeline.poll_n(items, 2)
    del items
    assert eventually(lambda: (pipeline.collect(), gc.collect()) and alive() is None)


class Progress:
    """Wraps an iterator, and is none itself."""

    def __init__(self, items):
        self.items = items

    def __iter__(self):
        yield from self.items


@pytest.mark.parametrize("once", [iter, lambda x: (i for i in x), lambda x: Progress(iter(x))])
def test_ranging_twice_over_what_is_read_once_raises(pipeline, once):
    for consume in (pipeline.mean, lambda items: list(pipeline.cycle(items))):
        with pytest.raises(ValueError, match=r"'seq': Go ranges over it more than once.* list\(seq\)"):
            consume(once([1, 2, 3]))
    assert pipeline.mean(once([])) == 0


def test_what_can_start_over_does(pipeline):
    assert [pipeline.mean(items) for items in ([1, 2, 3], {1: 0, 3: 0}, Progress([1, 3]))] == [2, 2, 2]


def test_gos_own_sequence_goes_back_as_itself(pipeline):
    assert (pipeline.is_three(pipeline.three()), pipeline.is_three([1, 2, 3])) == (True, False)
    for sequence in (pipeline.three(), pipeline.up_to(5), pipeline.Probe().count(5)):
        assert (pipeline.mean(sequence), pipeline.mean(sequence), 2 in sequence) == (2, 2, True)
    assert list(pipeline.cycle(pipeline.up_to(2))) == [0, 1, 0, 1]
    assert pipeline.firsts(pipeline.refilled(3)).tolist() == [0, 1, 2]


def test_a_sequence_that_go_keeps_outlasts_the_callers_iterator(pipeline):
    numbers = pipeline.up_to(2)
    twice = pipeline.cycle(numbers)
    assert (list(numbers), list(twice)) == ([0, 1], [0, 1, 0, 1])


def test_a_sequence_that_python_has_begun_goes_on_from_there(pipeline):
    sequence = pipeline.three()
    next(sequence)
    twice = pipeline.cycle(sequence)
    assert [next(twice), next(twice), type(raised(next, twice))] == [2, 3, ValueError]


def test_a_callables_stop_iteration_is_not_the_end(pipeline):
    def fetch(_, answers=iter([7, 8])):  # noqa: B008
        return next(answers)

    error = raised(list, pipeline.mapped(5, fetch))
    assert (type(error), type(error.__cause__)) == (RuntimeError, StopIteration)


@pytest.mark.system
@pytest.mark.parametrize("numbers", ["probe.count(-1)", "probe.generate(-1)"])
def test_ctrl_c_ends_a_loop_in_c(script, numbers):
    done = script(
        f"""
        import itertools, pipeline

        signal.signal(signal.SIGINT, signal.default_int_handler)
        probe, seen = pipeline.Probe(), itertools.count()
        numbers = map(max, {numbers}, seen)
        signal_when(lambda: next(seen) > 100)
        print(type(raised(sum, numbers)).__name__)
        """,
        timeout=60,
    )
    assert done.stdout == "KeyboardInterrupt\n"


@pytest.mark.parametrize(("receives_again", "printed"), [(False, "['late']\n"), (True, "True\n[]\n")])
def test_an_exception_behind_a_kept_channel_is_heard_once(script, receives_again, printed):
    done = script(f"""
        import pipeline

        asked, given_up, reports = threading.Event(), threading.Event(), []
        threading.excepthook = lambda report: reports.append(report.exc_value.args[0])

        def letters():
            asked.set()
            given_up.wait(30)
            raise KeyError("late")
            yield

        inbox = pipeline.new_inbox(letters())
        assert inbox.receive_until(lambda: asked.wait(30) and None) == ""
        given_up.set()
        time.sleep(0.5)
        if {receives_again}:
            print(type(raised(inbox.receive)) is KeyError)
        del inbox
        eventually(lambda: pipeline.collect() or reports, 2)
        print(reports)
    """)
    assert done.stdout == printed
