"""Scalars, enums, containers, argument binding and generic functions."""

import collections
import enum
import math
import pathlib
import types

import jax.numpy as jnp
import numpy as np
import pytest
import torch
from binding_layouts import on_host


@pytest.mark.parametrize(
    ("name", "given", "want"),
    [
        ("int8", -128, -128),
        ("int8", np.uint64(127), 127),
        ("int", -(2**63), -(2**63)),
        ("int", np.array(3), 3),
        on_host("int", torch.tensor(3), 3),
        ("uint16", 65535, 65535),
        ("uint64", 2**64 - 1, 2**64 - 1),
        ("uint64", np.uint64(2**63 + 1), 2**63 + 1),
        ("float32", 0.1, float(np.float32(0.1))),
        ("float32", -math.inf, -math.inf),
        ("float64", 10**30, 1e30),
        ("float64", np.float16(1.5), 1.5),
        on_host("float64", torch.tensor(1.5), 1.5),
        on_host("float64", jnp.float32(1.5), 1.5),
        ("complex64", 1 - 2j, 1 - 2j),
        ("complex64", np.complex64(1 - 2j), 1 - 2j),
        ("complex64", 3, 3 + 0j),
        ("bool", np.True_, True),
        ("bool", False, False),
        ("str", "é\0😀", "é\0😀"),
        ("str", np.str_("a"), "a"),
        ("str", "\udcff", "\udcff"),
        ("str", pathlib.PurePosixPath("a/b"), "a/b"),
        ("length", "é😀", 6),
    ],
)
def test_scalars(kinds, name, given, want):
    got = getattr(kinds, name)(given)
    assert (type(got), got) == (type(want), want)


def test_a_named_string_is_a_str(kinds):
    assert (kinds.squared("m"), type(kinds.squared("m")), issubclass(kinds.Unit, str)) == (
        "m²",
        kinds.Unit,
        True,
    )


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("int8", 128),
        ("int8", -129),
        ("int", 2**63),
        ("int", 10**400),
        ("uint16", -1),
        ("uint64", 2**64),
        ("uint64", np.int8(-1)),
        ("float32", 1e39),
        ("float64", 10**400),
        ("complex64", 1e39j),
        ("next", 256),
    ],
    ids=lambda value: str(value)[:20],
)
def test_out_of_range(kinds, name, given):
    with pytest.raises(OverflowError, match=rf"{name}\(\) argument '\w': .*out of range"):
        getattr(kinds, name)(given)


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("int", 1.0),
        ("int", np.float32(1)),
        on_host("int", torch.tensor(1.5)),
        ("int", "1"),
        ("int", None),
        ("int", np.zeros(2)),
        ("float64", "1.5"),
        ("float64", 1j),
        ("float64", np.complex64(1j)),
        ("float64", np.array(1j)),
        ("float64", np.arange(2)),
        on_host("float64", torch.zeros(2)),
        ("bool", 1),
        ("str", 1),
        ("sort_words", "ab"),
        ("invert", [("a", 1)]),
    ],
    ids=repr,
)
def test_wrong_types(kinds, name, given):
    with pytest.raises(TypeError, match=rf"{name}\(\) argument '\w+': want"):
        getattr(kinds, name)(given)


def test_enums(kinds):
    assert issubclass(kinds.Mode, enum.IntEnum)
    assert {m.name: m.value for m in kinds.Mode} == {"Nearest": 0, "Linear": 1, "Cubic": 2}
    assert kinds.next(kinds.Mode.Linear) == kinds.next(kinds.Linear) == kinds.Mode.Cubic
    assert kinds.next(kinds.Cubic) == 3
    assert kinds.Metre == "m"


def test_containers(kinds):
    assert list(kinds.invert({"b": 2, "a": -1}).items()) == [(-1, "a"), (2, "b")]
    assert kinds.invert(collections.Counter("aab")) == {1: "b", 2: "a"}
    assert kinds.invert(None) == {}
    assert kinds.table([("a",), [], ["b", "c"]]) == [["a"], [], ["b", "c"]]
    with pytest.raises(OverflowError, match="'m': 200 is out of range for int8"):
        kinds.invert({"a": 200})


