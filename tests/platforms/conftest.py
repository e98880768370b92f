"""The emulators that scripts/emulators.sh installs."""

import pytest

from support import DEV, run


@pytest.fixture(scope="session")
def emulators():
    directory = DEV / "platforms"
    if not directory.is_dir():
        pytest.fail("no emulators: run `make test-platforms`")
    return directory


@pytest.fixture(scope="session")
def emulate(emulators):
    """emulate(target, *arguments, **options) runs that platform's Python, by the rules of run."""

    def python(target, *arguments, **options):
        through_a_pipe = ["bash", "-o", "pipefail", "-c", '"$@" 2>&1 | cat', "-"]  # as Wine needs
        return run([*through_a_pipe, emulators / target / "python", *arguments], **options).stdout

    return python
