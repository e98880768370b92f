"""hnsw, orb, and gonum's graphs and trees, against NumPy and SciPy."""

import gc
import io

import numpy as np
import scipy.sparse.csgraph
import scipy.spatial
from numpy.testing import assert_allclose


def test_hnsw_finds_rows_that_were_dropped(library):
    hnsw, rows = library("hnsw"), np.random.default_rng(0).normal(size=(16, 8)).astype(np.float32)
    graph, given = hnsw.new_graph[int](), rows.copy()
    graph.distance = hnsw.euclidean_distance
    graph.add(*(hnsw.make_node(i, row) for i, row in enumerate(given)))
    given[:] = np.nan
    del given
    gc.collect()

    saved, loaded = io.BytesIO(), hnsw.new_graph[int]()
    graph.export(saved)  # which knows the distance only as Go's own function
    loaded.import_(saved.getvalue())
    for index in (graph, loaded):
        assert len(index) == 16  # so few that each is a neighbour of all, and the search is exact
        for query in rows + 0.01:
            (found,) = index.search(query, 1)
            assert found.key == np.linalg.norm(rows - query, axis=1).argmin()
            assert_allclose(found.value, rows[found.key])


def douglas_peucker(points, threshold):
    start, span = points[0], points[-1] - points[0]
    along = np.clip((points - start) @ span / (span @ span), 0, 1)
    distances = np.linalg.norm(points - start - along[:, None] * span, axis=1)
    if distances.max() <= threshold:
        return points[[0, -1]]
    at = distances.argmax()
    return np.vstack(
        [douglas_peucker(points[: at + 1], threshold)[:-1], douglas_peucker(points[at:], threshold)]
    )


def test_orb_measures_and_simplifies_in_place(library):
    orb, points = library("orb"), np.random.default_rng(0).normal(size=(200, 2)).cumsum(axis=0)
    hull, want = scipy.spatial.ConvexHull(points), douglas_peucker(points, 2)
    corners, simplifier = points[[*hull.vertices, hull.vertices[0]]], orb.simplify.douglas_peucker(2)
    assert_allclose(simplifier.simplify(orb.LineString(points.copy())), want)
    with orb.runtime.no_copies():
        assert_allclose(
            orb.planar.length(orb.LineString(points)), np.linalg.norm(np.diff(points, axis=0), axis=1).sum()
        )
        assert_allclose(orb.planar.area(orb.Polygon([corners])), hull.volume)
        assert orb.planar.ring_contains(corners, points.mean(axis=0)) and orb.Ring(corners).closed()
        assert_allclose(simplifier.line_string(points), want)


def test_graph_runs_dijkstra(library):
    graph, rng = library("graph"), np.random.default_rng(0)
    weights = rng.uniform(1, 9, (30, 30)) * (rng.random((30, 30)) < 0.1) * (1 - np.eye(30))
    simple, g = graph.simple, graph.simple.new_weighted_directed_graph(0, np.inf)
    for i, j in zip(*weights.nonzero(), strict=True):
        g.set_weighted_edge(simple.WeightedEdge(simple.Node(i), simple.Node(j), weights[i, j]))
    start = int(weights.nonzero()[0][0])
    shortest, want = (
        graph.path.dijkstra_from(simple.Node(start), g),
        scipy.sparse.csgraph.dijkstra(weights, indices=start),
    )
    assert_allclose([shortest.weight_to(i) for i in range(30)], want)
    route, length = shortest.to(int(np.where(np.isfinite(want), want, 0).argmax()))
    assert len(route) > 2
    assert_allclose(weights[route[:-1], [node.id() for node in route[1:]]].sum(), length)


def test_kdtree_answers_as_scipy_does(library):
    kdtree, rng = library("kdtree"), np.random.default_rng(0)
    points = rng.random((500, 3))
    tree, theirs = kdtree.new(kdtree.Points(points.copy()), False), scipy.spatial.KDTree(points)
    for query in rng.random((20, 3)):
        distances, indexes = theirs.query(query, 4)
        nearest, squared = tree.nearest(kdtree.Point(query))
        assert_allclose([*nearest, squared], [*points[indexes[0]], distances[0] ** 2])
        keeper = kdtree.new_n_keeper(4)
        tree.nearest_set(keeper, kdtree.Point(query))
        assert_allclose(sorted(found.dist for found in keeper.heap), distances**2)
