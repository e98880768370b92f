"""The guards still hold in a torch whose fields cannot be located, or may not be read."""

import pytest

from support import run_python

SCRIPT = """
    import os, sys, torch
    {cause}
    import dlpackgo, tables

    def outcome(take, x):
        try:
            take(x)
        except BufferError as error:
            return str(error).rpartition(".")[2]
        return "taken"

    torch.set_default_dtype(torch.float64)
    ones = torch.ones(2, 2)
    z = torch.complex(ones, ones).conj()
    odd = torch.complex(ones, ones).conj().imag.as_strided((2, 2), (2, 1))
    for x in ones, torch.ones(2, 2, requires_grad=True), z, z.imag, ones._neg_view(), odd:
        print(outcome(lambda x: dlpackgo.matmul(x, ones), x), outcome(dlpackgo.from_dlpack, x))

    x = torch.ones(4, dtype=torch.float32)
    t = dlpackgo.from_dlpack(x[1:])
    clone = x._lazy_clone()
    print(tables.runtime.from_dlpack(t).readonly, tables.sum(t))
    x.fill_(2)
    print(outcome(tables.sum, t).partition(",")[0].rpartition(": ")[2])

    called = set()
    sys.setprofile(lambda frame, *_: called.add(frame.f_code.co_name))
    dlpackgo.runtime.from_dlpack(ones)
    sys.setprofile(None)
    print("check_torch" in called)
"""


@pytest.mark.parametrize(
    "cause", ["", "del torch._C._dispatch_keys", "os.environ['DLPACKGO_TORCH_LAYOUT'] = '0'"]
)
def test_python_is_asked_only_then_and_gives_the_same_answers(tables, cause):
    assert run_python(SCRIPT.format(cause=cause)).stdout.splitlines() == [
        "taken taken",
        "detach() detach()",
        "resolve_conj() resolve_conj()",
        *["resolve_neg() resolve_neg()"] * 3,
        "True 3.0",
        "torch has moved this Tensor's memory",
        str(bool(cause)),
    ]


def test_a_torch_without_a_table_gets_a_copy_only_of_what_it_cannot_take():
    done = run_python("""
        import torch, dlpackgo

        torch.Tensor.__dlpack_c_exchange_api__ = None
        t = dlpackgo.arange(3)
        print(t.torch().data_ptr() == t.data_ptr, dlpackgo.stats().copies)
        print(t[::-1].torch().tolist(), dlpackgo.from_dlpack(b"a").torch().tolist(), dlpackgo.stats().copies)
    """)
    assert done.stdout == "True 0\n[2, 1, 0] [97] 2\n"
