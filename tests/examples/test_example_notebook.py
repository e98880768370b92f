"""%%go in a real Jupyter kernel."""

import base64
import io
import re

import nbformat
import numpy as np
import pytest
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient
from PIL import Image

from support import BUILD_TIMEOUT, ROOT


def test_the_example_runs_and_draws_its_picture(tmp_path):
    notebook = nbformat.read(ROOT / "examples/notebook/fractal.ipynb", as_version=4)
    NotebookClient(notebook, timeout=int(BUILD_TIMEOUT), resources={"metadata": {"path": tmp_path}}).execute()

    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())]
    assert {"text/plain": "(837799, 524)"} in shown
    (picture,) = (data["image/png"] for data in shown if "image/png" in data)
    pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(picture))).convert("L"))
    assert len(np.unique(pixels)) > 50


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    """cell(code, cell_id=None) runs code in one kernel, and returns what a front end would show."""
    manager, client = start_new_kernel(cwd=str(tmp_path_factory.mktemp("kernel")))

    def run(code, cell_id=None):
        request = client.session.msg("execute_request", {"code": code, "silent": False})
        request["metadata"] = {"cellId": cell_id} if cell_id else {}
        client.shell_channel.send(request)
        shown = ""
        while True:
            message = client.get_iopub_msg(timeout=BUILD_TIMEOUT)
            content = message["content"]
            if message["parent_header"].get("msg_id") != request["header"]["msg_id"]:
                continue
            if content.get("execution_state") == "idle":
                return re.sub(r"\x1b\[[\d;]*m", "", shown)
            if message["msg_type"] == "stream" and not content["text"].startswith("dlpackgo: "):
                shown += content["text"]
            shown += content.get("data", {}).get("text/plain", "") + "\n".join(content.get("traceback", ()))

    assert run("%load_ext dlpackgo") == ""
    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


FIRST = "%%go\nfunc Answer() int { return 1 }\nfunc Gone() {}"
SECOND = "%%go\nfunc Answer() int { return 2 }"
NAMED = '%%go lib\nfunc Pick(x []int) int {\n\tslog.Warn("picking", "n", len(x))\n\treturn x[1]\n}'


def test_running_a_cell_again_replaces_its_names(cell):
    cell(FIRST)
    cell("earlier = answer")
    cell(SECOND)
    assert cell("answer(), earlier(), 'gone' in globals()") == "(2, 1, False)"


def test_a_front_ends_ids_tell_cells_apart(cell):
    cell(FIRST, "a")
    cell(SECOND, "b")
    assert cell("answer(), 'gone' in globals()") == "(2, True)"
    cell(NAMED, "a")
    assert cell("answer(), 'gone' in globals(), lib.pick is pick") == "(2, False, True)"


def test_a_compile_error_shows_the_cells_own_line(cell):
    assert cell("%%go\nfunc F() int {\n\treturn y\n}") == "cell:3:9: undefined: y\n    return y"
    assert cell("%%go --fast\nfunc F() {}").startswith("%%go: unrecognized arguments: --fast\nusage: ")


def test_logs_and_gos_frames_appear_under_the_cell(cell):
    cell(NAMED)
    shown = cell("pick([1])")
    assert "picking n=1" in shown
    assert re.search(r"\.go:4, in cell\.Pick", shown) and re.search(r"-> 4\s+return x\[1\]", shown), shown
    assert cell("runtime is lib.runtime") == "True"
