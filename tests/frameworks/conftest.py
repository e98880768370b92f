"""The package that these tests share."""

import gc

import pytest


@pytest.fixture
def ops(build_module):
    module = build_module("./tests/fixtures/operators")
    before = module.runtime.stats().live_imports
    yield module
    if module.runtime.stats().live_imports != before:
        gc.collect()
    assert module.runtime.stats().live_imports == before


@pytest.fixture
def check_ctrl_c(site, ops):
    """Interrupt a call once so many naps have begun, and check that it has stopped before some more."""

    def check(call, *, after, before):
        site.run_python(f"""
            import os, signal, threading, time
            import numpy as np, operators

            def interrupt():
                while operators.naps() < {after}:
                    time.sleep(0.01)
                os.kill(os.getpid(), signal.SIGINT)

            signal.signal(signal.SIGINT, signal.default_int_handler)
            threading.Thread(target=interrupt).start()
            try:
                {call}
            except KeyboardInterrupt:
                stopped = operators.naps()
            time.sleep(0.1)
            assert operators.naps() == stopped < {before}
        """)

    return check


@pytest.fixture(scope="session")
def special(unmodified):
    """The standard library's and gonum's functions of numbers."""
    gonum = unmodified.gonum_org.v1.gonum
    return unmodified.runtime, unmodified.math, gonum.mathext, gonum.stat.distuv
