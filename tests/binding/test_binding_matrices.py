"""gonum's matrices and the standard library's images, beyond their layouts."""

import numpy as np
import pytest
import torch
from binding_layouts import address, copies, frozen
from numpy.testing import assert_array_equal


@pytest.mark.parametrize("cut", [lambda m: m[:2, :3], lambda m: m[:3, :2].T, lambda m: m[::-2, :3]])
def test_a_matrix_pointed_at_new_memory_goes_back(kinds, cut):
    base, want, src = np.zeros((4, 4)), np.zeros((4, 4)), np.arange(1.0, 7).reshape(2, 3)
    cut(want)[...] = src
    kinds.repoint(cut(base), src)
    assert_array_equal(base, want)


@pytest.mark.parametrize(
    ("dst", "message"),
    [(np.zeros((3, 2)), "shape"), (np.zeros((0, 0)), "shape"), (frozen(np.zeros((2, 3))), "read-only")],
)
def test_a_matrix_that_cannot_go_back(kinds, dst, message):
    with pytest.raises(ValueError, match=rf"repoint\(\) argument 'dst'.*{message}"):
        kinds.repoint(dst, np.ones((2, 3)))
    assert not dst.any()


@pytest.mark.parametrize("order", "CF")
def test_exchanged_matrices_go_back(kinds, order):
    a, b = np.zeros((2, 2), order=order), np.ones((2, 2), order=order)
    kinds.exchange(a, b)
    assert (a.sum(), b.sum()) == (4, 0)


def test_what_lies_between_the_elements_is_left_alone(kinds):
    x, m = np.zeros(4), np.zeros((2, 2), np.uint8)
    kinds.overwrite(x[::2], np.array([1.0, 2.0]))
    kinds.whiten(m[:, :1])
    assert (x.tolist(), m.tolist()) == ([1, 0, 2, 0], [[255, 0], [255, 0]])


@pytest.mark.parametrize("shape", [(2, 3), (2, 3, 1)])
def test_a_picture_pointed_at_new_memory_goes_back(kinds, shape):
    m = np.ones(shape, np.uint8)
    kinds.blacken(m)
    assert m.sum() == 0


@pytest.mark.parametrize(
    ("name", "argument"), [("same_sym", np.triu(np.ones((2, 2)))), ("diagonal", np.ones(2)), ("dot", "rgba")]
)
def test_results_that_are_converted_count_as_copies(kinds, name, argument):
    with copies(kinds, 1):
        getattr(kinds, name)(argument)


def test_a_product_in_place(kinds):
    a, b, out = np.arange(6.0).reshape(2, 3), torch.arange(6.0).double().reshape(2, 3), np.zeros((2, 2))
    with copies(kinds, 0):
        kinds.product(out, frozen(a), b.T)
    assert_array_equal(out, a @ b.numpy().T)


def test_a_matrix_that_is_not_dense_is_spelt_out(kinds):
    assert kinds.diagonal(np.array([1.0, 2.0])).tolist() == [[1, 0], [0, 2]]


def test_a_symmetric_result_has_both_triangles(kinds):
    x = np.arange(6.0).reshape(3, 2)
    assert_array_equal(kinds.gram(x), x @ x.T)


@pytest.mark.parametrize("cut", [lambda m: m[:3, :3], lambda m: m.T[1:, 1:]])
def test_a_written_symmetric_matrix_has_both_triangles(kinds, cut):
    base = np.zeros((4, 4))
    kinds.set_sym(cut(base), 2, 0, 7)
    assert cut(base).tolist() == [[0, 0, 7], [0, 0, 0], [7, 0, 0]]
    assert base.sum() == 14


def test_returning_a_symmetric_argument_does_not_write_it(kinds):
    x = np.array([[1.0, 2.0], [0.0, 3.0]])
    assert kinds.same_sym(x).tolist() == [[1, 2], [2, 3]]
    assert x[1, 0] == 0


def test_a_symmetric_matrix_is_square(kinds):
    with pytest.raises(ValueError, match="'s'.*square"):
        kinds.same_sym(np.zeros((2, 3)))


