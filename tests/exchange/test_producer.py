"""DLPack's rules for a producer, seen from inside our capsules."""

import ctypes
import os
import shlex
import sys
from pathlib import Path

import dlpeer
import numpy as np
import pytest
import torch
from dlpeer import IS_COPIED, PADDED, READ_ONLY, OldProducer, Producer, peek

import dlpackgo
from support import ROOT, run

NEW = {"max_version": (1, 3)}


def test_our_structs_have_the_layout_of_the_real_header():
    # PyPI's torch has its headers inside the package, and conda's in the environment.
    places = Path(torch.__file__).parent, Path(sys.prefix)
    header = next(path for place in places if (path := place / "include/ATen/dlpack.h").exists())
    assert "#define DLPACK_MAJOR_VERSION 1" in header.read_text()
    compiler = shlex.split(os.environ.get("CC", "cc"))
    run([*compiler, "-fsyntax-only", "-include", header, ROOT / "pkg/dlpack/testdata/layout.c"])
    structs = dlpeer.Descriptor, dlpeer.Legacy, dlpeer.Versioned, dlpeer.Table
    assert [ctypes.sizeof(struct) for struct in structs] == [48, 64, 80, 56]


@pytest.mark.parametrize(
    ("max_version", "name"),
    [
        (None, "dltensor"),
        ((0, 8), "dltensor"),
        ((1, 0), "dltensor_versioned"),
        ((2, 0), "dltensor_versioned"),
    ],
)
def test_the_capsule_and_what_it_says(max_version, name):
    t = dlpackgo.zeros((2, 3), "int16")
    capsule = t.__dlpack__(max_version=max_version)
    expected = {"data": t.data_ptr, "byte_offset": 0, "device": (1, 0), "dtype": (0, 16, 1)}
    expected |= {"shape": (2, 3), "strides": (3, 1), "has_deleter": True}
    if name == "dltensor_versioned":
        expected |= {"version": (1, 3), "flags": 0}
    assert (dlpeer.name_of(capsule), vars(peek(capsule))) == (name, expected)


@pytest.mark.parametrize("keywords", [{}, NEW])
def test_the_destructor_deletes_only_an_unused_capsule(keywords):
    p = Producer()
    capsule = dlpackgo.from_dlpack(p).__dlpack__(**keywords)
    assert p.counts == (1, 0)
    del capsule
    assert p.counts == (1, 1)

    managed = dlpeer.consume(dlpackgo.from_dlpack(p).__dlpack__(**keywords))
    assert p.counts == (2, 1)
    dlpeer.delete(managed)
    assert p.counts == (2, 2)


@pytest.mark.parametrize("keywords", [{}, NEW])
def test_the_deleter_accepts_null_and_trusts_no_public_field(keywords):
    p = Producer()
    t = dlpackgo.from_dlpack(p)
    managed = dlpeer.consume(t.__dlpack__(**keywords))
    ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(managed.deleter)(None)
    managed.tensor.shape[0] = 99
    managed.context = 1
    ctypes.memset(ctypes.byref(managed.tensor), 0xFF, ctypes.sizeof(managed.tensor))
    dlpeer.delete(managed)
    assert (t.shape, p.counts) == ((6,), (1, 0))
    del t
    assert p.counts == (1, 1)


@pytest.mark.parametrize("flags", [0, READ_ONLY])
@pytest.mark.parametrize("copy", [None, False, True])
def test_copy(flags, copy):
    p = Producer((3,), (2,), flags=flags)
    capsule = dlpackgo.from_dlpack(p).__dlpack__(copy=copy, dl_device=(1, 0), **NEW)
    out = peek(capsule)
    expected = (False, IS_COPIED, (1,)) if copy else (True, flags, (2,))
    assert (out.data == p.data, out.flags, out.strides) == expected
    assert dlpackgo.from_dlpack(capsule).tolist() == [0, 2, 4]


def test_read_only_data_is_copied_for_a_legacy_consumer():
    p = Producer(flags=READ_ONLY)
    t = dlpackgo.from_dlpack(p)
    capsule = t.__dlpack__()
    assert (peek(capsule).data != p.data, peek(capsule).data % 64) == (True, 0)
    assert dlpackgo.from_dlpack(capsule).tolist() == t.tolist()
    with pytest.raises(BufferError, match="read-only.*copy=False") as caught:
        t.__dlpack__(copy=False)
    assert isinstance(caught.value, ValueError)


def test_what_came_as_legacy_leaves_as_legacy_without_a_copy(tables):
    p = OldProducer()
    t = dlpackgo.from_dlpack(p)
    for held in (t, dlpackgo.from_dlpack(t, copy=False), tables.echo(p), tables.head(p, 2), tables.take(p)):
        assert peek(held.__dlpack__(copy=False)).data == p.data
        assert peek(held.__dlpack__(**NEW)).flags == READ_ONLY


def test_padding_cannot_be_said_in_a_legacy_capsule():
    with pytest.raises(BufferError, match="padded"):
        dlpackgo.from_dlpack(Producer(dtype=(17, 4, 1), flags=PADDED)).__dlpack__()


def test_the_offset_is_folded_into_the_address():
    p = Producer(byte_offset=12)
    out = peek(dlpackgo.from_dlpack(p).__dlpack__())
    assert (out.data, out.byte_offset) == (p.data + 12, 0)


def test_an_empty_tensor_has_null_data():
    for t in (dlpackgo.zeros((0, 3)), dlpackgo.from_dlpack(np.ones((2, 3))[:0])):
        out = peek(t.__dlpack__(**NEW))
        assert (out.data, out.byte_offset, out.shape) == (0, 0, (0, 3))


@pytest.mark.parametrize("copy", [None, False, True])
@pytest.mark.parametrize("device", [(dlpeer.METAL, 0), (dlpeer.CPU, 1), (0, 0), (99, 0)])
def test_an_unreachable_device_is_a_buffer_error(device, copy):
    with pytest.raises(BufferError, match=r"Tensor.__dlpack__\(\)"):
        dlpackgo.zeros(2).__dlpack__(dl_device=device, copy=copy, **NEW)


@pytest.mark.parametrize("stream", [-1, 0, 1, 2, 7, "default"])
def test_the_cpu_has_no_streams(stream):
    with pytest.raises(ValueError, match="stream"):
        dlpackgo.zeros(2).__dlpack__(stream=stream)
    with pytest.raises(ValueError, match="stream"):
        dlpackgo.from_dlpack(np.ones(2), stream=stream)


def test_keywords_are_checked():
    t = dlpackgo.zeros(2)
    with pytest.raises(TypeError, match="keyword arguments only"):
        t.__dlpack__(None)
    with pytest.raises(TypeError, match="unexpected keyword argument 'device'"):
        t.__dlpack__(device=(1, 0))
    with pytest.raises(TypeError, match="max_version"):
        t.__dlpack__(max_version=1)
    not_interned = "_".join(["max", "version"])
    assert dlpeer.name_of(t.__dlpack__(**{not_interned: (1, 0)})) == "dltensor_versioned"
