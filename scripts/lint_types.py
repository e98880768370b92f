"""Run mypy --strict on the Python that we ship, as it is in the checkout, with nothing generated."""

import subprocess
import sys
from pathlib import Path

from checkout import files


def main() -> int:
    # The Python that Go packages embed is checked a directory at a time, since file names repeat.
    embedded: dict[Path, list[Path]] = {}
    for path in files("cmd/*.py", "internal/*.py", "internal/*.pyi", "pkg/*.py", "pkg/*.pyi"):
        if "testdata" not in path.parts and not (path.suffix == ".py" and path.with_suffix(".pyi").exists()):
            embedded.setdefault(path.parent, []).append(path)
    ours = [
        Path(name)
        for name in (
            "python",
            "scripts",
            "setup.py",
            "tests/conftest.py",
            "tests/freshness.py",
            "tests/support.py",
            "tests/type_checker.py",
            "tests/wheel_cache.py",
        )
    ]
    statuses = [
        subprocess.call([sys.executable, "-m", "mypy", *group]) for group in [ours, *embedded.values()]
    ]
    return int(any(statuses))


if __name__ == "__main__":
    sys.exit(main())
