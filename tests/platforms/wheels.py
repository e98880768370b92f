"""Builds the wheels that portable.py tests: wheels.py DIRECTORY [TARGET]..."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import wheel_cache  # noqa: E402
from support import Recipe  # noqa: E402

TARGETS = ["linux-x86_64", "linux-aarch64", "macos-arm64", "macos-x86_64", "windows-x86_64"]

# Each one here is three more builds in every `make test`.
FOR_SYSTEM_TESTS = {
    "dlpackgo": ["--api-module", "_builtin", "./internal/builtin"],
    "pipeline": ["./tests/fixtures/pipeline"],
    "pipeline_twin": ["./tests/fixtures/pipeline"],
}
FOR_ALL_TESTS = {
    **FOR_SYSTEM_TESTS,
    **{name: [f"./tests/fixtures/{name}"] for name in ("idioms", "keeping", "kinds", "values")},
    "awkward": ["./tests/fixtures/testdata/awkward"],
}


def build(out, target, packages):
    """Write each wheel, and its report, into a directory of its name."""
    for name, arguments in packages.items():
        recipe = Recipe((f"--target={target}", *arguments), name)
        wheel_cache.of_checkout().get(recipe).save_in(out / name)


if __name__ == "__main__":
    for target in sys.argv[2:] or TARGETS:
        build(Path(sys.argv[1], target).resolve(), target, FOR_ALL_TESTS)
