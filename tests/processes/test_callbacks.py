"""A Python callable is a Go func, on any goroutine."""

import gc
import sys
import threading
import time
import traceback
import weakref

import numpy as np
import pytest
from process_tools import eventually, raised

pytestmark = pytest.mark.system


class Refused(Exception):
    pass


def raiser(error):
    def refuse(*args):
        raise error

    return refuse


def test_a_callable_takes_and_returns_tensors(pipeline):
    x = np.arange(3, dtype=np.float32)
    assert pipeline.apply(x, lambda t: t + 1).tolist() == [1, 2, 3]
    assert pipeline.apply(x, lambda t: t[::-1]).tolist() == [2, 1, 0]
    assert pipeline.apply(x, lambda t: [4, 5]).tolist() == [4, 5]
    assert pipeline.apply_view(x, lambda t: t * 2) == 6
    assert pipeline.both(lambda: (x, 10)) == 13


def test_a_handle_reaches_a_callable_in_place_and_only_the_result_is_copied(pipeline):
    x, seen = np.arange(3.0), []
    gc.collect()
    alive, before = weakref.ref(x), pipeline.runtime.stats()
    result = pipeline.apply_tensor(x, lambda t: seen.append(t.ctypes.data) or t[1:])
    assert (seen, result.tolist()) == ([x.ctypes.data], [1, 2])
    del x, result
    assert alive() is None
    assert pipeline.runtime.stats() == before._replace(copies=before.copies + 1)


def test_goroutines_call_python_at_once(pipeline):
    together, threads = threading.Barrier(8), set()

    def square(i):
        threads.add(threading.get_ident())
        together.wait(60)
        return i * i

    assert pipeline.parallel(8, square).tolist() == [i * i for i in range(8)]
    assert len(threads) == 8


def test_goroutines_exchange_tensors_with_python(pipeline):
    sums = pipeline.parallel_sums(50, lambda t: 2 * t)
    assert sums.tolist() == [4000 * i + 2 for i in range(50)]


def test_a_callable_can_call_go_again(pipeline):
    def depth(n):
        return 1 + pipeline.parallel(1, lambda i: depth(n - 1)).tolist()[0] if n else 0

    assert depth(20) == 20


def test_endless_recursion_through_go_is_a_recursion_error(either_script):
    done = either_script("""
        import pipeline

        hook = pipeline.new_hook(lambda n: hook.call(n))
        print(type(raised(hook.call, 0)).__name__)
    """)
    assert done.stdout == "RecursionError\n"


ROUTES = {
    "no error result": lambda p, f: p.feed(3, f),
    "wrapped with %w": lambda p, f: p.try_(f, "%w"),
    "wrapped with %v": lambda p, f: p.try_(f, "%v"),
    "goroutines, no error result": lambda p, f: p.parallel(4, f),
    "goroutines, joined errors": lambda p, f: p.parallel_sums(4, f),
    "under a context": lambda p, f: p.poll(f),
    "kept": lambda p, f: p.new_hook(f).call(0),
    "kept, on a goroutine": lambda p, f: p.new_hook(f).call_elsewhere(0),
    "kept, with an error result": lambda p, f: p.new_checker(f).check(),
}


@pytest.mark.parametrize("kind", [Refused, KeyboardInterrupt, StopIteration])
@pytest.mark.parametrize("route", ROUTES)
def test_an_exception_comes_back_as_itself(pipeline, route, kind):
    error = kind("no")
    assert raised(ROUTES[route], pipeline, raiser(error)) is error
    assert traceback.extract_tb(error.__traceback__)[-1].name == "refuse"


@pytest.mark.parametrize("route", ROUTES)
def test_an_exception_is_released_with_the_call(pipeline, route):
    alive = []

    def refuse(*args):
        x = np.zeros(4)
        alive.append(weakref.ref(x))
        raise Refused(x)

    with pytest.raises(Refused):
        ROUTES[route](pipeline, refuse)
    assert {ref() is None for ref in alive} == {True}


def test_an_exception_unwinds_go_at_once(pipeline):
    calls = []
    with pytest.raises(ZeroDivisionError):
        pipeline.feed(5, lambda t: calls.append(t) or 1 / 0)
    assert len(calls) == 1


def test_go_may_handle_an_exception(pipeline):
    assert pipeline.swallow(raiser(Refused("not today"))) == "Refused: not today"
    assert pipeline.new_checker(raiser(Refused())).passes() is False


def test_exceptions_that_go_drops_do_not_pile_up_during_a_call(pipeline):
    alive, most = weakref.WeakSet(), []

    def refuse():
        most.append(len(alive))
        if len(most) % 100 == 0:
            pipeline.collect()
            time.sleep(0.01)
        raise tracked(Refused())

    def tracked(error):
        alive.add(error)
        return error

    assert pipeline.count_failures(2000, refuse) == 2000
    assert max(most) < 1000


