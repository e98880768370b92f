"""Arrow's data through a package that uses arrow-go: how long it lives, and that it comes back whole."""

import decimal
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

PACKAGE = "./tests/fixtures/testdata/columns"


@pytest.fixture
def columns(site):
    return site.load(PACKAGE)


@pytest.fixture
def script(site, columns):
    prelude = """
        import numpy as np, pandas as pd, pyarrow as pa, columns

        def reader(batches, **types):
            schema = pa.schema(types)
            return pa.RecordBatchReader.from_batches(schema, (pa.record_batch([x], schema) for x in batches))

        def overwrite_freed_memory():
            return [np.full(4_000_000, 7.0) for _ in range(4)]
    """
    return lambda code: site.run_python(prelude + code).stdout


def test_an_argument_lasts_as_long_as_go_may_use_it(script):
    shown = script("""
        import time

        junk, ones = [], lambda: pd.Series(np.ones(8_000_000)[::2], copy=False)
        print(columns.sum_later(ones(), lambda: junk.append(overwrite_freed_memory())))
        for argument in ones, lambda: columns.same(ones()):
            columns.keep(argument())
            columns.sum_later(pa.array([1.0]), lambda: junk.append(overwrite_freed_memory()))
            print(columns.sum_kept())

        words = lambda: reader((pa.array([f"word {i}"] * 20000) for i in range(50)), word=pa.string())
        for argument in words, lambda: columns.same_reader(words()):
            print(columns.count_words(argument()) == {f"word {i}": 20000 for i in range(50)})
    """)
    assert shown == "4000000.0\n" * 3 + "True\n" * 2


def test_input_is_released_while_work_goes_on(script):
    shown = script("""
        held = []

        def batches():
            for _ in range(100):
                held.append(pa.total_allocated_bytes())
                yield pa.repeat(1.0, 10**6)

        with columns.runtime.no_copies():
            print(columns.sum_batches(reader(batches(), x=pa.float64())))
            print(sum(columns.is_at(x, x.buffers()[1].address) for x in batches()))
        print(max(held) < 100e6)  # of 1.6 GB
    """)
    assert shown == "100000000.0\n100\nTrue\n"


def test_only_what_go_may_keep_is_copied(columns):
    x, before = pa.array([1.0, 2.0]), columns.runtime.stats().copies
    assert pa.array(columns.same(x)).buffers()[1].address == x.buffers()[1].address
    assert columns.runtime.stats().copies == before
    assert pa.array(columns.copied(x)).buffers()[1].address != x.buffers()[1].address
    with columns.runtime.no_copies(), pytest.raises(BufferError, match="may keep a part of it"):
        columns.keep(x)


class Unit(pa.ExtensionType):
    def __init__(self, storage, symbol):
        self.symbol = symbol
        super().__init__(storage, "example.unit")

    def __arrow_ext_serialize__(self):
        return self.symbol.encode()

    @classmethod
    def __arrow_ext_deserialize__(cls, storage, serialized):
        return cls(storage, serialized.decode())


@pytest.fixture(scope="module", autouse=True)
def unit():
    pa.register_extension_type(Unit(pa.int64(), ""))
    yield
    pa.unregister_extension_type("example.unit")


