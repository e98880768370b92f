"""Write-back, no_copies(), and results that are parts of arguments."""

import gc
import weakref

import numpy as np
import pytest
import torch
from binding_layouts import address, copies, frozen, jax64, misaligned, on_host
from numpy.testing import assert_array_equal


@pytest.mark.parametrize(
    "make", [frozen, on_host(jax64), tuple, on_host(lambda x: torch.tensor(x[0]).expand(3))]
)
def test_a_writer_that_changes_nothing_takes_what_cannot_be_written(kinds, make):
    with copies(kinds, 1):
        kinds.clamp(make(np.ones(3)), 1)
    with pytest.raises(ValueError, match=r"clamp\(\) argument 'x': the function wrote to it"):
        kinds.clamp(make(np.ones(3)), 0)


def test_only_changes_go_back_so_overlapping_copies_do_not_undo_each_other(kinds):
    x = np.arange(6.0)
    kinds.set_ends(x[::2], x[::2])
    assert x.tolist() == [-1, 1, 2, 3, -2, 5]


def test_a_copy_does_not_undo_a_write_in_place(kinds):
    x = np.arange(4.0)
    kinds.set_ends(x[1:], x[::-1])
    assert x.tolist() == [-2, -1, 2, 3]


def test_nan_is_no_change(kinds):
    x = frozen(np.array([np.nan, 0.0]))
    with copies(kinds, 1):
        kinds.clamp(x, 1)


def test_lists_get_the_changed_items(kinds):
    x = [1, 5, 2]
    kinds.clamp(x, 2)
    assert [(type(v), v) for v in x] == [(int, 1), (float, 2.0), (int, 2)]


def test_nested_lists_are_written_in_place(kinds):
    first, second = [0, 0], np.zeros(1)
    kinds.number_rows([first, second])
    assert (first, second.tolist()) == ([100, 101], [102])


@pytest.mark.parametrize("cut", [lambda m: m, lambda m: m.T, lambda m: m[::-1, 1:]])
def test_exchanged_rows_go_back(kinds, cut):
    m = cut(np.arange(12.0).reshape(3, 4))
    want = m[::-1].copy()
    kinds.flip_rows(m)
    assert_array_equal(m, want)


def test_exchanged_rows_of_a_list_keep_their_objects(kinds):
    a, b = [1.0], np.zeros(2)
    rows = [a, b]
    kinds.flip_rows(rows)
    assert rows[0] is b and rows[1] is a


@pytest.mark.parametrize("order", "CF")
def test_a_row_returned_or_kept_after_the_rows_were_reordered(kinds, keeping, order):
    a, b = (np.array([[1.0, 2.0], [3.0, 4.0]], order=order) for _ in range(2))
    assert kinds.flip_to_first(a).tolist() == [3, 4]
    keeping.flip_and_keep_first(b)
    assert keeping.kept().tolist() == [3, 4]
    assert a.tolist() == b.tolist() == [[3, 4], [1, 2]]


@pytest.mark.parametrize("order", "CF")
def test_rows_exchanged_between_arguments(kinds, order):
    a, b = np.zeros((2, 2), order=order), np.ones((2, 2), order=order)
    kinds.exchange_first_rows(a, b)
    assert (a.tolist(), b.tolist()) == ([[1, 1], [0, 0]], [[0, 0], [1, 1]])


def test_rows_that_cannot_go_back(kinds):
    with pytest.raises(ValueError, match="read-only"):
        kinds.flip_rows(frozen(np.eye(2)))
    with pytest.raises(ValueError, match="length of row 0 from 2 to 1"):
        kinds.shorten_row(np.eye(2))


def test_lists_and_dicts_of_other_values_go_back(kinds):
    words, counts, arrays = ["b", "a"], {"none": 0, "one": 1}, {"array": np.zeros(4)[::2], "list": [0]}
    kinds.sort_words(words)
    assert words == ["a", "b"]
    kinds.shout(words)
    assert words == ["A", "B"]
    kinds.tidy(counts)
    assert counts == {"one": 1, "size": 1}
    kinds.number_each(arrays)
    assert (arrays["array"].tolist(), arrays["list"]) == ([100, 101], [100])
    with pytest.raises(ValueError, match="tuple is read-only"):
        kinds.sort_words(("b", "a"))


@pytest.mark.parametrize(
    ("x", "why"),
    [
        (np.zeros(4)[::2], "gaps"),
        (misaligned(np.zeros(2)), "misaligned"),
        (frozen(np.zeros(2)), "read-only"),
        ([0.0], "list"),
    ],
)
def test_no_copies_refuses_before_the_function_runs(kinds, x, why):
    with copies(kinds, 0), kinds.runtime.no_copies():
        with pytest.raises(BufferError, match=rf"number\(\) argument 'x'.*{why}"):
            kinds.number(x)
    assert not any(x)


