"""examples/images, against Pillow and SciPy."""

import io
import sys

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from support import ROOT, run


@pytest.fixture(scope="module")
def images(build_module):
    return build_module("./examples/images")


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)


def encoded(picture, kind):
    file = io.BytesIO()
    picture.save(file, kind)
    return file.getvalue()


def assert_is_blur(got, pixels, sigma):
    want = ndimage.gaussian_filter(pixels.astype(np.float64), sigma, mode="nearest", axes=(0, 1))
    assert got.dtype == np.uint8
    np.testing.assert_allclose(got, want, rtol=0, atol=0.501)


@pytest.mark.parametrize("mode", ["L", "P", "RGB", "RGBA"])
def test_decode_reads_png_as_pillow_does(images, mode):
    picture = Image.fromarray(noise(13, 17, 4)).convert(mode)
    got = np.from_dlpack(images.decode(encoded(picture, "PNG")))
    np.testing.assert_array_equal(got, picture if mode == "L" else picture.convert("RGBA"), strict=True)


def test_decode_reads_jpeg_as_pillow_does(images):
    y, x = np.indices((32, 48), dtype=np.uint8)
    file = encoded(Image.fromarray(np.dstack([2 * x, 2 * y, x + y])), "JPEG")
    want = np.asarray(Image.open(io.BytesIO(file)).convert("RGBA"), dtype=int)
    # Decoders may round and interpolate colour differently.
    np.testing.assert_allclose(np.from_dlpack(images.decode(file)), want, rtol=0, atol=4)


def test_decode_raises_for_other_data(images):
    with pytest.raises(images.runtime.GoError, match="unknown format"):
        images.decode(b"not an image")


@pytest.mark.parametrize("shape", [(13, 17), (13, 17, 3), (13, 17, 4)])
def test_pillow_reads_what_go_encoded(images, shape):
    pixels = noise(*shape)
    file = bytes(images.encode_png(pixels))
    np.testing.assert_array_equal(Image.open(io.BytesIO(file)), pixels, strict=True)


@pytest.mark.parametrize("sigma", [0.5, 1.5, 12.0])
@pytest.mark.parametrize(
    "pixels",
    [noise(31, 45), noise(31, 45).T, noise(1, 9, 4), noise(3, 31, 45).transpose(1, 2, 0)[::-1, ::2]],
    ids=["grey", "transposed", "one row", "strided"],
)
def test_blur_matches_scipy_without_a_copy(images, pixels, sigma):
    with images.runtime.no_copies():
        got = np.from_dlpack(images.blur(pixels, sigma))
    assert_is_blur(got, pixels, sigma)


def test_the_whole_pipeline_makes_no_copy(images):
    file = encoded(Image.fromarray(noise(13, 17, 4)), "PNG")
    before = images.runtime.stats().copies
    images.encode_png(images.blur(images.decode(file), 1.0))
    assert images.runtime.stats().copies == before


def test_demo(images, tmp_path):
    done = run([sys.executable, ROOT / "examples/images/demo.py", tmp_path / "out.png"], timeout=120)
    assert "ErrSigma: " in done.stdout
    y, x = np.indices((256, 256))
    assert_is_blur(np.asarray(Image.open(tmp_path / "out.png")), (y // 32 + x // 32 + 1) % 2 * 255, 3.0)
