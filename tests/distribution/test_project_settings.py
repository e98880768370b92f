"""How the backend reads a project: its settings, its hand-written Python, and what it warns of."""

import json
import re
from pathlib import Path

import pytest

from dlpackgo_build import BuildError, command, editable, left_out, staged
from dlpackgo_build.project import Project
from environments import write_tree

PYPROJECT = """[build-system]
build-backend = "dlpackgo_build.backend"
[project]
name = "lib"
[tool.dlpackgo]
"""
SOURCE = 'python-source = "python"'


def read(root: Path, settings: str, *files: str) -> Project:
    return Project.read(
        write_tree(root, {"pyproject.toml": PYPROJECT + settings, **dict.fromkeys(files, "x")})
    )


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("package = []", "package is empty"),
        ("package = [1]", "package must be a string or a list of strings, not [1]"),
        ('name = ["a"]', "name must be a string"),
        ('directives = "F skip"', "directives must be a list of strings"),
        ('python-source = "missing"', "'missing' is not a directory of the project"),
        ('python-source = ""', "'' is not a directory of the project"),
        ('python-source = "a/../.."', "stays inside the project"),
        ('python-source = "/usr"', "stays inside the project"),
        ("name = ", "cannot read"),
    ],
)
def test_bad_setting(setting: str, message: str, tmp_path: Path) -> None:
    with pytest.raises(BuildError, match=re.escape(message)):
        read(tmp_path, setting)


def test_entry_of_an_sdist(tmp_path: Path) -> None:
    entry = json.dumps({"directory": "_go_modules/0", "package": ["m/a"], "imports": ["m/b"]})
    project = read(write_tree(tmp_path, {"_go_modules/entry.json": entry}), 'package = ".."')
    assert (project.settings.packages, project.go_directory) == (["m/a"], tmp_path / "_go_modules/0")
    assert project.settings.imports == ["m/b"]


def test_what_ships(tmp_path: Path) -> None:
    shipped = ["lib/extra.py", "lib/data/table.csv", "lib/extra.pyi", "other/__init__.py", "single.py"]
    hidden = ["lib/.env", "lib/.cache/x", "lib/__pycache__/extra.pyc", "env/pyvenv.cfg"]
    python = read(tmp_path, SOURCE, *(f"python/{name}" for name in shipped + hidden)).python
    assert (sorted(python.files), python.api_module) == (sorted(shipped), "__init__")
    assert read(tmp_path, SOURCE, "python/lib/__init__.py").python.api_module == "_go"
    assert list(read(tmp_path, 'python-source = "."', "lib/a.py", "a.go").python.files) == ["lib/a.py"]


def test_links_are_followed_but_not_in_a_ring(tmp_path: Path) -> None:
    write_tree(tmp_path, {"python/lib/a.py": "", "assets/b.txt": ""})
    (tmp_path / "python/lib/assets").symlink_to("../../assets")
    assert list(read(tmp_path, SOURCE).python.files) == ["lib/a.py", "lib/assets/b.txt"]
    (tmp_path / "assets/back").symlink_to("../python")
    with pytest.raises(BuildError, match="is a link to a directory that holds it"):
        read(tmp_path, SOURCE)


GENERATED = ["lib/__init__.py", "lib/geo.py", "lib/_ext.abi3.so", "lib/runtime/__init__.py", "lib/py.typed"]


@pytest.mark.parametrize(
    "name", ["geo.py", "geo/__init__.py", "geo/more.py", "runtime.py", "_ext.py", "__init__.pyi", "py.typed"]
)
def test_file_in_the_way_of_a_generated_one(name: str, tmp_path: Path) -> None:
    with pytest.raises(BuildError, match=re.escape(f"{tmp_path}/python/lib/{name} would overwrite or hide")):
        read(tmp_path, SOURCE, f"python/lib/{name}").python.beside(GENERATED)


def test_files_that_are_in_nobodys_way(tmp_path: Path) -> None:
    write_tree(tmp_path, {"python/lib/py.typed": ""})
    python = read(tmp_path, SOURCE, "python/lib/geo.json", "python/lib/geo/table.csv").python
    assert sorted(python.beside(GENERATED)) == ["lib/geo.json", "lib/geo/table.csv"]


@pytest.mark.parametrize(
    ("settings", "file", "remedy"),
    [
        ("", "python/lib/__init__.py", 'set python-source = "python"'),
        ("", "src/other/__init__.py", 'set python-source = "src"'),
        ("", "py/lib/extra.py", 'set python-source = "py"'),
        ("", "lib/__init__.py", 'set python-source = "."'),
        ("", "other/__init__.py", "move it into python/ and set"),
        (SOURCE, "other/__init__.py", "move it into python"),
        (SOURCE, "python/lib/__init__.py", None),
        ("", "tests/__init__.py", None),
        ("", "tests/lib/test_it.py", None),
        ("", ".old/lib/__init__.py", None),
        ("", "lib/lib.go", None),
    ],
)
def test_warning(settings: str, file: str, remedy: str | None, tmp_path: Path) -> None:
    project = read(tmp_path, settings, file, "python/README")
    warnings = left_out.warnings(tmp_path, project.name, project.python.files.values())
    start = f"warning: the Python package {Path(file).parent} is left out of the wheel: {remedy}"
    assert [line[: len(start)] for line in warnings] == ([start] if remedy else [])


def test_warning_for_a_plain_build(tmp_path: Path) -> None:
    write_tree(tmp_path, {"python/lib/__init__.py": ""})
    (line,) = left_out.warnings(tmp_path, "lib", shipped=None)
    assert '`dlpackgo new` project, then set python-source = "python"' in line
    write_tree(tmp_path, {"pyproject.toml": PYPROJECT.replace("dlpackgo_build.backend", "another")})
    assert left_out.warnings(tmp_path, "lib", shipped=None) == []


@pytest.mark.parametrize(
    ("settings", "package", "first_step"),
    [
        (SOURCE, "python/lib", ""),
        (SOURCE, "other", "move it into python, then "),
        ('python-source = "."', "lib", ""),
        ("", "lib", 'set python-source = "." in [tool.dlpackgo], then '),
    ],
)
def test_advice_for_a_plain_build(settings: str, package: str, first_step: str, tmp_path: Path) -> None:
    read(tmp_path, settings, f"{package}/__init__.py", "python/README")
    (line,) = left_out.warnings(tmp_path, "lib", shipped=None)
    assert line.endswith(f"packs only bindings: {first_step}run `pip wheel .` in {tmp_path}")


def test_what_rebuilds_an_editable_install(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    builds = []

    def build_package(packages: list[str], name: str, api: str, flags: list[str], **_: object) -> object:
        builds.append((packages, api, flags[1:]))
        return staged.Package(name, "0.0.0", "A summary", "tag", api, {f"{name}/{api}.py": b""}, licences={})

    monkeypatch.setattr(command, "build_package", build_package)
    editable.refresh(read(tmp_path, SOURCE, "python/lib/a.py"))
    editable.refresh(read(tmp_path, SOURCE, "python/lib/b.py"))
    editable.refresh(read(tmp_path, SOURCE, "python/lib/__init__.py"))
    editable.refresh(read(tmp_path, SOURCE + '\ndirectives = ["F skip"]'))
    editable.refresh(read(tmp_path, SOURCE + '\ndirectives = ["F skip"]\npackage = [".", "./a"]'))
    assert builds == [
        (["."], "__init__", []),
        (["."], "_go", []),
        (["."], "_go", ["--directive=F skip"]),
        ([".", "./a"], "_go", ["--directive=F skip"]),
    ]
