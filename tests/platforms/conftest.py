"""The emulators that scripts/emulators.sh installs."""

import subprocess

import pytest

from support import DEV, run


@pytest.fixture(scope="session")
def emulators():
    directory = DEV / "platforms"
    if not directory.is_dir():
        pytest.fail("no emulators: run `make test-platforms`")
    return directory


@pytest.fixture(scope="module")
def wine_services(emulators):
    """Keeps Wine running, from a process whose errors nobody reads.

    Its services write to the standard error of the process that starts them, and winedevice.exe now and then
    crashes as Wine shuts down. That must not pass for the output of a test.
    """
    wait = [emulators / "windows-x86_64/python", "-c", "import sys; print(flush=True); sys.stdin.read()"]
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(wait, **streams) as first:
        assert first.stdout.readline(), "Wine has not started"
        yield


@pytest.fixture(scope="module")
def emulate(emulators, wine_services):
    """emulate(target, *arguments, **options) runs that platform's Python, by the rules of run."""

    def python(target, *arguments, **options):
        through_a_pipe = ["bash", "-o", "pipefail", "-c", '"$@" 2>&1 | cat', "-"]  # as Wine needs
        return run([*through_a_pipe, emulators / target / "python", *arguments], **options).stdout

    return python
