"""A copy or a move that the producer does not make, we make, however it refuses."""

import os
import sys

import jax.numpy as jnp
import numpy as np
import pyarrow as pa
import pytest
import torch
import tvm_ffi
from dlpeer import CPU, CUDA, Producer

from support import run, run_python

VALUES = [0, 1, 2, 3, 4, 5]


class Derived(np.ndarray):
    pass


def floats():
    return np.arange(6, dtype=np.float32)


FRAMEWORKS = {
    "numpy": floats,
    "numpy reversed": lambda: floats()[::-1].copy()[::-1],
    "numpy subclass": lambda: floats().view(Derived),
    "torch": lambda: torch.from_numpy(floats()),
    "jax": lambda: jnp.asarray(floats()),
    "pyarrow": lambda: pa.array(floats()),
    "tvm-ffi": lambda: tvm_ffi.from_dlpack(floats()),
}
REFUSALS = [BufferError, RuntimeError, NotImplementedError, ValueError, TypeError, AssertionError]


@pytest.fixture
def runtime(streams, driver):
    return streams.runtime


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_every_framework_is_copied_and_moved(runtime, name):
    x = FRAMEWORKS[name]()
    plain = runtime.from_dlpack(x)
    for keywords in {"copy": False}, {"device": "cpu"}, {"device": "cpu", "copy": False}:
        same = runtime.from_dlpack(x, **keywords)
        assert (same.data_ptr, same.readonly) == (plain.data_ptr, plain.readonly)
    for keywords, device in [
        ({"copy": True}, CPU),
        ({"copy": True, "device": "cpu"}, CPU),
        ({"device": "cuda:0"}, CUDA),
        ({"device": "cuda:0", "copy": True, "stream": 112}, CUDA),
    ]:
        before = runtime.stats().copies
        t = runtime.from_dlpack(x, **keywords)
        assert (t.device, t.readonly, runtime.stats().copies - before) == ((device, 0), False, 1)
        assert t.data_ptr != plain.data_ptr and runtime.from_dlpack(t, device="cpu").tolist() == VALUES
    with pytest.raises(BufferError, match="copy=False"):
        runtime.from_dlpack(x, device="cuda:0", copy=False)
    with runtime.no_copies(), pytest.raises(BufferError, match="no_copies"):
        runtime.from_dlpack(x, device="cuda:0")


def refusing(error, **keywords):
    """Return a producer that, as CuPy's on a GPU does, exports its tensor only as it is."""

    class Refusing(Producer):
        def __dlpack__(self, *, dl_device=None, copy=None, **rest):
            if copy or dl_device not in (None, self.device):
                raise error("not supported")
            return super().__dlpack__(**rest)

    return Refusing(**keywords)


@pytest.mark.parametrize("error", REFUSALS)
@pytest.mark.parametrize(
    ("home", "keywords", "device", "stream"),
    [
        ((CPU, 0), {"copy": True}, (CPU, 0), None),
        ((CPU, 0), {"device": "cuda:1", "stream": 112}, (CUDA, 1), None),
        ((CUDA, 0), {"copy": True, "stream": 112}, (CUDA, 0), 112),
        ((CUDA, 0), {"device": "cpu"}, (CPU, 0), 1),
        ((CUDA, 0), {"device": "cuda:1", "stream": 1000}, (CUDA, 1), 1),
    ],
)
def test_any_refusal(runtime, error, home, keywords, device, stream):
    p = refusing(error, device=home)
    t = runtime.from_dlpack(p, **keywords)
    assert (t.device, t.readonly, p.counts) == (device, False, (1, 1))
    assert runtime.from_dlpack(t, device="cpu").tolist() == VALUES
    assert [asked.get("stream") for asked in p.asked] == [stream]


def test_an_interrupt_is_no_refusal(runtime):
    with pytest.raises(KeyboardInterrupt):
        runtime.from_dlpack(refusing(KeyboardInterrupt), copy=True)


@pytest.mark.filterwarnings("ignore:Exporting an unversioned")
def test_a_producer_that_cannot_export_at_all_says_why(runtime):
    with pytest.raises(pa.ArrowTypeError, match="nulls") as caught:
        runtime.from_dlpack(pa.array([1, None]), copy=True)
    assert caught.value.__context__ is None


def test_a_producer_that_ignores_the_device_has_made_no_copy(runtime):
    before = runtime.stats().copies
    with runtime.no_copies():
        assert runtime.from_dlpack(Producer(), device="cuda:0", copy=True).device == (CUDA, 0)
    assert runtime.stats().copies == before + 1


@pytest.mark.parametrize("keywords", [{"copy": False}, {"device": "cpu"}])
def test_a_producer_that_knows_only_max_version_stays_writable(runtime, keywords):
    class Partial(Producer):
        def __dlpack__(self, *, stream=None, max_version=None):
            return self.capsule(versioned=max_version is not None)

    assert not runtime.from_dlpack(Partial(), **keywords).readonly


def old_numpy(cache, version):
    """Return a directory that holds a version of NumPy, installed once."""
    directory = cache.mkdir("numpy") / version
    if not directory.exists():
        partial = directory.with_name(f"{version}.{os.getpid()}")
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--only-binary=:all:"]
        run([*pip, "--target", partial, f"numpy=={version}"])
        partial.rename(directory)
    return directory


# The first has only legacy capsules, and the second refuses a device with RuntimeError.
@pytest.mark.parametrize("version", ["1.26.4", "2.3.5"])
def test_old_numpy(streams, driver, cache, version):
    code = """
        import numpy as np
        from streams.runtime import from_dlpack

        class Derived(np.ndarray):
            pass

        print(np.__version__)
        for kind in np.ndarray, Derived:
            for writable in True, False:
                for x in np.arange(6.0), np.arange(6.0).reshape(2, 3).T[::-1], np.array(1.0):
                    x = x.view(kind)
                    x.flags.writeable = writable
                    for keywords in {}, {"copy": False}, {"device": "cpu"}:
                        t = from_dlpack(x, **keywords)
                        assert (t.readonly, t.data_ptr) == (not writable, x.ctypes.data), (kind, keywords)
                    for keywords in {"copy": True}, {"device": "cuda:0"}, {"device": "cuda:0", "stream": 112}:
                        t = from_dlpack(x, **keywords)
                        assert not t.readonly and t.data_ptr != x.ctypes.data
                        assert from_dlpack(t, device="cpu").tolist() == x.tolist()
    """
    path = os.pathsep.join([str(old_numpy(cache, version)), os.environ["PYTHONPATH"]])
    assert run_python(code, env={"PYTHONPATH": path}).stdout.split() == [version]
