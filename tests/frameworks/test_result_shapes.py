"""dlpackgo:returns shape=, outside any framework."""

import numpy as np
import pytest


def test_a_slice_takes_its_shape(ops):
    assert ops.pairs(3, 0, 1).tolist() == [[1, 1]] * 3
    assert ops.pairs(0, 0, 1).shape == ops.evens(np.int32([1])).shape == (0, 2)
    assert ops.evens(np.arange(8, dtype="i4")).tolist() == [[0, 2], [4, 6]]
    assert ops.transposed(np.zeros((2, 3), "f4")).shape == (3, 2)


def test_every_call_is_checked(ops):
    for call, message in [
        (lambda: ops.pairs(3, 1, 0), r"\(row_count, 2\) with row_count = 3 as in 'row_count', got \(7,\)"),
        (lambda: ops.evens(np.int32([2])), r"\(_, 2\), got \(1,\)"),
    ]:
        with pytest.raises(ValueError, match=f"want a result of shape {message}"):
            call()
