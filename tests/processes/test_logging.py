"""Go's log and log/slog reach logging."""

import datetime
import logging
import threading

import numpy as np
import pytest


@pytest.mark.system
def test_records_have_their_level_place_and_attributes(pipeline, caplog):
    caplog.set_level(logging.DEBUG, "pipeline")
    pipeline.log_each_way(np.array([3, 4]))

    assert caplog.record_tuples == [
        ("pipeline", logging.INFO, "100% of 2"),
        ("pipeline", logging.DEBUG, "fine"),
        ("pipeline", logging.WARNING, "short"),
        ("pipeline", logging.ERROR, "failed"),
    ]
    printed, _, short, failed = caplog.records
    assert [(r.filename, r.funcName) for r in caplog.records] == [("logs.go", "pipeline.LogEachWay")] * 4
    assert [r.lineno - printed.lineno for r in caplog.records] == [0, 1, 2, 3]
    assert (short.component, short.file) == (
        "reader",
        {"sizes": [3, 4], "took": datetime.timedelta(seconds=1)},
    )
    assert (failed.err, failed.name_, failed.ok) == ("no disk", "a.txt", False)
    assert failed.at == datetime.datetime.fromtimestamp(5, datetime.UTC)


@pytest.mark.parametrize("name", ["pipeline", "app.db"])
def test_go_follows_the_loggers_level(pipeline, caplog, name):
    given = None if name == "pipeline" else logging.getLogger(name)
    debug, info, warning = -4, 0, 4
    assert [pipeline.log_to(given, level) for level in (debug, info, warning)] == [False, False, True]
    with caplog.at_level(logging.INFO):
        assert [pipeline.log_to(given, level) for level in (debug, info)] == [False, True]
    logging.disable(logging.WARNING)
    try:
        assert not pipeline.log_to(given, warning)
    finally:
        logging.disable(logging.NOTSET)
    assert caplog.record_tuples == [(name, logging.WARNING, "given"), (name, logging.INFO, "given")]


def test_a_logger_that_is_not_registered(pipeline, caplog):
    logger = logging.Logger("alone", logging.ERROR)
    logger.addHandler(caplog.handler)
    pipeline.log_to(logger, 4)
    pipeline.log_to(logger, 8)
    assert caplog.record_tuples == [("alone", logging.ERROR, "given")]
    with pytest.raises(TypeError, match="argument 'logger': want a logging.Logger, got str"):
        pipeline.log_to("alone", 0)


def test_fatal_is_critical_and_comes_before_the_exit(pipeline, caplog):
    with pytest.raises(SystemExit):
        pipeline.log_and_fail()
    assert caplog.record_tuples == [("pipeline", logging.CRITICAL, "giving up")]


def test_an_output_that_go_has_chosen_stays(pipeline, caplog, tmp_path):
    caplog.set_level(logging.INFO)
    pipeline.log_elsewhere(str(tmp_path / "log"))
    assert (tmp_path / "log").read_text().endswith(" elsewhere\n")
    assert caplog.records == []


def test_a_filter_that_raises_does_not_fail_the_call(pipeline, monkeypatch):
    failures = []
    monkeypatch.setattr(threading, "excepthook", lambda raised: failures.append(raised.exc_type))
    logger = logging.Logger("faulty")
    logger.addFilter(lambda record: 1 / 0)
    assert pipeline.log_to(logger, 8)
    assert failures == [ZeroDivisionError]


@pytest.mark.parametrize("first", ["", "import logging"])
def test_with_no_handler_warnings_are_printed_with_their_attributes(script, first):
    done = script(f"{first}\nimport pipeline; pipeline.log_to(None, 0); pipeline.log_to(None, 4)")
    assert done.stderr == "given level=4\n"


@pytest.mark.system
def test_records_from_an_initialiser(script):
    code = "import logging; logging.basicConfig(format='%(name)s %(component)s %(message)s'); import pipeline"
    assert script(code, env={"PIPELINE_AT_START": "log"}).stderr == "pipeline reader starting\n"
    done = script(code, env={"PIPELINE_AT_START": "exit"}, check=False)
    assert (done.returncode, done.stderr) == (3, "no settings\n")


@pytest.mark.system
def test_a_long_call_is_heard_while_it_runs(script):
    done = script("""
        import logging, pipeline

        logging.getLogger("pipeline").addFilter(lambda record: open(record.msg, "w").close())
        pipeline.log_until("waiting")
        print("returned")
    """)
    assert done.stdout == "returned\n"


def test_a_slow_handler_keeps_the_order_and_has_one_thread_at_a_time(script):
    done = script("""
        import logging, pipeline

        seen = []

        class Slow(logging.Handler):
            def handle(self, record):  # which takes no lock
                time.sleep(0.02 if record.i % 2 else 0.1)
                seen.append(record.i)

        logging.getLogger().addHandler(Slow())
        threading.Thread(target=pipeline.Chatter().chat, args=[1, 40]).start()
        assert eventually(lambda: seen)
        pipeline.nothing()
        print(eventually(lambda: len(seen) == 40), seen == sorted(seen))
    """)
    assert done.stdout == "True True\n"


def test_a_handler_may_call_go_while_goroutines_log_under_a_mutex(either_script):
    done = either_script("""
        import logging, pipeline

        chatter, seen = pipeline.Chatter(), []

        class Counting(logging.Handler):
            def emit(self, record):
                seen.append((record.goroutine, record.i))
                if record.i % 100 == 0:
                    chatter.said()

        logging.getLogger().addHandler(Counting())
        chatter.chat(4, 3000)
        assert eventually(lambda: len(seen) == 12000)
        print(all([i for g, i in seen if g == goroutine] == list(range(3000)) for goroutine in range(4)))
    """)
    assert done.stdout == "True\n"


def test_a_thread_that_holds_the_handlers_lock_may_call_go(script):
    done = script("""
        import logging, pipeline

        class Described:
            def __str__(self):
                pipeline.log_to(None, 4)
                time.sleep(0.1)
                pipeline.log_when_told("told")
                open("told", "w").close()
                assert eventually(lambda: not os.path.exists("told"))
                time.sleep(0.1)  # by now Go's own thread waits for the handler
                pipeline.log_to(None, 8)
                return "outer"

        logging.basicConfig(stream=sys.stdout, format="%(message)s")
        logging.warning("%s", Described())
    """)
    assert sorted(done.stdout.split()) == ["given", "given", "outer", "told"]


@pytest.mark.system
def test_a_record_just_before_the_exit_reaches_the_file(either_script, tmp_path):
    either_script(f"""
        import logging, pipeline

        logging.basicConfig(filename={str(tmp_path / "log")!r}, filemode="w", format="%(message)s")
        pipeline.log_when_told("told")
        open("told", "w").close()
        assert eventually(lambda: not os.path.exists("told"))
    """)
    assert (tmp_path / "log").read_text() == "told\n"


@pytest.mark.linux
@pytest.mark.forks
def test_a_forked_child_logs_its_own_records(script):
    done = script("""
        import logging, pipeline

        logging.basicConfig(stream=sys.stdout, format="%(levelname)s")
        pipeline.log_to(None, 4)
        in_child(lambda: print([pipeline.log_to(None, level) for level in (0, 8, 0)][1:]))
    """)
    assert done.stdout == "WARNING\nERROR\n[True, False]\n"
