"""Each tensor type reads and writes the right elements in each layout, and copies only where it must."""

import numpy as np
import pytest
from binding_layouts import LAYOUTS, address, copies, of_rank
from numpy.testing import assert_array_equal


def cases(*functions):
    return [
        pytest.param(name, layout, id=f"{name}-{layout}", marks=layout.marks())
        for name, rank in functions
        for layout in of_rank(rank)
    ]


def owners(kinds, name):
    return [owner for owner in (kinds, kinds.Methods()) if hasattr(owner, name)]


@pytest.mark.parametrize(
    ("name", "layout"),
    cases(
        ("read", None),
        ("read_view", None),
        ("same", None),
        ("read_rows", 2),
        ("read_dense", 2),
        ("read_matrix", 2),
        ("read_vector", 1),
    ),
)
def test_reading(kinds, name, layout):
    x, _ = layout.make()
    want = np.array(np.asarray(x))
    if name == "read":
        want = want.ravel()
    elif want.size == 0 and name in ("read_dense", "read_matrix"):
        want = want.reshape(0, 0)
    for owner in owners(kinds, name):
        got = getattr(owner, name)(x)
        for part, wanted in zip(got, want, strict=True) if name == "read_rows" else [(got, want)]:
            assert_array_equal(np.from_dlpack(part), wanted, strict=True)


@pytest.mark.parametrize(
    ("name", "layout"),
    cases(
        ("number", None), ("number_view", None), ("number_rows", 2), ("number_dense", 2), ("number_vec", 1)
    ),
)
def test_writing(kinds, name, layout):
    for owner in owners(kinds, name):
        x, base = layout.make()
        want, before = base.copy(), np.array(np.asarray(x))
        if layout.writable:
            cut = layout.cut(want)
            cut[...] = np.arange(100, 100 + cut.size).reshape(cut.shape)
            getattr(owner, name)(x)
        else:
            with pytest.raises(ValueError, match=rf"{name}\(\) argument '\w'.*(read-only|overlap)"):
                getattr(owner, name)(x)
            assert_array_equal(np.asarray(x), before)
        assert_array_equal(base, want)


@pytest.mark.parametrize("layout", [x for x in LAYOUTS if np.asarray(x.make()[0]).size], ids=str)
def test_slices_copy_unless_packed_and_views_unless_misaligned(kinds, layout):
    x, _ = layout.make()
    flags = np.asarray(x).flags
    for same, shared in [
        (kinds.whole, flags.aligned and flags.c_contiguous),
        (kinds.transpose_view, flags.aligned),
    ]:
        with copies(kinds, 0 if shared else 1):
            assert (address(same(x)) == address(x)) == shared


@pytest.mark.parametrize("layout", of_rank(2), ids=str)
def test_matrices_copy_only_what_gonum_cannot_express(kinds, layout):
    x, _ = layout.make()
    common = {"packed", "offset", "row-gaps", "one-row", "one-column", "empty", "no-columns", "read-only"}
    with copies(kinds, 0 if layout.name in common else 1):
        kinds.read_dense(x)
    with copies(kinds, 0 if layout.name in common or "transposed" in layout.name else 1):
        kinds.read_matrix(x)


@pytest.mark.parametrize("name", ["read_rows", "read_dense", "read_matrix", "read_vector"])
@pytest.mark.parametrize("shape", [(), (2, 2, 2)])
def test_wrong_rank(kinds, name, shape):
    with pytest.raises(ValueError, match=rf"{name}\(\) argument '\w'.*got shape"):
        getattr(kinds, name)(np.zeros(shape))


@pytest.mark.parametrize(
    "name", ["read", "read_rows", "read_view", "number_view", "read_dense", "read_matrix"]
)
@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_a_wrong_dtype_is_never_converted(kinds, name, dtype):
    remedy = "the function may write" if name.startswith("number") else r"pass \w.astype"
    message = rf"{name}\(\) argument '\w': want float64, got numpy.ndarray of {dtype}; {remedy}"
    with pytest.raises(TypeError, match=message):
        getattr(kinds, name)(np.zeros((2, 2), dtype))


@pytest.mark.parametrize("name", ["read", "read_rows", "read_view", "same", "read_dense", "same_image"])
@pytest.mark.parametrize("value", ["text", 1.5, {}, object()], ids=lambda v: type(v).__name__)
def test_what_is_no_tensor(kinds, name, value):
    with pytest.raises(TypeError, match=rf"{name}\(\) argument '\w': want .*, got {type(value).__name__}"):
        getattr(kinds, name)(value)


@pytest.mark.parametrize("name", ["read_view", "same", "read_dense", "read_matrix", "same_image"])
def test_only_slices_take_none(kinds, name):
    with pytest.raises(TypeError, match="got None"):
        getattr(kinds, name)(None)
