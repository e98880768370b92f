"""Runs the Python blocks of each page as one script, after building the Go packages that the page uses."""

import ast
import os
import re
import shlex
import shutil
from importlib.resources import files

import pytest

from support import ROOT, build_wheel, install_wheel, run_python

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.M | re.S)
LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)")
SOURCE = re.compile(r"// ((?:internal|pkg)/\S+\.go)\n")
PACKAGE = re.compile(r"^package (\w+)$", re.M)
BUILD_OF_LIBRARY = re.compile(r"^dlpackgo build (\w+\.\w+/.*)$", re.M)
ALIAS = 'import importlib, sys\n\nsys.modules[__name__] = importlib.import_module(f"manual.{__name__}")\n'
GO_MOD = "module example.com/page\n\ngo 1.26.0\n\nrequire github.com/dlpackgo/dlpackgo v0.0.0\n"
PAGES = [
    *sorted(ROOT.glob("*.md")),
    *sorted(ROOT.glob("docs/**/*.md")),
    *sorted(ROOT.glob("examples/**/README.md")),
]
PAGES_WITH_PYTHON = [page for page in PAGES if "```python" in page.read_text()]


def name(page):
    return str(page.relative_to(ROOT))


def script_of(blocks):
    return "\n".join(text for language, text in blocks if language == "python")


def packages_of(blocks):
    """Return the text of each Go package that a reader would build, by its name."""
    packages = [text for language, text in blocks if language == "go" and not SOURCE.match(text)]
    return {match[1]: text for text in packages if (match := PACKAGE.search(text))}


def new_sources_of(blocks):
    """Return the blocks that start with a path in dlpackgo's own tree, by that path."""
    return {match[1]: text for _, text in blocks if (match := SOURCE.match(text))}


def libraries_of(blocks):
    """Return the arguments of each shell command that builds someone else's packages."""
    commands = "".join(text for language, text in blocks if language == "sh")
    return [shlex.split(arguments) for arguments in BUILD_OF_LIBRARY.findall(commands.replace("\\\n", ""))]


def install(packages, directory, env=None):
    """Build the packages as one wheel, and return a directory from which each imports under its own name."""
    module, site = directory / "module", directory / "site"
    for package, text in {".": "package page\n", **packages}.items():
        (module / package).mkdir(parents=True, exist_ok=True)
        (module / package / "page.go").write_text(text)
    (module / "go.mod").write_text(GO_MOD)
    install_wheel(build_wheel("./...", directory, name="manual", cwd=module, env=env).wheel, site)
    for package in packages:
        (site / f"{package}.py").write_text(ALIAS)
    return site


def install_with_new_sources(blocks, directory):
    shutil.copytree(files("dlpackgo_build"), directory / "dlpackgo_build")
    for path, text in new_sources_of(blocks).items():
        with open(directory / "dlpackgo_build/_sources" / path, "x") as new:
            new.write(text)
    return install(packages_of(blocks), directory, env={"PYTHONPATH": str(directory)})


@pytest.fixture(scope="module")
def common_site(tmp_path_factory):
    """Has the packages of all the pages that use dlpackgo as it is."""
    packages = {}
    for page in PAGES_WITH_PYTHON:
        blocks = BLOCK.findall(page.read_text())
        if not new_sources_of(blocks):
            assert packages.keys().isdisjoint(packages_of(blocks)), f"{page} repeats a package's name"
            packages |= packages_of(blocks)
    return install(packages, tmp_path_factory.mktemp("manual"))


@pytest.mark.parametrize("page", PAGES_WITH_PYTHON, ids=name)
def test_the_examples_run(page, common_site, tmp_path, build_module):
    blocks = BLOCK.findall(page.read_text())
    site = install_with_new_sources(blocks, tmp_path) if new_sources_of(blocks) else common_site
    if page.parent.parent.name == "examples":
        build_module(f"./examples/{page.parent.name}")
    for library in libraries_of(blocks):
        build_module(library)
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    done = run_python(f"{script_of(blocks)}\nprint('reached the end')", env={"PYTHONPATH": path})
    assert "reached the end" in done.stdout


@pytest.mark.parametrize("page", PAGES_WITH_PYTHON, ids=name)
def test_an_example_of_an_exception_fails_without_it(page):
    tree = ast.parse(script_of(BLOCK.findall(page.read_text())))
    for node in ast.walk(tree):
        if isinstance(node, ast.Try) and node.handlers:
            assert node.orelse and isinstance(node.orelse[-1], ast.Raise), ast.unparse(node)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_links_lead_somewhere(page):
    for path, anchor in LINK.findall(re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text()))):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)$", target.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_index_lists_every_page():
    docs = ROOT / "docs"
    listed = {docs / path for path, _ in LINK.findall((docs / "README.md").read_text())}
    assert set(docs.glob("**/*.md")) - listed == {docs / "README.md"}
