"""Go's faults stay panics whoever else handles signals, and other faults stay fatal."""

import signal

import pytest

pytestmark = [pytest.mark.system, pytest.mark.forks]

PANICS = """
        def panics(module):
            error = raised(module.peek, None)
            return isinstance(error, module.runtime.GoPanic) and "nil pointer dereference" in str(error)
"""

# The steps of a process, from before its import of the module.
HISTORIES = {
    "never": "import pipeline",
    "before": "faulthandler.enable(); import pipeline",
    "after": "import pipeline; faulthandler.enable()",
    "before, then off": "faulthandler.enable(); import pipeline; faulthandler.disable()",
    "after, then off": "import pipeline; faulthandler.enable(); faulthandler.disable()",
    "off and on again": "enable(); import pipeline; faulthandler.disable(); faulthandler.enable()",
    "after, by an early name": "import pipeline; enable(); time.sleep(0.01)",
    "off, by an early name": "enable(); import pipeline; disable(); time.sleep(0.01)",
    "on and off, by early names": (
        "import pipeline; enable(); time.sleep(0.01); pipeline.gain(); disable(); time.sleep(0.01)"
    ),
    "reset": "import pipeline; signal.signal(signal.SIGSEGV, signal.SIG_DFL); time.sleep(0.01)",
}


@pytest.mark.parametrize("history", HISTORIES)
def test_go_faults_are_panics_and_c_faults_are_fatal(script, history):
    done = script(
        f"""{PANICS}
        import ctypes, faulthandler, resource
        from faulthandler import disable, enable

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        {HISTORIES[history]}
        print(panics(pipeline), in_threads(lambda i: panics(pipeline), 2))
        in_child(lambda: print(panics(pipeline)))
        print(int(faulthandler.is_enabled()), flush=True)
        ctypes.string_at(0)
        """,
        check=False,
        timeout=60,
    )
    *results, reports = done.stdout.splitlines()
    assert results == ["True [True, True]", "True"], done.stderr
    assert done.returncode == -signal.SIGSEGV
    assert done.stderr.count("Fatal Python error: Segmentation fault") == int(reports)


def test_a_nil_dereference_is_a_panic_under_pytest(pipeline):
    with pytest.raises(pipeline.runtime.GoPanic, match="nil pointer dereference"):
        pipeline.peek(None)


def test_faulthandler_toggled_between_calls_and_in_a_child(either_script):
    done = either_script(f"""{PANICS}
        import faulthandler, pipeline

        def toggle():
            switches = [faulthandler.enable, faulthandler.disable] * 100
            print(sum(switch() is not False and panics(pipeline) for switch in switches))

        toggle()
        in_child(toggle)
    """)
    assert done.stdout.split() == ["200", "200"]


@pytest.mark.parametrize(
    ("crash", "name"),
    [
        ("pipeline.feed(1, lambda t: ctypes.string_at(0))", "SIGSEGV"),
        ("pipeline.parallel(1, lambda i: ctypes.string_at(0))", "SIGSEGV"),
        ("os.kill(os.getpid(), signal.SIGSEGV), time.sleep(30)", "SIGSEGV"),
        ("os.kill(os.getpid(), signal.SIGBUS), time.sleep(30)", "SIGBUS"),
        ("os.abort()", "SIGABRT"),
    ],
    ids=["in a callback", "in a goroutine's callback", "sent", "bus error", "abort"],
)
@pytest.mark.parametrize("reports", [0, 1], ids=["plain", "faulthandler"])
def test_other_crashes_end_the_process(script, crash, name, reports):
    done = script(
        f"""
        import ctypes, faulthandler, resource, pipeline

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if {reports}:
            faulthandler.enable()
        {crash}
        """,
        check=False,
        timeout=60,
    )
    number = signal.Signals[name]  # by name, since Windows collects this file and has no SIGBUS
    assert (done.returncode, done.stderr.count("Fatal Python error")) == (-number, reports), done.stderr


def test_a_write_to_a_closed_pipe_is_an_error_in_both_languages(script):
    done = script("""
        import pipeline

        def write():
            print(raised(pipeline.print, "lost"), type(raised(os.write, 1, b".")).__name__, file=sys.stderr)

        reader, writer = os.pipe()
        os.dup2(writer, 1)
        os.close(reader)
        write()
        in_child(write)
    """)
    assert done.stderr.splitlines() == ["write /dev/stdout: broken pipe BrokenPipeError"] * 2


def test_a_program_that_chose_to_die_of_sigpipe_still_does(script):
    done = script(
        """
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        import pipeline

        reader, writer = os.pipe()
        os.close(reader)
        os.write(writer, b".")
        """,
        check=False,
    )
    assert done.returncode == -signal.SIGPIPE


def test_pythons_handlers_from_before_the_import_still_run(script):
    done = script("""
        numbers, seen = [signal.SIGINT, signal.SIGTERM, signal.SIGPIPE, signal.SIGURG, signal.SIGALRM], set()
        for number in numbers:
            signal.signal(number, lambda number, frame: seen.add(number))
        import pipeline

        for number in numbers:
            signal.raise_signal(number)
        print(eventually(lambda: seen == set(numbers)))
    """)
    assert done.stdout == "True\n"
