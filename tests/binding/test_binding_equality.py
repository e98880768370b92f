"""== and hash of structs."""

import copy
import datetime as dt

import numpy as np
import pytest

NOON = dt.datetime(2024, 1, 1, 12, tzinfo=dt.UTC)


def test_exported_fields_compare_by_content(idioms):
    def font(**changes):
        return idioms.Font(**{"bold": True, "size": 0.0, "shade": 1, "since": NOON, "extra": [1]} | changes)

    same = font(size=-0.0, since=NOON.astimezone(dt.timezone(dt.timedelta(hours=1))))
    assert font() == same and {font(): 1}[same] == 1
    for changes in [{"bold": False}, {"shade": 2}, {"shade": None}, {"extra": [1.0]}, {"extra": None}]:
        assert font() != font(**changes)
    nan = font(size=float("nan"))
    assert nan == nan and nan != copy.copy(nan) and hash(nan) == hash(nan)
    assert font() != idioms.Cell() and font() != 1


def test_each_field_compares_as_python_would_compare_it(idioms):
    owner = idioms.Account()
    fields = {
        "font": (idioms.Font(True), idioms.Font(True), idioms.Font()),
        "names": (None, [], ["a"]),
        "widths": ({"a": [1]}, {"a": [1]}, {"b": [1]}),
        "kernel": (np.eye(2), np.eye(4)[::2, ::2], np.ones((2, 2))),
        "samples": (np.ones(2, "f"), np.ones(4, "f")[::2], np.ones((2, 1), "f")),
        "serial": (2**70, 2**70, 2**71),
        "title": (idioms.Folded("a"), idioms.Folded("A"), idioms.Folded("b")),
        "owner": (owner, owner, idioms.Account()),
    }
    for name, values in fields.items():
        first, same, other = (idioms.Style(**{name: value}) for value in values)
        assert (first == same, first == other) == (True, False), name


def test_rings_and_long_chains(idioms):
    a, b = idioms.Style(), idioms.Style()
    a.parent, b.parent = a, b
    assert a == b and idioms.lineage(10_000) == idioms.lineage(10_000) != idioms.lineage(10_001)


def test_an_equal_method_decides(idioms):
    assert idioms.Folded("Go") == idioms.Folded("GO") != idioms.Folded("C")


def test_any_other_struct_compares_by_pointer(idioms):
    account = idioms.Account("a")
    assert account != idioms.Account("a") and {account: 1}[idioms.Style(owner=account).owner] == 1


@pytest.mark.parametrize("name", ["Style", "Tick", "Folded"])
def test_what_may_change_or_is_not_equal_by_content_has_no_hash(idioms, name):
    with pytest.raises(TypeError, match="unhashable"):
        hash(getattr(idioms, name)())


def test_the_keys_of_a_map_can_be_looked_up(idioms):
    assert (idioms.board()[idioms.Cell(1, 0)], idioms.hosts()[idioms.address_of(1)]) == (2, "gate")
    numbers, edges = idioms.twins()
    assert {(numbers[edge.from_], numbers[edge.to]) for edge in edges} == {(1, 2), (2, 1)}
    assert idioms.Edge(*numbers) in edges and idioms.Vertex("twin") not in numbers


def test_what_has_a_length_is_false_when_empty(idioms):
    buffer = idioms.new_buffer()
    assert not buffer and buffer.write(b"a") and buffer
