"""Rows for the views of containers that Go holds."""

from functools import partial
from typing import Any

import builds
from timing import OURS, Figures, Row, compare, statement

# A loop over a view, and one over the same items as a function returns them.
LOOPS = {
    "structs": ("scene.points", "scene.copy_points()"),
    "strings": ("scene.words", "scene.all_words()"),
    "structs in a map": ("scene.places.values()", "scene.all_places().values()"),
}


def scene_of(n: int) -> Any:
    module, words = builds.ours(), [f"word{i}" for i in range(n)]
    points = module.points(n)
    return module.Scene(points, words, dict(zip(words, points, strict=True)))


def loop(view: str, plain: str) -> Figures:
    scene = scene_of(1_000)
    assert list(eval(view, {"scene": scene})) == list(eval(plain, {"scene": scene}))
    ours, theirs = (
        statement(f"for _ in {items}: pass", seconds=0.03, scene=scene) for items in (view, plain)
    )
    return compare({OURS: ours, "a result": theirs}, rounds=41)


def element(code: str) -> Figures:
    large, small = (statement(code, seconds=0.03, scene=scene_of(n)) for n in (100_000, 10))
    return compare({OURS: large, "of 10": small}, rounds=21)


CONTEXT = [
    *(Row(f"A loop over a view of 1,000 {name}", None, partial(loop, *both)) for name, both in LOOPS.items()),
    *(
        Row(f"`{code}` of 100,000", None, partial(element, code))
        for code in ("scene.points[5].x", "scene.places['word5'].x")
    ),
]
