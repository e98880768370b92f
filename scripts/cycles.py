"""Finds cycles: files or folders that depend on themselves through others."""

import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

Graph = dict[Path, set[Path]]


def has_none(graph: Graph) -> bool:
    """Report whether a graph is free of cycles, and print one if it is not."""
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        print("a cycle:", " uses ".join(map(str, reversed(error.args[1]))), file=sys.stderr)
        return False
    return True


def of_objects(objects: dict[Path, Path]) -> Graph:
    """Return which C sources use a symbol of which others, given the object file of each."""

    def symbols(option: str) -> dict[Path, set[str]]:
        command = ["nm", "--extern-only", "--format=just-symbols", option]
        return {c: set(subprocess.check_output([*command, o], text=True).split()) for c, o in objects.items()}

    used = symbols("--undefined-only")
    defined = symbols("--defined-only")
    return {source: {other for other in objects if used[source] & defined[other]} for source in objects}


def of_includes(directory: Path) -> Graph:
    """Return which C files of a directory include which others. A source and its header count as one."""
    graph: Graph = {}
    for path in directory.glob("*.[ch]"):
        included = set(re.findall(r'^#include "(\w+)\.h"', path.read_text(), re.MULTILINE)) - {path.stem}
        graph.setdefault(path.with_suffix(""), set()).update(directory / name for name in included)
    return graph


def of_package(directory: Path) -> Graph:
    """Return which modules of a package and its folders import which others, anywhere in their text."""
    modules = {path.with_suffix("") for path in directory.rglob("*.py*") if path.suffix in (".py", ".pyi")}
    graph: Graph = {}
    for path in directory.rglob("*.py"):
        imported = graph.setdefault(path.with_suffix(""), set())
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.level > 0:
                source = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
                for alias in node.names:
                    # The name is a module, or comes from one, or comes from a package's own code.
                    candidates = source / alias.name, source, source / "__init__"
                    imported.update([module for module in candidates if module in modules][:1])
    return graph


def by_folder(graph: Graph, directory: Path) -> Graph:
    """Return a package's graph with all the modules of each folder as one."""

    def outermost(module: Path) -> Path:
        return directory / module.relative_to(directory).parts[0]

    folders: Graph = {}
    for module, imported in graph.items():
        others = set(map(outermost, imported)) - {outermost(module)}
        folders.setdefault(outermost(module), set()).update(others)
    return folders


def main() -> int:
    runtime = Path("python/dlpackgo/runtime")
    modules = of_package(runtime)
    return 0 if has_none(modules) and has_none(by_folder(modules, runtime)) else 1


if __name__ == "__main__":
    sys.exit(main())
