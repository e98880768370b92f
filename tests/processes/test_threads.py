"""Eight threads at once, with the GIL and without."""

import pytest


@pytest.mark.host_only
def test_importing_leaves_the_gil_off(free_threaded_site):
    built = free_threaded_site.build("./tests/fixtures/pipeline")
    done = free_threaded_site.run_python("""
        import sys, pipeline

        print(pipeline.sample(1, 1).tolist(), sys._is_gil_enabled())
    """)
    assert (done.stdout, done.stderr) == ("[1000.0] False\n", "")
    assert "-cp314-cp314t-" in built.wheel.name


def test_threads_exchange_call_and_drop(either_script):
    done = either_script("""
        import pickle, queue, weakref, numpy as np, pipeline
        from pipeline.runtime import from_dlpack, stats

        sys.setswitchinterval(1e-4)
        mapper, passed, freed = pipeline.Mapper(), queue.SimpleQueue(), []
        shared = pipeline.sample(1, 2)
        before = stats()[:2]

        def work(thread):
            for i in range(1000 * thread, 1000 * thread + 400):
                x = np.full(4, i, "f4")
                weakref.finalize(x, freed.append, i)
                passed.put((i, np.from_dlpack(pipeline.tail(x)), from_dlpack(mapper.map(i).__dlpack__())))
                del x
                value, tail, page = passed.get()  # often another thread's
                assert (pipeline.sum(tail), pipeline.sum(pipeline.echo(page))) == (3 * value, 16 * value)
                assert np.from_dlpack(shared).sum() == pipeline.sum(shared) == 2001
                assert pickle.loads(pickle.dumps(page, 5)).tolist() == [value] * 16
                assert pipeline.new_counter(i).add(1) == i + 1
                if i % 8 == 0:
                    assert pipeline.parallel(2, lambda k: k + i).tolist() == [i, i + 1]
                    assert next(pipeline.mapped(9, lambda k: i)) == i
                    assert raised(pipeline.feed, 1, lambda t: {}[i]).args == (i,)
                    assert isinstance(raised(pipeline.peek, None), pipeline.runtime.GoPanic)

        in_threads(work)
        print(mapper.released(), len(freed), len(set(freed)), stats()[:2] == before)
    """)
    assert done.stdout == "3200 3200 3200 True\n"


@pytest.mark.parametrize("version", [None, (1, 3)], ids=["legacy", "versioned"])
def test_exactly_one_thread_wins_a_capsule(either_script, version):
    done = either_script(f"""
        import pipeline

        mapper, together = pipeline.Mapper(), threading.Barrier(8)
        capsules = [mapper.map(i).__dlpack__(max_version={version}) for i in range(2000)]

        def race(thread):
            take, won = (pipeline.runtime.from_dlpack, pipeline.echo)[thread % 2], []
            for i, capsule in enumerate(capsules):
                if i % 10 == 0:
                    together.wait(60)
                try:
                    won.append(take(capsule).tolist()[0])
                except ValueError as error:
                    assert "already used" in str(error)
            return won

        print(sorted(sum(in_threads(race), [])) == list(range(2000)), mapper.released())
        capsules.clear()
        print(mapper.released(), pipeline.runtime.stats()[:2])
    """)
    assert done.stdout.splitlines() == ["True 2000", "2000 (0, 0)"]


def test_threads_that_all_miss_a_cache_get_one_result(either_script):
    done = either_script("""
        import threading
        from pipeline.runtime._cache import cache

        together = threading.Barrier(8)

        @cache
        def make():
            together.wait(30)
            return object()

        print(len({*in_threads(lambda thread: make()), make()}))
    """)
    assert done.stdout == "1\n"


