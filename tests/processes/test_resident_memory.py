"""Dropped results do not pile up, and their memory goes back to the system."""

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
