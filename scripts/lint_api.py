"""Fail if a released Go package has changed in a way that could break a program that uses it.

Usage: lint_api.py APIDIFF [--record]. tests/api has each package's API as it was released, and --record
replaces that with the present one.
"""

import os
import subprocess
import sys
from pathlib import Path

RELEASED = Path("tests/api")
MODULE = "github.com/dlpackgo/dlpackgo/"


def record(apidiff: str) -> None:
    for package in subprocess.check_output(["go", "list", "./pkg/..."], text=True).split():
        # pycall serves only the generated code of its own release.
        if not {"internal", "pycall"} & set(package.split("/")):
            file = RELEASED / f"{package.removeprefix(MODULE).replace('/', '.')}.api"
            subprocess.check_call([apidiff, "-w", file, package], env={**os.environ, "GOFLAGS": "-trimpath"})


def main() -> int:
    apidiff, *options = sys.argv[1:]
    if options == ["--record"]:
        record(apidiff)
    files = sorted(RELEASED.glob("*.api"))
    broken = not files
    for file in files:
        package = MODULE + file.stem.replace(".", "/")
        if changes := subprocess.check_output([apidiff, "-incompatible", file, package], text=True):
            print(f"{package} breaks its released API:\n{changes}")
            broken = True
    return int(broken)


if __name__ == "__main__":
    sys.exit(main())
