"""`dlpackgo build` on a user's module, with the real generator and compilers."""

import email
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from environments import path_without, read_wheel, snapshot, write_tree
from support import ROOT, Built, build_wheel, dlpackgo, install_wheel, run_python

# The package is internal, imports ours with no line for it in go.mod, and has a replaced dependency.
USER = {
    "app/go.mod": """module example.com/app
go 1.26
require example.com/factor v0.0.0
replace example.com/factor => ../factor
""",
    "app/internal/scale/scale.go": """package scale

import (
	"example.com/factor"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

func Scaled(x dlpack.View[float64]) float64 { return factor.Value * x.At(0) }

func Fail() { panic("on purpose") }

func Unsupported(c chan int) {}
""",
    "factor/go.mod": "module example.com/factor\ngo 1.26\n",
    "factor/factor.go": "package factor\n\nconst Value = 3\n",
}
ODD = """it's "odd" $(touch x) {{.Name}} %s é"""


def output_of(built: Built, code: str, directory: Path) -> str:
    install_wheel(built.wheel, directory / "site")
    return run_python(code, env={"PYTHONPATH": str(directory / "site")}).stdout


@pytest.fixture(scope="module")
def user(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return write_tree(tmp_path_factory.mktemp("user") / ODD, USER)


@pytest.fixture(scope="module")
def built(user: Path, tmp_path_factory: pytest.TempPathFactory) -> Built:
    before = snapshot(user)
    built = build_wheel("./internal/scale", tmp_path_factory.mktemp("out") / ODD, cwd=user / "app")
    assert snapshot(user) == before
    return built


def test_wheel_runs_with_stack_traces(built: Built, tmp_path: Path) -> None:
    code = """
        import numpy as np, scale
        print(scale.scaled(np.array([2.0])))
        try:
            scale.fail()
        except scale.runtime.GoPanic as panic:
            print("internal/scale/scale.go:10" in str(panic) + getattr(panic, "stack", ""))
    """
    assert output_of(built, code, tmp_path) == "6.0\nTrue\n"


def test_report_names_what_was_skipped(built: Built) -> None:
    assert "Unsupported" in built.report
    assert "_modules" not in built.report


def test_wheel_is_typed_and_has_no_dependencies(built: Built) -> None:
    files = read_wheel(built.wheel)
    assert built.wheel.name.startswith("scale-0.0.0-cp311-abi3-manylinux_2_")
    assert {"scale/_ext.abi3.so", "scale/__init__.pyi", "scale/py.typed"} <= files.keys()
    metadata = email.message_from_bytes(files["scale-0.0.0.dist-info/METADATA"])
    assert (metadata["Name"], metadata["Requires-Dist"]) == ("scale", None)


def test_wheel_has_no_path_of_this_machine(built: Built, user: Path) -> None:
    for name, data in read_wheel(built.wheel).items():
        for path in (
            user.parent,
            Path(sys.base_prefix, "include"),
            Path(sys.prefix, "lib"),
            Path.home() / ".cache",
        ):
            assert bytes(path) not in data, name


def test_concurrent_builds_elsewhere_give_the_same_bytes(built: Built, tmp_path: Path) -> None:
    package = write_tree(tmp_path / "copy", USER) / "app/internal/scale"
    env = {"DLPACKGO_CACHE": str(tmp_path / "another cache")}
    with ThreadPoolExecutor() as pool:
        builds = list(pool.map(lambda out: build_wheel(package, tmp_path / out, env=env), "ab"))
    for again in builds:
        assert read_wheel(again.wheel) == read_wheel(built.wheel)
        assert again.wheel.read_bytes() == built.wheel.read_bytes()
    assert len(list(tmp_path.glob("another cache/build/*"))) == 1


def test_explain_ends_the_report_or_refuses_the_name(tmp_path: Path) -> None:
    source = "package tiny\n\nfunc Zero(x []int) { clear(x) }\n"
    module = write_tree(tmp_path, {"go.mod": "module tiny\ngo 1.26\n", "tiny.go": source})
    *_, written, _, wheel = dlpackgo("build", "--explain", "Zero", ".", cwd=module).stdout.splitlines()
    assert (written, (module / wheel).is_file()) == ("  x is written: changed by clear (tiny.go:3)", True)
    done = dlpackgo("build", "--explain", "One", ".", cwd=module, check=False)
    assert (done.returncode, 'no function or method is bound as "One"' in done.stderr) == (1, True)


def test_compile_error_then_its_fix(tmp_path: Path) -> None:
    source = "package tiny\n\nfunc Answer() int {{\n\treturn {}\n}}\n"
    module = write_tree(
        tmp_path / ODD, {"go.mod": "module tiny\ngo 1.26\n", "tiny.go": source.format("oops")}
    )
    done = dlpackgo("build", ".", cwd=module, check=False)
    assert done.returncode == 1
    assert f"{module}/tiny.go:4:9: undefined: oops" in done.stderr
    assert not (module / "dist").exists()

    (module / "tiny.go").write_text(source.format(42))
    fixed = build_wheel(".", tmp_path, name="Renamed_2", cwd=module)
    assert output_of(fixed, "import Renamed_2; print(Renamed_2.answer())", tmp_path) == "42\n"


def test_standard_package_outside_any_module(tmp_path: Path) -> None:
    done = dlpackgo("build", "math/bits", cwd=tmp_path)
    assert "dlpackgo: compiling the extension\n" in done.stderr
    (wheel,) = (tmp_path / "dist").iterdir()
    assert tmp_path / done.stdout.splitlines()[-1] == wheel
    assert output_of(Built("bits", wheel, ""), "import bits; print(bits.ones_count64(7))", tmp_path) == "3\n"


def test_free_threaded_wheel(free_threaded_python: str, user: Path, tmp_path: Path) -> None:
    built = build_wheel(user / "app/internal/scale", tmp_path, python=free_threaded_python)
    install_wheel(built.wheel, tmp_path / "site", python=free_threaded_python)
    assert "-cp314-cp314t-manylinux_2_" in built.wheel.name
    code = """
        import sys, numpy as np, scale
        print(scale.scaled(np.array([2.0])), sys._is_gil_enabled())
    """
    done = run_python(code, python=free_threaded_python, env={"PYTHONPATH": str(tmp_path / "site")})
    assert done.stdout == "6.0 False\n"


def failure(*args: str, env: dict[str, str] | None = None) -> str:
    """Return the one line with which a build fails."""
    dlpackgo("--help")  # so that no first-use message comes before it
    done = dlpackgo("build", *args, "math/bits", env=env, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    (line,) = done.stderr.splitlines()
    return line


@pytest.mark.parametrize(
    ("name", "reason"),
    [("my-lib", "not a valid"), ("../x", "not a valid"), ("class", "keyword"), ("json", "Python's own")],
)
def test_bad_name(name: str, reason: str) -> None:
    line = failure("--name", name)
    assert line.startswith(f'dlpackgo: --name: "{name}" ')
    assert reason in line


def test_version_needs_no_go() -> None:
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert dlpackgo("--version", env={"PATH": ""}).stdout == f"dlpackgo {version}\n"


def test_missing_go(tmp_path: Path) -> None:
    line = failure(env={"PATH": path_without("go", tmp_path / "bin")})
    assert line.startswith("dlpackgo: no go command on PATH: install Go 1.26 or later")


def test_old_go(tmp_path: Path) -> None:
    write_tree(tmp_path, {"go": "#!/bin/sh\necho go1.22.5\n"})
    (tmp_path / "go").chmod(0o755)
    assert failure(env={"PATH": str(tmp_path)}).startswith("dlpackgo: go1.22.5 is too old: install Go 1.26")


def test_missing_c_compiler() -> None:
    assert failure(env={"CC": "no-such-cc"}).startswith('dlpackgo: no C compiler ("no-such-cc" not found)')


def test_missing_python_headers(tmp_path: Path) -> None:
    write_tree(
        tmp_path, {"sitecustomize.py": "import sysconfig\nsysconfig.get_path = lambda name: '/none'\n"}
    )
    line = failure(env={"PYTHONPATH": str(tmp_path)})
    assert line.startswith("dlpackgo: no Python.h in /none: install Python's headers")
