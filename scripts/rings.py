"""Finds rings: files that depend on themselves through others."""

import ast
import graphlib
import subprocess
import sys
from pathlib import Path

Graph = dict[Path, set[Path]]


def has_none(graph: Graph) -> bool:
    """Report whether a graph is free of rings, and print one if it is not."""
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        print("a ring:", " uses ".join(map(str, reversed(error.args[1]))), file=sys.stderr)
        return False
    return True


def of_objects(objects: dict[Path, Path]) -> Graph:
    """Return which C sources use a symbol of which others, given the object file of each."""

    def symbols(option: str) -> dict[Path, set[str]]:
        command = ["nm", "--extern-only", "--format=just-symbols", option]
        return {c: set(subprocess.check_output([*command, o], text=True).split()) for c, o in objects.items()}

    used, defined = symbols("--undefined-only"), symbols("--defined-only")
    return {source: {other for other in objects if used[source] & defined[other]} for source in objects}


def of_package(directory: Path) -> Graph:
    """Return which modules of a package import which others, anywhere in their text."""
    graph: Graph = {path: set() for path in directory.glob("*.py")}
    for path, imported in graph.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.level == 1:
                for name in [node.module] if node.module else [alias.name for alias in node.names]:
                    module = directory / f"{name}.py"
                    imported.add(module if module in graph else directory / "__init__.py")
    return graph


if __name__ == "__main__":
    sys.exit(not has_none(of_package(Path("python/dlpackgo/runtime"))))
