"""What a project's pyproject.toml says to build, and which files the project has."""

import json
import os
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from . import BuildError, command, sources, staged
from .handwritten import Handwritten, is_shipped
from .settings import Settings, read_pyproject

# An sdist has this if the Go packages came from outside the project. internal/workspace writes it.
_ENTRY = "_go_modules/entry.json"


@dataclass(frozen=True)
class Project:
    root: Path
    pyproject: dict[str, Any]
    settings: Settings
    go_directory: Path  # where the Go packages are looked up
    python: Handwritten

    @classmethod
    def read(cls, root: Path) -> Self:
        pyproject = read_pyproject(root)
        settings = Settings.of(pyproject)
        go_directory = root
        if (root / _ENTRY).exists():
            entry = json.loads((root / _ENTRY).read_bytes())
            settings = replace(settings, packages=entry["package"], imports=entry["imports"])
            go_directory = root / entry["directory"]
        python = Handwritten.find(root, settings.name, settings.python_source)
        return cls(root, pyproject, settings, go_directory, python)

    @property
    def name(self) -> str:
        return self.settings.name

    def flags(self) -> list[str]:
        """Return those of the Go command that follow from pyproject.toml."""
        return [
            f"--project-version={self.pyproject.get('project', {}).get('version', '0.0.0')}",
            *(f"--import={path}" for path in self.settings.imports),
            *(f"--only={glob}" for glob in self.settings.only),
            *(f"--directive={text}" for text in self.settings.directives),
            *(["--debug"] if self.settings.is_for_debugging else []),
        ]

    def build(self, target: str | None = None, *, is_local: bool = False) -> staged.Package:
        """Build the bindings alone. A local build is for an editable install."""
        return command.build_package(
            self.settings.packages,
            self.name,
            self.python.api_module,
            flags=self.flags(),
            target=target,
            is_local=is_local,
            cwd=self.go_directory,
        )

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
        paths += self.python.files.values()
        files = {path.relative_to(self.root).as_posix(): path.read_bytes() for path in paths}
        if self.python.directory and not self.python.files:  # an sdist has no empty directories
            files[(self.python.directory / ".keep").relative_to(self.root).as_posix()] = b""
        packages, imports = self.settings.packages, self.settings.imports
        return files | command.needed_files(packages, imports, self.root, cwd=self.go_directory)

    def _published_files(self) -> list[Path]:
        """List the project's files: if the project is a git repository, none that it ignores."""
        if not (self.root / ".git").exists():
            return self.files()
        git = ["git", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]
        listing = subprocess.run(git, cwd=self.root, check=True, stdout=subprocess.PIPE).stdout
        ignored = {Path(os.fsdecode(name)) for name in listing.split(b"\0") if name}
        return [path for path in self.files() if ignored.isdisjoint([path, *path.parents])]

    def _is_source(self, directory: Path) -> bool:
        return is_shipped(directory) and directory not in (self.root / "build", self.root / "dist")
