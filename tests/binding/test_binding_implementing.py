"""Python objects and files as Go's interfaces, and Go's methods as Python's protocols."""

import gzip
import io
import os
import time
import weakref

import numpy as np
import pytest
from binding_layouts import copies
from numpy.testing import assert_array_equal


class Disc:
    def area(self):
        return 3

    def full_name(self):
        return "disc"


def test_any_object_with_the_methods(idioms):
    class Derived(idioms.Shape):
        area, full_name = Disc.area, Disc.full_name

    assert idioms.describe(Disc()) == idioms.describe(Derived()) == ("disc", 3)
    assert idioms.total_area([Disc(), idioms.Square(2), Derived()]) == 10
    assert len({Derived(), Derived()}) == 2


def test_a_subclasss_overrides_are_honoured(idioms):
    class Doubled(idioms.Square):
        def area(self):
            return 2 * super().area()

    assert idioms.describe(Doubled(3)) == ("square", 18)


def test_isinstance_follows_go(idioms):
    class Partial(idioms.Shape):
        area = Disc.area

    assert [isinstance(x, idioms.Shape) for x in (Disc(), idioms.Square(), idioms.Idle(), 1)] == [1, 1, 0, 0]
    assert [issubclass(cls, idioms.Shape) for cls in (Disc, idioms.Square, idioms.Idle, int)] == [1, 1, 0, 0]
    with pytest.raises(TypeError, match=r"'s': want Shape, got .*Partial, which has no method full_name\(\)"):
        idioms.describe(Partial())
    with pytest.raises(TypeError, match="only Go can implement its method sealed"):
        idioms.unseal(Disc())


def test_exceptions_and_wrong_results(idioms):
    class Broken(Disc):
        def area(self):
            raise KeyError("area")

    class Nameless(Disc):
        def full_name(self):
            return None

    for call in (idioms.describe, lambda shape: idioms.total_area([shape] * 3)):
        with pytest.raises(KeyError, match="area"):
            call(Broken())
    with pytest.raises(TypeError, match=r"Shape.full_name\(\).*want a str, got None"):
        idioms.describe(Nameless())


def test_it_is_released_with_the_call(idioms):
    disc, file = Disc(), io.BytesIO(b"a")
    alive = [weakref.ref(disc), weakref.ref(file)]
    idioms.describe(disc)
    idioms.last(file)
    del disc, file
    assert [ref() for ref in alive] == [None, None]


def test_it_comes_back_as_itself_and_is_released(idioms):
    class Line:
        def length(self):
            return 4

    line, shelf = Line(), idioms.Shelf()
    shelf.put(line)
    assert (idioms.same(line) is line, shelf.holds(line), shelf.holds(Line())) == (True, True, False)
    alive = weakref.ref(line)
    del line
    assert shelf.length() == 4
    del shelf
    deadline = time.monotonic() + 30
    while alive() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert alive() is None


@pytest.mark.parametrize("step", [1, 2])
def test_a_methods_writes_reach_the_caller(idioms, step):
    class Ones:
        def fill(self, dst):
            dst[:] = 1

    x = np.zeros(4, np.float32)
    idioms.draw(Ones(), x[::step])
    assert x.sum() == 4 / step
    with pytest.raises(ValueError, match="'dst'.*read-only"):
        idioms.draw(Ones(), np.frombuffer(bytes(8), np.float32))


def test_gos_own_implementations_need_no_copy(site, idioms):
    site.run_python("""
        import idioms, numpy as np

        with idioms.runtime.no_copies():
            idioms.draw(idioms.Idle(), np.frombuffer(bytes(8), np.float32))
    """)


def test_a_method_may_keep_a_go_object(idioms):
    class Keeper:
        def handle(self, request):
            self.request = request

    keeper, body = Keeper(), np.ones(3, np.float32)
    idioms.serve(keeper, body)
    body[:] = 0
    assert_array_equal(keeper.request.body, [1, 1, 1])
    del keeper.request


def test_a_list_with_methods(idioms):
    class Words(list):
        def len(self):
            return len(self)

        def less(self, i, j):
            return self[i] < self[j]

        def swap(self, i, j):
            self[i], self[j] = self[j], self[i]

    words = Words("cab")
    idioms.sort(words)
    assert words == ["a", "b", "c"]


DATA = np.random.default_rng(0).bytes(100_000)


def test_files(idioms, tmp_path):
    with open(tmp_path / "a", "wb") as buffered:
        assert idioms.copy(buffered, DATA) == len(DATA)
        assert (tmp_path / "a").read_bytes() == DATA
    with open(tmp_path / "a", "rb", buffering=0) as raw, gzip.open(tmp_path / "b", "wb") as packed:
        idioms.copy(packed, raw)
    with gzip.open(tmp_path / "b") as packed, io.BytesIO() as out:
        idioms.copy(out, packed)
        assert out.getvalue() == DATA


@pytest.mark.parametrize(
    "make", [bytes, bytearray, memoryview, io.BytesIO, lambda x: np.frombuffer(x, np.uint8)]
)
def test_what_can_be_read_anywhere(idioms, make):
    source = make(DATA)
    assert bytes(idioms.piece(source, 99_990, 50)) == DATA[99_990:]
    assert not hasattr(source, "tell") or source.tell() == 0
    assert bytes(idioms.last(source)) == DATA[-1:]


def test_a_file_is_left_where_go_stopped(idioms, tmp_path):
    (tmp_path / "a").write_bytes(b"\x81\x01\x05rest")
    with open(tmp_path / "a", "rb") as file:
        assert (idioms.varint(file), idioms.varint(file), file.read(), idioms.varint(b"\7")) == (
            129,
            5,
            b"rest",
            7,
        )


def test_a_pipe_gives_what_has_arrived(idioms):
    reading, writing = os.pipe()
    with open(reading, "rb") as pipe, open(writing, "wb", buffering=0) as other:
        other.write(b"first\nsec")
        assert (idioms.first_line(pipe), pipe.closed) == ("first\n", True)


def test_short_writes_are_completed(idioms):
    class Slow(list):
        def write(self, data):
            self.append(data[:1000])
            return len(self[-1])

    parts = Slow()
    idioms.copy(parts, DATA)
    assert b"".join(parts) == DATA


def test_wrong_files(idioms):
    closed = io.BytesIO()
    closed.close()
    for source, error, message in [
        (io.StringIO("a"), TypeError, "'from_': want a binary file"),
        ("name.txt", TypeError, "'from_': want Reader, got str"),
        (closed, ValueError, "closed file"),
    ]:
        with pytest.raises(error, match=message):
            idioms.copy(io.BytesIO(), source)
    with pytest.raises(TypeError, match="'to': want Writer, got bytes"):
        idioms.copy(b"", b"")


def test_len_iter_and_with(idioms):
    with copies(idioms, 0), idioms.Queue() as queue:
        assert (len(queue), bool(queue), queue.closed) == (0, False, False)
        queue.add("a")
        assert (len(queue), list(queue)) == (1, ["a"])
    assert queue.closed
