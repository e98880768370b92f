"""What a project's pyproject.toml says to build, and which files the project has."""

import os
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from . import BuildError, command


@dataclass(frozen=True)
class Project:
    root: Path
    pyproject: dict[str, Any]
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
        return cls(root, pyproject, settings["package"], settings["name"])

    def build(self) -> command.Package:
        return command.build_package(self.go_package, self.name, cwd=self.root)

    def files(self) -> list[Path]:
        """List the files below root, but for hidden ones, build outputs and virtual environments."""
        found = []
        for directory, subdirectories, names in os.walk(self.root):
            here = Path(directory)
            subdirectories[:] = [name for name in subdirectories if self._is_source(here / name)]
            found += [here / name for name in names if not name.startswith(".") and (here / name).is_file()]
        return sorted(path.relative_to(self.root) for path in found)

    def published_files(self) -> list[Path]:
        """List the files for an sdist: if the project is a git repository, none that it ignores."""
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
