"""What each directive does to a call, and what a faulty one does to a build."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from binding_layouts import address, copies, frozen, on_host

from support import dlpackgo


@pytest.mark.host_only
def test_shapes_that_fit(kinds):
    assert kinds.weigh(np.zeros((2, 3)), point_weights=[1, 2]) == 2
    assert kinds.weigh(np.zeros((0, 3)), np.zeros(0)) == 0
    assert kinds.weigh(np.zeros((5, 3)), None) == 5
    assert kinds.square(torch.zeros(7, 2, 2)) == 2
    assert kinds.scalar(np.array(1.5)) == 1.5


@pytest.mark.parametrize(
    ("name", "shapes", "message"),
    [
        ("weigh", [(2, 4), (2,)], "'points'.*want shape (n, 3), got (2, 4)"),
        ("weigh", [(6,), (2,)], "'points'.*want shape (n, 3), got (6,)"),
        ("weigh", [(2, 3), (3,)], "'point_weights'.*want shape (n,) with n = 2 as in 'points', got (3,)"),
        ("weigh", [(2, 3), (2, 1)], "'point_weights'.*want shape (n,), got (2, 1)"),
        ("square", [(1, 2, 3)], "'x'.*want shape (_, n, n) with n = 2"),
        ("scalar", [(1,)], "'x'.*want shape (), got (1,)"),
    ],
)
def test_shapes_that_do_not(kinds, name, shapes, message):
    with pytest.raises(ValueError, match=message.replace("(", r"\(").replace(")", r"\)")):
        getattr(kinds, name)(*map(np.zeros, shapes))


def test_a_list_has_a_shape_too(kinds):
    with pytest.raises(ValueError, match="n = 2"):
        kinds.weigh(np.zeros((2, 3)), [1.0])


@pytest.mark.parametrize("given", "CF")
@pytest.mark.parametrize(("name", "order"), [("row_major", "C"), ("column_major", "F")])
def test_order_copies_only_the_other_order(kinds, name, order, given):
    x = np.zeros((2, 3), order=given)
    with copies(kinds, int(given != order)):
        getattr(kinds, name)(x)
    assert x.ravel(order).tolist() == list(range(100, 106))


def test_borrow_overrules_the_analysis(kinds):
    x = np.zeros(2)
    with copies(kinds, 0):
        assert address(kinds.borrowed(x)) == address(x)


def test_copy_gives_go_other_memory_and_writes_back(kinds):
    x = np.zeros(2)
    with copies(kinds, 1):
        assert address(kinds.copied(x)) != address(x)
    assert x.tolist() == [100, 101]


@pytest.mark.parametrize(
    ("make", "cls"),
    [(np.float32, np.ndarray), on_host(torch.tensor, torch.Tensor), on_host(jnp.array, jax.Array)],
)
def test_like_converts_every_tensor_in_the_results(kinds, make, cls):
    x = make([1.0, 2.0])
    same, n, more = kinds.like(x)
    tensors = [same, more["zeros"], kinds.Methods().like(3, x=x), kinds.like_tail(x)]
    assert [isinstance(t, cls) for t in tensors] == [True] * 4
    assert ([t.tolist() for t in tensors], n) == ([[1, 2], [0, 0], [3, 6], [2]], 2)


def test_like_without_a_framework_gives_an_ndarray(kinds):
    for x in ([1.0], None, kinds.louder([0.0])):
        assert type(kinds.like(x)[0]) is np.ndarray


@pytest.mark.host_only
def test_like_shares_a_part_of_its_argument(kinds):
    x = torch.zeros(3)
    assert kinds.like_tail(x).data_ptr() == x.data_ptr() + 4
    assert not kinds.like_tail(frozen(np.zeros(3, np.float32))).flags.writeable


def test_a_methods_shape(kinds):
    with pytest.raises(ValueError, match=r"Methods.like\(\) argument 'x'.*want shape \(2,\)"):
        kinds.Methods().like(1, [1])


def test_skip(kinds):
    assert not hasattr(kinds, "hidden")


@pytest.mark.host_only
def test_faulty_directives_fail_the_build_with_file_and_line(tmp_path):
    (tmp_path / "go.mod").write_text("module example.com/typo\n\ngo 1.26\n")
    (tmp_path / "typo.go").write_text(
        "package typo\n\n//dlpackgo:borow x\nfunc F(x []int) {}\n\n//dlpackgo:copy y\nfunc G(x []int) {}\n"
    )
    done = dlpackgo("build", ".", cwd=tmp_path, check=False)
    assert done.returncode == 1
    assert "typo.go:3:1: unknown directive dlpackgo:borow" in done.stderr
    assert 'typo.go:6:1: dlpackgo:copy: the function has no parameter "y"' in done.stderr
    assert list(tmp_path.rglob("*.whl")) == []
