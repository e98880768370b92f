"""Files that fail, that others look at meanwhile, and that are pipes or sockets."""

import gzip
import io
import os
import socket
import sys
import threading

import pytest
from process_tools import raised

LINES = b"".join(b"line %d %s\n" % (i, bytes([97 + i * i % 26]) * (i % 31)) for i in range(5000))


def truncated():
    return gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(LINES)[:-200]))


class Full:
    error = OSError(28, "No space left on device")

    def write(self, data):
        raise self.error

    def number(self):
        return 1


def test_a_write_that_go_takes_no_notice_of_raises(pipeline, tmp_path):
    (tmp_path / "a").touch()
    with open(tmp_path / "a", "rb") as read_only:
        assert type(raised(pipeline.greet, read_only)) is io.UnsupportedOperation
    log = pipeline.new_log(Full())
    for call in (lambda: pipeline.greet(Full()), lambda: pipeline.greet_port(Full()), log.greet, log.greet):
        assert raised(call) is Full.error


def test_one_that_no_call_can_raise_is_reported_once(pipeline, monkeypatch):
    reports, returned, done = [], threading.Event(), threading.Event()
    monkeypatch.setattr(sys, "unraisablehook", lambda report: reports.append(report.exc_value))
    pipeline.new_log(Full()).greet_later(returned.wait, done.set)
    returned.set()
    assert (done.wait(60), reports) == (True, [Full.error])


def test_a_close_that_fails_raises(pipeline):
    class Remote(list):
        write = list.append

        def close(self):
            raise ConnectionError("not uploaded")

    assert raised(pipeline.greet_and_close, Remote()).args == ("not uploaded",)


def test_a_read_that_fails_raises(pipeline):
    assert pipeline.count_lines(gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(LINES)))) == 5000
    assert type(raised(pipeline.count_lines, truncated())) is EOFError
    assert type(raised(list, pipeline.send_lengths(truncated()))) is EOFError
    assert type(raised(pipeline.total, pipeline.square(pipeline.send_lengths(truncated())))) is EOFError


def test_a_sequence_gives_the_lines_that_python_would_before_it_raises(pipeline):
    ours, pythons = [], []
    assert type(raised(ours.extend, pipeline.lines(truncated()))) is EOFError
    assert type(raised(pythons.extend, truncated())) is EOFError
    assert [line.encode() + b"\n" for line in ours] == pythons


@pytest.fixture(params=["memory", "buffered", "raw"])
def file(request, tmp_path):
    (tmp_path / "a").write_bytes(b"HEADBODYRESTTAIL")
    if request.param == "memory":
        yield io.BytesIO(b"HEADBODYRESTTAIL")
        return
    with open(tmp_path / "a", "r+b", buffering=-1 if request.param == "buffered" else 0) as opened:
        yield opened


def test_one_file_as_two_readers(pipeline, file):
    assert (pipeline.read_each(file, file), file.read()) == (("HEAD", "BODY"), b"RESTTAIL")
    data = b"HEADBODY"
    assert pipeline.read_each(data, data) == ("HEAD", "HEAD")


def test_one_file_inside_another(pipeline, file):
    class Lower:
        def read(self, size):
            return file.read(size).lower()

    assert (pipeline.read_each(file, Lower()), file.read()) == (("HEAD", "body"), b"RESTTAIL")


def test_one_file_as_reader_and_writer(pipeline, file):
    assert (pipeline.exchange(file, file, "mind"), file.tell()) == ("HEAD", 8)
    file.seek(0)
    assert file.read() == b"HEADmindRESTTAIL"


def test_a_callable_finds_the_file_where_go_has_got_to(pipeline, file):
    seen = []
    assert pipeline.read_around(file, lambda: seen.append(file.read(4))) == ("HEAD", "REST")
    assert (seen, file.read()) == ([b"BODY"], b"TAIL")


@pytest.mark.system
def test_a_pipe_is_never_read_ahead(pipeline):
    reading, writing = os.pipe()
    with open(reading, "rb", buffering=0) as pipe:
        with open(writing, "wb") as other:
            other.write(b"HEADBODY")
        assert (pipeline.can_seek(pipe), pipeline.can_seek(io.BytesIO())) == (False, True)
        assert (pipeline.read_word(pipe), pipe.read()) == ("HEAD", b"BODY")


def test_a_socket_both_ways(pipeline):
    ours, theirs = socket.socketpair()
    with ours, theirs, ours.makefile("rwb") as file:
        ours.settimeout(20)
        theirs.settimeout(20)
        theirs.sendall(b"first\n")
        assert next(pipeline.lines(file)) == "first"
        pipeline.greet(file)
        assert theirs.recv(100) == b"hello 1\n"


@pytest.mark.parametrize("mode", ["rb", "rwb"])
def test_having_no_data_yet_is_not_the_end(pipeline, mode):
    ours, theirs = socket.socketpair()
    ours.setblocking(False)
    with ours, theirs, ours.makefile(mode) as file:
        assert type(raised(pipeline.count_lines, file)) is BlockingIOError
        theirs.sendall(b"a\nb\n")
        theirs.close()
        assert pipeline.count_lines(file) == 2


@pytest.mark.system
def test_a_file_that_appends_refuses_a_write_elsewhere(pipeline, tmp_path):
    path = tmp_path / "a"
    path.write_bytes(b"HEAD")
    with open(path, "ab") as file:
        for error in (raised(pipeline.patch, file, 0, "x"), raised(pipeline.seek_and_write, file, 0, 0, "x")):
            assert (type(error), "only appends" in str(error)) == (io.UnsupportedOperation, True)
        pipeline.seek_and_write(file, 0, os.SEEK_END, "TAIL")
    with open(path, "r+b") as file:
        pipeline.patch(file, 0, "R")
    assert path.read_bytes() == b"READTAIL"


def test_a_long_write_is_offered_little_more_than_once(pipeline):
    class Narrow(io.BytesIO):
        offered = 0

        def write(self, data):
            self.offered += len(data)
            return super().write(data[:1000])

    file = Narrow()
    assert (pipeline.write_all(file, LINES), file.getvalue()) == (len(LINES), LINES)
    assert file.offered <= 3 * len(LINES)
