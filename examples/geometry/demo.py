"""Measures and simplifies a circle of a million points."""

import numpy as np
import orb


def main() -> None:
    angles = np.linspace(0, 2 * np.pi, 1_000_000)
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    with orb.runtime.no_copies():
        print(f"length {orb.planar.length(orb.LineString(points)):.5f}")
        print(f"area   {orb.planar.area(orb.Ring(points)):.5f}")
        corners = orb.simplify.douglas_peucker(0.01).line_string(points.copy())
    print(f"{len(corners)} points stay within 0.01, and measure {orb.planar.length(corners):.3f}")


if __name__ == "__main__":
    main()
