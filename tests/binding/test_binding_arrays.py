"""What an array result is: the caller's framework, an ndarray, or what a directive names."""

import array
import asyncio
import importlib.metadata
import sys
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
from binding_layouts import copies
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.host_only


@pytest.fixture(params=["numpy", "torch", "jax", "tensor"])
def make(request, kinds):
    """Make a float32 array of one framework."""
    if request.param == "torch":
        import torch

        return lambda values: torch.tensor(values, dtype=torch.float32)
    if request.param == "jax":
        import jax.numpy

        return lambda values: jax.numpy.asarray(values, "float32")
    if request.param == "tensor":
        return lambda values: kinds.runtime.from_dlpack(np.array(values, "f"))
    return lambda values: np.array(values, "f")


def test_with_no_framework_it_is_an_ndarray_over_gos_memory(kinds):
    with copies(kinds, 0):
        ramp = kinds.ramp(3)
    assert (type(ramp), ramp.dtype, ramp.flags.owndata) == (np.ndarray, np.float32, False)
    assert ((ramp * 2).mean(), (ramp > 5).any(), np.from_dlpack(ramp).ctypes.data) == (
        2,
        False,
        ramp.ctypes.data,
    )
    assert (kinds.ramp(0).shape, kinds.pairs(0, None, None).shape) == ((0,), (0, 2))
    for other in ([1.0], array.array("f", [1]), np.float32(1)):
        assert type(kinds.edited(other, len)) is np.ndarray


def test_what_numpy_cannot_hold_is_a_tensor(kinds):
    assert type(kinds.brains(2)) is kinds.runtime.Tensor


def test_results_yields_and_a_callables_arguments_follow_the_first_array(kinds, make):
    x, seen = make([1, 2]), []

    async def halves():
        return [half async for half in kinds.each_half(x)]

    given = [kinds.edited(x, seen.append), *kinds.each_half(x), *asyncio.run(halves()), *seen]
    assert [type(each) for each in given] == [type(x)] * 6
    assert [each.tolist() for each in given] == [[1, 2], [1], [2], [1], [2], [1, 2]]


def test_the_first_argument_that_has_a_framework_decides(kinds, make):
    x = make([1])
    assert type(kinds.pairs(1, b"bytes", {"in a dict": x})) is type(x)
    assert type(kinds.pairs(1, np.zeros(1, "u1"), {"later": x})) is np.ndarray


def test_subclasses_give_their_frameworks_own_type(kinds):
    import torch

    parameter = torch.nn.Parameter(torch.ones(1), requires_grad=False)
    assert type(kinds.edited(parameter, len)) is torch.Tensor
    assert type(kinds.edited(np.ones(1, "f").view(np.recarray), len)) is np.ndarray


def test_what_jax_would_narrow_is_an_ndarray(kinds):
    import jax

    x = jax.numpy.ones(1)
    assert_array_equal(kinds.like_wide(x), np.array([2**40 + 5]), strict=True)
    assert type(kinds.like_wide(x)) is np.ndarray
    with jax.enable_x64():
        assert isinstance(kinds.like_wide(x), jax.Array)


def test_rows_are_a_list_whatever_their_lengths(kinds, make):
    for n in range(3):
        assert [row.tolist() for row in kinds.triangle(n)] == [[0], [0, 1]][:n]
    stacked = kinds.stacked(make([[1, 2], [3, 4]]))
    assert (type(stacked), stacked.tolist()) == (type(make([0])), [[1, 2], [3, 4]])
    with pytest.raises(ValueError, match="ragged.*row 0 has 1 elements, and row 1 has 2"):
        kinds.stacked([[1], [2, 3]])


def test_a_directive_names_the_form_of_arrays_and_of_bytes(kinds, make):
    import jax
    import torch

    forms = {"numpy": np.ndarray, "torch": torch.Tensor, "jax": jax.Array, "tensor": kinds.runtime.Tensor}
    want = [[1], [1, 2], [[0], [0]]]
    for name, cls in forms.items():
        results = getattr(kinds, f"as_{name}")(make([1]))
        assert all(isinstance(result, cls) for result in results)
        assert [result.tolist() for result in results] == want
    assert list(kinds.as_list(make([1]))) == want


def test_a_callable_may_write_an_array_that_it_has_as_a_list(kinds):
    assert kinds.edited_list(3, list.reverse) == [2, 1, 0]
    with pytest.raises(ValueError, match="changed more than the numbers"):
        kinds.edited_list(3, list.pop)


