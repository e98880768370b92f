"""Other people's libraries, each unmodified and bound by one command."""

import re

import handwritten
import pytest

ARROW, ORB, GRAPH = (
    "github.com/apache/arrow-go/v18/arrow",
    "github.com/paulmach/orb",
    "gonum.org/v1/gonum/graph",
)
LIBRARIES = {
    "arrow": [f"{ARROW}{part}@v18.9.0" for part in ("", "/array", "/memory")],
    "parquet": ["github.com/parquet-go/parquet-go@v0.32.1"],
    "zstd": ["github.com/klauspost/compress/zstd@v1.20.5"],
    "imaging": ["github.com/disintegration/imaging@v1.6.2"],
    "purell": ["github.com/PuerkitoBio/purell@v1.2.1"],
    "hnsw": ["github.com/coder/hnsw@v0.6.1"],
    "orb": [f"{ORB}{part}@v0.14.0" for part in ("", "/planar", "/simplify")],
    "graph": [f"{GRAPH}/simple", f"{GRAPH}/path"],
    "excelize": list(handwritten.LIBRARIES["excelize"].arguments),
    "kdtree": ["gonum.org/v1/gonum/spatial/kdtree"],
}


@pytest.fixture(scope="session")
def library(site):
    """library(name) imports one."""

    def load(name):
        report = site.build(LIBRARIES[name]).report
        total, skipped = map(int, re.match(r"Bound \d+ of (\d+) .*; (\d+) skipped", report).groups())
        assert skipped < 0.02 * total, report
        return site.load(LIBRARIES[name])

    return load
