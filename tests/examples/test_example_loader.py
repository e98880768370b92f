"""examples/loader: its batches against Pillow, and the training loop that it feeds."""

import re
import sys

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from support import ROOT, run


@pytest.fixture(scope="module")
def loader(build_module):
    return build_module("./examples/loader")


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    directory = tmp_path_factory.mktemp("pictures")
    paths = [str(directory / f"{i}.png") for i in range(21)]
    for i, path in enumerate(paths):
        Image.fromarray(np.random.default_rng(i).integers(0, 256, (9, 11, 3), dtype=np.uint8)).save(path)
    return paths


def epoch(loader, paths, seed):
    """Return all the images and their indices, read only after the last batch has been made."""
    batches = [(b.images, b.indices) for b in loader.batches(paths, 4, 6, seed)]
    assert [len(images) for images, _ in batches] == [4, 4, 4, 4, 4, 1]
    return [np.concatenate(part) for part in zip(*batches, strict=True)]


def test_each_file_gives_one_crop_of_itself_without_a_copy(loader, paths):
    with loader.runtime.no_copies():
        images, indices = epoch(loader, paths, seed=1)
    assert sorted(indices) == list(range(21))

    places = []
    for image, index in zip(images, indices, strict=True):
        pixels = np.asarray(Image.open(paths[index]), dtype=np.float32) / 255
        crops = sliding_window_view(pixels, (6, 6), axis=(0, 1))
        ((mirrored, y, x),) = np.argwhere((np.stack([crops, crops[..., ::-1]]) == image).all(axis=(3, 4, 5)))
        places.append((mirrored, y, x))
    assert [len(set(values)) > 1 for values in zip(*places, strict=True)] == [True, True, True]


def test_the_seed_decides_the_batches(loader, paths):
    first, again, other = (epoch(loader, paths, seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first[0], again[0])
    assert first[1].tolist() != other[1].tolist()


def test_a_bad_file_raises_from_the_iterator(loader, paths):
    batches = loader.batches(paths, batch_size=4, crop=10, seed=0)
    with pytest.raises(loader.ErrTooSmall, match=r"\d+\.png"):
        next(batches)


@pytest.mark.parametrize("workers", [0, 2])
def test_the_loss_falls(loader, workers):
    env = {"PYTHONWARNINGS": "ignore:This DataLoader will create"}  # torch's advice on a single core
    done = run(
        [sys.executable, ROOT / "examples/loader/demo.py", f"--workers={workers}"], timeout=240, env=env
    )
    losses = [float(loss) for loss in re.findall(r"384 images, loss (\S+)", done.stdout)]
    assert len(losses) == 6, done.stdout
    # Guessing among three classes has a loss of 1.1.
    assert losses[-1] < min(losses[0] / 2, 0.3), done.stdout
    assert done.stderr == ""
