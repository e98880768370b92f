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
def special(unmodified):
    """The standard library's and gonum's functions of numbers."""
    gonum = unmodified.gonum_org.v1.gonum
    return unmodified.runtime, unmodified.math, gonum.mathext, gonum.stat.distuv
