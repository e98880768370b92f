import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from dlpackgo_build.system import locked
from environments import ISOLATED, write_tree
from support import ROOT, run


@pytest.fixture(scope="session")
def clone(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A git repository that holds the working tree, and what an earlier build might have left."""
    clone = tmp_path_factory.mktemp("clone") / "a clone"
    listing = run(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], cwd=ROOT)
    for name in listing.stdout.split("\0"):
        if (ROOT / name).is_file():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, clone / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for args in (["init"], ["add", "."], ["commit", "-m", "The working tree"]):
        run([*git, *args], cwd=clone, env={"GIT_CONFIG_GLOBAL": "/dev/null"})

    platform = sysconfig.get_platform()
    stale = [f"lib.{platform}-{sys.implementation.cache_tag}", f"bdist.{platform}/wheel"]
    return write_tree(clone, {f"build/{directory}/dlpackgo/stale.py": "" for directory in stale})


@pytest.fixture(scope="session")
def dlpackgo_wheel(clone: Path, tmp_path_factory: pytest.TempPathFactory, worker_id: str) -> Path:
    """The wheel that pip builds from the clone, once for all the workers."""
    ours = tmp_path_factory.getbasetemp()
    out = (ours if worker_id == "master" else ours.parent) / "dlpackgo-wheel"
    with locked(out.with_suffix(".lock")):
        if not list(out.glob("*.whl")):
            run([sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", out, clone], env=ISOLATED)
    (wheel,) = out.iterdir()
    return wheel
