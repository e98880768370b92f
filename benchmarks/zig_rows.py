"""Rows that set a wheel built with --target beside one from this machine's compiler."""

from functools import partial

import builds
import contenders
from timing import OURS, Figures, Row, compare, statement


def with_zig(code: str, name: str, framework: str) -> Figures:
    a, b, out = contenders.operands(framework)
    modules = {OURS: builds.ours(with_zig=True), "this machine's compiler": builds.ours()}
    for module in modules.values():
        assert module.add_new(a, b).tolist() == (a + b).tolist()
    functions = {
        key: getattr(module, name, None) or getattr(module.runtime, name) for key, module in modules.items()
    }
    trials = {key: statement(code, seconds=0.02, f=f, a=a, b=b, out=out) for key, f in functions.items()}
    return compare(trials, rounds=101)


TARGETS = [
    Row("With Zig: `add`, NumPy", 1.05, partial(with_zig, "f(a, b, out)", "add", "NumPy")),
    Row("With Zig: `add`, torch", 1.05, partial(with_zig, "f(a, b, out)", "add", "torch")),
    Row("With Zig: a new ndarray", 1.05, partial(with_zig, "f(a, b)", "add_new", "NumPy")),
    Row("With Zig: `from_dlpack(ndarray)`", 1.05, partial(with_zig, "f(a)", "from_dlpack", "NumPy")),
]
