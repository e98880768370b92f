"""The ways in which NumPy, torch, JAX and Arrow really behave, when we take and when we give."""

import warnings

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pyarrow as pa
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

import dlpackgo

TAKERS = {
    "from_dlpack": lambda tables, x: dlpackgo.from_dlpack(x),
    "from_dlpack, copy": lambda tables, x: dlpackgo.from_dlpack(x, copy=True),
    "view argument": lambda tables, x: tables.look(x),
    "tensor argument": lambda tables, x: tables.echo(x),
    "exchange.Import": lambda tables, x: tables.take(x),
    "exchange.Borrow": lambda tables, x: tables.borrow(x),
}


@pytest.fixture(params=TAKERS)
def take(request, tables):
    return lambda x: TAKERS[request.param](tables, x)


def freed():
    x = torch.ones(8)[2:]
    x.untyped_storage().resize_(0)
    return x


def fake():
    with FakeTensorMode():
        return torch.ones(3)


class Plain(torch.Tensor):
    pass


TORCH_REFUSED = {
    "negated": (lambda: torch.tensor([1 + 2j]).conj().imag, r"resolve_neg\(\)"),
    "negated matrix": (lambda: torch.ones(3, 5, dtype=torch.cfloat).conj().imag.T, r"resolve_neg\(\)"),
    "negated 0-d": (lambda: torch.tensor(2j).conj().imag, r"resolve_neg\(\)"),
    "negated privately": (lambda: torch._neg_view(torch.ones(3)), r"resolve_neg\(\)"),
    "negated and restrided": (
        lambda: torch.tensor([1j, 2j]).conj().imag.as_strided((2,), (1,)),
        "resolve_neg",
    ),
    "conjugated": (lambda: torch.tensor([1 + 2j, 3j]).conj(), r"resolve_conj\(\)"),
    "requires grad": (lambda: torch.ones(2, requires_grad=True), r"detach\(\)"),
    "parameter": (lambda: torch.nn.Parameter(torch.ones(2)), r"detach\(\)"),
    "subclass with grad": (lambda: torch.ones(2, requires_grad=True).as_subclass(Plain), r"detach\(\)"),
    "freed storage": (freed, None),
    "fake": (fake, None),
    "masked": (lambda: torch.masked.masked_tensor(torch.ones(2), torch.tensor([True, False])), None),
    "sparse": (lambda: torch.eye(2).to_sparse(), None),
    "sparse rows": (lambda: torch.eye(2).to_sparse_csr(), None),
    "meta": (lambda: torch.ones(2, device="meta"), None),
    "quantised": (lambda: torch.quantize_per_tensor(torch.ones(2), 0.1, 0, torch.qint8), None),
    "nested": (lambda: torch.nested.nested_tensor([torch.ones(2), torch.ones(3)]), None),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", TORCH_REFUSED)
def test_torch_tensors_whose_memory_is_not_their_values(take, name):
    make, remedy = TORCH_REFUSED[name]
    with pytest.raises(BufferError, match=remedy) as caught:
        take(make())
    assert len(str(caught.value)) < 300 and "\n" not in str(caught.value)


def test_the_remedies_work():
    z = torch.tensor([1 + 2j]).conj()
    assert dlpackgo.from_dlpack(z.imag.resolve_neg()).tolist() == [-2]
    assert dlpackgo.from_dlpack(z.resolve_conj()).tolist() == [1 - 2j]
    assert dlpackgo.from_dlpack(z.conj().imag).tolist() == [2]


def test_plain_torch_tensors_take_the_table(take, monkeypatch):
    asked = []
    original = torch.Tensor.__dlpack__
    monkeypatch.setattr(torch.Tensor, "__dlpack__", lambda x, **k: asked.append(k) or original(x, **k))
    with torch.inference_mode():
        inference = torch.ones(2)
    for x in (torch.ones(2), torch.nn.Parameter(torch.ones(2), requires_grad=False), inference):
        take(x)
    assert [keywords for keywords in asked if not keywords.get("copy")] == []


def test_a_subclass_keeps_its_own_dlpack(tables):
    class Doubled(torch.Tensor):
        def __dlpack__(self, **keywords):
            return (2 * self.as_subclass(torch.Tensor)).__dlpack__(**keywords)

    class Child(Doubled):
        pass

    for cls in (Doubled, Child):
        x = torch.ones(3).as_subclass(cls)
        assert (dlpackgo.from_dlpack(x).tolist(), tables.sum(x)) == ([2, 2, 2], 6)


def test_a_subclass_may_export_what_torch_would_refuse():
    class Detaching(torch.Tensor):
        def __dlpack__(self, **keywords):
            return self.as_subclass(torch.Tensor).detach().__dlpack__(**keywords)

    assert dlpackgo.from_dlpack(torch.ones(2, requires_grad=True).as_subclass(Detaching)).tolist() == [1, 1]


def test_a_subclass_keeps_its_torch_function(take):
    class Guarded(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            if function is torch.Tensor.__dlpack__:
                raise RuntimeError("mine")
            return super().__torch_function__(function, types, args, kwargs)

    with pytest.raises((RuntimeError, BufferError), match="mine"):
        take(torch.ones(3).as_subclass(Guarded))


HOLDERS = {
    "from_dlpack": lambda tables, x: dlpackgo.from_dlpack(x),
    "through __dlpack__": lambda tables, x: dlpackgo.from_dlpack(x, copy=False),
    "slice of an argument": lambda tables, x: tables.head(x, x.numel()),
    "tensor argument": lambda tables, x: tables.echo(x),
}


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("change", [lambda x: setattr(x, "data", torch.ones(1)), torch.Tensor.set_])
def test_torch_cannot_free_what_we_hold(tables, holder, change):
    x = torch.arange(1000.0)
    storage = torch.multiprocessing.reductions.StorageWeakRef(x.untyped_storage())
    t = HOLDERS[holder](tables, x)
    change(x)
    assert not storage.expired()
    assert t.tolist() == list(range(1000))
    del t
    assert storage.expired()


def test_torch_cannot_reshape_what_we_hold():
    x = torch.arange(6).reshape(2, 3)
    held = [dlpackgo.from_dlpack(x), dlpackgo.from_dlpack(x, copy=False)]
    x.t_()
    assert [t.tolist() for t in held] == [[[0, 1, 2], [3, 4, 5]]] * 2


def test_torch_resize_moves_the_memory_away():
    x = torch.ones(4)
    t = dlpackgo.from_dlpack(x)
    x.resize_(1 << 20)
    assert t.data_ptr != x.data_ptr()


def test_torch_gets_a_copy_of_read_only_and_reversed_data(tables):
    a = np.arange(4.0)
    for view in (a[::-1], np.broadcast_to(a, (4,))):
        for x in (dlpackgo.from_dlpack(view).torch(), tables.echo_like(torch.ones(1), view)):
            assert x.tolist() == view.tolist()
            x.zero_()
    assert a.tolist() == [0, 1, 2, 3]


def test_a_tensor_that_torch_refuses_is_released_once():
    before = dlpackgo.stats()
    with pytest.raises(BufferError, match=r"Tensor.torch\(\)") as caught:
        dlpackgo.zeros(4, "float8_e3m4").torch()
    assert "\n" not in str(caught.value)
    del caught
    assert dlpackgo.stats() == before


def test_numpy_strides_of_size_1_axes_do_not_count(tables):
    a = np.lib.stride_tricks.as_strided(np.arange(4, dtype=np.float32), (1, 4, 1), (-7, 4, 1001))
    with tables.runtime.no_copies():
        assert (dlpackgo.from_dlpack(a).is_contiguous, tables.sum(a)) == (True, 6)


def test_numpy_misaligned_data_is_copied_for_go(tables):
    a = np.zeros(17, np.uint8)[1:].view(np.float32)
    a[:] = 1, 2, 3, 4
    same, _, _, values = tables.look(a)
    assert (same.data_ptr % 4, values.tolist()) == (0, [1, 2, 3, 4])
    assert (dlpackgo.from_dlpack(a).data_ptr, dlpackgo.from_dlpack(a).tolist()) == (
        a.ctypes.data,
        [1, 2, 3, 4],
    )
    tables.clear(a)
    assert a.tolist() == [0, 0, 0, 0]


def test_numpy_bool_bytes_above_1(tables):
    a = np.array([0, 1, 2, 255], np.uint8).view(bool)
    assert bytes(tables.look(a)[3]) == b"\0\1\1\1"
    assert dlpackgo.from_dlpack(a).tolist() == [False, True, True, True]


NUMPY_REFUSED = {
    "masked": lambda: np.ma.array([1.0, 2.0], mask=[True, False]),
    "big-endian": lambda: np.arange(3, dtype=">f4"),
    "big-endian buffer": lambda: memoryview(np.arange(3, dtype=">f4")),
    "field as a buffer": lambda: memoryview(np.zeros(3, "f4,u1")["f0"]),
    "records": lambda: np.zeros(3, "f4,u1"),
    "objects": lambda: np.array([None]),
    "text": lambda: np.array(["a"]),
    "dates": lambda: np.zeros(2, "datetime64[s]"),
    "one date": lambda: np.datetime64("2020-01-01"),
    "long double": lambda: np.zeros(2, np.longdouble),
    "variable-length text": lambda: np.zeros(2, np.dtypes.StringDType()),
}


@pytest.mark.parametrize("name", NUMPY_REFUSED)
def test_numpy_arrays_that_dlpack_cannot_describe(take, name):
    with pytest.raises(BufferError):
        take(NUMPY_REFUSED[name]())


def test_an_ml_dtypes_array_comes_in_if_numpy_can_export_it():
    a = np.array([1.5, -2], ml_dtypes.bfloat16)
    try:
        a.__dlpack__(max_version=(1, 3))
    except BufferError:
        with pytest.raises(BufferError):
            dlpackgo.from_dlpack(a)
    else:
        t = dlpackgo.from_dlpack(a)
        assert (t.dtype, t.tolist(), t.data_ptr) == ("bfloat16", [1.5, -2], a.ctypes.data)


def test_numpy_strides_that_are_no_multiple_of_the_item_size(tables):
    field = np.array([(1, 0), (2, 0)], "f4,u1")["f0"]
    for take in (dlpackgo.from_dlpack, tables.sum, tables.take):
        with pytest.raises(BufferError, match="no multiple of the item size"):
            take(field)
    assert dlpackgo.from_dlpack(field, copy=True).tolist() == [1, 2]


def test_numpy_subclasses_come_in(tmp_path):
    mapped = np.memmap(tmp_path / "data", np.float32, "w+", shape=3)
    t = dlpackgo.from_dlpack(mapped)
    assert (t.data_ptr, t.readonly) == (mapped.ctypes.data, False)
    assert dlpackgo.from_dlpack(np.memmap(tmp_path / "data", np.float32, "r")).readonly


def test_numpy_cannot_reshape_or_resize_what_we_hold():
    a = np.arange(6)
    t = dlpackgo.from_dlpack(a)
    with pytest.raises(ValueError, match="resize"):
        a.resize(1000)
    with warnings.catch_warnings(action="ignore"):
        a.shape = 2, 3
    assert t.shape == (6,)


@pytest.mark.parametrize("dtype", ["bool", "int8", "float32", "complex64", "bfloat16", "float8_e4m3fn"])
def test_jax_comes_in_read_only_and_goes_back_in_place(dtype):
    x = jnp.asarray(np.arange(6).reshape(2, 3).astype(dtype))
    with dlpackgo.no_copies():
        t = dlpackgo.from_dlpack(x)
        back = t.jax()
    assert (t.readonly, str(t.dtype), t.shape) == (True, dtype, (2, 3))
    assert t.data_ptr == x.unsafe_buffer_pointer() == back.unsafe_buffer_pointer()
    assert back.tolist() == x.tolist()


def test_jax_float4_passes_through():
    t = dlpackgo.from_dlpack(jnp.zeros(4, jnp.float4_e2m1fn))
    assert (str(t.dtype), t.dtype.lanes, t.shape) == ("float4_e2m1fn", 1, (4,))


def test_immutable_data_is_never_written(tables):
    for x in (jnp.ones(3), pa.array([1.0] * 3)):
        with pytest.raises(ValueError, match="read-only"):
            tables.clear(x)
        dlpackgo.from_dlpack(x).torch().zero_()
        dlpackgo.from_dlpack(x, copy=True).numpy()[:] = 0
        assert (x.tolist(), np.from_dlpack(dlpackgo.from_dlpack(x)).flags.writeable) == ([1, 1, 1], False)


@pytest.mark.parametrize("n", [1, 3, 17, 1000, 100_000])
def test_jax_takes_go_memory_in_place(n):
    t = dlpackgo.arange(n, "float32")
    for x in (jnp.from_dlpack(t), t.jax()):
        assert (x.unsafe_buffer_pointer(), np.asarray(x)[-1]) == (t.data_ptr, n - 1)


def jax_asks_for_legacy():
    """A legacy capsule cannot say read-only, so the answer decides whether such data is copied."""
    asked = {}

    class Producer:
        def __dlpack_device__(self):
            return 1, 0

        def __dlpack__(self, **keywords):
            asked.update(keywords)
            return np.zeros(1, "float32").__dlpack__(**keywords)

    jax.dlpack.from_dlpack(Producer())
    return asked.get("max_version") is None


@pytest.mark.parametrize(
    ("view", "copies"),
    [
        (lambda a: a.T, 0),
        (lambda a: a[:1], 0),
        (lambda a: a[:0], 0),
        (lambda a: a[0, 0, ...], 0),
        (lambda a: a[None, :, None], 0),
        (lambda a: a[:1][::-1], 0),
        (lambda a: a[1:], 1),  # misaligned
        (lambda a: a[:, ::2], 1),
        (lambda a: a[::-1], 1),
        (lambda a: np.broadcast_to(a, a.shape), int(jax_asks_for_legacy())),  # read-only
        (lambda a: np.broadcast_to(a[0], a.shape), 1),
    ],
)
def test_jax_layouts(view, copies):
    a = view(dlpackgo.arange(12, "float32").numpy().reshape(3, 4))
    before = dlpackgo.stats().copies
    x = dlpackgo.from_dlpack(a).jax()
    assert (x.shape, x.tolist(), dlpackgo.stats().copies - before) == (a.shape, a.tolist(), copies)
    assert (x + 1).tolist() == (a + 1).tolist()


def test_jax_never_narrows(tables):
    a = np.array([2**40 + 5])
    with pytest.raises(BufferError, match="jax_enable_x64"):
        dlpackgo.from_dlpack(a).jax()
    assert type(tables.echo_like(jnp.ones(1), a)) is np.ndarray
    with jax.enable_x64():
        assert dlpackgo.from_dlpack(a).jax().tolist() == [2**40 + 5]
        assert tables.echo_like(jnp.ones(1), a).tolist() == [2**40 + 5]


def test_like_answers_in_the_models_framework(tables):
    for model in (np.ones(1), torch.ones(1), jnp.ones(1), tables.echo(b"a")):
        result = tables.echo_like(model, dlpackgo.arange(3, "int32"))
        assert (type(result), result.tolist()) == (type(model), [0, 1, 2])
    assert type(tables.echo_like(dlpackgo.zeros(1), b"a")) is tables.runtime.Tensor


def test_arrow_comes_in_read_only():
    x = pa.array(range(6), pa.int32())[2:]
    t = dlpackgo.from_dlpack(x)
    assert (t.data_ptr, t.strides, t.readonly) == (x.buffers()[1].address + 8, (1,), True)
    del x
    assert t.tolist() == [2, 3, 4, 5]


@pytest.mark.parametrize("dtype", "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split())
@pytest.mark.parametrize("part", [slice(None), slice(3, 14), slice(None, None, -2), slice(0)])
def test_a_vector_is_an_arrow_array(dtype, part):
    x = np.random.default_rng(0).integers(0, 3, 20).astype(dtype)[part]
    before = dlpackgo.stats().copies
    array = pa.array(dlpackgo.from_dlpack(x))
    array.validate(full=True)
    is_copied = len(x) > 0 and (dtype == "?" or not x.flags.contiguous)
    assert (array.equals(pa.array(x)), dlpackgo.stats().copies - before) == (True, is_copied)
    assert not len(x) or (array.buffers()[1].address != x.ctypes.data) == is_copied


def test_an_arrow_array_holds_the_memory():
    before, array = dlpackgo.stats().live_exports, pa.array(dlpackgo.arange(3, "int32"))
    dlpackgo.arange(3).__arrow_c_array__()  # and capsules that nobody uses hold nothing
    assert (array.to_pylist(), dlpackgo.stats().live_exports) == ([0, 1, 2], before + 1)
    assert pa.table({"x": dlpackgo.arange(2, "int8")}).to_pydict() == {"x": [0, 1]}


def test_what_is_no_arrow_array():
    for x, error, message in [
        (np.zeros((2, 2)), ValueError, r"1 dimension, not shape \(2, 2\)"),
        (np.zeros(()), ValueError, "1 dimension"),
        (np.zeros(2, "c8"), TypeError, "no complex64"),
        (np.zeros(4)[::2], BufferError, "no_copies"),
        (np.zeros(17, "u1")[1:].view("f8"), BufferError, "aligned"),
    ]:
        with pytest.raises(error, match=message), dlpackgo.no_copies():
            pa.array(dlpackgo.from_dlpack(x))


@pytest.mark.parametrize(
    ("values", "reason"), [([1, None], "nulls"), (["a"], "not compatible"), ([True], "Bit")]
)
@pytest.mark.filterwarnings("ignore:Exporting an unversioned")
def test_arrows_refusals_come_through(values, reason):
    with pytest.raises(TypeError, match=reason):
        dlpackgo.from_dlpack(pa.array(values))
