"""The guards still hold in a torch whose fields cannot be located."""

from support import run_python


def test_the_guards_ask_python_instead(tables):
    done = run_python(f"""
        import torch
        del torch._C._dispatch_keys
        import {tables.__name__} as tables

        def outcome(take, x):
            try:
                take(x)
            except BufferError as error:
                return str(error).rpartition(".")[2]
            return "taken"

        z = torch.tensor([1 + 2j, 3 + 4j]).conj()
        for x in torch.ones(2), torch.ones(2, requires_grad=True), z, z.imag, torch.ones(2)._neg_view():
            print(outcome(tables.look, x), outcome(tables.runtime.from_dlpack, x))
    """)
    assert done.stdout.splitlines() == [
        "taken taken",
        "detach() detach()",
        "resolve_conj() resolve_conj()",
        "resolve_neg() resolve_neg()",
        "taken resolve_neg()",  # the documented gap, which also shows that the fallback is in use
    ]
