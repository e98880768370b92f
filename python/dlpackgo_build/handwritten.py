"""The Python, data and stubs that a project ships beside its bindings."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self

from . import BuildError

_MODULE_SUFFIX = re.compile(r"(/__init__)?(\.pyi?|(\.[\w-]+)?\.(so|pyd))$")


@dataclass(frozen=True)
class Handwritten:
    name: str  # of the package that has the bindings
    directory: Path | None  # python-source
    files: dict[str, Path]  # by slash path below site-packages

    @classmethod
    def find(cls, root: Path, name: str, python_source: str | None) -> Self:
        if python_source is None:
            return cls(name, None, {})
        directory = Path(os.path.normpath(root / python_source))
        setting = f"[tool.dlpackgo] python-source = {python_source!r}"
        first_part = Path(os.path.normpath(python_source)).parts[:1]
        if first_part in [("..",), ("/",), ("//",)]:
            raise BuildError(f"{setting} must be a relative path that stays inside the project")
        if not python_source or not directory.is_dir():
            raise BuildError(f"{setting} is not a directory of the project")
        # The root also has the Go code, the tests and the backend, so only the package is taken from there.
        top = directory / name if directory == root else directory
        return cls(name, directory, {path.relative_to(directory).as_posix(): path for path in _walk(top, ())})

    @property
    def api_module(self) -> str:
        """The module of the package that is to hold the bindings."""
        return "_go" if f"{self.name}/__init__.py" in self.files else "__init__"

    def beside(self, generated: Collection[str]) -> dict[str, Path]:
        """Return the files to add to the generated ones, none of which they may overwrite or hide."""
        marker = f"{self.name}/py.typed"  # an empty one is the same as the generated one, so it is dropped
        files = {
            name: path for name, path in self.files.items() if name != marker or path.read_bytes().strip()
        }
        # A file hides a generated module of the same name, whatever their suffixes.
        modules = {_MODULE_SUFFIX.sub("", name): name for name in sorted(generated, reverse=True)}
        for name, path in files.items():
            rivals = [name, modules.get(_MODULE_SUFFIX.sub("", name))]
            if _MODULE_SUFFIX.search(name):
                rivals += [f"{parent}.py" for parent in PurePosixPath(name).parents]
            for rival in rivals:
                if rival in generated:
                    raise BuildError(f"{path} would overwrite or hide the generated {rival}: rename it")
        return files

    def forwarding_stubs(self, generated: Collection[str]) -> dict[str, bytes]:
        """Return stubs that show type checkers NAME.sub, which is NAME._go.sub unless it is hand-written."""
        private = f"{self.name}/_go/"
        stubs = {}
        for name in generated:
            public = PurePosixPath(self.name, name.removeprefix(private))
            if (
                name.startswith(private)
                and public.name == "__init__.pyi"
                and not self._is_taken(public.parent)
            ):
                module = ".".join(PurePosixPath(name).parent.parts)
                stubs[str(public)] = f"from {module} import *\n".encode()
        return stubs

    def _is_taken(self, package: PurePosixPath) -> bool:
        """Tell whether a module of that path is hand-written, or a file is in the way of its directory."""
        files = [f"{package}/__init__", *map(str, (package, *package.parents))]
        return any(f"{file}{suffix}" in self.files for file in files for suffix in (".py", ".pyi"))


def is_shipped(path: Path) -> bool:
    """Tell a source from a hidden entry, bytecode or a virtual environment."""
    return not (
        path.name.startswith(".") or path.name == "__pycache__" or os.path.exists(path / "pyvenv.cfg")
    )


def _walk(path: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif path.is_dir():
        if path.resolve() in above:
            raise BuildError(f"{path} is a link to a directory that holds it")
        for entry in sorted(filter(is_shipped, path.iterdir())):
            yield from _walk(entry, (*above, path.resolve()))
