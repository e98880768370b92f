"""Functions of one row, called on columns."""

import ctypes
import datetime as dt
import gc
import hashlib
import inspect
import io
import pickle
import pydoc
import sys
import tracemalloc
import weakref
from pathlib import Path
from zoneinfo import ZoneInfo

import dateutil.tz
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from column_layouts import LAYOUTS, WORDS, cells

LINKS = ["https://a.org:81/x/y", None, "", "http://b.org"]


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_of_strings_gives_the_same(ops, name):
    for words in WORDS, WORDS[:0], [None] * 3, WORDS * 900:
        column = LAYOUTS[name](words)
        before = ops.uppers()
        upper = ops.upper(column)
        assert ops.uppers() - before == sum(word is not None for word in words)
        assert cells(upper) == [word and word.upper() for word in words]
        assert cells(ops.length(column)) == [None if w is None else len(w.encode()) for w in words]
        assert cells(ops.is_empty(column)) == [None if w is None else w == "" for w in words]
        assert cells(ops.words(column)) == [None if w is None else w.split() for w in words]


@pytest.mark.parametrize(
    ("column", "kind", "strings", "ints"),
    [
        (pd.Series(["a"]), pd.Series, "str", "Int64"),
        (pd.Series(["a"], dtype=object), pd.Series, "str", "Int64"),
        (pd.Series(["a"], dtype="string[python]"), pd.Series, "string", "Int64"),
        (pd.Series(["a"], dtype=pd.ArrowDtype(pa.string())), pd.Series, "string[pyarrow]", "int64[pyarrow]"),
        (pd.Index(["a"]), pd.Index, "str", "Int64"),
        (pd.array(["a"]), pd.api.extensions.ExtensionArray, "string", "Int64"),
        (pl.Series(["a"]), pl.Series, "String", "Int64"),
        (pa.array(["a"]), pa.Array, "string", "int64"),
        (pa.array(["a"], pa.large_string()), pa.Array, "large_string", "int64"),
        (pa.chunked_array([["a"]]), pa.ChunkedArray, "string", "int64"),
        (np.array(["a"]), np.ndarray, "StringDType()", "int64"),
        (np.array(["a"], object), np.ndarray, "object", "int64"),
    ],
)
def test_the_result_is_of_the_same_kind_whatever_the_data(ops, column, kind, strings, ints):
    for part in column, column[:0]:
        results = ops.upper(part), ops.length(part)
        assert all(isinstance(result, kind) for result in results)
        assert [str(r.dtype if hasattr(r, "dtype") else r.type) for r in results] == [strings, ints]


def test_pandas_keeps_its_index_and_name(ops):
    frame = pd.DataFrame({"url": LINKS}, index=[7, 5, 5, 1])
    frame["host"] = ops.host(frame["url"])
    assert cells(frame["host"]) == ["a.org", None, "", "b.org"]
    assert (ops.host(frame["url"]).name, ops.host(pl.Series("url", LINKS)).name) == ("url", "url")


def test_a_blank_column_of_a_file_is_all_nulls(ops):
    blank = pd.read_csv(io.StringIO("n,url\n1,\n2,\n"))["url"]
    assert cells(ops.host(blank)) == cells(ops.host(blank.astype("category"))) == [None, None]
    assert cells(ops.clamp(blank, 1)) == [None, None]


def test_columns_mix_with_scalars_and_arrays(ops):
    words = pd.Series(["a", "b", None], index=[3, 4, 5])
    assert cells(ops.repeat(words, 2)) == ["aa", "bb", None]
    for counts in np.arange(3), pa.chunked_array([[0], [1, 2]]), pl.Series([0, 1, 2]):
        result = ops.repeat(words, n=counts)
        assert (cells(result), result.index.tolist()) == (["", "b", None], [3, 4, 5])
    assert ops.repeat("x", np.arange(3)).tolist() == ["", "x", "xx"]
    assert ops.repeat(np.array(["a", "b", "c"]), pd.Series([1, 2, 0], index=[9, 8, 7]))[8] == "bb"
    assert [cells(column) for column in ops.cut(words, "a")] == [["", "b", None], [True, False, None]]
    assert ops.check(pd.Series(["1", None])) is None