def test_a_kept_callable_works_again_after_it_has_raised(pipeline):
    hook = pipeline.new_hook(lambda n: 12 // n)
    for call in hook.call, hook.call_elsewhere:
        assert type(raised(call, 0)) is ZeroDivisionError
        assert call(4) == 3


def test_an_exception_with_no_call_to_go_to_goes_to_the_threads_hook(pipeline, monkeypatch):
    error, seen = Refused(), []
    monkeypatch.setattr(threading, "excepthook", lambda report: seen.append(report.exc_value))
    pipeline.new_hook(raiser(error)).call_later(0, 200)
    assert eventually(lambda: seen == [error])


def test_an_exception_does_not_fail_an_unrelated_call(script):
    done = script("""
        import pipeline

        hook = pipeline.new_hook(lambda n: 1 // n)
        probe = pipeline.Probe()
        threading.Thread(target=probe.wait, daemon=True).start()
        assert eventually(lambda: probe.counts()[0])
        print(type(raised(hook.call_elsewhere, 0)).__name__, pipeline.sleep(100), probe.counts())
    """)
    assert (done.stdout, done.stderr) == ("ZeroDivisionError True (1, 0, 0)\n", "")


def test_a_wrong_callable_or_result_is_a_type_error_that_names_it(pipeline):
    x = np.zeros(2, np.float32)
    with pytest.raises(TypeError, match=r"apply\(\) argument 'f': want a callable, got int"):
        pipeline.apply(x, 3)
    with pytest.raises(TypeError, match=r"apply\(\) callback 'f'.*want float32, got .*float64"):
        pipeline.apply(x, lambda t: np.zeros(2))
    with pytest.raises(TypeError, match=r"parallel\(\) callback 'f'.*got str"):
        pipeline.parallel(2, str)
    with pytest.raises(TypeError, match=r"both\(\) callback 'f'.*want a tuple"):
        pipeline.both(lambda: x)


def test_arrays_that_a_callable_keeps_stay_right(pipeline):
    kept = []
    pipeline.feed(3, kept.append)
    pipeline.collect()
    assert [x.tolist() for x in kept] == [[0, 0], [1, 1], [2, 2]]


@pytest.mark.parametrize("name", ["apply", "apply_view", "apply_tensor"])
def test_an_argument_that_a_callable_keeps_outlives_the_call(script, name):
    done = script(f"""
        import numpy as np, pipeline

        kept, mapper = [], pipeline.Mapper()
        pipeline.{name}(mapper.map(5).numpy(), lambda t: kept.append(t) or t)
        pipeline.collect()
        print(kept.pop().sum(), mapper.released())
    """)
    assert done.stdout == "80.0 1\n"


def test_arrays_that_a_kept_callable_keeps_stay_right(pipeline):
    kept = []
    pipeline.new_sink(kept.append).feed(2)
    assert [t.tolist() for t in kept] == [[9, 9], [0, 0], [1, 1]]


def test_an_argument_inside_an_object_that_a_callable_keeps_outlives_the_call(script):
    done = script("""
        import pipeline

        kept = []
        pipeline.offer(pipeline.Mapper().map(5), kept.append)
        print(pipeline.sum(kept[0].x))
    """)
    assert done.stdout == "80.0\n"


@pytest.mark.parametrize("milliseconds", [100, 2000], ids=["waited for", "outlasts the call"])
def test_a_goroutine_that_an_exception_left_behind_reads_no_freed_memory(script, milliseconds):
    done = script(f"""
        import pipeline

        probe = pipeline.Probe()
        try:
            probe.overlap(pipeline.Mapper().map(5), {milliseconds}, lambda: 1 / 0)
        except ZeroDivisionError:
            pass
        print(eventually(lambda: probe.counts()[1]), probe.counts()[1])
    """)
    assert done.stdout == "True 80\n"


def test_results_that_go_keeps_stay_right(pipeline):
    buffer = np.zeros(2, np.float32)
    assert pipeline.gather(3, lambda i: buffer.fill(i) or buffer).tolist() == [0, 2, 4]


def test_go_sees_what_a_callable_writes(pipeline):
    assert pipeline.descend(lambda gradient: np.copyto(gradient, [1, 2])).tolist() == [-1, -2]


def test_a_callable_cannot_write_to_a_read_only_argument(pipeline):
    x = np.ones(2, np.float32)
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        pipeline.apply(x, lambda t: t.fill(0))
    assert x.tolist() == [1, 1]


def test_a_callable_that_go_does_not_keep_is_released_with_the_call(pipeline):
    def identity(x):
        return x

    before = sys.getrefcount(identity)
    pipeline.apply([1.0], identity)
    pipeline.parallel(4, identity)
    assert sys.getrefcount(identity) == before


def test_a_kept_callable_lives_as_long_as_its_holder(pipeline):
    def negate(n):
        return -n

    hook, alive = pipeline.new_hook(negate), weakref.ref(negate)
    del negate
    gc.collect()
    pipeline.collect()
    assert (hook.call(2), hook.call_elsewhere(3)) == (-2, -3)
    del hook
    assert eventually(lambda: alive() is None)
