"""A project for someone else's library: its names, its old pickles, and the tools that its users have."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from environments import ISOLATED, edit, read_wheel, write_tree
from support import dlpackgo, run, run_python, unpack_wheel
from type_checker import mypy_strict

LIBRARY = {
    "go.mod": "module example.com/their-lib/v2\ngo 1.26\n",
    "lib.go": """package lib

import (
	"bytes"
	"errors"
	"image"
)

var ErrEmpty = errors.New("empty")

type File struct{ Name string }

type part struct{ N int }

type Stack[T int] struct{ Items []T }

func Open(name string) (*File, error) {
	if name == "" {
		return nil, ErrEmpty
	}
	return &File{name}, nil
}

func Part() *part { return &part{1} }

func Format(data []byte) (string, error) {
	_, name, err := image.DecodeConfig(bytes.NewReader(data))
	return name, err
}
""",
    "text/text.go": "package text\n\ntype Word struct{ Text string }\n",
    "text/html/html.go": "package html\n\ntype Tag struct{ Name string }\n\nfunc Escape() {}\n",
}
GIF = b"GIF89a\x01\x00\x01\x00\x00\x00\x00"


def new_project(directory: Path) -> Path:
    write_tree(directory / "their lib", LIBRARY)
    dlpackgo("new", "proj", "--wrap", "./their lib/...", cwd=directory)
    return directory / "proj"


@pytest.fixture(scope="module")
def project(tmp_path_factory: pytest.TempPathFactory) -> Path:
    project = new_project(tmp_path_factory.mktemp("wrapping"))
    edit(project / "pyproject.toml", "imports = []", 'imports = ["image/gif"]')
    return write_tree(project, {"own.go": "package proj\n\nfunc Own() int { return 1 }\n"})


@pytest.fixture(scope="module")
def wheel(project: Path) -> Path:
    """It is built from the sdist, to which the library is copied."""
    run([sys.executable, "-m", "build", "--no-isolation", project, "-o", project.parent], env=ISOLATED)
    (wheel,) = project.parent.glob("*.whl")
    return wheel


@pytest.fixture(scope="module")
def installed(wheel: Path) -> Path:
    unpack_wheel(wheel, wheel.parent / "site")
    return wheel.parent / "site"


def output_of(site: Path, code: str) -> list[str]:
    return run_python(code, env={"PYTHONPATH": str(site)}).stdout.splitlines()


def with_python(installed: Path, directory: Path, files: dict[str, str]) -> Path:
    """Return a copy of the installed package with other hand-written files."""
    write_tree(shutil.copytree(installed / "proj", directory / "proj"), files)
    return directory


def test_the_project_works_as_it_is_written(project: Path, wheel: Path, installed: Path) -> None:
    assert re.fullmatch(r"proj-0.1.0-cp311-abi3-manylinux_2_17_\w+.*\.whl", wheel.name)
    assert "proj/text/html/__init__.pyi" in read_wheel(wheel)
    env = {"PYTHONPATH": str(installed)}
    assert "2 passed" in run([sys.executable, "-m", "pytest"], cwd=project, env=env).stdout
    code = f"import proj; print(proj.own(), proj.format({GIF!r}), proj.__version__)"
    assert output_of(installed, code) == ["1 gif 0.1.0"]

    run(["go", "mod", "tidy"], cwd=project)
    assert "example.com/their-lib/v2 v2.0.0\n" in (project / "go.mod").read_text()


def test_a_failed_wrap_leaves_nothing(tmp_path: Path) -> None:
    for package in ("example.com/absent", "./absent", 'a"b'):
        done = dlpackgo("new", "proj", "--wrap", package, cwd=tmp_path, env={"GOPROXY": "off"}, check=False)
        assert (done.returncode, package in done.stderr, list(tmp_path.iterdir())) == (1, True, [])


NAMES = """
    import pickle, proj
    from proj.text.html import Tag, escape
    import proj._go.text.html
    assert proj._go.text.html is proj.text.html
    top = proj.File, proj.open, proj.ErrEmpty, proj.Stack[int], type(proj.part())
    for x in (*top, proj.text.Word, Tag, escape):
        assert pickle.loads(pickle.dumps(x)) is x
        print(x.__module__, x.__name__)
    assert "LibPart" not in dir(proj)
