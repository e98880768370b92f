"""Check the format of all our C, compile it with warnings as errors, and look for cycles among the files of
each directory. --format rewrites it instead.

The warnings cannot go in CGO_CFLAGS, which would also apply them to the C that cgo generates.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib import resources
from pathlib import Path

import cycles
from checkout import files

WARNINGS = ["-Wall", "-Wextra", "-Werror"]
ZIG = [sys.executable, "-m", "ziglang", "cc"]
FOREIGN = {
    "darwin": ["aarch64-macos", "x86_64-macos"],
    "windows": ["x86_64-windows-gnu"],
}  # by a file's ending
XLA_HEADERS = ["-isystem", str(resources.files("jaxlib") / "include")]  # for one test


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
        native = [*compiler, *cgo_flags(directory, Path(scratch)), *XLA_HEADERS]
        objects, statuses = {}, []
        for source in sources:
            out, targets = Path(scratch, f"{source.stem}.o"), FOREIGN.get(source.stem.rpartition("_")[2], [])
            for command in [[*ZIG, "-target", target] for target in targets] or [native]:
                statuses.append(subprocess.call([*command, *WARNINGS, "-c", "-o", out, source]))
            if not targets:
                objects[source] = out
        return (
            not any(statuses)
            and cycles.has_none(cycles.of_objects(objects))
            and cycles.has_none(cycles.of_includes(directory))
        )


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
