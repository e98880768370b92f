"""An extension on pkg/exchange that is written by hand, and so has no runtime package."""

import sysconfig

import pytest

from support import LESS_COLLECTING, ROOT, run, run_python


@pytest.fixture(scope="module")
def by_hand(tmp_path_factory):
    """Run a snippet that can import the extension, and return the lines that it prints."""
    directory = tmp_path_factory.mktemp("byhand")
    build = [
        "go",
        "build",
        "-buildmode=c-shared",
        "-trimpath",
        "-buildvcs=false",
        "-o",
        directory / "byhand.so",
    ]
    flags = {"CGO_CFLAGS": f"-O2 '-I{sysconfig.get_path('include')}'", "CGO_LDFLAGS": None}
    run([*build, "./tests/exchange/testdata/byhand"], cwd=ROOT, env={**LESS_COLLECTING, **flags})
    return lambda code: run_python(code, env={"PYTHONPATH": str(directory)}).stdout.splitlines()


def test_each_route_shares_memory(by_hand):
    assert by_hand("""
        import sys, byhand, numpy as np, torch

        class Wrapped:
            def __dlpack__(self, **keywords):
                return a.__dlpack__(**keywords)

        a = np.arange(6.0)
        for x in a, memoryview(a), a.__dlpack__(), Wrapped(), torch.from_numpy(a):
            t = byhand.take(x)
            print(t.data_ptr == np.from_dlpack(t).ctypes.data == a.ctypes.data, t.shape, t[5])
        print(type(t), "dlpackgo" in sys.modules)
    """) == [*["True (6,) 5.0"] * 5, "<class 'dlpackgo.Tensor'> False"]


def test_errors_pickle_as_their_built_in_base(by_hand):
    assert by_hand("""
        import pickle, byhand, numpy as np

        for x in 1, np.array(["a"]):
            error = byhand.take(x)
            copy = pickle.loads(pickle.dumps(error))
            print(type(error), type(copy), copy.args == error.args)
    """) == [
        "<class 'dlpackgo.NotATensorError'> <class 'TypeError'> True",
        "<class 'dlpackgo.UnsupportedError'> <class 'BufferError'> True",
    ]


def test_a_traceback_has_source_lines(by_hand):
    assert by_hand("""
        import os, traceback, byhand, numpy as np

        (frame,) = traceback.extract_tb(byhand.take(np.ma.array([1])).__traceback__)
        print(os.path.basename(frame.filename), frame.name, frame.line.partition("(")[0])
    """) == ["_negotiate.py take raise UnsupportedError"]


def test_threads_may_all_come_first(by_hand):
    assert by_hand("""
        from concurrent.futures import ThreadPoolExecutor
        import byhand

        with ThreadPoolExecutor(8) as pool:
            tensors = list(pool.map(byhand.take, [b"ab"] * 8))
        print(len({type(t) for t in tensors}), [t[1] for t in tensors])
    """) == [f"1 {[98] * 8}"]


def test_signal_handlers_are_left_alone(by_hand):
    assert by_hand("""
        import ctypes, faulthandler, signal, byhand

        def handler():
            action = (ctypes.c_void_p * 32)()
            ctypes.CDLL(None).sigaction(signal.SIGSEGV, None, action)
            return action[0]

        byhand.take(b"a")
        faulthandler.enable()
        before = handler()
        byhand.take(b"a")
        print(handler() == before, hasattr(faulthandler.enable, "__wrapped__"))
    """) == ["True False"]