def picture(*channels):
    return np.random.default_rng(0).integers(0, 256, (4, 5, *channels), np.uint8)


CUTS = [
    lambda m: m,
    lambda m: m[1:, 1:4],
    lambda m: m[::-1],
    lambda m: m[..., ::-1],
    lambda m: m.swapaxes(0, 1),
    lambda m: torch.from_numpy(m)[:, ::2],
]


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("channels", [(), (3,), (4,)])
def test_images_round_trip(kinds, cut, channels):
    m = cut(picture(*channels))
    want = np.asarray(m)
    if channels == (3,):
        want = np.dstack([want, np.full(want.shape[:2], 255, np.uint8)])
    assert_array_equal(kinds.same_image(m).numpy(), want, strict=True)
    assert_array_equal(kinds.Methods().same_image(m).numpy(), want, strict=True)


@pytest.mark.parametrize("channels", [(), (4,)])
def test_grey_and_rgba_pictures_are_shared(kinds, channels):
    m = frozen(picture(*channels))[1:, 1:4]
    with copies(kinds, 0):
        out = kinds.same_image(m)
    assert (out.data_ptr, out.readonly) == (address(m), True)


@pytest.mark.parametrize("shape", [(0, 3), (3, 0, 3), (0, 0, 4)])
def test_empty_pictures(kinds, shape):
    assert kinds.same_image(np.zeros(shape, np.uint8)).size == 0


def test_alpha_is_straight_in_python(kinds):
    m = np.zeros((1, 2, 4), np.uint8)
    m[0, 1] = 200, 0, 0, 128
    kind, width, height, premultiplied = kinds.pixel(m, 1, 0)
    assert (kind, width, height, premultiplied.tolist()) == ("*image.NRGBA", 2, 1, [100, 0, 0, 128])
    assert kinds.raw_rgba(m).tolist()[4:] == [100, 0, 0, 128]


def test_results_of_other_colour_models(kinds):
    assert kinds.dot("paletted").tolist() == [[[0, 0, 0, 0], [100, 0, 0, 128]]]
    # 50 at half opacity stands for 99.6.
    assert kinds.dot("rgba").tolist() == [[[0, 0, 0, 0], [99, 0, 0, 128]]]
    assert kinds.dot("gray16").tolist() == [[0, 100]]


def test_a_sub_image_is_a_part_of_its_argument(kinds):
    m = picture(4)
    out = kinds.crop(m, 2, 1)
    assert (out.data_ptr, out.tolist()) == (address(m[1:, 2:]), m[1:, 2:].tolist())


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize(
    ("name", "channels", "given", "stored"),
    [
        ("set_gray", (), [9], 9),
        ("set_gray", (1,), [9], 9),
        ("set_nrgba", (4,), [1, 2, 3, 4], [1, 2, 3, 4]),
        ("set_nrgba", (3,), [1, 2, 3, 255], [1, 2, 3]),
        ("set_nrgba", (), [7, 7, 7, 255], 7),
        ("set_rgba", (4,), [51, 0, 0, 51], [255, 0, 0, 51]),
        ("set_rgba", (3,), [1, 2, 3, 255], [1, 2, 3]),
    ],
)
def test_writing_a_pixel_changes_no_other(kinds, cut, name, channels, given, stored):
    base, want = picture(*channels), picture(*channels)
    np.asarray(cut(want))[2, 1] = stored
    getattr(kinds, name)(cut(base), 1, 2, *given)
    assert_array_equal(base, want)


def test_a_colour_that_the_array_cannot_hold(kinds):
    m = picture(3)
    with pytest.raises(ValueError, match="3 channel"):
        kinds.set_nrgba(m, 0, 0, 1, 2, 3, 4)
    assert_array_equal(m, picture(3))


@pytest.mark.parametrize(
    ("name", "shape"), [("set_gray", (2, 2, 3)), ("set_gray", (4,)), ("crop", (2, 2, 2))]
)
def test_what_is_no_picture(kinds, name, shape):
    with pytest.raises(ValueError, match=rf"{name}\(\) argument 'm'.*shape"):
        getattr(kinds, name)(np.zeros(shape, np.uint8), *[0] * (3 if name == "set_gray" else 2))
