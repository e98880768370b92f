"""examples/vectors: the settings that make Go's code faster reach the build, and the sums stay right."""

import platform
import shutil

import pytest

from support import DEV, ROOT, build_wheel, install_wheel, run, run_python

CHECK = """
import numpy as np, vectors

for n in range(200):
    a, b = np.random.default_rng(n).random((2, n + 1), dtype=np.float32)
    out = np.zeros(n + 1, np.float32)
    vectors.add(a[1:], b[:n], out[:n])
    assert out.tolist() == [*(a[1:] + b[:n]), 0]
with vectors.runtime.no_copies():
    vectors.add(*[np.frombuffer(bytes(800), np.float32)] * 2, out)
print(vectors.Width)
"""
PROFILED = """package vectors

import "testing"

func BenchmarkAdd(b *testing.B) {
	x := make([]float32, 1000)
	for b.Loop() {
		Add(x, x, x)
	}
}
"""


@pytest.fixture
def module(tmp_path):
    module = shutil.copytree(ROOT / "examples/vectors", tmp_path / "vectors")
    (module / "go.mod").write_text("module example.com/vectors\ngo 1.26\n")
    return module


def build(module, env):
    """Return how many elements the wheel adds at once, and the settings that Go has recorded in it."""
    install_wheel(build_wheel(".", module.parent, cwd=module, env=env).wheel, site := module.parent / "site")
    width = int(run_python(CHECK, env={"PYTHONPATH": str(site)}).stdout)
    return width, run(["go", "version", "-m", *site.glob("vectors/_ext*.so")]).stdout


def profile_of(module):
    """Return the same profile in every run. Each new one would have Go compile its whole library again."""
    kept = DEV / "vectors.pgo"
    if not kept.exists():
        (module / "add_test.go").write_text(PROFILED)
        run(["go", "test", "-trimpath", "-bench=.", "-benchtime=200ms", "-cpuprofile=cpu.out"], cwd=module)
        DEV.mkdir(parents=True, exist_ok=True)
        shutil.move(module / "cpu.out", kept)
    return kept


def test_without_settings(module):
    width, settings = build(module, {})
    assert width == 1 and "-pgo=" not in settings


def test_with_an_experiment_a_level_and_a_profile(module):
    shutil.copy(profile_of(module), module / "default.pgo")
    width, settings = build(module, {"GOEXPERIMENT": "simd", "GOAMD64": "v2", "GOARM64": "v8.1"})
    assert "GOEXPERIMENT=simd" in settings and "-pgo=default.pgo" in settings
    level, wanted = ("GOAMD64=v2", 8) if platform.machine() == "x86_64" else ("GOARM64=v8.1", 1)
    assert level in settings and width == wanted