def test_optional(kinds):
    assert kinds.absent(True) == (None,) * 4
    floats, *rest = kinds.absent(False)
    assert (floats.shape, rest) == ((0,), [b"", [], {}])


@pytest.mark.parametrize("shape", [(), (0,), (3,), (2, 0), (2, 1, 3)])
def test_the_shape_of_an_argument(kinds, shape):
    x = np.arange(np.prod(shape), dtype="f").reshape(shape[::-1]).T
    assert_array_equal(kinds.negated(x, 0), -x, strict=True)


def test_the_shape_of_a_list_and_a_wrong_one(kinds):
    assert kinds.negated([1.0, 2.0], 0).tolist() == [-1, -2]
    with pytest.raises(ValueError, match=r"want a result of shape \(2, 2\), got \(3,\)"):
        kinds.negated(np.ones((2, 2), "f"), 1)


def test_an_operator_takes_the_shape_of_an_argument(kinds):
    import jax
    import torch

    x = np.arange(6, dtype="f").reshape(1, 2, 3)
    assert_array_equal(kinds.runtime.torch_op(kinds.negated)(torch.from_numpy(x), 0), -x)
    assert_array_equal(jax.jit(lambda x: kinds.runtime.jax_op(kinds.negated)(x, 0))(x), -x)


def test_items_collate_and_masks_select(kinds):
    import pandas as pd
    import torch

    batch = torch.utils.data.default_collate([kinds.ramp(2), kinds.ramp(2)])
    assert batch.tolist() == [[0, 1], [0, 1]]
    frame = pd.DataFrame({"a": [5, 6]})
    frame[kinds.ramp(2) > 0] = 0
    assert frame.to_dict("list") == {"a": [5, 0]}


def test_a_wrong_dtype_for_a_function_that_writes_is_not_to_be_converted(idioms):
    with pytest.raises(TypeError, match="may write 'x' in place, so create that array as float64") as caught:
        idioms.double(np.ones(1, "f"))
    assert "astype" not in str(caught.value)


def test_a_view_of_a_torch_argument_is_no_copy(kinds):
    import torch

    x = torch.zeros(2, 3, dtype=torch.float64)
    with copies(kinds, 0):
        assert kinds.transpose_view(x).data_ptr() == x.data_ptr()


def test_a_callables_writes_reach_go_where_torch_cannot_share(kinds):
    import torch

    edited = kinds.edited_backwards(torch.zeros(2), lambda view: view[0].fill_(1))
    assert edited.tolist() == [0, 1]


def test_numpy_is_required_but_imported_only_for_the_first_ndarray(kinds, site):
    assert (
        "numpy"
        in importlib.metadata.PathDistribution(next(Path(kinds.__file__).parents[1].glob("kinds-*"))).requires
    )
    code = """
        import sys, kinds
        print(kinds.as_list([1]), kinds.as_tensor([1])[0], kinds.bytes(b"a"), "numpy" in sys.modules)
        print(type(kinds.ramp(1)).__name__)
    """
    assert site.run_python(code).stdout.splitlines() == [
        "([1.0], [1, 2], [[0], [0]]) Tensor([1.0], dtype=float32) b'a' False",
        "ndarray",
    ]


def test_the_methods_of_an_object_follow_the_call_that_has_passed_it(idioms):
    import torch

    class Recorder:
        def fill(self, dst):
            seen.append(type(dst))

    seen, recorder = [], Recorder()
    for x in (torch.zeros(1), np.zeros(1, "f")):
        idioms.draw_and_keep(recorder, x)
    assert seen == [torch.Tensor, np.ndarray]


def test_other_frameworks_are_found_by_their_namespace(kinds, monkeypatch):
    class Foreign:
        def __init__(self, x):
            self.__dlpack__, self.__dlpack_device__ = x.__dlpack__, x.__dlpack_device__

        def __array_namespace__(self):
            return namespace

    class CuPys(Foreign):
        pass

    namespace, cupy = ModuleType("foreign"), ModuleType("cupy")
    namespace.from_dlpack, cupy.ndarray = Foreign, CuPys
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    result = kinds.edited(Foreign(np.ones(1, "f")), id)
    assert (type(result), np.from_dlpack(result).tolist()) == (Foreign, [1])
    assert type(kinds.edited(CuPys(np.ones(1, "f")), id)) is np.ndarray  # as CuPy has no arrays on the host


def test_advice_names_the_argument(idioms):
    with pytest.raises(BufferError, match=r"would lose its mask; pass all\.filled\(\)"):
        idioms.largest(np.ma.array([1.0]))
