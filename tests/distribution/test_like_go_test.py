"""A wheel follows the module's go and toolchain lines, and GOFLAGS. internal/workspace has more cases."""

from pathlib import Path

from environments import write_tree
from support import Env, build_wheel, dlpackgo, install_wheel, run, run_python

OLD = """package old

import "math/rand"

var Stamp = "unset"

func Draw() int {
	rand.Seed(42)
	return rand.Intn(1000000)
}

func Abandon() int { panic(nil) }
"""

# Go 1.26 can read neither the generic method nor the package that is imported.
NEW = """package recent

import (
	"runtime"
	"uuid"
)

type box struct{}

func (box) first[T any](x ...T) T { return x[0] }

func Version() string { return box{}.first(runtime.Version()) }

func Length() int { return len(uuid.New().String()) }
"""


def output_of(module: Path, env: Env, code: str) -> str:
    built = build_wheel(".", module / "dist", cwd=module, env=env)
    install_wheel(module / built.wheel, module / "site")
    return run_python(code, env={"PYTHONPATH": str(module / "site")}).stdout


def test_old_go_line_and_flags_from_go_env(tmp_path: Path) -> None:
    module = write_tree(tmp_path / "old", {"go.mod": "module example.com/old\ngo 1.19\n", "old.go": OLD})
    settings = Path(run(["go", "env", "GOENV"]).stdout.strip())
    write_tree(tmp_path, {"goenv": settings.read_text() if settings.is_file() else ""})
    env = {"GOENV": str(tmp_path / "goenv"), "GOFLAGS": None}
    run(["go", "env", "-w", """GOFLAGS=-json '-ldflags=-X "example.com/old.Stamp=v1 $(x)"'"""], env=env)
    code = """
        import old

        try:
            old.abandon()
        except old.runtime.GoPanic:
            print(old.draw(), old.stamp())
    """
    assert output_of(module, env, code) == "72305 v1 $(x)\n"


def test_newer_toolchain(tmp_path: Path) -> None:
    module = write_tree(tmp_path, {"go.mod": "module recent\ngo 1.27.0\n", "recent.go": NEW})
    env = {"GOTOOLCHAIN": "auto"}
    version = run(["go", "env", "GOVERSION"], cwd=module, env=env).stdout.strip()
    code = "import recent; print(recent.version(), recent.length())"
    assert output_of(module, env, code) == f"{version} 36\n"


def test_toolchain_that_may_not_be_fetched(tmp_path: Path) -> None:
    module = write_tree(tmp_path, {"go.mod": "module future\ngo 1.999\n", "f.go": "package future"})
    done = dlpackgo("build", ".", cwd=module, env={"GOTOOLCHAIN": "local"}, check=False)
    assert done.returncode == 1
    assert "requires go >= 1.999" in done.stderr
    assert "let Go download it with GOTOOLCHAIN=auto" in done.stderr
