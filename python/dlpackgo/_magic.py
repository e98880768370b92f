"""IPython's %%go."""

import argparse
import shlex
from types import ModuleType
from typing import Any, NamedTuple, NoReturn

from dlpackgo_build.loads import Request

from . import _load


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise _load.CompileError(f"%%go: {message}\n{self.format_usage()}")


def _options(line: str) -> argparse.Namespace:
    parser = _Parser(prog="%%go", add_help=False)
    parser.add_argument("name", nargs="?", metavar="NAME")
    parser.add_argument("--debug", action="store_true")
    parser.add_argument("--import", dest="imports", action="append", default=[], metavar="PKG")
    parser.add_argument("--directive", action="append", default=[], metavar="'GLOB TEXT'")
    options = parser.parse_args(shlex.split(line))
    if options.name is not None and not options.name.isidentifier():
        parser.error(f"{options.name!r} cannot be the name of a variable")
    return options


class _Run(NamedTuple):
    """What one cell has put into the notebook."""

    cell_id: str | None  # None unless the front end names its cells
    names: dict[str, object]

    def is_of_same_cell(self, other: "_Run") -> bool:
        if self.cell_id and other.cell_id:
            return self.cell_id == other.cell_id
        return bool(self.names.keys() & other.names.keys())


class Magic:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._cell_id: str | None = None
        self._runs: list[_Run] = []

    def register(self) -> None:
        self._shell.events.register("pre_run_cell", self._note_cell)
        self._shell.register_magic_function(self.go, "cell", "go")

    def _note_cell(self, info: object) -> None:
        self._cell_id = getattr(info, "cell_id", None)

    def go(self, line: str, cell: str) -> None:
        """Build a cell of Go, and put its names into the notebook.

        %%go [NAME] [--debug] [--import PKG] [--directive 'GLOB TEXT']

        The package clause and the imports are optional. NAME is a variable that gets the module itself.
        """
        options = _options(line)
        flags = _load.flags_for(options.debug, options.imports, (), options.directive)
        module = _load.load(Request.of_text(f"\n{cell}", flags))  # the first line is that of %%go
        names = {name: getattr(module, name) for name in module.__all__ if name != "runtime"}
        if options.name:
            names[options.name] = module
        self._replace(_Run(self._cell_id, names))
        namespace = self._shell.user_ns
        if isinstance(namespace.get("runtime", module), ModuleType):  # or else it is a variable of the user's
            namespace["runtime"] = module.runtime

    def _replace(self, run: _Run) -> None:
        """Add a run's names. Those that the cell no longer has go, or they would call its old code."""
        namespace = self._shell.user_ns
        for earlier in [earlier for earlier in self._runs if earlier.is_of_same_cell(run)]:
            self._runs.remove(earlier)
            for name, value in earlier.names.items():
                if name in namespace and namespace[name] is value:
                    del namespace[name]
        self._runs.append(run)
        namespace.update(run.names)


# Otherwise IPython would put Python's variables in the place of $x and {x} in the options.
vars(Magic.go)["_ipython_magic_no_var_expand"] = True
