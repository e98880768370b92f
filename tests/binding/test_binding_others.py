"""Columns, times, sets, errors as values, optional parameters, unexported types and matrices to be sized."""

import inspect
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from binding_layouts import copies, on_host
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image


class Legacy:
    def __init__(self, give):
        self.give = give

    def __array__(self):
        return self.give()


@pytest.mark.host_only
def test_an_object_with_only_an_array(idioms, kinds):
    own = np.array([1.0, 3.0])
    with copies(idioms, 0):
        assert idioms.mean(pd.Series(own, copy=False)) == idioms.mean(pa.chunked_array([own])) == 2
        idioms.double(Legacy(lambda: own))
    assert_array_equal(own, [2, 6])
    with copies(idioms, 1):
        assert idioms.mean(Legacy(own.copy)) == 4
    assert idioms.rest_array(pd.DataFrame({"a": [1.0, 2.0], "b": [3.0, 4.0]})).tolist() == [[2, 4]]
    assert bytes(kinds.bytes(Image.new("L", (2, 1), 7))) == b"\7\7"
    with pytest.raises(ValueError, match="'x'.*read-only"):
        idioms.double(Legacy(own.copy))
    with pytest.raises(BufferError, match="copy"), idioms.runtime.no_copies():
        idioms.mean(Legacy(own.copy))
    with pytest.raises(TypeError, match="'x': a Series of object is no tensor"):
        idioms.mean(pd.Series([1, "a"]))


@pytest.mark.parametrize(
    "make",
    [
        np.array,
        lambda x: np.array(x[::-1], object)[::-1],
        lambda x: np.array(x, np.dtypes.StringDType()),
        lambda x: np.char.encode(x, "utf-8"),
        on_host(pd.Series),
        on_host(pd.Index),
        on_host(lambda x: pd.Series(x, dtype="category", index=[5, 4, 3])),
        on_host(pa.array),
        on_host(lambda x: pa.chunked_array([x[:1], x[1:]], pa.large_string())),
        on_host(lambda x: pa.array(x).dictionary_encode()),
    ],
)
def test_string_columns(idioms, make):
    assert idioms.join(make(["é", "", "go"])) == "é||go"


@pytest.mark.parametrize(
    "column",
    [on_host(pa.array(["a", None])), on_host(pd.Series(["a", None])), np.arange(2), np.array([["a"]])],
)
def test_what_is_no_column_of_strings(idioms, column):
    with pytest.raises(TypeError, match="'words': (at row 1: )?want (str|a list), got"):
        idioms.join(column)


def test_text_is_no_bytes(kinds):
    with pytest.raises(TypeError, match=r"got str; pass \w+.encode\(\)"):
        kinds.bytes("text")


def test_pointers_to_values(idioms):
    assert (idioms.clamp(5, 2), idioms.clamp(5, None), idioms.clamp(5, 0)) == (2, 5, 0)
    assert (idioms.first_word(["a"]), idioms.first_word([])) == ("a", None)
    with pytest.raises(ValueError, match="'n': the function wrote to it"):
        idioms.increment(1)


def test_a_trailing_nil_is_optional(idioms):
    assert (idioms.mean([1, 3]), idioms.mean([1, 3], weights=[2, 2]), idioms.clamp(5)) == (2, 4, 5)
    want = "(x: NDArray[float64], weights: NDArray[float64] | None = None) -> float"
    assert str(inspect.signature(idioms.mean)) == want
    with pytest.raises(TypeError, match="missing argument 's'"):
        idioms.required()


def test_sets_and_keys(idioms):
    for words in ({"a", "bc"}, frozenset(["a", "bc"]), ["a", "bc", "a"], np.array(["a", "bc"])):
        assert idioms.lengths(words) == {1, 2}
    numbers = {1}
    idioms.include(numbers, 2)
    assert numbers == {1, 2}
    with pytest.raises(ValueError, match="read-only"):
        idioms.include(frozenset(), 2)
    assert (idioms.cells({(1, 2): "a"}), idioms.swapped(("a", "b"))) == ({(1, 2): "a"}, ["b", "a"])


def test_unexported_types(idioms):
    part = np.ones(2, np.float32)
    builder = idioms.build("b").add(part).add([2])
    part[:] = 0
    builder.unit, builder.name, builder.inner.side = 4, "c", 3
    assert (builder.sum(), builder.unit, builder.inner.area(), idioms.names([builder])) == (3, 4, 9, ["c"])
    assert idioms.mask(idioms.bit(0), idioms.bit(2)) == 5
    assert idioms.visit(SimpleNamespace(full_name=lambda: "n"), lambda x: -x) == ("n", -1)
    with pytest.raises(TypeError, match="no constructor"):
        type(builder)()
    with pytest.raises(TypeError, match="want idioms.flag, got a Go"):
        idioms.mask(builder)
    assert (type(idioms.new_token("ab")), len(idioms.Token("ab")), idioms.summary().count) == (
        idioms.Token,
        2,
        3,
    )


@pytest.mark.parametrize("dst", [None, np.empty((0, 0))])
def test_a_dst_that_gonum_sizes_is_returned(idioms, dst):
    a = np.arange(6.0).reshape(2, 3)
    assert_array_equal(idioms.product(dst, a, a.T), a @ a.T)
    assert idioms.product(np.empty((2, 2)), a, a.T) is None


def test_none_is_refused_where_nothing_sizes_it(idioms):
    with pytest.raises(TypeError, match="'m': want a tensor of float64, got None"):
        idioms.negate(None)


@pytest.mark.host_only
def test_gonums_factorisations(build_module):
    mat, a = build_module("gonum.org/v1/gonum/mat"), np.random.default_rng(0).normal(size=(5, 3))
    qr, r = mat.QR(), np.full((5, 3), np.nan)
    qr.factorize(a)
    qr.r_to(r)
    assert_allclose(abs(r), abs(np.linalg.qr(a, "complete").R), atol=1e-12)
    assert_allclose(np.asarray(qr.q_to(None)) @ qr.r_to(np.empty((0, 0))), a)
    assert_allclose(mat.Dense(a[:3]).trace(), a[:3].trace())


def test_the_report(site):
    lines = site.build("./tests/fixtures/idioms").report.splitlines()
    assert lines[0].startswith("Bound ") and lines[0].endswith("; 1 skipped.")
    skipped = lines[lines.index("Skipped:") + 1 : lines.index("Unusable:")]
    assert len(skipped) == 1 and skipped[0].startswith("  Send (") and "wrap it" in skipped[0]
    assert lines[lines.index("Unusable:") + 1].startswith(
        "  unseal() argument 'arg0': nothing makes any idioms.Sealed"
    )
