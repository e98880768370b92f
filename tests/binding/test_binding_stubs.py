"""Stubs pass mypy --strict, agree with the modules, and catch a user's mistakes."""

import re
import sys
from pathlib import Path

import pytest

from support import run
from type_checker import mypy_strict

pytestmark = pytest.mark.host_only

PACKAGES = ["kinds", "keeping", "awkward", "unmodified", "idioms", "dlpackgo"]

USER = """\
# mypy: enable-error-code="deprecated"
import numpy as np
from numpy.typing import NDArray
import datetime, io, pathlib
import dlpackgo, idioms, keeping, kinds

class Disc:
    def area(self) -> float: return 3
    def full_name(self) -> str: return "disc"

class Framework:
    def untyped_storage(self) -> None: ...
    def __dlpack__(self) -> None: ...

x = np.zeros(3)
total: float = kinds.total(1, np.float32(2))
pair: tuple[int, int] = kinds.div_mod(a=np.int8(1), b=2)
shape: tuple[int, ...] = kinds.read(kinds.read(x)).shape
array = np.from_dlpack(kinds.read([1, 2.5]))
kinds.bytes(b"text")
kinds.next(kinds.Mode.Linear)
kinds.invert({"a": 1})
model = keeping.Model(name="m", weights=x)
model.weights = [1.0]
keeping.area_of(keeping.Square(side=2))
product: dlpackgo.Tensor = dlpackgo.matmul(x, dlpackgo.zeros((3, 1), np.float64))
ramp: NDArray[np.float32] = kinds.ramp(2) * 2
same: Framework = kinds.edited(Framework(), print)
digest: bytes = idioms.digest(b"a") + idioms.Spool().read() + idioms.ID()
span: datetime.timedelta = idioms.Patience + idioms.span(1)
flags: idioms.Access = idioms.MayRead | idioms.MayWrite
try:
    idioms.open_sheet(idioms.JSON)
except idioms.NoSheet as error:
    sheet: str = error.name
rows: list[dlpackgo.Tensor] = [product[1:], *product]
errors: tuple[type[ValueError], ...] = dlpackgo.ExchangeError, kinds.runtime.RangeError
idioms.total_area([Disc(), idioms.Square(1)])
idioms.copy(io.BytesIO(), b"text")
idioms.length_of(idioms.Ring(x))
mean: float = idioms.mean(x) + idioms.warmest(x).fahrenheit() + idioms.adder(1)(2) + idioms.fit(x, x).at(1)
table: idioms.Table[str, float] = idioms.new_table[str, float](1)
key: str = table.get("a")[0].key
later: datetime.datetime = idioms.later(datetime.datetime.now(), datetime.timedelta())
with idioms.Queue() as queue:
    words: list[str] = [*queue][: len(queue)]
fitted = idioms.Model()
fitted.tags["a"].append("b")
fitted.tags = {"c": fitted.tags["a"][:1]}
tangle = idioms.Tangle(points=[idioms.XY()])
across: float = tangle.points[0].x + idioms.Ring(x)[0].norm() + idioms.Bag()["a"].sum()
tangle.tally = tangle.counts
idioms.mean(idioms.Series([1.0]))
idioms.Glossary(title=pathlib.Path()).define(pathlib.Path(), idioms.show_layout({"name": idioms.__version__}))
labels: list[int] = [label for _, label in idioms.Ramp(3, label="a")] + [idioms.Ramp(1)[0][1]]
idioms.unmarshal("1", idioms.runtime.ref())

idioms.oldest()  # wrong
idioms.Glossary(size=1)  # wrong
idioms.Ramp(1)["a"]  # wrong
fitted.tags["a"].append(1)  # wrong
tangle.points[0].z  # wrong
for point in tangle.points[1:]: point.z  # wrong
name: str | None = tangle.counts.get("a")  # wrong
idioms.describe(idioms.Idle())  # wrong
wide: NDArray[np.float64] = kinds.ramp(2)  # wrong
kinds.edited(Framework(), print).shape  # wrong
kinds.absent(True)[1].decode()  # wrong
idioms.later(later, 5)  # wrong
idioms.find(1).area()  # wrong
table.put(1, 1.0)  # wrong
product.numpy().no_such_method()  # wrong
dlpackgo.NoSuchError  # wrong
product + 1  # wrong
kinds.read("text")  # wrong
kinds.read_view([1.0])  # wrong
kinds.int(1.5)  # wrong
kinds.div_mod(1, c=2)  # wrong
keeping.name_of(keeping.Point())  # wrong
model.name = 1  # wrong
text: str = kinds.length("a")  # wrong
"""

# stubtest has no cache, and would spend a minute on the frameworks' annotations. No stub of ours names one.
WITHOUT_FRAMEWORKS = """\
[mypy]
[mypy-torch.*,jax.*]
follow_imports = skip
follow_imports_for_stubs = true
"""


@pytest.fixture
def mypy(kinds, keeping, awkward, unmodified, idioms, tmp_path):
    return lambda *args: mypy_strict(*args, cwd=tmp_path, check=False)


def test_stubs_pass_strict(mypy):
    done = mypy(*(f"--package={name}" for name in PACKAGES))
    assert done.stdout.startswith("Success"), done.stdout + done.stderr


def test_stubs_agree_with_the_modules(mypy, tmp_path):
    (tmp_path / "mypy.ini").write_text(WITHOUT_FRAMEWORKS)
    stubtest = [sys.executable, "-m", "mypy.stubtest", "--mypy-config-file=mypy.ini", "--concise"]
    done = run([*stubtest, *PACKAGES], cwd=tmp_path, check=False)
    assert done.returncode == 0 and not done.stdout + done.stderr, done.stdout + done.stderr


def test_mypy_finds_exactly_the_wrong_calls(mypy, tmp_path):
    (tmp_path / "user.py").write_text(USER)
    out = mypy("user.py").stdout
    wrong = {n for n, line in enumerate(USER.splitlines(), 1) if line.endswith("# wrong")}
    assert {int(n) for n in re.findall(r"^user.py:(\d+): error", out, re.MULTILINE)} == wrong, out


def test_a_stub_reads_as_if_written_by_hand(idioms):
    stub = Path(idioms.__file__).with_suffix(".pyi").read_text()
    assert "def unmarshal(text: str | PathLike[str], v: object) -> None:" in stub
    assert '@deprecated("Use [NewGlossary] instead.")\ndef oldest() -> None:' in stub
    assert re.findall(r"\b_builtins\.|\b_typing\.|\b_Class\d", stub) == []
