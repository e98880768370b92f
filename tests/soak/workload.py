"""Mixed calls on the pipeline fixture, for a given time. The last line of output is a JSON summary."""

import contextlib
import gc
import json
import os
import pickle
import random
import signal
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pipeline
from pipeline.runtime import BrokenError, GoPanic, from_dlpack, stats

THREADS = 4
STEPS = 250  # by each thread, between two forks
WINDOWS = 20  # each ends with a measurement

# AddressSanitizer's allocator can stay locked in a child that was forked while another thread allocated.
SANITIZED = "libasan" in os.environ.get("LD_PRELOAD", "")


class Refused(Exception):
    """What the callbacks raise."""

    def __str__(self):
        return "refused"  # to print its array would take longer than all the rest


@contextlib.contextmanager
def raises(kind):
    try:
        yield
    except kind:
        return
    raise AssertionError(f"no {kind.__name__}")


def refuse(*args):
    raise Refused(pipeline.sample(0, 1000))  # an exception that leaks then shows in the counts


def calls(n):
    x = np.arange(2 * n, dtype=np.float32)
    pipeline.scale(x[::2], 0)
    assert pipeline.sum(x) == n * n
    assert pipeline.sum([1.0] * n) == n
    assert np.from_dlpack(pipeline.tail(x)).ctypes.data == x.ctypes.data + 4
    assert np.from_dlpack(pipeline.sample(1, n))[-1] == 999 + n
    assert pipeline.new_counter(n).add(1) == n + 1
    assert pipeline.filled(n << 12, 5)[0] == 5


def exchanges(n):
    mapper, shelf = pipeline.Mapper(), pipeline.Shelf()
    shelf.put(np.from_dlpack(mapper.map(n)))
    shelf.put(bytearray(n))
    mapper.map(n).__dlpack__()
    echoed = from_dlpack(pipeline.echo(mapper.map(n)).__dlpack__(max_version=(1, 3)))
    assert pickle.loads(pickle.dumps(echoed, 2 + n % 4)).tolist() == [n] * 16
    del echoed
    shelf.clear()
    assert mapper.released() == 3


def errors(n):
    with raises(pipeline.ErrEmpty):
        pipeline.fail(1 + n % 2)
    with raises(TypeError):
        pipeline.sum(np.zeros(n))
    with raises(BufferError):
        pipeline.sum(np.zeros(n, ">f4"))
    with raises(ValueError):
        pipeline.scale(np.broadcast_to(np.float32(1), n), 2)


def panics(n):
    with raises(GoPanic):
        pipeline.peek(None)
    with raises(GoPanic):
        pipeline.peek_later(None)
    with raises(GoPanic):
        pipeline.tail(np.zeros(0, np.float32))
    with raises(GoPanic):
        list(pipeline.peeks(None))


def callbacks(n):
    x = np.ones(n, np.float32)
    assert pipeline.sum(pipeline.apply(x, lambda t: 2 * t)) == 2 * n
    assert pipeline.parallel_sums(3, lambda t: t).tolist() == [1, 2001, 4001]
    assert pipeline.new_hook(lambda i: i + len(x)).call_elsewhere(1) == n + 1
    assert pipeline.swallow(refuse).startswith("Refused")
    with raises(Refused):
        pipeline.parallel(3, refuse)
    with raises(Refused):
        pipeline.new_checker(refuse).check()


def failures(n):
    # In these ways no goroutine is left blocked.
    how, x = ("go", "deferred", "results", "semaphore", "nested")[n % 5], np.ones(n, np.float32)
    with raises(GoPanic):
        pipeline.pick(x, [0, n, 1], how)
    with raises(SystemExit):
        pipeline.quit("exit", n % 2 == 0)
    table = pipeline.Table(rows=[1, 2, 3])
    with raises(Refused):
        table.retain(how, lambda row: row != 2 or refuse())
    with raises(Refused):
        table.replace(refuse() for _ in x)
    assert table.rows.tolist() == [1, 2, 3]
    with raises(Refused):
        table.rewrite(refuse)
    with raises(BrokenError):
        table.set(0, 0)
    assert pipeline.recovering(refuse).startswith("Refused")


class Widget:
    """Is part of a cycle through Go."""

    def __init__(self, n):
        self.button, self.picture = pipeline.Button(), pipeline.sample(0, n)
        self.button.on_click(self.clicked)

    def clicked(self):
        assert self.picture[0] == 0


def cycles(n):
    Widget(n).button.click()


def iterators(n):
    probe = pipeline.Probe()
    assert [t.tolist()[0] for t in list(pipeline.refilled(3))] == [0, 1, 2]
    assert next(probe.count(-1)) == 0
    assert next(probe.prefetch()).tolist() == [0, 1]
    assert next(pipeline.Mapper().pages(n)).tolist() == [0] * 16
    assert list(pipeline.mapped(2, lambda i: i + n)) == [n, n + 1]
    with raises(pipeline.ErrCorrupt):
        list(pipeline.shards())


KINDS = (calls, exchanges, errors, panics, callbacks, failures, cycles, iterators)


def steps(seed):
    rng = random.Random(seed)
    for _ in range(STEPS):
        rng.choice(KINDS)(rng.randrange(2, 300))


def fork():
    inherited, counter, tally = pipeline.sample(2, 4), pipeline.new_counter(0), pipeline.new_tally(None)
    pid = os.fork()
    if pid == 0:
        try:
            signal.alarm(120)
            assert pipeline.sum(inherited) == 8006
            del inherited
            assert counter.add(1) == 1
            with raises(RuntimeError):
                tally.add(1)
            for kind in KINDS:
                kind(8)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    deadline = time.monotonic() + 150
    while not (ended := os.waitpid(pid, os.WNOHANG))[0]:
        if time.monotonic() > deadline:
            os.kill(pid, signal.SIGKILL)
        time.sleep(0.01)
    assert ended[1] == 0, f"a child ended with status {os.waitstatus_to_exitcode(ended[1])}"


def measure():
    """What the process holds, once both collectors have run and Go has had time to return memory."""
    for _ in range(3):
        gc.collect()
        pipeline.collect()
        time.sleep(0.5)
    with open("/proc/self/statm") as statm:
        resident = int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return {
        "resident": resident,
        "live_imports": stats().live_imports,
        "live_exports": stats().live_exports,
        "goroutines": pipeline.goroutines(),
        "descriptors": len(os.listdir("/proc/self/fd")),
    }


def main(seconds):
    pipeline.sleep(1)  # Go opens its poller's descriptors with the first timer
    for kind in KINDS:
        kind(8)  # a child that is forked while another thread first imports a module waits for it for ever
    before = measure()
    windows = max(4, min(WINDOWS, int(seconds / 10)))
    start, rounds, resident = time.monotonic(), 0, []
    with ThreadPoolExecutor(THREADS) as pool:
        for window in range(1, windows + 1):
            while True:
                running = [pool.submit(steps, THREADS * rounds + i) for i in range(THREADS)]
                if SANITIZED:
                    wait(running)
                fork()
                for future in running:
                    future.result()
                rounds += 1
                if time.monotonic() - start >= seconds * window / windows:
                    break
            resident.append(measure()["resident"])
    # A thread that has called Go counts as a goroutine until it ends.
    summary = {"before": before, "after": measure(), "resident": resident}
    print(json.dumps({"steps": rounds * THREADS * STEPS, "forks": rounds, **summary}))


if __name__ == "__main__":
    main(float(sys.argv[1]))
