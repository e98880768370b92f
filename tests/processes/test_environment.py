"""Go sees os.environ as a C library would."""

import pytest

pytestmark = pytest.mark.system


def test_changes_before_and_after_the_import(script):
    done = script(
        """
        os.environ |= {"PIPELINE_NEW": "é", "PIPELINE_SHARD": "2"}
        del os.environ["PIPELINE_OLD"]
        from pipeline import getenv, has_variable, settings

        print(settings()[0], getenv("PIPELINE_NEW") == "é", has_variable("PIPELINE_OLD"))
        os.environ |= {"PIPELINE_SHARD": "3", "PIPELINE_OLD": "back"}
        del os.environ["PIPELINE_NEW"]
        print(getenv("PIPELINE_SHARD"), getenv("PIPELINE_OLD"), has_variable("PIPELINE_NEW"))
        """,
        env={"PIPELINE_SHARD": "1", "PIPELINE_OLD": "here"},
    )
    assert done.stdout == "2 True False\n3 back False\n"


def test_the_runtimes_settings_before_the_import(script):
    done = script("""
        os.environ |= {"GOMAXPROCS": "3", "GOGC": "55", "GOMEMLIMIT": "2GiB"}
        import pipeline

        print(*pipeline.settings()[1:])
    """)
    assert done.stdout == f"3 55 {2 << 30}\n"


@pytest.mark.linux
@pytest.mark.forks
def test_a_forked_child_has_its_own_and_starts_no_runtime_for_it(script):
    done = script("""
        import pipeline

        def child():
            os.environ["PIPELINE_SHARD"] = "early"
            print(runtimes(), pipeline.settings()[0])
            os.environ["PIPELINE_SHARD"] = "late"
            print(pipeline.getenv("PIPELINE_SHARD"))

        os.environ["PIPELINE_SHARD"] = "parent"
        in_child(child)
        print(pipeline.getenv("PIPELINE_SHARD"))
    """)
    assert done.stdout == "0 early\nlate\nparent\n"


def test_a_named_zone_has_its_clock_changes(script):
    done = script(
        "import pipeline; print(pipeline.hours_in_day('Europe/Berlin', 2024, 3, 31))", env={"GOROOT": None}
    )
    assert done.stdout == "23.0\n"
