"""The interpreter exits with its own status, and in silence, whatever Go still holds or does."""

from concurrent.futures import ThreadPoolExecutor

import pytest

SCENES = {
    "tensors": """
        mapper, shelf = pipeline.Mapper(), pipeline.Shelf()
        held = [mapper.map(1), pipeline.sample(1, 2), pipeline.sample(1, 2).__dlpack__()]
        held += [pipeline.filled(40 * MB, 1), pipeline.tail(np.zeros(3, "f4")), held]
        shelf.put(np.zeros(3))
    """,
    "iterators": """
        probe = pipeline.Probe()
        held = [probe.count(-1), probe.prefetch(), pipeline.mapped(9, abs), pipeline.Mapper().pages(9)]
        values = [next(sequence) for sequence in held]
        held += [probe.count(-1), held]
    """,
    "goroutines that call Python": """
        hook = pipeline.new_hook(lambda i: len(np.zeros(i)))
        hook.start(4)
        eventually(hook.calls)
    """,
    "daemon threads in calls": """
        probe = pipeline.Probe()
        forever(probe.wait)
        forever(lambda: list(probe.stall()))
        forever(lambda: pipeline.sum(pipeline.sample(1, 100)))
        forever(lambda: pipeline.filled(2 * MB, 1))
        forever(lambda: next(pipeline.refilled(2)))
    """,
    "daemon threads in callbacks": """
        forever(lambda: pipeline.feed(1000, lambda t: time.sleep(0)))
        forever(lambda: pipeline.parallel_sums(4, lambda t: t + 1))
        forever(lambda: pipeline.poll(lambda: None))
        forever(lambda: list(pipeline.mapped(100, abs)))
    """,
    "goroutines that release arrays": """
        def fill_and_clear():
            shelf = pipeline.Shelf()
            for _ in range(8):
                shelf.put(np.zeros(3))
                shelf.put(np.zeros(3).__dlpack__())
            shelf.clear()

        forever(fill_and_clear)
    """,
    "daemon threads that panic": """
        forever(lambda: raised(pipeline.peek, None))
    """,
}
ON_EACH_SYSTEM = {"goroutines that call Python": pytest.mark.system}


@pytest.mark.parametrize("scene", [pytest.param(name, marks=ON_EACH_SYSTEM.get(name, ())) for name in SCENES])
def test_exit_is_clean(either_script, scene):
    code = f"""
        import numpy as np, pipeline

        def forever(step):
            def repeat():
                while True:
                    step()

            threading.Thread(target=repeat, daemon=True).start()
        {SCENES[scene]}
        time.sleep(0.05)
        sys.exit(3)
    """
    for _ in range(3):
        done = either_script(code, check=False, timeout=60)
        assert (done.returncode, done.stderr) == (3, "")


@pytest.mark.system
def test_go_can_be_called_from_atexit_and_finalisers(script):
    done = script("""
        import atexit, pipeline

        class Late:
            def __del__(self, sample=pipeline.sample, total=pipeline.sum, write=os.write):
                write(1, b"%d\\n" % total(sample(2, 1)))

        late = Late()
        atexit.register(lambda: print(pipeline.parallel(2, lambda i: i + 1).tolist(), flush=True))
    """)
    assert (done.stdout, done.stderr) == ("[1, 2]\n2000\n", "")


@pytest.fixture
def free_threaded_script(free_threaded_site):
    free_threaded_site.build("./tests/fixtures/pipeline")
    return free_threaded_site.run_python


@pytest.mark.host_only
def test_exit_is_clean_while_goroutines_wait_for_a_core(free_threaded_script):
    """A goroutine's thread may be set aside just as it enters Python. Crowded cores make that likely."""
    code = """
        import pipeline, sys, time

        for _ in range(4):
            pipeline.new_hook(abs).start(4)
        time.sleep(0.02)
        sys.exit(3)
    """
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda _: free_threaded_script(code, check=False), range(64)))
    assert {(done.returncode, done.stderr) for done in runs} == {(3, "")}


