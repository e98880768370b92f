"""The [tool.dlpackgo] table of a pyproject.toml."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from . import BuildError

_FORMS = {
    "package": "a string or a list of strings",
    "name": "a string",
    "imports": "a list of strings",
    "only": "a list of strings",
    "directives": "a list of strings",
    "python-source": "a string",
    "portable": "true or false",
    "debug": "true or false",
}


@dataclass(frozen=True)
class Settings:
    packages: list[str]
    name: str  # what Python imports
    imports: list[str]
    only: list[str]
    directives: list[str]
    python_source: str | None
    is_portable: bool
    is_for_debugging: bool

    @classmethod
    def of(cls, pyproject: dict[str, Any]) -> Self:
        table = pyproject.get("tool", {}).get("dlpackgo", {})
        for key, value in table.items():
            _check(key, value)
        distribution = str(pyproject.get("project", {}).get("name", ""))
        name = table.get("name", distribution.replace("-", "_").replace(".", "_"))
        packages = _listed(table.get("package", "."))
        if not packages:
            raise BuildError('[tool.dlpackgo] package is empty: name a Go package, such as "."')
        return cls(
            packages,
            name,
            imports=table.get("imports", []),
            only=table.get("only", []),
            directives=table.get("directives", []),
            python_source=table.get("python-source"),
            is_portable=table.get("portable", False),
            is_for_debugging=table.get("debug", False),
        )


def read_pyproject(root: Path) -> dict[str, Any]:
    try:
        return tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise BuildError(f"cannot read {root / 'pyproject.toml'}: {error}") from None


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def _check(key: str, value: object) -> None:
    if key not in _FORMS:
        raise BuildError(f"[tool.dlpackgo] has no setting {key}: want one of {', '.join(_FORMS)}")
    if _form_of(value) not in _FORMS[key]:
        raise BuildError(f"[tool.dlpackgo] {key} must be {_FORMS[key]}, not {value!r}")


def _form_of(value: object) -> str:
    if isinstance(value, bool):
        return "true or false"
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) and "\0" not in item for item in items):
        return "something else"
    return "a list of strings" if isinstance(value, list) else "a string"
