"""The same jobs for a hand-written binding and for ours. handwritten.Worker runs this file.

Each line of input has a job and a number of seconds. The answer is the time of one run when the job is
repeated for that long, or for 0 what the job has made.
"""

import faulthandler
import hashlib
import json
import sys
import time
import zipfile
from collections.abc import Callable
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from typing import Any

from PIL import Image

Jobs = dict[str, Callable[[], Any]]

TIME_LIMIT = 120  # seconds for one answer


def excelize(is_ours: bool) -> Jobs:
    """Nearly all of this is the same code for both."""
    xl = import_module("excelize")
    table = [[f"item {i}", i, i / 4, i % 2 == 0, None, "a note"] for i in range(500)]
    for suffix in ("png", "jpg", "gif"):
        Image.linear_gradient("L").convert("RGB").save(f"picture.{suffix}")

    def saved(book: Any) -> Path:
        book.save_as("out.xlsx")
        book.close()
        return Path("out.xlsx")

    def filled(rows: list[list[Any]]) -> Any:
        book = xl.new_file()
        for number, row in enumerate(rows, 1):
            book.set_sheet_row("Sheet1", xl.coordinates_to_cell_name(1, number, False), row)
        return book

    def cells() -> list[str]:
        book = xl.new_file()
        values = ["text", "é ☃", 7, -2.5, True, datetime(2024, 2, 29, 12, tzinfo=UTC)] * 100
        for row, value in enumerate(values, 1):
            book.set_cell_value("Sheet1", f"A{row}", value)
        book.set_cell_formula("Sheet1", "B1", "SUM(A3:A4)")
        read = [book.get_cell_value("Sheet1", f"A{row}") for row in range(1, len(values) + 1)]
        read.append(book.calc_cell_value("Sheet1", "B1"))
        book.close()
        return read

    def rows() -> list[list[str]]:
        book = xl.open_file(str(saved(filled(table))))
        read: list[list[str]] = book.get_rows("Sheet1")
        book.close()
        return read

    def chart() -> Path:
        book = filled(table[:4])
        series = [
            xl.ChartSeries(
                name=f"Sheet1!$A${n}", categories="Sheet1!$B$1:$C$1", values=f"Sheet1!$B${n}:$C${n}"
            )
            for n in (2, 3, 4)
        ]
        title = xl.ChartTitle(paragraph=[xl.RichTextRun(text="Items")])
        book.add_chart("Sheet1", "H1", xl.Chart(type=xl.ChartType.Col3DClustered, series=series, title=title))
        return saved(book)

    def pictures() -> Path:
        book = xl.new_file()
        book.add_picture("Sheet1", "A2", "picture.png", None)
        book.add_picture("Sheet1", "F2", "picture.jpg", xl.GraphicOptions(scale_x=0.5, scale_y=0.5))
        book.add_picture("Sheet1", "K2", "picture.gif", xl.GraphicOptions(offset_x=15, locked=False))
        return saved(book)

    empty = xl.new_file()
    no_such_sheet = xl.ErrSheetNotExist if is_ours else RuntimeError  # the hand-written one has only the text

    def error() -> str:
        try:
            empty.get_cell_value("Nowhere", "A1")
        except no_such_sheet as failure:
            return str(failure)
        raise AssertionError("a sheet that is not there has cells")

    return {"cells": cells, "rows": rows, "chart": chart, "pictures": pictures, "error": error}


def jsonnet(is_ours: bool) -> Jobs:
    library = "{ service(name, port):: { name: name, url: 'http://%s:%d' % [name, port] } }"
    program = """
        local lib = import 'lib.libsonnet';
        { [std.extVar('prefix') + i]: lib.service('host' + i, 8000 + i) for i in std.range(1, 50) }
    """
    Path("lib.libsonnet").write_text(library)
    Path("main.jsonnet").write_text(program)
    module = import_module("jsonnet" if is_ours else "_gojsonnet")

    def snippet() -> Any:
        evaluate = module.VM().evaluate_anonymous_snippet if is_ours else module.evaluate_snippet
        return evaluate("snippet", "{ a: 1 + 2, b: self.a * 2, c: ['é', null] }")

    def file() -> Any:
        if not is_ours:
            return module.evaluate_file("main.jsonnet", ext_vars={"prefix": "web"})
        vm = module.VM()
        vm.ext_var("prefix", "web")
        return vm.evaluate_file("main.jsonnet")

    return {"snippet": snippet, "file": file}


def minify(is_ours: bool) -> Jobs:
    minifier = module = import_module("minify")
    if is_ours:
        minifier = module.M()
        minifier.add("text/css", module.css.Minifier())
        minifier.add("text/html", module.html.Minifier())
        minifier.add("application/javascript", module.js.Minifier())
        minifier.add("application/json", module.json.Minifier())
    style = "".join(f".box{i} {{ color: #ff0000; margin: 0px {i}.50em; }}\n" for i in range(200))
    script = "".join(
        f"function f{i}(value) {{ var twice = value * 2; return twice + {i}; }}\n" for i in range(200)
    )
    items = "".join(f'<li class="box{i}">  Item <b>{i}</b>  </li>\n' for i in range(200))
    head = f"<head><style>{style}</style><script>{script}</script></head>"
    page = f"<html>{head}<body><ul>{items}</ul></body></html>"
    return {
        "short": lambda: minifier.string("application/json", '{ "a": [1.50, 2], "b": "é" }'),
        "page": lambda: minifier.string("text/html", page),
    }


def esbuild(is_ours: bool) -> Jobs:
    module = import_module("esbuild" if is_ours else "esbuild_py")
    source = "".join(f"const Item{i} = ({{ name }}) => <li id='{i}'>{{name}} é</li>;\n" for i in range(20))

    def jsx() -> Any:
        if is_ours:
            return module.transform(source, {"loader": module.Loader.LoaderJSX}).code.decode()
        return module.transform(source)

    return {"jsx": jsx}


def described(made: object) -> object:
    """Return what a job has made, with a digest of each part in place of a workbook."""
    if not isinstance(made, Path):
        return made
    with zipfile.ZipFile(made) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    # excelize writes this list in the order of a Go map, which differs from run to run.
    parts["[Content_Types].xml"] = b"".join(sorted(parts["[Content_Types].xml"].split(b"<")))
    return {name: hashlib.sha256(data).hexdigest() for name, data in parts.items()}


def time_of(job: Callable[[], object], duration: float) -> float:
    start = time.perf_counter()
    runs = 0
    while (elapsed := time.perf_counter() - start) < duration:
        job()
        runs += 1
    return elapsed / runs


def main() -> None:
    library, side = sys.argv[1:]
    libraries = {make.__name__: make for make in (excelize, jsonnet, minify, esbuild)}
    jobs = libraries[library](side == "ours")
    for line in sys.stdin:
        name, duration = line.split()
        faulthandler.dump_traceback_later(TIME_LIMIT, exit=True)
        answer = time_of(jobs[name], float(duration)) if float(duration) else described(jobs[name]())
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
