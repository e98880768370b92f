"""A call that is proved short keeps the GIL, and any other lets Python's threads run."""

import numpy as np
import pytest
import torch

# With so long an interval, the other thread runs only when this one gives the GIL up of its own accord.
BYSTANDER = """
        import numpy as np, pipeline as p

        ticks = 0
        pair = p.Pair()

        def tick():
            global ticks
            while True:
                ticks += 1
                time.sleep(1e-4)

        def lets_others_run(call, seconds):
            call()  # the first finds out how to call it
            before, deadline = ticks, time.monotonic() + seconds
            while ticks == before and time.monotonic() < deadline:
                call()
            return ticks != before

        def ticks_in(call):
            before = ticks
            return call(), ticks - before

        sys.setswitchinterval(1000)
        threading.Thread(target=tick, daemon=True).start()
"""


@pytest.mark.system
def test_a_call_keeps_the_gil_only_while_its_arguments_are_small(script):
    done = script(f"""{BYSTANDER}
        small, large = np.ones(500, "f4"), np.ones(501, "f4")
        hollow, many = np.ones((0, 10**6), "f4"), np.ones(2, int)
        keeping = {{
            "nothing": p.nothing,
            "method": pair.bump,
            "setter": lambda: setattr(pair, "name", "x"),
            "array": lambda: p.sum(small),
            "written": lambda: p.scale(small, 1),
            "with gaps": lambda: p.sum(large[::2]),
            "list": lambda: p.sum([1.0] * 500),
            "keyword": lambda: p.triangle(n=500),
            "negative": lambda: p.triangle(-500),
            "strings": lambda: p.letters(["ab"] * 100),
        }}
        releasing = {{
            "array": lambda: p.sum(large),
            "matrix": lambda: p.sum(np.broadcast_to(np.float32(1), (30, 30))),
            "hollow": lambda: p.sum(hollow),
            "list": lambda: p.sum([1.0] * 501),
            "count": lambda: p.triangle(501),
            "array call": lambda: p.triangle(many),
            "strings": lambda: p.letters(["a" * 500]),
            "not proved": p.goroutines,
        }}
        print([name for name, call in keeping.items() if lets_others_run(call, 0.05)])
        print([name for name, call in releasing.items() if not lets_others_run(call, 20)])
    """)
    assert done.stdout == "[]\n[]\n"


@pytest.mark.host_only
def test_a_parameter_takes_arrays_of_any_kind_after_any_other(pipeline):
    values = np.arange(6, dtype="f4")
    tensor = torch.from_numpy(values)
    kinds = [values, values[::-2], values.reshape(2, 3), values[:0], tensor, tensor[::2], tensor[0], [1.0]]
    for x in [x for kind in kinds * 2 for x in (kind, kind, kind)]:
        assert pipeline.sum(x) == float(np.sum(np.asarray(x)))
    for good, bad in (values, values.astype("f8")), (tensor, tensor.clone().requires_grad_()):
        assert [pipeline.sum(good) for _ in range(3)] == [15] * 3
        with pytest.raises((TypeError, BufferError)):
            pipeline.sum(bad)
    version = tensor._version
    pipeline.scale(tensor, 1), pipeline.scale(tensor, 1), pipeline.scale(tensor, 2)
    assert (tensor._version - version, values.tolist()) == (3, [0, 2, 4, 6, 8, 10])


def test_a_short_method_checks_its_arguments_and_survives_a_panic(pipeline):
    class Derived(pipeline.Pair):
        pass

    for pair in pipeline.Pair(), Derived():
        for _ in range(6):
            pair.bump()
        assert [pair.share(0.5, 2), pair.share(1, 2), pair.share(0.5, True)] == [1.5, 3, 3]
        with pytest.raises(pipeline.runtime.GoPanic, match="divide by zero") as caught:
            pair.share(0.5, 0)
        assert "(*Pair).Share" in str(caught.value)
        with pytest.raises(TypeError, match="argument 'parts'"):
            pair.share(0.5, 2.0)
        assert (pair.bump(), pair.both()) == (None, (7, 7))
    for _ in range(2):  # the second time, C has seen the class
        with pytest.raises(TypeError, match="argument 'self'"):
            pipeline.Pair.share(pipeline.Counter(6), 0.5, 2)


def test_other_threads_run_during_one_long_or_blocking_call(script):
    done = script(f"""{BYSTANDER}
        huge = np.broadcast_to(np.float32(1), 10**8)
        calls = {{
            "loop": lambda: p.triangle(10**9),
            "array": lambda: p.sum(huge),
            "sleep": lambda: pair.bump_slowly(200),
            "error's text": lambda: raised(pair.fault),
            "panic's text": lambda: raised(pair.crash),
            "large result": p.new_blob(64 * MB).data,
        }}
        print([name for name, call in calls.items() if not any(ticks_in(call)[1] for _ in range(5))])
    """)
    assert done.stdout == "[]\n"


def test_a_short_call_waits_for_a_lock_without_the_gil(script):
    done = script(f"""{BYSTANDER}
        pair.both()
        threading.Thread(target=pair.bump_slowly, args=[500]).start()
        found = (0, 0), 0
        while found[0] == (0, 0):
            time.sleep(0.001)
            found = ticks_in(pair.both)
        print(found[0], found[1] > 0)
    """)
    assert done.stdout == "(1, 1) True\n"


def test_a_short_call_that_fails_keeps_its_locks_while_the_error_is_read(either_script):
    done = either_script("""
        import pipeline

        pair, is_over = pipeline.Pair(), threading.Event()

        def bump():
            while not is_over.is_set():
                pair.bump()

        threading.Thread(target=bump).start()
        print([str(raised(call)).count("unchanged") > 0 for call in (pair.fault, pair.crash)])
        is_over.set()
    """)
    assert done.stdout == "[True, True]\n"


def test_short_and_long_calls_on_one_object_take_turns(either_script):
    done = either_script("""
        import pipeline

        sys.setswitchinterval(1e-5)
        pair = pipeline.Pair()

        def work(thread):
            for i in range(5000):
                pair.bump_slowly(0) if thread % 2 else pair.bump()
                a, b = pair.both()
                assert a == b

        in_threads(work, 4)
        print(pair.both())
    """)
    assert done.stdout == "(20000, 20000)\n"
