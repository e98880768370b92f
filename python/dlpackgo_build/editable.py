"""Keeps the built package of an editable install in step with the project's sources."""

import fcntl
import hashlib
import os
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from . import BuildError
from .project import Project

_SOURCE_SUFFIXES = (".go", ".mod", ".sum", ".work", ".c", ".cc", ".cpp", ".h", ".hpp", ".s", ".S")


def directory(project: Project) -> Path:
    """Return the directory that the install puts on sys.path."""
    return project.root / "build" / "editable" / str(sysconfig.get_config_var("SOABI"))


def refresh(project: Project) -> str:
    """Build the package unless it is up to date, and return its wheel tag."""
    site = directory(project)
    site.mkdir(parents=True, exist_ok=True)
    stamp = site / ".stamp"
    with (site / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        fingerprint = _fingerprint(project)
        built_from, _, tag = (stamp.read_text() if stamp.exists() else "").partition(" ")
        if built_from == fingerprint and (site / project.name).is_dir():
            return tag

        package = project.build()
        # New files take the place of the old ones, which a running process may have mapped.
        with tempfile.TemporaryDirectory(dir=site.parent) as staging:
            package.write_to(Path(staging))
            stamp.unlink(missing_ok=True)
            shutil.rmtree(site / project.name, ignore_errors=True)
            Path(staging, project.name).rename(site / project.name)
        stamp.write_text(f"{fingerprint} {package.tag}")
        return package.tag


def _fingerprint(project: Project) -> str:
    digest = hashlib.sha256(f"{project.go_package} {project.name}".encode())
    for path in project.files():
        if path.suffix in _SOURCE_SUFFIXES and not path.name.endswith("_test.go"):
            digest.update(os.fsencode(path) + hashlib.sha256((project.root / path).read_bytes()).digest())
    return digest.hexdigest()


def main() -> None:
    """Refresh the project in the directory that argv names, and print where its package is."""
    try:
        project = Project.read(Path(sys.argv[1]))
        refresh(project)
    except BuildError as error:
        sys.exit(f"dlpackgo: {error}")
    print(directory(project))


if __name__ == "__main__":
    main()