def test_numpy_strings_of_any_shape(ops):
    grid = np.array([["a", "bb", "é"], ["", "e", "f"]])
    for part in grid, grid.T, grid[::-1, ::2], grid[:0], grid.astype(">U3"), np.char.encode(grid, "utf-8").T:
        want = np.char.upper(np.char.decode(part, "utf-8") if part.dtype.kind == "S" else part)
        assert (ops.upper(part).tolist(), ops.upper(part).shape) == (want.tolist(), want.shape)
    assert ops.upper(np.array("a")) == "A"


@pytest.mark.parametrize(
    "make",
    [
        pa.array,
        pl.Series,
        lambda x: pa.chunked_array([x[:1], x[1:]]),
        lambda x: pa.array([9, *x]).dictionary_encode()[1:],
        lambda x: pd.Series(x, dtype="Int64"),
        lambda x: pd.Series(x, dtype="int64[pyarrow]"),
        lambda x: pd.Series(x, dtype="Int64").astype("category"),
        lambda x: pd.Series(pd.Categorical(x, categories=[3, 1])),
        lambda x: pd.Series(x, dtype=object),
        lambda x: np.ma.masked_equal([0 if n is None else n for n in x], 0),
    ],
)
def test_a_function_of_numbers_keeps_nulls(ops, make):
    column = make([1, None, 3])
    result = ops.digits(column, np.arange(3), 5)
    assert (isinstance(result, pa.Array | type(column)), cells(result)) == (True, [105, None, 325])


def test_numbers_that_cannot_be_null_stay_plain(ops):
    plain = pd.Series(np.arange(6))[::-2]
    pd.testing.assert_series_equal(ops.digits(0, plain, torch.tensor([1, 2, 3])), 10 * plain + [1, 2, 3])
    pd.testing.assert_series_equal(ops.root(pd.Series([4.0, None])), pd.Series([2.0, None]))
    assert ops.root(pd.Series([4.0, None], dtype="Float64")).dtype == "Float64"
    assert cells(ops.digits(pd.Series(np.array([1, 2], ">i8")), 0, 0)) == [100, 200]


def test_a_generic_function_follows_the_column(ops):
    assert ops.clamp(pl.Series([1, 3], dtype=pl.Float32), 2).dtype == pl.Float32
    assert cells(ops.clamp(2, pd.Series([1, None], dtype="Int32"))) == [1, None]
    assert cells(ops.label(pd.Series([1]))) + cells(ops.label(np.array(["a"]))) == ["1", '"a"']


def test_a_pointer_gets_nil_and_nil_gives_a_null(ops):
    first, second = pa.array(["a", None, None]), pa.array([None, "b", None])
    assert ops.either(first, second).to_pylist() == ["a", "b", None]
    assert ops.either(first, "c").to_pylist() == ["a", "c", "c"]
    assert ops.either(first, None).to_pylist() == ["a", None, None]
    assert cells(ops.is_missing(pd.Series([1.0, None]))) == [False, True]
    assert cells(ops.is_missing(pa.array([np.nan, None]))) == [False, True]


def test_bytes(ops):
    data = [b"\xff\0", None, b""]
    want = [x if x is None else hashlib.md5(x).digest() for x in data]
    for column in pa.array(data), pa.array(data, pa.binary_view()), pd.Series(data), pl.Series(data):
        assert (cells(ops.checksum(column)), cells(ops.same_bytes(column))) == (want, data)
        assert cells(ops.hex(ops.checksum(column))) == [x and x.hex() for x in want]
    assert ops.hex(pa.array(want, pa.binary(16))[2:]).to_pylist() == [want[2].hex()]
    assert ops.same_bytes(np.array([b"a\0b", b"", b"\xff"])).tolist() == [b"a\0b", b"", b"\xff"]
    for one in np.uint8([255, 0]), pa.array([255, 0], pa.uint8()), pd.Series([255, 0], dtype="uint8"):
        assert ops.checksum(one) == want[0]
    with pytest.raises(ValueError, match="'sum': at row 1: want 16 elements, got 2"):
        ops.hex(pa.array([want[0], b"ab"]))


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
@pytest.mark.parametrize(
    ("zone", "shown"),
    [
        (None, "1969-12-31 12:00:01 +00:00"),
        ("UTC", "1969-12-31 12:00:01 +00:00"),
        ("Asia/Tokyo", "1969-12-31 21:00:01 +09:00"),
        ("-03:30", "1969-12-31 08:30:01 -03:30"),
    ],
)
def test_each_time_unit_and_zone(ops, unit, zone, shown):
    naive = np.array(["1969-12-31T12:00:01", "NaT"], f"datetime64[{unit}]")
    series = pd.Series(naive).dt.tz_localize("UTC").dt.tz_convert(zone)
    columns = [series, series.astype("category"), pa.array(series)]
    columns += [pl.Series(series)] if zone != "-03:30" else []  # Polars has no fixed offsets
    columns += [naive] if zone is None else [series.astype(object)]
    for column in columns:
        assert cells(ops.stamp(column)) == [shown, None]
    spans = pd.Series(np.array([1, 1], f"timedelta64[{unit}]"))
    pd.testing.assert_series_equal(ops.later(series, spans), (series + spans).dt.as_unit("ns"))
    pd.testing.assert_series_equal(ops.twice(spans), (2 * spans).dt.as_unit("ns"))
    assert ops.later(pa.array(series), dt.timedelta(0)).type == pa.timestamp("ns", zone)


