"""Go uses as many threads as Python's settings say."""

import pytest

UNSET = {"GOMAXPROCS": None, "OMP_NUM_THREADS": None, "PYTHON_CPU_COUNT": None}


@pytest.mark.system
def test_setting_the_number(script):
    done = script("""
        from pipeline import runtime, threads

        runtime.set_num_threads(5)
        print(threads(), runtime.get_num_threads())
        print(*(type(raised(runtime.set_num_threads, n)).__name__ for n in (0, 10**6, 1.5)), threads())
    """)
    assert done.stdout == "5 5\nValueError ValueError TypeError 5\n"


@pytest.mark.system
@pytest.mark.parametrize(
    ("variables", "count"),
    [
        ({"OMP_NUM_THREADS": "3,1"}, 3),
        ({"OMP_NUM_THREADS": "3", "GOMAXPROCS": "5"}, 5),
        ({"OMP_NUM_THREADS": "many", "PYTHON_CPU_COUNT": "7"}, 7),
    ],
)
def test_the_environment_applies_before_the_packages_start(script, variables, count):
    code = f"os.environ |= {variables}; import pipeline; print(pipeline.settings()[1], pipeline.threads())"
    assert script(code, env=UNSET).stdout == f"{count} {count}\n"


@pytest.mark.linux
@pytest.mark.forks
def test_a_forked_child_has_its_parents_and_starts_no_runtime_to_change_it(script):
    done = script("""
        from pipeline import runtime, threads

        runtime.set_num_threads(5)
        in_child(lambda: print(threads()))
        in_child(lambda: print(runtime.set_num_threads(3), runtime.stats().heap_bytes, runtimes(), threads()))
    """)
    assert done.stdout == "5\nNone 0 0 3\n"


@pytest.mark.host_only
@pytest.mark.parametrize(
    "imports", ["threadpoolctl, pipeline, pipeline_twin", "pipeline, pipeline_twin, threadpoolctl"]
)
def test_threadpoolctl(script, twin, imports):
    code = f"""
        import {imports}

        pipeline.runtime.set_num_threads(3)
        pipeline_twin.runtime.set_num_threads(4)
        print([(x["user_api"], x["num_threads"]) for x in threadpoolctl.threadpool_info()])
        with threadpoolctl.threadpool_limits(1):
            print(pipeline.threads(), pipeline_twin.threads())
        print(pipeline.threads(), pipeline_twin.threads())
        in_child(lambda: print(bool(threadpoolctl.threadpool_limits(2)), runtimes(), pipeline.threads()))
    """
    found, *counts = script(code).stdout.splitlines()
    assert sorted(eval(found)) == [("go", 3), ("go", 4)]
    assert counts == ["1 1", "3 4", "True 0 2"]


WORKERS = """
    {first}
    import torch

    class Counts(torch.utils.data.Dataset):
        def __len__(self):
            return 1

        def __getitem__(self, index):
            import pipeline

            return pipeline.threads()

    if __name__ == "__main__":
        for method in {methods}:
            print(*torch.utils.data.DataLoader(Counts(), None, num_workers=1, multiprocessing_context=method))
        torch.set_num_threads({count})
        print(Counts()[0])
"""


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("first", "methods", "count", "variables", "expected"),
    [
        ("import pipeline", ["fork", "spawn"], 3, {"OMP_NUM_THREADS": "4"}, "1 1 3"),
        ("", ["fork"], 1, {"OMP_NUM_THREADS": "4"}, "1 1"),
        ("import pipeline", ["fork"], 3, {"GOMAXPROCS": "5"}, "5 5"),
    ],
    ids=["before torch", "after the limit", "GOMAXPROCS"],
)
def test_torchs_limit_and_its_workers(script, first, methods, count, variables, expected):
    done = script(WORKERS.format(first=first, methods=methods, count=count), env=UNSET | variables)
    assert done.stdout.split() == expected.split()
