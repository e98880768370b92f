"""Tensors, functions and exceptions pickle; Go objects say why they do not."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from process_tools import raised

import dlpackgo

pytestmark = pytest.mark.host_only

PROTOCOLS = [2, 3, 4, 5, "out-of-band"]
NUMPY_DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split()
NUMPY_DTYPES += ["complex64", "complex128"]
LAYOUTS = {
    "C": lambda x: x,
    "Fortran": np.asfortranarray,
    "sliced": lambda x: x[1:, ::2],
    "offset": lambda x: x[1:],
    "reversed": lambda x: x[::-1, ::-1],
    "broadcast": lambda x: np.broadcast_to(x[1], (2, 4)),
    "0-d": lambda x: x[1, 1, ...],
    "empty": lambda x: x[:0],
    "rank 64": lambda x: x.reshape((1,) * 62 + x.shape),
    "misaligned": lambda x: np.frombuffer(bytearray(b"." + x.tobytes()), x.dtype, offset=1),
}


def round_trip(value, protocol):
    if protocol != "out-of-band":
        return pickle.loads(pickle.dumps(value, protocol))
    buffers = []
    data = pickle.dumps(value, 5, buffer_callback=buffers.append)
    return pickle.loads(data, buffers=[bytearray(buffer.raw()) for buffer in buffers])


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_numpy_dtype_survives(layout, protocol):
    for dtype in NUMPY_DTYPES:
        x = LAYOUTS[layout]((np.arange(12) % 7).reshape(3, 4).astype(dtype))
        t = round_trip(dlpackgo.from_dlpack(x), protocol)
        assert (type(t), t.is_contiguous, t.readonly) == (dlpackgo.Tensor, True, not x.flags.writeable)
        np.testing.assert_array_equal(t.numpy(), x, strict=True)
        assert not np.shares_memory(t.numpy(), x)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2", "float4_e2m1fn_x2"])
def test_dtypes_that_numpy_lacks_survive(name, protocol):
    import torch

    x = torch.arange(48, dtype=torch.uint8).view(getattr(torch, name)).reshape(2, -1)
    bits = torch.uint8 if x.itemsize == 1 else torch.int16
    for original in x, x.T:
        back = round_trip(dlpackgo.from_dlpack(original), protocol).torch()
        assert (back.dtype, back.view(bits).tolist()) == (x.dtype, original.view(bits).tolist())


def test_out_of_band_buffers_are_not_copied_either_way():
    before = dlpackgo.stats()
    t, buffers = dlpackgo.arange(100_000), []
    data = pickle.dumps(t, 5, buffer_callback=buffers.append)
    back = pickle.loads(data, buffers=buffers)
    assert len(data) < 200
    assert (back.data_ptr, back.readonly, dlpackgo.stats().copies) == (t.data_ptr, False, before.copies)
    del t, buffers
    assert back.numpy()[-1] == 99_999
    del back
    assert dlpackgo.stats() == before


def test_a_writable_tensor_never_writes_to_a_read_only_buffer():
    buffers = []
    data = pickle.dumps(dlpackgo.arange(3, "uint8"), 5, buffer_callback=buffers.append)
    frozen = bytes(buffers[0])
    back = pickle.loads(data, buffers=[frozen])
    back.numpy()[0] = 9
    assert (back.tolist(), list(frozen)) == ([9, 1, 2], [0, 1, 2])


def test_a_read_only_tensor_gives_a_read_only_buffer():
    buffers = []
    pickle.dumps(dlpackgo.from_dlpack(b"abc"), 5, buffer_callback=buffers.append)
    assert [(bytes(buffer), buffer.raw().readonly) for buffer in buffers] == [(b"abc", True)]


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_the_copy_module_gives_independent_tensors(duplicate):
    t = dlpackgo.arange(3)
    other = duplicate(t)
    other.numpy()[0] = 9
    assert (t.tolist(), other.tolist()) == ([0, 1, 2], [9, 1, 2])


def test_a_stored_version_1_pickle_opens():
    """The file stands for users' saved data, so it is never written again."""
    stored = pickle.loads(Path(__file__).with_name("testdata").joinpath("tensors_v1.pickle").read_bytes())
    tensors = {protocol: pickle.loads(data) for protocol, data in stored.items()}
    assert list(tensors) == [2, 3, 4, 5]
    for found in tensors.values():
        assert [(str(t.dtype), t.shape, t.readonly, t.tolist()) for t in found] == [
            ("float32", (2, 3), False, [[0, 2, 4], [1, 3, 5]]),
            ("int64", (), False, 2**40 + 5),
            ("uint8", (3,), True, [97, 98, 99]),
            ("bool", (2,), False, [True, False]),
            ("complex128", (1,), False, [1 + 2j]),
            ("bfloat16", (3,), False, [0, 1, 2]),
            ("float64", (0, 4), False, []),
        ]


