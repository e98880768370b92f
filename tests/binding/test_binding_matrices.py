"""gonum's matrices and the standard library's images, beyond their layouts."""

import copy
import io

import numpy as np
import pytest
import torch
from binding_layouts import address, copies, frozen, misaligned, on_host
from numpy.testing import assert_array_equal
from PIL import Image


@pytest.mark.parametrize("cut", [lambda m: m[:2, :3], lambda m: m[:3, :2].T, lambda m: m[::-2, :3]])
def test_a_matrix_pointed_at_new_memory_goes_back(kinds, cut):
    base, want, src = np.zeros((4, 4)), np.zeros((4, 4)), np.arange(1.0, 7).reshape(2, 3)
    cut(want)[...] = src
    kinds.repoint(cut(base), src)
    assert_array_equal(base, want)


@pytest.mark.parametrize(
    ("dst", "message"),
    [(np.zeros((3, 2)), "shape"), (frozen(np.zeros((2, 3))), "read-only")],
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


@pytest.mark.host_only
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
    on_host(lambda m: torch.from_numpy(m)[:, ::2]),
]


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("channels", [(), (3,), (4,)])
def test_images_round_trip(kinds, cut, channels):
    m = cut(picture(*channels))
    want = np.asarray(m)
    if channels == (3,):
        want = np.dstack([want, np.full(want.shape[:2], 255, np.uint8)])
    assert_array_equal(kinds.same_image(m), want, strict=True)
    assert_array_equal(kinds.Methods().same_image(m), want, strict=True)


@pytest.mark.parametrize("channels", [(), (4,)])
def test_grey_and_rgba_pictures_are_shared(kinds, channels):
    m = frozen(picture(*channels))[1:, 1:4]
    with copies(kinds, 0):
        out = kinds.same_image(m)
    assert (address(out), out.flags.writeable) == (address(m), False)


@pytest.mark.parametrize("shape", [(0, 3), (3, 0, 3), (0, 0, 4)])
def test_empty_pictures(kinds, shape):
    assert kinds.same_image(np.zeros(shape, np.uint8)).size == 0


def test_alpha_is_straight_in_python(kinds):
    m = np.zeros((1, 2, 4), np.uint8)
    m[0, 1] = 200, 0, 0, 128
    kind, width, height, premultiplied = kinds.pixel(m, 1, 0)
    assert (kind, width, height, premultiplied.tolist()) == ("*image.NRGBA", 2, 1, [100, 0, 0, 128])
    assert list(kinds.raw_rgba(m))[4:] == [100, 0, 0, 128]


def test_results_of_other_colour_models(kinds):
    assert kinds.dot("paletted").tolist() == [[[0, 0, 0, 0], [100, 0, 0, 128]]]
    # 50 at half opacity stands for 99.6.
    assert kinds.dot("rgba").tolist() == [[[0, 0, 0, 0], [99, 0, 0, 128]]]


def test_a_sub_image_is_a_part_of_its_argument(kinds):
    m = picture(4)
    out = kinds.crop(m, 2, 1)
    assert (address(out), out.tolist()) == (address(m[1:, 2:]), m[1:, 2:].tolist())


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
    assert_writes_one_pixel(getattr(kinds, name), picture(*channels), cut, given, stored)


def assert_writes_one_pixel(set_pixel, base, cut, given, stored):
    want = base.copy()
    np.asarray(cut(want))[2, 1] = stored
    set_pixel(cut(base), 1, 2, *given)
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


def deep_picture(*channels):
    return np.random.default_rng(0).integers(0, 65536, (4, 5, *channels), np.uint16)


@pytest.mark.parametrize("cut", [*CUTS, misaligned, frozen, lambda m: m[:0]])
@pytest.mark.parametrize("channels", [(), (3,), (4,)])
def test_16_bit_images_round_trip(kinds, cut, channels):
    m = cut(deep_picture(*channels))
    want = np.asarray(m)
    if channels == (3,):
        want = np.dstack([want, np.full(want.shape[:2], 65535, np.uint16)])
    with copies(kinds, 2 if want.size else 0):
        assert_array_equal(kinds.same_image(m), want, strict=True)


def test_each_16_bit_type_round_trips(kinds):
    grey, straight, opaque = deep_picture(), deep_picture(4), deep_picture(4)
    opaque[..., 3] = 65535
    opaque[0, 0] = 65535, 0, 0, 1000
    given = grey, grey.T, straight, opaque
    for got, want in zip(kinds.same16(*given), given, strict=True):
        assert_array_equal(got, want, strict=True)


@pytest.mark.host_only
def test_a_16_bit_png_keeps_its_depth(build_module):
    images, grey, file = build_module("./examples/images"), deep_picture(), io.BytesIO()
    Image.fromarray(grey).save(file, "PNG")
    assert_array_equal(images.decode(file.getvalue()), grey, strict=True)
    assert_array_equal(Image.open(io.BytesIO(images.encode_png(grey))), grey, strict=True)
    for colour in deep_picture(3), deep_picture(4):
        decoded = images.decode(images.encode_png(colour))
        assert_array_equal(decoded[..., : colour.shape[2]], colour, strict=True)


