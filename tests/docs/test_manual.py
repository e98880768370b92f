"""Runs the Python blocks of each page as one script, after building the Go package that the page shows."""

import ast
import os
import re
import shutil
from importlib.resources import files

import pytest

from support import ROOT, build_wheel, install_wheel, run_python

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.M | re.S)
LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)")
SOURCE = re.compile(r"// ((?:internal|pkg)/\S+\.go)\n")
GO_MOD = "module example.com/page\n\ngo 1.26.0\n\nrequire github.com/dlpackgo/dlpackgo v0.0.0\n"
PAGES = [
    *sorted(ROOT.glob("*.md")),
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("examples/**/README.md")),
]
PAGES_WITH_PYTHON = [page for page in PAGES if "```python" in page.read_text()]


def name(page):
    return str(page.relative_to(ROOT))


def script_of(blocks):
    return "\n".join(text for language, text in blocks if language == "python")


def with_new_sources(blocks, directory):
    """Return the environment for a dlpackgo that also has the blocks which start with a path in its tree."""
    added = {match[1]: text for _, text in blocks if (match := SOURCE.match(text))}
    if not added:
        return None
    shutil.copytree(files("dlpackgo_build"), directory / "dlpackgo_build")
    for path, text in added.items():
        with open(directory / "dlpackgo_build/_sources" / path, "x") as new:
            new.write(text)
    return {"PYTHONPATH": str(directory)}


@pytest.mark.parametrize("page", PAGES_WITH_PYTHON, ids=name)
def test_the_examples_run(page, tmp_path, build_module):
    blocks = BLOCK.findall(page.read_text())
    site = tmp_path / "site"
    env = with_new_sources(blocks, tmp_path / "command")
    for language, text in blocks:
        if SOURCE.match(text):
            continue
        if package := language == "go" and re.search(r"^package (\w+)$", text, re.M):
            source = tmp_path / package[1]
            source.mkdir()
            (source / "go.mod").write_text(GO_MOD)
            (source / "page.go").write_text(text)
            install_wheel(
                build_wheel(".", tmp_path / "dist", name=package[1], cwd=source, env=env).wheel, site
            )
    if page.parent.parent.name == "examples":
        build_module(f"./examples/{page.parent.name}")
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
