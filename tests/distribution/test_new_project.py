"""The project that `dlpackgo new` writes, built where dlpackgo is not installed."""

import email
import shutil
import sys
import tarfile
from pathlib import Path

import pytest

from environments import ISOLATED, Venv, read_wheel, snapshot, write_tree
from support import StrPath, dlpackgo, install_wheel, run, run_python

USES_OURS = """package my_lib

import (
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlgonum"
)

func Trace(v dlpack.MutView[float64]) (float64, error) {
	m, err := dlgonum.Dense(v)
	if err != nil {
		return 0, err
	}
	return m.Trace(), nil
}
"""


@pytest.fixture
def project(tmp_path: Path) -> Path:
    """A new project that has been moved."""
    dlpackgo("new", "My-Lib", cwd=tmp_path)
    return (tmp_path / "My-Lib").rename(tmp_path / "moved, it's here")


def edit(path: Path, old: str, new: str) -> None:
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def test_go_test_and_pip_install(project: Path, tmp_path: Path) -> None:
    (project / "trace.go").write_text(USES_OURS)
    before = snapshot(project)
    tested = run(["go", "test", "./..."], cwd=project, env={"GOPROXY": "off"})
    assert tested.stdout.split()[:2] == ["ok", "example.com/my_lib"]

    venv = Venv(tmp_path / "venv")
    venv.pip("install", f"{project}[test]")
    after = snapshot(project)
    assert [path for path in before if path.is_file() and after[path] != before[path]] == []
    assert "2 passed" in run([venv.python, "-m", "pytest"], cwd=project, env=ISOLATED).stdout
    code = """
        import importlib.util, numpy as np, my_lib
        print(my_lib.trace(np.eye(3)), importlib.util.find_spec("dlpackgo"))
    """
    assert venv.run_python(code).stdout == "3.0 None\n"


def test_go_mod_is_tidy(project: Path) -> None:
    before = (project / "go.mod").read_text()
    run(["go", "mod", "tidy"], cwd=project)
    assert (project / "go.mod").read_text() == before


def test_editable_install_follows_the_source(project: Path, tmp_path: Path) -> None:
    source = write_tree(project, {"answer.go": "package my_lib\n\nfunc Answer() int { return 1 }\n"})
    venv = Venv(tmp_path / "venv")
    venv.pip("install", "-e", project)
    code = "import my_lib; print(my_lib.answer())"
    # With no go on its PATH, this import could not have rebuilt anything.
    assert venv.run_python(code).stdout == "1\n"

    edit(source / "answer.go", "1", "oops")
    broken = run_python(code, python=venv.python, env=ISOLATED, check=False)
    assert "ImportError: rebuilding my_lib failed" in broken.stderr
    assert f"{project}/answer.go:3:28: undefined: oops" in broken.stderr

    edit(source / "answer.go", "oops", "2")
    shutil.rmtree(project / "build")
    assert run_python(code, python=venv.python, env=ISOLATED).stdout == "2\n"

    project.rename(tmp_path / "gone")
    assert "ImportError: the project is no longer in" in venv.run_python(code, check=False).stderr


def test_sdist_and_its_wheel_honour_the_metadata(project: Path, tmp_path: Path) -> None:
    edit(project / "pyproject.toml", 'name = "my_lib"', 'name = "Other.Name"\nlicense-files = ["TERMS"]')
    edit(project / "pyproject.toml", '"0.1.0"', '"2.0rc1"\ndependencies = ["numpy>=2"]')
    edit(project / "pyproject.toml", "[tool.dlpackgo]", '[project.scripts]\nn = "my_lib:f"\n[tool.dlpackgo]')
    left_out = ["build/old.py", ".env", "env/pyvenv.cfg", "data/big.bin"]
    write_tree(project, {"TERMS": "text", ".gitignore": "/data/\n", **dict.fromkeys(left_out, "")})
    run(["git", "init"], cwd=project)

    build: list[StrPath] = [sys.executable, "-m", "build", "--no-isolation", project, "-o"]
    run([*build, tmp_path / "first"], env=ISOLATED)
    run([*build, tmp_path / "second", "--sdist"], env=ISOLATED)
    sdist = tmp_path / "first/other_name-2.0rc1.tar.gz"
    assert sdist.read_bytes() == (tmp_path / "second" / sdist.name).read_bytes()
    with tarfile.open(sdist) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert {"PKG-INFO", "go.mod", "lib.go", "_dlpackgo/internal/build/build.go"} <= names
    assert names.isdisjoint(left_out)

    (wheel,) = tmp_path.glob("first/other_name-2.0rc1-cp311-abi3-*.whl")
    files = read_wheel(wheel)
    info = "other_name-2.0rc1.dist-info"
    metadata = email.message_from_bytes(files[f"{info}/METADATA"])
    assert metadata["Name"] == "Other.Name"
    assert metadata["Requires-Dist"] == "numpy>=2"
    assert files[f"{info}/licenses/TERMS"] == b"text"
    assert files[f"{info}/entry_points.txt"] == b"[console_scripts]\nn = my_lib:f\n"
    assert "my_lib/_ext.abi3.so" in files