def test_no_copies_allows_what_is_shared(kinds):
    x = np.zeros((2, 4))
    with kinds.runtime.no_copies():
        kinds.number_view(x.T)
        assert kinds.read(frozen(x[1])).tolist() == [101, 103, 105, 107]


PARTS = {
    "tail": (lambda k, x: k.tail(x), lambda x: x.ravel()[1:]),
    "method": (lambda k, x: k.Methods().tail(x), lambda x: x.ravel()[1:]),
    "tuple": (lambda k, x: k.halves(x)[1], lambda x: x.ravel()[8:]),
    "ragged": (lambda k, x: k.chunks(x, 5)[1], lambda x: x.ravel()[5:10]),
    "map": (lambda k, x: k.named(x)["tail"], lambda x: x.ravel()[1:]),
    "row": (lambda k, x: k.last_row(x), lambda x: x[-1]),
    "view": (lambda k, x: k.transpose_view(x), lambda x: x.T),
    "view-data": (lambda k, x: k.view_data(x), lambda x: x.ravel()),
    "view-tensor": (lambda k, x: k.view_tensor(x), lambda x: x),
    "tensor": (lambda k, x: k.same(x), lambda x: x),
    "tensor-twice": (lambda k, x: k.twice(x)[1], lambda x: x),
    "tensor-data": (lambda k, x: k.tensor_data(x), lambda x: x.ravel()),
    "transpose": (lambda k, x: k.transpose_matrix(x), lambda x: x.T),
    "corner": (lambda k, x: k.corner(x), lambda x: x[1:3, 1:3]),
    "column": (lambda k, x: k.column(x, 2), lambda x: x[:, 2]),
}


@pytest.mark.parametrize("part", PARTS)
def test_a_part_of_an_argument_is_shared_and_keeps_it_alive(kinds, part):
    call, cut = PARTS[part]
    x = np.arange(16.0).reshape(4, 4).copy()
    alive, want, where = weakref.ref(x), cut(x).tolist(), address(cut(x))
    with copies(kinds, 0):
        out = call(kinds, x)
    del x
    assert alive() is not None
    assert (address(out), out.tolist()) == (where, want)
    del out
    assert alive() is None


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("make", [frozen, on_host(jax64)])
def test_a_part_of_a_read_only_argument_is_read_only(kinds, part, make):
    call, cut = PARTS[part]
    x = make(np.arange(16.0).reshape(4, 4))
    out = call(kinds, x)
    assert (np.asarray(out).flags.writeable, address(out)) == (False, address(cut(np.asarray(x))))


@pytest.mark.host_only
@pytest.mark.parametrize("part", PARTS)
def test_a_part_of_a_torch_tensor_outlives_its_storage_being_replaced(kinds, part):
    call, cut = PARTS[part]
    x = torch.arange(16.0, dtype=torch.float64).reshape(4, 4).clone()
    want, out = cut(x.numpy().copy()).tolist(), call(kinds, x)
    x.data = torch.zeros(1, dtype=torch.float64)
    others = [torch.full((4, 4), -1.0, dtype=torch.float64) for _ in range(50)]
    assert out.tolist() == want != others[0].tolist()


def test_views_say_whether_a_result_is_writable(kinds):
    x = np.arange(3.0)
    assert not kinds.transpose_view(x).flags.writeable
    kinds.reverse_view(x)[0] = -1
    assert x.tolist() == [0, 1, -1]


def test_a_part_of_a_copy_has_the_values_and_holds_no_import(kinds):
    imports = kinds.runtime.stats().live_imports
    out = kinds.tail(np.arange(6.0)[::2])
    gc.collect()
    assert (out.tolist(), kinds.runtime.stats().live_imports) == ([2, 4], imports)


@pytest.mark.host_only
def test_results_are_counted_until_the_last_user_goes(kinds):
    imports, exports, _ = kinds.runtime.stats()
    fresh, part = np.from_dlpack(kinds.read([1.0])), torch.from_dlpack(kinds.tail(np.zeros(3)))
    assert kinds.runtime.stats()[:2] == (imports + 1, exports + 1)
    del fresh, part
    assert kinds.runtime.stats()[:2] == (imports, exports)


def test_our_own_results_go_back_in_without_a_copy(kinds):
    first = kinds.read([0, 1, 2])
    with copies(kinds, 0):
        second = kinds.tail(first)
    assert address(second) == address(first) + 8
    del first
    kinds.number(second)
    assert second.tolist() == [100, 101]


def test_a_bad_later_argument_releases_the_earlier_ones(kinds):
    x = np.zeros(4)
    alive = weakref.ref(x)
    with pytest.raises(TypeError, match="'b'"):
        kinds.set_ends(x[::2], "text")
    del x
    assert alive() is None


def test_a_handle_knows_that_it_is_read_only(kinds):
    x = np.zeros(2)
    kinds.number_tensor(x[::-1])
    assert x.tolist() == [101, 100]
    with pytest.raises(ValueError, match="read-only"):
        kinds.number_tensor(frozen(x))
