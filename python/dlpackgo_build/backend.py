"""The build backend (PEP 517 and PEP 660) of the projects that `dlpackgo new` writes."""

import contextlib
import importlib.metadata
import json
import locale
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from packaging.requirements import Requirement
from pyproject_metadata import ConfigurationError, License, Readme, StandardMetadata

from . import BuildError, archives, command, editable, left_out
from .project import Project

Settings = Mapping[str, object] | None


def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:
    with _reporting():
        return command.requirements(_wheel_target(Project.read(Path.cwd()), config_settings))


def get_requires_for_build_editable(config_settings: Settings = None) -> list[str]:
    return command.requirements()


def get_requires_for_build_sdist(config_settings: Settings = None) -> list[str]:
    return command.requirements()


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    with _project() as (project, metadata):
        package = project.build(_wheel_target(project, config_settings))
        _require(metadata, package.requires)
        added = {name: path.read_bytes() for name, path in project.python.beside(package.files).items()}
        added |= project.python.forwarding_stubs(package.files)
        dist_info = package.dist_info() | _dist_info(project, metadata)
        return archives.write_wheel(
            Path(wheel_directory), _stem(metadata), package.tag, package.files | added, dist_info
        )


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    with _project() as (project, metadata):
        if _target(config_settings):
            raise BuildError("an editable install is for this machine: leave out the setting target")
        built = editable.refresh(project)
        _require(metadata, built["requires"])
        metadata.dependencies += map(Requirement, command.requirements())  # for the rebuilds
        hook = f"_{project.name}_editable"
        where = {
            "root": str(project.root),
            "backend": str(Path(__file__).resolve().parent.parent),
            "copies": str(editable.copies(project)),
        }
        lines = [str(editable.directory(project))]
        # The hook sees only imports of the bindings' package, so Python must find any other by itself.
        if project.python.directory not in (None, project.root):
            lines.append(str(project.python.directory))
        # From Python 3.15 the .start file installs the hook, and an import line is deprecated.
        if sys.version_info < (3, 15):
            lines.append(f"import {hook}; {hook}.install()")
        encoding = locale.getencoding() if sys.version_info < (3, 13) else "utf-8"  # as site reads it
        files = {
            f"{hook}.py": Path(__file__).with_name("editable_hook.py").read_bytes(),
            f"{hook}.json": json.dumps(where).encode(),
            f"{hook}.pth": ("\n".join(lines) + "\n").encode(encoding, "surrogateescape"),
            f"{hook}.start": f"{hook}:install\n".encode(),
        }
        files |= {f"{hook}_tools/{name}": data for name, data in _generator_files().items()}
        return archives.write_wheel(
            Path(wheel_directory), _stem(metadata), built["tag"], files, _dist_info(project, metadata)
        )


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    with _project() as (project, metadata):
        files = project.sdist_files(_named_files(metadata))
        # The sdist format asks for at least this version.
        metadata.metadata_version = max(metadata.auto_metadata_version, "2.2")
        metadata.dynamic_metadata = ["Requires-Dist"]  # only a build tells whether NumPy is needed
        files["PKG-INFO"] = bytes(metadata.as_rfc822())
        return archives.write_sdist(Path(sdist_directory), _stem(metadata), files)


def _generator_files() -> dict[str, bytes]:
    """Return pybindgen, which the rebuilds need. uv would not install it as a dependency of the wheel."""
    files = importlib.metadata.files("pybindgen") or ()
    return {file.as_posix(): file.read_binary() for file in files if file.suffix == ".py"}


@contextlib.contextmanager
def _reporting() -> Iterator[None]:
    """Report the user's mistakes without a traceback."""
    try:
        yield
    except (BuildError, ConfigurationError) as error:
        sys.exit(f"dlpackgo: {error}")


@contextlib.contextmanager
def _project() -> Iterator[tuple[Project, StandardMetadata]]:
    """Read the project that is being built."""
    with _reporting():
        project = Project.read(Path.cwd())
        metadata = StandardMetadata.from_pyproject(project.pyproject, project.root)
        if metadata.dynamic:
            raise BuildError(f"[project] cannot be dynamic: write out {', '.join(metadata.dynamic)}")
        for line in left_out.warnings(project.root, project.name, project.python.files.values()):
            print(f"dlpackgo: {line}", file=sys.stderr)
        yield project, metadata


def _require(metadata: StandardMetadata, requires: Sequence[str]) -> None:
    """Add what the bindings need, unless the project already names that distribution."""
    named = {requirement.name.lower() for requirement in metadata.dependencies}
    metadata.dependencies += [needed for needed in map(Requirement, requires) if needed.name not in named]


def _target(config_settings: Settings) -> str | None:
    target = (config_settings or {}).get("target")
    if target == "all" or not isinstance(target, str | None):
        sys.exit(
            "dlpackgo: a build gives one wheel, so the setting target names one platform: build once for each"
        )
    return target


def _wheel_target(project: Project, config_settings: Settings) -> str | None:
    """Return the target that is asked for, or else this machine's if the project's wheels are to be portable.

    Only on Linux does a machine's own compiler tie a wheel to it. Free-threaded Python has no target.
    """
    here = sysconfig.get_platform()
    has_target = here in ("linux-x86_64", "linux-aarch64") and not sysconfig.get_config_var("Py_GIL_DISABLED")
    return _target(config_settings) or (here if project.settings.is_portable and has_target else None)


def _named_files(metadata: StandardMetadata) -> list[Path]:
    """List the files without which the metadata cannot be read."""
    texts = (metadata.readme, metadata.license)
    paths = [text.file for text in texts if isinstance(text, Readme | License) and text.file]
    return [*paths, *(metadata.license_files or ())]


def _stem(metadata: StandardMetadata) -> str:
    return f"{metadata.canonical_name.replace('-', '_')}-{metadata.version}"


def _dist_info(project: Project, metadata: StandardMetadata) -> dict[str, bytes]:
    files = {"METADATA": bytes(metadata.as_rfc822())}
    for path in metadata.license_files or ():
        files[f"licenses/{path.as_posix()}"] = (project.root / path).read_bytes()

    groups = {"console_scripts": metadata.scripts, "gui_scripts": metadata.gui_scripts}
    lines = []
    for group, entry_points in (groups | metadata.entrypoints).items():
        if entry_points:
            lines += [f"[{group}]", *(f"{name} = {target}" for name, target in entry_points.items()), ""]
    if lines:
        files["entry_points.txt"] = "\n".join(lines).encode()
    return files
