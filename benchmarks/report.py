"""Presents results: Markdown tables, a chart, and the page that holds them."""

import importlib.metadata
import os
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import builds
from timing import Figures, Row

PAGE = builds.ROOT / "docs" / "benchmarks.md"
CHART = PAGE.with_suffix(".svg")


@dataclass(frozen=True)
class Result:
    row: Row
    figures: Figures

    def cells(self) -> list[str]:
        """Return the case, our figure, the others' and the ratio."""
        figures = self.figures
        others = ", ".join(f"{name} {_amount(value, figures.unit)}" for name, value in figures.others.items())
        ratio = "" if figures.ratio is None else f"{figures.ratio:.{2 if figures.ratio >= 0.1 else 3}f}"
        return [self.row.name, _amount(figures.ours, figures.unit), others, ratio]


def _amount(value: float, unit: str) -> str:
    if unit != "s":
        return f"{value:.3g} {unit}"
    for limit, scale, name in [(1e-5, 1e9, "ns"), (1e-3, 1e6, "µs"), (1.0, 1e3, "ms")]:
        if value < limit:
            return f"{value * scale:,.{0 if name == 'ns' else 1}f} {name}"
    return f"{value:.1f} s"


def line(result: Result) -> str:
    """Return a result as a line for the terminal."""
    name, ours, others, ratio = (cell.replace("`", "") for cell in result.cells())
    target = outcome = ""
    if (limit := result.row.target) is not None:
        bounded_ratio = None if result.row.is_absolute else result.figures.ratio
        target = str(limit) if bounded_ratio else _amount(limit, result.figures.unit)
        outcome = "met" if (bounded_ratio or result.figures.ours) <= limit else "missed"
    return f"{name:54} {ours:>13} {ratio:>6} {target:>13} {outcome:6}  {others}".rstrip()


HEADING = f"{'case':54} {'dlpackgo':>13} {'ratio':>6} {'target':>13} {'':6}  against"


def _table(results: Sequence[Result]) -> str:
    rows = [
        ["Case", "dlpackgo", "Against", "Ratio"],
        ["---", "--:", "---", "--:"],
        *map(Result.cells, results),
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def _machine() -> str:
    model = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    packages = [
        "numpy",
        "torch",
        "jax",
        "pandas",
        "pyarrow",
        "polars",
        "nanobind",
        "apache-tvm-ffi",
        "ziglang",
        "cython",
    ]
    versions = [f"{name} {importlib.metadata.version(name)}" for name in packages]
    compilers = [builds.output("go", "env", "GOVERSION").strip(), builds.output(*builds.CXX, "--version")]
    compilers.append(builds.output("rustc", "--version"))
    return (
        f"- {model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} logical CPUs, "
        f"{platform.system()} on {platform.machine()}\n"
        f"- CPython {platform.python_version()}, {', '.join(text.splitlines()[0] for text in compilers)}\n"
        f"- {', '.join(versions)}, gopy {builds.GOPY_VERSION}"
    )


def _chart(results: Sequence[Result]) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    bars = [(result, result.figures.ratio) for result in results if result.figures.ratio is not None]
    # Text stays text, and ids and metadata are fixed, so the same figures give the same small file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "dlpackgo", "font.size": 9}):
        figure = Figure(figsize=(8, 0.9 + 0.27 * len(bars)), layout="constrained")
        axes = figure.subplots()
        for y, (_, ratio) in enumerate(bars):
            axes.barh(y, ratio, height=0.6, color="#00879e")
            axes.text(1.01, y, f"{ratio:.2f}", transform=axes.get_yaxis_transform(), va="center")
        axes.axvline(1, color="black", linewidth=1.2)
        axes.set_yticks(range(len(bars)), [result.row.name.replace("`", "") for result, _ in bars])
        axes.set_ylim(len(bars) - 0.4, -0.6)
        axes.set_xlabel("Our time over the other's. Shorter is better.")
        axes.spines[["top", "right"]].set_visible(False)
        figure.savefig(CHART, metadata={"Date": None, "Creator": None})


def write(results: Sequence[Result]) -> None:
    """Replace what lies between the page's marker comments, and draw its chart."""
    main = [result for result in results if result.row.target is not None]
    context = [result for result in results if result.row.target is None]
    text = PAGE.read_text(encoding="utf-8")
    for name, body in {"main": _table(main), "context": _table(context), "machine": _machine()}.items():
        begin, end = f"<!-- begin {name} -->", f"<!-- end {name} -->"
        text = f"{text[: text.index(begin)]}{begin}\n{body}\n{text[text.index(end) :]}"
    PAGE.write_text(text, encoding="utf-8")
    _chart(main)
