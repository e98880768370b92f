"""What other people's tools, and a reading of the files, say of the five wheels."""

import email
import hashlib
import json
import re
import shutil
import struct
import sys
import zipfile
from pathlib import Path

import abi3info
import lief
import pytest
import ziglang
from wheels import TARGETS

from support import LESS_COLLECTING, ROOT, dlpackgo, run

TAGS = [
    "manylinux_2_17_x86_64",
    "manylinux_2_17_aarch64",
    "macosx_12_0_arm64",
    "macosx_12_0_x86_64",
    "win_amd64",
]
GO_NAMES = ["linux/amd64", "linux/arm64", "darwin/arm64", "darwin/amd64", "windows/amd64"]


def build(directory, target):
    """Build the package for a target, or for "all". Return the wheels by target, and what was printed."""
    shutil.copytree(ROOT / "tests/platforms/testdata/varied", directory, dirs_exist_ok=True)
    (directory / "go.mod").write_text("module example.com/varied\n\ngo 1.26\n")
    (directory / "LICENSE").write_text("Ours")
    printed = dlpackgo("build", "--target", target, ".", cwd=directory).stdout
    paths = [directory / line for line in printed.splitlines() if line.endswith(".whl")]
    return dict(zip(TARGETS if target == "all" else [target], paths, strict=True)), printed


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(tmp_path_factory.mktemp("varied"), "all")


@pytest.fixture(scope="module")
def wheels(built):
    return built[0]


def read(wheel, pattern):
    with zipfile.ZipFile(wheel) as archive:
        (name,) = filter(re.compile(pattern).fullmatch, archive.namelist())
        return archive.read(name)


def test_names_and_build_constraints(built):
    wheels, printed = built
    for wheel, tag, go_name in zip(wheels.values(), TAGS, GO_NAMES, strict=True):
        assert wheel.name == f"varied-0.0.0-cp311-abi3-{tag}.whl"
        assert go_name.encode() in read(wheel, "varied/__init__.py")
        assert (b"def only_on_windows" in read(wheel, "varied/__init__.pyi")) == (tag == "win_amd64")
    for_others, _, for_windows = printed.partition(TAGS[3])
    assert ["use() argument 'x': stored" in report for report in (for_others, for_windows)] == [False, True]


# A library for macOS is the one that we mend after the linker.
@pytest.mark.parametrize("target", ["macos-arm64", pytest.param("all", marks=pytest.mark.exhaustive)])
def test_another_directory_gives_the_same_bytes(wheels, target, tmp_path):
    again, _ = build(tmp_path / "some where else", target)
    assert [name for name, wheel in again.items() if wheel.read_bytes() != wheels[name].read_bytes()] == []


def test_no_wheel_has_a_path_of_this_machine(wheels):
    for wheel in wheels.values():
        library = read(wheel, r"varied/_ext\.(abi3\.so|pyd)")
        assert [
            path for path in (Path.home(), wheel.parent.parent, sys.prefix) if f"{path}/".encode() in library
        ] == []


def test_licences(wheels):
    for target, wheel in wheels.items():
        listed = email.message_from_bytes(read(wheel, ".*/METADATA")).get_all("License-File")
        texts = {name: read(wheel, f".*dist-info/licenses/{re.escape(name)}") for name in listed}
        assert b"The Go Authors" in texts["go/LICENSE"] and texts["example.com/varied/LICENSE"] == b"Ours"
        assert {
            "go/src/vendor/golang.org/x/net/LICENSE",
            "zig/LICENSE",
        } <= set(texts)
        assert ("mingw-w64/COPYING" in texts) == (target == "windows-x86_64")


@pytest.mark.parametrize("target", TARGETS[:2])
def test_auditwheel_agrees(wheels, target):
    said = " ".join(run([sys.executable, "-m", "auditwheel", "show", wheels[target]]).stdout.split())
    assert f'consistent with the following platform tag: "{TAGS[TARGETS.index(target)]}"' in said


def test_abi3audit_passes(wheels):
    specs = json.loads(
        run([sys.executable, "-m", "abi3audit", "--strict", "--report", *wheels.values()]).stdout
    )["specs"]
    results = [library["result"] for spec in specs.values() for library in spec["wheel"]]
    assert [(r["is_abi3"], r["is_abi3_baseline_compatible"]) for r in results] == [(True, True)] * 5


STABLE = {s.name for s, info in (abi3info.FUNCTIONS | abi3info.DATAS).items() if info.added.minor <= 11}


def test_windows_imports_only_the_stable_abi(wheels):
    library = lief.parse(read(wheels["windows-x86_64"], r".*\.pyd"))
    imports = {dll.name.lower(): dll for dll in library.imports}
    assert {entry.name for entry in imports.pop("python3.dll").entries} <= STABLE
    assert [name for name in imports if not name.startswith("api-ms-win-crt-")] == ["kernel32.dll"]


