"""The project that `dlpackgo new` writes, built where dlpackgo is not installed."""

import email
import re
import shutil
import sys
import tarfile
from pathlib import Path

import pytest

from environments import ISOLATED, Venv, edit, read_wheel, snapshot, write_tree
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


def test_go_test_and_pip_install(project: Path, tmp_path: Path) -> None:
    (project / "trace.go").write_text(USES_OURS)
    before = snapshot(project)
    tested = run(["go", "test", "./..."], cwd=project, env={"GOPROXY": "off"})
    assert tested.stdout.split()[:2] == ["ok", "example.com/my_lib"]

    venv = Venv(tmp_path / "venv")
    venv.pip("install", f"{project}[test]")
    after = snapshot(project)
    assert [path for path in before if path.is_file() and after[path] != before[path]] == []
    assert "3 passed" in run([venv.python, "-m", "pytest"], cwd=project, env=ISOLATED).stdout
    code = """
        import importlib.util, numpy as np, my_lib
        print(my_lib.trace(np.eye(3)), my_lib.runtime.stats().copies, importlib.util.find_spec("dlpackgo"))
    """
    assert venv.run_python(code).stdout == "3.0 0 None\n"

    mypy: list[StrPath] = [sys.executable, "-m", "mypy", "--strict", "--python-executable", venv.python]
    run([*mypy, "-p", "my_lib"], cwd=tmp_path, env=ISOLATED)
    use = "import my_lib\nx: float = my_lib.trace(bytearray())\nmy_lib.runtime.stats()\nmy_lib.unit_vector(x)"
    errors = run([*mypy, "-c", use], cwd=tmp_path, env=ISOLATED, check=False).stdout
    assert re.findall(r":(\d+): error", errors) == ["4"], errors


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


def test_editable_install_follows_the_python_with_no_go(project: Path, tmp_path: Path) -> None:
    venv = Venv(tmp_path / "venv")
    venv.pip("install", "-e", project)
    python = project / "python"
    edit(python / "my_lib/__init__.py", "def unit_vector", "def renamed")
    write_tree(python, {"my_lib/sub/new.py": "N = 1", "other.py": "M = 2"})
    code = "import other, my_lib.sub.new; print(my_lib.renamed([2]), my_lib.sub.new.N, other.M)"
    assert venv.run_python(code).stdout == "[1.0] 1 2\n"

    shutil.rmtree(python / "my_lib/sub")
    assert "No module named 'my_lib.sub'" in venv.run_python(code, check=False).stderr
    run([venv.python, "-c", "import my_lib._go"], cwd=python, env=ISOLATED)

    write_tree(python, {"my_lib/_go.py": ""})
    assert f"{python}/my_lib/_go.py would overwrite" in venv.run_python(code, check=False).stderr


def test_python_ships_through_the_sdist(project: Path, tmp_path: Path) -> None:
    shipped = {"my_lib/data/ignored.csv": "1,2", "my_lib/more.pyi": "N: int", "other/__init__.py": "M = 2"}
    write_tree(project / "python", {**shipped, "my_lib/.secret": "", "my_lib/__pycache__/old.pyc": ""})
    write_tree(project, {".gitignore": "*.csv\n"})
    run(["git", "init"], cwd=project)
    done = run([sys.executable, "-m", "build", "--no-isolation", project, "-o", tmp_path], env=ISOLATED)
    assert "left out" not in done.stdout + done.stderr
    files = read_wheel(*tmp_path.glob("*.whl"))
    assert {name: files[name].decode() for name in shipped} == shipped
    assert files["my_lib/__init__.py"] == (project / "python/my_lib/__init__.py").read_bytes()
    assert {"my_lib/_go.pyi", "my_lib/runtime/__init__.py", "my_lib/py.typed"} <= files.keys()
    assert [name for name in files if "/." in name or "__pycache__" in name] == []


def test_python_that_is_left_out_is_a_warning(project: Path, tmp_path: Path) -> None:
    warning = "dlpackgo: warning: the Python package python/my_lib is left out"
    done = dlpackgo("build", "-o", tmp_path / "plain", ".", cwd=project)
    assert f"{warning}, since `dlpackgo build` packs only bindings: run `pip wheel .`" in done.stderr

    edit(project / "pyproject.toml", 'python-source = "python"', "")
    build: list[StrPath] = [sys.executable, "-m", "build", "--no-isolation", "--wheel", project]
    done = run([*build, "-o", tmp_path], env=ISOLATED)
    assert (done.stdout + done.stderr).count(warning) == 1
    assert 'set python-source = "python"' in done.stdout + done.stderr
    assert b"def normalize" in read_wheel(*tmp_path.glob("*.whl"))["my_lib/__init__.pyi"]


def test_plain_build_needs_no_readable_pyproject(project: Path, tmp_path: Path) -> None:
    write_tree(project, {"pyproject.toml": "["})
    done = dlpackgo("build", "-o", tmp_path, ".", cwd=project)
    assert "warning: cannot tell whether Python is left out: cannot read" in done.stderr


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
    assert "dlpackgo: [tool.dlpackgo] has no setting pakage: want one of" in done.stdout + done.stderr


def test_new_leaves_a_used_directory_alone(tmp_path: Path) -> None:
    directory = write_tree(tmp_path / "used", {"go.mod": "mine"})
    before = snapshot(directory)
    done = dlpackgo("new", directory, check=False)
    assert done.returncode == 1
    assert f"dlpackgo: {directory} is not empty" in done.stderr
    assert snapshot(directory) == before