@pytest.mark.parametrize(
    ("field", "value", "kind", "message"),
    [
        (0, 2, ValueError, "format 2; rebuild with a newer dlpackgo"),
        (1, (2, 0, 1), BufferError, "unpickling a Tensor"),
        (3, (4,), BufferError, r"24 bytes are not .* shape \(4,\)"),
        (3, (2,), BufferError, r"24 bytes are not .* shape \(2,\)"),
        (3, (-3,), BufferError, "unpickling a Tensor"),
        (3, (2**61 + 3,), BufferError, "unpickling a Tensor"),
        (4, "big", ValueError, "big-endian"),
        (5, b"", BufferError, "0 bytes are not"),
    ],
)
def test_a_pickle_that_cannot_be_right_is_refused(field, value, kind, message):
    restore, fields = dlpackgo.arange(3).__reduce_ex__(4)
    with pytest.raises(kind, match=message):
        restore(*fields[:field], value, *fields[field + 1 :])


def test_a_built_modules_pickle_needs_only_that_module(pipeline, script):
    done = script(f"""
        import pickle

        t = pickle.loads({pickle.dumps(pipeline.runtime.from_dlpack(pipeline.sample(1, 2)))})
        print(type(t).__module__, t.tolist(), "dlpackgo" in sys.modules, "numpy" in sys.modules)
    """)
    assert done.stdout == "pipeline.runtime [1000.0, 1001.0] False False\n"


@pytest.mark.parametrize("protocol", [2, 5])
def test_functions_and_classes_pickle_by_name(pipeline, protocol):
    runtime = pipeline.runtime
    for named in pipeline.sample, pipeline.Counter, pipeline.Counter.add, runtime.from_dlpack, runtime.Tensor:
        assert round_trip(named, protocol) is named


@pytest.mark.parametrize("protocol", [2, 5])
def test_exceptions_pickle(pipeline, protocol):
    errors = [raised(pipeline.fail, n) for n in range(3)]
    errors += [raised(pipeline.tail, []), raised(pipeline.filled, 1, 256), raised(pipeline.sum, object())]
    errors += [raised(pipeline.runtime.from_dlpack, 3), raised(pipeline.filled_view, 1 << 60, 0)]
    errors += [raised(lambda: pipeline.sample(0, 1).__dlpack__(dl_device=(4, 0)))]
    for error in errors:
        back = round_trip(error, protocol)
        vars(error).pop("_in_go", None)  # a handle on Go's own error, which stays in this process
        assert (type(back), back.args, vars(back)) == (type(error), error.args, vars(error))
    assert "pipeline.Tail" in round_trip(errors[3], protocol).stack


def test_a_dtype_pickles():
    dtype = round_trip(dlpackgo.zeros(1, "bfloat16").dtype, 2)
    assert (dtype, dtype.code, dtype.bits, dtype.lanes) == ("bfloat16", 4, 16, 1)


def test_go_objects_and_iterators_refuse(pipeline):
    for value in pipeline.Mapper(), pipeline.Mapper().map, pipeline.refilled(1):
        with pytest.raises(TypeError, match="create it in the worker"):
            pickle.dumps(value)