def test_go_sees_16_bit_pixels_as_such(kinds):
    kind, _, _, rgba = kinds.pixel(np.uint16([[0x12FF]]), 0, 0)
    assert (kind, rgba.tolist()) == ("*image.Gray16", [0x12, 0x12, 0x12, 255])


@pytest.mark.parametrize(
    ("model", "pixels"),
    [
        ("gray16", [0, 1000]),
        ("wrapped16", [0, 1000]),
        ("alpha16", [[0, 0, 0, 0], [65535, 65535, 65535, 1000]]),
        ("paletted16", [[0, 0, 0, 0], [1000, 1000, 1000, 65535]]),
    ],
)
def test_results_of_16_bit_models(kinds, model, pixels):
    with copies(kinds, 1):
        assert_array_equal(kinds.dot(model), np.uint16([pixels]), strict=True)


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize(
    ("name", "channels", "given", "stored"),
    [
        ("set_gray16", (), [1000], 1000),
        ("set_gray16", (1,), [1000], 1000),
        ("set_alpha16", (), [1, 2], 258),
        ("set_if_gray16", (), [1000], 1000),
        ("set_any", (), [1000, 1000, 1000, 65535], 1000),
        ("set_any", (3,), [1000, 2, 3, 65535], [1000, 2, 3]),
        ("set_any", (4,), [1000, 2, 3, 4], [1000, 2, 3, 4]),
        ("set_rgba64", (4,), [1000, 0, 0, 1000], [65535, 0, 0, 1000]),
        ("set_rgba64", (), [1000, 1000, 1000, 65535], 1000),
    ],
)
def test_writing_a_16_bit_pixel_changes_no_other(kinds, cut, name, channels, given, stored):
    assert_writes_one_pixel(getattr(kinds, name), deep_picture(*channels), cut, given, stored)


def test_16_bit_writes_that_cannot_go_back(kinds):
    m = deep_picture(3)
    with pytest.raises(ValueError, match="3 channel"):
        kinds.set_any(m, 0, 0, 1, 2, 3, 4)
    with pytest.raises(ValueError, match="read-only"):
        kinds.set_any(frozen(m), 0, 0, 1, 2, 3, 65535)
    assert_array_equal(m, deep_picture(3))


def test_no_copies_forbids_16_bit_images(kinds):
    for call in lambda: kinds.pixel(deep_picture(), 0, 0), lambda: kinds.dot("gray16"):
        with kinds.runtime.no_copies(), pytest.raises(BufferError, match="no_copies"):
            call()


@pytest.mark.parametrize(
    ("name", "dtype", "want"),
    [
        ("set_gray", "uint16", "uint8"),
        ("set_gray16", "uint8", "uint16"),
        ("set_if_gray16", "int32", "uint8 or uint16"),
    ],
)
def test_another_depth_is_never_converted(kinds, name, dtype, want):
    with pytest.raises(TypeError, match=f"want {want}, got numpy.ndarray of {dtype}; scale"):
        getattr(kinds, name)(np.zeros((1, 1), dtype), 0, 0, 0)


@pytest.mark.parametrize(("model", "pixel"), [("gray16", 300), ("rgba", [1, 2, 3, 255])])
def test_a_callbacks_writes_reach_a_converted_image(kinds, model, pixel):
    def paint(m):
        m[0, 0] = pixel

    assert kinds.paint(model, paint).tolist() == [[pixel, kinds.dot(model).tolist()[0][1]]]


def test_a_field_that_is_a_16_bit_image_is_a_read_only_array(kinds):
    scan = kinds.Scan(np.uint16([[1000, 255]]))
    with pytest.raises(ValueError, match="read-only"):
        kinds.set_gray16(scan.depth, 1, 0, 300)
    assert_array_equal(scan.depth, np.uint16([[1000, 255]]), strict=True)
    assert_array_equal(copy.copy(scan).depth, scan.depth, strict=True)
    scan.depth = None
    assert scan.depth is None


def test_raw_data_is_the_argument_and_no_more(kinds):
    a = np.arange(12.0).reshape(3, 4)
    for part in a[:, :2], a[:, :2].T, a[::2], a.T:
        assert kinds.raw_sum(part) == part.sum()
    pixels = a.astype(np.uint8)[:, :2]
    assert kinds.pix_sum(pixels) == pixels.sum()
    with kinds.runtime.no_copies():
        assert kinds.raw_sum(a) == a.sum()
    kinds.raw_fill(a[:, :2], np.ones(6)[::2])
    assert a.tolist() == [[3, 3, 2, 3], [3, 3, 6, 7], [3, 3, 10, 11]]
