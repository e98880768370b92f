"""Interrupts, recursion, greenlets and stranded goroutines end in an exception, not a crash or a hang."""

import pytest

RETRIES = {
    "until it succeeds": "pipeline.retry(f)",
    "a few times": "pipeline.count_failures(5, f)",
    "never": "pipeline.swallow(f)",
    "on a goroutine": "pipeline.retry_elsewhere(f)",
    "under a context": "pipeline.retry_cancellable(f)",
    "kept": "pipeline.new_checker(f).retry()",
    "kept, and recovered": "pipeline.new_hook(f).shielded()",
}


@pytest.mark.system
def test_an_interrupt_reaches_the_caller_whatever_go_does_with_it(script):
    done = script(f"""
        import pipeline

        for name, call in {RETRIES!r}.items():
            for interrupt in KeyboardInterrupt(), SystemExit(3):
                pending = [interrupt]

                def f(*args):
                    if pending:
                        raise pending.pop()

                assert raised(eval, call, dict(pipeline=pipeline, f=f)) is interrupt, name
        print("done")
    """)
    assert (done.stdout, done.stderr) == ("done\n", "")


def test_an_interrupt_ends_endless_retries_and_outranks_an_earlier_exception(script):
    done = script("""
        import pipeline

        calls = []

        def f():
            calls.append(1)
            raise KeyboardInterrupt if len(calls) == 3 else OSError

        print(type(raised(pipeline.retry, f)).__name__, len(calls))
    """)
    assert done.stdout == "KeyboardInterrupt 3\n"


def test_endless_recursion_through_goroutines_is_a_recursion_error(either_script):
    done = either_script("""
        import pipeline

        def cancellable(n):
            return pipeline.apply_cancellable(n, cancellable)

        def parallel(n):
            return pipeline.parallel(1, parallel)

        def iterated(n):
            return next(pipeline.mapped(1, iterated))

        sys.setrecursionlimit(200)
        hook = pipeline.new_hook(lambda n: hook.call_elsewhere(n))
        print({type(raised(f, 0)).__name__ for f in (cancellable, parallel, iterated, hook.call_elsewhere)})
        sys.setrecursionlimit(10**6)
        print(type(raised(cancellable, 0)).__name__)

        def down(n):
            return n and 1 + pipeline.apply_cancellable(n - 1, down)

        print(down(300))
    """)
    assert done.stdout == "{'RecursionError'}\nRecursionError\n300\n"


@pytest.mark.system
def test_recursion_that_fills_the_stack_is_a_recursion_error(either_script):
    done = either_script("""
        import pipeline

        def f(*args):
            return pipeline.apply([1.0], f)

        threading.stack_size(512 << 10)
        print(type(in_threads(lambda _: raised(f), 1)[0]).__name__)
        sys.setrecursionlimit(10**6)
        print(type(raised(f)).__name__)
    """)
    assert done.stdout == "RecursionError\nRecursionError\n"


@pytest.mark.host_only
def test_greenlets_that_switch_inside_callbacks_work_or_raise(script):
    done = script("""
        import gevent, pipeline

        def work(seconds):
            try:
                return pipeline.apply([1.0], lambda x: gevent.sleep(seconds) or [2.0]).tolist()
            except RuntimeError as error:
                return "another greenlet" in str(error)

        def plain():
            return pipeline.sum([1.0, 2.0])

        jobs = [gevent.spawn(work, 0.01), gevent.spawn(work, 0.05), gevent.spawn(plain)]
        print([job.get() for job in jobs], work(0.001))
        pool = gevent.get_hub().threadpool
        print([job.get() for job in [pool.spawn(work, 0.01), pool.spawn(work, 0.05)]])
    """)
    assert done.stdout == "[[2.0], True, 3.0] [2.0]\n[[2.0], [2.0]]\n"


@pytest.mark.host_only
def test_one_greenlet_may_nest_callbacks_and_be_killed_inside_one(script):
    done = script("""
        import pipeline

        def outer(x):
            import greenlet

            return pipeline.apply(x, lambda y: y)

        print(pipeline.apply([1.0], outer).tolist())

        import greenlet

        main = greenlet.getcurrent()
        child = greenlet.greenlet(lambda: pipeline.retry(lambda: pipeline.feed(1, lambda t: main.switch())))
        child.switch()
        child.throw()
        print(child.dead, pipeline.apply([1.0], outer).tolist())
    """)
    assert done.stdout == "[1.0]\nTrue [1.0]\n"


@pytest.mark.parametrize(("method", "how"), [("strand", "labelled"), ("strand_cancellable", "unlabelled")])
@pytest.mark.parametrize("milliseconds", [100, 2500], ids=["waited for", "outlasts the call"])
def test_a_stranded_goroutine_reads_no_freed_memory(script, method, how, milliseconds):
    done = script(f"""
        import pipeline

        probe, mapper = pipeline.Probe(), pipeline.Mapper()
        pipeline.idle()
        with pipeline.runtime.no_copies():
            try:
                probe.{method}(mapper.map(5), {how!r}, {milliseconds})
            except pipeline.runtime.GoPanic:
                pass
        print(eventually(lambda: probe.counts()[1]), probe.counts()[1], eventually(mapper.released))
    """)
    assert done.stdout == "True 80 True\n"
