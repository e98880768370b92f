"""The packages that the binding tests share, and a check that no test leaks."""

import gc
from collections.abc import Iterator
from types import ModuleType

import pytest

from support import Site


def without_leaks(module: ModuleType) -> Iterator[ModuleType]:
    before = module.runtime.stats()[:2]
    yield module
    if module.runtime.stats()[:2] != before:
        gc.collect()
    assert module.runtime.stats()[:2] == before, "(live_imports, live_exports) changed"


@pytest.fixture
def kinds(site: Site) -> Iterator[ModuleType]:
    yield from without_leaks(site.load("./tests/fixtures/kinds"))


@pytest.fixture
def keeping(site: Site) -> Iterator[ModuleType]:
    yield from without_leaks(site.load("./tests/fixtures/keeping"))


@pytest.fixture
def awkward(site: Site) -> Iterator[ModuleType]:
    yield from without_leaks(site.load("./tests/fixtures/testdata/awkward"))


@pytest.fixture
def floats(unmodified: ModuleType) -> Iterator[ModuleType]:
    yield from without_leaks(unmodified.gonum_org.v1.gonum.floats)


@pytest.fixture
def stat(unmodified: ModuleType) -> Iterator[ModuleType]:
    yield from without_leaks(unmodified.gonum_org.v1.gonum.stat)


@pytest.fixture
def values(site: Site) -> Iterator[ModuleType]:
    yield from without_leaks(site.load("./tests/fixtures/values"))


@pytest.fixture
def idioms(site: Site) -> Iterator[ModuleType]:
    yield from without_leaks(site.load("./tests/fixtures/idioms"))
