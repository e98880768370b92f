"""Importing a module leaves the process, and what its children inherit, as it was."""

import pytest

from support import Site, run_python

PRELUDE = """
        import os, resource, signal, subprocess, sys

        def limit(soft):
            resource.setrlimit(resource.RLIMIT_NOFILE, (soft, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))

        def shell(script):
            inherit = {"close_fds": False, "restore_signals": False}
            return subprocess.check_output(script, shell=True, text=True, **inherit)

        def limits():
            mine = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
            print(mine, int(guest.shell("ulimit -Sn")), int(shell("ulimit -Sn")), flush=True)
"""


@pytest.fixture(scope="module", autouse=True)
def guest(site: Site) -> None:
    site.build("./tests/fixtures/guest")


def test_limit_on_open_files() -> None:
    code = """
        limit(256)
        import dlpackgo, guest
        print(int(guest.limit_at_start()))
        limits()
        limit(300)
        limits()
        if os.fork() == 0:
            limit(200)
            guest.limit_at_start()  # starts the child's own runtime
            limits()
            os._exit(0)
        os.wait()
    """
    assert run_python(PRELUDE + code).stdout == "256\n256 256 256\n300 300 300\n200 200 200\n"


def test_what_a_child_inherits() -> None:
    code = """
        def state():
            status = "grep -E '^(Umask|SigBlk|SigIgn|NoNewPrivs|Cpus_allowed|THP)' /proc/self/status"
            return (
                shell("exec " + status),
                shell("env | cksum; pwd; nice; cat /proc/self/limits; ls /proc/self/fd"),
                signal.pthread_sigmask(signal.SIG_BLOCK, []),
                [os.get_blocking(fd) for fd in range(3)],
            )

        limit(256)
        # Go cannot run with SIGURG, SIGPROF or a fault's signal blocked, and unblocks those on its callers.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGTERM, signal.SIGALRM])
        for number in (signal.SIGHUP, signal.SIGINT):
            signal.signal(number, signal.SIG_IGN)
        before = state()
        import guest
        guest.shell("true")
        assert state() == before, (before, state())
        print("same")
    """
    assert run_python(PRELUDE + code).stdout == "same\n"
