"""Rows that show what the guards cost as a job grows, or as threads compete."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import builds
import numpy as np
from timing import OURS, Figures, Row, compare, statement


def aliases() -> Figures:
    echo = builds.ours().echo
    large = {str(i): np.zeros(2) for i in range(100_000)}
    small = dict(list(large.items())[:10_000])
    assert [t.ctypes.data for t in echo(small).values()] == [small[key].ctypes.data for key in sorted(small)]
    tenths = statement("[echo(arrays) for _ in range(10)]", echo=echo, arrays=small)
    return compare(
        {OURS: statement("echo(arrays)", echo=echo, arrays=large), "ten of 10,000": tenths}, rounds=7
    )


def nested_exception() -> Figures:
    apply = builds.ours().apply

    def descend(levels: int) -> object:
        if levels == 0:
            raise KeyError
        return apply(descend, levels - 1)

    def fail(levels: int, times: int) -> None:
        for _ in range(times):
            with contextlib.suppress(KeyError):
                descend(levels)

    trials = {OURS: statement("f(400, 1)", f=fail), "ten of 40": statement("f(40, 10)", f=fail)}
    return compare(trials, rounds=41)


def shared_object() -> Figures:
    calls = 40_000

    def add_all(threads: int) -> None:
        tally = builds.ours().Tally()
        with ThreadPoolExecutor(threads) as pool:
            for _ in range(threads):
                pool.submit(lambda: [tally.add(1) for _ in range(calls // threads)])
        assert tally.total == calls

    return compare(
        {OURS: statement("f(4)", f=add_all), "one thread": statement("f(1)", f=add_all)}, rounds=15
    )


def in_bulk(name: str, dtype: np.dtype[np.generic]) -> Figures:
    last = getattr(builds.ours(), name)
    million, sixteen = np.ones(1_000_000, dtype), np.ones(16, dtype)
    assert last(million) == last(sixteen) == 1
    trials = {OURS: statement("f(x)", f=last, x=million), "sixteen": statement("f(x)", f=last, x=sixteen)}
    return compare(trials, rounds=301)


POINT, READING = np.dtype(("f8", 2)), np.dtype([("sensor", "i4"), ("value", "f8")], align=True)

CONTEXT = [
    Row("A million points, as an (n, 2) array", None, partial(in_bulk, "last_point", POINT)),
    Row("A million structs, as a structured array", None, partial(in_bulk, "last_reading", READING)),
    Row("Growth of a result that aliases 100,000 arguments", None, aliases),
    Row("Growth of an exception through 400 nested callbacks", None, nested_exception),
    Row("40,000 writing calls on one object, from four threads", None, shared_object),
]
