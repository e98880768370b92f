"""Rebuilds an editable install when it is imported. Installed as _NAME_editable.py.

Every interpreter in the environment runs this at start-up, so its imports wait until they are needed.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec

_PACKAGE = __name__.removeprefix("_").removesuffix("_editable")


class _Rebuilder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        """Bring the package up to date and find it: sys.path may lead to its hand-written half first."""
        if name != _PACKAGE:
            return None
        from importlib.machinery import PathFinder

        return PathFinder.find_spec(name, [_rebuild()])


def install() -> None:
    if not any(isinstance(finder, _Rebuilder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Rebuilder())


def _rebuild() -> str:
    """Return the directory that has the package."""
    import importlib
    import json
    import os
    import subprocess
    from pathlib import Path

    where = json.loads(Path(__file__).with_suffix(".json").read_text())
    if not Path(where["backend"]).is_dir():
        raise ImportError(f"the project is no longer in {where['root']}: run `pip install -e .` where it is")
    search = [f"{Path(__file__).with_suffix('')}_tools", *filter(None, [os.environ.get("PYTHONPATH")])]
    done = subprocess.run(
        [sys.executable, "-Xutf8", "-m", "dlpackgo_build.editable", where["root"]],
        cwd=where["backend"],
        # -m must find the backend in that directory.
        env={**os.environ, "PYTHONSAFEPATH": "", "PYTHONPATH": os.pathsep.join(search)},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode != 0:
        raise ImportError(f"rebuilding {_PACKAGE} failed:\n{done.stderr.strip()}", name=_PACKAGE)
    importlib.invalidate_caches()
    *report, directory = done.stdout.splitlines()
    for line in report:
        print(line, file=sys.stderr)
    return directory
