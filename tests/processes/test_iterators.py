"""A Go sequence is a Python iterator whose goroutine stops when it is dropped."""

import collections.abc
import gc
import itertools
import threading
import weakref

import numpy as np
import pytest
from process_tools import eventually, in_threads, raised


def test_an_iterator_runs_one_step_for_each_next(pipeline):
    probe = pipeline.Probe()
    sequence = probe.count(2)
    assert isinstance(sequence, collections.abc.Iterator)
    assert iter(sequence) is sequence
    assert probe.counts() == (0, 0, 0)
    assert (next(sequence), probe.counts()) == (0, (1, 1, 0))
    assert (next(sequence), probe.counts()) == (1, (1, 2, 0))
    assert (list(sequence), probe.counts()) == ([], (1, 2, 1))
    assert (list(sequence), probe.counts()) == ([], (1, 2, 1))


def test_dropping_stops_the_goroutine(pipeline):
    probe = pipeline.Probe()
    assert list(itertools.islice(probe.count(-1), 3)) == [0, 1, 2]
    assert eventually(lambda: probe.counts() == (1, 3, 1))


def test_close_stops_the_goroutine_and_ends_the_iteration(pipeline):
    probe = pipeline.Probe()
    started, fresh = probe.count(-1), probe.count(-1)
    next(started)
    for sequence in started, fresh, started:
        sequence.close()
        assert list(sequence) == []
    assert eventually(lambda: probe.counts() == (1, 1, 1))


def test_dropping_cancels_the_context_even_before_the_first_step(pipeline):
    probe = pipeline.Probe()
    assert [t.tolist() for t in itertools.islice(probe.prefetch(), 2)] == [[0, 1], [1000, 1001]]
    probe.prefetch()
    assert eventually(lambda: probe.counts() == (0, 0, 2))


def test_no_goroutine_outlives_its_iterator(script):
    done = script("""
        import pipeline

        before = pipeline.goroutines()
        sequences = [pipeline.Probe().count(-1) for _ in range(500)]
        assert [next(s) for s in sequences] == [0] * 500
        assert pipeline.goroutines() >= before + 500
        del sequences
        print(eventually(lambda: pipeline.goroutines() <= before))
    """)
    assert done.stdout == "True\n"


def test_close_from_another_thread_ends_a_blocked_next(script):
    done = script("""
        import pipeline

        probe = pipeline.Probe()
        sequence = probe.stall()
        threading.Thread(target=lambda: eventually(lambda: probe.counts()[0]) and sequence.close()).start()
        print(list(sequence), probe.counts())
    """)
    assert done.stdout == "[0] (1, 0, 1)\n"


@pytest.mark.parametrize("name", ["refilled", "refilled_view", "amended", "recycled"])
def test_values_stay_right_when_go_reuses_their_memory(pipeline, name):
    values = list(getattr(pipeline, name)(3))
    assert [t.tolist() for t in values] == [[0, 0], [1, 1], [2, 2]]


def test_values_inside_a_new_map_stay_right_too(pipeline):
    assert [row["x"].tolist() for row in list(pipeline.columns(3))] == [[0, 0], [1, 1], [2, 2]]


def test_only_reused_buffers_are_copied(pipeline):
    before = pipeline.runtime.stats().copies
    with pipeline.runtime.no_copies():
        assert [t.tolist()[0] for t in pipeline.batches(3, 8)] == [0, 1, 2]
        with pytest.raises(BufferError, match=r"refilled\(\).*may reuse"):
            next(pipeline.refilled(1))
    assert len(list(pipeline.refilled(3))) == pipeline.runtime.stats().copies - before == 3


def test_an_iterator_outlives_its_argument(pipeline):
    x = np.arange(6, dtype=np.float32)
    chunks = pipeline.chunks(x, 2)
    x[:] = -1  # as the allocator might, once x is gone
    del x
    assert [t.tolist() for t in chunks] == [[0, 1], [2, 3], [4, 5]]


