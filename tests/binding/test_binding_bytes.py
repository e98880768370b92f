"""A []byte is bytes."""

import copy
import hashlib
import io
import pickle

import numpy as np
import pytest


def test_results_are_plain_bytes(idioms):
    results = idioms.same_bytes(b"a"), idioms.same_bytes(None), idioms.digest(b"a"), *idioms.words(b"ab cd")
    assert results == (b"a", b"", hashlib.md5(b"a").digest(), b"ab", b"cd")
    assert {type(result) for result in results} == {bytes}
    assert type(idioms.same_bytes(np.ones(1, "u1"))) is bytes
    assert type(idioms.same_pixels(b"a")) is np.ndarray
    assert idioms.keyed(1, 2) == {b"\1\2": 1} and idioms.count_keys(idioms.keyed(1, 2)) == 1


@pytest.mark.parametrize("size", [1, 5000, 2**20 - 1, 2**20, 2**22])
def test_they_are_a_copy_that_no_copies_allows(idioms, size):
    given = bytearray(b"x" * size)
    with idioms.runtime.no_copies():
        result = idioms.same_bytes(given)
    given[-1] = 0
    assert result == b"x" * size


def test_a_reused_buffer_leaves_earlier_values_alone(idioms):
    lines = [b"line %d" % n for n in range(2000)]
    scanner, scanned, visited = idioms.new_scanner(b"\n".join(lines)), [], []
    while scanner.scan():
        scanned.append(scanner.bytes())
    idioms.each_word("one two six", visited.append)
    assert scanned == lines == list(idioms.lines(b"\n".join(lines)))
    assert visited == [b"one", b"two", b"six"]


def test_fields(idioms):
    packet = idioms.Packet(b"body", b"ok", idioms.ID(b"1234"))
    assert (packet.body, packet.sum, packet.from_) == (b"body", b"ok", b"1234")
    assert (type(packet.body), type(packet.sum), type(packet.from_)) == (bytes, bytes, idioms.ID)


def test_named_bytes_have_gos_methods_too(idioms):
    (same,) = idioms.same_ids([b"abcd"])
    assert isinstance(same, bytes) and {b"abcd": 1}[same] == 1
    assert (str(same), same.hex(), same.hex_(), same.decode()) == (
        "61626364",
        "61626364",
        "0x61626364",
        "abcd",
    )
    assert (idioms.Blob(b"a").twice(), idioms.ID(), idioms.Blob()) == (b"aa", bytes(4), b"")
    twin = pickle.loads(pickle.dumps(same))
    assert (type(twin), twin) == (idioms.ID, same)
    with pytest.raises(ValueError, match="want 4 elements"):
        idioms.ID(b"abc")


def test_a_write_to_named_bytes_reaches_go_or_raises(idioms):
    blob = idioms.Blob(b"a")
    for write in (blob.wipe, lambda: blob.add(1)):
        with pytest.raises(ValueError, match="wrote to it|replaced or resized"):
            write()
    assert blob == b"a"
    held = idioms.new_blob()
    held.add(2)
    assert bytes(held) == b"\1\2"


@pytest.mark.parametrize(
    "fill",
    [
        lambda p: p.__setitem__(slice(2), b"ab"),
        lambda p: memoryview(p).__setitem__(slice(2), b"ab"),
        lambda p: np.copyto(np.frombuffer(p, "u1")[:2], [97, 98], casting="unsafe"),
        lambda p: io.BytesIO(b"ab").readinto(p),
    ],
)
def test_a_callable_can_fill_its_bytes(idioms, fill):
    assert idioms.filled(3, fill) == b"ab\0"


def test_a_callables_bytes_are_bytes(idioms):
    kept = []
    idioms.each_word("a", kept.append)
    (word,) = kept
    assert isinstance(word, bytes) and (word.decode(), {b"a": 1}[word], repr(word)) == ("a", 1, "b'a'")
    assert word < b"b" and type(copy.copy(word)) is type(pickle.loads(pickle.dumps(word))) is bytes
    with pytest.raises(TypeError, match="read-only"):
        word[0] = 0  # which Go would no longer see


@pytest.mark.host_only
def test_filling_read_only_memory_raises(idioms, site):
    code = """
        import idioms, pytest
        idioms.fill_constant(len)
        with pytest.raises(ValueError, match="Go's memory for that is read-only"):
            idioms.fill_constant(lambda p: p.__setitem__(0, 1))
    """
    site.run_python(code)
