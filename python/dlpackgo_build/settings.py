"""The [tool.dlpackgo] table of a pyproject.toml."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from . import BuildError

_FORMS = {
    "package": "a string or a list of strings",
    "name": "a string",
    "directives": "a list of strings",
    "python-source": "a string",
}


@dataclass(frozen=True)
class Settings:
    packages: list[str]
    name: str  # what Python imports
    directives: list[str]
    python_source: str | None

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
        return cls(packages, name, table.get("directives", []), table.get("python-source"))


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
    form = "a list of strings" if isinstance(value, list) else "a string"
    items = value if isinstance(value, list) else [value]
    if form not in _FORMS[key] or not all(isinstance(item, str) and "\0" not in item for item in items):
        raise BuildError(f"[tool.dlpackgo] {key} must be {_FORMS[key]}, not {value!r}")
