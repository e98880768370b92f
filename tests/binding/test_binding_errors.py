"""Go's errors and panics as exceptions."""

import pickle

import numpy as np
import pytest

from support import run_python


def failure(keeping, how):
    with pytest.raises(keeping.runtime.GoError) as caught:
        keeping.fail(how)
    return caught.value


def test_a_nil_error_is_left_out(keeping):
    assert keeping.fail("not") == 7


@pytest.mark.parametrize(
    ("how", "message", "empty", "full"),
    [
        ("plain", "EOF", False, False),
        ("sentinel", "empty", True, False),
        ("wrapped", "reading: full", False, True),
        ("joined", "empty\nfull", True, True),
        ("twin", "empty", False, False),
        ("bytes", "a\0b\udcff %s", False, False),
    ],
)
def test_classes_follow_errors_is_and_survive_pickling(keeping, how, message, empty, full):
    raised = failure(keeping, how)
    for error in (raised, pickle.loads(pickle.dumps(raised))):
        assert str(error) == message
        assert (isinstance(error, keeping.ErrEmpty), isinstance(error, keeping.ErrFull)) == (empty, full)


def test_the_hierarchy(keeping):
    assert keeping.ErrEmpty.__bases__ == (keeping.runtime.GoError,)
    assert keeping.runtime.GoError.__bases__ == keeping.runtime.GoPanic.__bases__ == (RuntimeError,)
    assert keeping.ErrEmpty.__doc__ == "ErrEmpty means that there was nothing."


def test_an_error_that_wraps_one_of_dlpacks_is_also_its_python_class(keeping):
    assert isinstance(failure(keeping, "shape"), ValueError)


def test_an_error_may_read_an_argument(keeping):
    with pytest.raises(keeping.runtime.GoError, match=r"^\[1 2\]$"):
        keeping.fail_with(np.array([1.0, 2.0]))


def test_after_an_error_writes_show_and_results_are_released(keeping):
    x = np.zeros(4)
    imports = keeping.runtime.stats().live_imports
    with pytest.raises(keeping.ErrFull):
        keeping.fail_after_writing(x[::2], np.zeros(1))
    assert (x.tolist(), keeping.runtime.stats().live_imports) == ([-1, 0, 0, 0], imports)


@pytest.mark.parametrize(
    ("how", "message"),
    [("text", "boom"), ("error", "empty"), ("nil", "nil argument"), ("index", r"index out of range \[2\]")],
)
def test_a_panic_carries_the_go_stack(keeping, how, message):
    with pytest.raises(keeping.runtime.GoPanic, match=rf"explode\(\): panic: .*{message}") as caught:
        keeping.explode(how, np.zeros(2))
    assert "keeping.Explode(" in caught.value.stack and "errors.go:" in caught.value.stack
    assert caught.value.stack in str(caught.value)
    assert pickle.loads(pickle.dumps(caught.value)).stack == caught.value.stack


def test_nil_dereferences_are_panics(keeping):
    done = run_python("""
        import keeping as k
        for call in (lambda: k.explode("pointer", None), lambda: k.fail("nil")):
            try:
                call()
            except k.runtime.GoPanic as panic:
                print("nil pointer dereference" in str(panic))
        print(k.fail("not"))
    """)
    assert done.stdout.split() == ["True", "True", "7"]