def test_pairs_are_tuples(pipeline):
    assert [(x.tolist(), y) for x, y in pipeline.labelled(2)] == [([0, 1], 0), ([1000, 1001], 1)]


def test_a_yielded_error_is_raised_and_the_sequence_goes_on(pipeline):
    shards = pipeline.shards()
    assert next(shards) == 0
    with pytest.raises(pipeline.ErrCorrupt, match="^shard 1: corrupt sample$"):
        next(shards)
    assert list(shards) == [2]


def test_a_panic_is_raised_and_ends_the_sequence(script):
    done = script("""
        import pipeline

        peeks = pipeline.peeks(None)
        first, panic = next(peeks), raised(next, peeks)
        print(first, type(panic).__name__, str(panic).partition(":")[0], list(peeks))
    """)
    assert done.stdout == "0 GoPanic peeks() []\n"


def test_yielded_handles_are_given_away_and_released_once(pipeline):
    mapper = pipeline.Mapper()
    pages = list(itertools.islice(mapper.pages(10), 3))
    assert ([t.tolist()[0] for t in pages], mapper.released()) == ([0, 1, 2], 0)
    del pages
    assert mapper.released() == 3


def test_a_handle_yielded_after_ctrl_c_is_released(script):
    done = script("""
        import pipeline

        signal.signal(signal.SIGINT, signal.default_int_handler)
        probe, mapper = pipeline.Probe(), pipeline.Mapper()
        pages = probe.late_page(mapper)
        signal_when(lambda: probe.counts()[0])
        print(type(raised(next, pages)).__name__, list(pages), eventually(mapper.released, seconds=10))
    """)
    assert done.stdout == "KeyboardInterrupt [] True\n"


def test_an_exception_between_two_steps_is_raised_and_no_zero_is_yielded_for_it(pipeline):
    probe, error, first_taken = pipeline.Probe(), KeyError("one"), threading.Event()

    def transform(i):
        if i == 1:
            first_taken.wait(60)
            raise error
        return 10 + i

    sequence = probe.mapped_ahead(3, transform)
    assert next(sequence) == 10
    first_taken.set()
    assert eventually(lambda: probe.counts()[2])
    assert raised(next, sequence) is error
    assert list(sequence) == []


def test_a_callable_behind_an_iterator_raises_through_next(pipeline):
    error = KeyError("two")

    def square(i):
        if i == 2:
            raise error
        return i * i

    sequence = pipeline.mapped(4, square)
    assert [next(sequence), next(sequence)] == [0, 1]
    with pytest.raises(KeyError) as caught:
        next(sequence)
    assert caught.value is error
    assert list(sequence) == []


def test_an_iterator_keeps_its_callable_and_then_lets_go(pipeline):
    def double(i):
        return 2 * i

    sequence, alive = pipeline.mapped(9, double), weakref.ref(double)
    del double
    gc.collect()
    pipeline.collect()
    assert [next(sequence), next(sequence)] == [0, 2]
    del sequence
    assert eventually(lambda: alive() is None)


def test_next_from_inside_the_sequence_raises_as_it_does_for_a_generator(script):
    done = script(
        """
        import pipeline

        sequence = pipeline.mapped(3, lambda i: next(sequence))
        print(type(raised(next, sequence)).__name__)
        """,
        timeout=30,
    )
    assert done.stdout == "ValueError\n"


def test_threads_that_share_an_iterator_get_each_value_once(pipeline):
    sequence = pipeline.refilled(2000)
    shares = in_threads(lambda i: [t.tolist() for t in sequence])
    assert sorted(itertools.chain(*shares)) == [[i, i] for i in range(2000)]


def test_an_idle_iterator_runs_nothing(script):
    done = script("""
        import itertools, pipeline

        sequence = pipeline.Probe().count(-1)
        print(sum(itertools.islice(sequence, 2000)), eventually(lambda: pipeline.busy() == 1), next(sequence))
    """)
    assert done.stdout == "1999000 True 2000\n"
