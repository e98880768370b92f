"""Compares the installed dlpackgo with the checkout. As a script, it fails if they differ."""

import importlib.util
import runpy
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def changed_files() -> list[str]:
    """List the sources that were edited, added or removed since the wheel was built."""
    installed = installed_sources()
    if not installed:
        return ["all, since it is not installed"]
    return sorted({name for name, _ in _sources(ROOT / "python").items() ^ installed.items()})


def installed_sources() -> dict[str, bytes]:
    """Return the sources that the installed wheel was built from, or nothing if there is none."""
    spec = importlib.util.find_spec("dlpackgo_build")
    if spec is None or spec.origin is None:
        return {}
    return _sources(Path(spec.origin).parent.parent)


def _sources(packages: Path) -> dict[str, bytes]:
    sources = runpy.run_path(str(packages / "dlpackgo_build/sources.py"))
    paths = {name.as_posix(): sources["root"]() / name for name in sources["files"]()}
    paths |= {
        f"python/dlpackgo/{name}": packages / "dlpackgo" / name for name in ("__init__.py", "__main__.py")
    }
    return {name: path.read_bytes() for name, path in paths.items()}


if __name__ == "__main__":
    sys.exit(bool(changed_files()))
