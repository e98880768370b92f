"""The dlpackgo distribution itself: what is in it, and each way to install it."""

import email
import re
import sys
from pathlib import Path

import pytest

from environments import ISOLATED, Venv, other_pythons, path_without, read_wheel, write_tree
from support import run

ZERO_COPY_SOLVE = """
    import sys
    import numpy as np, torch, dlpackgo

    assert dlpackgo.__file__.startswith(sys.prefix)
    a = np.random.rand(512, 512); b = torch.rand(512, 8, dtype=torch.float64)
    x = dlpackgo.solve(a, b)
    print(torch.from_dlpack(x).data_ptr() == np.from_dlpack(x).ctypes.data == x.data_ptr)
    print(np.allclose(a @ np.from_dlpack(x), b.numpy(), atol=1e-6))
"""

STANDALONE = """
    import importlib.util, dlpackgo

    assert not any(map(importlib.util.find_spec, ["numpy", "pybindgen"]))
    print(dlpackgo.from_dlpack(dlpackgo.arange(3)).tolist())
"""


def check_example(source: str | Path, directory: Path) -> Venv:
    venv = Venv(directory / "venv")
    venv.pip("install", source)
    venv.borrow_frameworks()
    assert venv.run_python(ZERO_COPY_SOLVE).stdout == "True\nTrue\n"
    return venv


def test_install_from_a_wheel(dlpackgo_wheel: Path, tmp_path: Path) -> None:
    venv = check_example(dlpackgo_wheel, tmp_path)

    module = {"go.mod": "module one\ngo 1.26\n", "one.go": "package one\nfunc One() int { return 1 }\n"}
    cwd = write_tree(tmp_path / "one", module)
    done = run([venv.path / "bin/dlpackgo", "build", "."], cwd=cwd, env=ISOLATED)
    venv.pip("install", cwd / done.stdout.splitlines()[-1])
    assert venv.run_python("import one; print(one.one())").stdout == "1\n"


def test_install_from_an_sdist(clone: Path, dlpackgo_wheel: Path, tmp_path: Path) -> None:
    run([sys.executable, "-m", "build", "--sdist", "--no-isolation", "-o", tmp_path, clone], env=ISOLATED)
    (sdist,) = tmp_path.glob("*.tar.gz")
    run(
        [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-cache-dir", "-w", tmp_path, sdist],
        env=ISOLATED,
    )
    wheel = tmp_path / dlpackgo_wheel.name
    assert read_wheel(wheel) == read_wheel(dlpackgo_wheel)
    assert wheel.read_bytes() == dlpackgo_wheel.read_bytes()
    check_example(wheel, tmp_path)


def test_install_from_a_git_url(clone: Path, tmp_path: Path) -> None:
    check_example(f"git+{clone.as_uri()}", tmp_path)


@pytest.mark.parametrize("python", [sys.executable, *other_pythons()], ids=str)
def test_one_wheel_imports_on_each_python_with_nothing_else(
    python: Path, dlpackgo_wheel: Path, tmp_path: Path
) -> None:
    venv = Venv(tmp_path / "venv", python)
    venv.pip("install", "--no-deps", "--no-compile", dlpackgo_wheel)
    assert venv.run_python(STANDALONE).stdout == "[0, 1, 2]\n"


def test_free_threaded_python_builds_its_own_wheel(
    free_threaded_python: str, clone: Path, tmp_path: Path
) -> None:
    venv = Venv(tmp_path / "venv", free_threaded_python)
    venv.pip("wheel", "--no-deps", "-w", tmp_path, clone)
    (wheel,) = tmp_path.glob("dlpackgo-*-cp314-cp314t-*.whl")
    venv.pip("install", "--no-deps", wheel)
    code = STANDALONE + "    import sys; print(sys._is_gil_enabled())"
    assert venv.run_python(code).stdout == "[0, 1, 2]\nFalse\n"


def test_wheel_contents(dlpackgo_wheel: Path) -> None:
    files = read_wheel(dlpackgo_wheel)
    carried = "dlpackgo_build/_sources"
    assert {"dlpackgo/_ext.abi3.so", "dlpackgo/py.typed", f"{carried}/go.mod"} <= files.keys()
    assert f"{carried}/pkg/dlpack/dlpack_abi.h" in files
    assert [name for name in files if re.search(r"stale\.py|_test\.go$|testdata|__pycache__", name)] == []

    (metadata,) = (data for name, data in files.items() if name.endswith(".dist-info/METADATA"))
    assert email.message_from_bytes(metadata).get_all("Requires-Dist") == ["pybindgen==0.22.1"]


def test_tag_is_what_the_extension_needs(dlpackgo_wheel: Path, tmp_path: Path) -> None:
    extension = tmp_path / "_ext.so"
    extension.write_bytes(read_wheel(dlpackgo_wheel)["dlpackgo/_ext.abi3.so"])
    headers = run(["readelf", "--dynamic", "--version-info", extension]).stdout
    assert "libc.so.6" in headers
    assert "libpython" not in headers
    glibc = max(17, *map(int, re.findall(r"GLIBC_2\.(\d+)", headers)))
    assert f"-cp311-abi3-manylinux_2_{glibc}_" in dlpackgo_wheel.name


@pytest.mark.parametrize(("program", "remedy"), [("go", "install Go 1.26"), ("gcc", "install gcc or clang")])
def test_missing_compiler(program: str, remedy: str, clone: Path, tmp_path: Path) -> None:
    env = {**ISOLATED, "PATH": path_without(program, tmp_path / "bin"), "CC": "gcc"}
    pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation"]
    done = run([*pip, "-w", tmp_path, clone], env=env, check=False)
    assert done.returncode == 1
    assert re.search(f"dlpackgo: no .*{remedy}", done.stderr)
    assert "Traceback" not in done.stderr
