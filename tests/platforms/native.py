"""Does a new user's first steps with the dlpackgo of this interpreter. Arguments go to each `pip install`."""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from support import dlpackgo, run, run_python  # noqa: E402


def install(target, *what):
    run([sys.executable, "-m", "pip", "install", "--no-deps", "--target", target, *sys.argv[1:], *what])


def output(site, code):
    return run_python(f"import site; site.addsitedir({str(site)!r})\n{code}").stdout.strip()


def main(top):
    dlpackgo("new", "first_steps", cwd=top)
    project = top / "first_steps"
    (project / "more").mkdir()
    (project / "more/more.go").write_text("package more\n\nfunc Twice(x int) int { return 2 * x }\n")

    wheel = dlpackgo("build", "./...", cwd=project).stdout.splitlines()[-1]
    install(top / "built", project / wheel)
    assert output(top / "built", "import first_steps; print(first_steps.more.twice(21))") == "42"

    (project / "more/more.go").write_text("package more\n\nvar X int = missing\n")
    failed = dlpackgo("build", "./more", cwd=project, check=False)
    assert failed.returncode == 1 and str(Path("first_steps/more/more.go:3")) in failed.stderr, failed.stderr

    install(top / "editable", "--editable", project)
    helper = project / "python/first_steps/helper.py"
    for text in ("one", "another"):
        helper.unlink(missing_ok=True)
        helper.write_text(f"print({text!r})")
        code = "import first_steps.helper; print(first_steps.unit_vector([0, 2]))"
        assert output(top / "editable", code).splitlines() == [text, "[0.0, 1.0]"]
    print("built and imported")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="é dlpackgo ", ignore_cleanup_errors=True) as directory:
        main(Path(directory).resolve())
