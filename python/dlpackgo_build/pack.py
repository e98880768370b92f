"""Packs the wheel of `dlpackgo build`, which has only bindings and takes its metadata from the Go packages.

The Go command runs this with a staging directory and an output directory, and reads the wheel's file name
from standard output. It runs without site-packages, so it may import only the standard library.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from . import archives, left_out, staged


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


def _left_out_warnings(package: staged.Package) -> Iterator[str]:
    """Look for Python in the user's own Go modules, and in the current directory if it has a project."""
    if package.api_module != "__init__":
        return  # whoever supplies __init__.py packs the rest of the Python too
    roots = [Path(directory) for directory in package.local_modules]
    try:
        if roots and Path("pyproject.toml").exists() and not any(map(Path.cwd().samefile, roots)):
            roots.append(Path.cwd())
        for root in roots:
            yield from left_out.warnings(root, package.name, shipped=None)
    except Exception as error:  # the wheel does not depend on the answer
        yield f"warning: cannot tell whether Python is left out: {error}"


def main() -> None:
    staging, out = map(Path, sys.argv[1:])
    try:
        package = staged.read(staging)
        for line in _left_out_warnings(package):
            print(f"dlpackgo: {line}", file=sys.stderr)
        print(write_wheel(package, out))
    except OSError as error:
        sys.exit(f"dlpackgo: cannot write the wheel: {error}")


if __name__ == "__main__":
    main()
