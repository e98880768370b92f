"""Trains one model in PyTorch and in JAX. Its last layer is Go, and makes its output non-decreasing."""

from typing import Any

import isotonic
import jax
import numpy as np
import torch

STEPS, RATE = 200, 0.5

# A curve that is flat wherever a sum of waves would fall. The model must find the weights of the waves.
FEATURES = np.cos(np.linspace(0, np.pi, 64)[:, None] * np.arange(1, 6)).astype(np.float32)
TARGET = isotonic.project(FEATURES @ np.float32([-1.0, 0.2, 0.0, 0.4, -0.3]))
START = np.float32([-0.1, 0, 0, 0, 0])


def train_in_torch() -> list[float]:
    """Return the loss before each step."""
    project = isotonic.runtime.torch_op(isotonic.project)
    features, target = torch.tensor(FEATURES), torch.tensor(TARGET)

    @torch.compile(fullgraph=True)
    def loss(weights: torch.Tensor) -> Any:
        return ((project(features @ weights) - target) ** 2).mean()

    weights, losses = torch.tensor(START, requires_grad=True), []
    optimizer = torch.optim.SGD([weights], lr=RATE)
    for _ in range(STEPS):
        optimizer.zero_grad()
        value = loss(weights)
        value.backward()
        optimizer.step()
        losses.append(value.item())
    return losses


def train_in_jax() -> list[float]:
    """Return the same. The whole loop is one compiled program, in which no Python runs."""
    project = isotonic.runtime.jax_op(isotonic.project)

    def loss(weights: jax.Array) -> Any:
        return ((project(FEATURES @ weights) - TARGET) ** 2).mean()

    def step(weights: jax.Array, _: None) -> tuple[jax.Array, jax.Array]:
        value, gradient = jax.value_and_grad(loss)(weights)
        return weights - RATE * gradient, value

    _, losses = jax.lax.scan(step, jax.numpy.asarray(START), length=STEPS)
    return [float(value) for value in losses]


def main() -> None:
    for name, losses in [("torch", train_in_torch()), ("JAX", train_in_jax())]:
        print(f"{name:5} loss {losses[0]:.3f} -> {losses[-1]:.3f}")


if __name__ == "__main__":
    main()
