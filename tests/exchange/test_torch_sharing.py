"""torch's read-only wrapper, and storage that is copied on write."""

import gc

import pytest
import torch
from torch.utils.dlpack import ReadOnlyTensorWrapper

import dlpackgo

N = 1 << 16  # large enough that freed memory is unmapped or reused


class Derived(ReadOnlyTensorWrapper):
    pass


class Overriding(ReadOnlyTensorWrapper):
    def __dlpack__(self, **keywords):
        return super().__dlpack__(**keywords)


@pytest.fixture(params=[ReadOnlyTensorWrapper, Derived, Overriding])
def wrap(request):
    return request.param


@pytest.fixture(params=["from_dlpack", "keywords", "Import", "result", "slice"])
def hold(request, tables):
    return {
        "from_dlpack": dlpackgo.from_dlpack,
        "keywords": lambda x: dlpackgo.from_dlpack(x, device="cpu", copy=False),
        "Import": tables.take,
        "result": tables.echo,
        "slice": lambda x: tables.head(x, N),
    }[request.param]


def is_lazy(x):
    return torch._C._is_cow_tensor(x)


def test_a_wrapper_is_shared_and_read_only(wrap, hold):
    x = torch.ones(N)
    t = hold(wrap(x))
    assert (t.readonly, t.data_ptr) == (True, x.data_ptr())
    x.set_(torch.zeros(1))
    assert t.numpy().sum() == N


@pytest.mark.parametrize("view", [lambda x: x, lambda x: x[::2], lambda x: x._lazy_clone()])
def test_go_reads_a_wrapper_and_does_not_write_it(tables, wrap, view):
    x = torch.ones(4)
    inner = view(x)
    assert tables.sum(wrap(inner)) == len(inner)
    with pytest.raises(ValueError, match="read-only"):
        tables.clear(wrap(inner))
    assert x.tolist() == [1] * 4 and inner.tolist() == [1] * len(inner) and x._version == 0


def test_a_copy_of_a_wrapper_is_writable(wrap):
    x = torch.ones(3)
    t = dlpackgo.from_dlpack(wrap(x), copy=True)
    t.numpy()[0] = 5
    assert (t.tolist(), x.tolist()) == ([5, 1, 1], [1, 1, 1])


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: torch.ones(2, requires_grad=True), "grad"),
        (lambda: torch.ones(2, dtype=torch.complex64).conj(), "conj"),
        (lambda: torch.ones(2)._neg_view(), "resolve_neg"),
    ],
)
def test_a_wrapper_does_not_hide_what_is_refused(wrap, hold, make, reason):
    with pytest.raises(BufferError, match=reason):
        hold(wrap(make()))


def test_a_wrapped_lazy_clone_is_not_copied_and_outlives_its_sharers(wrap, hold):
    original = torch.ones(N)
    clone = original._lazy_clone()
    t = hold(wrap(clone))
    assert is_lazy(clone) and t.data_ptr == original.const_data_ptr()
    clone.fill_(2)
    original.fill_(3)
    del original, clone
    gc.collect()
    litter = [torch.full((N,), 4.0) for _ in range(4)]
    assert t.numpy().sum() == N and all(t.data_ptr != x.data_ptr() for x in litter)


@pytest.mark.parametrize("written", [0, 1])
@pytest.mark.parametrize("through", [lambda x: x, lambda x: x[:], dlpackgo.from_dlpack])
def test_a_write_reaches_one_side_of_a_lazy_clone(tables, written, through):
    original = torch.ones(4)
    pair = [original, original._lazy_clone()]
    tables.clear(through(pair[written]))
    assert (pair[written].tolist(), pair[1 - written].tolist()) == ([0] * 4, [1] * 4)


def test_a_tensor_does_not_write_into_a_later_lazy_clone(tables, hold):
    x = torch.ones(N)
    t = hold(x)
    clone = x._lazy_clone()
    assert tables.sum(t) == N
    with pytest.raises(ValueError, match="read-only"):
        tables.clear(t)
    assert clone.sum() == N


@pytest.mark.parametrize(
    "move",
    [lambda x: (x._lazy_clone(), x.fill_(2)), lambda x: x.resize_(64 * N), lambda x: x.share_memory_()],
    ids=["lazy clone", "resize_", "share_memory_"],
)
def test_memory_that_torch_has_moved_never_reaches_go(tables, hold, move):
    x = torch.ones(N)
    t = hold(x)
    move(x)
    with pytest.raises(BufferError, match="torch has moved this Tensor's memory"):
        tables.sum(t)


def test_asarray_misreads_buffers_and_the_ways_out_do_not():
    t = dlpackgo.from_dlpack(torch.arange(4.0, dtype=torch.float64).reshape(2, 2))
    for buffer in t, memoryview(t.numpy()):
        assert torch.asarray(buffer, dtype=torch.float32).shape == (8,)
    for right in t.torch(), t.numpy():
        assert torch.asarray(right, dtype=torch.float32).tolist() == [[0, 1], [2, 3]]


@pytest.mark.parametrize(
    "view", [lambda x: x[3:3], lambda x: x[2:], lambda x: x[1], lambda x: x.view(2, 2).T]
)
@pytest.mark.parametrize("keywords", [{}, {"copy": False}])
def test_a_view_is_not_taken_to_have_moved(tables, view, keywords):
    x = view(torch.arange(4.0))
    assert tables.echo(dlpackgo.from_dlpack(x, **keywords)).tolist() == x.tolist()
