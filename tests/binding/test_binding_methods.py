"""Methods and constructors run in C, and still look like Python's own."""

import copy
import gc
import inspect
import pickle
import pydoc
import sys
import weakref
from unittest import mock

import pytest


@pytest.fixture(scope="module")
def pipeline(build_module):
    return build_module("./tests/fixtures/pipeline")


def frames_in(call):
    """Return the names of the Python functions that a call runs, after a first one has warmed it up."""
    call()
    names = []
    gc.disable()  # or a collection might run its callbacks and other tests' finalisers
    sys.setprofile(lambda frame, event, _: event == "call" and names.append(frame.f_code.co_name))
    try:
        call()
    finally:
        sys.setprofile(None)
        gc.enable()
    return names[1:]


def test_no_python_frame_runs(pipeline):
    counter = pipeline.Counter()
    assert frames_in(lambda: counter.add(1)) == []
    assert frames_in(lambda: counter.add(n=1)) == []
    assert frames_in(lambda: pipeline.Counter()) == []
    assert frames_in(lambda: pipeline.Counter(count=3)) == []
    assert frames_in(lambda: pipeline.Words()) == []
    assert frames_in(lambda: repr(counter)) != []


def test_a_method_is_inspected_as_a_function(pipeline):
    add, bound = pipeline.Counter.add, pipeline.Counter().add
    assert (inspect.isfunction(add), inspect.ismethod(bound), bound.__func__) == (True, True, add)
    assert (add.__qualname__, add.__module__) == ("Counter.add", "pipeline")
    assert list(inspect.signature(add).parameters) == ["self", "n"]
    assert list(inspect.signature(bound).parameters) == ["n"]
    assert list(inspect.signature(pipeline.Counter).parameters) == ["count"]
    assert add.__doc__ in pydoc.plain(pydoc.render_doc(pipeline.Counter))


def test_a_method_is_copied_pickled_and_weakly_referred_to(pipeline):
    add, counter = pipeline.Counter.add, pipeline.Counter(5)
    assert copy.deepcopy(add) is pickle.loads(pickle.dumps(add)) is add
    assert pickle.loads(pickle.dumps(counter.add))(1) == 6
    assert weakref.WeakMethod(counter.add)()(2) == 7


def test_a_method_is_mocked_and_overridden(pipeline):
    class Doubling(pipeline.Counter):
        def add(self, n):
            return super().add(2 * n)

    assert Doubling(1).add(2) == 5
    counter = pipeline.Counter()
    with mock.patch.object(pipeline.Counter, "add", autospec=True) as add:
        counter.add(1)
    add.assert_called_once_with(counter, 1)
    with pytest.raises(TypeError, match="missing a required argument: 'n'"):
        mock.create_autospec(pipeline.Counter)().add()
    assert counter.add(3) == 3


def test_python_says_why_arguments_do_not_fit(pipeline):
    with pytest.raises(TypeError, match=r"Counter.add\(\) missing 1 required positional argument: 'n'"):
        pipeline.Counter().add()
    with pytest.raises(TypeError, match="multiple values for argument 'count'"):
        pipeline.Counter(1, count=2)
    with pytest.raises(TypeError, match="unexpected keyword argument 'total'"):
        pipeline.Counter(total=2)
    assert pipeline.Counter(**{"".join(["cou", "nt"]): 2}).count == 2


def test_a_parameter_that_has_had_one_class_still_checks_the_next(pipeline):
    assert [pipeline.peek(pipeline.Counter(n)) for n in (1, 2)] == [1, 2]
    with pytest.raises(TypeError, match="its __init__ has not run"):
        pipeline.peek(pipeline.Counter.__new__(pipeline.Counter))
    with pytest.raises(TypeError, match="want Counter, got .*Pair"):
        pipeline.peek(pipeline.Pair())
