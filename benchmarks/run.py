"""Time dlpackgo beside its peers in C++, Rust and Go. docs/benchmarks.md describes the method."""

import argparse

import build_rows
import call_rows
import column_rows
import contenders
import framework_rows
import go_rows
import guard_rows
import handwritten_rows
import notebook_rows
import object_rows
import report
import tensor_rows
import view_rows
import zig_rows

ROWS = [
    *call_rows.TARGETS,
    *tensor_rows.TARGETS,
    *object_rows.TARGETS,
    *framework_rows.TARGETS,
    *column_rows.TARGETS,
    *handwritten_rows.TARGETS,
    *zig_rows.TARGETS,
    *go_rows.TARGETS,
    *build_rows.TARGETS,
    *notebook_rows.TARGETS,
    *call_rows.CONTEXT,
    *tensor_rows.CONTEXT,
    *object_rows.CONTEXT,
    *view_rows.CONTEXT,
    *framework_rows.CONTEXT,
    *column_rows.CONTEXT,
    *go_rows.CONTEXT,
    *guard_rows.CONTEXT,
    *notebook_rows.CONTEXT,
    *call_rows.GOPY,
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--only", action="append", metavar="SUBSTRING", help="run the rows whose names have it")
    mode.add_argument("--write", action="store_true", help="update docs/benchmarks.md and its chart")
    mode.add_argument("--check", action="store_true", help="check that the libraries agree, and time nothing")
    args = parser.parse_args()

    if args.check:
        print(*contenders.check_all(), object_rows.check_all(), sep="\n")
        return
    names = [row.name.replace("`", "") for row in ROWS]
    wanted = [part.lower() for part in args.only or [""]]
    rows = [
        row for row, name in zip(ROWS, names, strict=True) if any(part in name.lower() for part in wanted)
    ]
    if not rows:
        parser.error("no row matches. The rows are:\n  " + "\n  ".join(names))

    print(report.HEADING, flush=True)
    results = []
    for row in rows:
        results.append(report.Result(row, row.measure()))
        print(report.line(results[-1]), flush=True)
    if args.write:
        report.write(results)


if __name__ == "__main__":
    main()