@pytest.mark.parametrize(("target", "processor"), [("macos-arm64", "ARM64"), ("macos-x86_64", "X86_64")])
def test_a_macos_library(wheels, target, processor):
    library = lief.parse(read(wheels[target], r".*\.so"))
    assert (library.header.cpu_type.name, list(library.build_version.minos)) == (processor, [12, 0, 0])
    assert library.has_uuid and library.has_code_signature == (processor == "ARM64")  # as from Apple's linker
    (export,) = library.dyld_info.exports
    assert [(s.name, s.value) for s in library.exported_symbols] == [("_PyInit__ext", export.address)]
    assert library.section_from_virtual_address(export.address).name == "__text"

    assert {Path(needed.name).name for needed in library.libraries} - {"_ext"} == {
        *("CoreFoundation", "Security", "libresolv.9.dylib", "libSystem.B.dylib")
    }
    system = set(
        re.findall(r"[\w$]+", (Path(ziglang.__file__).parent / "lib/libc/darwin/libSystem.tbd").read_text())
    )
    undefined = {binding.symbol.name for binding in library.bindings} | {
        s.name for s in library.imported_symbols
    }
    others = [name for name in undefined - system if name[1:] not in STABLE]
    assert others and [name for name in others if not re.match("_(CF|Sec|res_9_)", name)] == []


@pytest.mark.parametrize("target", ["macos-arm64", "macos-x86_64"])
def test_the_indirect_symbols_are_those_that_the_loader_binds(wheels, target):
    data = read(wheels[target], r".*\.so")
    library = lief.parse(data)
    dynamic, names = library.dynamic_symbol_command, [symbol.name for symbol in library.symbols]
    table = struct.unpack_from(f"<{dynamic.nb_indirect_symbols}I", data, dynamic.indirect_symbol_offset)
    bound = {binding.address: binding.symbol.name for binding in library.bindings}
    for section in map(library.get_section, ["__got", "__la_symbol_ptr"]):
        addresses = range(section.virtual_address, section.virtual_address + section.size, 8)
        entries = table[section.reserved1 :][: len(addresses)]
        assert [None if i == 0x80000000 else names[i] for i in entries] == [bound.get(a) for a in addresses]


def test_the_signature_covers_every_page(wheels):
    data = read(wheels["macos-arm64"], r".*\.so")
    end = lief.parse(data).code_signature.data_offset
    directory = data[data.index(b"\xfa\xde\x0c\x02", end) :]
    flags, hashes, _, _, count, limit, size, _, _, bits = struct.unpack_from(">6I4B", directory, 12)
    pages = [data[at : min(at + 2**bits, end)] for at in range(0, end, 2**bits)]
    assert (flags & 2, count, limit) == (2, len(pages), end)  # ad hoc
    assert directory[hashes:][: count * size] == b"".join(hashlib.sha256(page).digest() for page in pages)


@pytest.mark.parametrize("target", ["linux-aarch64", "macos-arm64", "windows-x86_64"])
def test_an_undefined_symbol_fails_the_build(target, tmp_path):
    (tmp_path / "go.mod").write_text("module example.com/lacking\n\ngo 1.26\n")
    (tmp_path / "a.go").write_text(
        'package lacking\n\n// void nowhere(void);\nimport "C"\n\nfunc F() { C.nowhere() }\n'
    )
    done = dlpackgo("build", "--target", target, ".", cwd=tmp_path, check=False)
    assert (done.returncode, "nowhere" in done.stderr, (tmp_path / "dist").exists()) == (1, True, False)


# In isolation, pip installs Zig again, and Go then compiles all C again with it.
@pytest.mark.parametrize(
    "isolation", [["--no-build-isolation"], pytest.param([], marks=pytest.mark.exhaustive)]
)
def test_a_new_project_builds_for_a_target_and_its_workflow_is_valid(emulators, isolation, tmp_path):
    dlpackgo("new", "made", cwd=tmp_path)
    flags = ["--no-deps", *isolation, "--wheel-dir", tmp_path, "--config-settings", "target=macos-arm64"]
    run([sys.executable, "-m", "pip", "wheel", *flags, tmp_path / "made"])
    assert read(tmp_path / "made-0.1.0-cp311-abi3-macosx_12_0_arm64.whl", ".*dist-info/licenses/go/LICENSE")
    for workflow in (
        tmp_path / "made/.github/workflows/wheels.yml",
        ROOT / ".github/workflows/platforms.yml",
    ):
        assert set(re.findall(r"target: ([\w-]+)", workflow.read_text())) == set(TARGETS)
        run([emulators / "tools/bin/actionlint", workflow])


def test_an_editable_install_on_python_3_15_has_no_import_line(newest_python, tmp_path):
    dlpackgo("new", "made", cwd=tmp_path)
    run([newest_python, "-m", "venv", tmp_path / "venv"])
    python = tmp_path / "venv/bin/python"
    run([python, "-m", "pip", "install", "--editable", tmp_path / "made"], env=LESS_COLLECTING)
    (tmp_path / "made/later.go").write_text("package made\n\nfunc Later() int { return 7 }\n")
    assert run([python, "-W", "error", "-c", "import made; print(made.later())"], cwd="/").stdout == "7\n"
    (paths,) = tmp_path.glob("venv/lib/python3.15/site-packages/_made_editable.pth")
    assert not re.search("^import", paths.read_text(), re.M)


def test_zig_serves_where_there_is_no_compiler(tmp_path):
    only_go = {"PATH": run(["go", "env", "GOROOT"]).stdout.strip() + "/bin", "CC": None}
    printed = dlpackgo("build", "-o", tmp_path, "math/cmplx", env=only_go).stdout
    assert printed.endswith(f"{TAGS[0]}.whl\n")