"""
PUBLIC_NAMES = [
    *(f"proj {name}" for name in ("File", "open", "ErrEmpty", "Stack[int]", "LibPart")),
    *("proj.text Word", "proj.text.html Tag", "proj.text.html escape"),
]


def test_things_have_their_public_modules_names(installed: Path) -> None:
    assert output_of(installed, NAMES) == PUBLIC_NAMES


def test_a_name_is_public_only_where_it_leads_to_the_thing(installed: Path, tmp_path: Path) -> None:
    files = {
        "__init__.py": "from ._go import *\nclass File(File): pass\ndel open",
        "text/__init__.py": "from .._go.text import *\nMINE = 1",
        "text/html/more.py": "MORE = 2",
    }
    code = """
        import pickle, proj.text.html.more
        print(proj.text.MINE, proj.text.html.more.MORE)
        for x in (proj.File("a"), proj._go.File("a"), proj.text.Word("a"), proj.text.html.Tag("a")):
            assert pickle.loads(pickle.dumps(x)) == x
            print(type(x).__module__)
        assert pickle.loads(pickle.dumps(proj._go.open)) is proj._go.open
    """
    want = ["1 2", "proj", "proj._go", "proj.text", "proj.text.html"]
    assert output_of(with_python(installed, tmp_path, files), code) == want


def test_a_hand_written_module_in_a_bare_folder_is_not_hidden(installed: Path, tmp_path: Path) -> None:
    files = {"text/html.py": "from .._go.text.html import *\nMINE = 1"}
    code = "from proj.text import Word; import proj.text.html as h\n"
    code += "print(h.MINE, h.Tag.__module__, Word.__module__)"
    assert output_of(with_python(installed, tmp_path, files), code) == ["1 proj.text.html proj.text"]


def test_the_names_outlast_a_second_import(installed: Path) -> None:
    again = """
    import importlib, sys, proj.text.html
    importlib.reload(proj)
    for name in [name for name in sys.modules if name.startswith("proj")]:
        del sys.modules[name]
    """
    assert output_of(installed, again + NAMES) == PUBLIC_NAMES


def test_a_submodules_names_may_move_to_the_top(installed: Path, tmp_path: Path) -> None:
    files = {"__init__.py": "from ._go.text.html import *\nfrom ._go import text as words"}
    code = "import proj.words.html; print(proj.Tag.__module__, proj.words.Word.__module__)"
    assert output_of(with_python(installed, tmp_path, files), code) == ["proj proj.words"]


def test_pickles_with_the_earlier_module_names_open(installed: Path) -> None:
    # The release wrote these for the same packages, which could not be given modules then.
    stored = Path(__file__).with_name("testdata") / "default_modules_v1.pickle"
    assert b"proj._go.their_lib.v2.text" in stored.read_bytes()
    code = f"""
        import pickle
        file, word, error, function = pickle.load(open({str(stored)!r}, "rb"))
        import proj
        print(file == proj.File("a"), word == proj.text.Word("b"))
        print(type(error) is proj.ErrEmpty, function is proj.open)
    """
    assert output_of(installed, code) == ["True True"] * 2


def test_a_type_checker_finds_the_public_submodules(installed: Path, tmp_path: Path) -> None:
    use = "import proj.text.html\nfrom proj.text import Word\nWord(text=1)\n"
    use += "proj.text.html.Tag(proj.__version__)"
    done = mypy_strict("-c", use, cwd=tmp_path, env={"PYTHONPATH": str(installed)}, check=False)
    assert re.findall(r":(\d+): error", done.stdout) == ["3"], done.stdout


def test_pyinstaller_finds_every_module(installed: Path, tmp_path: Path) -> None:
    script = "import proj\nprint(proj.text.html.Tag('a'), proj.text.html.Tag.__module__, proj.open('b'))"
    write_tree(tmp_path, {"app.py": script})
    optional = ["jax", "numpy", "pandas", "polars", "pyarrow", "torch", "ml_dtypes", "setuptools"]
    pyinstaller = [sys.executable, "-m", "PyInstaller", *(f"--exclude-module={name}" for name in optional)]
    run([*pyinstaller, "app.py"], cwd=tmp_path, env={"PYTHONPATH": str(installed)})
    done = run([tmp_path / "dist/app/app"], env=ISOLATED)
    assert done.stdout == "Tag(name='a') proj.text.html File(name='b')\n"


EMBEDS = """package proj

import "embed"

//go:embed data
var data embed.FS

var Mode = "plain"

func Files() (text string) {
	entries, _ := data.ReadDir("data")
	for _, entry := range entries {
		contents, _ := data.ReadFile("data/" + entry.Name())
		text += string(contents)
	}
	return text
}

func Send(c chan<- int) {}
"""


def test_uv_run_follows_all_that_a_build_reads(tmp_path: Path) -> None:
    project = write_tree(new_project(tmp_path), {"own.go": EMBEDS, "data/a.txt": "a"})

    def imported(**env: str) -> tuple[str, str]:
        code = "import proj; print(proj.files(), proj.mode(), proj.part().n)"
        uv = [sys.executable, "-m", "uv", "run", "--no-dev", "--python", sys.executable]
        env |= {"UV_SYSTEM_CERTS": "1", "UV_PYTHON_DOWNLOADS": "never"}
        done = run([*uv, "python", "-c", code], cwd=project, env={**ISOLATED, **env})
        return done.stdout, done.stderr

    out, report = imported()
    assert (out, "Skipped:\n  Send (own.go" in report, "--import image/png" in report) == (
        "a plain 1\n",
        True,
        True,
    )
    assert "Skipped" not in imported()[1]

    write_tree(project, {"data/a.txt": "A"})
    assert imported()[0] == "A plain 1\n"
    write_tree(project, {"data/b.txt": "b"})
    assert imported()[0] == "Ab plain 1\n"
    edit(tmp_path / "their lib/lib.go", "part{1}", "part{2}")
    assert imported()[0] == "Ab plain 2\n"
    assert imported(GOFLAGS="-ldflags=-X=example.com/proj.Mode=flagged")[0] == "Ab flagged 2\n"
