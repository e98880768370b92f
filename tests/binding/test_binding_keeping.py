"""What Go keeps is still right after the caller has dropped the array and churned the heap."""

import json
import weakref

import numpy as np
import pytest
import torch
from binding_layouts import address, copies, frozen

from support import run_python

VECTOR_WAYS = """
    keep_in_variable keep_in_closure keep_by_helper keep_by_interface keep_by_append keep_by_defer
    keep_in_map keep_in_channel keep_in_any keep_in_atomic keep_in_sync_map keep_in_list keep_in_goroutine
    keep_variadic keep_generic keep_view keep_view_data keep_tensor keep_tensor_data""".split()
MATRIX_WAYS = ["keep_rows", "keep_matrix", "keep_raw_matrix"]

# Each is a statement that hands over x, a 1-D array, and an expression that reads its values later.
WAYS = {
    **{name: (f"k.{name}(x)", "k.kept()") for name in VECTOR_WAYS},
    **{name: (f"k.{name}(x.reshape(4, -1))", "k.kept()") for name in MATRIX_WAYS},
    "panic": ("with contextlib.suppress(k.runtime.GoPanic): k.keep_then_panic(x)", "k.kept()"),
    "constructor": ("m = k.new_model(x)", "m.weights"),
    "struct result": ("m = k.model_value(x)", "m.weights"),
    "list result": ("m = k.models(x)[0]", "m.weights"),
    "opaque result": ("m = k.boxed(x)", "k.unboxed(m)"),
    "other argument": ("m = k.Model(); k.attach(m, x)", "m.weights"),
    "method": ("m = k.Model(); m.remember(x)", "m.recall()"),
    "interface method": ("m = k.new_store(); m.remember(x)", "m.recall()"),
    "keyword": ("m = k.Model(weights=x)", "m.weights"),
    "slice field": ("m = k.Model(); m.weights = x", "m.weights"),
    "view field": ("m = k.Model(); m.view = x", "m.view"),
    "tensor field": ("m = k.Model(); m.tensor = x", "m.tensor"),
    "matrix field": ("m = k.Model(); m.matrix = x.reshape(4, -1)", "m.matrix"),
    "package variable": ("k.set_defaults(x)", "k.defaults()"),
}

CHURN = """
import contextlib, gc, json, sys
import numpy as np, torch
import keeping as k

N = 1 << 12
gc.freeze()

def survives(make, keep, read, want):
    scope = {"k": k, "contextlib": contextlib, "x": make()}
    exec(keep, scope)
    scope["x"][:] = 0  # what freed memory may come to hold
    del scope["x"]
    gc.collect()
    litter = [make() * 0 for _ in range(20)]
    return np.array_equal(np.ravel(eval(read, scope)), want) and len(litter) == 20

results = {}
for make in (lambda: np.arange(N, dtype=float), lambda: torch.arange(N, dtype=torch.float64)):
    for name, (keep, read) in json.loads(sys.argv[1]).items():
        results.setdefault(name, []).append(survives(make, keep, read, np.arange(N)))

def pixels():
    return np.full((64, 64), 7, np.uint8)

results["element"] = [survives(lambda: np.arange(9.0), "k.keep_element(x)", "k.kept()", [8])]
results["image"] = [survives(pixels, "k.keep_image(x)", "k.kept()", [7])]
results["image field"] = [survives(pixels, "m = k.Model(picture=x)", "m.picture", pixels().ravel())]
results["library object"] = [survives(pixels, "m = k.new_reader(x)", "m.read_byte()", [7])]
print(json.dumps([results, k.runtime.stats().live_imports]))
"""


@pytest.mark.host_only
def test_every_way_of_keeping(keeping):
    results, live_imports = json.loads(run_python(CHURN, args=[json.dumps(WAYS)]).stdout)
    assert len(results) == len(WAYS) + 4
    assert [name for name, survived in results.items() if not all(survived)] == []
    assert live_imports == 0


def test_keeping_is_one_copy_which_no_copies_forbids(keeping):
    with copies(keeping, 1):
        keeping.new_model(np.ones(2))
    with keeping.runtime.no_copies(), pytest.raises(BufferError, match="'weights'.*keeps it"):
        keeping.new_model(np.ones(2))


@pytest.mark.host_only
@pytest.mark.parametrize("name", ["double_in_parallel", "double_in_assembly", "double_through_local"])
def test_using_is_not_keeping(keeping, name):
    x = torch.arange(5.0).double()
    with copies(keeping, 0):
        getattr(keeping, name)(x)
    assert x.tolist() == [0, 2, 4, 6, 8]


def test_a_method_that_only_reads_takes_a_read_only_array_in_place(keeping):
    model = keeping.new_model([1, 2])
    with copies(keeping, 0):
        assert model.dot(frozen(np.array([3.0, 4.0]))) == 11


def test_retain_keeps_the_array_itself_until_its_last_user_goes(keeping):
    x = np.arange(3.0)
    alive, where = weakref.ref(x), address(x)
    with copies(keeping, 0):
        keeping.retain(x)
        del x
        tensor, data = keeping.retained(), keeping.retained_data()
    assert tensor.data_ptr == address(data) == where
    keeping.release()
    del tensor
    assert alive() is not None and data.tolist() == [0, 1, 2]
    del data
    assert alive() is None


def test_a_closed_tensor_panics_by_name(keeping):
    keeping.retain(np.zeros(1))
    keeping.release()
    with pytest.raises(keeping.runtime.GoPanic, match="closed"):
        keeping.retained()
