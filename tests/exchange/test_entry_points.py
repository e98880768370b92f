"""In other libraries' everyday entry points, a Tensor gives what the same ndarray gives, or an error."""

import array
import collections
import io
import json
import math
import random
import re
import statistics
import warnings
from pathlib import Path

import jax
import jax.numpy as jnp
import matplotlib.colors
import matplotlib.figure
import matplotlib.image
import numpy as np
import pandas as pd
import pytest
import scipy.fft
import scipy.interpolate
import scipy.linalg
import scipy.ndimage
import scipy.optimize
import scipy.signal
import scipy.sparse
import scipy.spatial
import scipy.special
import scipy.stats
import torch
from numpy.testing import assert_array_equal
from PIL import Image
from sklearn import cluster, decomposition, linear_model, metrics, model_selection, preprocessing, utils

import dlpackgo

# What the expressions call their inputs. The vectors have as many elements as the frames have rows.
INPUTS = {
    "v": np.array([0.5, 3, 1.1, 0, 2, 7]),
    "f": np.float32([0.1, 3, 1, 0, 2, 7]),
    "i": np.int32([2, 0, 1, 1, 0, 2]),
    "b": np.array([True, False, True, True, False, False]),
    "u": np.uint8([49, 50, 51, 52, 53, 54]),
    "m": np.random.default_rng(0).random((6, 3)),
    "g": np.random.default_rng(1).random((6, 3), np.float32),
    "q": np.random.default_rng(2).random((3, 3)),
    "grey": np.arange(12, dtype=np.uint8).reshape(3, 4),
    "deep": np.arange(0, 12000, 1000, dtype=np.uint16).reshape(3, 4),
    "rgba": np.arange(48, dtype=np.uint8).reshape(3, 4, 4),
    "one": np.array([2.5]),
    "none": np.zeros(0),
    "z": np.array(2.5),
    "n": np.array(2),
}


def strided(a):
    """Return the same values, read-only and backwards in memory."""
    a = np.flip(np.flip(a).copy()) if a.ndim else a.copy()
    a.flags.writeable = False
    return a


def frame():
    return pd.DataFrame({"a": range(6), "k": list("xyxyxy")})


def assigned(target, key, value, through=None):
    (getattr(target, through) if through else target)[key] = value
    return target


def axes():
    return matplotlib.figure.Figure().add_subplot()


def png(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def plain(x):
    """Return a result as its type, dtype and values."""
    if isinstance(x, np.ndarray | np.generic | dlpackgo.Tensor):
        x = np.asarray(x)
        if x.dtype == object:
            return "objects", [plain(item) for item in x.flat]
        return (str(x.dtype), x.shape, repr(x.tolist())) if x.ndim else repr(x.item())
    if isinstance(x, pd.DataFrame):
        return "frame", plain(x.columns), [plain(column) for _, column in x.items()]
    if isinstance(x, pd.Series):
        return "series", plain(x.index), str(x.dtype), plain(x.to_numpy())
    if isinstance(x, pd.Index | pd.api.extensions.ExtensionArray):
        return type(x).__name__, str(x.dtype), plain(x.to_numpy())
    if isinstance(x, torch.Tensor | jax.Array | Image.Image):
        return type(x).__name__, plain(np.array(x.numpy() if isinstance(x, torch.Tensor) else x))
    if scipy.sparse.issparse(x):
        return "sparse", plain(x.toarray())
    if isinstance(x, list | tuple):
        return [plain(item) for item in x]
    if isinstance(x, dict):
        return [plain(item) for item in x.items()]
    return repr(x)


def expressions(text):
    lines = [line for line in text.splitlines() if line and not line.startswith("#")]
    return [expression for line in lines for expression in line.split("; ")]


SAME, SAME_OR_REFUSED = map(
    expressions,
    Path(__file__).with_name("entry_points.txt").read_text().split("# From here on, an error will do."),
)
NAMES = {
    module.__name__.rpartition(".")[2]: module
    for module in (array, collections, io, jax, json, math, matplotlib, random, scipy, statistics, torch)
    + (cluster, decomposition, linear_model, metrics, model_selection, preprocessing, utils, Image)
}
NAMES |= {f.__name__: f for f in (assigned, axes, frame, png, assert_array_equal)}
NAMES |= {"jnp": jnp, "np": np, "pd": pd}


def evaluate(expression, make):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return plain(eval(expression, NAMES | {name: make(a) for name, a in INPUTS.items()}))


def in_go_memory(a):
    return dlpackgo.from_dlpack(a).copy()


@pytest.fixture(autouse=True)
def nothing_leaks():
    """Not checked here: the libraries' caches and cycles hold on to their arguments."""


@pytest.mark.parametrize("expression", SAME)
def test_a_tensor_gives_what_an_array_gives(expression):
    assert evaluate(expression, in_go_memory) == evaluate(expression, np.copy)
    if not re.search("torch|frombuffer|jnp.from_dlpack", expression):  # which refuse such an ndarray
        assert evaluate(expression, lambda a: dlpackgo.from_dlpack(strided(a))) == evaluate(
            expression, strided
        )


@pytest.mark.parametrize("expression", SAME_OR_REFUSED)
def test_a_tensor_gives_nothing_else(expression):
    try:
        got = evaluate(expression, in_go_memory)
    except (TypeError, ValueError, LookupError, AttributeError, AssertionError, pd.errors.InvalidIndexError):
        return
    assert got == evaluate(expression, np.copy)


def test_what_reads_element_by_element_gives_wider_types_of_the_same_values():
    i, f = in_go_memory(INPUTS["i"]), in_go_memory(INPUTS["f"])
    assert pd.Categorical(i).tolist() == INPUTS["i"].tolist()
    assert next(iter(torch.utils.data.DataLoader(f, 6))).tolist() == INPUTS["f"].tolist()


def test_storing_in_an_existing_column_says_what_to_pass():
    with pytest.raises(AttributeError, match=r"numpy\(\)"):
        assigned(frame(), (slice(None), "a"), in_go_memory(INPUTS["i"]), "loc")
