"""A forked child gets a fresh Go runtime, and never touches the one that it inherited."""

import pytest

pytestmark = [pytest.mark.system, pytest.mark.forks]


def test_functions_and_new_objects_work_in_a_child(either_script):
    done = either_script("""
        import pipeline
        from pipeline import Counter, new_counter, sample

        def child():
            print(sample(2, 3).tolist(), new_counter(4).add(1), Counter(count=7).count)
            print(list(pipeline.Probe().count(3)), pipeline.parallel(3, lambda i: 2 * i).tolist())
            tensor = pipeline.Mapper().map(0)
            print(type(tensor) is pipeline.runtime.Tensor, type(raised(pipeline.fail, 1)).__name__)
            print(pipeline.sleep(1), pipeline.collect_while_spinning(), runtimes())

        in_child(child)
        print(sample(1, 2).tolist(), runtimes())
    """)
    assert done.stdout.splitlines() == [
        "[2000.0, 2001.0, 2002.0] 5 7",
        "[0, 1, 2] [0, 2, 4]",
        "True ErrEmpty",
        "True 2 1",
        "[1000.0, 1001.0] 0",
    ]


@pytest.mark.parametrize("calls_at", [range(13), [12], [0, 5, 12]], ids=["each", "last", "some"])
def test_descendants_work_whichever_ancestors_called_go(script, calls_at):
    done = script(f"""
        import pipeline

        def descend(depth, inherited):
            if depth in {list(calls_at)}:
                inherited = [*inherited, pipeline.sample(depth, 1)]
                assert isinstance(raised(pipeline.peek, None), pipeline.runtime.GoPanic)
            if depth < 12:
                in_child(descend, depth + 1, inherited)
            else:
                print([pipeline.sum(t) for t in inherited])

        descend(0, [])
    """)
    assert done.stdout == f"{[1000.0 * depth for depth in calls_at]}\n"


def test_children_of_a_busy_parent_all_finish(either_script):
    done = either_script("""
        import pipeline

        churn = pipeline.start_churn()

        def keep_calling():
            while True:
                pipeline.sample(1, 64)
                time.sleep(0)

        threading.Thread(target=keep_calling, daemon=True).start()
        for i in range(50):
            held = [pipeline.sample(i, 2), pipeline.filled(2 * MB, 1), pipeline.new_counter(i)]
            in_child(lambda: (held.clear(), print(pipeline.sum(pipeline.sample(i, 1)))))
        assert churn.rounds() > 0
    """)
    assert done.stdout.split() == [str(1000.0 * i) for i in range(50)]


def test_forking_while_goroutines_call_python(either_script):
    done = either_script("""
        import pipeline

        hook = pipeline.new_hook(lambda i: i)
        hook.start(4)
        assert eventually(hook.calls)
        for forks in range(1, 201):
            in_child(lambda: None)
        hook.stop()
        print(forks)
    """)
    assert done.stdout == "200\n"


def test_forking_from_another_thread(script):
    done = script("""
        import pipeline

        def work(i):
            pipeline.gain()
            in_child(lambda: print(pipeline.sample(3, 1).tolist(), pipeline.collect_while_spinning()))

        in_threads(work, 1)
    """)
    assert done.stdout == "[3000.0] 2\n"


def test_threads_that_race_to_the_first_call_start_one_runtime(either_script):
    done = either_script("""
        import pipeline

        in_child(lambda: print(in_threads(lambda i: pipeline.sum(pipeline.sample(i, 1))), runtimes()))
    """)
    assert done.stdout == f"{[1000.0 * i for i in range(8)]} 1\n"


def test_each_child_draws_its_own_random_numbers(script):
    done = script("""
        import pipeline

        for _ in range(8):
            in_child(lambda: print(pipeline.random()))
    """)
    assert len(set(done.stdout.split())) == 8


def test_inherited_tensors_are_read_exported_and_dropped_without_go(script):
    done = script("""
        import numpy as np, pipeline

        mapper, probe = pipeline.Mapper(), pipeline.Probe()
        held = [pipeline.sample(1, 2), mapper.map(3), pipeline.tail(np.arange(3, dtype="f4"))]
        others = [pipeline.filled(40 * MB, 1), pipeline.sample(0, 1).__dlpack__(), probe.count(-1)]
        others += [np.from_dlpack(pipeline.sample(0, 1)), pipeline.new_hook(abs)]
        next(others[2])

        def child():
            print([(t.shape, memoryview(t)[1], np.array(t).item(1), np.from_dlpack(t).item(1)) for t in held])
            held.clear()
            others.clear()
            print(pipeline.runtime.stats()[:2], runtimes())

        in_child(child)
        print([t.tolist()[1] for t in held], mapper.released(), next(others[2]))
    """)
    assert done.stdout.splitlines() == [
        "[((2,), 1001.0, 1001.0, 1001.0), ((16,), 3.0, 3.0, 3.0), ((2,), 2.0, 2.0, 2.0)]",
        "(0, 0) 0",
        "[1001.0, 3.0, 2.0] 0 1",
    ]


