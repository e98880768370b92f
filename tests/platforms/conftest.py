"""The emulators that scripts/emulators.sh installs. `make test-platforms` runs this directory."""

import os
from pathlib import Path

import pytest

from support import run


@pytest.fixture(scope="session")
def emulators():
    return Path(os.environ["DLPACKGO_TEST_EMULATORS"])


@pytest.fixture(scope="session")
def emulate(emulators):
    """emulate(target, *arguments, **options) runs that platform's Python, by the rules of run."""

    def python(target, *arguments, **options):
        through_a_pipe = ["bash", "-o", "pipefail", "-c", '"$@" 2>&1 | cat', "-"]  # as Wine needs
        return run([*through_a_pipe, emulators / target / "python", *arguments], **options).stdout

    return python
