"""A callable runs where its caller expects, and what it returns is taken for what it is."""

import asyncio
import contextvars
import functools
import sqlite3
import threading

import pytest
from process_tools import eventually, raised

REQUEST = contextvars.ContextVar("request", default=0)

ON_THE_CALLS_GOROUTINE = {
    "plain": lambda p, f: p.new_hook(f).call(0),
    "under a context": lambda p, f: p.apply_cancellable(0, f),
    "many times": lambda p, f: p.repeat_cancellable(1000, f),
    "in a sequence": lambda p, f: list(p.mapped(1000, f)),
}


@pytest.mark.system
@pytest.mark.parametrize("route", ON_THE_CALLS_GOROUTINE)
def test_the_calls_own_goroutine_calls_on_the_callers_thread(pipeline, route):
    database, lock, threads = sqlite3.connect(":memory:"), threading.RLock(), set()

    def f(n):
        assert lock.acquire(blocking=False)
        threads.add(threading.get_ident())
        REQUEST.set(7)
        return database.execute("select 1").fetchone()[0]

    context = contextvars.Context()
    with lock:
        context.run(ON_THE_CALLS_GOROUTINE[route], pipeline, f)
    database.close()
    assert (threads, context[REQUEST]) == ({threading.get_ident()}, 7)


@pytest.mark.host_only
def test_no_grad_holds_under_a_context(pipeline):
    import torch

    with torch.no_grad():
        assert pipeline.apply_cancellable(0, lambda _: int(torch.is_grad_enabled())) == 0


def test_ctrl_c_interrupts_a_callable_under_a_context(script):
    done = script("""
        import pipeline

        signal.signal(signal.SIGINT, signal.default_int_handler)
        entered = []
        # Python itself sleeps through a signal that comes just as time.sleep starts.
        signal_when(lambda: entered and not time.sleep(0.5))
        error = raised(pipeline.apply_cancellable, 0, lambda n: entered.append(n) or time.sleep(600))
        print(type(error).__name__)
    """)
    assert done.stdout == "KeyboardInterrupt\n"


@pytest.mark.system
def test_other_goroutines_call_in_a_copy_of_the_callers_context(pipeline):
    seen = []

    def swap(n):
        seen.append(REQUEST.get())
        REQUEST.set(-1)
        return seen[-1]

    def as_request(number, function, *args):
        def run():
            REQUEST.set(number)
            result = function(*args)
            assert REQUEST.get() == number
            return result

        return contextvars.Context().run(run)

    assert as_request(1, pipeline.parallel, 8, swap).tolist() == [1] * 8
    hook = as_request(2, pipeline.new_hook, swap)
    assert as_request(3, hook.call_elsewhere, 0) == 3
    # With no call to work for, it is the context in which Go was given the callable.
    seen.clear()
    hook.call_later(0, 200)
    assert eventually(lambda: seen == [2])


def test_a_callable_that_schedules_itself_again_is_no_recursion(script):
    done = script("""
        import pipeline

        sys.setrecursionlimit(100)
        finished = threading.Event()
        hook = pipeline.new_hook(lambda n: (hook.call_later(n - 1, 1) if n else finished.set()) or 0)
        hook.call_later(300, 1)
        print(finished.wait(60))
    """)
    assert (done.stdout, done.stderr) == ("True\n", "")


async def later(*args):
    raise AssertionError("it ran")


async def numbers(*args):
    yield 1


class Awaits:
    async def __call__(self, *args):
        raise AssertionError("it ran")

    clicked = __call__


@pytest.mark.parametrize("f", [later, numbers, functools.partial(later, 1), Awaits(), Awaits().clicked])
def test_an_async_callable_is_refused_before_go_runs(pipeline, f):
    with pytest.raises(TypeError, match=r"new_checker\(\) argument 'f': Go cannot await an async function"):
        pipeline.new_checker(f)


def test_so_is_an_async_method_and_a_coroutine_that_is_returned(pipeline):
    with pytest.raises(TypeError, match=r"Awaits.clicked\(\) is async"):
        pipeline.Button().tell(Awaits())
    with pytest.raises(TypeError, match=r"feed\(\) callback 'f': it returned a coroutine"):
        pipeline.feed(1, lambda x: later(x))

    async def schedule():
        tasks = []
        pipeline.feed(1, lambda x: tasks.append(asyncio.ensure_future(asyncio.sleep(0, 5))) or tasks[0])
        return await tasks[0]

    assert asyncio.run(schedule()) == 5


def test_an_exception_that_is_returned_for_an_error_is_that_error(pipeline):
    error = KeyError("returned")
    assert raised(pipeline.try_, lambda: error, "%w") is error
    assert raised(pipeline.parallel_sums, 2, lambda x: error) is error
    assert pipeline.swallow(lambda: pipeline.ErrEmpty) == "no more samples"
    assert pipeline.swallow(lambda: None) == "<nil>"


@pytest.mark.system
def test_a_class_that_derives_from_several_interfaces_is_each_of_them_to_go(pipeline):
    class Plain(pipeline.Listener):
        def clicked(self):
            pass

        def name(self):
            return "plain"

    class Two(Plain, pipeline.Named):
        pass

    class Three(pipeline.Ranked, Two):
        def rank(self):
            return 3

    class Unfinished(Plain, pipeline.Ranked):
        pass

    described = [pipeline.describe(cls()) for cls in (Plain, Two, Three, Unfinished)]
    assert described == [("", 0, False), ("plain", 0, False), ("plain", 3, True), ("", 0, False)]
