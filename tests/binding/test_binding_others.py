"""Columns, times, sets, errors as values, optional parameters, unexported types and matrices to be sized."""

import datetime as dt
import inspect
import pickle
from types import SimpleNamespace
from zoneinfo import ZoneInfo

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
    with pytest.raises(TypeError, match="'words': want a (str|list), got"):
        idioms.join(column)


def test_text_is_no_bytes(kinds):
    with pytest.raises(TypeError, match=r"got str; pass \w+.encode\(\)"):
        kinds.bytes("text")


@pytest.mark.host_only
def test_times(idioms):
    noon = dt.datetime(2024, 3, 30, 12, 0, 0, 5, ZoneInfo("Europe/Paris"))
    later = idioms.later(noon, dt.timedelta(days=1))
    assert (later.hour(), later.to_datetime().isoformat()) == (13, "2024-03-31T13:00:00.000005+02:00")
    span = idioms.between(noon, later)
    assert (span, span.hours(), span.to_timedelta()) == (86400 * 10**9, 24, dt.timedelta(1))
    assert repr(idioms.Time()) == "<Time 0001-01-01 00:00:00 +0000 UTC>"
    assert idioms.Time().to_datetime() == dt.datetime(1, 1, 1, tzinfo=dt.UTC)
    assert idioms.longest(np.timedelta64(2, "ms"), pd.Timedelta(7, "ns")) == 2 * 10**6
    assert idioms.latest(np.array(["1960", "1969-12-31T23:59:59.5"], "M8[ns]")).unix_milli() == -500
    assert (idioms.type_of(noon), idioms.type_of(dt.timedelta())) == ("time.Time", "time.Duration")


@pytest.mark.parametrize(
    ("moment", "want"),
    [
        (np.datetime64("2500-02"), "2500-02-01T00:00:00Z"),
        on_host(
            pd.Timestamp("1950-01-01 00:00:00.000000001", tz="Asia/Kolkata"),
            "1950-01-01T00:00:00.000000001+05:30",
        ),
        (dt.datetime(9999, 12, 31, tzinfo=dt.timezone(-dt.timedelta(hours=3))), "9999-12-31T00:00:00-03:00"),
    ],
)
def test_no_part_of_a_time_is_lost(idioms, moment, want):
    assert idioms.format(moment) == want


@pytest.mark.host_only
def test_wrong_times(idioms):
    now = dt.datetime.now(dt.UTC)
    for args, error, message in [
        ((dt.datetime(2024, 1, 1), 0), ValueError, "'t': a naive datetime"),
        ((np.datetime64("NaT"), 0), ValueError, "'t': NaT"),
        ((pd.NaT, 0), ValueError, "'t': NaT"),
        ((dt.timedelta(), 0), TypeError, "'t': want Time"),
        ((now, now), TypeError, "'by': want an int"),
        ((now, dt.timedelta(days=200_000)), OverflowError, "'by'.*out of range"),
        ((now, np.timedelta64(1, "M")), ValueError, "'by'.*no whole number"),
    ]:
        with pytest.raises(error, match=message):
            idioms.later(*args)


def test_errors_as_values(idioms):
    even, odd = idioms.check_all([2, 3])
    assert (even, type(odd), str(odd)) == (None, idioms.ErrOdd, "3: odd")
    assert [idioms.is_odd(x) for x in (odd, idioms.ErrOdd, KeyError("odd"), None)] == [
        True,
        True,
        False,
        False,
    ]


@pytest.mark.parametrize("hook", [None, abs], ids=["alone", "while Go keeps a callable"])
@pytest.mark.parametrize("function", ["refuse", "refuse_sorted"])
@pytest.mark.parametrize(("data", "want"), [(None, (7, True)), ([1], (7, True)), (np.ones(1), (0, False))])
def test_an_error_goes_back_as_itself_unless_it_holds_an_argument(idioms, hook, function, data, want):
    bystander = idioms.Model()
    bystander.hook = hook
    with pytest.raises(idioms.runtime.GoError) as caught:
        getattr(idioms, function)(7, data)
    assert (idioms.code_of(caught.value), idioms.code_of(idioms.CodeError(3))) == (want, (3, False))
    assert str(pickle.loads(pickle.dumps(caught.value))) == "EOF\ncode"


@pytest.mark.parametrize("number", [int, float])
@pytest.mark.parametrize("n", [2, 5000])
def test_an_error_keeps_the_list_that_it_holds(idioms, number, n):
    errors = []
    for first in range(3):
        with pytest.raises(idioms.runtime.GoError) as caught:
            idioms.refuse(7, [number(first)] * n)
        errors.append(caught.value)
    assert [set(idioms.data_of(error)[1:-1].split()) for error in errors] == [{"0"}, {"1"}, {"2"}]


def test_go_recognises_a_sentinel_that_a_callable_raises(idioms):
    def fail():
        raise error

    for error, is_same in [(idioms.ErrOdd(), True), (idioms.ErrOdd("and more"), False)]:
        assert idioms.inspect(fail, True) == is_same
        with pytest.raises(idioms.ErrOdd) as caught:
            idioms.inspect(fail, False)
        assert caught.value is error


def test_pointers_to_values(idioms):
    assert (idioms.clamp(5, 2), idioms.clamp(5, None), idioms.clamp(5, 0)) == (2, 5, 0)
    assert (idioms.first_word(["a"]), idioms.first_word([])) == ("a", None)
    with pytest.raises(ValueError, match="'n': the function wrote to it"):
        idioms.increment(1)


def test_a_trailing_nil_is_optional(idioms):
    assert (idioms.mean([1, 3]), idioms.mean([1, 3], weights=[2, 2]), idioms.clamp(5)) == (2, 4, 5)
    assert str(inspect.signature(idioms.mean)) == "(x, weights=None)"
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
