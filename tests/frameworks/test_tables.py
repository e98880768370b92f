"""Slices that take whole columns and tables, and slices of structs that are given as tables."""

import datetime as dt
import pickle

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from column_layouts import LAYOUTS, cells

NOON = dt.datetime(2020, 1, 1, 12, tzinfo=dt.UTC)
VISITS = [
    {"user_name": "é", "at": NOON, "score": 0.5, "age": 2**53 + 1},
    {"user_name": "", "at": NOON + dt.timedelta(days=1), "score": 2.0, "age": None},
]


def in_pandas(table):
    return table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_slice_of_pointers_takes_nulls(ops, name):
    assert ops.show_words(LAYOUTS[name](["a", None, "é", None])) == "a nil é nil"
    assert ops.show_words(LAYOUTS[name]([])) == ""


NUMBERS_WITH_NULLS = [
    pa.array([1.5, None]),
    pa.chunked_array([[1.5], [None]], pa.float64()),
    pl.Series([1.5, None]),
    pd.Series([1.5, None], dtype="Float64"),
    pd.Series([1.5, None], dtype="float64[pyarrow]"),
    pd.Series([1.5, None], dtype="category"),
]


def test_a_null_never_becomes_nan(ops):
    tables = pa.table({"x": [1.5, None]}), pl.DataFrame({"x": [1.5, None]}), NUMBERS_WITH_NULLS[3].to_frame()
    for column in NUMBERS_WITH_NULLS:
        assert ops.show_numbers(column) == "1.5 nil"
    for column in *NUMBERS_WITH_NULLS, *tables:
        with pytest.raises((TypeError, BufferError), match="nulls"):
            ops.show_floats(column)
    assert ops.show_floats(pa.chunked_array([[1.5], [np.nan]])) == "[1.5 NaN]"
    numpys = pd.Series([1.5, np.nan])
    assert (ops.show_floats(numpys), ops.show_numbers(numpys)) == ("[1.5 NaN]", "1.5 nil")


@pytest.mark.parametrize("make", [np.asarray, pd.Series, pd.Index, pa.array, pl.Series])
def test_a_slice_of_durations(ops, make):
    assert ops.show_durations(make(np.array([1500, -2], "timedelta64[ms]"))) == "[1.5s -2ms]"
    with pytest.raises(TypeError, match="'spans': at row 1: want timedelta, got a null"):
        ops.show_durations(make(np.array([1, "NaT"], "timedelta64[ms]")))
    with pytest.raises(TypeError, match="want timedelta, got .* of [iI]nt64"):
        ops.show_durations(make(np.array([1])))


@pytest.mark.parametrize(
    "make",
    [
        lambda table: table,
        lambda table: pa.concat_tables([table[:1], table[1:]]),
        lambda table: pa.concat_tables([table, table]).combine_chunks().to_struct_array()[len(table) :],
        lambda table: table.to_reader(),
        lambda table: table.rename_columns(["UserName", "At", "Score", "Age"]).select([3, 2, 1, 0]),
        lambda table: table.append_column("other", pa.nulls(len(table), pa.decimal128(5))),
        in_pandas,
        lambda table: in_pandas(table).astype(object).assign(other=object()),
        lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
        pl.from_arrow,
        lambda table: pl.from_arrow(table).to_struct(),
        lambda table: duckdb.connect().from_arrow(table),
    ],
)
def test_a_slice_of_structs_takes_any_table(ops, make):
    for n in 2, 0:
        assert pa.table(ops.same_visits(make(pa.Table.from_pylist(VISITS)[:n]))).to_pylist() == VISITS[:n]


def test_a_structured_array_with_strings_is_a_table(ops):
    dtype = [("user_name", "U3"), ("at", "M8[h]"), ("score", "f8"), ("age", "i8")]
    (visit,) = pa.table(
        ops.same_visits(np.array([("é", "2020-01-01T12", 0.5, 2**53 + 1)], dtype))
    ).to_pylist()
    assert visit == VISITS[0]


def test_a_frame_is_a_table_to_every_library(ops):
    frame = ops.same_visits([ops.Visit(**visit) for visit in VISITS])
    assert (type(frame), list(frame)) == (ops.runtime.Frame, list(VISITS[0]))
    assert pa.table(frame).to_pylist() == pl.DataFrame(frame).to_dicts() == VISITS
    assert pa.RecordBatchReader.from_stream(frame).read_all().to_pylist() == VISITS
    for table in pd.DataFrame(frame), frame.to_pandas():
        assert {name: cells(column) for name, column in table.items()} == pa.table(frame).to_pydict()
    assert list(map(str, frame.to_pandas().dtypes)) == ["str", "datetime64[ns, UTC]", "float64", "Int64"]
    assert pa.table(ops.same_visits(frame)).to_pylist() == VISITS
    assert ops.show_floats(frame["score"]) == "[0.5 2]"

    empty = ops.same_visits([])
    assert pd.DataFrame(empty).shape == pl.DataFrame(empty).shape == pa.table(empty).shape == (0, 4)
    with pytest.raises(TypeError, match="cannot pickle a Column or a Frame"):
        pickle.dumps(frame)
    frame["age"] = empty["age"]
    with pytest.raises(ValueError, match="different lengths"):
        ops.same_visits(frame)


def test_nested_structs_and_lists_go_there_and_back(ops):
    links = ["https://a.org:81/x/y", "http://b.org"]
    in_arrow, flat = ops.parse_link(pa.array(links)), ops.parse_link(pd.Series(links))
    with_dicts_and_ndarrays = pa.Table.from_struct_array(in_arrow).to_pandas().astype({"port": "UInt16"})
    for table in in_arrow, flat, with_dicts_and_ndarrays, pl.from_arrow(in_arrow):
        assert pa.table(ops.same_links(table)).to_pylist() == in_arrow.to_pylist()
    assert ops.show_sizes(
        pa.concat_arrays([in_arrow.field("size"), pa.nulls(1, in_arrow.type["size"].type)])
    ) == ("{20 0.5} {12 0.5} nil")
    assert cells(ops.same_links([None]).to_pandas()["is_safe"]) == [None]


def test_wrong_tables(ops):
    table = pa.Table.from_pylist(VISITS)
    frame = in_pandas(table)
    for wrong, message in [
        (table.drop_columns("score"), "it has no field 'score'"),
        (frame.drop(columns="score"), "it has no field 'score'"),
        (frame.rename(columns={"at": "AT"}).assign(At=1), "its fields 'AT' and 'At' could both be 'at'"),
        (frame.assign(score=1), r"field 'score': want float64, got Series of int64; .*astype\('float64'\)"),
        (pl.from_arrow(table).with_columns(score=1), "field 'score': want float64, got int32; cast it"),
        (frame.assign(user_name=["a", None]), "field 'user_name': at row 1: want str, got a null"),
        (pa.Table.from_pylist([VISITS[0], {}]), "at row 1: in its field 'user_name': want str, got a null"),
        (pa.array([1]), "want struct, got Int64Array of int64"),
    ]:
        with pytest.raises(TypeError, match=f"'visits': .*{message}"):
            ops.same_visits(wrong)


def test_a_write_to_a_column_or_a_table_raises(ops):
    ops.sort_words(pd.Series(["a", "b"]))
    ops.birthday(pa.Table.from_pylist(VISITS)[1:])
    for write in (
        lambda: ops.sort_words(pd.Series(["b", "a"])),
        lambda: ops.birthday(pa.Table.from_pylist(VISITS)),
    ):
        with pytest.raises(ValueError, match="the function wrote to it"):
            write()
