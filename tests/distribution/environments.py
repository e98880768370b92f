"""Fresh virtual environments and small Go modules, as a user would have them."""

import base64
import csv
import hashlib
import importlib.metadata
import io
import os
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path

from support import LESS_COLLECTING, Completed, StrPath, run, run_python

# For pip and the builds that it starts. PYTHONPATH would let them import what the session has built.
ISOLATED = {"PYTHONPATH": None, **LESS_COLLECTING}


class Venv:
    """An empty virtual environment. The tests' own pip installs into it."""

    def __init__(self, path: Path, base: StrPath = sys.executable) -> None:
        run([base, "-m", "venv", "--without-pip", path], env=ISOLATED)
        self.path = path
        self.python = path / "bin" / "python"

    def pip(self, *args: StrPath, check: bool = True) -> Completed:
        return run([sys.executable, "-m", "pip", "--python", self.python, *args], env=ISOLATED, check=check)

    def run_python(self, code: str, *, check: bool = True) -> Completed:
        """Run a snippet with no programs on PATH."""
        return run_python(code, python=self.python, env={**ISOLATED, "PATH": ""}, check=check)

    def borrow_frameworks(self) -> None:
        """Put the tests' own packages behind this environment's, since torch takes minutes to install."""
        (site,) = self.path.glob("lib/python*/site-packages")
        (site / "borrowed.pth").write_text(str(importlib.metadata.distribution("torch").locate_file("")))


def write_tree(root: Path, files: Mapping[str, str]) -> Path:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def edit(path: Path, old: str, new: str) -> None:
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def snapshot(root: Path) -> dict[Path, tuple[int, bytes]]:
    """Return the modification time and content of everything below root."""
    paths = [root, *root.rglob("*")]
    return {path: (path.stat().st_mtime_ns, path.read_bytes() if path.is_file() else b"") for path in paths}


def read_wheel(path: Path) -> dict[str, bytes]:
    """Return a wheel's files, having checked that RECORD lists exactly those."""
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    (record,) = (name for name in files if name.endswith(".dist-info/RECORD"))
    expected = [[record, "", ""]]
    for name, data in files.items():
        if name != record:
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
            expected.append([name, f"sha256={digest}", str(len(data))])
    assert sorted(csv.reader(io.StringIO(files[record].decode()))) == sorted(expected)
    return files


def path_without(program: str, directory: Path) -> str:
    """Return a PATH that finds everything that ours does, but for one program."""
    directory.mkdir()
    entries = []
    for entry in map(Path, os.get_exec_path()):
        if (entry / program).exists():
            for other in entry.iterdir():
                if other.name != program and not os.path.lexists(directory / other.name):
                    (directory / other.name).symlink_to(other)
            entry = directory
        entries.append(str(entry))
    return os.pathsep.join(entries)


def other_pythons() -> list[Path]:
    """Return one interpreter for each other CPython with the stable ABI that PATH or pyenv has."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    candidates = sorted(pyenv.glob("versions/*/bin/python3"))
    candidates += [Path(path) for minor in range(11, 30) if (path := shutil.which(f"python3.{minor}"))]
    probe = "import sys; print(sys.implementation.name, sys.version_info[1], 't' in sys.abiflags)"
    found: dict[int, Path] = {}
    for python in candidates:
        match subprocess.run([python, "-c", probe], capture_output=True, text=True).stdout.split():
            case ["cpython", minor, "False"] if 11 <= int(minor) != sys.version_info[1]:
                found.setdefault(int(minor), python)
    return list(found.values())
