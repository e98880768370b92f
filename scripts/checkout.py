"""Lists the checkout's own files for the lint scripts, which run in its root."""

import subprocess
from pathlib import Path


def files(*patterns: str) -> list[Path]:
    """Return the files that match git patterns and are not ignored, committed or not."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *patterns]
    names = subprocess.check_output(command, text=True).split("\0")
    return sorted(Path(name) for name in names if Path(name).is_file())
