"""Guards against the torch tensors that export wrongly, or not at all."""

from __future__ import annotations

import functools
from collections.abc import Callable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from .errors import _name
    from .negotiate import Taken, _ask
    from .routes import _loaded


@functools.cache
def _find_torch_fields(torch: Any) -> tuple[int, int, int, int]:
    """Return the last four fields of a dlg_torch, or zeros.

    torch promises no layout, so each word is searched for in tensors whose state is known, and is used
    only if it alone agrees with all of them.
    """

    def only_word(addresses: list[int], count: int, agrees: Callable[[int, int], bool]) -> int:
        rows = [(ctypes.c_uint64 * count).from_address(address) for address in addresses]
        (index,) = (i for i in range(count) if all(agrees(n, row[i]) for n, row in enumerate(rows)))
        return index

    try:
        import ctypes

        with torch.inference_mode(False):
            plain, negated, conjugated, tracked = probes = [
                torch.zeros(2, device="cpu"),
                torch.zeros(2, device="cpu")._neg_view().detach(),
                torch.zeros(2, dtype=torch.complex64, device="cpu").conj().detach(),
                torch.zeros(2, device="cpu", requires_grad=True),
            ]
        if any(type(t) is not torch.Tensor for t in probes) or not (
            negated.is_neg() and conjugated.is_conj()
        ):
            return 0, 0, 0, 0
        impls = [t._cdata for t in probes]
        keys = [torch._C._dispatch_keys(t).raw_repr() for t in probes]
        impl = only_word(
            [id(t) for t in probes], torch._C.TensorBase.__basicsize__ // 8, lambda n, w: w == impls[n]
        )
        keys_word = only_word(impls, 22, lambda n, word: word == keys[n])
        # bool c10::TensorImpl::requires_grad() const
        requires_grad = ctypes.CDLL(torch._C.__file__)["_ZNK3c1010TensorImpl13requires_gradEv"]
        requires_grad.restype, requires_grad.argtypes = ctypes.c_bool, [ctypes.c_void_p]
        if requires_grad(plain._cdata) or not requires_grad(tracked._cdata):
            return 0, 0, 0, 0
        address = ctypes.cast(requires_grad, ctypes.c_void_p).value or 0
        lazy = (keys[1] | keys[2]) & ~keys[0]
        return (impl, keys_word, address, lazy) if lazy.bit_count() == 2 else (0, 0, 0, 0)
    except Exception:
        return 0, 0, 0, 0


def check_torch(tensor: Any, where: str) -> None:
    """Refuse a torch tensor whose memory does not hold all that it means."""
    if tensor.requires_grad:
        raise BufferError(
            f"{where}: the tensor requires grad, which would be lost; pass {_name(where)}.detach()"
        )
    if tensor.is_conj():
        raise BufferError(f"{where}: the tensor is conjugated lazily; pass {_name(where)}.resolve_conj()")
    if tensor.is_neg():
        raise BufferError(f"{where}: the tensor is negated lazily; pass {_name(where)}.resolve_neg()")


def explain_torch(error: BaseException, where: str) -> NoReturn:
    reason = str(error).partition("\n")[0][:120]
    raise BufferError(
        f"{where}: torch cannot exchange this tensor ({reason}); it takes dense, unquantised ones"
    ) from None


def _ask_torch(value: Any, where: str, stream: object, device: Any, copy: object) -> Taken:
    overridden = type(value).__dlpack__ is not _loaded("torch", "Tensor").__dlpack__
    if not overridden and (value.is_meta or value.is_nested):
        explain_torch(RuntimeError("it is a meta or nested tensor"), where)
    # An override may deal with gradients, and torch's own method refuses them, but not a lazy negation.
    if not overridden or value.is_neg():
        check_torch(value, where)
    try:
        # set_() and assignment to .data would free the memory of an export, but for this reference.
        storage = value.untyped_storage()
    except RuntimeError:
        storage = None
    # Asked to copy, torch would read the memory before anyone has checked that it is there.
    if (copy or device) and storage is not None and value.numel() and not value.is_nested:
        last = sum((n - 1) * step for n, step in zip(value.shape, value.stride(), strict=True))
        needed = (value.storage_offset() + last + 1) * value.element_size()
        if storage.device.type == "meta" or storage.nbytes() < needed:
            raise BufferError(f"{where}: malformed tensor: its storage is fake or has been freed")
    try:
        taken = _ask(value, where, stream, device, copy)
    except (RuntimeError, TypeError) as error:
        if overridden or (isinstance(error, TypeError) and "dispatch failed" not in str(error)):
            raise
        explain_torch(error, where)
    if copy and value.is_cuda and not taken.moved:
        # torch makes the stream wait first and copies afterwards. A second export waits for the copy.
        value.__dlpack__(stream=taken.stream)
    return taken._replace(keep=None if copy or taken.moved else storage)