def test_sdist_builds_elsewhere_with_all_that_go_needs(project: Path, tmp_path: Path) -> None:
    source = """package my_lib

import (
	"embed"

	"example.com/core"
)

//go:embed all:assets generated.txt
var assets embed.FS

func Read(name string) (string, error) {
	text, err := assets.ReadFile(name)
	return string(text), err
}

func Answer() int { return core.Answer() }
"""
    embedded = ["assets/.hidden", "assets/.dir/_file", "assets/__pycache__/x", "generated.txt"]
    ignored = "/generated.txt\n/_dlpackgo/\n/README.md\n"
    write_tree(project, {"read.go": source, ".gitignore": ignored, **{name: name for name in embedded}})
    core = {
        "go.mod": "module example.com/core\ngo 1.22\n",
        "core.go": 'package core\n// #include ".c/n.h"\nimport "C"\nfunc Answer() int { return C.N }',
        ".c/n.h": "#define N 42\n",
        "private.txt": "",
    }
    write_tree(tmp_path / "core", core)
    with (project / "go.mod").open("a") as go_mod:
        go_mod.write("require example.com/core v0.0.0\nreplace example.com/core => ../core\n")
    run(["git", "init"], cwd=project)

    build: list[StrPath] = [sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path / "out"]
    run([*build, "--sdist", project], env=ISOLATED)
    shutil.rmtree(project)
    shutil.rmtree(tmp_path / "core")
    shutil.unpack_archive(tmp_path / "out/my_lib-0.1.0.tar.gz", tmp_path / "elsewhere")
    (unpacked,) = (tmp_path / "elsewhere").iterdir()
    assert list(unpacked.rglob("private.txt")) == []
    run([*build, "--wheel", unpacked], env=ISOLATED)
    install_wheel(*tmp_path.glob("out/*.whl"), tmp_path / "site")
    code = f"import my_lib; print(my_lib.answer(), *map(my_lib.read, {embedded}))"
    assert run_python(code, env={"PYTHONPATH": str(tmp_path / "site")}).stdout.split() == ["42", *embedded]


def test_sdist_of_a_project_inside_its_go_module(project: Path, tmp_path: Path) -> None:
    module = {"go.mod": "module above\ngo 1.22\n", "a.go": "package above\nfunc Answer() int { return 42 }"}
    project = project.rename(write_tree(tmp_path / "module", module) / "python")
    edit(project / "pyproject.toml", 'package = "."', 'package = ".."')
    # This makes the wheel from the sdist, in a temporary directory.
    run([sys.executable, "-m", "build", "--no-isolation", project, "-o", tmp_path / "out"], env=ISOLATED)
    install_wheel(*tmp_path.glob("out/*.whl"), tmp_path / "site")
    code = "import my_lib; print(my_lib.answer())"
    assert run_python(code, env={"PYTHONPATH": str(tmp_path / "site")}).stdout == "42\n"


def test_sdist_that_could_not_be_built_is_refused(project: Path, tmp_path: Path) -> None:
    write_tree(tmp_path, {"shared.h": ""})
    write_tree(project, {"c.go": 'package my_lib\n// #include "../shared.h"\nimport "C"'})
    done = run([sys.executable, "-m", "build", "--no-isolation", "--sdist", project], check=False)
    assert done.returncode == 1
    assert f"uses {tmp_path}/shared.h, which is outside its module" in done.stdout + done.stderr
    assert list(project.glob("dist/*")) == []


def test_misspelt_setting(project: Path) -> None:
    edit(project / "pyproject.toml", 'package = "."', 'pakage = "."')
    done = run([sys.executable, "-m", "build", "--no-isolation", "--wheel", project], check=False)
    assert done.returncode == 1
    assert (
        "dlpackgo: [tool.dlpackgo] takes the strings package and name, not pakage"
        in done.stdout + done.stderr
    )


def test_new_leaves_a_used_directory_alone(tmp_path: Path) -> None:
    directory = write_tree(tmp_path / "used", {"go.mod": "mine"})
    before = snapshot(directory)
    done = dlpackgo("new", directory, check=False)
    assert done.returncode == 1
    assert f"dlpackgo: {directory} is not empty" in done.stderr
    assert snapshot(directory) == before
