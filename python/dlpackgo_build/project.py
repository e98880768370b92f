"""What a project's pyproject.toml says to build, and which files the project has."""

import json
import os
import subprocess
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from . import BuildError, command, sources

# An sdist has this if the Go package came from outside the project. internal/workspace writes it.
_ENTRY = "_go_modules/entry.json"


@dataclass(frozen=True)
class Project:
    root: Path
    pyproject: dict[str, Any]
    go_directory: Path  # where go_package is looked up
    go_package: str
    name: str  # what Python imports

    @classmethod
    def read(cls, root: Path) -> Self:
        pyproject = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))
        distribution = str(pyproject.get("project", {}).get("name", ""))
        settings = {"package": ".", "name": distribution.replace("-", "_").replace(".", "_")}
        for key, value in pyproject.get("tool", {}).get("dlpackgo", {}).items():
            if key not in settings or not isinstance(value, str):
                raise BuildError(f"[tool.dlpackgo] takes the strings package and name, not {key} = {value!r}")
            settings[key] = value
        entry = {"directory": ".", "package": settings["package"]}
        if (root / _ENTRY).exists():
            entry = json.loads((root / _ENTRY).read_bytes())
        return cls(root, pyproject, root / entry["directory"], entry["package"], settings["name"])

    def build(self) -> command.Package:
        return command.build_package(self.go_package, self.name, cwd=self.go_directory)

    def files(self) -> list[Path]:
        """List the files below root, but for hidden ones, build outputs and virtual environments."""
        found = []
        for directory, subdirectories, names in os.walk(self.root):
            here = Path(directory)
            subdirectories[:] = [name for name in subdirectories if self._is_source(here / name)]
            found += [here / name for name in names if not name.startswith(".") and (here / name).is_file()]
        return sorted(path.relative_to(self.root) for path in found)

    def sdist_files(self, named: Iterable[Path]) -> dict[str, bytes]:
        """Return the published files, the named ones, and whatever else the build needs, hidden or not."""
        # A go.work that is not in use here may name directories that are not there.
        paths = [self.root / path for path in self._published_files() if path != Path("go.work")]
        if sources.root().is_relative_to(self.root) and sources.root().name != sources.CARRIED:
            paths += [sources.root() / path for path in sources.files()]
        for path in named:
            if not Path(os.path.normpath(self.root / path)).is_relative_to(self.root):
                raise BuildError(f"an sdist cannot hold {path}: link to it from inside the project")
            paths.append(self.root / path)
        files = {path.relative_to(self.root).as_posix(): path.read_bytes() for path in paths}
        return files | command.needed_files(self.go_package, self.root, cwd=self.go_directory)

    def _published_files(self) -> list[Path]:
        """List the project's files: if the project is a git repository, none that it ignores."""
        if not (self.root / ".git").exists():
            return self.files()
        git = ["git", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]
        listing = subprocess.run(git, cwd=self.root, check=True, stdout=subprocess.PIPE).stdout
        ignored = {Path(os.fsdecode(name)) for name in listing.split(b"\0") if name}
        return [path for path in self.files() if ignored.isdisjoint([path, *path.parents])]

    def _is_source(self, directory: Path) -> bool:
        return not (
            directory.name.startswith(".")
            or directory.name == "__pycache__"
            or directory in (self.root / "build", self.root / "dist")
            or (directory / "pyvenv.cfg").exists()
        )
