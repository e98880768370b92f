"""Run a kernel from Go between two torch operations on a side stream, with no wait in between."""

import sys

import gokernel
import torch


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("this example needs an NVIDIA GPU and a CUDA build of torch")
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.arange(5, dtype=torch.float32, device="cuda")
        y = torch.ones_like(x)
        gokernel.axpy(2, x, y)
        z = gokernel.scaled(10, y)
        print((z + 1).tolist())


if __name__ == "__main__":
    main()
