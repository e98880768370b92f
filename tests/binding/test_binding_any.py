"""What an any takes and gives, and big integers."""

import datetime as dt
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_equal

# The Go type as which each sample comes back.
TYPES = {
    "nil": "<nil>", "int": "int", "large": "uint64", "float": "float64", "complex": "complex128",
    "str": "string", "bytes": "[]uint8", "digest": "[]uint8", "ints": "[]int", "floats": "[]float32",
    "empty": "[]float64", "array": "[]int32", "rows": "[]interface {}", "strings": "[]interface {}",
    "by int": "map[interface {}]interface {}", "by array": "map[interface {}]interface {}",
    "by digest": "map[interface {}]interface {}", "set": "map[interface {}]struct {}", "time": "time.Time",
    "duration": "time.Duration", "durations": "[]interface {}", "error": "*errors.errorString",
    "typed error": "*idioms.CodeError", "big": "*big.Int", "matrix": "*mat.Dense", "image": "*image.Gray",
    "view": "[][][]int16", "tensor": "*dlpack.Tensor", "half": "*dlpack.Tensor", "enum": "idioms.Encoding",
    "id": "idioms.ID", "struct": "idioms.Cell", "opaque": "chan int",
}  # fmt: skip


def test_whatever_comes_out_goes_back_in(idioms):
    samples = idioms.samples()
    assert {name: idioms.type_of(sample) for name, sample in samples.items()} == TYPES
    for name, sample in samples.items():
        again = idioms.echo(sample)
        if isinstance(sample, idioms.runtime.Tensor):
            assert again.equal(sample)
        elif isinstance(sample, Exception):
            assert (type(again), str(again)) == (type(sample), str(sample))
        elif name != "opaque":
            assert_equal(np.asarray(again) if name == "view" else again, sample, name)


def test_what_comes_out_is_pythons(idioms):
    samples = idioms.samples()
    want = {"bytes": b"a", "digest": b"\1\2", "set": {1}, "by array": {(1, 2): True}, "big": 2**100}
    assert {name: samples[name] for name in want} == want
    assert {type(samples[name]) for name in ("ints", "array", "matrix", "image", "view")} == {np.ndarray}
    assert isinstance(samples["time"], dt.datetime) and isinstance(samples["durations"][0], dt.timedelta)
    assert isinstance(samples["error"], FileNotFoundError) and samples["typed error"].code == 1


@pytest.mark.parametrize("number", [Decimal("0.1"), Fraction(1, 3), np.longdouble(1), np.clongdouble(1)])
def test_a_number_that_would_lose_digits_is_refused(idioms, number):
    for value in (number, {"nested": [number]}):
        with pytest.raises(TypeError, match="would lose digits"):
            idioms.shown(value)
    assert (idioms.shown(np.float32(0.5)), idioms.shown(np.int8(1))) == ("float64 0.5", "int 1")


def test_keys_that_would_collapse_are_refused(idioms):
    for function in (idioms.collapsing, idioms.collapsing_set):
        with pytest.raises(ValueError, match="differ in Go but are equal in Python"):
            function()
    with pytest.raises(TypeError, match="a key that Go can compare"):
        idioms.shown({frozenset(): 1})


def test_a_write_to_an_array_comes_back_or_raises(idioms):
    x = np.arange(4.0)
    idioms.negate_any(x[::-2])
    assert x.tolist() == [0, -1, 2, -3]
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        idioms.negate_any(x)


@pytest.mark.parametrize("n", [0, -1, 2**63, -(2**63) - 1, 2**64, -(7**9000), np.int8(3)], ids=range(7))
def test_a_big_int_is_an_int(idioms, n):
    cube = idioms.power(n, 3)
    assert type(cube) is int and cube == int(n) ** 3 and idioms.Wallet(n).balance == n


def test_a_write_to_a_big_int_is_returned_or_raises(idioms):
    assert idioms.sum_into(0, 2**70, 1) == 2**70 + 1
    with pytest.raises(ValueError, match="'x': the function wrote to it"):
        idioms.halve(4)
    with pytest.raises(TypeError, match="want an int, got float"):
        idioms.power(1.0, 1)