def test_other_times(ops):
    for days in (
        np.array(["2020-02-03"], "M8[D]"),
        pa.array([dt.date(2020, 2, 3)]),
        np.array(["2020-02-03"], "M8[h]"),
    ):
        assert cells(ops.stamp(days)) == ["2020-02-03 00:00:00 +00:00"]
    odd = pd.Series([pd.Timestamp("2020-07-01", tz=dateutil.tz.tzoffset("X", 3600)), None])
    assert cells(ops.stamp(odd)) == ["2020-07-01 00:00:00 +01:00", None]
    oslo = dt.datetime(2020, 3, 29, 1, tzinfo=ZoneInfo("Europe/Oslo"))
    assert ops.later(pl.Series([oslo]), dt.timedelta(hours=1))[0].hour == 3
    assert cells(ops.day(pd.Series(["2020-01-02", "0001-01-01"]))) == [
        pd.Timestamp("2020-01-02", tz="UTC"),
        None,
    ]
    with pytest.raises(OverflowError, match="at row 1: 9999-12-31 .* out of range"):
        ops.day(pa.array(["2020-01-02", "9999-12-31"]))
    with pytest.raises(OverflowError, match="'d': at row 0: .* out of range for a time.Duration"):
        ops.twice(np.array([10**11], "m8[s]"))


def test_structs(ops):
    first = {
        "host": "a.org",
        "port": 81,
        "path": ["x", "y"],
        "is_safe": True,
        "size": {"bytes": 20, "share": 0.5},
    }
    last = {"host": "b.org", "port": None, "path": [], "is_safe": False, "size": {"bytes": 12, "share": 0.5}}
    for column in pa.array(LINKS), pl.Series(LINKS):
        assert cells(ops.parse_link(column)) == [first, None, None, last]
    ops.parse_link(pa.array(LINKS)).validate(full=True)

    frame = ops.parse_link(pd.Series(LINKS, index=list("abcd")))
    assert frame.index.tolist() == list("abcd")
    assert {name: (str(column.dtype), cells(column)) for name, column in frame.items()} == {
        "host": ("str", ["a.org", None, None, "b.org"]),
        "port": ("UInt16", [81, None, None, None]),
        "path": ("object", [["x", "y"], None, None, []]),
        "is_safe": ("boolean", [True, None, None, False]),
        "size_bytes": ("Int64", [20, None, None, 12]),
        "size_share": ("float32", [0.5, None, None, 0.5]),
    }
    assert ops.size_of(np.array(["ab", ""])).tolist() == [(2, 1), (0, 1)]
    records = ops.parse_link(np.array(LINKS, object))
    assert (records["host"].tolist(), records["port"].tolist()) == (
        cells(frame["host"]),
        cells(frame["port"]),
    )


def test_any_other_arrow_column_gives_one_of_ours(ops):
    class Stream:
        def __init__(self, *chunks):
            self.whole = pa.chunked_array(chunks)

        def __arrow_c_stream__(self, requested_schema=None):
            return self.whole.__arrow_c_stream__()

    result = ops.upper(Stream(["a"], [None, "b"]))
    assert (type(result), repr(result)) == (ops.runtime.Column, "Column(['A', None, 'B'])")
    assert cells(pa.chunked_array(result)) == cells(pl.Series(result)) == list(result) == ["A", None, "B"]
    assert cells(pd.DataFrame(index=range(3)).assign(n=ops.length(result))["n"]) == [1, None, 1]
    with pytest.raises(ValueError, match="'n': it is longer than another column, which has 1 rows"):
        ops.repeat(Stream(["a"]), Stream([1], [2]))


