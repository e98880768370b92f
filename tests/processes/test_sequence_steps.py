"""Nobody can tell whether a sequence runs ahead, or on which thread it runs."""

import asyncio
import itertools

import pytest
from process_tools import raised

WAITS = "sleep", "channel", "select", "mutex", "pipe"


@pytest.mark.parametrize("n", [0, 1, 15, 16, 17, 80, 81, 5000])
def test_batches_hold_each_item_once(pipeline, n):
    sequence = pipeline.naturals(n)
    assert sequence._runs_ahead
    assert (list(sequence), list(sequence)) == (list(range(n)), [])


def test_a_sequence_that_runs_ahead_has_its_own_arguments(pipeline):
    words = ["a", "", "é"] * 10
    sequence = pipeline.numbered(words)
    wanted = list(enumerate(words))
    first = next(sequence)
    words[1] = "changed"
    assert (sequence._runs_ahead, [first, *sequence]) == (True, wanted)


@pytest.mark.parametrize("n", [3, 16, 40])
def test_the_items_before_a_panic_come_before_it(pipeline, n):
    sequence = pipeline.quotients(n)
    assert list(itertools.islice(sequence, n)) == [n // i for i in range(n, 0, -1)]
    assert "divide by zero" in str(raised(next, sequence))
    assert (sequence._runs_ahead, list(sequence)) == (True, [])


def test_close_drops_the_rest_of_a_batch(pipeline):
    sequence = pipeline.naturals(-1)
    assert next(sequence) == 0
    sequence.close()
    assert list(sequence) == []


def test_go_gets_the_rest_of_a_batch(pipeline):
    sequence = pipeline.naturals(100)
    assert [next(sequence), next(sequence), pipeline.sum_of(sequence)] == [0, 1, sum(range(2, 100))]


def test_async_readers_share_the_batch_and_let_other_tasks_run(pipeline):
    sequence, seen = pipeline.naturals(-1), []

    async def read_for_ever():
        async for item in sequence:
            seen.append(item)

    seen.append(next(sequence))
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(read_for_ever(), 0.05))
    seen.append(next(sequence))
    assert seen == list(range(len(seen)))


def test_each_step_sees_the_writes_before_it(pipeline):
    counter = pipeline.new_counter(0)
    sequence = counter.watch()
    assert [(counter.add(2), next(sequence)) for _ in range(3)] == [(2, 2), (4, 4), (6, 6)]


@pytest.mark.system
def test_threads_that_share_a_sequence_get_its_items_in_order(either_script):
    done = either_script("""
        import itertools, pipeline

        sys.setswitchinterval(1e-5)
        for sequence in pipeline.naturals(50_000), pipeline.Probe().count(50_000):
            shares = in_threads(lambda i: [x for x in sequence], 4)
            print(all(share == sorted(share) for share in shares))
            print(sorted(itertools.chain(*shares)) == list(range(50_000)))
    """)
    assert done.stdout == "True\n" * 4


@pytest.mark.system
@pytest.mark.parametrize("call", ["search()", *(f"stuck({how!r})" for how in WAITS)])
def test_ctrl_c_ends_a_step_that_began_on_the_callers_thread(script, call):
    done = script(f"""
        import pipeline

        sequence = pipeline.{call}
        print(next(sequence))
        threading.Timer(0.2, signal_when, [lambda: True]).start()
        print(type(raised(next, sequence)).__name__, flush=True)
        os._exit(0)
    """)
    assert done.stdout == "0\nKeyboardInterrupt\n"


@pytest.mark.system
def test_a_thread_that_has_made_many_calls_can_still_be_preempted(script):
    done = script("""
        import pipeline

        deadline = time.monotonic() + 2  # in which Go tries some hundred times, often too late
        while time.monotonic() < deadline:
            for _ in range(1000):
                pipeline.nothing()
        sequence = pipeline.search()
        next(sequence)
        threading.Timer(0.2, signal_when, [lambda: True]).start()
        print(type(raised(next, sequence)).__name__, flush=True)
        os._exit(0)
    """)
    assert done.stdout == "KeyboardInterrupt\n"


@pytest.mark.system
def test_a_sequence_may_pull_lock_its_thread_and_yield_from_goroutines(script):
    done = script("""
        import itertools, pipeline

        before = pipeline.goroutines()
        for how in "pull", "locked", "goroutines":
            sequence = pipeline.roundabout(how, 200)
            halves = [in_threads(lambda _: list(itertools.islice(sequence, 100)), 1)[0], list(sequence)]
            stopped = [list(itertools.islice(pipeline.roundabout(how, -1), n)) for n in (1, 2, 3)]
            print(sum(halves, []) == list(range(200)), stopped)
        print(eventually(lambda: pipeline.goroutines() <= before))
    """)
    assert done.stdout == "True [[0], [0, 1], [0, 1, 2]]\n" * 3 + "True\n"


def test_steps_survive_preemption_and_collections(script):
    done = script("""
        import itertools, pipeline

        churn, before = pipeline.start_churn(), pipeline.goroutines()

        def work(thread):
            for n in range(300):
                assert list(itertools.islice(pipeline.Probe().count(-1), n)) == list(range(n))
                assert sum(itertools.islice(pipeline.naturals(-1), n)) == sum(range(n))

        in_threads(work, 3)
        churn.stop()
        print(eventually(lambda: pipeline.goroutines() <= before))
    """)
    assert done.stdout == "True\n"
