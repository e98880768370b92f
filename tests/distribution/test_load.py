"""dlpackgo.load, in a running interpreter."""

import os
import shutil
import time
from pathlib import Path

import pytest

from dlpackgo_build import command, kept, loads
from environments import ISOLATED, write_tree
from support import BUILD_TIMEOUT, Completed, run, run_python

COUNTER = """//dlpackgo:name shout
func Upper(words []string) []string { return []string{strings.ToUpper(fmt.Sprint(words))} }

type Counter struct{ N int }

func (c *Counter) Next() int { c.N += STEP; return c.N }

func Ones(n int) []float32 { return slices.Repeat([]float32{STEP}, n) }

func First(x []int) int {
	return x[0]
}
"""


def script(code: str, cwd: Path | None = None) -> Completed:
    prelude = f"import dlpackgo, importlib, pathlib, sys; COUNTER = {COUNTER!r}\nif True:"
    return run_python(prelude + code, cwd=cwd, env={"PYTHONPATH": None}, timeout=BUILD_TIMEOUT)


def test_text_is_built_once_and_earlier_loads_go_on() -> None:
    done = script("""
        import traceback
        from dlpackgo_build import loads

        one = dlpackgo.load(COUNTER.replace("STEP", "1"))
        counter, ones = one.Counter(), one.ones(2)
        two = dlpackgo.load(COUNTER.replace("STEP", "2"))
        print(counter.next(), two.Counter().next(), ones, two.shout(["a"]))

        loads.build = None
        print(dlpackgo.load(COUNTER.replace("STEP", "1")) is one)
        try:
            one.first([])
        except one.runtime.GoPanic as panic:
            frame = traceback.extract_tb(panic.__traceback__)[-1]
            print(frame.lineno, frame.name, frame.line)
        print(one._ext.__file__)
    """)
    *lines, library = done.stdout.splitlines()
    assert lines == ["1 2 [1. 1.] ['[A]']", "True", "11 cell.First return x[0]"]
    assert " dlpackgo.invalid/cell.First\n" in run(["nm", library]).stdout, "it was not inlined"


def test_functions_and_objects_reach_workers() -> None:
    done = script("""
        import multiprocessing, torch

        if __name__ == "__main__":
            cell = dlpackgo.load(COUNTER.replace("STEP", "1"))
            for method in "fork", "spawn":
                with multiprocessing.get_context(method).Pool(1) as pool:
                    print(pool.apply(cell.first, [[7]]), pool.apply(cell.Counter.next, [cell.Counter(n=4)]))
            print(*torch.utils.data.DataLoader([8, 9], num_workers=1, collate_fn=cell.first))
    """)
    assert done.stdout == "7 5\n7 5\n8 9\n"


def test_a_failure_names_the_line_and_leaves_the_process_alive() -> None:
    done = script(r"""
        for text in "func F() int {\n\treturn y\n}", "func F() {}\nfunc init() { panic(1) }", "./absent":
            try:
                dlpackgo.load(text)
            except ImportError as error:
                print(*str(error).splitlines()[:2], sep="|")
    """)
    compiled, started, absent = done.stdout.splitlines()
    assert compiled == "cell:2:9: undefined: y|    return y"
    assert "Go panicked while it initialised a package|panic: 1" in started
    assert absent.endswith("absent is not a directory")


def test_a_directory_is_reloaded_and_text_can_import_it(tmp_path: Path) -> None:
    files = {
        "go.mod": "module example.com/lib\ngo 1.26\n",
        "lib.go": "package lib\nfunc Gone() {}\ntype T struct{}\nfunc (*T) Get() int { return 1 }\n",
    }
    code = r"""
        text = 'import "example.com/lib"\nfunc Get() int { return new(lib.T).Get() }'
        lib, source = dlpackgo.load("."), pathlib.Path("lib.go")
        old, first = lib.T(), source.read_text()
        print(dlpackgo.load(text).get())

        source.write_text(first.replace("1", "2").replace("func Gone() {}", ""))
        print(importlib.reload(lib) is lib, lib.T().get(), old.get(), hasattr(lib, "gone"))
        print(dlpackgo.load(text).get())

        sys.modules["dlpackgo_build.loads"].build = None
        source.write_text(first)
        print(importlib.reload(lib).T is type(old))
    """
    assert script(code, write_tree(tmp_path, files)).stdout == "1\nTrue 2 1 False\n2\nTrue\n"


