"""The ways in which libraries hold a column of strings."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

WORDS = ["go", None, "", "é ü", "longer than the twelve bytes of a view", None, "x" * 2000, "a\0", "go", "z"]


def _sliced(words, kind):
    return pa.array(["before", None, "it", *words, "after"], kind)[3:-1]


def _chunked(words):
    parts = words[:1], [], words[1:4], words[4:]
    return pa.chunked_array([_sliced(part, pa.string()) for part in parts])


def _null_in_dictionary(words):
    return pa.array(words, pa.string()).dictionary_encode(null_encoding="encode")


LAYOUTS = {
    "string": lambda words: _sliced(words, pa.string()),
    "large string": lambda words: _sliced(words, pa.large_string()),
    "string view": lambda words: _sliced(words, pa.string_view()),
    "inferred": pa.array,
    "chunked": _chunked,
    "dictionary": lambda words: _chunked(words).dictionary_encode(),
    "null in a dictionary": _null_in_dictionary,
    "pandas": lambda words: pd.Series(words[::-1], dtype="str")[::-1],
    "pandas objects": lambda words: pd.Series([np.nan if w is None else w for w in words], dtype=object),
    "pandas nullable": lambda words: pd.Series(words, dtype="string[python]"),
    "pandas in Arrow": lambda words: pd.Series(pd.arrays.ArrowExtensionArray(_chunked(words))),
    "pandas categorical": lambda words: pd.Series(words, dtype="str").astype("category"),
    "pandas categorical objects": lambda words: pd.Series(words, dtype=object).astype("category"),
    "pandas index": lambda words: pd.Index(words, dtype="str"),
    "Polars": lambda words: pl.concat(
        [pl.Series(words[:3], dtype=pl.String), pl.Series(words[3:], dtype=pl.String)]
    ),
    "Polars categorical": lambda words: pl.Series(words, dtype=pl.Categorical),
    "NumPy objects": lambda words: np.array(words[::-1], object)[::-1],
    "NumPy strings": lambda words: np.array(words[::-1], np.dtypes.StringDType(na_object=None))[::-1],
    "NumPy masked": lambda words: np.ma.array(
        [w or "" for w in words], mask=[w is None for w in words], dtype=np.dtypes.StringDType()
    ),
}


def cells(column):
    """Return the values of any library's column, with None for each null."""
    if isinstance(column, pa.Array | pa.ChunkedArray):
        column.validate(full=True)
        return column.to_pylist()
    if isinstance(column, pl.Series):
        return column.to_list()
    values = column.tolist()
    return [None if not isinstance(value, list) and pd.isna(value) else value for value in values]