def test_inherited_tensors_mix_with_the_fresh_runtime(script):
    done = script("""
        import pickle, pipeline

        old = [pipeline.sample(i, 2) for i in range(100)]

        def child():
            new = [pipeline.sample(-i, 2) for i in range(100)]
            first = pipeline.runtime.from_dlpack(old[1])
            pipeline.scale(first, 2)
            tail = pipeline.tail(first)
            print(tail.data_ptr - first.data_ptr, first.copy().tolist(), pickle.loads(pickle.dumps(first)))
            del first
            old.clear()  # these must not release what has the same numbers in the fresh runtime
            pipeline.collect()
            litter = [pipeline.sample(7, 2) for _ in range(5000)]
            print(tail.tolist(), [t.tolist()[0] for t in new] == [-1000 * i for i in range(100)])

        in_child(child)
        print(old[1].tolist())
    """)
    assert done.stdout.splitlines() == [
        "4 [2000.0, 2002.0] Tensor([2000.0, 2002.0], dtype=float32)",
        "[2002.0] True",
        "[1000.0, 1001.0]",
    ]


def test_an_inherited_object_raises_and_is_never_taken_for_a_new_one(script):
    done = script("""
        import pipeline

        def tally(steps):
            made = pipeline.new_tally(None)
            made.steps = steps
            return made

        old = [tally(i) for i in range(20)]
        sequence = pipeline.Probe().count(-1)
        next(sequence)

        def child():
            new = [tally(100 + i) for i in range(40)]
            for use in (
                lambda: old[0].add(1),
                lambda: old[1].steps,
                lambda: setattr(old[2], "steps", 0),
                lambda: pipeline.add_through(old[3], 1),
                lambda: next(sequence),
            ):
                error = raised(use)
                print(type(error).__name__, "runtime.PerProcess" in str(error))
            old.clear()
            pipeline.collect()
            print([t.steps for t in new] == list(range(100, 140)))
            in_child(lambda: print(type(raised(new[0].add, 1)).__name__))

        in_child(child)
        print(old[2].steps, next(sequence))
    """)
    assert done.stdout.splitlines() == ["RuntimeError True"] * 5 + ["True", "RuntimeError", "2 1"]


@pytest.mark.parametrize(
    "change",
    ["os.remove(library)", "open('new', 'w').close(), os.replace('new', library)", "os.closerange(3, 1000)"],
    ids=["removed", "replaced", "descriptors closed"],
)
def test_a_child_gets_the_library_that_its_parent_loaded(script, change):
    done = script(f"""
        import importlib.util, shutil

        shutil.copytree(os.path.dirname(importlib.util.find_spec("pipeline").origin), "private/pipeline")
        sys.path.insert(0, "private")
        import pipeline

        library = pipeline._ext.__file__
        {change}
        in_child(lambda: print(pipeline.sample(1, 1).tolist()))
    """)
    assert done.stdout == "[1000.0]\n"


def test_where_no_runtime_can_start_calls_raise_and_name_spawn(script):
    done = script("""
        import pipeline, resource

        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        held = [pipeline.runtime.from_dlpack(pipeline.sample(1, 2))]

        def child():
            resource.setrlimit(resource.RLIMIT_NOFILE, (3, limits[1]))
            for call in (pipeline.gain, pipeline.gain, pipeline.Counter, held[0].copy):
                error = raised(call)
                print(type(error).__name__, "'spawn'" in str(error))
            print(memoryview(held.pop()).tolist())

        in_child(child)
    """)
    assert done.stdout.splitlines() == ["RuntimeError True"] * 4 + ["[1000.0, 1001.0]"]


def test_a_child_survives_changes_of_directory_and_environment(script):
    done = script("""
        import pipeline

        os.chdir("/")
        os.environ.clear()
        in_child(lambda: print(pipeline.sample(1, 1).tolist()))
    """)
    assert done.stdout == "[1000.0]\n"


def test_a_callback_can_fork_a_worker(script):
    done = script("""
        import pipeline

        def callback(i):
            in_child(lambda: print(pipeline.sample(4, 1).tolist(), pipeline.collect_while_spinning()))
            return 9

        hook = pipeline.new_hook(callback)
        print(hook.call(0), hook.call_elsewhere(0))
    """)
    assert done.stdout.splitlines() == ["[4000.0] 2", "[4000.0] 2", "9 9"]


def test_a_child_that_returns_from_a_callback_exits_with_a_message(script):
    done = script("""
        import pipeline

        pid = pipeline.new_hook(lambda i: os.fork()).call(0)
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    """)
    assert done.stdout == "70\n"
    assert "a callback forked" in done.stderr


@pytest.mark.parametrize("first", ["pass", "pipeline.gain()"], ids=["no runtime", "fresh runtime"])
def test_a_child_finalises_its_interpreter_with_inherited_things_alive(script, first):
    done = script(f"""
        import pipeline

        held = [pipeline.sample(1, 2), pipeline.new_hook(abs), pipeline.refilled(3), pipeline.Mapper().map(1)]
        next(held[2])
        pid = os.fork()
        if pid == 0:
            {first}
            sys.exit(3)
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    """)
    assert (done.stdout, done.stderr) == ("3\n", "")


def test_a_child_makes_none_of_its_objects_from_structs_that_the_parent_had_ready(either_script):
    done = either_script("""
        import pipeline

        first = pipeline.Counter(count=1)

        def child():
            counters = [pipeline.Counter() for _ in range(100)]
            print([c.add(i) for i, c in enumerate(counters)] == [c.count for c in counters] == [*range(100)])

        in_child(child)
        print(first.count, pipeline.Counter().add(2))
    """)
    assert done.stdout == "True\n1 2\n"
