"""Runs the workload for a long time, and then for a shorter one with our C code under AddressSanitizer."""

import argparse
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

from support import build_wheel, install_wheel, run  # noqa: E402

MB = 1 << 20
MAX_GROWTH = 10 * MB
COUNTS = ("live_imports", "live_exports", "goroutines", "descriptors")
SANITIZE = "-fsanitize=address"


def build(directory: Path, env: dict[str, str]) -> Path:
    built = build_wheel("./tests/fixtures/pipeline", directory / "wheels", env=env)
    install_wheel(built.wheel, directory / "site")
    return directory / "site"


def soak(label: str, site: Path, seconds: float, env: dict[str, str]) -> list[int]:
    """Run the workload, check that the counts returned, and give the resident sizes that it measured."""
    print(f"{label}: running for {seconds:g} s", flush=True)
    command = [sys.executable, "-W", "ignore::DeprecationWarning", HERE / "workload.py", str(seconds)]
    done = run(command, timeout=seconds + 300, env={"PYTHONPATH": str(site), **env})
    assert not done.stderr, f"{label}: the workload complained\n{done.stderr}"
    summary = json.loads(done.stdout.splitlines()[-1])
    before, after = summary["before"], summary["after"]
    print(f"{label}: {summary['steps']:,} steps, {summary['forks']:,} forks")
    print(f"{label}: " + ", ".join(f"{name} {before[name]} -> {after[name]}" for name in COUNTS))
    for name in COUNTS:
        assert after[name] == before[name], f"{label}: {name} did not return"
    return summary["resident"]


def plain(directory: Path, seconds: float) -> None:
    resident = soak("plain", build(directory, {}), seconds, {})
    # The first quarter warms up the allocators.
    quarter = len(resident) // 4
    early, late = statistics.median(resident[quarter : 2 * quarter]), statistics.median(resident[-quarter:])
    print(f"plain: resident {early / MB:.1f} MB in the second quarter, {late / MB:.1f} MB in the last")
    assert late - early < MAX_GROWTH, f"plain: memory grew: {[size // MB for size in resident]} MB"


def sanitized(directory: Path, seconds: float) -> None:
    flags = {"CGO_CFLAGS": f"-O1 -g -fno-omit-frame-pointer {SANITIZE}", "CGO_LDFLAGS": SANITIZE}
    site = build(directory, {**flags, "DLPACKGO_IMPORT_TIMEOUT": "0"})  # it imports only with the preload
    (extension,) = site.glob("pipeline/*.so")
    assert b"__asan_report_load8" in extension.read_bytes(), "asan: the flags did not reach the compiler"
    compiler = os.environ.get("CC", "gcc").split()
    env = {
        "LD_PRELOAD": run([*compiler, "-print-file-name=libasan.so"]).stdout.strip(),
        # CPython leaves memory allocated at exit, and its own allocator would hide a freed object.
        "ASAN_OPTIONS": "detect_leaks=0",
        "PYTHONMALLOC": "malloc",
    }
    soak("asan", site, seconds, env)
    print("asan: no reports")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="length of the first pass (default 600)")
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as directory:
        try:
            plain(Path(directory, "plain"), seconds)
            sanitized(Path(directory, "asan"), seconds / 5)
        except AssertionError as failure:
            sys.exit(f"FAILED: {failure}")
    print("passed")


if __name__ == "__main__":
    main()