def test_a_panic_shows_the_files_of_a_directory_and_of_gos_library(tmp_path: Path) -> None:
    source = 'package lib\nimport "strings"\nfunc Pad(n int) string {\n\treturn strings.Repeat(" ", n)\n}\n'
    write_tree(tmp_path, {"go.mod": "module example.com/lib\ngo 1.26\n", "sub/lib.go": source})
    code = """
        import pytest, traceback

        with pytest.raises(RuntimeError) as caught:
            dlpackgo.load("sub").pad(-1)
        print(*traceback.format_tb(caught.tb)[1:], sep="", end="")
        print('return strings.Repeat(" ", n)' in str(caught.getrepr()))
    """
    place, line, _, theirs, is_shown_by_pytest = script(code, tmp_path).stdout.splitlines()
    assert place == f'  File "{tmp_path}/sub/lib.go", line 4, in sub.Pad'
    assert (line, is_shown_by_pytest) == ('    return strings.Repeat(" ", n)', "True")
    assert theirs == '    panic("strings: negative Repeat count")'


def test_walking_the_package_loads_no_build() -> None:
    done = script("""
        import pkgutil

        dlpackgo.load(COUNTER.replace("STEP", "1"))
        print([x.name for x in pkgutil.walk_packages(dlpackgo.__path__, "dlpackgo.") if "loaded" in x.name])
    """)
    assert done.stdout == "['dlpackgo.loaded']\n"


def test_an_import_path_with_flags() -> None:
    done = script("""
        print(dlpackgo.load("math/bits", only=["OnesCount"], directives="OnesCount name ones").__all__)
    """)
    assert done.stdout == "['ones', 'runtime']\n"


def test_a_process_takes_many_and_then_refuses(tmp_path: Path) -> None:
    built = script('\n        print(*dlpackgo.load(COUNTER.replace("STEP", "1")).__path__)').stdout.strip()
    for i in range(80):
        # The loader would take a link for the library that it already has.
        shutil.copytree(
            built,
            tmp_path / f"m{i}",
            copy_function=lambda a, b: shutil.copy(a, b) if a.endswith(".so") else os.symlink(a, b),
        )
    code = """
        import os
        sys.path.insert(0, ".")
        counters = [importlib.import_module(f"m{i}").Counter() for i in range(79)]
        try:
            import m79
        except ImportError as error:
            print(error)

        import jax, sklearn.cluster, torch

        print(sum(counter.next() for counter in counters), flush=True)
        if os.fork() == 0:
            print(sum(counter.next() for counter in counters[:5]), flush=True)
            os._exit(0)
        os.wait()
    """
    refusal, *sums = script(code, tmp_path).stdout.splitlines()
    assert refusal.startswith("cannot load m79: this process has loaded 80 Go modules, which is the most")
    assert sums == ["79", "10"]
    shutil.rmtree(tmp_path)


def test_a_long_build_shows_its_steps(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys) -> None:
    def stage_command(staging: Path, flags: list[str], _: object) -> list[str]:
        return [
            "sh",
            "-c",
            'echo "dlpackgo: analysing" >>"$0/steps"; sleep 1; echo no >&2; false',
            str(staging),
        ]

    monkeypatch.setattr(command, "stage_command", stage_command)
    monkeypatch.setattr(loads, "_QUIET", 0)
    with pytest.raises(loads.BuildError, match="^no$"):
        loads.build(loads.Request.of("example.com/slow", []))
    assert capsys.readouterr().err.startswith("dlpackgo: analysing (")


def test_only_builds_that_nobody_wants_are_swept(tmp_path: Path) -> None:
    built = script('\n        print(*dlpackgo.load(COUNTER.replace("STEP", "1")).__path__)').stdout.strip()
    for age, name in enumerate(["spare", "held", "old", "recent"]):
        shutil.copytree(built, tmp_path / name)
        os.utime(tmp_path / name / kept.HELD, (0, time.time() - 100 - age))
    assert kept.use(tmp_path / "recent")
    code = "import held, pathlib; from dlpackgo_build import kept; kept.sweep(pathlib.Path(), spare=2)"
    run_python(code, cwd=tmp_path, env={**ISOLATED, "PYTHONPATH": str(tmp_path)})
    assert sorted(path.name for path in tmp_path.iterdir()) == ["held", "recent", "spare"]
    assert not kept.use(tmp_path / "old")


@pytest.mark.exhaustive
def test_a_build_for_debugging_has_lines_and_no_inlining(tmp_path: Path) -> None:
    text = "func twice(n int) int {\n\treturn 2 * n\n}\nfunc Four(n int) int { return twice(twice(n)) }\n"
    done = script(f"""
        cell = dlpackgo.load({text + 'func Log() { slog.Warn("heard") }'!r}, debug=True)
        cell.log()
        print(cell.four(1), cell._ext.__file__)
    """)
    four, library = done.stdout.split()
    assert (four, done.stderr.splitlines()[-1]) == ("4", "heard")
    assert "cell.twice" in run(["nm", library]).stdout
    assert ".debug_line" in run(["readelf", "--sections", library]).stdout
