"""Our bindings of four libraries do the same jobs as the hand-written ones on PyPI, with the same output."""

import json

import handwritten
import pytest

from dlpackgo_build.system import locked
from support import DEV


@pytest.fixture
def agreed(site):
    """agreed(library, *jobs) returns what each job makes, having checked that both bindings make that."""

    def run(library, *jobs):
        site.build(handwritten.LIBRARIES[library].arguments)
        with locked(DEV / "handwritten.lock"):
            theirs = handwritten.install(library, DEV / "handwritten")
        with (
            handwritten.Worker(library, "ours", site.path) as generated,
            handwritten.Worker(library, "theirs", theirs) as by_hand,
        ):
            made = {job: generated.output(job) for job in jobs}
            assert made == {job: by_hand.output(job) for job in jobs}
        return made.values()

    return run


def test_excelize(agreed):
    cells, rows, chart, pictures, error = agreed("excelize", "cells", "rows", "chart", "pictures", "error")
    assert cells[:5] + cells[-1:] == ["text", "é ☃", "7", "-2.5", "TRUE", "4.5"]
    assert (len(rows), rows[3]) == (500, ["item 3", "3", "0.75", "FALSE", "", "a note"])
    assert "xl/charts/chart1.xml" in chart
    assert sorted(name.rpartition(".")[2] for name in pictures if "/media/" in name) == ["gif", "jpeg", "png"]
    assert error == "sheet Nowhere does not exist"


@pytest.mark.exhaustive
def test_jsonnet(agreed):
    snippet, file = map(json.loads, agreed("jsonnet", "snippet", "file"))
    assert snippet == {"a": 3, "b": 6, "c": ["é", None]}
    assert (len(file), file["web7"]) == (50, {"name": "host7", "url": "http://host7:8007"})


@pytest.mark.exhaustive
def test_minify(agreed):
    short, page = agreed("minify", "short", "page")
    assert short == '{"a":[1.5,2],"b":"é"}'
    assert ".box1{color:red;margin:0 1.5em}" in page and "twice" not in page


@pytest.mark.exhaustive
def test_esbuild(agreed):
    (code,) = agreed("esbuild", "jsx")
    assert code.count('React.createElement("li"') == 20
