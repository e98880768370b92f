"""Seeing inside Go: tracebacks, stacks, the heap and profiles."""

import gzip

import pytest


@pytest.mark.system
def test_a_panic_has_gos_frames_and_not_ours(script):
    done = script("import pipeline; pipeline.pad(-1)", env={"DLPACKGO_CACHE": "nowhere"}, check=False)
    frames = [line.strip() for line in done.stderr.splitlines() if line.startswith("  File")]
    assert frames[1].startswith(
        'File "github.com/dlpackgo/dlpackgo@v0.0.0/tests/fixtures/pipeline/process.go"'
    )
    assert [frame.rpartition(" ")[2] for frame in frames] == ["<module>", "pipeline.Pad", "strings.Repeat"]
    assert "pycall" not in done.stderr and "calls.go" not in done.stderr


@pytest.mark.system
def test_goroutines_shows_a_call_that_is_blocked(script):
    done = script("""
        import logging, pipeline

        logging.disable()
        thread = threading.Thread(target=pipeline.log_until, args=["stop"])
        thread.start()
        print(eventually(lambda: "pipeline.LogUntil(" in pipeline.runtime.goroutines()))
        open("stop", "w").close()
        thread.join()
        print("LogUntil" in pipeline.runtime.goroutines())
    """)
    assert done.stdout == "True\nFalse\n"


def test_the_heap_follows_what_go_holds(script):
    done = script("""
        import pipeline

        before = pipeline.runtime.stats()
        held = pipeline.sample(1, 16 * MB)
        print((pipeline.runtime.stats().heap_bytes - before.heap_bytes + MB) // MB // 2 * 2)
        del held
        assert eventually(lambda: (pipeline.collect(), pipeline.runtime.stats().heap_bytes < 4 * MB)[1])
        print(pipeline.runtime.stats() == before, len(before))
    """)
    assert done.stdout == "64\nTrue 3\n"


@pytest.mark.host_only
def test_a_profile_names_the_busy_function(script, tmp_path):
    done = script(f"""
        import pipeline

        print(type(raised(pipeline.runtime.profile("no/such/directory").__enter__)).__name__)
        with pipeline.runtime.profile({str(tmp_path / "cpu.pprof")!r}):
            print(raised(pipeline.runtime.profile("second").__enter__))
            pipeline.burn(300)
        sum(range(10**7))  # a stray signal would now end the process
        with pipeline.runtime.profile("again"):
            print(os.path.exists("second"))
    """)
    refused = "profile(): another is being taken, and a process can take one at a time"
    assert done.stdout.splitlines() == ["FileNotFoundError", refused, "False"]
    assert b"pipeline.Burn" in gzip.decompress((tmp_path / "cpu.pprof").read_bytes())
