"""Rows for what is no tensor: objects, lists, callbacks and iterators, beside nanobind."""

import os
from functools import partial
from typing import Any, NamedTuple

import builds
from timing import OURS, Figures, Row, compare, statement


class Case(NamedTuple):
    """A statement to time, and an expression that holds once it has run. Both see what names() gives."""

    name: str
    target: float | None
    code: str
    check: str


CASES = [
    Case("A method, `tally.add(1)`", 1.5, "tally.add(1)", "tally.total == 1"),
    Case("Reading an int field", 3.0, "tally.total", "tally.add(7) or tally.total == 7"),
    Case("Making and dropping an object", 2.5, "Tally()", "Tally().total == 0"),
    Case("An object from a function, dropped", 6.0, "new_tally()", "type(new_tally()) is Tally"),
]

# In these, n is the number of items.
BULK = [
    Case("structs out, as a list", 2.0, "make_points(n)", "[p.y for p in points] == floats"),
    Case("structs in, as a list", 3.0, "sum_points(points)", "sum_points(points) == n * (n - 1)"),
    Case("short strings, there and back", 1.2, "echo_words(words)", "echo_words(words) == words"),
    Case("floats in, as a list", 1.5, "total(floats)", "total(floats) == sum(floats)"),
    Case("callbacks of a float", 2.5, "integrate(twice, n)", "integrate(twice, n) == n * (n - 1)"),
    Case("steps of an `iter.Seq`", 3.0, "for _ in count(n): pass", "list(count(n)) == floats"),
]


def names(module: Any, n: int) -> dict[str, Any]:
    functions = ("Tally", "new_tally", "sum_points", "echo_words", "total", "integrate", "count")
    return {name: getattr(module, name) for name in functions} | {
        "n": n,
        "tally": module.Tally(),
        "make_points": module.points,
        "points": module.points(n),
        "words": [f"word{i}" for i in range(n)],
        "floats": [float(i) for i in range(n)],
        "twice": lambda x: 2 * x,
    }


def checked(case: Case, n: int) -> dict[str, dict[str, Any]]:
    """Return each library's names, once the case has given the right answer with them."""
    libraries = {OURS: names(builds.ours(), n), "nanobind": names(builds.nanobind(), n)}
    for library, known in libraries.items():
        exec(case.code, scope := dict(known))
        assert eval(case.check, scope), f"{library} fails {case.check}"
    return libraries


def measure(case: Case, n: int = 1) -> Figures:
    # Long rounds, so that the median one pays its share of Go's garbage collection.
    trials = {key: statement(case.code, seconds=0.03, **known) for key, known in checked(case, n).items()}
    return compare(trials, rounds=41)


def growth(case: Case) -> Figures:
    large, small = (statement(case.code, seconds=0.03, **checked(case, n)[OURS]) for n in (10_000, 1_000))
    return compare({OURS: large, "ten of 1,000": lambda: 10 * small()}, rounds=21)


def other_steps(code: str, want: list[int]) -> Figures:
    """Time 100 steps of a sequence that cannot run ahead, beside as many of one that can."""
    ours = builds.ours()
    known = {"tally": ours.Tally(), "pids": ours.pids, "send": ours.send}
    assert list(eval(code, known)) == want
    trials = {
        OURS: statement(f"for _ in {code}: pass", seconds=0.03, **known),
        "running ahead": statement("for _ in count(100): pass", seconds=0.03, count=ours.count),
    }
    return compare(trials, rounds=21)


def check_all() -> str:
    agreeing = {library for case in CASES + BULK for library in checked(case, 10)}
    return f"objects, lists, callbacks and iterators: {', '.join(sorted(agreeing))} agree"


TARGETS = [
    *(Row(case.name, case.target, partial(measure, case)) for case in CASES),
    *(Row(f"1,000 {case.name}", case.target, partial(measure, case, 1_000)) for case in BULK),
]
CONTEXT = [
    Row("100 steps that read an object", None, partial(other_steps, "tally.totals(100)", [0] * 100)),
    Row("100 steps that call the system", None, partial(other_steps, "pids(100)", [os.getpid()] * 100)),
    Row("100 items of an unbuffered channel", None, partial(other_steps, "send(100)", list(range(100)))),
    *(Row(f"Growth: 10,000 {case.name}", None, partial(growth, case)) for case in BULK),
]
