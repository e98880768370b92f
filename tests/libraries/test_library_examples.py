"""The demos that need no Go of their own."""

import re
import runpy
import sys
import zipfile

import pandas as pd

from support import ROOT, run


def test_zstd_demo(library):
    library("zstd")
    out = run([sys.executable, ROOT / "examples/compression/demo.py"], timeout=120).stdout
    assert re.findall(r"(\w+) +[\d.]+%  intact: True", out) == ["fastest", "default", "better", "best"]


def test_orb_demo(library):
    library("orb")
    out = run([sys.executable, ROOT / "examples/geometry/demo.py"], timeout=120).stdout
    assert out.startswith("length 6.28319\narea   3.14159\n33 points stay within 0.01, and measure 6.273")


def test_purell_demo(library):
    library("purell")
    demo = ROOT / "examples/links/demo.py"
    out = run([sys.executable, demo], timeout=120).stdout
    spellings, links = map(int, re.search(r"(\d+) spellings of (\d+) links", out).groups())
    assert spellings > links > 50

    messy = pd.Series([" HTTPS://www.Go.dev:443/a//b/../c/#top", None, "http://[", "https://go.dev/a/c"])
    cleaned = runpy.run_path(demo)["clean"](messy)
    assert cleaned.fillna("null").tolist() == ["https://go.dev/a/c", "null", "null", "https://go.dev/a/c"]


def test_excelize_demo(library, tmp_path):
    library("excelize")
    demo = ROOT / "examples/spreadsheets/demo.py"
    assert run([sys.executable, demo, tmp_path / "out.xlsx"], timeout=120).stdout.splitlines() == [
        "['January', '84.5', '131']",
        "the coast had 193.5 mm",
        "pictures: ['.png']",
        "there is no sheet April",
    ]
    assert b"Rainfall in mm" in zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/charts/chart1.xml")
