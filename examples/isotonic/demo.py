"""A Go function and its gradient as a differentiable PyTorch operation."""

from typing import Any

import isotonic
import torch


class Isotonic(torch.autograd.Function):
    """The non-decreasing vector nearest to y, in float32 or float64."""

    @staticmethod
    def forward(ctx: Any, y: torch.Tensor) -> torch.Tensor:
        # A tensor that requires gradients is refused, since autograd cannot see what Go does with it.
        # detach() shares its memory. The dtype picks Go's type parameter, and the results are torch's.
        fit, ends = isotonic.fit(y.detach())
        ctx.save_for_backward(ends)
        return fit

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: torch.Tensor) -> torch.Tensor:
        (ends,) = ctx.saved_tensors
        return isotonic.backward(grad.detach(), ends)


def main() -> None:
    y = torch.tensor([0.0, 4.0, 5.0, 0.0, 7.0], requires_grad=True)
    fit = Isotonic.apply(y)
    (3 * fit[1]).backward()
    print("fit     ", fit.tolist())
    print("gradient", y.grad.tolist())

    # gradcheck compares Go's gradient with finite differences of Go's function.
    torch.manual_seed(0)
    noisy = torch.linspace(0, 3, 30, dtype=torch.float64) + torch.randn(30, dtype=torch.float64)
    print("gradcheck", torch.autograd.gradcheck(Isotonic.apply, noisy.requires_grad_()))


if __name__ == "__main__":
    main()
