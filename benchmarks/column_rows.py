"""Rows for column calls."""

import subprocess
import sys
from functools import cache, partial
from pathlib import Path
from typing import Any

import builds
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from timing import OURS, Figures, Row, Trial, compare, statement

ROWS = 1_000_000


@cache
def words() -> Any:
    """Return a Series of the default dtype, whose strings have 5 to 10 letters and digits."""
    return pd.Series([f"word{i}" for i in range(ROWS)])


def upper(column: Any, name: str = "upper") -> Trial:
    f = getattr(builds.ours(), name)
    assert pa.chunked_array(f(column)).cast(pa.string()).equals(pc.utf8_upper(_in_arrow()))
    return statement("f(column)", f=f, column=column)


def _in_arrow() -> Any:
    return pa.chunked_array(words()).cast(pa.string())


def against_go() -> Figures:
    corpus = builds.ours().new_corpus(words())
    assert corpus.upper_loop() == words().iloc[-1].upper()
    return compare({OURS: upper(words()), "a loop in Go": statement("f()", f=corpus.upper_loop)}, rounds=41)


def against_map() -> Figures:
    by_rows = statement("column.map(f)", f=builds.ours().upper, column=words())
    return compare({OURS: upper(words()), "`Series.map`": by_rows}, rounds=15)


def against_arrow() -> Figures:
    built_in = statement("f(column)", f=pc.utf8_upper, column=_in_arrow())
    return compare({OURS: upper(_in_arrow()), "`pyarrow.compute`": built_in}, rounds=41)


def on_all_cores() -> Figures:
    return compare({OURS: upper(words(), "upper_on_all_cores"), "without": upper(words())}, rounds=41)


def in_layout(make: Any) -> Figures:
    return compare({OURS: upper(make(words())), "the default dtype": upper(words())}, rounds=15)


# Writing 5 to clear_refs sets the peak of resident memory back to what is resident now.
MEASURE_MEMORY = """
import re, sys, kernels, pandas as pd, pyarrow as pa, pyarrow.compute as pc

def resident(field):
    return 1024 * int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])

column = pd.Series(pc.cast(pa.arange(0, int(sys.argv[1])), pa.large_string()), dtype="str").radd("word")
kernels.upper(column[:10])
pa.default_memory_pool().release_unused()
open("/proc/self/clear_refs", "w").write("5")
before = resident("VmRSS")
result = kernels.upper(column)
print(resident("VmHWM") - before - result.nbytes)
"""


def spare_memory() -> Figures:
    def megabytes(rows: int) -> float:
        home = Path(builds.ours().__file__).parent.parent
        return int(subprocess.check_output([sys.executable, "-c", MEASURE_MEMORY, str(rows)], cwd=home)) / 1e6

    trials = {OURS: partial(megabytes, 10 * ROWS), "of a million": partial(megabytes, ROWS)}
    return compare(trials, rounds=5, unit="MB")


TARGETS = [
    Row("Column call: upper-casing a million short strings", 1.3, against_go),
    Row("That column call, beside one call for each row", 0.2, against_map),
    Row("Column call: spare memory for ten million", 1.5, spare_memory),
]

CONTEXT = [
    Row("Column call: beside Arrow's own upper-casing", None, against_arrow),
    Row("Column call: with `parallel`", None, on_all_cores),
    Row("Column call: on Polars' strings", None, partial(in_layout, pl.Series)),
    Row("Column call: on Python's objects", None, partial(in_layout, lambda column: column.astype(object))),
]
