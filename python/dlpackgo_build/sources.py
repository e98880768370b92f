"""The part of the repository that travels with the command, since it cannot be fetched by name."""

import os
import shutil
import sys
from pathlib import Path

# The wheel keeps the copy in this directory of this package.
CARRIED = "_sources"

_PYTHON = ("dlpackgo_build", "embed.go", "standalone.py", "dlpackgo/_ext.pyi", "dlpackgo/runtime")
_ROOTS = ("go.mod", "go.sum", "cmd", "internal", "pkg", *(f"python/{name}" for name in _PYTHON))


def root() -> Path:
    """Return the copy in the installed wheel, or else the checkout or project copy that holds this file."""
    package = Path(__file__).resolve().parent
    return package / CARRIED if (package / CARRIED).is_dir() else package.parent.parent


def files() -> list[Path]:
    """List the sources, relative to root, in a fixed order."""
    base = root()
    found = []
    for top in (base / name for name in _ROOTS):
        if top.is_file():
            found.append(top)
        for directory, subdirectories, names in os.walk(top):
            subdirectories[:] = filter(_wanted, subdirectories)
            found += [Path(directory, name) for name in names if _wanted(name)]
    return sorted(path.relative_to(base) for path in found)


def copy_to(destination: Path) -> None:
    """Copy the sources, without the bytecode that an installer may have left among them."""
    base = root()
    for name in files():
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(base / name, destination / name)


def _wanted(name: str) -> bool:
    return not (name in ("testdata", "__pycache__") or name.startswith(".") or name.endswith("_test.go"))


if __name__ == "__main__":  # for `dlpackgo new`
    try:
        copy_to(Path(sys.argv[1]))
    except OSError as error:
        sys.exit(str(error))