def test_what_the_stubs_promise_is_accepted(kinds):
    assert kinds.invert(types.MappingProxyType({"a": 1})) == {1: "a"}
    assert kinds.table(collections.deque([["a"]])) == [["a"]]


def test_other_containers_cannot_be_written(kinds):
    with pytest.raises(ValueError, match="'words'.*read-only"):
        kinds.sort_words(collections.deque("ba"))
    with pytest.raises(ValueError, match="'m'.*read-only"):
        kinds.tidy(types.MappingProxyType({"a": 0}))


def test_any(kinds):
    value = {"a": [None, True, 2**63, 1.5, 2j, "s"], "b": {}}
    assert kinds.anything(value) == value
    assert kinds.anything(b"ab") == b"ab"


def test_a_list_that_contains_itself(kinds):
    loop = []
    loop.append(loop)
    with pytest.raises(ValueError, match="nested"):
        kinds.anything(loop)


def test_variadics_and_several_results(kinds):
    for owner in (kinds, kinds.Methods()):
        assert (owner.join("-"), owner.join(sep="-"), owner.join("-", "a", "b")) == ("", "", "a-b")
        assert owner.div_mod(7, b=2) == owner.div_mod(b=2, a=7) == (3, 1)
    assert (kinds.total(), kinds.total(1, 2.5), kinds.total(*np.arange(4.0))) == (0, 3.5, 6)
    assert kinds.total(*range(1000)) == 499500


@pytest.mark.parametrize(
    ("args", "keywords", "message"),
    [
        ((1,), {}, "'b'"),
        ((1, 2, 3), {}, "3"),
        ((1, 2), {"a": 1}, "'a'"),
        ((1, 2), {"c": 1}, "'c'"),
    ],
)
def test_wrong_calls(kinds, args, keywords, message):
    with pytest.raises(TypeError, match=rf"div_mod\(\).*{message}"):
        kinds.div_mod(*args, **keywords)


DTYPES = "bool uint8 uint16 uint32 uint64 int8 int16 int32 int64 float16 bfloat16 float32 float64"


@pytest.mark.host_only
@pytest.mark.parametrize("dtype", [*DTYPES.split(), "complex64", "complex128"])
def test_the_dtype_chooses_the_instance(kinds, dtype):
    out = kinds.reversed(torch.tensor([1, 0, 0]).to(getattr(torch, dtype)))
    assert (out.dtype, out.tolist()) == (getattr(torch, dtype), [0, 0, 1])


@pytest.mark.parametrize(
    ("x", "want"),
    [([True], "bool"), ([1, True], "int64"), ([1, 2.5], "float64"), ([1j], "complex128"), ([], "float64")],
)
def test_without_a_tensor_the_widest_number_chooses(kinds, x, want):
    assert kinds.instance(x) == want


@pytest.mark.host_only
def test_generic_arithmetic_is_in_the_chosen_type(kinds):
    assert kinds.sum(np.array([2**31 - 1, 1], np.int32)) == -(2**31)
    assert kinds.sum(np.array([2**60, 1])) == 2**60 + 1
    assert kinds.sum(jnp.array([0.5, 1.0])) == 1.5
    assert [repr(kinds.larger(*pair)) for pair in [(1, 2), (1, 0.5)]] == ["2", "1.0"]


def test_generic_arguments_follow_the_first_tensor(kinds):
    y = np.ones(4, np.float32)
    kinds.axpy(2, [1, 2], y[::2])
    assert y.tolist() == [3, 1, 5, 1]
    with pytest.raises(TypeError, match="'y': want float64, got numpy.ndarray of float32"):
        kinds.axpy(2, np.ones(4), y)
    with pytest.raises(TypeError, match="'a': want an int, got float"):
        kinds.axpy(0.5, np.arange(2), np.arange(2))


@pytest.mark.host_only
def test_two_type_parameters(kinds):
    dst = torch.zeros(2, dtype=torch.int32)
    kinds.cast(dst, np.array([1.9, -2.9]))
    assert dst.tolist() == [1, -2]


def test_a_dtype_outside_the_constraint(kinds):
    with pytest.raises(TypeError, match="'x': want one of float64, float32, int64, int32, got .* of uint8"):
        kinds.sum(np.zeros(1, np.uint8))
