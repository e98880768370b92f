"""Builds dlpackgo with its own command, from the plain Go package in internal/builtin."""

import os
import sys
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent
sys.path.insert(0, str(ROOT / "python"))

from dlpackgo_build import BuildError, archives, command, sources, staged  # noqa: E402


class BuildGo(build_ext):
    """Adds the generated package, and the Go sources that the command needs once it is installed."""

    tag = ""
    dist_info: dict[str, bytes] = {}

    def run(self) -> None:
        if self.inplace or self.editable_mode:
            sys.exit("dlpackgo: it cannot be installed as editable itself: run `pip install .`")
        try:
            flags = [f"--project-version={self.distribution.get_version()}"]
            package = command.build_package(
                ["./internal/builtin"], "dlpackgo", "_builtin", flags=flags, cwd=ROOT
            )
        except BuildError as error:
            sys.exit(f"dlpackgo: {error}")
        BuildGo.tag = package.tag
        BuildGo.dist_info = package.dist_info()
        staged.write_files(Path(self.build_lib), package.files)
        sources.copy_to(Path(self.build_lib, "dlpackgo_build", sources.CARRIED))


class TaggedWheel(bdist_wheel):
    """Takes the tag and the licences that the Go command worked out from the extension."""

    def write_wheelfile(self, wheelfile_base: str, generator: str = "dlpackgo") -> None:
        super().write_wheelfile(wheelfile_base, generator)
        staged.write_files(Path(wheelfile_base), BuildGo.dist_info)

    def get_tag(self) -> tuple[str, str, str]:
        if not BuildGo.tag:
            return super().get_tag()
        python, abi, platform = BuildGo.tag.split("-")
        return python, abi, platform


os.environ.setdefault("SOURCE_DATE_EPOCH", str(archives.EPOCH))

# setuptools packs whatever it finds in its build directory, so every run gets an empty one.
with tempfile.TemporaryDirectory() as build_base:
    setup(
        ext_modules=[Extension("dlpackgo._ext", sources=[])],
        cmdclass={"build_ext": BuildGo, "bdist_wheel": TaggedWheel},
        setup_requires=command.requirements(),
        options={"build": {"build_base": build_base}},
    )