ROWS = 20
NULLS = pa.array([i % 3 == 1 for i in range(ROWS)])
NUMBERS = pa.array([None if i % 4 == 2 else i for i in range(ROWS)])
WORDS = pa.array([None if i % 5 == 3 else "é" * i for i in range(ROWS)])
ORDERED = WORDS.dictionary_encode().cast(pa.dictionary(pa.int32(), pa.string(), ordered=True))
ROW = pa.StructArray.from_arrays([NUMBERS, WORDS, ORDERED], ["n", "w", "o"], mask=NULLS)
OFFSETS = pa.array([min(i * i // 10, ROWS - 2) for i in range(ROWS + 1)], pa.int32())
KINDS = pa.array([i % 2 for i in range(ROWS)], pa.int8())


def in_units(storage):
    return pa.ExtensionArray.from_storage(Unit(storage.type, "m"), storage)


ARRAYS = {
    "numbers": NUMBERS,
    "bools": NULLS,
    "nulls": pa.nulls(ROWS),
    "decimals": pa.array(map(decimal.Decimal, range(ROWS))),
    "strings": WORDS,
    "string views": WORDS.cast(pa.string_view()),
    "ordered dictionary": ORDERED,
    "dictionary of structs": pa.DictionaryArray.from_arrays(KINDS, ROW[3:]),
    "dictionary of extensions": pa.DictionaryArray.from_arrays(KINDS, in_units(NUMBERS)),
    "struct": ROW,
    "struct of structs": pa.StructArray.from_arrays([ROW, in_units(NUMBERS)], ["row", "length"]),
    "list of structs": pa.ListArray.from_arrays(OFFSETS, ROW[2:], mask=NULLS),
    "large list": pa.LargeListArray.from_arrays(OFFSETS, ORDERED),
    "list view": pa.ListViewArray.from_arrays(OFFSETS[:-1], KINDS.cast(pa.int32()), ROW[1:]),
    "fixed list": pa.FixedSizeListArray.from_arrays(pa.concat_arrays([ROW] * 3)[ROWS:], 2),
    "map": pa.MapArray.from_arrays(OFFSETS, pa.array(range(ROWS)), in_units(NUMBERS)),
    "sparse union": pa.UnionArray.from_sparse(KINDS, [ROW, WORDS]),
    "dense union": pa.UnionArray.from_dense(KINDS, pa.array(range(ROWS), pa.int32()), [ROW, WORDS]),
    "runs": pa.RunEndEncodedArray.from_arrays([3, 4, ROWS], WORDS[2:5]),
    "uuids": pa.array([uuid.UUID(int=i).bytes for i in range(ROWS)], pa.uuid()),
    "tensors": pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(ROWS * 4).reshape(ROWS, 2, 2)),
    "extension of structs": in_units(ROW),
    "extension of a dictionary": in_units(ORDERED),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_an_array_comes_back_whole(columns, name):
    whole = ARRAYS[name]
    for start, end in (0, ROWS), (2, 6), (9, ROWS), (5, 5):
        part = whole[start:end]
        batch = pa.record_batch({"x": part}, metadata={"about": "all"})
        table = pa.Table.from_batches([batch])
        arrays = (
            columns.same(part),
            columns.slice(whole, start, end),
            columns.copied(part),
            columns.first(batch),
        )
        tables = columns.same_table(table), columns.copied_table(table), columns.same_reader(table)
        tables += columns.same_batch(batch), columns.copied_table(columns.same_table(table))
        results = [*map(pa.array, arrays), *(pa.table(t)["x"] for t in tables)]
        for result in results:
            result.validate(full=True)
            assert (result.type, result.to_pylist()) == (part.type, part.to_pylist())
        assert pa.schema(columns.same_schema(batch.schema)) == batch.schema
        assert {pa.table(t).schema.metadata[b"about"] for t in tables} == {b"all"}


# arrow-go cannot join unions, and says so.
@pytest.mark.parametrize("name", [name for name in ARRAYS if "union" not in name])
def test_several_chunks_or_none_are_one_array(columns, name):
    whole = ARRAYS[name]
    for chunks in [whole[:3], whole[9:]], []:
        chunked = pa.chunked_array(chunks, whole.type)
        results = (
            pa.array(columns.same(chunked)),
            pa.record_batch(columns.same_batch(pa.table({"x": chunked})))["x"],
        )
        for result in results:
            result.validate(full=True)
            assert (result.type, result.to_pylist()) == (whole.type, chunked.to_pylist())


def test_an_array_of_strings_takes_each_layout(columns):
    words = pd.Series(["é", None, "", "longer than a view"])
    chunks = pa.chunked_array([words[:1], words[1:]], pa.string())
    for column in words, words.astype(object), words.astype("category"), pl.Series(words), chunks:
        assert list(columns.lengths(column)) == [2, None, 0, 18]
    assert list(columns.lengths(words[:0])) == list(columns.lengths(pd.Series([], dtype=object))) == []
    assert list(columns.same_views(pa.array([b"\xff", None]))) == [b"\xff", None]
    assert pa.record_batch(columns.same_batch(words.to_frame("w")[:0])).shape == (0, 1)
    for column, why in (words, "another of Arrow's layouts"), (chunks, "several chunks"):
        with columns.runtime.no_copies(), pytest.raises(BufferError, match=why):
            columns.lengths(column)
    with pytest.raises(TypeError, match="want .array.String, .* cast it first"):
        columns.lengths(pa.array([b"a"]))


def test_pandas_takes_an_array_as_a_column(columns):
    frame = pd.DataFrame(index=[5, 4])
    times = pa.array([1, 2], pa.timestamp("ns", "Asia/Tokyo"))
    for array in (
        pa.array([1.5, 2]),
        pa.array([2**53 + 1, None]),
        pa.array(["a", "b"]),
        pa.array([[1], [2]]),
        times,
    ):
        assert frame.assign(u=columns.same(array))["u"].tolist() == array.to_pylist()


def test_an_ordered_categorical_stays_so(columns):
    frame = pd.DataFrame({"size": pd.Categorical(["S", "L"], ["S", "L"], ordered=True)})
    assert pa.table(columns.same_table(frame)).to_pandas()["size"].max() == "L"


def test_a_concrete_array_takes_an_extensions_storage(columns):
    assert columns.sum_later(in_units(pa.array([1.0, 2.0])), int) == 3


def test_a_batch_cannot_have_null_rows(columns):
    rows = pa.StructArray.from_arrays([pa.array([1.0] * ROWS)], ["x"], mask=NULLS)
    for call in (
        lambda: columns.same_batch(rows),
        lambda: columns.same_table(pa.chunked_array([rows])),
        lambda: columns.sum_batches(pa.chunked_array([rows[2:4], rows])),
    ):
        with pytest.raises(RuntimeError, match="has null rows"):
            call()
    assert columns.sum_batches(rows[2:4]) == 2


def test_a_stream_that_fails_is_not_taken_to_have_ended(columns):
    batch = pa.record_batch({"x": [1.0]})

    def batches():
        yield batch
        raise KeyError("lost shard")

    with pytest.raises(RuntimeError, match="lost shard"):
        columns.sum_batches(pa.RecordBatchReader.from_batches(batch.schema, batches()))


def test_a_panic_in_a_returned_reader_is_its_consumers_error(script):
    shown = script("""
        batches = pa.RecordBatchReader.from_stream(columns.panic_after(reader([[1], [2]], x=pa.int8()), 1))
        print(next(batches).to_pydict())
        try:
            next(batches)
        except OSError as error:
            print(str(error).splitlines()[0])
    """)
    assert shown == "{'x': [1]}\npanic: out of batches\n"


def test_the_collector_releases_nothing_during_the_exit(script):
    """Arrow's own release aborts only sometimes once its memory pool has gone, so this one always does."""
    shown = script("""
        import ctypes, datetime

        libc = ctypes.CDLL(None)
        address_in = ctypes.pythonapi.PyCapsule_GetPointer
        address_in.argtypes = ctypes.py_object, ctypes.c_char_p
        address_in.restype = ctypes.POINTER(ctypes.c_void_p)
        RELEASE = 8  # which word of an ArrowArray that is

        class AbortsWhenReleased:
            def __arrow_c_array__(self, requested_schema=None):
                schema, array = pa.repeat(1.0, 1000).__arrow_c_array__()
                address_in(array, b"arrow_array")[RELEASE] = ctypes.cast(libc.abort, ctypes.c_void_p)
                return schema, array

        garbage_after_exit = columns.same(AbortsWhenReleased())
        libc.__cxa_atexit(libc.sleep, ctypes.c_void_p(2), None)
        columns.collect_after(datetime.timedelta(seconds=1))
        print(columns.runtime.stats().copies)
    """)
    assert shown == "0\n"
