"""Train a small network on batches that Go decodes and augments."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import loader
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import nn
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

Batch = tuple[NDArray[np.float32], NDArray[np.int64]]


class GoImages(IterableDataset[Batch]):
    """Batches of images and labels, in a new order each epoch."""

    def __init__(self, paths: list[str], labels: NDArray[np.int64]) -> None:
        # Only Python values are stored: a Go object belongs to the process that made it.
        self.paths, self.labels = paths, labels

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        share = slice(worker.id, None, worker.num_workers) if worker else slice(None)
        paths, labels = self.paths[share], self.labels[share]
        seed = int(torch.randint(2**62, ()))

        # Go's context argument is hidden: Ctrl-C cancels it, and so does dropping the iterator.
        for batch in loader.batches(paths, batch_size=32, crop=20, seed=seed):
            # These are ndarrays over the memory that the goroutines wrote. The DataLoader makes them torch's.
            yield batch.images, labels[batch.indices]


def make_data(directory: Path, count: int = 384) -> GoImages:
    """Write noisy pictures of horizontal stripes, vertical stripes and checks."""
    random = np.random.default_rng(0)
    y, x = np.indices((24, 24))
    paths, labels = [str(directory / f"{i}.png") for i in range(count)], [i % 3 for i in range(count)]
    for path, label in zip(paths, labels, strict=True):
        width = random.integers(2, 5)
        pattern = [y // width, x // width, y // width + x // width][label] % 2
        colours = np.stack([random.uniform(0, 100, 3), random.uniform(155, 255, 3)])
        pixels = colours[pattern] + random.normal(0, 20, (24, 24, 3))
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path)
    return GoImages(paths, np.array(labels))


def train(data: GoImages, workers: int, epochs: int = 6) -> None:
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Conv2d(3, 16, 5, stride=2),
        nn.BatchNorm2d(16),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(16, 3),
    )
    optimiser = torch.optim.Adam(model.parameters(), lr=0.02)
    # Go has made the batches already.
    batches = DataLoader(data, batch_size=None, num_workers=workers)
    for epoch in range(1, epochs + 1):
        total, seen = 0.0, 0
        for images, labels in batches:
            loss = nn.functional.cross_entropy(model(images), labels)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            total, seen = total + loss.item() * len(labels), seen + len(labels)
        print(f"epoch {epoch}: {seen} images, loss {total / seen:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=0, help="DataLoader processes (default: none)")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        train(make_data(Path(directory)), args.workers)


if __name__ == "__main__":
    main()
