"""Arrays of float64 in each ordinary layout, from NumPy, PyTorch and JAX."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch


def on_host(*values: Any) -> Any:
    """Return a case for parametrize that needs a framework, which other platforms' runs lack."""
    return pytest.param(*values, marks=pytest.mark.host_only)


def frozen(x: np.ndarray) -> np.ndarray:
    x.flags.writeable = False
    return x


def misaligned(x: np.ndarray) -> np.ndarray:
    out = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    out[...] = x
    return out


def jax64(x: np.ndarray) -> jax.Array:
    with jax.enable_x64(True):
        return jnp.array(x)


def address(x: Any) -> int:
    return int(x.data_ptr() if isinstance(x, torch.Tensor) else np.asarray(x).ctypes.data)


@contextlib.contextmanager
def copies(module: ModuleType, count: int) -> Iterator[None]:
    """Assert how many copies the block makes."""
    before = module.runtime.stats().copies
    yield
    assert module.runtime.stats().copies - before == count


@dataclass(frozen=True)
class Layout:
    """A way to cut an array from a 4 x 6 base."""

    name: str
    cut: Callable[[Any], Any]
    framework: str = "numpy"
    base: Callable[[np.ndarray], np.ndarray] = np.asarray
    writable: bool = True

    def __str__(self) -> str:
        return f"{self.framework}-{self.name}"

    def marks(self) -> list[pytest.MarkDecorator]:
        return [] if self.framework == "numpy" else [pytest.mark.host_only]

    def make(self) -> tuple[Any, np.ndarray]:
        """Return the array, and the base, in which writes to it show."""
        base = self.base(np.arange(24.0).reshape(4, 6))
        if self.framework == "jax":
            return jax64(self.cut(base)), base
        return self.cut(torch.from_numpy(base) if self.framework == "torch" else base), base


_CUTS: dict[str, Callable[[Any], Any]] = {
    "packed": lambda b: b,
    "offset": lambda b: b[1:],
    "transposed": lambda b: b.T,
    "row-gaps": lambda b: b[::2, 1:4],
    "column-gaps": lambda b: b[:, ::2],
    "one-row": lambda b: b[2:3],
    "one-column": lambda b: b[:, 2:3],
    "empty": lambda b: b[:0],
    "no-columns": lambda b: b[:, :0],
    "vector": lambda b: b[1],
    "stepped-vector": lambda b: b[:, 1],
    "0-d": lambda b: b[1, 2, ...],
    "3-d": lambda b: b.reshape(2, 3, 4).swapaxes(0, 2),
}

LAYOUTS = [
    *(Layout(name, cut, framework) for name, cut in _CUTS.items() for framework in ("numpy", "torch")),
    Layout("reversed-rows", lambda b: b[::-1]),
    Layout("reversed", lambda b: b[::-1, ::-1]),
    Layout("reversed-vector", lambda b: b[1, ::-1]),
    Layout("misaligned", lambda b: b, base=misaligned),
    Layout("misaligned-vector", lambda b: b[1, ::2], base=misaligned),
    Layout("read-only", lambda b: frozen(b[:]), writable=False),
    Layout("read-only-transposed", lambda b: frozen(b.T), writable=False),
    Layout("broadcast", lambda b: np.broadcast_to(b[1], (3, 6)), writable=False),
    Layout("broadcast", lambda b: b[1].expand(3, 6), "torch", writable=False),
    Layout("broadcast-vector", lambda b: b[1, 1].expand(3), "torch", writable=False),
    *(Layout(name, _CUTS[name], "jax", writable=False) for name in ("packed", "vector", "0-d")),
    Layout("empty", _CUTS["empty"], "jax"),
]


def of_rank(rank: int | None) -> list[Layout]:
    return [layout for layout in LAYOUTS if rank is None or layout.make()[0].ndim == rank]
