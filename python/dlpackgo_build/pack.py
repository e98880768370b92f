"""Packs the wheel of `dlpackgo build`, which has only bindings and takes its metadata from the Go packages.

The Go command runs this with a staging directory and an output directory, and reads the wheel's file name
from standard output. It runs without site-packages, so it may import only the standard library.
"""

import re
import sys
from pathlib import Path

from . import archives, staged


def write_wheel(package: staged.Package, directory: Path) -> str:
    """Write the wheel into directory, and return its file name."""
    distribution = re.sub(r"[-_.]+", "_", package.name.lower()).strip("_")
    dist_info = package.dist_info() | {"METADATA": _metadata(distribution, package)}
    stem = f"{distribution}-{package.version}"
    return archives.write_wheel(directory, stem, package.tag, package.files, dist_info)


def _metadata(distribution: str, package: staged.Package) -> bytes:
    lines = [
        "Metadata-Version: 2.4",
        f"Name: {distribution}",
        f"Version: {package.version}",
        f"Summary: {package.summary}",
        "Requires-Python: >=3.11",
        *(f"Requires-Dist: {requirement}" for requirement in package.requires),
        *(f"License-File: {name}" for name in sorted(package.licences)),
    ]
    return "".join(f"{line}\n" for line in lines).encode()


def main() -> None:
    staging, out = map(Path, sys.argv[1:])
    try:
        package = staged.read(staging)
        print(write_wheel(package, out))
    except OSError as error:
        sys.exit(f"dlpackgo: cannot write the wheel: {error}")


if __name__ == "__main__":
    main()
