"""Dropped results do not pile up, and their memory goes back to the system."""

import numpy as np
import pytest

pytestmark = pytest.mark.host_only

# The peak is sampled while each result is alive, which is when it is highest.
PEAK = """
        import numpy as np, pipeline

        def peak(results):
            before = highest = resident()
            for result in results:
                highest = max(highest, resident())
                del result
            print((highest - before) / 100e6)
"""


@pytest.mark.parametrize(
    "results",
    [
        "(pipeline.filled(10**8, 1) for _ in range(12))",
        "(np.from_dlpack(pipeline.filled_view(10**8, 1)) for _ in range(12))",
        "pipeline.batches(12, 10**8)",
        "(pipeline.tail(np.ones(25 * 10**6, 'f4')) for _ in range(12))",
        "(pipeline.sum(np.ones(25 * 10**6, 'f4')[::-1]) for _ in range(12))",
        "(pipeline.runtime.from_dlpack(source).copy() for _ in range(12))",
    ],
    ids=["slices", "views in NumPy", "yielded", "arguments", "copied arguments", "copies"],
)
def test_a_loop_over_100_mb_results_peaks_at_three(script, results):
    done = script(f"""{PEAK}
        source = np.broadcast_to(np.uint8(1), 10**8)
        peak({results})
    """)
    assert 0.9 < float(done.stdout) <= 3


def test_the_peak_holds_when_the_loop_variable_keeps_the_last_result(script):
    done = script("""
        import pipeline

        def loop():
            before = highest = resident()
            for _ in range(12):
                result, now = pipeline.filled(10**8, 1), resident()  # while the last one is still held
                highest = max(highest, now)
            print((highest - before) / 100e6)

        loop()
        in_child(loop)
    """)
    assert [1.9 < float(peak) <= 3 for peak in done.stdout.split()] == [True, True], done.stdout


@pytest.mark.parametrize(
    ("gigabyte", "meanwhile"),
    [
        ("pipeline.filled(10**9, 1)", "None"),
        ("[pipeline.filled(10**8, 1) for _ in range(10)]", "None"),
        ("[pipeline.filled(10**5, 1) for _ in range(10**4)]", "None"),
        ("[pipeline.filled(10**8, 1) for _ in range(10)]", "pipeline.filled(MB, 1)"),
        ("[pipeline.filled(10**7, 1) for _ in range(100)]", "pipeline.filled(MB, 1)"),
        ("pipeline.new_cache(10**9)", "None"),
    ],
    ids=["one", "ten", "small", "ten, busy", "a hundred, busy", "in an object"],
)
def test_most_of_1_gb_is_returned_within_5_s(script, gigabyte, meanwhile):
    done = script(f"""
        import pipeline

        before = resident()
        for _ in range(3):
            results = {gigabyte}
            assert resident() - before > 0.95e9
            del results
            if eventually(lambda: ({meanwhile}, resident() - before)[1] < 0.2e9, seconds=5):
                break
        print(resident() - before)
    """)
    assert int(done.stdout) < 0.2e9


def test_an_impossible_size_is_a_memory_error(script):
    done = script("""
        import pipeline

        print(isinstance(raised(pipeline.filled_view, 1 << 46, 0), MemoryError), pipeline.gain())
    """)
    assert done.stdout == "True 1\n"


def test_files_that_go_has_dropped_are_closed_in_time(script):
    done = script("""
        import pipeline, resource

        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
        for _ in range(5000):
            pipeline.new_log(open(os.devnull, "ab"))
        print(eventually(lambda: len(os.listdir("/proc/self/fd")) < 10, seconds=10))
    """)
    assert done.stdout == "True\n"


def test_callables_that_go_has_dropped_do_not_pile_up(script):
    done = script(f"""{PEAK}
        peak(pipeline.new_hook(lambda i, table=np.ones(10**6): i) for _ in range(300))
    """)
    assert float(done.stdout) < 6  # of 24 in all


@pytest.mark.parametrize(
    "call",
    [
        "pipeline.leaves(doubled(lambda x: [x, x]))",
        "pipeline.leaves(doubled(lambda x: (x, (x,))))",
        "pipeline.leaves(doubled(lambda x: dict(a=x, b=x)))",
        "pipeline.sum(doubled(lambda x: [x, x]))",
        "pipeline.apply([], lambda _: doubled(lambda x: [x, x]))",
        "pipeline.doubled(40)",
    ],
)
def test_a_container_that_repeats_itself_beyond_memory_is_refused(script, call):
    done = script(f"""
        import pipeline

        def doubled(double, x=1):
            for _ in range(40):
                x = double(x)
            return x

        error = raised(lambda: {call})
        print(isinstance(error, ValueError), "in so many places" in str(error))
        print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) < 200_000)
    """)
    assert done.stdout == "True True\nTrue\n"


def test_one_that_repeats_itself_less_is_whole(pipeline):
    x = "leaf"
    for i in range(14):
        x = {"a": x, "b": x} if i % 2 else [x, x]
    assert (pipeline.leaves(x), pipeline.doubled(14) == x) == (2**14, True)
    assert pipeline.sum_rows([[np.ones(2, "f4"), [1, 2]]] * 3000) == 15000


def test_gos_own_copy_of_large_bytes_is_returned(script):
    done = script("""
        import pipeline

        before = resident()
        assert len(pipeline.filled_bytes(4 * 10**8, 1)) == 4 * 10**8
        print(eventually(lambda: resident() - before < 10**8, seconds=10))
    """)
    assert done.stdout == "True\n"
