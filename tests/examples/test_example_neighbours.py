"""examples/neighbours, against brute force."""

import sys

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

from support import ROOT, run


@pytest.fixture(scope="module")
def neighbours(build_module):
    return build_module("./examples/neighbours")


def points(seed, count, dim=3):
    return np.random.default_rng(seed).random((count, dim), dtype=np.float32)


def assert_is_nearest(result, data, queries, k):
    rows, distances = result
    everything = cdist(queries, data)
    np.testing.assert_array_equal(rows, np.argsort(everything, axis=1, kind="stable")[:, :k])
    np.testing.assert_allclose(distances, np.sort(everything, axis=1)[:, :k], rtol=1e-6)


@pytest.mark.parametrize(("count", "dim", "k"), [(1, 2, 1), (50, 1, 50), (2000, 3, 5), (500, 24, 10)])
def test_search_matches_brute_force_without_a_copy(neighbours, count, dim, k):
    data, queries = points(1, count, dim), points(2, 33, dim)
    index = neighbours.new_index(data)
    with neighbours.runtime.no_copies():
        result = index.search(queries, k)
    assert_is_nearest(result, data, queries, k)


def test_results_are_in_the_framework_of_the_queries(neighbours):
    data, queries = points(1, 100), points(2, 4)
    rows, distances = neighbours.new_index(data).search(torch.from_numpy(queries), k=2)
    assert (rows.dtype, distances.dtype) == (torch.int64, torch.float32)
    assert_is_nearest((rows.numpy(), distances.numpy()), data, queries, 2)


def test_the_index_does_not_depend_on_the_array(neighbours):
    data, queries = points(1, 1000), points(2, 10)
    index = neighbours.new_index(data)
    data[:] = np.nan
    del data
    assert neighbours.runtime.stats().live_imports == 0
    assert_is_nearest(index.search(queries, 3), points(1, 1000), queries, 3)


def test_queries_in_another_order_are_packed(neighbours):
    data, queries = points(1, 100), np.asfortranarray(points(2, 4))
    index = neighbours.new_index(data)
    before = neighbours.runtime.stats().copies
    assert_is_nearest(index.search(queries, 2), data, queries, 2)
    assert neighbours.runtime.stats().copies == before + 1


def test_bad_searches_raise(neighbours):
    index = neighbours.new_index(points(1, 5))
    with pytest.raises(neighbours.ErrCount, match="want 1 to 5, got 6"):
        index.search(points(2, 1), 6)
    with pytest.raises(ValueError, match="want 3 coordinates, got 4"):
        index.search(points(2, 1, dim=4), 1)


def test_demo(neighbours):
    lines = run([sys.executable, ROOT / "examples/neighbours/demo.py"], timeout=120).stdout.splitlines()
    assert lines[:2] == ["50000 points, 1 copy", "nearest rows [7, 42], as ndarray"]
    assert lines[-1].startswith("ValueError: Index.search() argument 'queries'")