@pytest.mark.host_only
@pytest.mark.parametrize("step", ["Slow()", "local.value = Slow()"], ids=["callback", "deleting its state"])
def test_exit_stops_no_goroutine_inside_python(free_threaded_script, step):
    """It could be holding a lock that the exit needs."""
    done = free_threaded_script(f"""
        import os, pipeline, threading, time

        local, is_inside = threading.local(), threading.Event()

        class Slow:
            def __del__(self):
                os.write(1, b"(")
                is_inside.set()
                time.sleep(0.03)
                os.write(1, b")")

        def visit(i):
            {step}
            return i

        pipeline.new_hook(visit).start(4)
        is_inside.wait()
    """)
    assert done.stdout.count(")") == done.stdout.count("(") > 0
    assert done.stderr == ""


@pytest.mark.host_only
def test_exit_outlasts_a_callback_that_blocks_and_serves_a_late_finaliser(free_threaded_script):
    done = free_threaded_script("""
        import atexit, pipeline, threading

        is_inside = threading.Event()

        def block(i):
            is_inside.set()
            threading.Event().wait()

        class Late:
            def __del__(self):
                hook = pipeline.new_hook(abs)
                hook.start(1)
                while not hook.calls():
                    threading.Event().wait(0.01)
                hook.stop()
                print("served")

        atexit.register(id, Late())  # which atexit drops after Go's last call
        pipeline.new_hook(block).start(1)
        is_inside.wait()
    """)
    assert (done.stdout, done.stderr) == ("served\n", "")


@pytest.mark.system
@pytest.mark.parametrize(
    "holder",
    [
        "pipeline.new_hook(lambda i: i)",
        "pipeline.mapped(3, lambda i: i)",
        "raised(pipeline.new_log(Failing()).greet) and None",
    ],
)
def test_what_go_holds_keeps_no_file_from_being_flushed(script, tmp_path, holder):
    """Free-threaded Python may lose such a file's data by itself, as it finalises a cycle in any order."""
    path = tmp_path / "results"
    script(f"""
        import pipeline

        class Failing:
            def write(self, data):
                raise OSError

        results = open({str(path)!r}, "w")
        results.write("42")
        held = {holder}
    """)
    assert path.read_text() == "42"


def test_a_file_that_only_go_holds_is_closed(either_script):
    done = either_script("""
        import pipeline

        class Buffered(bytearray):
            write = bytearray.extend

            def __del__(self, write=os.write):
                write(1, self)

        log = pipeline.new_log(Buffered())
        log.greet()
    """)
    assert done.stdout == "hello 1\n"


@pytest.mark.parametrize("then", ["pass", "del numbers"])
def test_a_sequence_finishes_what_it_has_deferred(script, then):
    done = script(f"""
        import pipeline

        numbers = pipeline.journal(sys.stdout.buffer, 1300)
        next(numbers), next(numbers)
        {then}
    """)
    assert done.stdout == "hello 1\n" * 2


def test_an_earlier_atexit_function_can_still_use_what_go_holds(script):
    done = script("""
        import atexit

        atexit.register(lambda: print(list(numbers)))
        import pipeline

        numbers = pipeline.mapped(3, lambda i: i * i)
        next(numbers)
    """)
    assert done.stdout == "[1, 4]\n"


def test_a_daemon_thread_does_not_take_the_exit_for_the_end_of_its_items(script):
    done = script("""
        import pipeline

        probe, slow = pipeline.Probe(), pipeline.journal(open(os.devnull, "wb"), 200)
        threading.Thread(target=lambda: print(list(probe.stall()), flush=True), daemon=True).start()
        next(slow), eventually(lambda: probe.counts()[0])
    """)
    assert (done.stdout, done.stderr) == ("", "")
