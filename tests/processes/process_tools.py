"""Helpers for this directory's tests, and for the scripts that they run."""

import os
import signal
import sys
import threading
import time
import traceback

MB = 1 << 20


def eventually(condition, seconds=30.0):
    """Report whether condition() came true in time."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.002)
    return True


def raised(function, *args):
    """Return the exception that function raises."""
    try:
        result = function(*args)
    except BaseException as error:
        return error
    raise AssertionError(f"returned {result!r}")


def in_child(function, *args):
    """Run function in a forked child, and fail unless it returns."""
    sys.stdout.flush()
    pid = os.fork()
    if pid == 0:
        status = 1
        try:
            function(*args)
            status = 0
        except BaseException:
            traceback.print_exc()
        finally:
            sys.stdout.flush()
            os._exit(status)
    if not eventually(lambda: os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)):
        os.kill(pid, signal.SIGKILL)
        raise AssertionError("the child hung")
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert status == 0, f"the child ended with status {status}"


def in_threads(function, count=8):
    """Return function(0), function(1), ..., all run at once."""
    from concurrent.futures import ThreadPoolExecutor

    start = threading.Barrier(count)

    def run(index):
        start.wait()
        return function(index)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


def signal_when(condition, number=signal.SIGINT):
    """Signal this process once condition() holds. The list that is returned then gets the time."""
    sent = []

    def send():
        eventually(condition)
        sent.append(time.monotonic())
        signal.raise_signal(number) if sys.platform == "win32" else os.kill(os.getpid(), number)

    threading.Thread(target=send).start()
    return sent


def resident():
    with open("/proc/self/statm") as statm:
        return int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def runtimes():
    """Count the copies of a library that forks have loaded into this process."""
    with open("/proc/self/maps") as maps:
        return len({line.split()[4] for line in maps if "memfd:dlpackgo" in line})
