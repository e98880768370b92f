"""A short cut for the calls of a torch operator that nothing in torch records, casts or intercepts.

custom_op gives each operator a kernel for autograd, which is written in Python. For such a call, all that
it does is to dispatch again, below autograd. So the call starts there.
"""

# A user may check a whole wheel where torch is not installed.
# mypy: disable-error-code="import-not-found,unused-ignore"

from collections.abc import Sequence
from typing import Any

import torch
from torch import _C
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling

BelowAutograd = _C._AutoDispatchBelowAutograd

_PLAIN_TENSORS = frozenset([torch.Tensor, torch.nn.Parameter])
_PLAIN_VALUES = frozenset([type(None), bool, int, float, complex, str])

# The keys of a thread that has no dispatch mode, transform or tracer.
_USUAL_KEYS = _C.DispatchKeySet(_C.DispatchKey.BackendSelect).add(_C.DispatchKey.ADInplaceOrView).raw_repr()


def is_unwatched(args: Sequence[Any]) -> bool:
    """Report whether a call has no derivative or subclass, and is under no mode, autocast or profiler."""
    if is_dynamo_compiling():  # first, since dynamo cannot trace the rest
        return False
    for x in args:
        if type(x) in _PLAIN_TENSORS:
            if x.requires_grad and _C.is_grad_enabled():
                return False
        elif type(x) not in _PLAIN_VALUES:
            return False
    return not (
        forward_ad._current_level >= 0
        or _C._dispatch_tls_local_include_set().raw_repr() != _USUAL_KEYS
        or _C._is_torch_function_mode_enabled()
        or _C._is_any_autocast_enabled()
        or _C._autograd._profiler_enabled()
    )
