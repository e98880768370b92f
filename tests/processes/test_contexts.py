"""Ctrl-C cancels the context of the call that the main thread is waiting for."""

import inspect
import sys

import pytest

pytestmark = pytest.mark.system


def test_a_context_is_hidden_and_is_not_cancelled_by_itself(pipeline):
    assert list(inspect.signature(pipeline.sleep).parameters) == ["milliseconds"]
    assert pipeline.sleep(milliseconds=70) is True


@pytest.mark.host_only
@pytest.mark.parametrize("wait", ["probe.wait()", "list(probe.stall())"], ids=["in a call", "in an iterator"])
def test_ctrl_c_cancels_within_100_ms(either_script, wait):
    done = either_script(f"""
        import pipeline

        signal.signal(signal.SIGINT, signal.default_int_handler)
        delays = []
        while len(delays) < 10 and min(delays, default=1) >= 0.1:
            probe = pipeline.Probe()
            sent = signal_when(lambda: probe.counts()[0])
            assert type(raised(lambda: {wait})) is KeyboardInterrupt
            assert eventually(lambda: probe.counts() == (1, 0, 1))
            delays.append(time.monotonic() - sent[0])
        print(min(delays))
    """)
    assert float(done.stdout) < 0.1


@pytest.mark.forks
def test_ctrl_c_works_in_a_forked_child_and_while_goroutines_call_python(script):
    done = script("""
        import pipeline

        signal.signal(signal.SIGINT, signal.default_int_handler)

        def interrupted():
            calls = []
            signal_when(lambda: calls)
            print(type(raised(pipeline.poll, lambda: calls.append(1))).__name__)

        interrupted()
        in_child(interrupted)
    """)
    assert done.stdout.split() == ["KeyboardInterrupt"] * 2


def test_an_interrupted_call_lasts_until_go_has_finished_with_its_arguments(script):
    done = script("""
        import numpy as np, pipeline

        signal.signal(signal.SIGINT, signal.default_int_handler)
        for x in np.zeros(2, "f4"), np.zeros(4, "f4")[::2]:
            probe = pipeline.Probe()
            signal_when(lambda: probe.counts()[0])
            print(type(raised(probe.linger, x)).__name__, x.tolist())
    """)
    assert done.stdout.splitlines() == ["KeyboardInterrupt [7.0, 0.0]"] * 2


def test_only_a_handler_that_raises_cancels_and_its_exception_is_the_one_raised(script):
    done = script("""
        import pipeline

        probe, error, seen = pipeline.Probe(), TimeoutError(), []

        def handler(number, frame):
            seen.append(probe.counts())
            if len(seen) == 2:
                raise error

        signal.signal(signal.SIGTERM, handler)
        signal_when(lambda: probe.counts()[0], signal.SIGTERM)
        signal_when(lambda: seen and not time.sleep(0.1), signal.SIGTERM)
        print(raised(probe.wait) is error, seen, probe.counts())
    """)
    assert done.stdout == "True [(1, 0, 0), (1, 0, 0)] (1, 0, 1)\n"


def test_ctrl_c_leaves_other_threads_calls_running(script):
    done = script("""
        import pipeline

        signal.signal(signal.SIGINT, signal.default_int_handler)
        mine, theirs = pipeline.Probe(), pipeline.Probe()
        threading.Thread(target=theirs.wait, daemon=True).start()
        signal_when(lambda: mine.counts()[0] and theirs.counts()[0])
        print(type(raised(mine.wait)).__name__, pipeline.sleep(100), theirs.counts())
    """)
    assert done.stdout == "KeyboardInterrupt True (1, 0, 0)\n"


def test_an_uncaught_ctrl_c_ends_the_process_as_python_does(script):
    done = script(
        """
        import pipeline

        signal.signal(signal.SIGINT, signal.default_int_handler)
        probe = pipeline.Probe()
        signal_when(lambda: probe.counts()[0])
        probe.wait()
        """,
        check=False,
    )
    status = 0xC000013A if sys.platform == "win32" else -2
    assert (done.returncode, done.stderr.splitlines()[-1]) == (status, "KeyboardInterrupt")


def test_a_panic_or_goexit_under_a_context_is_an_exception(script):
    done = script("""
        import pipeline

        panic = raised(pipeline.peek_later, None)
        print(type(panic).__name__, "pipeline.PeekLater" in panic.stack)
        print(str(raised(pipeline.exit)).splitlines()[0], pipeline.peek_later(pipeline.new_counter(3)))
    """)
    assert done.stdout.splitlines() == [
        "GoPanic True",
        "exit(): panic: the goroutine called runtime.Goexit 3",
    ]
