"""Builds the wheels that portable.py tests: wheels.py DIRECTORY [TARGET]..."""

import shutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from support import dlpackgo  # noqa: E402

TARGETS = ["linux-x86_64", "linux-aarch64", "macos-arm64", "macos-x86_64", "windows-x86_64"]
PACKAGES = {
    **{
        name: [f"./tests/fixtures/{name}"]
        for name in ("idioms", "keeping", "kinds", "pipeline", "tables", "values")
    },
    "awkward": ["./tests/fixtures/testdata/awkward"],
    "pipeline_twin": ["./tests/fixtures/pipeline"],
    "dlpackgo": ["--api-module", "_builtin", "./internal/builtin"],
}


def build(out, targets, names=PACKAGES):
    """Write each wheel, and its report, into the directory of its target and its name."""
    for name in names:
        flags = [f"--target={target}" for target in targets]
        printed = dlpackgo("build", "-o", out, "--name", name, *flags, *PACKAGES[name]).stdout
        *pieces, _ = printed.split(".whl\n")
        report = ""
        for target, piece in zip(targets, pieces, strict=True):
            own_report, _, wheel = piece.rpartition("\n")
            report, directory = own_report or report, out / target / name
            directory.mkdir(parents=True)
            (directory / "report.txt").write_text(report, encoding="utf-8")
            shutil.move(f"{wheel}.whl", directory)


if __name__ == "__main__":
    build(Path(sys.argv[1]).resolve(), sys.argv[2:] or TARGETS)
