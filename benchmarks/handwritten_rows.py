"""Rows for whole libraries, beside the hand-written bindings that they have on PyPI."""

from functools import cache, partial
from pathlib import Path

import builds
import handwritten
from timing import OURS, Figures, Row, compare


@cache
def ours(library: str) -> Path:
    return builds.unpack(builds.dlpackgo_build(*handwritten.LIBRARIES[library].arguments))


def beside_theirs(library: str, job: str) -> Figures:
    with (
        handwritten.Worker(library, "ours", ours(library)) as generated,
        handwritten.Worker(library, "theirs", handwritten.install(library, builds.CACHE)) as by_hand,
    ):
        assert generated.output(job) == by_hand.output(job)
        workers = {OURS: generated, "hand-written": by_hand}
        return compare({name: partial(one.seconds, job, 0.1) for name, one in workers.items()}, rounds=41)


TARGETS = [
    Row(f"{library}: {what}", 1.0, partial(beside_theirs, library, job))
    for library, job, what in [
        ("excelize", "cells", "setting and getting 600 cells"),
        ("excelize", "rows", "writing, saving and reading 500 rows"),
        ("excelize", "chart", "saving a chart"),
        ("excelize", "pictures", "saving three pictures"),
        ("excelize", "error", "a call that raises"),
        ("jsonnet", "snippet", "a short snippet"),
        ("jsonnet", "file", "a file with an import and a variable"),
        ("minify", "short", "a line of JSON"),
        ("minify", "page", "a page with its CSS and JavaScript"),
        ("esbuild", "jsx", "20 lines of JSX"),
    ]
]