@pytest.mark.parametrize("name", ["whole", "whole_together"])
def test_an_error_names_the_first_row_or_gives_a_null(ops, name):
    whole = getattr(ops, name)
    texts = [None if i % 7 == 0 else "x" if i > 150_000 and i % 3 == 0 else str(i) for i in range(200_000)]
    column = pa.chunked_array([texts[:1000], texts[1000:]])
    with pytest.raises(ops.runtime.GoError, match='^at row 150006: strconv.Atoi: parsing "x"'):
        whole(column)
    assert ops.runtime.errors_to_null(whole)(column).to_pylist() == [
        None if text in (None, "x") else int(text) for text in texts
    ]


def test_errors_to_null(ops):
    errors_to_null = ops.runtime.errors_to_null
    whole = errors_to_null(ops.whole)
    assert (whole("1"), whole("x"), whole(s=np.array(["x", "2"])).tolist()) == (1, None, [None, 2])
    assert cells(errors_to_null(ops.root)(np.array([4.0, -1]))) == [2, None]
    assert cells(errors_to_null(ops.parse_link)(pa.array([":", "//a"])).field("host")) == [None, "a"]
    assert cells(errors_to_null(ops.day)(pa.array(["9999-12-31"]))) == [None]
    assert cells(errors_to_null(lambda s: ops.prefix(s, 1))(pa.array(["é", "ab"]))) == [None, "a"]
    with pytest.raises(ops.runtime.GoPanic, match="at row 1: .*out of range"):
        errors_to_null(ops.prefix)(pa.array(["a", ""]), 1)
    with pytest.raises(ops.runtime.GoError, match="at row 0"):
        errors_to_null(ops.check)(pl.Series(["x"]))
    with pytest.raises(ops.runtime.GoError, match="at row 0"):
        ops.whole(pa.array(["x"]))


def test_a_stored_errors_to_null_opens(ops):
    stored = (Path(__file__).parent / "testdata/errors_to_null_v1.pickle").read_bytes()
    for pickled in stored, pickle.dumps(ops.runtime.errors_to_null(ops.whole)):
        assert pickle.loads(pickled)(pa.array(["1", "x"])).to_pylist() == [1, None]


@pytest.mark.parametrize(
    ("function", "args", "error", "message"),
    [
        ("repeat", (pa.array(["a"]), np.arange(2)), ValueError, "'s' has 1 rows, 'n' has 2 rows"),
        ("repeat", (pd.Series(["a"]), pd.Series([1], [5])), ValueError, "indexes of 's' and 'n' differ"),
        ("upper", (pd.Series([1]),), TypeError, r"want str, got Series of int64; pass s.astype\('str'\)"),
        ("upper", (pl.Series([1.0]),), TypeError, r"got Series of Float64; pass s.cast\(pl.String\)"),
        (
            "upper",
            (pa.chunked_array([], pa.int8()),),
            TypeError,
            r"ChunkedArray of int8; pass s.cast\('string'\)",
        ),
        ("upper", (pd.Series(["a", 1]),), TypeError, "'s': at row 1: want str, got int in Series of object"),
        ("upper", (pd.DataFrame({"a": ["b"]}),), TypeError, "want a str, got .*DataFrame"),
        (
            "prefix",
            ("a", pd.Series([1])),
            TypeError,
            r"want int32, got Series of int64; pass n.astype\('int32'\)",
        ),
        ("prefix", ("a", pd.Series([2**31], dtype=object)), OverflowError, "'n': at row 0: .* out of range"),
        ("prefix", (pa.array(["a", "é"]), 1), ValueError, "at row 1: the result .* is not UTF-8"),
        ("checksum", (pd.Series(["a"]),), TypeError, r"pass data.str.encode\('utf-8'\)"),
        ("checksum", (pl.Series([object()]),), TypeError, "want bytes, got object in Series of Object"),
        ("stamp", (pd.Series([dt.datetime(2020, 1, 1)], dtype=object),), ValueError, "naive"),
        (
            "twice",
            (pa.array([(1, 0, 0)], pa.month_day_nano_interval()),),
            ValueError,
            "1 months has no fixed",
        ),
        ("new_vocabulary", (pd.Series(["a"]),), TypeError, "no column can hold the function's results"),
        ("blank", (pa.array([b"a", b"b c"]),), ValueError, "'data': the function wrote to it"),
    ],
)
def test_wrong_columns(ops, function, args, error, message):
    with pytest.raises(error, match=message):
        getattr(ops, function)(*args)


