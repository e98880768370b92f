"""Rows for building Go in a running interpreter, and for what each load leaves in the process."""

import functools
import json
import re
import statistics
import sys
import time
from functools import partial
from pathlib import Path

import builds
from timing import OURS, Figures, Row, compare

GO = """%%go
func Collatz(n int) (steps int) {
	for ; n > 1; steps++ {
		if n%2 == 0 { n /= 2 } else { n = 3*n + 1 }
	}
	return steps
}

func Revision() string { return fmt.Sprint(REVISION) }
"""

CYTHON = """%%cython
def collatz(long n):
    cdef long steps = 0
    while n > 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps

def revision(): return str(REVISION)
"""

CELLS = {OURS: ("dlpackgo", GO), "`%%cython`": ("cython", CYTHON)}

# Each of these runs in a new interpreter, and prints its figures.
_CPU = """
import json, resource, sys

def cpu():
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
"""

_RUN_CELLS = """
from IPython.core.interactiveshell import InteractiveShell

shell, (extension, *cells), seconds = InteractiveShell.instance(), sys.argv[1:], []
for cell in [f"%load_ext {extension}", *cells]:
    start = cpu()
    shell.run_cell(cell).raise_error()
    seconds.append(cpu() - start)
assert shell.user_ns["collatz"](27) == 111
print(json.dumps(seconds))
"""

_RELOAD = """
import importlib, pathlib, time, reloaded

def reload():
    start = cpu()
    importlib.reload(reloaded)
    return cpu() - start

revision = time.time_ns()
pathlib.Path("revision.go").write_text(f"package reloaded\\nfunc Revision() int64 {{ return {revision} }}")
print(json.dumps([reload(), reload()]))
assert reloaded.revision() == revision
"""

_FIFTY_LOADS = """
import dlpackgo, pathlib, re

def status():
    text = pathlib.Path("/proc/self/status").read_text()
    return [int(re.search(rf"{name}:\\s*(\\d+)", text)[1]) for name in ("VmRSS", "Threads")]

texts = [f"func Revision() int {{ return {i} }}" for i in range(51)]
library = dlpackgo.load(texts[0])._ext.__file__
before = status()
assert [dlpackgo.load(text).revision() for text in texts] == list(range(51))
print(json.dumps([library, *((after - then) / 50 for after, then in zip(status(), before))]))
"""


def _run(code: str, *args: str, python: str | Path = sys.executable, cwd: Path = builds.SCRATCH) -> list:
    printed = builds.output(python, "-c", _CPU + code, *args, cwd=cwd)
    return json.loads(printed.splitlines()[-1])


def _revised(cell: str) -> str:
    """Give a cell a value that no earlier run has used, so that no cache can have the answer."""
    return cell.replace("REVISION", str(time.time_ns()))


def changed_cell() -> Figures:
    def trial(extension: str, cell: str) -> float:
        return _run(_RUN_CELLS, extension, _revised(cell), _revised(cell))[-1]

    return compare({name: partial(trial, *cell) for name, cell in CELLS.items()}, rounds=5)


def unchanged_cell() -> Figures:
    def trial(extension: str, cell: str) -> float:
        return sum(_run(_RUN_CELLS, extension, cell))

    trials = {name: partial(trial, extension, _revised(cell)) for name, (extension, cell) in CELLS.items()}
    for build in trials.values():
        build()
    return compare(trials, rounds=9)


@functools.cache
def _reloads() -> list[list[float]]:
    project, venv = builds.SCRATCH / "reloaded", builds.SCRATCH / "reloading"
    builds.output(sys.executable, "-m", "dlpackgo", "new", project)
    builds.output(sys.executable, "-m", "venv", venv)
    builds.output(venv / "bin/pip", "install", "--editable", project)
    return [_run(_RELOAD, python=venv / "bin/python", cwd=project) for _ in range(5)]


def reload(is_changed: bool) -> Figures:
    return Figures(
        statistics.median(changed if is_changed else unchanged for changed, unchanged in _reloads())
    )


@functools.cache
def _each_load() -> dict[str, float]:
    library, kilobytes, threads = _run(_FIFTY_LOADS)
    segment = re.search(r"^ *TLS(?: +\w+){4} +(\w+)", builds.output("readelf", "-lW", library), re.MULTILINE)
    assert segment
    return {"MB": kilobytes / 1024, "threads": threads, "bytes": int(segment[1], 16)}


def each_load(unit: str) -> Figures:
    return Figures(_each_load()[unit], unit=unit)


TARGETS = [
    Row("Notebook: CPU for a changed cell", 3, changed_cell, is_absolute=True),
    Row("Notebook: CPU for an unchanged cell, in a new kernel", 0.2, unchanged_cell, is_absolute=True),
    Row("Reloading: CPU after a one-line change", 3, partial(reload, is_changed=True)),
    Row("Reloading: CPU with no change", 0.2, partial(reload, is_changed=False)),
]

CONTEXT = [
    Row("Each of fifty loads: resident memory", None, partial(each_load, "MB")),
    Row("Each of fifty loads: threads", None, partial(each_load, "threads")),
    Row("Each of fifty loads: static TLS", None, partial(each_load, "bytes")),
]
