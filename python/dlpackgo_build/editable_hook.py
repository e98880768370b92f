"""Rebuilds an editable install when it is imported. Installed as _NAME_editable.py.

Every interpreter in the environment runs this at start-up, so its imports wait until they are needed.
"""

import sys

_PACKAGE = __name__.removeprefix("_").removesuffix("_editable")


class _Rebuilder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """Bring the package up to date, and leave finding it to the usual path finder."""
        if name == _PACKAGE:
            _rebuild()


def install() -> None:
    if not any(isinstance(finder, _Rebuilder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Rebuilder())


def _rebuild() -> None:
    import importlib
    import json
    import os
    import subprocess
    from pathlib import Path

    where = json.loads(Path(__file__).with_suffix(".json").read_text())
    if not Path(where["backend"]).is_dir():
        raise ImportError(f"the project is no longer in {where['root']}: run `pip install -e .` where it is")
    done = subprocess.run(
        [sys.executable, "-m", "dlpackgo_build.editable", where["root"]],
        cwd=where["backend"],
        env={**os.environ, "PYTHONSAFEPATH": ""},  # -m must find the backend in that directory
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode != 0:
        raise ImportError(f"rebuilding {_PACKAGE} failed:\n{done.stderr.strip()}", name=_PACKAGE)
    # A rebuild may have created the directory, after Python had dropped it from the path as missing.
    site = done.stdout.splitlines()[-1]
    if site not in sys.path:
        sys.path.append(site)
    importlib.invalidate_caches()