def test_what_go_keeps_is_its_own(ops):
    words = [f"{i:0{i % 400}}" for i in range(2000)]
    for kind in pa.string(), pa.string_view():
        column = pa.array(words, kind)
        vocabulary = ops.new_vocabulary("")
        numbers = vocabulary.add(column)
        for buffer in column.buffers()[1:]:
            ctypes.memset(buffer.address, 0, buffer.size)
        assert vocabulary.word(numbers).to_pylist() == words


def test_a_result_is_taken_before_go_reuses_its_memory(ops):
    words = pa.array(["aa", None, "b", "cc"])
    assert ops.new_vocabulary("-").encode(words).to_pylist() == [b"-aa", None, b"-b", b"-cc"]


def test_a_refused_row_leaves_the_object_usable(ops):
    vocabulary = ops.new_vocabulary("")
    with pytest.raises(TypeError, match="at row 10000"):
        vocabulary.add(pd.Series(["a"] * 10_000 + [1]))
    assert vocabulary.word(1) == "a"


def test_nothing_outlives_a_call_or_its_result(ops):
    gc.collect()
    before = ops.runtime.stats()[:2], pa.total_allocated_bytes()
    column = pd.Series(["1", "x", None] * 1000, dtype=object)
    alive = weakref.ref(column)
    results = [ops.parse_link(make(column.tolist())) for make in LAYOUTS.values()]
    with pytest.raises(ops.runtime.GoError):
        ops.whole(column)
    assert ops.runtime.stats().live_exports > before[0][1]
    del column, results
    gc.collect()
    assert (alive(), ops.runtime.stats()[:2], pa.total_allocated_bytes()) == (None, *before)


@pytest.mark.parametrize("name", ["string view", "pandas", "pandas categorical", "Polars", "NumPy strings"])
def test_no_python_object_is_made_for_a_row(ops, name):
    column = LAYOUTS[name](["some words"] * 4000)
    ops.upper(column[:1])
    tracemalloc.start()
    try:
        ops.upper(column)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 4000 * (sys.getsizeof("SOME WORDS") + 8)  # NumPy's own buffers are traced too


def test_a_function_that_takes_columns_is_still_a_built_in_one(ops):
    assert str(inspect.signature(ops.repeat)) == "(s: str, n: int) -> str"
    assert str(inspect.signature(ops.new_vocabulary("").add)) == "(word: str) -> int"
    assert "Either gives the first" in pydoc.render_doc(ops.either)
    assert (inspect.isbuiltin(ops.repeat), ops.repeat.__name__) == (True, "repeat")
    assert pickle.loads(pickle.dumps(ops.repeat)) is weakref.ref(ops.repeat)() is ops.repeat


def test_parallel_uses_several_cores(site, ops, monkeypatch):
    words = ["a b", None, "", "c"] * 20_000
    assert ops.words_together(pa.array(words)).equals(ops.words(pa.array(words)))
    monkeypatch.setenv("GOMAXPROCS", "2")
    site.run_python("import operators, numpy; assert operators.meet_for(numpy.array(['20', '20'])).all()")


@pytest.mark.parametrize("name", ["nap_for", "nap_for_together", "nap_for_until_done"])
def test_ctrl_c_interrupts_a_call(check_ctrl_c, name):
    column = 'np.repeat(["0", "0.01"], [20_000, 100_000])'
    check_ctrl_c(f"operators.runtime.errors_to_null(operators.{name})({column})", after=20_010, before=21_000)


@pytest.mark.parametrize(
    ("library", "job"),
    [
        (
            "pandas",
            "operators.parse_link(library.Series(['//a', None]).astype('category'))['host'].tolist()[0]",
        ),
        ("polars", "operators.host(library.Series(['//a', None]))[0]"),
        ("numpy", "operators.host(library.array(['//a']))[0]"),
    ],
)
def test_no_other_library_is_needed(site, ops, library, job):
    absent = {"pyarrow", "polars", "pandas"} - {library} | ({"numpy"} if library == "polars" else set())
    site.run_python(f"""
        import sys

        class Absent:
            def find_spec(self, name, path, target=None):
                if name in {absent}:
                    raise ModuleNotFoundError(name, name=name)

        sys.meta_path.insert(0, Absent())
        import operators, {library} as library
        assert {job} == "a"
    """)
