"""A build ends by importing what it made, and says why that fails."""

import sys
from pathlib import Path

import pytest

from environments import write_tree
from support import Env, dlpackgo, install_wheel, run, run_python

STARTS_BADLY = """package faulty

import (
	"log"
	"os"
	"time"
)

func init() {
	switch os.Getenv("FAULT") {
	case "panic":
		panic("no configuration")
	case "exit":
		os.Exit(0)
	case "fatal":
		log.Fatal("no configuration")
	case "hang":
		time.Sleep(time.Hour)
	}
}

func One() int { return 1 }
"""


def module_of(directory: Path, source: str) -> Path:
    return write_tree(directory, {"go.mod": "module faulty\ngo 1.26\n", "faulty.go": source})


def with_c(directory: Path, preamble: str) -> Path:
    source = f'package faulty\n\n/*\n{preamble}\n*/\nimport "C"\n\nfunc One() int {{ return int(C.one()) }}\n'
    return module_of(directory, source)


def refusal(module: Path, env: Env | None = None) -> str:
    done = dlpackgo("build", ".", cwd=module, env=env, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert not (module / "dist").exists()
    assert "dlpackgo: faulty was built, but cannot be imported: " in done.stderr
    return done.stderr


@pytest.fixture(scope="module")
def starts_badly(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return module_of(tmp_path_factory.mktemp("faulty"), STARTS_BADLY)


@pytest.mark.parametrize(
    ("fault", "seconds", "said"),
    [
        ("panic", None, ["Go panicked while it initialised", "panic: no configuration", "faulty.go:12"]),
        ("exit", None, ["it ended the process (exit status 0), as os.Exit or log.Fatal"]),
        ("fatal", None, ["it ended the process (exit status 1)", "no configuration"]),
        ("hang", "0.5", ["it was still starting after 500ms"]),
    ],
)
def test_initialiser(starts_badly: Path, fault: str, seconds: str | None, said: list[str]) -> None:
    message = refusal(starts_badly, {"FAULT": fault, "DLPACKGO_IMPORT_TIMEOUT": seconds})
    assert [words for words in said if words not in message] == [], message


def test_the_import_can_be_left_out(starts_badly: Path, tmp_path: Path) -> None:
    env = {"FAULT": "panic", "DLPACKGO_IMPORT_TIMEOUT": "0"}
    dlpackgo("build", "-o", tmp_path, ".", cwd=starts_badly, env=env)
    assert len(list(tmp_path.glob("faulty-*.whl"))) == 1


def test_large_thread_local(tmp_path: Path) -> None:
    module = with_c(tmp_path, "__thread char big[1 << 20];\nint one(void) { return ++big[7]; }")
    assert "more thread-local data than a Go library may have" in refusal(module)


def test_library_that_is_not_found(tmp_path: Path) -> None:
    module = with_c(tmp_path, "#cgo LDFLAGS: -L${SRCDIR}/lib -lone\nint one(void);")
    write_tree(module, {"lib/one.c": "int one(void) { return 1; }\n"})
    run(["cc", "-shared", "-fPIC", "-o", "libone.so", "one.c"], cwd=module / "lib")
    assert "the loader does not find libone.so: install it" in refusal(module)
    found = {"LD_LIBRARY_PATH": str(module / "lib")}
    done = dlpackgo("build", ".", cwd=module, env=found)
    assert (
        "will not load on a machine without libone.so; to put that in the wheel, run `auditwheel repair`"
        in done.stderr
    )

    repair = [sys.executable, "-m", "auditwheel", "repair", done.stdout.splitlines()[-1]]
    run(repair, cwd=module, env=found)
    (repaired,) = module.glob("wheelhouse/*manylinux*.whl")
    install_wheel(repaired, tmp_path / "site")
    run_python(f"import {repaired.name.partition('-')[0]}", env={"PYTHONPATH": str(tmp_path / "site")})


def test_undefined_symbol(tmp_path: Path) -> None:
    assert "nothing defines the C symbol one:" in refusal(with_c(tmp_path, "int one(void);"))
