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


@pytest.fixture(scope="session")
def special(build_module):
    """The standard library's and gonum's functions of numbers, unmodified."""
    names = "math", "gonum.org/v1/gonum/mathext", "gonum.org/v1/gonum/stat/distuv"
    module = build_module(names, name="special")
    gonum = module.gonum_org.v1.gonum
    return module.runtime, module.math, gonum.mathext, gonum.stat.distuv
