"""Every device and dtype of DLPack 1.4 has a name. tvm-ffi ships that header."""

import os
import re
import shlex
from pathlib import Path

import dlpeer
import pytest
import torch
import tvm_ffi

import dlpackgo
from support import ROOT, run

HEADER = Path(tvm_ffi.__file__).parent / "include/dlpack/dlpack.h"


def members(enum):
    """Return the members of an enum in the header, by number, in lower case and without underscores."""
    body = HEADER.read_text().partition(f"}} {enum};")[0].rpartition("typedef enum")[2]
    return {int(number): plain(name) for name, number in re.findall(r"kDL(\w+) = (\d+)", body)}


def plain(name):
    return name.lower().replace("_", "")


def test_the_layout_is_unchanged():
    compiler = shlex.split(os.environ.get("CC", "cc"))
    run([*compiler, "-fsyntax-only", "-include", HEADER, ROOT / "pkg/dlpack/testdata/layout.c"])


def test_devices(streams):
    devices = members("DLDeviceType")
    assert [devices[number] for number in (19, 20, 21)] == ["tpu", "tpuhost", "ascend"]
    assert {number: plain(streams.device_name(number)) for number in devices} == devices | {18: "trainium"}


def test_dtypes():
    codes = members("DLDataTypeCode") | {3: "opaque"}
    assert codes[18] == "bcomplex"
    for code, name in codes.items():
        fixed = re.fullmatch(r"float(\d)e.*", name)
        bits = int(fixed[1]) if fixed else 8 if name == "bool" else 32
        dtype = dlpackgo.from_dlpack(dlpeer.Producer(dtype=(code, bits, 1))).dtype
        assert plain(str(dtype)) == (name if fixed or name == "bool" else f"{name}32")


@pytest.mark.filterwarnings("ignore:.*experimental")
def test_bcomplex_has_torchs_name_and_layout():
    t = dlpackgo.zeros(3, str(torch.bcomplex32).removeprefix("torch."))
    assert (t.dtype.code, t.dtype.bits, t.nbytes) == (18, 32, 3 * torch.bcomplex32.itemsize)
