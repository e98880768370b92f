"""What each system does in a way of its own. tests/platforms runs these on the others."""

import sys

import numpy as np
import pytest

import dlpackgo

pytestmark = pytest.mark.system


def test_a_fault_is_a_panic_on_any_thread_and_under_faulthandler(script):
    done = script("""
        import faulthandler, pipeline

        for switch in (faulthandler.disable, faulthandler.enable, faulthandler.disable):
            switch()
            errors = [raised(pipeline.peek, None), *in_threads(lambda _: raised(pipeline.peek, None), 2)]
            print(*{(type(error).__name__, "nil pointer dereference" in str(error)) for error in errors})
    """)
    assert done.stdout.splitlines() == ["('GoPanic', True)"] * 3


@pytest.mark.two_modules
def test_each_of_two_runtimes_takes_its_own_faults(script, twin):
    script("""
        import pipeline, pipeline_twin

        for module in (pipeline, pipeline_twin, pipeline):
            assert type(raised(module.peek, None)) is module.runtime.GoPanic
    """)


def test_spawned_workers(script):
    done = script("""
        import multiprocessing, numpy as np, pipeline

        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(2) as pool:
                print([t.tolist() for t in pool.map(pipeline.echo, [np.arange(2), np.ones(1)])])
                print(type(raised(pool.apply, pipeline.peek, [None])).__name__)
    """)
    assert done.stdout.splitlines() == ["[[0, 1], [1.0]]", "GoPanic"]


def test_more_memory_than_there_is(script):
    done = script("""
        import dlpackgo

        print(type(raised(dlpackgo.zeros, 1 << 48, "uint8")).__name__, dlpackgo.zeros(1 << 24, "uint8")[-1])
    """)
    assert done.stdout.split() == ["MemoryError", "0"]


def test_64_bit_integers_are_whole_where_a_long_is_not():
    for x in (
        np.array([-(2**62)], "i8"),
        np.array([2**63 + 1], "u8"),
        np.array([-5], "l"),
        np.array([5], "L"),
    ):
        t = dlpackgo.from_dlpack(memoryview(x))
        assert (t[0], t.tolist(), memoryview(t).tolist(), t.numpy().dtype) == (x[0], [x[0]], [x[0]], x.dtype)


def test_the_cuda_driver_is_looked_for_by_its_name_here(script):
    done = script("""
        import pipeline

        print(pipeline.why_no_cuda())
    """)
    name = {"win32": "nvcuda.dll", "darwin": "libcuda.dylib"}.get(sys.platform, "libcuda.so.1")
    assert name in done.stdout or "cuInit" in done.stdout or done.stdout == "<nil>\n"  # where there is one


@pytest.mark.host_only
@pytest.mark.parametrize("when", ["before the import", "before the call", "in a callable"])
def test_go_keeps_subnormal_numbers_where_the_caller_flushes_them(script, when):
    done = script(f"""
        import torch

        def flush_if(now):
            if now == {when!r}:
                assert torch.set_flush_denormal(True)

        def flushes(smallest=5e-324):
            return smallest * 2 == 0

        flush_if("before the import")
        import pipeline

        flush_if("before the call")
        print(pipeline.floats_are_gos(lambda: flush_if("in a callable")), flushes())
    """)
    assert done.stdout == f"True {when != 'in a callable'}\n"


@pytest.mark.linux
def test_go_rounds_to_the_nearest_whatever_the_caller_does(script):
    done = script("""
        import ctypes, platform

        libm, upward = ctypes.CDLL("libm.so.6"), {"x86_64": 0x800, "aarch64": 0x400000}[platform.machine()]
        libm.fesetround(upward)
        import pipeline

        print(pipeline.floats_are_gos(int), libm.fegetround() == upward)
    """)
    assert done.stdout == "True True\n"
