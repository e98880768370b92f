import sys

from support import ROOT, run


def test_gpu_target_fails_if_every_test_skips() -> None:
    env = {"CUDA_VISIBLE_DEVICES": "", "MAKEFLAGS": None, "PYTEST_ARGS": None}
    done = run(["make", "test-gpu", f"PYTHON={sys.executable}"], cwd=ROOT, env=env, check=False)
    assert done.returncode != 0
    assert " skipped" in done.stdout
    assert "no GPU test ran" in done.stdout
