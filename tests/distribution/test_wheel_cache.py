"""The tests' own cache of wheels. A stale one would let a broken change pass."""

import zipfile
from pathlib import Path

import pytest

import wheel_cache
from environments import write_tree
from support import Built, Recipe

MODULE = {
    "go.mod": "module example.com/m\ngo 1.26\n",
    "top/top.go": 'package top\n\nimport _ "example.com/m/dep"\n',
    "dep/dep.go": "package dep\n",
    "dep/data/embedded.txt": "",
    "unused/unused.go": "package unused\n",
}
TOP = Recipe(("./top",))


@pytest.fixture
def module(tmp_path: Path) -> Path:
    return write_tree(tmp_path / "module", MODULE)


@pytest.fixture
def builds(monkeypatch: pytest.MonkeyPatch) -> list[tuple[str, ...]]:
    """The arguments of each build. The builds write an empty wheel."""
    builds = []

    def build_wheel(arguments: tuple[str, ...], out: Path, **_: object) -> Built:
        builds.append(arguments)
        out.mkdir()
        with zipfile.ZipFile(out / "top.whl", "w") as archive:
            archive.writestr("top/__init__.py", "")
        return Built("top", out / "top.whl", f"report {len(builds)}")

    monkeypatch.setattr(wheel_cache, "build_wheel", build_wheel)
    return builds


@pytest.mark.parametrize(
    ("edited", "report"),
    [
        ("top/top.go", "report 2"),
        ("top/new.go", "report 2"),
        ("dep/dep.go", "report 2"),
        ("dep/data/embedded.txt", "report 2"),
        ("unused/unused.go", "report 1"),
    ],
)
def test_an_edit_builds_again_if_the_package_may_use_the_file(
    module: Path, builds: list[tuple[str, ...]], edited: str, report: str, tmp_path: Path
) -> None:
    assert wheel_cache.WheelCache(tmp_path / "cache", module, "one").get(TOP).report == "report 1"
    write_tree(module, {edited: MODULE.get(edited, "package top\n") + "// edited\n"})
    assert wheel_cache.WheelCache(tmp_path / "cache", module, "one").get(TOP).report == report


def test_another_recipe_or_builder_builds_again(
    module: Path, builds: list[tuple[str, ...]], tmp_path: Path
) -> None:
    cache = wheel_cache.WheelCache(tmp_path / "cache", module, "one")
    for recipe in 2 * [TOP, Recipe(("./top",), "named"), Recipe(("--target=macos-arm64", "./top"))]:
        old = cache.get(recipe)
    assert len(builds) == 3
    assert wheel_cache.WheelCache(tmp_path / "cache", module, "another").get(TOP).report == "report 4"
    assert not old.wheel.exists()
