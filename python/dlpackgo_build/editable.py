"""Keeps the built package of an editable install in step with the project's sources.

The latest build lies in one place, for tools that read sys.path. But Python imports a copy, of which each
build has its own, so that a rebuild changes nothing under a program that is running.
"""

import contextlib
import json
import os
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import TypedDict

from . import BuildError, fingerprint, kept, staged, system
from .project import Project

_UNSEEN_REPORT = ".report"  # of the last build, until an import has shown it


class _Stamp(TypedDict):
    fingerprint: str
    watched: staged.Watched
    tag: str
    requires: list[str]
    files: list[str]  # the generated ones
    copy: str  # the name of its directory


def directory(project: Project) -> Path:
    """Return the directory that the install puts on sys.path."""
    return project.root / "build" / "editable" / str(sysconfig.get_config_var("EXT_SUFFIX")).split(".")[1]


def copies(project: Project) -> Path:
    """Return the directory that has one for each copy, with the package in it."""
    return directory(project) / ".copies"


def refresh(project: Project) -> _Stamp:
    """Bring the package up to date, and return what is known of its build."""
    site = directory(project)
    with system.locked(site / ".lock"):
        stamp = _build(project, site)
        stubs = project.python.forwarding_stubs(stamp["files"])
        staged.write_files(site / ".stubs", stubs)
        added = project.python.beside(stamp["files"]) | {name: site / ".stubs" / name for name in stubs}
        generated = [*stamp["files"], f"{project.name}/{kept.HELD}"]
        for place in (site, copies(project) / stamp["copy"]):
            links = {place / name: path for name, path in added.items()}
            _link(place / project.name, links, {place / name for name in generated})
        return stamp


def _build(project: Project, site: Path) -> _Stamp:
    """Build the bindings, unless they were built from the same sources."""
    file = site / ".stamp.json"
    own = fingerprint.of_project(project)
    outputs = project.root / "build"
    watched, others = None, ""
    with contextlib.suppress(FileNotFoundError, KeyError, ValueError):
        stamp: _Stamp = json.loads(file.read_bytes())
        watched = stamp["watched"]
        others = fingerprint.of_watched(watched, outputs)
        if stamp["fingerprint"] == own + others and (site / project.name).is_dir():
            if kept.use(copies(project) / stamp["copy"] / project.name):
                return stamp

    package = project.build(is_local=True)
    if package.watched != watched:  # or else the earlier digest is better, since it misses no edit meanwhile
        others = fingerprint.of_watched(package.watched, outputs)
    # New files take the place of the old ones, which a running process may have mapped.
    with tempfile.TemporaryDirectory(dir=site.parent, ignore_cleanup_errors=True) as staging:
        staged.write_files(Path(staging), package.files)
        file.unlink(missing_ok=True)
        for old in (site / project.name).glob("_ext.*"):  # Windows lets that be moved, but not deleted
            old.rename(Path(staging, old.name))
        shutil.rmtree(site / project.name, ignore_errors=True)
        Path(staging, project.name).rename(site / project.name)
    copy = os.urandom(6).hex()
    earlier = kept.latest(copies(project), project.name)
    kept.add(copies(project) / copy / project.name, package.own_files(), earlier)
    kept.sweep(copies(project), project.name)
    stamp = {
        "fingerprint": own + others,
        "watched": package.watched,
        "tag": package.tag,
        "requires": list(package.requires),
        "files": list(package.files),
        "copy": copy,
    }
    (site / _UNSEEN_REPORT).write_text(package.report, encoding="utf-8")
    file.write_text(json.dumps(stamp))
    return stamp


def _link(package: Path, links: dict[Path, Path], generated: set[Path]) -> None:
    """Link the hand-written files into package, so that edits show at once, and remove stale links.

    links maps each link to the file that it should point to.
    """
    for directory, _, names in os.walk(package, topdown=False):
        for path in (Path(directory, name) for name in names):
            is_current = path in links and path.exists() and path.samefile(links[path])
            if not is_current and system.is_link(path, generated):
                path.unlink()
        # An emptied directory would still import, as a namespace package.
        if Path(directory).name != "__pycache__" and set(os.listdir(directory)) <= {"__pycache__"}:
            shutil.rmtree(directory)
    for path, source in links.items():
        if path.is_relative_to(package) and not (path.exists() and path.samefile(source)):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            system.link(source, path)


def _take_report(site: Path) -> str:
    """Return the last build's report once, if it has more than its totals. Installers hide it."""
    with system.locked(site / ".lock"), contextlib.suppress(FileNotFoundError):
        report = (site / _UNSEEN_REPORT).read_text(encoding="utf-8")
        (site / _UNSEEN_REPORT).unlink()
        if len(report.splitlines()) > 1:
            return f"dlpackgo: {report}"
    return ""


def main() -> None:
    """Refresh the project in the directory that argv names, and print any report and then where it is."""
    try:
        project = Project.read(Path(sys.argv[1]))
        stamp = refresh(project)
    except BuildError as error:
        sys.exit(f"dlpackgo: {error}")
    print(f"{_take_report(directory(project))}{copies(project) / stamp['copy']}")


if __name__ == "__main__":
    main()
