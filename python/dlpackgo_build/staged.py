"""Reads the staging directory in which the Go command leaves a build. internal/wheel gives its layout."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypedDict


class Watched(TypedDict):
    """The user's files that a build has read, by their absolute paths."""

    files: list[str]
    patterns: dict[str, list[str]]  # by directory, the globs of the files that would count if they were added


class Package(NamedTuple):
    """A Python package that is built, but not yet packed. Its fields but the last are the manifest's."""

    name: str  # what Python imports
    version: str
    summary: str
    tag: str
    api_module: str  # the module of the package that holds the bindings
    files: dict[str, bytes]  # by slash path below site-packages
    licences: dict[str, bytes]  # by slash path below .dist-info/licenses
    requires: Sequence[str] = ()  # what its results need installed
    local_modules: Sequence[str] = ()  # the directories of the user's own Go modules
    watched: Watched = Watched(files=[], patterns={})
    report: str = ""

    def own_files(self) -> dict[str, bytes]:
        """Return the files by their slash paths inside the package."""
        return {name.removeprefix(f"{self.name}/"): data for name, data in self.files.items()}

    def dist_info(self) -> dict[str, bytes]:
        """Return the files that the build adds to a wheel's .dist-info, by their slash paths below it."""
        return {f"licenses/{name}": data for name, data in self.licences.items()}


def read(directory: Path) -> Package:
    manifest = json.loads((directory / "manifest.json").read_bytes())
    files = _read_files(directory / "files", manifest.pop("files", ()))
    licences = _read_files(directory / "licences", manifest.pop("licences", ()))
    return Package(files=files, licences=licences, **manifest)


def write_files(directory: Path, files: Mapping[str, bytes]) -> None:
    """Write files below directory, by their slash paths."""
    for name, data in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(data)


def _read_files(directory: Path, names: Iterable[str]) -> dict[str, bytes]:
    # Go names files in UTF-8, whatever the locale is.
    return {name: (directory / os.fsdecode(name.encode())).read_bytes() for name in names}
