"""zstd, imaging, arrow-go and parquet-go, against pyarrow, Pillow and pandas."""

import gc
import io
import time

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

TEXT = b" ".join(b"%d" % n for n in np.random.default_rng(0).zipf(1.5, 300_000))


def test_zstd_streams_through_files(library, tmp_path):
    zstd, sizes = library("zstd"), []
    for level in (zstd.SpeedFastest, zstd.SpeedBestCompression):
        with (
            open(tmp_path / "a", "wb") as file,
            zstd.new_writer(file, zstd.with_encoder_level(level)) as writer,
        ):
            writer.write(TEXT[:10])
            writer.read_from(io.BytesIO(TEXT[10:]))
        assert pa.input_stream(tmp_path / "a", "zstd").read() == TEXT
        sizes.append((tmp_path / "a").stat().st_size)
    assert sizes[1] < sizes[0]

    with pa.output_stream(tmp_path / "b", "zstd") as theirs:
        theirs.write(TEXT)
    with open(tmp_path / "b", "rb") as file, zstd.new_reader(file) as reader, io.BytesIO() as out:
        assert (reader.write_to(out), out.getvalue()) == (len(TEXT), TEXT)


def test_zstd_raises_what_the_file_does(library):
    class Full:
        def write(self, data):
            raise OSError("no space")

    with pytest.raises(OSError, match="no space"), library("zstd").new_writer(Full()) as writer:
        writer.write(TEXT)


def test_imaging_opens_and_saves(library, tmp_path):
    imaging, pixels = library("imaging"), np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "in.png")
    opened = imaging.open(tmp_path / "in.png", imaging.auto_orientation(True))
    imaging.save(imaging.rotate90(opened), tmp_path / "out.png")
    assert_array_equal(Image.open(tmp_path / "out.png").convert("RGB"), np.rot90(pixels))

    files = [io.BytesIO(), io.BytesIO()]
    for file, quality in zip(files, (10, 95), strict=True):
        imaging.encode(file, Image.fromarray(pixels), imaging.JPEG, imaging.jpeg_quality(quality))
    assert files[0].tell() < files[1].tell() and Image.open(files[0]).size == (30, 20)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "YCbCr"])
def test_imaging_takes_a_pil_image_by_its_colours(library, mode):
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (5, 7, 3), np.uint8)).convert(mode)
    assert_array_equal(library("imaging").clone(image), image.convert("RGBA"))


def batch_of(n):
    return pa.record_batch(
        {
            "n": pa.array([None if i % 3 == 0 else i for i in range(n)], pa.int64()),
            "word": [None if i % 4 == 0 else "é" * i for i in range(n)],
            "kind": pa.array(["a", "b"] * (n // 2)).dictionary_encode(),
            "parts": [[i, None] for i in range(n)],
        }
    )


def addresses(batch):
    return [[buffer and buffer.address for buffer in column.buffers()] for column in batch.columns]


def test_arrow_goes_through_go_at_the_same_addresses(library):
    arrow, batch = library("arrow"), batch_of(10)
    reader = arrow.array.new_record_reader(batch.schema, [batch, batch.slice(3, 4)])
    whole, part = pa.RecordBatchReader.from_stream(reader)
    assert (whole.equals(batch), part.equals(batch.slice(3, 4)), addresses(whole)) == (
        True,
        True,
        addresses(batch),
    )

    rebuilt = arrow.array.new_record_batch(batch.schema, batch.columns, 10)
    assert (rebuilt.column(1).value(2), rebuilt.column(0).null_n(), len(rebuilt.column(0))) == ("éé", 4, 10)
    assert addresses(pa.record_batch(rebuilt)) == addresses(batch)
    assert pa.array(arrow.array.new_slice(batch["word"], 1, 3)).to_pylist() == ["é", "éé"]


def test_arrow_takes_streams(library):
    array, table = library("arrow").array, pa.Table.from_batches([batch_of(4), batch_of(6)])
    assert pa.table(array.new_table_reader(table, 100)).equals(table)
    assert array.equal(pd.Series([1, 2]), pa.array([1, 2]))
    assert array.record_equal(table, table.combine_chunks().to_batches()[0])


def test_arrow_memory_lives_as_long_as_its_last_user(library):
    array, before = library("arrow").array, pa.total_allocated_bytes()
    values = array.new_slice(pa.array(range(100_000)), 0, 100_000).int64_values()
    time.sleep(2.5)  # Go's collector drops the array meanwhile
    assert (not values.flags.writeable, pa.total_allocated_bytes() - before > 700_000, values[-1]) == (
        True,
        True,
        99_999,
    )
    del values
    deadline = time.monotonic() + 30
    while pa.total_allocated_bytes() > before and time.monotonic() < deadline:
        gc.collect()
        time.sleep(0.1)
    assert pa.total_allocated_bytes() <= before


def test_parquet_reads_what_pandas_wrote(library, tmp_path):
    parquet, path = library("parquet"), tmp_path / "frame.parquet"
    frame = pd.DataFrame({"n": [1, 2, 3], "x": [0.5, None, 2.5], "word": ["é", "", "go"]})
    frame.to_parquet(path)
    want = [
        {"n": 1, "x": 0.5, "word": "é"},
        {"n": 2, "x": None, "word": ""},
        {"n": 3, "x": 2.5, "word": "go"},
    ]
    assert parquet.read_file[object](path) == want
    with open(path, "rb") as file:
        opened = parquet.open_file(file, path.stat().st_size)
        assert (opened.num_rows(), [field.name() for field in opened.schema().fields()]) == (3, list(frame))
        rows = [parquet.Row() for _ in range(2)]
        with parquet.new_reader(opened) as reader:
            assert reader.read_rows(rows) == 2
        assert [row[0].int64() for row in rows] == [1, 2]
