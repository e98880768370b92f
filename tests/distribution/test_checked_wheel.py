"""A wheel built with Go's race detector and its full check of cgo's pointer rules, under a mixed load."""

import os
import shutil
from collections.abc import Callable

import pytest

from support import ROOT, Completed, build_wheel, install_wheel, run_python

# Each function breaks one checker's rule, to show that the checker is on.
CANARIES = """package pipeline

// #include <stdlib.h>
import "C"

var raced int

func Race() {
	done := make(chan bool)
	go func() {
		raced++
		close(done)
	}()
	raced++
	<-done
}

func StoreGoPointerInC() { *(**int)(C.malloc(8)) = new(int) }
"""


@pytest.fixture(scope="module")
def checked(tmp_path_factory: pytest.TempPathFactory) -> Callable[[str], Completed]:
    """Runs a snippet that can import the checked pipeline, and the soak test's workload."""
    module = shutil.copytree(ROOT / "tests/fixtures/pipeline", tmp_path_factory.mktemp("checked") / "module")
    (module / "go.mod").write_text("module example.com/pipeline\ngo 1.26\n")
    (module / "canaries.go").write_text(CANARIES)
    built = build_wheel(module, module / "dist", env={"GOFLAGS": "-race", "GOEXPERIMENT": "cgocheck2"})
    install_wheel(built.wheel, module / "site")
    path = os.pathsep.join(map(str, [module / "site", ROOT / "tests/soak"]))
    env = {"PYTHONPATH": path, "GORACE": "halt_on_error=1", "GOTRACEBACK": None}
    return lambda code: run_python(code, env=env, timeout=300, check=False)


def test_a_race_would_be_found(checked: Callable[[str], Completed]) -> None:
    done = checked("import pipeline; pipeline.race()")
    assert done.returncode == 66
    assert "WARNING: DATA RACE" in done.stderr


def test_a_misplaced_pointer_would_be_found(checked: Callable[[str], Completed]) -> None:
    done = checked("import pipeline; pipeline.store_go_pointer_in_c()")
    assert done.returncode != 0
    assert "unpinned Go pointer stored into non-Go memory" in done.stderr


def test_calls_callbacks_and_iterators_on_threads(checked: Callable[[str], Completed]) -> None:
    done = checked("""
        import sys
        from concurrent.futures import ThreadPoolExecutor

        import numpy as np, pipeline, workload

        sys.setswitchinterval(1e-5)
        hook, probe, x = pipeline.new_hook(lambda i: i + 1), pipeline.Probe(), np.ones(64, np.float32)

        def share(seed):
            for i in range(100):
                assert hook.call(i) == hook.call_elsewhere(i) == i + 1
                assert list(probe.count(3)) == [0, 1, 2]
                assert sum(map(pipeline.sum, pipeline.chunks(x, 16))) == 64
                assert pipeline.sleep(0)
            pipeline.collect()

        with ThreadPoolExecutor(6) as pool:
            jobs = [pool.submit(job, seed) for seed in range(8) for job in (workload.steps, share)]
            print(sum(job.result() is None for job in jobs))
    """)
    assert (done.returncode, done.stderr, done.stdout) == (0, "", "16\n"), done.stderr
