"""Follows docs/tutorial.md as one shell session."""

import os
import re
import shlex
import sys
from pathlib import Path

from environments import ISOLATED
from support import ROOT, run

BLOCK = re.compile(r"(?:`(?P<file>[\w./]+)`:\n\n)?^```(?P<language>\w+)\n(?P<text>.*?)^```$", re.M | re.S)


def test_tutorial(dlpackgo_wheel: Path, tmp_path: Path) -> None:
    page = (ROOT / "docs/tutorial.md").read_text()
    blocks = list(BLOCK.finditer(page))
    assert 2 * len(blocks) == page.count("```")

    script = []
    for number, block in enumerate(blocks):
        saved = tmp_path / f"block{number}.txt"
        saved.write_text(block["text"])
        match block["language"]:
            case "sh":
                script.append(block["text"].replace("path/to/dlpackgo", shlex.quote(str(dlpackgo_wheel))))
            case "go" | "py":
                script.append(shlex.join(["cp", str(saved), block["file"]]))
            case language:
                assert language == "pycon"
                script.append(shlex.join(["python", "-m", "doctest", "-v", str(saved)]))

    env = {**ISOLATED, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = run(["bash", "-ec", "\n".join(script)], cwd=tmp_path, env=env)
    assert done.stdout.count("Test passed.") == page.count("```pycon") > 0
