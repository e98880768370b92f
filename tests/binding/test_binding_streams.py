"""Go's readers and writers are binary files."""

import gzip
import io
import shutil
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest

TEXT = b"a,b\n1,2\n3,4"


def test_reading(idioms):
    assert (
        idioms.trickle(TEXT).read()
        == idioms.trickle(TEXT).read(None)
        == idioms.trickle(TEXT).read(2**62)
        == TEXT
    )
    file = idioms.trickle(TEXT)
    assert [file.read(0), file.read(2), file.read1(5), file.readline(), file.readline(1)] == [
        b"",
        b"a,",
        b"b",
        b"\n",
        b"1",
    ]
    assert (list(file), file.read(), file.read1(), file.readline()) == ([b",2\n", b"3,4"], b"", b"", b"")
    assert idioms.trickle(TEXT).readlines(5) == io.BytesIO(TEXT).readlines(5)


def test_reading_into_any_buffer(idioms):
    file, numbers, rest = idioms.trickle(TEXT), np.zeros(2, "u2"), bytearray(20)
    assert (file.readinto(numbers), file.readinto1(rest), file.readinto(rest), file.readinto(rest)) == (
        4,
        1,
        6,
        0,
    )
    assert (numbers.tobytes(), rest[:6]) == (TEXT[:4], TEXT[5:])
    for unwritable in (bytes(2), np.zeros(4, "u2")[::2]):
        with pytest.raises(ValueError, match="read-only"):
            idioms.trickle(TEXT).readinto(unwritable)


def test_go_goes_on_where_python_stops(idioms):
    file = idioms.trickle(TEXT)
    assert (file.readline(), idioms.remainder(file)) == (TEXT[:4], TEXT[4:])


def test_a_failure_is_no_end(idioms):
    with pytest.raises(EOFError, match="unexpected EOF") as caught:
        idioms.cut_short(TEXT).read()
    assert caught.value.results == (TEXT,)
    with pytest.raises(idioms.runtime.GoError, match="no data or error"):
        idioms.Stuck().read()


def test_a_file_has_what_go_allows(idioms):
    reader, seeker, writer = idioms.trickle(TEXT), idioms.seekable(TEXT), idioms.compressor(io.BytesIO())
    abilities = [(file.readable(), file.writable(), file.seekable()) for file in (reader, seeker, writer)]
    assert abilities == [(True, False, False), (True, False, True), (False, True, False)]
    assert isinstance(reader, io.BufferedIOBase) and not hasattr(reader, "write")
    assert not isinstance(io.StringIO(), io.BufferedIOBase)
    assert (seeker.seek(-3, io.SEEK_END), seeker.read(1), seeker.tell(), seeker.seek(0)) == (8, b"3", 9, 0)


@pytest.mark.host_only
def test_pythons_libraries_take_them(idioms):
    assert pd.read_csv(idioms.trickle(TEXT)).to_dict("list") == {"a": [1, 3], "b": [2, 4]}
    assert io.TextIOWrapper(idioms.trickle("é\n".encode()), "utf-8").readlines() == ["é\n"]
    compressed = io.BytesIO()
    with idioms.compressor(compressed) as writer:
        shutil.copyfileobj(idioms.trickle(TEXT), writer)
    assert gzip.open(idioms.trickle(compressed.getvalue())).read() == TEXT

    buffer = idioms.new_buffer()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("name", TEXT)
    assert zipfile.ZipFile(idioms.seekable(buffer.read())).read("name") == TEXT
    with tarfile.open(fileobj=idioms.trickle(bytes(1024)), mode="r|") as archive:
        assert archive.getnames() == []


def test_writing_any_buffer(idioms):
    buffer, numbers = idioms.new_buffer(), np.arange(4, dtype="u2").reshape(2, 2)
    assert [buffer.write(x) for x in (b"a", numbers, numbers.T, numbers[:0])] == [1, 8, 8, 0]
    buffer.writelines([b"b", bytearray(b"c")])
    assert buffer.read() == b"a" + numbers.tobytes() + numbers.T.tobytes() + b"bc"
    with pytest.raises(TypeError, match="encode"):
        buffer.write("text")


def test_closing_twice_is_no_error(idioms):
    with idioms.Spool() as spool:
        assert not spool.closed
        spool.close()
    assert spool.closed
    with pytest.raises(idioms.runtime.GoError, match="already closed"):
        idioms.Spool(closes=1).close()


def test_go_follows_a_subclass_that_overrides_read(idioms):
    class Shouting(idioms.Spool):
        def read(self, size=-1):
            return super().read(size).upper()

    file = Shouting()
    file.write(b"ab")
    assert idioms.remainder(file) == b"AB"
