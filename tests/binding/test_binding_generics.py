"""Generic types, and generic functions that no dtype decides."""

import pickle

import numpy as np
import pytest
import torch
from binding_layouts import on_host


def test_a_subscript_picks_the_instance(idioms):
    table = idioms.new_table[str, float](4)
    table.put("a", 1.5)
    entry, found = table.get("a")
    assert (entry.key, entry.value, found, len(table)) == ("a", 1.5, True, 1)
    assert (type(table), type(entry)) == (idioms.Table[str, float], idioms.Entry["str", np.float64])
    assert isinstance(table, idioms.Table) and not isinstance(table, idioms.Table[int, float])
    with pytest.raises(TypeError, match=r"Table\[str, float64\].put\(\) argument 'key': want a str"):
        table.put(1, 1.5)


@pytest.mark.parametrize("name", ["float32", np.float32, np.dtype("f4"), on_host(torch.float32)])
def test_a_dtype_names_a_type(idioms, name):
    zeros = idioms.zeros[name](3)
    assert (type(zeros), zeros.dtype, zeros.sum()) == (idioms.Vec["float32"], "float32", 0)


def test_int_is_what_the_constraint_allows(idioms):
    assert idioms.Vec[int]([1, 2]).dtype == "int32"


def test_an_instance_that_the_package_names(idioms):
    table = idioms.new_table["uint16", idioms.Square](1)
    table.put(7, idioms.Square(2))
    assert (type(table), table.get(7)[0].value.area()) == (idioms.Squares, 4)


def test_arguments_decide_where_they_can(idioms):
    table = idioms.new_table[str, float](0)
    table.put("b", 0)
    assert (idioms.keys_of(table), idioms.largest(["a", "b"]), idioms.largest([1, 2])) == (["b"], "b", 2)
    assert idioms.map_all[int, str]([1, 2], str) == ["1", "2"]
    with pytest.raises(TypeError, match=r"no instance of keys_of\(\) takes"):
        idioms.keys_of(3)


def test_only_a_refused_argument_moves_on_to_the_next_instance(idioms):
    def attempt(*args, **kwargs):
        return idioms._ext.attempt(
            idioms.map_all[int, str], lambda error: f"refused: {error}", *args, **kwargs
        )

    def fail_alike(_):
        raise TypeError("map_all[int64, str]() argument 'all': this only looks like a refusal")

    assert attempt([1], f=str) == ["1"]
    assert attempt(["a"], str).startswith("refused: map_all[int64, str]() argument 'all'")
    with pytest.raises(TypeError, match="only looks like"):
        attempt([1], fail_alike)
    with pytest.raises(TypeError, match="is missing argument 'f'"):
        attempt([1])
    with pytest.raises(OverflowError):
        attempt([2**70], str)
    with pytest.raises(TypeError, match="takes a bound function"):
        idioms._ext.attempt(len, print, [])


def test_the_errors_list_what_there_is(idioms):
    for wrong in (
        lambda: idioms.new_table(1),
        idioms.Table,
        lambda: idioms.Table[int],
        lambda: idioms.Table[bytes, int],
    ):
        with pytest.raises(TypeError, match=r"able\[int64, int64\], "):
            wrong()


def test_they_pickle(idioms):
    for x in (idioms.new_table, idioms.new_table[int, str], idioms.Table, idioms.Table[int, str]):
        assert pickle.loads(pickle.dumps(x)) is x
    assert (
        repr(pickle.loads(pickle.dumps(idioms.Entry[int, str](1, "a"))))
        == "Entry[int64, str](key=1, value='a')"
    )
