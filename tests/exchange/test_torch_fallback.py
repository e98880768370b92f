"""The guards still hold in a torch whose fields cannot be located."""

from support import run_python


def test_the_guards_ask_python_instead():
    done = run_python("""
        import torch
        del torch._C._dispatch_keys
        import dlpackgo

        def outcome(take, x):
            try:
                take(x)
            except BufferError as error:
                return str(error).rpartition(".")[2]
            return "taken"

        torch.set_default_dtype(torch.float64)
        ones = torch.ones(2, 2)
        z = torch.complex(ones, ones).conj()
        for x in ones, torch.ones(2, 2, requires_grad=True), z, z.imag, ones._neg_view():
            print(outcome(lambda x: dlpackgo.matmul(x, ones), x), outcome(dlpackgo.from_dlpack, x))
    """)
    assert done.stdout.splitlines() == [
        "taken taken",
        "detach() detach()",
        "resolve_conj() resolve_conj()",
        "resolve_neg() resolve_neg()",
        "taken resolve_neg()",  # the documented gap, which also shows that the fallback is in use
    ]
