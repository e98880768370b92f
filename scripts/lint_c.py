"""Check the format of all our C, and compile it with warnings as errors. --format rewrites it instead.

The warnings cannot go in CGO_CFLAGS, which would also apply them to the C that cgo generates.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from checkout import files

WARNINGS = ["-Wall", "-Wextra", "-Werror"]


def cgo_flags(directory: Path, scratch: Path) -> list[str]:
    """Return the flags with which cgo compiles a directory's C, writing _cgo_export.h if it has one."""
    flags = [*shlex.split(os.environ.get("CGO_CFLAGS", "")), f"-I{directory}"]
    if not any(directory.glob("*.go")):
        return flags
    listing = subprocess.check_output(["go", "list", "-e", "-json", f"./{directory}"])
    package = json.loads(listing)
    flags += package.get("CgoCPPFLAGS", []) + package.get("CgoCFLAGS", [])
    go_files = [directory / name for name in package.get("CgoFiles", [])]
    if any("\n//export " in path.read_text() for path in go_files):
        subprocess.check_call(["go", "tool", "cgo", "-objdir", scratch, "--", *flags, *go_files])
        flags.append(f"-I{scratch}")
    return flags


def compiles(directory: Path, sources: list[Path]) -> bool:
    compiler = shlex.split(os.environ.get("CC", "cc"))
    with tempfile.TemporaryDirectory() as scratch:
        command = [*compiler, *cgo_flags(directory, Path(scratch)), *WARNINGS, "-c", "-o", f"{scratch}/out.o"]
        return all([subprocess.call([*command, source]) == 0 for source in sources])


def main() -> int:
    everything = files("*.c", "*.h")
    if sys.argv[1:] == ["--format"]:
        return subprocess.call(["clang-format", "-i", *everything])
    formatted = subprocess.call(["clang-format", "--dry-run", "-Werror", *everything]) == 0

    by_directory: dict[Path, list[Path]] = {}
    for source in files("*.c"):
        by_directory.setdefault(source.parent, []).append(source)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        compiled = all(list(pool.map(compiles, by_directory.keys(), by_directory.values())))
    return 0 if formatted and compiled else 1


if __name__ == "__main__":
    sys.exit(main())