@pytest.mark.system
def test_threads_race_to_first_use(either_script):
    done = either_script("""
        import array, pipeline

        def first(thread):
            kinds = [type(f"Buffer{i}", (array.array,), {}) for i in range(100)]
            total = sum(pipeline.sum(kind("f", [thread])) for kind in kinds)
            return total, type(raised(pipeline.filled, 1, 256)), type(raised(pipeline.fail, 2))

        totals, ranges, blends = zip(*in_threads(first))
        print(totals == tuple(range(0, 800, 100)), len(set(ranges)), len(set(blends)))
    """)
    assert done.stdout == "True 1 1\n"


def test_threads_that_make_objects_at_once_each_get_their_own(either_script):
    done = either_script("""
        import pipeline

        def work(i):
            counters = [pipeline.Counter() for _ in range(1000)]
            return {c.add(i + 1) for c in counters}, counters

        print([seen for seen, _ in in_threads(work)])
    """)
    assert done.stdout == f"{[{i + 1} for i in range(8)]}\n"


@pytest.mark.system
def test_threads_that_are_first_to_use_an_object_take_turns_on_it(either_script):
    done = either_script("""
        import pipeline

        counters = [pipeline.Counter() for _ in range(3000)]
        seen = in_threads(lambda i: [c.add(1) for c in counters])
        print({tuple(sorted(counts)) for counts in zip(*seen)})
    """)
    assert done.stdout == f"{ {tuple(range(1, 9))} }\n"


@pytest.mark.system
def test_each_thread_gets_the_exception_of_its_own_kept_callable(either_script):
    done = either_script("""
        import pipeline

        def work(thread):
            hook = pipeline.new_hook(lambda n: {}[thread] if thread % 2 else n)
            for i in range(100):
                if thread % 2:
                    error = raised(hook.call_elsewhere, i)
                    assert (type(error), error.args) == (KeyError, (thread,)), repr(error)
                else:
                    assert hook.call_elsewhere(i) == i
            return i

        print(in_threads(work))
    """)
    assert done.stdout == f"{[99] * 8}\n"


@pytest.mark.system
def test_the_gil_is_released_while_go_waits(script):
    done = script("""
        import pipeline

        def work(thread):
            return pipeline.new_hook(lambda n: together.wait(60)).call_elsewhere(0)

        together = threading.Barrier(8)
        print(sorted(in_threads(work)))
    """)
    assert done.stdout == f"{list(range(8))}\n"


@pytest.mark.system
def test_goroutines_run_numpys_deleters(either_script):
    done = either_script("""
        import weakref, numpy as np, pipeline

        def work(thread):
            shelf, freed = pipeline.Shelf(), []
            for i in range(50):
                x = np.zeros(4)
                weakref.finalize(x, freed.append, i)
                shelf.put(x if i % 2 else x.__dlpack__())
            del x
            held = len(freed)
            shelf.clear()
            return held, eventually(lambda: sorted(freed) == list(range(50)))

        print(set(in_threads(work)), pipeline.runtime.stats().live_imports)
    """)
    assert done.stdout == "{(0, True)} 0\n"


@pytest.mark.host_only
def test_goroutines_run_torchs_deleters(script):
    done = script("""
        import weakref, numpy as np, torch, pipeline

        shelf, freed = pipeline.Shelf(), []
        for i in range(50):
            x = np.zeros(4)
            weakref.finalize(x, freed.append, i)
            shelf.put(torch.from_numpy(x))
        del x
        print(len(freed), shelf.clear(), sorted(freed) == list(range(50)))
    """)
    assert done.stdout == "0 None True\n"


def test_no_copies_binds_only_its_own_thread(either_script):
    done = either_script("""
        import contextlib, pipeline

        together = threading.Barrier(8)

        def work(thread):
            with pipeline.runtime.no_copies() if thread % 2 else contextlib.nullcontext():
                together.wait(60)
                try:
                    return pipeline.sum([1.0])
                except BufferError:
                    return None
                finally:
                    together.wait(60)

        print(in_threads(work))
    """)
    assert done.stdout == f"{[1.0, None] * 4}\n"
