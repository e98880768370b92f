"""Rebuilding a project under a program that is running."""

import shutil
from pathlib import Path

import pytest

from environments import ISOLATED, Venv, edit, write_tree
from support import BUILD_TIMEOUT, dlpackgo, run, run_python

FILES = {
    "answer.go": """package lib

import "time"

const answer = 1

type Box struct{ N int }

func (b *Box) Get() int { return b.N + answer }

func (b *Box) When() time.Time { return time.Unix(answer, 0) }

func Open(b *Box) int { return b.N }

func Answer() int { return answer }

func Add(x float64) float64 { return x + answer }

func Gone() {}
""",
    "sub/sub.go": "package sub\n\ntype Part struct{ N int }\n\nfunc New() *Part { return &Part{1} }\n",
    "python/lib/helpers.py": """from . import _go
from ._go import answer


class Wrapper:
    def __init__(self):
        self.box = _go.Box(n=5)

    def open(self):
        return _go.open(self.box)
""",
}

PRELUDE = """
import importlib, pathlib, re, subprocess, sys

def change(old, new, name="answer.go"):
    path = pathlib.Path(name)
    path.write_text(re.sub(old, new, path.read_text()))

if __name__ == "__main__":
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory: pytest.TempPathFactory) -> tuple[Path, Venv]:
    top = tmp_path_factory.mktemp("reloading")
    dlpackgo("new", "lib", cwd=top)
    project = write_tree(top / "lib", FILES)
    edit(project / "pyproject.toml", 'package = "."', 'package = [".=.", "./sub"]')
    venv = Venv(top / "venv")
    venv.pip("install", "--no-deps", "-e", project)
    venv.borrow_frameworks()
    return project, venv


@pytest.fixture
def script(installed: tuple[Path, Venv]):
    project, venv = installed
    write_tree(project, FILES)
    options = {"python": venv.python, "cwd": project, "env": ISOLATED, "timeout": BUILD_TIMEOUT}
    return lambda code: run_python(PRELUDE + code, **options).stdout.splitlines()


def test_reload_gives_the_new_code_and_old_objects_keep_theirs(script) -> None:
    assert script("""
        import pickle, jax, torch
        import lib, lib.helpers as helpers, lib._go as generated

        def through_frameworks():
            ops = lib.runtime.torch_op(lib.add), jax.jit(lib.runtime.jax_op(lib.add))
            return lambda: (ops[0](torch.zeros(1).double()).item(), ops[1](0.0).item())

        jax.config.update("jax_enable_x64", True)
        box, wrapper, old_ops, old_sub = lib.Box(n=10), helpers.Wrapper(), through_frameworks(), lib.sub
        tensor = lib.runtime.from_dlpack(b"ab")
        print(importlib.reload(lib) is lib, type(box) is lib.Box)

        change("= 1", "= 2"), change("func Gone.*", "")
        print(importlib.reload(lib) is lib, lib.answer(), helpers.answer(), generated.answer())
        print(hasattr(lib, "gone"), "gone" in dir(generated), old_sub.Part is lib.sub.Part)
        print(box.get(), box.when().second, wrapper.open(), *old_ops(), *through_frameworks()())
        print(pickle.loads(pickle.dumps(lib.Box(n=3))).get(), lib.Box, sys.modules["lib"] is lib)
        print(pickle.loads(pickle.dumps(tensor)).tolist(), pickle.loads(pickle.dumps(box.when())).second)
        try:
            lib.open(box)
        except TypeError as error:
            print(error)

        change("= 2", "= oops")
        try:
            importlib.reload(lib)
        except ImportError as error:
            print("undefined: oops" in str(error), lib.answer())

        change("= oops", "= 3")
        print(importlib.reload(generated) is generated, lib.answer(), generated.answer(), box.get())
    """) == [
        "True True",
        "True 2 2 2",
        "False False True",
        "11 1 5 1.0 1.0 2.0 2.0",
        "5 <class 'lib.Box'> True",
        "[97, 98] 1",
        "open() argument 'b': want Box, got lib.Box, "
        "which belongs to another Go module or to an earlier build of this one",
        "True 2",
        "True 3 3 11",
    ]


def test_an_import_after_a_purge_gives_the_new_code(script) -> None:
    assert script("""
        import lib

        old, box = lib, lib.Box()
        change("= 1", "= 2")
        del sys.modules["lib"]
        import lib

        change("= 2", "= 3")
        for name in [name for name in sys.modules if name.partition(".")[0] == "lib"]:
            del sys.modules[name]
        print(lib.answer(), importlib.import_module("lib").answer(), old.answer(), box.when().second)
    """) == ["2 3 1 1"]


def test_a_failed_import_of_the_new_build_leaves_the_old(script) -> None:
    assert script("""
        import lib, lib.helpers

        change("func Answer", "func Reply")
        try:
            importlib.reload(lib)
        except ImportError as error:
            print("answer" in str(error), lib.answer(), lib.Box().when().second, lib.sub.new().n)
        change("import answer", "import reply", "python/lib/helpers.py")
        print(importlib.reload(lib).reply(), lib.helpers.reply())
    """) == ["True 1 1 1", "1 1"]


def test_a_rebuild_elsewhere_changes_nothing_here(script) -> None:
    *lines, library = script("""
        import multiprocessing, lib

        change("= 1", "= 2"), change("1", "2", "sub/sub.go")
        subprocess.run([sys.executable, "-c", "import lib; print(lib.answer())"], check=True)
        change("= 2", "= oops")
        for method in "fork", "spawn":
            with multiprocessing.get_context(method).Pool(1) as pool:
                print(pool.apply(lib.answer), pool.apply(lib.sub.new).n)
        print(lib._ext.__file__)
    """)
    assert lines == ["2", "1 1", "1 1"]
    assert "example.com/lib.(*Box).Get" in run(["nm", library]).stdout


def test_a_wheel_that_is_reinstalled_is_not_mixed_with_the_old(site, tmp_path: Path) -> None:
    site.build("./tests/fixtures/pipeline")
    shutil.copytree(site.path / "pipeline", tmp_path / "pipeline")
    code = """
        import importlib, pathlib, pipeline

        importlib.reload(pipeline)
        pathlib.Path("pipeline/runtime/_id.py").write_text("BUILD = 'another'")
        print(pipeline.threads() > 0)
        importlib.reload(pipeline)
    """
    done = run_python(code, cwd=tmp_path, env={"PYTHONPATH": str(tmp_path)}, check=False)
    assert done.stdout == "True\n"
    assert "ImportError: pipeline has been reinstalled since this process loaded it" in done.stderr
