"""The demos that need no Go of their own."""

import re
import sys

from support import ROOT, run


def test_zstd_demo(library):
    library("zstd")
    out = run([sys.executable, ROOT / "examples/compression/demo.py"], timeout=120).stdout
    assert re.findall(r"(\w+) +[\d.]+%  intact: True", out) == ["fastest", "default", "better", "best"]


def test_orb_demo(library):
    library("orb")
    out = run([sys.executable, ROOT / "examples/geometry/demo.py"], timeout=120).stdout
    assert out.startswith("length 6.28319\narea   3.14159\n33 points stay within 0.01, and measure 6.273")
