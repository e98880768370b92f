"""Rebuilds an editable install when it is imported or reloaded. Installed as _NAME_editable.py.

Every interpreter in the environment runs this at start-up, so its imports wait until they are needed.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType

_PACKAGE = __name__.removeprefix("_").removesuffix("_editable")
_QUIET = 5  # seconds after which a rebuild says that it is under way


class _Rebuilder:
    def __init__(self) -> None:
        self._directory: str | None = None  # of the build that this process has last imported
        self._is_replacing = False

    def find_spec(
        self, name: str, path: object = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        """Bring the package up to date and find it: sys.path may lead to its hand-written half first."""
        is_reload = target is not None and name.partition(".")[0] == _PACKAGE
        if name != _PACKAGE and not is_reload:
            return None
        from importlib.machinery import PathFinder

        if not self._is_replacing:
            directory = (self._directory is None and _parents_build()) or _rebuild()
            if is_reload and directory != self._directory:
                return self._reload(name, directory)
            self._switch_to(directory)
        return PathFinder.find_spec(name, [self._directory or ""]) if name == _PACKAGE else None

    def _reload(self, name: str, directory: str) -> "ModuleSpec":
        from importlib import import_module

        reloading = import_module(f"{_PACKAGE}.runtime._reload")
        earlier = self._directory
        self._is_replacing = True
        try:
            self._move_to(directory)
            spec: ModuleSpec = reloading.replace(name)
        except BaseException:
            self._move_to(earlier)
            raise
        finally:
            self._is_replacing = False
        return spec

    def _switch_to(self, directory: str) -> None:
        """Forget what a program that has purged sys.modules has left there of another build."""
        if self._directory not in (None, directory):
            for name in list(sys.modules):
                if name.startswith(f"{_PACKAGE}."):
                    del sys.modules[name]
        self._move_to(directory)

    def _move_to(self, directory: str | None) -> None:
        """Note the build in sys.path, which workers get from their parent and other programs do not."""
        sys.path[:] = [entry for entry in sys.path if entry not in (self._directory, directory)]
        sys.path += filter(None, [directory])
        self._directory = directory


def install() -> None:
    if not any(isinstance(finder, _Rebuilder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Rebuilder())


def _where() -> dict[str, str]:
    import json
    import os

    with open(f"{os.path.splitext(__file__)[0]}.json", encoding="utf-8") as file:
        return dict(json.load(file))


def _parents_build() -> str | None:
    """Return the build that the parent of a spawned worker has, whatever has become of the sources since."""
    import os

    copies = _where()["copies"]
    inherited = (entry for entry in sys.path if isinstance(entry, str) and os.path.dirname(entry) == copies)
    return next(filter(os.path.isdir, inherited), None)


def _rebuild() -> str:
    """Return the directory that has the package."""
    import importlib
    import os
    import subprocess
    from pathlib import Path

    where = _where()
    if not Path(where["backend"]).is_dir():
        raise ImportError(f"the project is no longer in {where['root']}: run `pip install -e .` where it is")
    search = [f"{Path(__file__).with_suffix('')}_tools", *filter(None, [os.environ.get("PYTHONPATH")])]
    with subprocess.Popen(
        [sys.executable, "-Xutf8", "-m", "dlpackgo_build.editable", where["root"]],
        cwd=where["backend"],
        # -m must find the backend in that directory.
        env={**os.environ, "PYTHONSAFEPATH": "", "PYTHONPATH": os.pathsep.join(search)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            stdout, stderr = process.communicate(timeout=_QUIET)
        except subprocess.TimeoutExpired:
            print(f"dlpackgo: rebuilding {_PACKAGE}", file=sys.stderr, flush=True)
            stdout, stderr = process.communicate()
    if process.returncode != 0:
        raise ImportError(f"rebuilding {_PACKAGE} failed:\n{stderr.strip()}", name=_PACKAGE)
    importlib.invalidate_caches()
    *report, directory = stdout.splitlines()
    for line in report:
        print(line, file=sys.stderr)
    return directory
