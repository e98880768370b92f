"""Wheels from one command, at work on an old glibc, under QEMU and under Wine."""

import re
import shutil
import sys

import pytest
import wheels

from support import DEV, LESS_COLLECTING, ROOT, build_wheel, install_wheel, run

HERE = ROOT / "tests/platforms"
IDENTIFY = """
import os, platform, subprocess, sys

system = os.confstr("CS_GNU_LIBC_VERSION") if os.name == "posix" else os.name
print(platform.machine(), system, flush=True)
if len(sys.argv) == 1:
    subprocess.run([sys.executable, __file__, "child"])
"""
SYSTEMS = {
    "linux-aarch64": "aarch64 glibc",
    "windows-x86_64": "AMD64 nt",
    "linux-x86_64": "x86_64 glibc 2.31",
}


def run_portable(emulate, target, out, packages, *marker):
    """Return how many tests passed. None may fail or skip, and nothing may be printed at exit."""
    wheels.build(out, target, packages)
    output = emulate(target, HERE / "portable.py", out, *marker, timeout=1800)
    summary = re.match(r"(\d+) passed, \d+ deselected(, \d+ warnings?)? in", output.splitlines()[-1])
    assert summary, output
    return int(summary[1])


@pytest.mark.parametrize("target", SYSTEMS)
def test_the_runner_and_its_children_are_what_they_claim(emulate, target, tmp_path):
    (tmp_path / "identify.py").write_text(IDENTIFY)
    parent, child = emulate(target, tmp_path / "identify.py").splitlines()
    assert parent == child and parent.startswith(SYSTEMS[target])


@pytest.mark.parametrize("target", SYSTEMS)
def test_what_depends_on_the_system(emulate, target, tmp_path):
    assert run_portable(emulate, target, tmp_path, wheels.FOR_SYSTEM_TESTS, "system") > 80


@pytest.mark.exhaustive
@pytest.mark.parametrize("target", SYSTEMS)
def test_what_needs_only_numpy(emulate, target, tmp_path):
    assert run_portable(emulate, target, tmp_path, wheels.FOR_ALL_TESTS) > 900


@pytest.mark.parametrize("package", ["plane", "half"])
@pytest.mark.parametrize(
    ("architecture", "emulator"), [("arm64", "qemu-aarch64"), ("amd64", "qemu-x86_64 -cpu Nehalem")]
)
def test_the_kernels_with_neon_and_without_avx2(architecture, emulator, package):
    env = {"GOARCH": architecture, "CGO_ENABLED": "0", **LESS_COLLECTING}
    command = ["go", "test", "-trimpath", "-vet=off", f"-exec={emulator}", f"./pkg/internal/{package}"]
    assert run(command, cwd=ROOT, env=env).stdout.startswith("ok")


def test_a_wheel_for_a_newer_processor_says_so_at_import(tmp_path):
    built = build_wheel("./examples/vectors", tmp_path, name="vectors_v3", env={"GOAMD64": "v3"})
    install_wheel(built.wheel, tmp_path / "site")
    script = (
        "try:\n import vectors_v3\nexcept ImportError as error:\n print(error)\nelse:\n print('imported')"
    )
    old, new = (
        run(["qemu-x86_64", "-cpu", cpu, sys.executable, "-c", script], cwd=tmp_path / "site").stdout
        for cpu in ("Nehalem", "Haswell")
    )
    assert old.startswith("vectors_v3 was built with GOAMD64=v3, and this processor lacks")
    assert new == "imported\n"


@pytest.mark.exhaustive
def test_native_builds_on_windows(emulate, tmp_path):
    """The compiler is MinGW's. Go takes its modules from this machine's cache of them."""
    downloads = run(["go", "env", "GOMODCACHE"]).stdout.strip() + "/cache/download"
    run(["go", "mod", "download"], cwd=ROOT)
    site = tmp_path / "site"
    env = {"GOPROXY": f"file:///Z:{downloads}", "GOSUMDB": "off", "GOFLAGS": None, "PYTHONPATH": f"Z:{site}"}
    env["GOROOT"] = f"Z:{DEV}/platforms/windows-x86_64/go/go"  # conda-forge keeps it apart from go.exe
    env |= dict.fromkeys(["CC", "DLPACKGO_CACHE", "GOCACHE", "GOMODCACHE", "GOPATH"])
    offline = ["--no-index", "--no-build-isolation"]
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "dist", "tests"))
    install = ["-m", "pip", "install", "--no-deps", *offline, "--target", f"Z:{site}", "."]
    emulate("windows-x86_64", *install, cwd=source, env=env, timeout=1800)
    assert (
        emulate("windows-x86_64", "-c", "import dlpackgo; print(dlpackgo.arange(2).tolist())", env=env)
        == "[0, 1]\n"
    )
    assert (
        emulate("windows-x86_64", HERE / "native.py", *offline, env=env, timeout=1800)
        == "built and imported\n"
    )
