"""A build reuses an earlier one's analysis only if nothing that it rests on has changed.

internal/flow has more kinds of change.
"""

import shutil
import uuid
from importlib.resources import files
from pathlib import Path

from environments import write_tree
from support import Env, dlpackgo

REUSED = "dlpackgo: reusing the analysis of an earlier build\n"
READS = "package dep\n\nfunc Use(x []float64) { println(x[0]) }\n"
KEEPS = "package dep\n\nvar last []float64\n\nfunc Use(x []float64) { last = x }\n"
CALLER = 'package lib\n\nimport "example.com/lib/dep"\n\nfunc F(x []float64) { dep.Use(x) }\n'


def test_verdicts_are_reused_until_the_code_or_the_analyser_changes(tmp_path: Path) -> None:
    def build(module: Path, env: Env | None = None) -> tuple[bool, str, bytes]:
        done = dlpackgo("build", "--explain", "F", ".", cwd=module, env=env)
        *report, wheel = done.stdout.splitlines()
        kept = report[report.index("F is f():") + 1]
        return REUSED in done.stderr, kept.strip(), (module / wheel).read_bytes()

    # The comment makes it code that no earlier run has analysed.
    tree = {"go.mod": "module example.com/lib\ngo 1.26\n", "lib.go": f"{CALLER}\n// {uuid.uuid4()}\n"}
    module = write_tree(tmp_path / "first", {**tree, "dep/dep.go": READS})
    reused, kept, wheel = build(module)
    assert (reused, kept) == (False, "x is not kept")
    assert build(shutil.copytree(module, tmp_path / "elsewhere")) == (True, kept, wheel)

    write_tree(module, {"dep/dep.go": KEEPS})
    why = "package variable dep.last (dep.go:5), through the call at lib.go:5"
    assert build(module)[:2] == (False, f"x is kept: stored in {why}")

    edited = shutil.copytree(str(files("dlpackgo_build")), tmp_path / "edited/dlpackgo_build")
    reasons = edited / "_sources/internal/flow/reason.go"
    reasons.write_text(reasons.read_text().replace('"stored in "', '"put in "'))
    assert build(module, {"PYTHONPATH": str(edited.parent)})[:2] == (False, f"x is kept: put in {why}")
