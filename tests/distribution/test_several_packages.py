"""One wheel from several Go packages, and directives from outside their code."""

import sys
from pathlib import Path

import pytest

from environments import ISOLATED, read_wheel, snapshot, write_tree
from support import dlpackgo, install_wheel, run, run_python

SHAPES = {
    "go.mod": "module example.com/shapes/v2\ngo 1.26\n",
    "shapes.go": """package shapes

import "example.com/shapes/v2/geo"

func Origin() *geo.Point { return &geo.Point{Name: "origin"} }
""",
    "geo/geo.go": """package geo

type Point struct {
	Name string
	X, Y float64
}

func Sum(x []float64) (sum float64) {
	for _, v := range x {
		sum += v
	}
	return sum
}

func Secret() int { return 1 }
""",
    "ops/two-d/move.go": """package twod

import "example.com/shapes/v2/geo"

func Move(p *geo.Point, dx float64) { p.X += dx }

func Secret() int { return 2 }
""",
    "runtime/runtime.go": "package runtime\n\nfunc Answer() int { return 42 }\n",
    "internal/hidden/hidden.go": "package hidden\n\nfunc Seven() int { return 7 }\n",
    "cmd/tool/main.go": "package main\n\nfunc main() {}\n",
}


@pytest.fixture(scope="module")
def shapes(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return write_tree(tmp_path_factory.mktemp("shapes"), SHAPES)


def build(cwd: Path, out: Path, *args: str) -> Path:
    return Path(dlpackgo("build", "-o", out, *args, cwd=cwd).stdout.splitlines()[-1])


def output_of(wheel: Path, code: str) -> str:
    install_wheel(wheel, wheel.parent / "site")
    return run_python(code, env={"PYTHONPATH": str(wheel.parent / "site")}).stdout


@pytest.fixture(scope="module")
def whole(shapes: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    before = snapshot(shapes)
    wheel = build(shapes, tmp_path_factory.mktemp("whole"), "./...")
    assert snapshot(shapes) == before
    return wheel


def test_objects_pass_between_submodules(whole: Path) -> None:
    code = """
        import sys, shapes
        print("shapes.ops.two_d" in sys.modules)
        p = shapes.origin()
        shapes.ops.two_d.move(p, 3)
        from shapes.geo import Point
        print(type(p) is Point, p.x, shapes.runtime_.answer(), shapes.runtime.stats().copies)
        print(hasattr(shapes, "internal"), hasattr(shapes, "cmd"))
    """
    assert whole.name.startswith("shapes-0.0.0-")
    assert output_of(whole, code) == "False\nTrue 3.0 42 0\nFalse False\n"


def test_any_way_to_name_them_gives_the_same_bytes(whole: Path, tmp_path: Path) -> None:
    copy = write_tree(tmp_path / "copy", SHAPES)
    again = build(copy / "geo", tmp_path, "../runtime", ".", "example.com/shapes/v2/ops/...", "..", ".")
    assert read_wheel(again) == read_wheel(whole)


def test_no_package_at_the_prefix(shapes: Path, tmp_path: Path) -> None:
    wheel = build(shapes, tmp_path, "./geo", "./internal/hidden")
    code = "import shapes; print(shapes.geo.sum([1, 2]), shapes.internal.hidden.seven())"
    assert output_of(wheel, code) == "3.0 7\n"


def test_no_common_prefix_needs_a_name(shapes: Path, tmp_path: Path) -> None:
    done = dlpackgo("build", "./geo", "math/bits", cwd=shapes, check=False)
    assert (done.returncode, "choose a name with --name" in done.stderr) == (1, True)
    wheel = build(shapes, tmp_path, "./geo", "math/bits", "--name", "both")
    code = "import both; print(both.example_com.shapes.v2.geo.secret(), both.math.bits.ones_count64(7))"
    assert output_of(wheel, code) == "1 3\n"


def test_fetched_pattern_has_its_modules_version(tmp_path: Path) -> None:
    wheel = build(tmp_path, tmp_path, "gonum.org/v1/gonum/floats/...@v0.18.0")
    assert wheel.name.startswith("floats-0.18.0-")
    code = "import floats; print(floats.sum([1, 2]), floats.scalar.same(1, 1))"
    assert output_of(wheel, code) == "3.0 True\n"


def test_pattern_that_matches_one_is_like_naming_it(shapes: Path, tmp_path: Path) -> None:
    by_pattern, by_name = build(shapes, tmp_path / "a", "./ops/..."), build(shapes, tmp_path, "./ops/two-d")
    assert (by_pattern.name, read_wheel(by_pattern)) == (by_name.name, read_wheel(by_name))


def test_directives(shapes: Path, tmp_path: Path) -> None:
    directives = ["--directive", "geo.Sum arg x shape=(2,)", "--directive", "Sec* skip"]
    wheel = build(shapes, tmp_path, *directives, "./...")
    code = """
        import shapes
        print(shapes.geo.sum([1, 2]), hasattr(shapes.geo, "secret"), hasattr(shapes.ops.two_d, "secret"))
        try:
            shapes.geo.sum([1, 2, 3])
        except ValueError as error:
            print("want shape (2,)" in str(error))
    """
    assert output_of(wheel, code) == "3.0 False False\nTrue\n"


def test_directive_that_applies_nowhere(shapes: Path, tmp_path: Path) -> None:
    done = dlpackgo("build", "-o", tmp_path, "--directive", "Nothing* skip", "./geo", cwd=shapes, check=False)
    assert (done.returncode, "Nothing*" in done.stderr, list(tmp_path.iterdir())) == (1, True, [])


def test_project_of_several_packages_builds_from_its_sdist(tmp_path: Path) -> None:
    project = write_tree(tmp_path / "module", SHAPES) / "shapes"
    dlpackgo("new", project)
    text = (project / "pyproject.toml").read_text()
    settings = 'directives = ["geo.Secret skip"]\npackage = ["..", "../geo", "../ops/..."]'
    (project / "pyproject.toml").write_text(text.replace('package = "."', settings))
    run([sys.executable, "-m", "build", "--no-isolation", project, "-o", tmp_path / "out"], env=ISOLATED)
    code = """
        import shapes
        from shapes._go import geo, ops
        print(type(shapes.origin()) is geo.Point, hasattr(geo, "secret"), ops.two_d.secret())
    """
    (wheel,) = tmp_path.glob("out/*.whl")
    assert output_of(wheel, code) == "True False 2\n"
