"""The pipeline fixture, built once for this directory."""

import textwrap

import pytest

from support import run_python

PACKAGE = "./tests/fixtures/pipeline"

# Every script starts with this.
PRELUDE = """\
import os, signal, sys, threading, time, warnings
sys.path.append({directory!r})
from process_tools import *
warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
"""


@pytest.fixture(scope="session")
def pipeline(build_module):
    return build_module(PACKAGE)


@pytest.fixture(scope="session")
def twin(site):
    """The same package as a second module, which scripts import as pipeline_twin."""
    return site.build(PACKAGE, name="pipeline_twin")


def _source(request, code):
    return PRELUDE.format(directory=str(request.path.parent)) + textwrap.dedent(code)


@pytest.fixture
def script(request, site):
    """script(code, ...) is run_python, with pipeline importable and process_tools imported."""
    site.build(PACKAGE)
    return lambda code, **options: run_python(_source(request, code), **options)


@pytest.fixture(params=["gil", pytest.param("free-threaded", marks=pytest.mark.host_only)])
def either_script(request):
    """script, on each kind of interpreter."""
    site = request.getfixturevalue("site" if request.param == "gil" else "free_threaded_site")
    site.build(PACKAGE)
    return lambda code, **options: site.run_python(_source(request, code), **options)
