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

import (
	"sync"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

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

// Increment adds 1 to x from two goroutines, which take every step-th element.
func Increment(x []float32, step int) {
	var wg sync.WaitGroup
	for g := range 2 {
		wg.Go(func() {
			for i := g % step; i < len(x); i += step {
				x[i]++
			}
		})
	}
	wg.Wait()
}

func FillTwice(t *dlpack.Tensor) {
	x := unsafe.Slice((*byte)(unsafe.Pointer(t.Data())), t.NBytes())
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() { copy(x, "abcd") })
	}
	wg.Wait()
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
    env = {"PYTHONPATH": path, "GORACE": None, "GOTRACEBACK": None}
    return lambda code: run_python(code, env=env, timeout=300, check=False)


@pytest.mark.parametrize(
    "call",
    [
        "pipeline.race()",
        "import numpy; pipeline.increment(numpy.zeros(100, 'f'), 1)",
        "import torch; pipeline.increment(torch.zeros(100)[3:], 1)",
        "pipeline.fill_twice(bytearray(4))",
    ],
)
def test_a_race_fails_the_call_and_the_run(checked: Callable[[str], Completed], call: str) -> None:
    done = checked(f"""
        import pipeline

        try:
            {call}
        except RuntimeError as error:
            print(error)
    """)
    assert done.returncode == 66, done.stderr
    assert "WARNING: DATA RACE" in done.stderr
    assert "race detector has found a data race" in done.stdout


def test_neighbouring_elements_are_no_race_and_are_not_copied(checked: Callable[[str], Completed]) -> None:
    done = checked("""
        import numpy, pipeline

        x = numpy.zeros(101, "f")
        for start in range(10):
            pipeline.increment(x[start % 2 :][:100], 2)
        print(x.sum(), pipeline.runtime.stats().copies)
    """)
    assert (done.returncode, done.stderr, done.stdout) == (0, "", "1000.0 0\n")


def test_a_second_module_with_the_detector_is_refused(checked: Callable[[str], Completed]) -> None:
    done = checked("""
        import dlpackgo, pipeline, shutil

        shutil.copytree(*pipeline.__path__, "second")
        import second
    """)
    assert done.returncode == 1
    assert "ImportError: cannot load second: it has Go's race detector" in done.stderr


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
