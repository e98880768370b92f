"""Go libraries that have hand-written bindings on PyPI, and processes that run jobs on those or on ours.

The tests use this too, to check that the two agree.
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

_MINIFY = "github.com/tdewolff/minify/v2"


@dataclass(frozen=True)
class Library:
    requirement: str  # of the hand-written binding
    arguments: tuple[str, ...]  # of `dlpackgo build`, for the version of the library that is in that binding


LIBRARIES = {
    "excelize": Library(
        "excelize==0.1.0",
        (
            "github.com/xuri/excelize/v2@v2.11.0",
            *("--import", "image/gif", "--import", "image/jpeg", "--import", "image/png"),
            *("--directive", "File.SetSheet* arg slice ref"),
        ),
    ),
    "jsonnet": Library(
        "gojsonnet==0.22.0",
        ("github.com/google/go-jsonnet@v0.22.0", "--only", "VM", "--only", "MemoryImporter"),
    ),
    "minify": Library(
        "tdewolff-minify==2.24.12",
        (f"{_MINIFY}@v2.24.12", *(f"{_MINIFY}/{kind}" for kind in ("css", "html", "js", "json"))),
    ),
    "esbuild": Library(
        "esbuild-py==0.1.6",
        ("github.com/evanw/esbuild/pkg/api@v0.20.2", "--name", "esbuild", "--only", "Transform"),
    ),
}


def install(library: str, cache: Path) -> Path:
    """Return a directory below cache from which the hand-written binding imports.

    It is no package of the environment, because some have the names that ours have.
    """
    requirement = LIBRARIES[library].requirement
    site = cache / f"{requirement.replace('==', '-')}-{sys.implementation.cache_tag}"
    if not site.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as partial:
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", f"{partial}/site"]
            subprocess.run([*pip, requirement], check=True, timeout=600)
            Path(partial, "site").rename(site)
    return site


class Worker:
    """A process that has one binding of one library. side is "ours" or "theirs"."""

    def __init__(self, library: str, side: str, site: Path) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        self._process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("handwritten_jobs.py"), library, side],
            cwd=self._scratch.name,
            env={**os.environ, "PYTHONPATH": str(site)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def output(self, job: str) -> Any:
        """Do a job once, and return what it has made."""
        return self._ask(job, 0)

    def seconds(self, job: str, duration: float) -> float:
        """Repeat a job for about so long, and return the time of one."""
        return float(self._ask(job, duration))

    def _ask(self, job: str, duration: float) -> Any:
        assert self._process.stdin and self._process.stdout
        print(job, duration, file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        if not answer:
            raise RuntimeError(f"the job {job} has ended its process, with status {self._process.wait()}")
        return json.loads(answer)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.communicate()
        self._scratch.cleanup()
