"""Keep a k-d tree in Go and search it from NumPy."""

import neighbours
import numpy as np


def main() -> None:
    random = np.random.default_rng(0)
    points = random.random((50_000, 3), dtype=np.float32)
    queries = points[[7, 42]] + np.float32(1e-4)

    # A Go struct is a Python class. NewIndex keeps its argument, so it gets a copy ...
    index = neighbours.new_index(points)
    print(f"{index.len()} points, {neighbours.runtime.stats().copies} copy")

    # ... and the index does not depend on what becomes of the array.
    points[:] = 0
    del points

    # Search only reads the queries. Its results are a tuple, in the framework of the queries.
    with neighbours.runtime.no_copies():
        rows, distances = index.search(queries, k=3)
    print(f"nearest rows {rows[:, 0].tolist()}, as {type(rows).__name__}")
    print(distances.round(4))

    # The shape in the directive is checked before the Go function runs.
    try:
        index.search(queries[0], k=3)
    except ValueError as error:
        print(f"ValueError: {error}")


if __name__ == "__main__":
    main()
