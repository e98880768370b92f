"""Go's error types are exception classes, and its standard errors are Python's too."""

import copy
import errno
import os
import pickle

import numpy as np
import pytest


def failure(function, *args):
    with pytest.raises(RuntimeError) as caught:
        function(*args)
    return caught.value.with_traceback(None)


def test_an_error_type_is_caught_as_errors_as_finds_it(idioms):
    with pytest.raises(idioms.CodeError) as caught:
        idioms.refuse(503, [1])
    error = caught.value
    assert (error.code, error.data.tolist(), error.is_fatal(), str(error)) == (503, [1], True, "EOF\ncode")
    assert isinstance(error, idioms.runtime.GoError) and isinstance(error, EOFError)
    error.code = 1
    assert (idioms.bump(error), error.code, idioms.code_of(error)) == (2, 2, (2, True))


def test_an_error_by_value(idioms):
    error = failure(idioms.open_sheet, "a")
    assert type(error) is idioms.NoSheet and idioms.sheet_of(error) == "a"
    assert (error.name, error.args_, error.args) == ("a", 1, ("opening: no sheet a",))
    with pytest.raises(AttributeError, match="would not reach it"):
        error.name = "b"


def test_an_error_that_is_a_number_or_an_interface(idioms):
    busy, other = failure(idioms.fail_with, 7), failure(idioms.fail_with, 8)
    assert all(isinstance(busy, cls) for cls in (idioms.ErrBusy, idioms.Status, idioms.Temporary))
    assert (busy.retryable(), other.retryable(), other.value, isinstance(other, idioms.ErrBusy)) == (
        True,
        False,
        8,
        False,
    )
    assert [idioms.status_of(x) for x in (other, idioms.ErrBusy, idioms.Status(3), 4)] == [8, 7, 3, 4]


def test_another_packages_error_type(idioms):
    error = failure(idioms.decode_count, b'"a"')
    assert (type(error), error.value, idioms.is_mismatch(error)) == (
        idioms.UnmarshalTypeError,
        "string",
        True,
    )


def test_python_makes_and_raises_them(idioms):
    class Derived(idioms.NoSheet):
        pass

    for cls in (idioms.NoSheet, Derived):
        error = cls("a")
        error.name = "b"

        def fail(error=error):
            raise error

        assert (str(error), idioms.missing_sheet(fail)) == ("no sheet b", "b")
    made = idioms.new_code_error(3)
    assert (type(made), made.code, idioms.code_of(idioms.CodeError(4))) == (idioms.CodeError, 3, (4, False))
    with pytest.raises(TypeError, match="want CodeError"):
        idioms.bump(KeyError())


def test_errors_as_values(idioms):
    even, odd = idioms.check_all([2, 3])
    assert (even, type(odd), str(odd)) == (None, idioms.ErrOdd, "3: odd")
    assert [idioms.is_odd(x) for x in (odd, idioms.ErrOdd, KeyError("odd"), None)] == [
        True,
        True,
        False,
        False,
    ]


def test_go_recognises_a_sentinel_that_a_callable_raises(idioms):
    def fail():
        raise error

    for error, is_same in [(idioms.ErrOdd(), True), (idioms.ErrOdd("and more"), False)]:
        assert idioms.inspect(fail, True) == is_same
        with pytest.raises(idioms.ErrOdd) as caught:
            idioms.inspect(fail, False)
        assert caught.value is error


@pytest.mark.parametrize("hook", [None, abs], ids=["alone", "while Go keeps a callable"])
@pytest.mark.parametrize("function", ["refuse", "refuse_sorted"])
@pytest.mark.parametrize("make", [list, np.array])
@pytest.mark.parametrize("n", [2, 5000])
def test_an_error_outlives_the_argument_that_it_holds(idioms, hook, function, make, n):
    bystander = idioms.Model(hook=hook)
    errors = []
    for first in range(3):
        data = make([float(first)] * n)
        errors.append(failure(getattr(idioms, function), 7, data))
        data[0] = 9.0
    assert [set(error.data) for error in errors] == [{0}, {1}, {2}]
    assert [idioms.code_of(error) for error in errors] == [(7, True)] * 3
    del bystander


def test_an_error_that_may_hold_an_argument_out_of_sight_keeps_only_its_text(idioms):
    error = failure(idioms.refuse_late, np.ones(1))
    assert (type(error), str(error), failure(idioms.refuse_late, [1]).count) == (
        idioms.LateError,
        "late [1]",
        1,
    )
    with pytest.raises(AttributeError, match="only for the length of a call"):
        _ = error.count


def test_a_missing_file(idioms, tmp_path):
    with pytest.raises(FileNotFoundError, match="^open ") as caught:
        idioms.contents(tmp_path / "missing")
    error = caught.value
    assert isinstance(error, idioms.runtime.GoError)
    assert (error.errno, error.strerror) == (errno.ENOENT, os.strerror(errno.ENOENT))
    assert error.filename == str(tmp_path / "missing")


@pytest.mark.parametrize(
    ("name", "want"),
    [
        ("not exist", {FileNotFoundError}),
        ("exist", {FileExistsError}),
        ("permission", {PermissionError}),
        pytest.param("pipe", {BrokenPipeError}, marks=pytest.mark.host_only),
        ("deadline", {TimeoutError}),
        ("context", {TimeoutError}),
        ("eof", {EOFError}),
        ("cut", {EOFError}),
        ("both", {FileNotFoundError, TimeoutError}),
        ("cancelled", set()),
    ],
)
def test_standard_errors(idioms, name, want):
    every = {FileNotFoundError, FileExistsError, PermissionError, BrokenPipeError, TimeoutError, EOFError}
    error = failure(idioms.standard_error, name)
    twin = pickle.loads(pickle.dumps(error))
    assert {cls for cls in every if isinstance(error, cls)} == want
    assert isinstance(error, idioms.runtime.GoError) and str(error).startswith("wrapped: ")
    assert (type(twin), str(twin), getattr(twin, "errno", 0)) == (
        type(error),
        str(error),
        getattr(error, "errno", 0),
    )
    assert pickle.loads(pickle.dumps(type(error))) is type(error)  # as a DataLoader's worker does


def test_the_results_beside_an_error(idioms):
    evens, count = failure(idioms.evens, [2, 4, 5]).results
    assert (evens.tolist(), count) == ([2, 4], 2)
    assert (failure(idioms.decode_count, b"").results, failure(idioms.fail_with, 1).results) == ((0,), ())
    error = failure(idioms.unconvertible)
    assert (type(error), error.results) == (idioms.ErrOdd, ())


@pytest.mark.parametrize("twin_of", [copy.deepcopy, lambda error: pickle.loads(pickle.dumps(error))])
def test_fields_and_results_are_pickled(idioms, twin_of):
    code = twin_of(twin_of(failure(idioms.refuse, 500, [1])))
    assert (str(code), code.data.tolist(), code.is_fatal(), idioms.code_of(code)[0]) == (
        "EOF\ncode",
        [1],
        True,
        500,
    )
    assert (str(twin_of(idioms.NoSheet("a"))), twin_of(failure(idioms.fail_with, 7)).value) == (
        "no sheet a",
        7,
    )
    assert twin_of(failure(idioms.decode_count, b'"a"')).value == "string"
    assert twin_of(failure(idioms.evens, [2, 3])).results[1] == 1
