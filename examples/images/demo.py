"""Blur an image in Go: python demo.py OUTPUT.png [INPUT]"""

import argparse
from pathlib import Path

import images
import numpy as np


def chessboard() -> bytes:
    """Return a PNG file, for when there is no input."""
    y, x = np.indices((256, 256))
    pixels = ((y // 32 + x // 32) % 2 * 255).astype(np.uint8)
    # An array is an image.Image to Go, and a []byte comes back as bytes.
    return images.encode_png(pixels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("input", type=Path, nargs="?")
    args = parser.parse_args()

    # NumPy looks at the pixels where Go decoded them.
    pixels = images.decode(args.input.read_bytes() if args.input else chessboard())
    print(f"decoded {pixels.shape} {pixels.dtype}")
    if pixels.dtype == np.uint16:  # blur takes 8 bits
        pixels = (pixels >> 8).astype(np.uint8)

    # A View takes any strides, so even a mirrored image is read in place. A copy here would raise.
    with images.runtime.no_copies():
        blurred = images.blur(pixels[:, ::-1], sigma=3.0)
    args.output.write_bytes(images.encode_png(blurred))
    print(f"wrote {args.output}, mirrored and blurred")

    # Each exported Err variable is an exception class.
    try:
        images.blur(pixels, sigma=-1.0)
    except images.ErrSigma as error:
        print(f"ErrSigma: {error}")


if __name__ == "__main__":
    main()
